"""What each command takes. A field is a flag, with dashes for its underscores."""

import math
import re
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, TypeVar

from .errors import TrainingError

T = TypeVar("T")
TASK_SOURCES = ("all", "mutation", "history", "model", "search")


def flag(default: T, about: str, **limits: Any) -> T:
    """`limits` are `least` (by default 0), `most` and `choices`."""
    return field(default=default, metadata={"about": about, **limits})


def flag_name(name: str) -> str:
    return "--from" if name == "source" else "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Options:
    command: ClassVar[str]

    steps: int = flag(200, "The most steps")
    minutes: float = flag(60.0, "The most minutes of training")
    seed: int = flag(0, "Orders the examples, and seeds the rest", most=2**31)
    rate: float = flag(5e-4, "The highest learning rate")
    threads: int = flag(0, "For PyTorch; 0 takes one for each core", most=4096)

    def __post_init__(self) -> None:
        for each in fields(self):
            value, limits, name = getattr(self, each.name), each.metadata, flag_name(each.name)
            if "choices" in limits and value not in limits["choices"]:
                choices = ", ".join(limits["choices"])
                raise TrainingError(f"{name} must be one of {choices}, not '{value}'")
            least, most = limits.get("least", 0), limits.get("most", 10**9)
            if type(value) in (int, float) and (math.isnan(value) or not least <= value <= most):
                raise TrainingError(f"{name} must be from {least} to {most}, not {value}")
            if each.name == "name" and not re.fullmatch(r"\w[\w.-]{0,99}|", value):
                raise TrainingError(f"{name} takes letters, digits and _.-, not '{value}'")


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Options):
    model: str = flag("", "A folder of safetensors, or hf:ORG/NAME, to start from")
    name: str = flag("", "What the new model is called if it wins; default: by its use")
    batch: int = flag(8, "Examples in a step", least=1)
    held_out: int = flag(100, "The most held-out examples to measure on", least=2)
    device: str = flag("auto", "Where to train", choices=("auto", "cpu", "cuda"))


@dataclass(frozen=True, kw_only=True)
class LanguageOptions(ModelOptions):
    rank: int = flag(16, "Of the LoRA adapter; 0 trains every weight", most=4096)
    layers: int = flag(0, "Adapt only so many of the last layers, which is quicker; 0 is all")
    pass_tokens: int = flag(2048, "Tokens in one pass, which bounds the memory", least=16)
    recompute: bool = flag(False, "Keep fewer activations, and take a third longer")
    mxfp8: bool = flag(False, "Run a mixture's experts in MXFP8")


@dataclass(frozen=True, kw_only=True)
class RolloutOptions(LanguageOptions):
    tasks: str = flag("all", "Which of the gym's tasks", choices=TASK_SOURCES)
    tools: str = flag("", "Offer only these tools, as A,B")
    max_turns: int = flag(30, "The most answers in an episode", least=1, most=1000)
    max_tokens: int = flag(1024, "The most tokens in an answer", least=1)
    context: int = flag(8192, "An episode is summarised to fit so many tokens", least=1024)
    ray: str = flag("", "A Ray cluster's address; default: one of its own, on loopback")
    workers: int = flag(16, "Episodes that are played at once", least=1, most=100_000)
    samplers: int = flag(1, "Inference servers", least=1, most=10_000)
    environments: int = flag(1, "Servers of environments", least=1, most=10_000)
    sampler_threads: int = flag(0, "For each inference server; 0 takes every core", most=1024)
    sampler_device: str = flag("cpu", "Where they run", choices=("cpu", "cuda"))
    kv_budget: int = flag(2000, "Megabytes for each one's cache; a swap of weights takes two")
    quant: str = flag("q8_0", "How they load weights", choices=("q8_0", "mxfp8", "none"))
    kv: str = flag("f16", "How they keep their cache", choices=("f16", "f32", "q8_0"))


@dataclass(frozen=True, kw_only=True)
class Rl(RolloutOptions):
    """Reinforcement learning on the gym's tasks"""

    command = "rl"
    rate: float = flag(2e-4, "The highest learning rate")
    batch: int = flag(4, "Groups in a step", least=1)
    group: int = flag(8, "Episodes of one task that are compared", least=2, most=1024)
    staleness: int = flag(2, "How many steps old an episode's weights may be", most=100)
    shuffle_rewards: bool = flag(False, "A control, which should learn nothing")


@dataclass(frozen=True, kw_only=True)
class Adapt(RolloutOptions):
    """Train on this repository's code and history, or on a teacher's episodes"""

    command = "adapt"
    source: str = flag(
        "repository",
        "What to learn from; repository is code and edits",
        choices=("repository", "code", "edits", "teacher", "script"),
    )
    teacher: str = flag("", "For --from teacher: any model that caret's --model takes")
    episodes: int = flag(200, "The most training tasks for a teacher or the script", least=1)


@dataclass(frozen=True, kw_only=True)
class Prefer(LanguageOptions):
    """Train Tab's model on your accepts and rejects, or on a judge's choices"""

    command = "prefer"
    rate: float = flag(1e-4, "The highest learning rate")
    judge: str = flag("", "A model that labels pairs of completions, in place of Tab's log")
    pairs: int = flag(200, "How many pairs the judge is asked about", least=2)
    beta: float = flag(0.1, "Higher keeps the model nearer to where it began", most=10)


@dataclass(frozen=True, kw_only=True)
class TabPolicy(Options):
    """Learn from Tab's log when to stay silent"""

    command = "tab-policy"
    steps: int = flag(500, "The most steps")
    rate: float = flag(0.05, "The highest learning rate")
    keep: float = flag(0.9, "The share of your accepted suggestions that must stay", most=1)


@dataclass(frozen=True, kw_only=True)
class Reward(RolloutOptions):
    """Train a process reward model, for --best-of"""

    command = "reward"
    policy: str = flag("", "The model that plays the episodes; default: --model")
    episodes: int = flag(100, "The most training tasks to play", least=1)
    tries: int = flag(4, "How often an episode is played on from each step", least=1, most=256)


@dataclass(frozen=True, kw_only=True)
class Bugs(LanguageOptions):
    """Train a detector on synthetic bugs, for caret review"""

    command = "bugs"
    batch: int = flag(4, "Functions in a step", least=1)


@dataclass(frozen=True, kw_only=True)
class Embed(ModelOptions):
    """Train an embedding model, for caret search"""

    command = "embed"
    rate: float = flag(0.0, "The highest learning rate; 0 chooses by the kind of model")
    batch: int = flag(64, "Pairs in a step", least=2)
    held_out: int = flag(500, "The most held-out pairs to measure on", least=2)


COMMANDS: dict[str, type[Options]] = {
    kind.command: kind for kind in (Rl, Adapt, Prefer, TabPolicy, Reward, Bugs, Embed)
}
