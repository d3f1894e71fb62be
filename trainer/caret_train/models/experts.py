"""A mixture's layers: the sampler's routing in place of their own, and products in MXFP8.

Rounding can tip a close choice of experts. Then the trainer would take its gradient through a
network other than the one that sampled. So the choice is replayed, and only its weights are ours.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from .. import caret
from ..errors import TrainingError
from .mxfp8 import GroupedProduct


class Routing:
    def __init__(self, layers: torch.nn.ModuleList) -> None:
        # Of the pass in progress: [node, layer, choice], with -1 where the router is to choose.
        self.replayed: Tensor | None = None
        self.layers = len(layers)
        self.active = 0  # Experts for a token. 0 in a dense model.
        for index, layer in enumerate(layers):
            for module in layer.modules():
                if type(module).__name__.endswith("TopKRouter"):
                    router: Any = module
                    self.active = router.top_k
                    module.register_forward_hook(partial(self._reroute, index))

    def _reroute(
        self, layer: int, router: torch.nn.Module, _inputs: Any, outputs: tuple[Tensor, ...]
    ) -> tuple[Tensor, ...]:
        if self.replayed is None:
            return outputs
        logits, own_weights, own = outputs
        chosen = torch.where(self.replayed[:, layer] < 0, own, self.replayed[:, layer])
        if getattr(router, "norm_topk_prob", True):
            weights = logits.float().gather(1, chosen).softmax(1)
        else:
            weights = logits.float().softmax(1).gather(1, chosen)
        return logits, weights.to(own_weights.dtype), chosen


def use_mxfp8(model: torch.nn.Module) -> None:
    banks = [each for each in model.modules() if type(each).__name__.endswith("Experts")]
    if not banks:
        raise TrainingError("--mxfp8 is for a mixture of experts, and this model is dense")
    found = sorted(caret.binary().parents[1].glob("lib*/libcaret_kernels.so"))
    if not found:
        raise TrainingError(f"there is no lib/libcaret_kernels.so for {caret.binary()}")
    product = GroupedProduct(found[0])
    for bank in banks:
        bank.forward = partial(_run_experts, bank, product)


def _run_experts(
    bank: Any, product: GroupedProduct, x: Tensor, chosen: Tensor, weights: Tensor
) -> Tensor:
    order = chosen.flatten().argsort(stable=True)
    rows = order // chosen.shape[1]
    counts = torch.bincount(chosen.flatten(), minlength=len(bank.down_proj))
    offsets = torch.cat([counts.new_zeros(1), counts.cumsum(0)])
    gate, up = product(x[rows], bank.gate_up_proj, offsets).chunk(2, 1)
    outputs = product(bank.act_fn(gate) * up, bank.down_proj, offsets)
    weighted = outputs * weights.flatten()[order, None]
    return torch.zeros_like(x).index_add(0, rows, weighted.to(x.dtype))
