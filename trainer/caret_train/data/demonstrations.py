"""Episodes to imitate: a teacher's that succeeded, or a script's that only show the form."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial

from .. import gate
from ..caret import Json
from ..errors import TrainingError
from ..options import Adapt
from ..progress import say
from ..rollouts.episode import Episode, Order
from ..rollouts.fleet import open_fleet, read_tasks
from ..run import Run
from .corpus import Visibility

HIT = re.compile(r"^(\S+):\d+-\d+(?: \S+)?$", re.MULTILINE)


def play_demonstrations(run: Run, options: Adapt) -> list[Json]:
    """For each episode: `is_held_out`, and its `turns`, as `caret models encode` takes them."""
    is_scripted = options.source == "script"
    if not is_scripted and not options.teacher:
        raise TrainingError("--from teacher needs --teacher MODEL")
    training, held_out = read_tasks(run, options)
    if is_scripted:
        training, held_out = (
            [task for task in some if "question" in task] for some in (training, held_out)
        )
    advice = f"'caret gym make{' --from search' if is_scripted else ''}' makes more."
    gate.need_both_splits("tasks", len(training), len(held_out), advice)
    tasks = {task["id"]: task for task in training[: options.episodes] + held_out}
    records = run.gathered("demonstrations", list(tasks), partial(_play, run, options, tasks))
    hides = Visibility(run.root).hides
    kept = [each for each in records if each["turns"] and not any(map(hides, each["paths"]))]
    say(f"Kept {len(kept)} of {len(tasks)} episodes.")
    return kept


def _play(run: Run, options: Adapt, tasks: dict[str, Json], keys: set[str]) -> Iterator[Json]:
    is_scripted = options.source == "script"
    orders = [
        _scripted(tasks[key]) if is_scripted else Order(key, key, options.seed) for key in keys
    ]
    with open_fleet(run, options, "" if is_scripted else options.teacher) as fleet:
        for episode in fleet.play_all(orders):
            task = tasks[episode.order.task]
            turns = [_chat(turn.messages, turn.action, turn.tools) for turn in episode.turns]
            if is_scripted:
                turns += _every_answer(episode)
            elif not episode.result["solved"]:
                turns = []
            paths = task["paths"] + episode.paths
            yield {
                "key": task["id"],
                "is_held_out": task["split"] != "train",
                "paths": paths,
                "turns": turns,
            }


def _chat(messages: list[Json], answer: Json, tools: Sequence[Json]) -> Json:
    return {"kind": "chat", "messages": [*messages, answer], "tools": tools}


def _scripted(task: Json) -> Order:
    call = {"name": "codebase_search", "arguments": json.dumps({"query": task["question"]})}
    action = {"role": "assistant", "content": "", "tool_calls": [{"id": "1", "function": call}]}
    return Order(task["id"], task["id"], opening=[action], goes_on=False)


def _every_answer(episode: Episode) -> list[Json]:
    """The script does not know which hit is right, so it names each file that was found."""
    seen = episode.observation
    found = HIT.findall(seen["messages"][-1]["content"]) if seen["messages"] else []
    return [
        _chat(seen["messages"], {"role": "assistant", "content": path}, seen["tools"])
        for path in dict.fromkeys(found)
    ]
