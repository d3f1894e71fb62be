"""A model that marks each token, in the form that src/models/marking_model.h reads."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from .language import LanguageModel


class Marker:
    def __init__(self, model: LanguageModel, kind: str) -> None:
        self.model = model
        self._kind = kind
        self.is_trained = getattr(model.config, "caret", {}).get("marks") == kind
        row = model.network.lm_head.weight[0].detach().float() / model.logits_divisor
        self._head: Tensor = row.clone() if self.is_trained else torch.zeros_like(row)

    def start_training(self) -> dict[str, Tensor]:
        return self.model.start_training() | {"head": self._head.requires_grad_()}

    def marks(self, sequences: Sequence[list[int]]) -> list[Tensor]:
        """The log-odds at each token of each."""
        pack = self.model.pack(sequences)
        marks = self.model.hidden(pack).float() @ self._head
        return [marks[rows] for rows in pack.rows]

    def save(self, folder: Path) -> None:
        self.model.merge()
        output = self.model.network.lm_head
        rows = torch.zeros_like(output.weight)
        rows[0] = self._head.detach() * self.model.logits_divisor
        rows[1] = -rows[0]
        output.weight = torch.nn.Parameter(rows)
        self.model.config.tie_word_embeddings = False
        self.model.save(folder, {"marks": self._kind})
