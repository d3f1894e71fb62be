"""When `caret apply` asks a model, what it shows it, and what it takes from the answer."""

import re

import pytest
from mock_provider import MockProvider

FIRST = "void first() {\n  begin();\n  step(1);\n  end();\n}\n\n"
FILLER = "".join(f"void filler{n}() {{\n  work({n});\n}}\n\n" for n in range(5))
PARSE = "int parse(int number) {\n  return number + offset;\n}\n"
OLD = FIRST + FILLER + PARSE + "\nvoid last() {\n  finish();\n}\n"

# It could replace the old function, or be an overload.
OVERLOAD = "int parse(const char* text) {\n  return atoi(text);\n}\n"
MORE = "// ... existing code ...\n"
SKETCH = MORE + OVERLOAD + MORE


@pytest.fixture
def provider():
    with MockProvider() as server:
        yield server


@pytest.fixture
def file(tmp_path):
    (tmp_path / "f.cpp").write_text(OLD)
    return tmp_path / "f.cpp"


@pytest.fixture
def apply(caret, provider, file):
    """Applies a sketch with a model that puts `answer` in place of the old function."""

    def run(sketch, answer, *args):
        def reply(request):
            shown = re.findall(r"```\w*\n(.*?)```", request.text, re.DOTALL)[0]
            return f"Merged:\n```cpp\n{shown.replace(PARSE, answer)}```\n"

        provider.script(reply)
        args = args or ("--model", "openai:x")
        return caret("apply", "f.cpp", *args, input=sketch, env=provider.env, timeout=60)

    return run


@pytest.mark.parametrize("answer", [OVERLOAD, PARSE + "\n" + OVERLOAD])
def test_the_model_chooses_a_reading_of_the_ambiguous_part_alone(apply, provider, file, answer):
    result = apply(FIRST.replace("1", "2") + SKETCH, answer)
    assert result.returncode == 0, result.stderr
    assert file.read_text() == OLD.replace("step(1)", "step(2)").replace(PARSE, answer)
    (request,) = provider.requests
    assert "step" not in request.text


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (PARSE, "changes nothing"),
        (OVERLOAD.replace("atoi", "atol"), "lacks lines"),
        ("// Parses text.\n" + OVERLOAD, "does not speak of"),
    ],
)
def test_an_answer_that_is_no_merge_is_refused(apply, file, answer, reason):
    result = apply(SKETCH, answer)
    assert result.returncode == 1
    assert "could replace parse" in result.stderr
    assert reason in result.stderr
    assert file.read_text() == OLD


@pytest.mark.parametrize(
    ("sketch", "status"),
    [
        (FIRST.replace("1", "2") + MORE, 0),
        ("<<<<<<< SEARCH\n}\n=======\n};\n>>>>>>> REPLACE\n", 1),
        (SKETCH + "  unknown(1);\n  unheard(2);\n" + MORE, 1),
    ],
    ids=["exact", "repeated", "another part fits nowhere"],
)
def test_no_model_is_asked_in_vain(apply, provider, sketch, status):
    assert apply(sketch, OVERLOAD).returncode == status
    assert provider.requests == []


def test_a_model_that_is_not_needed_is_not_opened(apply):
    assert apply(FIRST.replace("1", "2") + MORE, "", "--model", "missing.gguf").returncode == 0
    assert apply(SKETCH, "", "--model", "missing.gguf").returncode == 2


def test_it_says_why_before_it_loads_a_model(apply, tmp_path):
    (tmp_path / "bad.gguf").write_text("No model.")
    result = apply(SKETCH, "", "--model", "bad.gguf")
    assert result.returncode == 2
    assert result.stderr.startswith("The sketch is ambiguous")


def test_without_a_model_it_is_refused_and_nothing_is_downloaded(caret, file, provider, tmp_path):
    env = {"HF_ENDPOINT": provider.url, "HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": ""}
    for args, hint in [(["--model", "none"], False), ([], True)]:
        result = caret("apply", "f.cpp", *args, input=SKETCH, env=env)
        assert result.returncode == 1
        assert ("caret models pull" in result.stderr) == hint
    assert list(tmp_path.iterdir()) == [file]
    assert file.read_text() == OLD


def test_no_model_is_asked_about_a_private_file(apply, provider, file):
    (file.parent / ".caretignore").write_text("f.cpp\n")
    assert apply(SKETCH, OVERLOAD).returncode == 1
    assert provider.requests == []
