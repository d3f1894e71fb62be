"""One episode, between a sampler and an environment."""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import ray

from ..caret import Json
from .sampler import Weights

CHAT = "/v1/chat/completions"
GREP_HIT = re.compile(r"^([^\s:][^:\n]{0,300}):\d+[:-]", re.MULTILINE)
PRINTING = re.compile(r"\b(?:cat|head|tail|less|more|nl|sed|awk|grep|rg|diff|jq) ([^|;&\n]*)")


@dataclass(frozen=True)
class Order:
    id: str
    task: str
    seed: int = 0
    temperature: float = 1
    opening: list[Json] = field(default_factory=list)  # Actions that come before the model's.
    goes_on: bool = True  # False ends it after those.
    wants_tokens: bool = False  # Else it keeps the messages.


@dataclass(frozen=True)
class Turn:
    """All that the model saw and said. After a summary, that is not the turn before and more."""

    action: Json
    messages: list[Json] = field(default_factory=list)
    tools: list[Json] = field(default_factory=list)
    prompt: list[int] = field(default_factory=list)
    answer: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    experts: bytes = b""
    version: int = 0  # Of the weights.


@dataclass(frozen=True)
class Episode:
    order: Order
    turns: list[Turn]
    observation: Json  # The last.
    paths: list[str] = field(default_factory=list)  # Of files that it may have been shown.

    @property
    def result(self) -> Json:
        return dict(self.observation["result"])


def paths_in(messages: list[Json]) -> Iterator[str]:
    """What was read by name, by a command that prints files, or as a hit of grep."""
    for message in messages:
        if message["role"] == "tool":
            yield from GREP_HIT.findall(message["content"])
        for call in message.get("tool_calls", []):
            with suppress(ValueError, AttributeError):  # A model's arguments may be anything.
                arguments = json.loads(call["function"]["arguments"])
                yield str(arguments.get("path", ""))
                for words in PRINTING.findall(str(arguments.get("command", ""))):
                    yield from (word.strip("'\"<") for word in words.split())


@dataclass(frozen=True)
class Post:
    """Where a worker works. It comes with each order, as Ray cannot restart an actor with it."""

    name: str
    sampler: Any
    environments: Any
    max_tokens: int


class Worker:
    """A Ray actor."""

    def play(self, post: Post, order: Order, weights: Weights) -> Episode:
        seen: Json = ray.get(post.environments.reset.remote(post.name, order.task))
        turns: list[Turn] = []
        paths: set[str] = set()
        while "result" not in seen:
            if len(turns) < len(order.opening):
                turn = Turn(order.opening[len(turns)], seen["messages"], seen["tools"])
            elif order.goes_on:
                turn = self._sample(post, order, len(turns), seen, weights)
            else:
                break
            turns.append(turn)
            seen = ray.get(post.environments.step.remote(post.name, turn.action))
            paths.update(paths_in(seen["messages"]))
        return Episode(order, turns, seen, sorted(paths))

    def _sample(self, post: Post, order: Order, number: int, seen: Json, weights: Weights) -> Turn:
        body = {
            "messages": seen["messages"],
            "tools": seen["tools"] or None,
            "temperature": order.temperature,
            "seed": order.seed * 1009 + number,
            "max_tokens": post.max_tokens,
            "chat_template_kwargs": {"enable_thinking": False},
        }
        if order.wants_tokens:
            body |= {"logprobs": True, "return_token_ids": True, "return_routed_experts": True}
        reply = ray.get(post.sampler.complete.remote(CHAT, body, weights))
        [choice] = reply["choices"]
        action = {
            "role": "assistant",
            "content": choice["message"]["content"] or "",
            "tool_calls": choice["message"].get("tool_calls", []),
            "completion_tokens": reply["usage"]["completion_tokens"],
        }
        if not order.wants_tokens:
            return Turn(action, seen["messages"], seen["tools"])
        return Turn(
            action,
            prompt=choice["prompt_token_ids"],
            answer=choice["token_ids"],
            logprobs=[each["logprob"] for each in choice["logprobs"]["content"]],
            experts=base64.b64decode(choice.get("routed_experts", "")),
            version=reply["version"],
        )
