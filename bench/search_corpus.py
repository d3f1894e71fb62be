"""Questions with known answers, made from well-known packages.

In the `docstring` set, a function must be found from the first sentence of its comment, in a copy
of its package that has no comments or docstrings left. The other sets use the package as it is.
Work on the ranking may look at the tuning split; the held-out split is only for reporting.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import semble_grammars
from apply_corpus import SPLITS as ALL_PACKAGES
from apply_corpus import Package, archive_of, members, sources

NAMES = {
    "tuning": "requests click rich flask undici mobx cobra gin zap serde_json hyper gson jsoup "
    "zstd-sys",
    "held-out": "urllib3 jinja2 mongoose echo reqwest commons-lang3 libnghttp2-sys",
}
QUESTIONS = Path(__file__).with_name("search_questions.tsv")
DOCSTRINGS_PER_PACKAGE = 120
OTHERS_PER_PACKAGE = 15
MIN_QUERY_WORDS = 4
MIN_FUNCTION_LINES = 3

FUNCTIONS = {
    "function_definition",
    "function_declaration",
    "function_item",
    "method_declaration",
    "method_definition",
}
TEST_PATH = re.compile(r"(^|/)(tests?|examples?|benches)/|_test\.go$")
# Python's functions and C's have the same node type, and JavaScript's are often assigned.
ASSIGNED = re.compile(r"(?:\w+\.)*(\w+) = (?:async )?function\b")


@dataclass(frozen=True)
class Span:
    path: str
    first: int
    last: int

    def overlaps(self, other: "Span") -> bool:
        return self.path == other.path and self.first <= other.last and other.first <= self.last


@dataclass(frozen=True)
class Case:
    kind: str
    query: str
    answers: tuple[Span, ...]


@dataclass(frozen=True)
class Corpus:
    name: str
    language: str
    files: dict[str, str]
    cases: list[Case]


@dataclass(frozen=True)
class Function:
    name: str
    span: Span
    comment: str


def short_name(package: Package) -> str:
    return re.split("[/:]", re.sub(r"/v\d+$", "", package.name))[-1]


def packages(split: str) -> list[Package]:
    return [each for each in ALL_PACKAGES[split] if short_name(each) in NAMES[split].split()]


def nodes(language: str, text: str) -> Iterator[Any]:
    stack = [semble_grammars.get_parser(language).parse(text.encode()).root_node]
    while stack:
        node = stack.pop()
        yield node
        if not is_remark(node):
            stack.extend(reversed(node.children))


def is_remark(node: Any) -> bool:
    """A comment, or a string that stands as a statement, as Python's docstrings do."""
    if node.type == "expression_statement":
        return [child.type for child in node.children] == ["string"]
    in_block = node.type == "string" and node.parent.type in ("block", "module")
    return in_block or bool(node.type.endswith("comment"))


def name_of(node: Any) -> str | None:
    if node.type == "expression_statement":
        assigned = ASSIGNED.match(node.text.decode())
        return assigned[1] if assigned else None
    if node.type not in FUNCTIONS or not node.child_by_field_name("body"):
        return None
    while inner := node.child_by_field_name("name") or node.child_by_field_name("declarator"):
        node = inner
    return str(node.text.decode())


def comment_of(language: str, node: Any) -> str:
    if language == "python":
        first = node.child_by_field_name("body").named_children[:1]
        return "".join(each.text.decode() for each in first if is_remark(each))
    if node.parent.type == "export_statement":
        node = node.parent
    found: list[str] = []
    while (above := node.prev_sibling) and above.end_point[0] >= node.start_point[0] - 1:
        if is_remark(above):
            found.insert(0, above.text.decode().rstrip("\n"))
        elif above.type != "attribute_item":
            break
        node = above
    return "\n".join(found)


def functions(language: str, files: dict[str, str]) -> list[Function]:
    return [
        Function(name, Span(path, node.start_point[0] + 1, node.end_point[0] + 1), comment)
        for path, text in sorted(files.items())
        for node in nodes(language, text)
        if (name := name_of(node))
        for comment in [comment_of(language, node)]
    ]


