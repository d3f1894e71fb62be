import json

import pytest
from caret_train.data.corpus import Visibility, read_sources
from caret_train.data.examples import Example, edits_of, gaps_of, to_samples
from caret_train.data.history import read_commits
from caret_train.data.pairs import read_pairs
from caret_train.data.preferences import from_log
from tokenizers import Tokenizer
from training_fixtures import HELD_OUT, TINY, TRAINING, source

HIDDEN = ["ignored.py", "listed.py", ".secrets/keys.py"]


def everything(project):
    files = read_sources(project.root)
    held_out = {file.path: file.is_held_out for file in files}
    commits = list(read_commits(project.root, held_out))
    return str([files, commits, read_pairs(project.root, files), from_log()])


def converse(project, *calls, ending="done"):
    calls = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls]
    records = [
        {"type": "conversation", "version": 1, "workspace": str(project.root)},
        {"type": "message", "message": {"role": "user"}, "words": "Mend what is broken"},
        {"type": "message", "message": {"role": "assistant", "tool_calls": calls}},
        {"type": "end", "ending": ending},
    ]
    folder = project.home / "state/conversations/any"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{ending}.jsonl").write_text("".join(json.dumps(each) + "\n" for each in records))


def test_a_file_leaves_all_data_once_it_is_ignored_or_private(project):
    for step in (1, 2):
        files = {path: f"def f():\n    return 'hush-{path[1]}', {step}\n" for path in HIDDEN}
        project.commit(files, "Change what is hidden")
    edits = [{"path": path, "after": f"hush-{path[1]}"} for path in HIDDEN]
    project.log_suggestions(
        [({"root": str(project.root), "edit": each}, "accepted") for each in edits]
    )
    converse(project, *(("read_file", {"path": path}) for path in HIDDEN))
    (project.root / "link.py").symlink_to("listed.py")
    assert [f"hush-{path[1]}" in everything(project) for path in HIDDEN] == [True, True, False]

    project.write({".gitignore": "ignored.py\n", ".caretignore": "listed.py\n"})
    assert "hush" not in everything(project)
    visibility = Visibility(project.root)
    assert all(map(visibility.hides, [*HIDDEN, "link.py", str(project.root / "ignored.py")]))
    assert not any(map(visibility.hides, ["./" + TRAINING[0], "missing.py", "\0"]))


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8-sig", "\n"), ("utf-16", "\r\n"), ("latin-1", "\r\n")]
)
def test_a_file_is_the_same_however_it_was_saved(project, encoding, ending):
    texts = ["# café\n" + source("x", step) for step in (1, 2)]
    for text in texts:
        project.commit({"saved.py": text.replace("\n", ending).encode(encoding)}, "Save it")
    [file] = [each for each in read_sources(project.root) if each.path == "saved.py"]
    assert file.data == texts[1].encode()
    assert {file.data[each.begin : each.end][:9] for each in file.functions} <= {
        b"def count",
        b"# caf\xc3\xa9\nd",
    }
    [change] = next(read_commits(project.root, {"saved.py"})).changes
    assert ["".join(change.before), "".join(change.after)] == texts


def test_a_key_that_history_has_and_a_nested_repository_stay_out(project):
    for key in ('"sk-4f9a8b7c6d5e"', "environ[NAME]", "getenv(NAME)"):
        project.commit({"client.py": f"API_KEY = {key}\n"}, "Set the key")
    project.write({"deps/other.py": source("hush")})
    assert "getenv" in everything(project) and "4f9a" not in everything(project)
    assert "deps/other.py" in everything(project)
    project.git("init", "-q", "deps")
    assert "deps/other.py" not in everything(project)


def test_an_edit_is_shown_only_earlier_ones_of_its_own_split(project):
    held_out = {file.path: file.is_held_out for file in read_sources(project.root)}
    assert [path for path in held_out if held_out[path]] == HELD_OUT
    [commit] = read_commits(project.root, held_out)
    edits = list(edits_of(commit, held_out))
    assert len(edits) == 2 * (2 * 4 - 1)
    for edit in edits:
        assert (
            edit.content["answer"]
            == edit.content["window"].replace("+ 2", "+ 1")
            != edit.content["window"]
        )
        assert {held_out[each["path"]] for each in edit.content["changes"]} == {edit.is_held_out}


def test_examples_are_the_tokens_that_caret_gives_a_model(project):
    tokenizer = Tokenizer.from_file(f"{TINY}/tokenizer.json")
    [gap] = gaps_of(read_sources(project.root)[0])
    messages = [{"role": "user", "content": "<|im_end|>"}, {"role": "assistant", "content": "Hi"}]
    examples = [gap, Example(False, {"kind": "chat", "messages": messages}), Example(False, {})]
    filled, chat, refused = to_samples(TINY, examples, 4096)
    above, _, begun = gap.content["prefix"].rpartition("\n")
    middle = f"<|fim_middle|>{begun}{gap.content['answer']}<|endoftext|>"
    spelled = f"<|fim_prefix|>{above}\n<|fim_suffix|>{gap.content['suffix']}{middle}"
    assert tokenizer.decode(filled.prompt + filled.answer, False) == spelled
    assert tokenizer.decode(chat.answer, False) == "Hi<|im_end|>"
    assert chat.prompt.count(chat.answer[-1]) == 1 and refused is None


def test_pairs_come_from_docstrings_commits_and_what_agents_read(project):
    path = TRAINING[0]
    project.commit({path: source(path).replace("size > 1", "weight > 1")}, "Weigh the boats")
    reading = {"path": path, "start_line": 20, "end_line": 22}
    search = ("codebase_search", {"query": "where is money added up"})
    converse(project, search, ("read_file", reading), ("read_file", {"path": 7}))
    converse(project, ("read_file", reading), ending="cancelled")
    pairs = read_pairs(project.root, read_sources(project.root))
    found = {(each.source, each.query): each.passage for each in pairs}
    assert "boats" in found.pop(("commits", "Weigh the boats"))
    assert "coins" in found.pop(("agents", "where is money added up"))
    assert len(found) == 16 and not any("room" in passage for passage in found.values())
