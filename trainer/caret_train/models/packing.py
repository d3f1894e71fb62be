"""Many sequences as one tree of tokens, so that a start that they share is computed once.

A group's episodes share their prompt, an episode's turns their history, and a function's mutants
most of it. The tree's nodes are laid out in preorder, so a node sees just those before it whose
subtree it lies in. Each sequence gets what it would get alone: tests/trainer/test_packing.py.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from torch.utils.checkpoint import checkpoint

T = TypeVar("T")
BLOCK_ROWS = 256
MOST_KEPT_KEYS = 1536


def shared_length(one: Sequence[int], other: Sequence[int]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def in_passes(
    items: Sequence[T], sequences_of: Callable[[T], Sequence[list[int]]], most_tokens: int
) -> Iterator[list[T]]:
    """Like with like, in trees of about `most_tokens` at most. An item is never split."""
    taken: list[T] = []
    size = 0
    last: list[int] = []
    for item in sorted(items, key=lambda each: min(sequences_of(each))):
        first, *others = sorted(sequences_of(item))
        pairs = zip([first, *others], others, strict=False)
        alone = len(first) + sum(len(b) - shared_length(a, b) for a, b in pairs)
        added = alone - shared_length(last, first)
        if taken and size + added > most_tokens:
            yield taken
            taken, size, added = [], 0, alone
        taken.append(item)
        size, last = size + added, max([first, *others])
    if taken:
        yield taken


class Pack:
    def __init__(
        self, sequences: Sequence[list[int]], device: torch.device, dtype: torch.dtype
    ) -> None:
        tokens: list[int] = []
        positions: list[int] = []
        ends: list[int] = []  # Of each node's subtree.
        self.rows: list[list[int]] = [[] for _ in sequences]  # The nodes of each sequence.
        path: list[int] = []
        last: list[int] = []
        for index in sorted(range(len(sequences)), key=sequences.__getitem__):
            sequence = sequences[index]
            shared = shared_length(last, sequence)
            for node in path[shared:]:
                ends[node] = len(tokens)
            path = path[:shared] + list(range(len(tokens), len(tokens) + len(sequence) - shared))
            tokens += sequence[shared:]
            positions += range(shared, len(sequence))
            ends += [0] * (len(sequence) - shared)
            self.rows[index], last = path, sequence
        for node in path:
            ends[node] = len(tokens)

        self.tokens = torch.tensor([tokens], device=device)
        self.positions = torch.tensor([positions], device=device)
        nodes = torch.arange(len(tokens), device=device)
        subtree_ends = torch.tensor(ends, device=device)
        # For each block of rows, the nodes that any of them sees, and what to add to their scores.
        self.blocks: list[tuple[Tensor, Tensor]] = []
        for rows in nodes.split(BLOCK_ROWS):
            seen = nodes[(nodes <= rows[-1]) & (subtree_ends > rows[0])]
            mask = (seen <= rows[:, None]) & (subtree_ends[seen] > rows[:, None])
            self.blocks.append((seen, torch.where(mask, 0, -torch.inf).to(dtype)))


def tree_attention(
    _module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _mask: Tensor | None,
    *,
    scaling: float,
    pack: Pack,
    **_others: Any,
) -> tuple[Tensor, None]:
    """For transformers' AttentionInterface."""

    def attend(queries: Tensor, seen: Tensor, mask: Tensor) -> Tensor:
        keys, values = (
            each.transpose(0, 1).index_select(2, seen).expand(-1, queries.shape[1], -1, -1)
            for each in (key, value)
        )
        return scaled_dot_product_attention(queries, keys, values, mask, scale=scaling)

    # The heads that share a key are a batch, so that the key is not copied for each.
    grouped = query[0].unflatten(0, (key.shape[1], -1))
    outputs = [
        # A long sequence's blocks would otherwise keep copies that grow as its square.
        checkpoint(attend, queries, seen, mask, use_reentrant=False)
        if len(seen) > MOST_KEPT_KEYS
        else attend(queries, seen, mask)
        for queries, (seen, mask) in zip(grouped.split(BLOCK_ROWS, 2), pack.blocks, strict=True)
    ]
    return torch.cat(outputs, 2).flatten(0, 1).transpose(0, 1).contiguous()[None], None
