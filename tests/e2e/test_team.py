"""`caret serve --index`, `caret keys` and `caret team`, as a team would use them."""

import base64
import hashlib
import http.client
import json
import re
import sqlite3
import struct
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from team_fixtures import MODEL, word_embedded_as

TINY = Path(__file__).resolve().parents[1] / "fixtures" / "models" / "qwen2.gguf"
PLANTED = ["quokkafolder", "wombatfile", "numbatfunction", "bilbyliteral", "dingocomment"]


def function(name, extra=""):
    steps = "".join(f"    items = {name}_step(items, {line})\n" for line in range(14))
    return f"def {name}(items):\n{extra}{steps}    return items\n\n\n"


FILES = {
    "cart/total.py": function("subtotal") + function("discount"),
    "quokkafolder/wombatfile.py": function(
        "numbatfunction", '    "bilbyliteral"  # dingocomment\n'
    ),
    ".env": "TOKEN=platypusvalue\n",
}


@pytest.fixture
def ann(team):
    team.start("--index")
    team.streams = team.tap()
    member = team.member("ann", FILES)
    assert member.join().returncode == 0
    return member


def teammate(team, ann, files=FILES):
    bob = team.member("bob", files)
    joined = bob.join(secret=ann.secret())
    assert joined.returncode == 0, joined.stderr
    return bob


def stored_vectors(team):
    with closing(sqlite3.connect(team.folder / "server/state/server/index.sqlite")) as database:
        return database.execute("SELECT count(*) FROM items WHERE kind = 0").fetchone()[0]


def spellings(raw):
    """As it is, in UTF-16, in hex, and in base64 at each of its three alignments."""
    yield from (raw, raw.decode("latin-1").encode("utf-16-le"))
    yield from (raw.hex().encode(), raw.hex().upper().encode())
    for skip in range(3):
        whole = raw[skip : skip + (len(raw) - skip) // 3 * 3]
        yield from (base64.b64encode(whole), base64.urlsafe_b64encode(whole))


def leaks(needles, haystacks):
    return {
        needle
        for needle in needles
        for spelling in spellings(needle)
        if any(spelling in haystack for haystack in haystacks)
    }


def test_the_search_for_planted_strings_can_find_them():
    for before in (b"", b"x", b"xy"):
        text = before + b"wombatfile.py"
        for haystack in (text, text.hex().encode(), base64.b64encode(text)):
            assert leaks([b"wombatfile", b"bilbyliteral"], [haystack]) == {b"wombatfile"}


def test_no_planted_string_reaches_the_server(team, ann):
    ann.ok("index", "--model", MODEL)
    bob = teammate(team, ann)
    assert bob.json("team", "search", "numbatfunction", "--model", MODEL)[0]["name"] == PLANTED[2]
    bob.ok("team", "sync", "--model", MODEL)
    assert stored_vectors(team) == 3
    stored = [path.read_bytes() for path in (team.folder / "server").rglob("*") if path.is_file()]
    stored.append(team.log.read_bytes())

    secret = ann.secret().removeprefix("caret-secret-")
    needles = [word.encode() for word in (*PLANTED, "platypusvalue", "subtotal", secret)]
    needles += [bytes.fromhex(secret), bytes(ann.root), MODEL.encode()]
    for text in (*FILES.values(), *team.embedder.texts):
        needles += [hashlib.new(kind, text.encode()).digest()[:12] for kind in ("sha1", "sha256")]
    assert leaks(needles, stored + team.streams) == set()
    # The tap does hear what is sent.
    assert leaks([ann.key.encode()], team.streams) and not leaks([ann.key.encode()], stored)


def test_a_fresh_clone_embeds_nothing_twice(team, ann):
    assert "sent to the team index: 3" in ann.ok("index", "--model", MODEL).stderr
    bob = teammate(team, ann, {**FILES, "new.py": function("coupon")})
    team.embedder.texts.clear()
    assert "taken from the team index: 3" in bob.ok("index", "--model", MODEL).stderr
    assert ["coupon" in text for text in team.embedder.texts if text != "caret"] == [True]
    assert bob.json("index", "--model", MODEL)[0]["embedded_chunks"] == 4
    # No file has this word, but the mock gives it the vector of one that Ann's file has.
    query = word_embedded_as("subtotal")
    assert bob("search", query, "--model", "none").returncode == 1
    team.embedder.texts.clear()
    best = bob.json("search", query)[0]
    assert (best["path"], best["name"]) == ("cart/total.py", "subtotal")
    assert team.embedder.texts == [query]
    assert bob.json("team", "verify", "--model", MODEL) == [
        {"user": "ann", "checked": 3, "wrong": 0},
        {"user": "bob", "checked": 1, "wrong": 0},
    ]


def test_results_are_only_for_content_that_the_member_has(team, ann):
    ann.ok("team", "sync", "--model", MODEL)
    bob = teammate(team, ann, {"mine.py": FILES["cart/total.py"]})
    hits = bob.json("team", "search", "numbatfunction", "--model", MODEL)
    assert {hit["path"] for hit in hits} == {"mine.py"}
    (bob.root / "mine.py").write_text("changed = True\n")
    nothing = bob("team", "search", "subtotal", "--model", MODEL)
    assert (nothing.returncode, nothing.stdout) == (1, "")
    assert "1 of 1 files were not searched" in nothing.stderr


def test_a_file_made_private_leaves_the_server(team, ann):
    ann.ok("index", "--model", MODEL)
    (ann.root / ".cursorignore").write_text("quokkafolder/\n")
    ann.ok("index", "--model", MODEL)
    assert stored_vectors(team) == 2


def test_nothing_is_sent_before_joining_or_after_leaving(team):
    team.start("--index")
    streams = team.tap()
    ann = team.member("ann", FILES)
    ann.ok("index", "--model", MODEL, env={"CARET_TEAM_KEY": ann.key})
    assert (ann("team").returncode, ann("team", "sync").returncode, streams) == (1, 2, [])

    before = sorted(ann.root.rglob("*"))
    assert "You are the first" in ann.join().stderr
    ann.ok("index", "--model", MODEL)
    assert stored_vectors(team) == 3 and sorted(ann.root.rglob("*")) == before
    [settings] = (ann.home / "state/team").iterdir()
    assert settings.stat().st_mode & 0o777 == 0o600

    ann.ok("team", "leave")
    connections = len(streams)
    ann.ok("index", "--model", MODEL)
    assert (stored_vectors(team), len(streams), settings.exists()) == (0, connections, False)


def test_worktrees_share_a_membership_and_leave_together(team, ann):
    git = ["git", "-C", ann.root, "-c", "user.name=a", "-c", "user.email=a@a"]
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "start"], check=True)
    subprocess.run([*git, "worktree", "add", "-q", team.folder / "other"], check=True)
    (team.folder / "other/extra.py").write_text(function("extra"))
    for folder in (ann.root, team.folder / "other"):
        ann.ok("-C", folder, "team", "sync", "--model", MODEL)
    assert (ann.json("team", "status")[0]["trees"], stored_vectors(team)) == (2, 4)
    ann.ok("team", "leave")
    assert stored_vectors(team) == 0


