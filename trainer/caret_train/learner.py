"""The optimiser, with its schedule, its checkpoints and its guard against NaN."""

import math
import pickle
import random
import secrets
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor

from .errors import TrainingError
from .progress import say
from .run import Run
from .storage import replace_file

T = TypeVar("T")
CHECKPOINT_SECONDS = 60
WARM_UP_STEPS = 5
MOST_BAD_STEPS = 3  # In a row.


def start_torch(run: Run, device: str) -> torch.device:
    torch.manual_seed(run.options.seed)
    if run.options.threads:
        torch.set_num_threads(run.options.threads)
    if device == "cuda" and not torch.cuda.is_available():
        raise TrainingError("--device cuda was given, but PyTorch finds no GPU")
    return torch.device("cuda" if device != "cpu" and torch.cuda.is_available() else "cpu")


@contextmanager
def undisturbed() -> Iterator[None]:
    """Holds Ctrl-C back, so that weights and their step change together."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if held:
        raise KeyboardInterrupt


class Learner:
    """Takes up the run's checkpoint, if it has one."""

    def __init__(self, run: Run, weights: dict[str, Tensor], rate: float = 0) -> None:
        self.step = 0
        self._run = run
        self._weights = weights
        self._rate = rate or run.options.rate
        self._optimiser = torch.optim.AdamW(
            list(weights.values()), betas=(0.9, 0.99), weight_decay=0
        )
        self._seconds = 0.0
        self._bad_steps = 0
        self._has_ended = False
        self._checkpoint = run.folder / "checkpoint.pt"
        if self._checkpoint.exists():
            self._restore()
            say(f"Going on from step {self.step}.")
        run.forget_after(self.step)

    def fit(self, take_step: Callable[[], dict[str, float]]) -> None:
        """Calls `take_step`, which calls update(), until the steps or the minutes are used up."""
        began = time.monotonic() - self._seconds
        saved = time.monotonic()
        try:
            while self._share_done() < 1 and not self._has_ended:
                figures = take_step()
                self._seconds = time.monotonic() - began
                self._run.plot(self.step, figures | {"seconds": round(self._seconds, 1)})
                if time.monotonic() > saved + CHECKPOINT_SECONDS:
                    self._save()
                    saved = time.monotonic()
        finally:
            if self.step:
                self._save()
            self._run.update(step=self.step)

    def fit_examples(
        self, examples: Sequence[T], size: int, losses: Callable[[list[T]], Iterable[Tensor]]
    ) -> None:
        """A step's examples depend only on the seed and the step, so a resumed run is the same."""
        size = min(size, len(examples))
        orders: dict[int, list[T]] = {}

        def take_step() -> dict[str, float]:
            epoch, place = divmod(self.step, len(examples) // size)
            if epoch not in orders:
                orders.clear()
                chance = random.Random(f"{self._run.options.seed} {epoch}")
                orders[epoch] = chance.sample(examples, len(examples))
            return self.update(losses(orders[epoch][place * size :][:size]))

        self.fit(take_step)

    def update(self, losses: Iterable[Tensor]) -> dict[str, float]:
        """One step, on the sum of `losses`. Each is freed before the next is made."""
        self._optimiser.zero_grad()
        total = 0.0
        for loss in losses:
            torch.autograd.backward(loss)
            total += loss.item()
        norm = float(torch.nn.utils.clip_grad_norm_(self._weights.values(), 1.0))
        is_sound = math.isfinite(total) and math.isfinite(norm)
        self._bad_steps = 0 if is_sound else self._bad_steps + 1
        if self._bad_steps == MOST_BAD_STEPS:
            raise TrainingError(
                f"the loss was not a number in {MOST_BAD_STEPS} steps in a row, none of which "
                "changed the weights. Check the model, or try a lower --rate"
            )
        if not is_sound:
            say(f"Step {self.step + 1} is skipped, as its loss or gradient is not a number.")
        warmth = min(1, (self.step + 1) / WARM_UP_STEPS)
        self._optimiser.param_groups[0]["lr"] = self._rate * warmth * (1 - 0.9 * self._share_done())
        with undisturbed():
            if is_sound:
                self._optimiser.step()
            self.step += 1
        return {"loss": total, "gradient": norm, "skipped": float(not is_sound)}

    def new_model_folder(self, write: Callable[[Path], None]) -> Path:
        """Going on with a run leaves its earlier models alone, as one may be in use."""
        partial = self._run.folder / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        write(partial)
        return partial.rename(partial.with_name(f"model-{self.step}-{secrets.token_hex(3)}"))

    def end_early(self) -> None:
        self._has_ended = True

    def _share_done(self) -> float:
        options = self._run.options
        if not options.steps or not options.minutes:
            return 1
        return max(self.step / options.steps, self._seconds / (60 * options.minutes))

    def _save(self) -> None:
        state = {
            "step": self.step,
            "seconds": self._seconds,
            "weights": {name: each.detach() for name, each in self._weights.items()},
            "optimiser": self._optimiser.state_dict(),
        }
        replace_file(self._checkpoint, lambda path: torch.save(state, path))

    def _restore(self) -> None:
        try:
            state = torch.load(self._checkpoint, map_location="cpu", weights_only=True)
            for name, each in self._weights.items():
                each.detach().copy_(state["weights"][name])
            self._optimiser.load_state_dict(state["optimiser"])
            self.step, self._seconds = state["step"], state["seconds"]
        except (RuntimeError, KeyError, ValueError, EOFError, pickle.UnpicklingError) as error:
            raise TrainingError(
                f"{self._checkpoint} is damaged, or is of another model. Delete it to start afresh"
            ) from error
