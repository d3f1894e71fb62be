"""caret grep with the repository's daemon."""

import json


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