def test_a_server_that_is_down_is_a_note_and_comes_back_whole(team):
    team.start("--index")
    ann = team.member("ann", FILES)
    ann.join()
    ann.ok("index", "--model", MODEL)
    team.process.kill()
    team.process.wait()
    assert ann.ok("index", "--model", MODEL).stderr.count("without the team index") == 1
    assert "cannot reach" in ann("team", "sync", "--model", MODEL).stderr
    assert "--force" in ann("team", "leave").stderr
    team.start("--index", port=team.port)
    [report] = ann.json("team", "sync", "--model", MODEL)
    assert (report["files"], report["sent_vectors"]) == (2, 0)


def test_joining_takes_the_right_key_and_the_right_secret(team, ann):
    bob = team.member("bob", FILES)
    secret = ann.secret()
    for given, complaint in [
        ("", "give your key"),
        (f"{bob.key}0\n{secret}\n", "wrong or revoked"),
        (f"{secret}\n{bob.key}\n", "must never see"),
        (f"{bob.key}\n", "give the repository's secret"),
        (f"{bob.key}\nhunter2\n", "not a repository's secret"),
        (f"{bob.key}\ncaret-secret-{'0' * 64}\n", "another secret"),
    ]:
        refused = bob("team", "join", team.url, input=given)
        assert (refused.returncode, bob("team").returncode) == (2, 1)
        assert complaint in refused.stderr
    assert not leaks([secret.encode()], team.streams)
    bob.ok("team", "join", team.url + "/", input=f"\ufeff{bob.key}\r\n {secret}\r\n")
    bob.ok("team", "join", team.url, env={"CARET_TEAM_KEY": bob.key})
    assert bob.secret() == secret


def test_a_revoked_key_stops_at_once_and_a_purge_removes_its_data(team, ann):
    ann.ok("team", "sync", "--model", MODEL)
    bob = teammate(team, ann)
    assert team.keys("revoke", "nobody").returncode == 1
    assert team.keys("revoke", "ann", "--repo", "bank").returncode == 1
    assert team.keys("revoke", "ann").returncode == 0
    assert "wrong or revoked" in ann("team", "status").stderr
    listed = [json.loads(line) for line in team.keys("list", "--json").stdout.splitlines()]
    assert [(key["user"], key["revoked"]) for key in listed] == [("ann", True), ("bob", False)]
    assert stored_vectors(team) == 3
    assert team.keys("revoke", listed[0]["id"], "--purge").returncode == 0
    assert stored_vectors(team) == 0
    assert bob.json("team", "sync", "--model", MODEL)[0]["sent_vectors"] == 3


