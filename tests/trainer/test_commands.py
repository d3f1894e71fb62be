"""Each command that needs no episodes, and then Caret with what it made."""

import json
import os
import random
import re
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from caret_train import Adapt, Bugs, Embed, Prefer, TabPolicy, caret, resume
from caret_train.commands import bugs
from caret_train.models.embedding import open_embedder
from caret_train.models.language import LanguageModel
from caret_train.models.marking import Marker
from caret_train.rollouts.server import Server
from lsp_fixtures import CART, Editor
from training_fixtures import MODELS, ROOT, TINY, TRAINING, source

CPU = torch.device("cpu")


def ask(model, path, body):
    with closing(Server(["serve", "--model", model, "--quant", "none"])) as server:
        server.ensure()
        return server.ask(path, {"model": "default", **body})


def test_adapt_makes_a_model_that_caret_runs_for_completions_and_next_edits(project):
    result = project.train(Adapt(model=TINY, steps=2, rate=0.01))
    assert result.won and result.after["loss"] < result.before["loss"]
    assert result.after["exact_lines"] >= result.before["exact_lines"]
    scoring = {"prompt": source("x"), "echo": True, "logprobs": 0, "max_tokens": 0}
    old, new = (
        sum(ask(model, "/v1/completions", scoring)["choices"][0]["logprobs"]["token_logprobs"][1:])
        for model in (TINY, result.path)
    )
    assert new > old
    edit = {"kind": "next_edit", "path": "a", "window": "a\n", "answer": "b\n"}
    assert ["error" in caret.encode(model, [edit])[0] for model in (TINY, result.path)] == [
        True,
        False,
    ]


def test_prefer_learns_from_accepts_and_rejects(project):
    def suggestion(number):
        text, outcome = [("total", "accepted"), ("#####", "rejected"), ("x", "")][number % 3]
        edit = {"path": TRAINING[0], "above": f"n{number} = ", "before": "", "after": text}
        return {"root": str(project.root), "edit": edit}, outcome

    project.log_suggestions(map(suggestion, range(90)))
    result = project.train(Prefer(model=TINY, steps=15, rate=0.01))
    assert project.records(result)[0]["loss"] > project.records(result)[-1]["loss"] * 2
    assert result.after["auc"] == 1 and result.won == (result.before["auc"] < 0.9)


def test_prefer_keeps_only_the_verdicts_of_a_judge_that_survive_a_swap(project, provider):
    def longer(request):
        question = json.loads(request.turns[-1][1])
        if question["before"].startswith("# toss"):
            return '{"better": "a"}'
        return json.dumps(
            {"better": max("ab", key=lambda key: (len(question[key]), question[key]))}
        )

    project.write(
        {f"more{n}.py": f"# {'toss' if n % 2 else 'weigh'}\nvalue = {n}\n" for n in range(30)}
    )
    provider.script(longer)
    result = project.train(Prefer(model=TINY, judge="openai:x", steps=2))
    labels = [each for each in project.records(result, "model-labelled") if each["ranked"]]
    assert len(labels) > 10 and "toss" not in str([each["gap"] for each in labels])
    assert all(len(each["ranked"][0]) >= len(each["ranked"][1]) for each in labels)
    provider.script("")
    assert resume(steps=3).before and provider.requests == []
    assert list(result.after) == ["agrees_with_model-labelled_pairs"]


def test_tab_policy_silences_what_is_seldom_accepted(project):
    def suggests_rename():
        editor = Editor(
            [os.environ["CARET_BINARY"], "lsp", "--model", "none"], os.environ, project.root
        )
        uri = editor.initialize().open("cart.py", CART)
        editor.replace(uri, "total", "subtotal")
        edits = editor.next_edits(uri)
        editor.quit()
        return bool(edits)

    def log(unwanted):
        chance = random.Random(1)
        sources = [chance.choice(["rename", "repeat", "infill"]) for _ in range(600)]
        project.log_suggestions(
            (
                {"source": each},
                "accepted" if chance.random() < (0.01 if each in unwanted else 0.7) else "",
            )
            for each in sources
        )

    assert suggests_rename()
    log(unwanted=[])
    assert not project.train(TabPolicy(steps=100)).won
    log(unwanted=["infill"])
    assert project.train(TabPolicy(steps=100)).won and suggests_rename()
    log(unwanted=["rename", "repeat"])
    result = project.train(TabPolicy(steps=100))
    assert result.won and result.after["accepts_kept"] >= 0.9 and not suggests_rename()
    caret.output("stats", "--erase-learned")
    assert suggests_rename()


