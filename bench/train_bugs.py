"""How well models tell HumanEvalPack's real bugs from the sound solutions.

    "$(scripts/trainer.sh)"/python bench/train_bugs.py FILE.jsonl... --model A --model B

A model of `caret-train bugs` gives each function its highest mark, and any other its mean surprise.
The functions have no docstrings. The files are from bigcode-project/octopack.
"""

import argparse
from pathlib import Path
from statistics import fmean

import torch
from caret_train import Bugs, caret, gate
from caret_train.commands.bugs import suspicions
from caret_train.models.language import LanguageModel
from caret_train.models.marking import Marker
from caret_train.storage import read_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--model", action="append", required=True)
    arguments = parser.parse_args()
    for spec in arguments.model:
        model = LanguageModel(caret.model_folder(spec), Bugs(), torch.device("cpu"))
        for file in arguments.files:
            texts = [
                (each["declaration"] + each[kind]).strip() + "\n"
                for each in read_lines(file)
                for kind in ("buggy_solution", "canonical_solution")
            ]
            found = suspicions(Marker(model, "bugs"), texts)
            buggy, sound = found[::2], found[1::2]
            auc = gate.by_ranking(buggy, sound).figures["auc"]
            gains = [round(one - other, 4) for one, other in zip(buggy, sound, strict=True)]
            paired = fmean((gain > 0) + (gain == 0) / 2 for gain in gains)
            print(
                f"{spec}, {file.name}: AUC {auc:.3f}; above its own sound twin {paired:.0%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
