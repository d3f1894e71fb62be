"""caret grep with the repository's daemon."""

import ctypes
import json
import subprocess


def test_an_index_spares_files_and_follows_each_save(caret, tmp_path):
    def search(*arguments):
        *messages, summary = map(
            json.loads, caret("grep", "--json", *arguments).stdout.splitlines()
        )
        paths = sorted(m["data"]["path"]["text"] for m in messages if m["type"] == "match")
        return paths, summary["data"]["stats"]["searches"]

    for number in range(30):
        (tmp_path / f"{number}.c").write_text(f"int name_{number}_here;\n")
    assert search("name_7_here") == (["7.c"], 30)
    assert caret("index", "--model", "none").returncode == 0
    paths, searched = search("name_7_here")
    assert paths == ["7.c"]
    assert searched < 10
    for number in range(10):
        (tmp_path / "saved.c").write_text(f"int saved_{number}_now;\n")
        assert search(f"saved_{number}_now")[0] == ["saved.c"]
    (tmp_path / ".caretignore").write_text("7.c\n")
    assert search("name_7_here")[0] == []
    assert caret("grep", "nowhere_at_all").returncode == 1
    assert caret("grep", "-g", "*.none", "nowhere_at_all").returncode == 2


def obey_modes():
    """Takes from root's next program its two rights to read anything. Others have neither."""
    drop_from_bounding_set = 24
    for capability in (1, 2):
        ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0)


def test_a_folder_that_cannot_be_read_is_told_of(caret_binary, caret_env, tmp_path):
    def run(*arguments):
        return subprocess.run(
            [caret_binary, *arguments],
            cwd=tmp_path,
            env=caret_env,
            capture_output=True,
            text=True,
            preexec_fn=obey_modes,
        )

    (tmp_path / "f").write_text("needle\n")
    (tmp_path / "g").write_text("straw\n")
    (tmp_path / ".hidden").mkdir()
    for name in ("locked", ".hidden/shut"):
        (tmp_path / name).mkdir(mode=0)
    assert run("index", "--model", "none").returncode == 0
    found = run("grep", "needle")
    assert (found.returncode, found.stdout) == (2, "f:1:needle\n")
    assert "locked" in found.stderr
    assert '"searches":1,' in run("grep", "--json", "needle").stdout
    assert run("grep", "-g", "!locked", "needle").returncode == 0
    assert "shut" in run("grep", "--hidden", "needle").stderr
