"""Completions that were liked or not: by the user, in Tab, or by a model that judges pairs."""

import json
import random
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256
from pathlib import Path

from ..caret import Json
from ..errors import TrainingError
from ..options import Prefer
from ..progress import say
from ..rollouts.sampler import Sampler, Weights
from ..run import Run
from .corpus import Visibility, read_sources
from .examples import Example, gaps_of
from .tab_log import read_suggestions

HELD_OUT_SHARE = 0.2
TRIES, MOST_TOKENS, REQUESTS_AT_ONCE = 4, 32, 4
INSTRUCTIONS = (
    "You judge code completions. The user's JSON has the code before and after a cursor, and two "
    'completions, "a" and "b". Say which one its programmer would rather accept.'
)
VERDICT = {
    "type": "object",
    "properties": {"better": {"type": "string", "enum": ["a", "b"]}},
    "required": ["better"],
    "additionalProperties": False,
}


@dataclass(frozen=True)
class Preference:
    """It has a liked answer, a disliked one, or both."""

    is_held_out: bool
    gap: Json  # As `caret models encode` takes it, but for the answer.
    liked: str | None
    disliked: str | None


def from_log() -> list[Preference]:
    """Text that Tab would have inserted, in any workspace. The newest are held out."""
    visibility = cache(Visibility)
    found = []
    for each in read_suggestions():
        edit, root = each.shown.get("edit"), each.shown.get("root")
        if not each.outcome or not isinstance(edit, dict) or not isinstance(root, str):
            continue
        parts = ("path", "above", "before", "after", "below")
        path, above, before, after, below = (str(edit.get(name, "")) for name in parts)
        is_insertion = after.startswith(before) and after != before
        if is_insertion and Path(root).is_dir() and visibility(Path(root)).lists(path):
            gap = {"kind": "infill", "path": path, "prefix": above + before, "suffix": below}
            found.append((gap, after[len(before) :], each.outcome == "accepted"))
    first_held_out = len(found) * (1 - HELD_OUT_SHARE)
    return [
        Preference(at >= first_held_out, gap, text if liked else None, None if liked else text)
        for at, (gap, text, liked) in enumerate(found)
    ]


def from_judge(run: Run, options: Prefer, base: Path) -> list[Preference]:
    gaps = [each for file in read_sources(run.root) for each in gaps_of(file)]
    gaps = random.Random(options.seed).sample(gaps, min(len(gaps), options.pairs))
    by_key = {sha256(json.dumps(each.content).encode()).hexdigest(): each for each in gaps}
    labels = run.gathered(
        "model-labelled", list(by_key), partial(_label_pairs, run, options, base, by_key)
    )
    found = [
        Preference(by_key[each["key"]].is_held_out, each["gap"], *each["ranked"])
        for each in labels
        if each["ranked"]
    ]
    say(f"{len(found)} of {len(gaps)} pairs are model-labelled, by {options.judge}.")
    return found


def _label_pairs(
    run: Run, options: Prefer, base: Path, gaps: dict[str, Example], keys: set[str]
) -> Iterator[Json]:
    """Each has its two completions `ranked`, or none if the judge could not tell."""
    with closing(Sampler(str(base), [])) as sampler, closing(Sampler(options.judge, [])) as judge:

        def label(key: str) -> Json:
            gap = gaps[key].content
            pair = _two_completions(sampler, gap, options.seed)
            # Judges favour a place, so a verdict counts only if it survives a swap.
            verdicts = {
                _better(judge, gap, *order) for order in (pair, pair[::-1]) if len(pair) == 2
            }
            is_firm = len(verdicts) == 1 and None not in verdicts
            ranked = sorted(pair, key=lambda each: each not in verdicts) if is_firm else []
            return {"key": key, "gap": gap, "ranked": ranked, "judge": options.judge}

        pool = ThreadPoolExecutor(REQUESTS_AT_ONCE)
        try:
            for count, record in enumerate(pool.map(label, keys), 1):
                run.status.show(f"Judged {count} of {len(keys)} pairs")
                yield record
        except ConnectionError as error:
            raise TrainingError(f"a pair could not be judged: {error}") from error
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _two_completions(sampler: Sampler, gap: Json, seed: int) -> list[str]:
    body = {
        "prompt": gap["prefix"],
        "n": TRIES,
        "max_tokens": MOST_TOKENS,
        "stop": "\n",
        "seed": seed,
    }
    choices = sampler.complete("/v1/completions", body, Weights(0))["choices"]
    return list(dict.fromkeys(each["text"] for each in choices if each["text"].strip()))[:2]


def _better(judge: Sampler, gap: Json, a: str, b: str) -> str | None:
    question = json.dumps({"before": gap["prefix"], "after": gap["suffix"], "a": a, "b": b})
    schema = {"name": "verdict", "schema": VERDICT, "strict": True}
    body = {
        "messages": [
            {"role": "system", "content": INSTRUCTIONS},
            {"role": "user", "content": question},
        ],
        "response_format": {"type": "json_schema", "json_schema": schema},
        "temperature": 0,
    }
    [choice] = judge.complete("/v1/chat/completions", body, Weights(0))["choices"]
    try:
        return {"a": a, "b": b}[json.loads(choice["message"]["content"])["better"]]
    except (ValueError, KeyError, TypeError):
        return None
