"""A language model with a LoRA adapter, or with all its weights, to train."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import peft
import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from ..errors import TrainingError
from ..options import LanguageOptions
from .experts import Routing, use_mxfp8
from .packing import Pack, in_passes, tree_attention

ATTENTION = "caret_tree"
ADAPTED = r"(self_attn\.[qkvo]|mlp\.(gate|up|down))_proj"  # What the server can add.
TOKENIZER_FILES = ("tokenizer*", "special_tokens_map.json", "chat_template.*", "LICENSE*")
MOST_LOGITS = 50_000_000  # At a time.

transformers.AttentionInterface.register(ATTENTION, tree_attention)
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@dataclass(frozen=True)
class Sample:
    """Only the answer is trained on. Neither part is empty."""

    prompt: list[int]
    answer: list[int]
    experts: bytes = b""  # As the sampler routed them, in int16.

    @property
    def inputs(self) -> list[int]:
        return self.prompt + self.answer[:-1]


def load_pretrained(kind: Any, folder: Path, **settings: Any) -> Any:
    try:
        return kind.from_pretrained(folder, use_safetensors=True, local_files_only=True, **settings)
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
        raise TrainingError(f"{folder} cannot be trained: {str(error).splitlines()[0]}") from error


class LanguageModel:
    def __init__(self, folder: Path, options: LanguageOptions, device: torch.device) -> None:
        self.folder = folder
        self.device = device
        self._options = options
        # A GPU takes the weights as they were saved, so that what is measured is what was made.
        self.network = self._load("auto" if device.type == "cuda" else torch.float32).to(device)
        self.network.requires_grad_(False)
        self.config = self.network.config
        self.context: int = self.config.max_position_embeddings
        self.routing = Routing(self.network.model.layers)
        self.logits_divisor: float = getattr(self.config, "logits_scaling", 1)
        self._adapted: Any = None
        if options.mxfp8:
            use_mxfp8(self.network)

    def start_training(self) -> dict[str, Tensor]:
        """Gives the weights that learn."""
        rank = self._options.rank
        if self.device.type == "cuda":  # Gradients would vanish in float16.
            for each in self.network.parameters():
                each.data = each.data.to(torch.bfloat16 if rank else torch.float32)
        if rank:
            last = "|".join(map(str, range(self.routing.layers)[-self._options.layers :]))
            targets = rf"model\.layers\.({last})\.{ADAPTED}"
            lora = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets)
            self._adapted = peft.get_peft_model(self.network, lora)
            for module in self.network.modules():
                if isinstance(module, peft.tuners.lora.Linear) and self.device.type == "cpu":
                    module.forward = partial(_fused_lora, module)
        else:
            self.network.requires_grad_(True)
        if self._options.recompute:
            for layer in self.network.model.layers:
                layer.forward = _recomputed(layer.forward)
        return {name: each for name, each in self.network.named_parameters() if each.requires_grad}

    def pack(self, sequences: Sequence[list[int]]) -> Pack:
        return Pack(sequences, self.device, self.network.dtype)

    def hidden(self, pack: Pack, replayed: Tensor | None = None) -> Tensor:
        """The last layer's output for each node."""
        self.routing.replayed = replayed
        outputs = self.network.model(
            pack.tokens, position_ids=pack.positions, use_cache=False, pack=pack
        )
        states: Tensor = outputs.last_hidden_state[0]
        return states

    def passes(self, samples: Sequence[Sample]) -> Iterator[list[Sample]]:
        return in_passes(samples, lambda each: [each.inputs], self._options.pass_tokens)

    def score(self, samples: Sequence[Sample]) -> list[tuple[Tensor, Tensor]]:
        """For each answer's tokens: their log-probabilities, and whether each is the likeliest."""
        pack = self.pack([each.inputs for each in samples])
        states = self.hidden(pack, self._replayed(samples, pack))
        asked = [
            (row, token)
            for sample, rows in zip(samples, pack.rows, strict=True)
            for row, token in zip(rows[-len(sample.answer) :], sample.answer, strict=True)
        ]
        pairs, places = torch.tensor(asked, device=self.device).unique(dim=0, return_inverse=True)
        chunks = pairs.split(max(1, MOST_LOGITS // self.config.vocab_size))
        judge = _recomputed(self._judge) if len(chunks) > 1 else self._judge
        judged = [judge(states[chunk[:, 0]], chunk[:, 1]) for chunk in chunks]
        lengths = [len(each.answer) for each in samples]
        logprobs, hits = (
            torch.cat(part)[places].split(lengths) for part in zip(*judged, strict=True)
        )
        return list(zip(logprobs, hits, strict=True))

    def score_all(self, samples: Sequence[Sample]) -> list[tuple[Tensor, Tensor]]:
        """The same for any number, with no gradient."""
        scores: dict[int, tuple[Tensor, Tensor]] = {}
        with torch.no_grad():
            for some in self.passes(samples):
                scores.update(zip(map(id, some), self.score(some), strict=True))
        return [scores[id(each)] for each in samples]

    def weight_files(self) -> dict[str, bytes]:
        """What an inference server needs, beside the model that it began with."""
        with tempfile.TemporaryDirectory() as folder:
            if self._adapted:
                self._adapted.save_pretrained(folder, save_embedding_layers=False)
            else:
                self._write(Path(folder))
            return files_of(Path(folder))

    def merge(self) -> None:
        """Ends the training. The adapter goes onto weights that a GPU has not rounded."""
        if not self._adapted:
            return
        with tempfile.TemporaryDirectory() as folder:
            self._adapted.save_pretrained(folder, save_embedding_layers=False)
            self.network = self._adapted = None
            adapted = peft.PeftModel.from_pretrained(
                self._load(torch.float32), folder, torch_device="cpu"
            )
        self.network = adapted.merge_and_unload()
        self.config = self.network.config

    def save(self, folder: Path, notes: dict[str, str] | None = None) -> None:
        """As float16, where bfloat16 would round most of a small change away."""
        self.merge()
        self.config.caret = getattr(self.config, "caret", {}) | (notes or {})
        largest = max(float(each.detach().abs().max()) for each in self.network.parameters())
        self.network.to(
            torch.float16 if largest < torch.finfo(torch.float16).max else torch.float32
        )
        self._write(folder)

    def _load(self, dtype: torch.dtype | str) -> Any:
        kind = transformers.AutoModelForCausalLM
        return load_pretrained(kind, self.folder, dtype=dtype, attn_implementation=ATTENTION)

    def _write(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        for pattern in TOKENIZER_FILES:
            for file in self.folder.glob(pattern):
                shutil.copyfile(file, folder / file.name)

    def _judge(self, states: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.network.lm_head(states).float() / self.logits_divisor
        losses = torch.nn.functional.cross_entropy(logits, tokens, reduction="none")
        return -losses, logits.argmax(1) == tokens

    def _replayed(self, samples: Sequence[Sample], pack: Pack) -> Tensor | None:
        if not any(each.experts for each in samples):
            return None
        shape = (self.routing.layers, self.routing.active)
        replayed = torch.full((pack.tokens.shape[1], *shape), -1)
        for sample, rows in zip(samples, pack.rows, strict=True):
            if sample.experts:
                own = torch.frombuffer(bytearray(sample.experts), dtype=torch.int16).view(
                    -1, *shape
                )
                replayed[rows] = torch.where(own < 0, replayed[rows], own.long())
        return replayed.to(self.device)


def files_of(folder: Path) -> dict[str, bytes]:
    patterns = ("*.json", "*.safetensors", "*.jinja")
    return {file.name: file.read_bytes() for each in patterns for file in folder.glob(each)}


def _fused_lora(layer: Any, x: Tensor) -> Tensor:
    """PEFT's own makes two more passes over the output, which on a CPU take a sixth of a step."""
    rows = x.flatten(0, -2)
    low, up = layer.lora_A["default"](rows), layer.lora_B["default"].weight
    y: Tensor = layer.base_layer(rows).addmm_(low * layer.scaling["default"], up.T)
    return y.view(*x.shape[:-1], -1)


def _recomputed(function: Any) -> Any:
    return lambda *given, **named: checkpoint(function, *given, use_reentrant=False, **named)
