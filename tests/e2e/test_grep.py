"""What caret grep does beyond agreeing with ripgrep."""

import os
import pty
import subprocess

import pytest


@pytest.fixture
def grep(caret):
    return lambda *arguments, **options: caret("grep", "--no-index", *arguments, **options)


@pytest.mark.parametrize(
    "arguments",
    [["-e", "-x"], ["--", "-x"], ["-Fe-x"], ["--regexp=-x"], ["-F", "[a,b]"], ["-F", "++"], [""]],
)
def test_a_pattern_is_never_taken_for_syntax(grep, tmp_path, arguments):
    (tmp_path / "f").write_text("-x [a,b] ++\n")
    assert grep(*arguments).stdout == "f:1:-x [a,b] ++\n"


def test_capital_c_is_a_folder_or_context(caret, tmp_path):
    (tmp_path / "grep").mkdir()
    (tmp_path / "grep/f").write_text("a\nb\n")
    found = caret("-C", "grep", "grep", "--no-index", "-C", "1", "a")
    assert found.stdout == "f:1:a\nf-2-b\n"
    assert caret("grep", "--no-index", "-C", "grep", "a").stdout == "f:1:a\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "PATTERN is required"),
        (["-P", "a"], "unknown option '-P'"),
        (["a", "-g"], "-g needs a value"),
        (["-A", "x", "a"], "takes a whole number"),
        (["--hidden=yes", "a"], "takes no value"),
        (["-t", "nope", "a"], "nope"),
        (["-g", "*.none", "a"], "no files were searched"),
        (["a(b"], "    a(b\n     ^"),
        (["a", "missing"], "missing"),
    ],
)
def test_bad_usage_says_why(grep, tmp_path, arguments, message):
    (tmp_path / "f").write_text("a\n")
    result = grep(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_private_files_are_never_searched(grep, tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    for path in (work / "open", work / "listed", work / ".env", tmp_path / ".env"):
        path.write_text("token\n")
    (work / "link").symlink_to(".env")
    assert "listed:1:token" in grep("token", cwd=work).stdout
    (work / ".caretignore").write_text("listed\n")
    assert grep("-uu", "-g", "*", "token", cwd=work).stdout == "open:1:token\n"
    assert grep("--hidden", "token", "..", cwd=work).stdout == "../work/open:1:token\n"
    for name in ("listed", ".env", "link", "../.env"):
        result = grep("token", name, cwd=work)
        assert (result.returncode, result.stdout) == (2, "")
        assert "private" in result.stderr or "secret" in result.stderr


def test_standard_input_is_read_only_when_named(grep, tmp_path):
    (tmp_path / "f").write_text("a in a file\n")
    assert grep("a", input="a piped\n").stdout == "f:1:a in a file\n"
    assert grep("-H", "a", "-", input="a piped\n").stdout == "<stdin>:1:a piped\n"


def test_a_line_of_a_pipe_is_printed_before_the_pipe_ends(caret_binary, caret_env, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    command = [caret_binary, "grep", "a", "-"]
    with subprocess.Popen(command, cwd=tmp_path, env=caret_env, **pipes) as process:
        process.stdin.write(b"a\n")
        assert process.stdout.readline() == b"1:a\n"
        process.stdin.close()


def test_patterns_come_from_a_file_as_people_save_it(grep, tmp_path):
    (tmp_path / "f").write_text("one\ntwo\nthree\n")
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / ".list").write_bytes("one\r\nthree\r\n".encode(encoding))
        assert grep("-f", ".list").stdout == "f:1:one\nf:3:three\n"


def test_a_reader_that_leaves_ends_the_search_quietly(caret_binary, caret_env, tmp_path):
    (tmp_path / "f").write_text("a\n" * 500_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [caret_binary, "grep", "--no-index", "a"]
    with subprocess.Popen(command, cwd=tmp_path, env=caret_env, **pipes) as process:
        assert process.stdout.readline() == b"f:1:a\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    with open("/dev/full", "wb") as full:
        result = subprocess.run(command, cwd=tmp_path, env=caret_env, stdout=full, stderr=-1)
    assert result.returncode == 2
    assert b"cannot write to standard output" in result.stderr


def test_files_with_very_much_output_stay_whole(grep, tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(("x" * 999 + "\n") * 35_000)
    names = "".join(line[0] for line in grep("x").stdout.splitlines())
    assert names in ("a" * 35_000 + "b" * 35_000, "b" * 35_000 + "a" * 35_000)


def test_a_terminal_gets_headings_and_colour_but_no_controls(caret_binary, caret_env, tmp_path):
    (tmp_path / "a\x1b[2J\nb").write_bytes(b"say \x1b]0;title\x07hello\r\n")
    screen, terminal = pty.openpty()
    env = {**caret_env, "TERM": "xterm", "NO_COLOR": ""}
    command = [caret_binary, "grep", "--no-index", "hello"]
    subprocess.run(command, cwd=tmp_path, env=env, stdout=terminal, check=True)
    os.close(terminal)
    shown = os.read(screen, 1000)
    os.close(screen)
    assert shown == (
        b"\x1b[35ma[2J?b\x1b[0m\r\n\x1b[32m1\x1b[0m:say ]0;title\x1b[1;31mhello\x1b[0m\r\n"
    )


def test_the_file_that_takes_the_output_is_not_searched(caret_binary, caret_env, tmp_path):
    def append_to_out(*paths):
        with (tmp_path / "out").open("a") as out:
            command = [caret_binary, "grep", "--no-index", "needle", *paths]
            return subprocess.run(command, cwd=tmp_path, env=caret_env, stdout=out).returncode

    (tmp_path / "f").write_text("needle\n")
    assert [append_to_out("f", "out"), append_to_out(), append_to_out("f", "out")] == [0, 0, 2]
    assert (tmp_path / "out").read_text() == "f:1:needle\n" * 3


def test_globs_go_by_the_path_as_it_was_typed(grep, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/f").write_text("needle\n")
    (tmp_path / "link").symlink_to("real")
    for typed in ("link", "link/"):
        assert grep("-g", "link/**", "needle", typed).stdout == "link/f:1:needle\n"
    assert grep("-g", "real/**", "needle", "link").stdout == ""


def test_a_nul_in_the_pattern_needs_text_mode(grep, tmp_path):
    (tmp_path / "f").write_bytes(b"a\0b\n")
    refused = grep(r"a\x00")
    assert (refused.returncode, "-a" in refused.stderr) == (2, True)
    assert grep("-ac", r"a\x00").stdout == "f:1\n"
    assert grep(r"[\x00-\x08]").returncode == 1
