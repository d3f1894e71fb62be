"""Trains Caret's models on your own code. docs/training.md is the manual.

    from caret_train import Adapt, train
    result = train(Adapt(minutes=30), "path/to/repository")

What this file exports is the public interface. Importing it loads neither PyTorch nor Ray.
"""

from .api import resume, train
from .errors import TrainingError
from .gate import Result
from .options import Adapt, Bugs, Embed, Prefer, Reward, Rl, TabPolicy

__all__ = [
    "Adapt",
    "Bugs",
    "Embed",
    "Prefer",
    "Result",
    "Reward",
    "Rl",
    "TabPolicy",
    "TrainingError",
    "resume",
    "train",
]
