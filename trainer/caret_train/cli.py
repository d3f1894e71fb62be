"""The command line."""

import argparse
import json
import os
import signal
import sys
from collections.abc import Sequence
from dataclasses import asdict, fields

from . import api
from .errors import TrainingError
from .options import COMMANDS, flag_name
from .progress import say
from .run import list_runs

DONE, LOST, FAILED = 0, 1, 2


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="caret-train", description="Trains Caret's models on your own code."
    )
    parser.add_argument("-C", dest="folder", default=".", metavar="DIR", help="work there")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, about: str | None) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        command.add_argument("--json", action="store_true", help="Print one JSON object a line")
        return command

    for name, kind in COMMANDS.items():
        command = add(name, kind.__doc__)
        for each in fields(kind):
            about = each.metadata["about"] + (f" ({each.default})" if each.default else "")
            if isinstance(each.default, bool):
                command.add_argument(flag_name(each.name), action="store_true", help=about)
                continue
            command.add_argument(
                flag_name(each.name),
                dest=each.name,
                type=type(each.default),
                default=each.default,
                choices=each.metadata.get("choices"),
                help=about,
            )
    resume = add("resume", "Go on with a run, from its checkpoint")
    resume.add_argument("id", nargs="?", default="", help="Default: the newest")
    resume.add_argument("--steps", type=int, help="A new limit, for the whole run")
    resume.add_argument("--minutes", type=float, help="A new limit, for the whole run")
    add("runs", "List the runs")
    relay = commands.add_parser("relay", help="Run a background job's tools on a Ray cluster")
    relay.add_argument("--ray", required=True, help="The cluster's address")
    relay.add_argument("words", nargs=argparse.REMAINDER, help="Caret adds its command here")
    return parser


def show_runs(as_json: bool) -> None:
    for run in list_runs():
        words = f"{run['id']:36} {run['state']:8} step {run['step']:<6} {run['summary']}"
        print(json.dumps(run) if as_json else words.rstrip())


def run_command(arguments: argparse.Namespace) -> int:
    if arguments.command == "relay":
        from .rollouts.relay import relay

        return relay(arguments.ray, arguments.words)
    if arguments.command == "runs":
        show_runs(arguments.json)
        return DONE

    def print_point(point: dict[str, float]) -> None:
        if arguments.json:
            print(json.dumps({"type": "step", **point}), flush=True)

    if arguments.command == "resume":
        limits = {"steps": arguments.steps, "minutes": arguments.minutes}
        result = api.resume(arguments.id, **limits, on_step=print_point)
    else:
        kind = COMMANDS[arguments.command]
        options = kind(**{each.name: getattr(arguments, each.name) for each in fields(kind)})
        result = api.train(options, arguments.folder, on_step=print_point)
    print(json.dumps({"type": "result", **asdict(result)}) if arguments.json else result.describe())
    return DONE if result.won else LOST


def main(words: Sequence[str] | None = None) -> int:
    arguments = make_parser().parse_args(words)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's `&` has it ignored.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: os.kill(os.getpid(), signal.SIGINT))
    try:
        return run_command(arguments)
    except (TrainingError, OSError) as error:
        say(f"caret-train: {error}")
        return FAILED
    except KeyboardInterrupt:
        say("Stopped. To go on: caret-train resume")
        return 128 + signal.SIGINT
    finally:
        sys.stdout.flush()