@pytest.mark.parametrize("base", ["qwen2", "granitemoe"])
def test_review_ranks_hunks_with_the_detector(project, provider, base):
    result = project.train(Bugs(model=str(MODELS / base), steps=2, rate=0.01, name="any"))
    texts = {"one.py": "x = 1\n", "two.py": "y = [2]\n", "three.py": "pass\n"}
    project.write(texts)
    provider.script('{"findings": []}')
    review = ["review", "--model=openai:x", "--passes=1"]
    assert [line["type"] for line in project.caret(*review)] == ["summary"]
    project.caret(*review, "--rank-with", TINY, statuses=[2])

    (project.home / "state/training/models").mkdir(exist_ok=True)
    (project.home / "state/training/models/bugs").symlink_to(result.path)
    *hunks, _ = project.caret(*review)
    risks = [hunk["risk"] for hunk in hunks]
    assert risks == sorted(risks, reverse=True) and len(set(risks)) == 3
    shown = provider.requests[-1].text
    assert sorted(texts, key=lambda path: shown.index(f"=== {path}")) == [
        each["path"] for each in hunks
    ]
    marker = Marker(LanguageModel(Path(result.path), Bugs(), CPU), "bugs")
    odds = bugs.suspicions(marker, [texts[hunk["path"]] for hunk in hunks])
    assert torch.tensor(risks).logit().tolist() == pytest.approx(odds, abs=0.02)
    assert len(project.caret(*review, "--rank-with=none")) == 1


def test_a_mutant_is_not_given_away_by_where_it_is_cut(project, monkeypatch):
    monkeypatch.setattr(
        bugs, "tokens_of", lambda _, texts: [re.findall(r"\n *|.", each) for each in texts]
    )
    case = bugs.Case(False, "if a:\n  b\n", ["if c:\n"], ["  b\n"])
    [[_, mutant]] = bugs.encode_cases(SimpleNamespace(context=100), [case])
    assert mutant == [*"if c:", "\n  "]


def test_the_detector_learns_to_tell_mutants_from_sound_code(project):
    result = project.train(Bugs(model=TINY, steps=60, rank=0, rate=0.01))
    assert result.won and result.after["auc"] > 0.75


@pytest.mark.parametrize(
    "base", ["bert-mean", "bert-cls", "static", "static-mapped", "static-nested"]
)
def test_caret_gives_a_trained_embedder_the_trainers_vectors(project, base):
    folder = ROOT / "tests/fixtures/embedders" / base
    result = project.train(Embed(model=str(folder), steps=2, rate=0.02))
    first, second = project.records(result)
    assert second["loss"] < first["loss"]
    texts = ["count the boats", "the total of the items"]
    old, new = (
        torch.tensor(
            [
                each["embedding"]
                for each in ask(str(model), "/v1/embeddings", {"input": texts})["data"]
            ]
        )
        for model in (folder, result.path)
    )
    for model, vectors in ((folder, old), (Path(result.path), new)):
        embedder = open_embedder(model, CPU)
        embedder.prompts = {}
        torch.testing.assert_close(embedder.passages(texts), vectors, atol=2e-3, rtol=0)
    assert not torch.allclose(old, new, atol=2e-3)


def test_a_search_heeds_a_trained_encoder_more(project):
    base = ROOT / "tests/fixtures/embedders/bert-mean"
    model = project.train(Embed(model=str(base), steps=2)).path

    def best_score():
        project.caret("index", "--model", model)
        return project.caret("search", "unheard", "--model", model)[0]["score"]

    heeded = best_score()
    config = Path(model, "config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | {"caret": {}}))
    assert heeded == pytest.approx(2 * best_score(), rel=0.01)
