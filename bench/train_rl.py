"""Does `caret-train rl` learn? Seeds and a control, on the search tasks of a repository.

    caret -C REPOSITORY gym make --from search --count 1500
    "$(scripts/trainer.sh)"/python bench/train_rl.py REPOSITORY

The warm start imitates a script that searches for the question and names any file that was found.
Each model then gets one try at each held-out task, at a temperature of 0. Use a CARET_HOME of its
own, whose config.toml sets embed = "none" under [models].
"""

import argparse
from collections import Counter
from pathlib import Path
from typing import Any

from caret_train import Adapt, Rl, train
from caret_train.rollouts.cluster import keep_ray_local
from caret_train.run import Run, training_folder

EPISODES: dict[str, Any] = {
    "tasks": "search",
    "tools": "codebase_search",
    "context": 2048,
    "max_turns": 2,
    "max_tokens": 80,
}
LEARNING: dict[str, Any] = {"batch": 2, "layers": 12, "rate": 1e-3, "workers": 8, "staleness": 1}


def judge(repository: Path, models: dict[str, str], tasks: int) -> None:
    from caret_train.commands.rl import measure
    from caret_train.models.language import files_of
    from caret_train.rollouts.fleet import open_fleet, read_tasks

    options = Rl(**EPISODES, held_out=tasks, workers=8)
    run = Run("bench", options, repository, {})
    _, held_out = read_tasks(run, options)
    [(_, commonest)] = Counter(task["paths"][0] for task in held_out).most_common(1)
    print(f"the best constant answer solves {commonest} of {len(held_out)}", flush=True)
    with open_fleet(run, options, next(iter(models.values()))) as fleet:
        for name, folder in models.items():
            solved = measure(fleet, held_out, files_of(Path(folder))).figures["solved"]
            print(f"{name} solves {solved:.1%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--model", default="hf:HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--minutes", type=float, default=8, help="of each run")
    parser.add_argument("--runs", default="warm,1,2,3,shuffled", help="seeds, and these words")
    parser.add_argument("--held-out", type=int, default=120)
    arguments = parser.parse_args()
    keep_ray_local()

    warm = training_folder() / "models/warm"
    if not warm.exists():
        start = Adapt(
            **EPISODES,
            source="script",
            model=arguments.model,
            name="warm",
            episodes=160,
            held_out=6,
            batch=2,
            steps=40,
            rate=1e-3,
        )
        train(start, arguments.repository)
    models = {}
    for name in arguments.runs.split(","):
        if name == "warm":
            models["the warm start"] = str(warm)
            continue
        options = Rl(
            **EPISODES,
            **LEARNING,
            model=str(warm),
            name=f"rl-{name}",
            seed=int(name) if name.isdigit() else 1,
            shuffle_rewards=name == "shuffled",
            minutes=arguments.minutes,
            held_out=2,  # The gate's own measurement would repeat ours.
        )
        result = train(options, arguments.repository)
        models[f"{name} ({result.run})"] = result.path
    judge(arguments.repository.resolve(), models, arguments.held_out)


if __name__ == "__main__":
    main()
