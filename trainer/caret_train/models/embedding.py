"""The two kinds of embedding model that Caret runs. docs/embeddings.md describes their folders."""

import json
import re
import shutil
from abc import ABC, abstractmethod
from itertools import accumulate
from pathlib import Path

import torch
import transformers
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor

from ..caret import Json
from ..errors import TrainingError
from .language import load_pretrained

MOST_TOKENS = 256
TEXTS_IN_A_PASS = 16  # Of like length, so that little is padded.
SETTINGS_FILES = ("*.json", "*/config.json", "vocab.txt", "LICENSE*")


def settings_in(file: Path) -> Json:
    return dict(json.loads(file.read_text("utf-8-sig"))) if file.exists() else {}


class Embedder(ABC):
    rate: float  # One that suits it.

    def __init__(self, folder: Path, device: torch.device) -> None:
        self._folder = folder
        self._device = device
        if not (folder / "tokenizer.json").exists():
            raise TrainingError(f"{folder} has no tokenizer.json")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True  # Their names in a text stay text.
        self.prompts: Json = settings_in(folder / "config_sentence_transformers.json").get(
            "prompts", {}
        )
        if not any(self.prompts.values()) and re.search(r"\be5\b", "/".join(folder.parts[-3:])):
            self.prompts = {"query": "query: ", "document": "passage: "}

    def queries(self, texts: list[str]) -> Tensor:
        return self._unit_vectors(self.prompts.get("query", ""), texts)

    def passages(self, texts: list[str]) -> Tensor:
        prompt = self.prompts.get("document") or self.prompts.get("passage", "")
        return self._unit_vectors(prompt, texts)

    def save(self, folder: Path) -> None:
        for pattern in SETTINGS_FILES:
            for file in self._folder.glob(pattern):
                copy = folder / file.relative_to(self._folder)
                copy.parent.mkdir(exist_ok=True)
                shutil.copyfile(file, copy)
        (folder / "model.safetensors.index.json").unlink(missing_ok=True)
        if self.prompts:
            settings = folder / "config_sentence_transformers.json"
            settings.write_text(json.dumps(settings_in(settings) | {"prompts": self.prompts}))
        self._save_weights(folder)

    def _unit_vectors(self, prompt: str, texts: list[str]) -> Tensor:
        return torch.nn.functional.normalize(self._vectors([prompt + each for each in texts]))

    @abstractmethod
    def weights(self) -> dict[str, Tensor]: ...

    @abstractmethod
    def _vectors(self, texts: list[str]) -> Tensor: ...

    @abstractmethod
    def _save_weights(self, folder: Path) -> None: ...


class StaticEmbedder(Embedder):
    rate = 0.02

    def __init__(self, folder: Path, device: torch.device) -> None:
        super().__init__(folder, device)
        tensors = load_file(folder / "model.safetensors")
        table = tensors.get("embeddings", tensors.get("embedding.weight"))
        if table is None:
            raise TrainingError(f"{folder} is neither a BERT nor a static embedding model")
        table = (table[tensors["mapping"].long()] if "mapping" in tensors else table).float()
        if "weights" in tensors:
            table = table * tensors["weights"].float()[:, None]
        # Only directions matter, so any table can have the scale that the rate is meant for.
        self._table = (table / table.square().mean().sqrt()).to(device).requires_grad_()
        self._unknown = self._tokenizer.token_to_id(self._tokenizer.model.unk_token)
        self._tokenizer.enable_truncation(MOST_TOKENS)

    def weights(self) -> dict[str, Tensor]:
        return {"table": self._table}

    def _vectors(self, texts: list[str]) -> Tensor:
        encoded = self._tokenizer.encode_batch(texts, add_special_tokens=False)
        bags = [[token for token in each.ids if token != self._unknown] for each in encoded]
        tokens = torch.tensor([token for bag in bags for token in bag], dtype=torch.long)
        starts = torch.tensor([0, *accumulate(map(len, bags[:-1]))])
        return torch.nn.functional.embedding_bag(
            tokens.to(self._device), self._table, starts.to(self._device)
        )

    def _save_weights(self, folder: Path) -> None:
        (folder / "modules.json").unlink(missing_ok=True)
        settings = settings_in(folder / "config.json") | {"model_type": "model2vec"}
        (folder / "config.json").write_text(json.dumps(settings))
        save_file({"embeddings": self._table.detach().half().cpu()}, folder / "model.safetensors")


class BertEmbedder(Embedder):
    rate = 1e-4

    def __init__(self, folder: Path, device: torch.device) -> None:
        super().__init__(folder, device)
        self._network = load_pretrained(
            transformers.BertModel, folder, dtype=torch.float32, add_pooling_layer=False
        ).to(device)
        pooling = settings_in(folder / "1_Pooling/config.json")
        self._takes_first = (
            pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
        )
        length = settings_in(folder / "sentence_bert_config.json").get("max_seq_length")
        positions = self._network.config.max_position_embeddings
        self._tokenizer.enable_truncation(min(length or positions, MOST_TOKENS))

    def weights(self) -> dict[str, Tensor]:
        return dict(self._network.named_parameters())

    def _vectors(self, texts: list[str]) -> Tensor:
        rows = [torch.tensor(each.ids) for each in self._tokenizer.encode_batch(texts)]
        order = torch.tensor([len(each) for each in rows]).argsort()
        vectors = []
        for some in order.split(TEXTS_IN_A_PASS):
            padded = torch.nn.utils.rnn.pad_sequence([rows[at] for at in some], True, -1)
            tokens, mask = padded.clamp(min=0).to(self._device), (padded >= 0).to(self._device)
            states = self._network(tokens, attention_mask=mask).last_hidden_state
            vectors.append(states[:, 0] if self._takes_first else (states * mask[..., None]).sum(1))
        return torch.cat(vectors)[order.argsort()]

    def _save_weights(self, folder: Path) -> None:
        # Once trained, it deserves more of a say beside the words. A static model does not.
        self._network.config.caret = {"search_weight": "2"}
        self._network.save_pretrained(folder)


def open_embedder(folder: Path, device: torch.device) -> Embedder:
    if settings_in(folder / "config.json").get("model_type") == "bert":
        return BertEmbedder(folder, device)
    nested = folder / "0_StaticEmbedding"
    inner = nested if nested.is_dir() else folder
    if not (inner / "model.safetensors").exists():
        raise TrainingError(f"{folder} is neither a BERT nor a static embedding model")
    return StaticEmbedder(inner, device)
