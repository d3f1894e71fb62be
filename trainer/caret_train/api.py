"""Starts and resumes runs."""

import importlib
import os
from dataclasses import replace
from pathlib import Path

from .errors import TrainingError
from .gate import Result
from .options import Options, RolloutOptions
from .rollouts.cluster import keep_ray_local
from .run import OnStep, Run


def train(
    options: Options, folder: str | os.PathLike[str] = ".", *, on_step: OnStep | None = None
) -> Result:
    """Trains on the workspace that holds `folder`. `on_step` gets each point of the curves."""
    if not Path(folder).is_dir():
        raise TrainingError(f"{folder} is not a folder")
    return _carry_out(Run.create(options, Path(folder).resolve()), on_step)


def resume(
    run_id: str = "",
    *,
    steps: int | None = None,
    minutes: float | None = None,
    on_step: OnStep | None = None,
) -> Result:
    """Goes on with the run whose id starts so, or the newest. The limits are of the whole run."""
    run = Run.open(run_id)
    run.options = replace(
        run.options,
        steps=run.options.steps if steps is None else steps,
        minutes=run.options.minutes if minutes is None else minutes,
    )
    return _carry_out(run, on_step)


def _carry_out(run: Run, on_step: OnStep | None) -> Result:
    # Libraries read these as they are imported. Idle threads must leave the cores to the servers.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("KMP_BLOCKTIME", "1")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    if isinstance(run.options, RolloutOptions) and not run.options.ray:
        keep_ray_local()
    with run.in_progress(on_step):
        module = run.options.command.replace("-", "_")
        command = importlib.import_module(f".commands.{module}", __package__)
        try:
            result: Result = command.train(run.options, run)
        except (MemoryError, importlib.import_module("torch").OutOfMemoryError) as error:
            advice = "try --recompute, or a lower --pass-tokens, --layers or --batch"
            raise TrainingError(f"there is too little memory; {advice}") from error
        run.update(state="won" if result.won else "lost", summary=result.comparison())
    return result
