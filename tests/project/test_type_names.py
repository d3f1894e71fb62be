"""Two headers that define one name link without a word, and then share inline functions."""

import re
from collections import defaultdict
from pathlib import Path

SRC = Path(__file__).resolve().parents[2] / "src"
NAMESPACE = re.compile(r"^namespace ([\w:]+) \{", re.MULTILINE)
DEFINITION = re.compile(
    r"^(?:class|struct|enum class|enum|using) (?:alignas\(\w+\) )?(\w+)(?:[^;\n]*\{| =)",
    re.MULTILINE,
)


def clashes(headers):
    homes = defaultdict(set)
    for path, text in headers.items():
        for name in DEFINITION.findall(text):
            homes[(*NAMESPACE.findall(text)[:1], name)].add(path)
    return {name[-1]: sorted(paths) for name, paths in homes.items() if len(paths) > 1}


def test_finds_a_name_that_is_defined_twice():
    text = "namespace caret {\nstruct Ahead;\nstruct Twice {\n};\n"
    other = text.replace("caret", "caret::inner")
    assert clashes({"a.h": text, "b.h": text, "c.h": other}) == {"Twice": ["a.h", "b.h"]}


def test_no_two_headers_define_the_same_type():
    assert clashes({str(path): path.read_text() for path in SRC.rglob("*.h")}) == {}