def without_remarks(language: str, text: str) -> str:
    """Lines that held nothing else go too."""
    data = bytearray(text.encode())
    for node in reversed([node for node in nodes(language, text) if is_remark(node)]):
        only_statement = node.parent.type == "block" and node.parent.named_child_count == 1
        filler = b"pass" if language == "python" and only_statement else b"\0"
        data[node.start_byte : node.start_byte + len(node.text.rstrip(b"\n"))] = filler
    return re.sub(r"(?m)^[ \t\0]*\0[ \t]*\n", "", data.decode()).replace("\0", "")


def first_sentence(function: Function) -> str:
    """Without the function's own name, with which Go's comments and some others begin."""
    text = re.sub(r"""^[rRuU]?["']+|["']{3}$|\*+/$""", "", function.comment.strip())
    text = re.sub(r"(?m)^[ \t]*(/[/*]+[!<]?|\*+)", "", text).strip()
    text = re.split(r"\n\s*(?:\n|@|:param|Args:)|(?<=[a-z)`]{2}\.)\s", text)[0]
    text = re.sub(r"\{@\w+ ([^}]*)\}", r"\1", re.sub(r"</?\w+>|:\w+:(?=`)", "", text))
    text = re.sub(rf"^{re.escape(function.name)}\b(\(\))?\s*[:-]?", "", text)
    return "" if text.startswith("@") else " ".join(text.split())


def sample(cases: list[Case], count: int) -> list[Case]:
    """Of those whose query has only one answer."""
    uses = Counter(case.query for case in cases)
    unique = [case for case in cases if uses[case.query] == 1]
    return random.Random(4).sample(unique, min(count, len(unique)))


def stripped(package: Package) -> Corpus:
    language, files = package.language, sources(package, package.new)
    bare = {path: without_remarks(language, text) for path, text in files.items()}
    cases = []
    for path in sorted(files):
        before = functions(language, {path: files[path]})
        after = functions(language, {path: bare[path]})
        if TEST_PATH.search(path) or [f.name for f in before] != [f.name for f in after]:
            continue
        for old, new in zip(before, after, strict=True):
            query, lines = first_sentence(old), new.span.last - new.span.first + 1
            if len(query.split()) >= MIN_QUERY_WORDS and lines >= MIN_FUNCTION_LINES:
                cases.append(Case("docstring", query, (new.span,)))
    name = f"{short_name(package)}-stripped"
    return Corpus(name, language, bare, sample(cases, DOCSTRINGS_PER_PACKAGE))


def quotations(function: Function, files: dict[str, str]) -> Iterator[Case]:
    """Its name, its messages as they would be printed, and its longer lines."""
    span = function.span
    yield Case("name", function.name, (span,))
    for line in files[span.path].split("\n")[span.first : span.last]:
        code = line.strip()
        if code in function.comment or code.startswith(("#", "//", "/*", "*")):
            continue
        if message := re.search(r"""(["'])([A-Za-z][^"'\\ ]*(?: [^"'\\ ]+){3,})\1""", code):
            yield Case("message", re.sub(r"%[a-z]|\{[^}]*\}", "4711", message[2]), (span,))
        elif len(re.findall(r"\w+", code)) >= 5:
            yield Case("line", code, (span,))


def intact(package: Package) -> Corpus:
    files = sources(package, package.new)
    found = [f for f in functions(package.language, files) if not TEST_PATH.search(f.span.path)]
    made = [case for function in found for case in quotations(function, files)]
    cases = [
        case
        for kind in ("name", "message", "line")
        for case in sample([case for case in made if case.kind == kind], OTHERS_PER_PACKAGE)
    ]
    for row in QUESTIONS.read_text().splitlines():
        if row.startswith(f"{short_name(package)}\t"):
            _, query, names = row.split("\t")
            answers = tuple(f.span for f in found if f.name in names.split())
            if not answers:
                raise SystemExit(f"{QUESTIONS}: no such function in: {row}")
            cases.append(Case("question", query, answers))
    for path, data in members(archive_of(package, package.new), package.new):
        if path.startswith(package.folder) and path.endswith(".md"):
            files[path] = data.decode(errors="replace")
    return Corpus(short_name(package), package.language, files, cases)


def write(corpus: Corpus, folder: Path) -> Path:
    root = folder / corpus.name
    for path, text in corpus.files.items():
        file = root / path
        if not file.exists() or file.read_bytes() != text.encode():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
    return root