def test_the_last_to_leave_can_start_again(team, ann):
    ann.ok("team", "sync", "--model", MODEL)
    ann.ok("team", "leave")
    assert "You are the first" in ann.join().stderr
    ann.ok("team", "sync", "--model", MODEL)
    teammate(team, ann).ok("team", "leave")
    cy = team.member("cy", FILES)
    assert "give the repository's secret" in cy.join().stderr
    team.keys("revoke", "ann", "--purge")
    assert "You are the first" in cy.join().stderr


@pytest.mark.parametrize("first", ["member", "newcomer"])
def test_the_secret_outlives_the_servers_index(team, ann, first):
    bob, secret = teammate(team, ann), ann.secret()
    team.process.terminate()
    team.process.wait()
    for path in (team.folder / "server/state/server").glob("index.sqlite*"):
        path.unlink()
    team.start("--index", port=team.port)
    joiner = ann if first == "member" else team.member("cy", FILES)
    assert joiner.join(secret="" if first == "member" else secret).returncode == 0
    assert joiner.secret() == secret
    bob.ok("team", "status")

    ann.key = team.keys("add", "ann", "--repo", "renamed").stdout.strip()
    assert "You are the first" in ann.join().stderr
    assert ann.secret() != secret


def test_a_sync_remembers_its_model(team, ann):
    ann.ok("team", "sync", "--model", MODEL)
    bob = teammate(team, ann)
    assert "same model" not in bob.ok("team", "sync", "--model", MODEL).stderr
    again = bob.ok("team", "sync")
    assert "sent: 0" in again.stdout and "same model" not in again.stderr
    assert bob.json("index", "--status")[0]["model"] == MODEL


@pytest.mark.parametrize("has_index", [False, True])
def test_a_newcomer_with_another_model_is_told(team, ann, has_index):
    ann.ok("team", "sync", "--model", MODEL)
    bob = team.member("bob", FILES)
    if has_index:
        bob.ok("index", "--model", "openai:other")
    bob.join(secret=ann.secret())
    assert "same model" in bob.ok("index", "--model", "openai:other").stderr


def test_a_search_names_each_of_equal_files(team, ann):
    source = "namespace shop {\nnamespace {\nint coupon = 1;\n}\n}\n"
    bob = teammate(team, ann, {"a/x.cpp": source, "b/x.cpp": source})
    bob.ok("team", "sync", "--model", MODEL)
    hits = bob.json("team", "search", "coupon")
    assert [hit["path"] for hit in hits[:2]] == ["a/x.cpp", "b/x.cpp"]
    assert not any(hit["name"].endswith(".") for hit in hits)
    assert len(bob.json("team", "search", "coupon", "-k", 1)) == 1


def test_a_file_that_repeats_a_chunk_takes_little_of_the_servers_memory(team, ann):
    def post(route, body):
        with closing(http.client.HTTPConnection("127.0.0.1", team.port)) as connection:
            headers = {"Authorization": f"Bearer {ann.key}"}
            connection.request("POST", f"/team/v1/{route}", body, headers)
            response = connection.getresponse()
            assert response.status == 200
            return response.read()

    def count(number):
        return struct.pack("<I", number)

    dimensions, repeats = 16384, 30_000
    space, tree, file, common, last = (
        b"s" * 16 + count(dimensions),
        *(bytes([n]) * 16 for n in range(4)),
    )
    east, west = b"\x7f" * dimensions, b"\x81" * dimensions
    chunks = b"\0" + common + west + b"\0" + last + east
    post("put", space + tree + chunks + b"\1" + file + count(repeats + 1) + common * repeats + last)
    reply = post("search", space + count(1) + east + count(1) + b"\1" + file)
    assert struct.unpack("<4If", reply)[:4] == (1, 0, 0, repeats)
    status = Path(f"/proc/{team.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024 < dimensions * repeats / 2


def test_a_key_for_the_index_and_the_key_for_the_model_are_apart(team):
    team.start("--index", "--model", TINY, "--api-key", "model-key")
    ann = team.member("ann", {})

    def status(method, path, key):
        with closing(http.client.HTTPConnection("127.0.0.1", team.port)) as connection:
            connection.request(method, path, "x" * 16, {"Authorization": f"Bearer {key}"})
            return connection.getresponse().status

    assert status("POST", "/team/v1/hello", ann.key) == 200
    assert status("POST", "/team/v1/hello", "model-key") == 401
    assert status("GET", "/v1/models", "model-key") in (200, 503)
    assert status("GET", "/v1/models", ann.key) == 401


def test_a_server_without_an_index_says_so(team):
    team.start("--model", TINY)
    assert "caret serve --index" in team.member("ann", {}).join().stderr


def test_an_index_of_another_version_is_left_alone(team, caret):
    folder = team.folder / "data"
    team.start("--index", "--index-dir", folder)
    team.process.terminate()
    team.process.wait()
    assert folder.stat().st_mode & 0o777 == 0o700
    with closing(sqlite3.connect(folder / "index.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    refused = caret("serve", "--index", "--index-dir", folder, "--port", 0)
    assert refused.returncode == 2 and "of version 99" in refused.stderr
