"""`caret docs`, on folders and on sites that the tests serve on loopback."""

import json
import shutil
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

HTML = {"Content-Type": "text/html"}
BUSY = (503, {"Retry-After": "0"}, "")


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        self.server.asked.append(self.path)
        page = self.server.pages.get(self.path, (404, {}, ""))
        page = page() if callable(page) else page
        status, headers, body = (200, HTML, page) if isinstance(page, str) else page
        body = body.encode() if isinstance(body, str) else body
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(pages):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            server.pages, server.asked = pages, []
            server.url = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


@pytest.fixture
def docs(caret):
    def run(*args, status=0):
        result = caret("docs", *args, "--json", env={"no_proxy": "127.0.0.1"}, timeout=120)
        assert result.returncode == status, result.stderr
        return result.stderr if status == 2 else list(map(json.loads, result.stdout.splitlines()))

    return run


@pytest.fixture
def manual(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    (folder / "kettle.md").write_text("# Kettle\n\nCall `boil(litres)` to heat water.\n")
    (folder / "oven.html").write_text("<nav>Sitemap</nav><h1>Oven</h1><pre>bake(200)</pre>")
    (folder / "logo.png").write_bytes(b"\x89PNG\0\0")
    (folder / "server.pem").write_text("SECRET")
    (folder / "link.md").symlink_to("server.pem")
    return folder


def links(*targets):
    return "<p>Contents" + "".join(f'<a href="{target}">x</a>' for target in targets)


def redirect(target):
    return 302, {"Location": target}, ""


def test_a_folder_is_added_searched_refreshed_and_removed(docs, manual):
    assert docs("list") == []
    assert docs("add", manual, "--name", "kitchen")[0]["pages"] == 2
    assert docs("search", "heat", "water")[0]["origin"] == str(manual / "kettle.md")
    assert "```\nbake(200)\n```" in docs("search", "bake")[0]["text"]
    assert docs("search", "SECRET Sitemap", status=1) == []

    (manual / "kettle.md").write_text("# Kettle\n\nCall `simmer()`.\n")
    docs("add", manual)
    assert [each["name"] for each in docs("list")] == ["kitchen"]
    assert docs("search", "litres", status=1) == []
    assert docs("search", "simmer")

    docs("remove", "kitchen")
    assert "no docs have been added" in docs("search", "simmer", status=2)


def test_a_mention_brings_the_passage(caret, docs, manual, app):
    docs("add", manual, "--name", "kitchen")

    def preview(instruction):
        return caret("edit", app.name, instruction, "--show-prompt", "--model", "none")

    for mention in ["@docs", "@docs:kitchen"]:
        prompt = preview(f"Heat water, as in {mention}").stdout
        assert "Docs of kitchen, kettle.md" in prompt
        assert "boil(litres)" in prompt
    assert "there are: kitchen" in preview("See @docs:garden").stderr


def test_bad_input_is_named(docs, manual, tmp_path):
    assert "cannot open" in docs("add", "gone", status=2)
    assert "no text to add" in docs("add", tmp_path, status=2)
    assert "no text to add" in docs("add", manual / "server.pem", status=2)
    assert "cannot name docs" in docs("add", manual, "--name", "../x", status=2)
    assert "http://" in docs("add", "file:///x", status=2)
    assert "no docs" in docs("remove", "../x", status=2)
    assert docs("list") == []


@pytest.mark.parametrize(("record", "why"), [('{"version": 99}', "later Caret"), ("{", "damaged")])
def test_a_record_that_cannot_be_read_spoils_no_other(docs, manual, caret_env, record, why):
    docs("add", manual, "--name", "good")
    Path(caret_env["CARET_HOME"], "state/docs/sets/bad.json").write_text(record)
    assert why in docs("list")[0]["problem"]
    assert why in docs("search", "bake", "--name", "bad", status=2)
    assert docs("search", "bake")


def test_a_crawl_keeps_to_its_origin_its_folder_and_robots_txt(docs, serve):
    other = serve({"/docs/a": "<p>Elsewhere"})
    outside = ["/blog", "/docs-old/", "../blog", "%2e%2e/blog", "..%2fblog", other.url + "/docs/a"]
    site = serve(
        {
            "/robots.txt": (200, {}, "User-agent: *\nDisallow: /docs/drafts"),
            "/docs": redirect("/docs/"),
            "/docs/": links("a#x", "a?sort=1", "away", "up", "sly", "loop", "drafts/x", *outside),
            "/docs/a": (200, {"Content-Type": "text/html; charset=latin1"}, b"<p>Caf\xe9 kettle"),
            "/docs/away": redirect(other.url + "/docs/a"),
            "/docs/up": redirect("/blog"),
            "/docs/sly": redirect("/docs/drafts/y"),
            "/docs/loop": redirect("/docs/loop"),
        }
    )
    assert docs("add", site.url + "/docs")[0]["pages"] == 2
    assert site.asked == list(site.pages)
    assert other.asked == []
    (hit,) = docs("search", "kettle")
    assert (hit["origin"], hit["text"]) == (site.url + "/docs/a", "Café kettle\n")
    assert other.url in docs("add", site.url + "/docs/away", status=2)
    assert "robots.txt forbids" in docs("add", site.url + "/docs/drafts/", status=2)


def test_llms_txt_and_markdown_are_taken_as_they_are(docs, serve):
    guide = "# Guide\n\n<b>Steep</b> the tea.\n"
    site = serve(
        {
            "/llms.txt": (200, {"Content-Type": "text/plain"}, "# Tea\n- [Guide](/guide.md)\n"),
            "/guide.md": (200, {"Content-Type": "application/octet-stream"}, guide),
        }
    )
    docs("add", site.url + "/llms.txt")
    assert docs("search", "steep")[0]["text"] == guide


def test_a_crawl_has_limits(docs, serve):
    chain = serve({f"/{n}.html": f"<p>{n}" + links(f"{n + 1}.html") for n in range(50)})
    assert docs("add", chain.url + "/0.html", "--max-pages", 3)[0]["pages"] == 3
    assert docs("add", chain.url + "/0.html")[0]["pages"] == 11
    site = serve({"/": links("huge", "blob"), "/huge": "x " * 6_000_000, "/blob": (200, {}, b"\0")})
    assert docs("add", site.url)[0]["pages"] == 1


def test_a_refresh_that_fails_keeps_the_old_pages(docs, serve):
    site = serve({"/": "<p>kettle"})
    docs("add", site.url)
    site.pages["/"] = (404, {}, "")
    assert "answers 404" in docs("add", site.url, status=2)
    site.pages["/robots.txt"] = (500, {}, "")
    assert "robots.txt answers 500" in docs("add", site.url, status=2)
    assert docs("search", "kettle")


def test_a_bad_page_is_left_out_but_a_site_that_is_down_is_not_added(caret, docs, serve):
    bad = {f"/bad{n}": BUSY for n in range(4)}
    site = serve(
        {"/": links(*bad, "/blank", "/last"), **bad, "/blank": "<p>", "/last": "<p>kettle"}
    )
    added = caret("docs", "add", site.url, env={"no_proxy": "127.0.0.1"})
    assert added.returncode == 0
    assert "Left out 5 of the links, such as /bad0" in added.stderr

    def go_down():
        site.pages.update(dict.fromkeys(site.pages, BUSY))
        return BUSY

    site.pages["/bad0"] = go_down
    assert "gave up" in docs("add", site.url, status=2)
    assert docs("search", "kettle")


def test_text_that_is_lost_is_reported(caret, manual):
    (manual / "deep.html").write_text("<div>line" * 400)
    (manual / "blank.html").write_text("<script>draw()</script>")
    notes = caret("docs", "add", manual).stderr
    assert "deep.html is left out: its tags are nested" in notes
    assert "Left out 2 of the files" in notes


@pytest.mark.parametrize("in_repository", [True, False])
def test_a_page_that_is_made_private_later_is_not_found(docs, tmp_path, in_repository):
    notes = tmp_path / "notes"
    notes.mkdir()
    if in_repository:
        (tmp_path / ".git").mkdir()
    for n in range(6):
        (notes / f"plan{n}.md").write_text(f"# Launch password\n\nThe launch password is {n}.\n")
    (notes / "open.md").write_text("# Dates\n\nWe launch in May, all being well.\n")
    docs("add", notes)

    def best():
        return [Path(hit["origin"]).name for hit in docs("search", "launch password", "-k", 1)]

    assert best()[0].startswith("plan")
    (tmp_path / ".caretignore").write_text("plan*\n")
    assert best() == ["open.md"]
    shutil.rmtree(notes)
    assert best() == ["open.md"]
