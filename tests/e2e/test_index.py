"""caret index and caret symbols, with and without the daemon."""

import json
import shutil
import socket
import subprocess

import pytest

CART = """\
class Cart:
    def total(self):
        return sum(self.items)
"""
CHECKOUT = """\
# The total is due now.
def checkout(cart):
    print("total")
    return cart.total()
"""


@pytest.fixture(params=["daemon", "alone"])
def run(request, caret, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/cart.py").write_text(CART)
    (tmp_path / "shop/checkout.py").write_text(CHECKOUT)
    env = {"CARET_DAEMON": "on" if request.param == "daemon" else "off", "CARET_DAEMON_IDLE": "30"}

    def run_with_env(*args, env=env, more_env=None, **options):
        return caret(*args, env={**env, **(more_env or {})}, **options)

    yield run_with_env
    run_with_env("daemon", "stop")


@pytest.fixture
def closed():
    """A loopback address of ours where nothing listens."""
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unheard.getsockname()[1]}"


def objects(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_index_reports_what_it_holds_and_writes_nothing_into_the_repository(run, tmp_path):
    (tmp_path / ".env").write_text("KEY=1\n")
    before = sorted(tmp_path.rglob("*"))
    [status] = objects(run("index", "--model", "none", "--json"))
    assert (status["files"], status["files_without_words"], status["model"]) == (2, 0, None)
    assert status["chunks"] >= 2
    assert sorted(tmp_path.rglob("*")) == before


def test_status_names_the_last_model_that_worked(run, closed):
    model = "sentence-transformers/all-MiniLM-L6-v2"
    objects(run("index", "--model", f"hf:{model}", "--quant", "none", "--json"))
    assert run("index", "--model", "ollama:typo", more_env={"OLLAMA_HOST": closed}).returncode == 2
    run("daemon", "stop")
    [status] = objects(run("index", "--status", "--json"))
    assert status["model"] == model
    assert status["embedded_chunks"] == status["chunks"] > 0


def test_a_default_model_that_cannot_be_had_leaves_the_rest(run, tmp_path_factory):
    empty = str(tmp_path_factory.mktemp("hub"))
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": empty, "HF_HUB_CACHE": empty}
    result = run("index", "--json", more_env=offline)
    assert objects(result)[0]["chunks"] > 0
    assert "without embeddings" in result.stderr
    assert run("index", "--model", "hf:some/model", more_env=offline).returncode == 2


def test_symbols_lists_definitions_and_then_uses_in_code(run, tmp_path):
    result = run("symbols", "Cart.total", cwd=tmp_path / "shop")
    assert result.stdout == "cart.py:2: method Cart.total\n\ncheckout.py:4: return cart.total()\n"
    found = objects(run("symbols", "total", "-r", "--json", cwd=tmp_path / "shop"))
    assert [(use["path"], use["line"]) for use in found] == [("shop/checkout.py", 4)]


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("latin-1", "\n")]
)
def test_symbols_reads_files_as_people_save_them(run, tmp_path, encoding, ending):
    text = "# café\ndef refund(cart):\n    return cart.total()\n".replace("\n", ending)
    (tmp_path / "refund.py").write_bytes(text.encode(encoding))
    assert objects(run("symbols", "refund", "--json"))[0]["line"] == 2
    assert "refund.py:3: return cart.total()\n" in run("symbols", "total").stdout


def test_symbols_offers_similar_names_and_else_exits_with_1(run):
    assert "function checkout" in run("symbols", "CheckOut").stdout
    assert run("symbols", "walrus").returncode == 1
    assert run("symbols", "").returncode == 2


def test_odd_files_do_not_stop_it(run, tmp_path):
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "new\nline.py").write_text("def odd(): pass\n")
    (tmp_path / "bad\udcff.py").write_bytes(b"def odd(): return '\xff\xfe'\n")
    (tmp_path / "min.js").write_text("function a(b){return b+1};" * 100_000)
    (tmp_path / "empty").touch()
    [status] = objects(run("index", "--model", "none", "--json"))
    assert (status["files"], status["files_without_words"]) == (6, 0)
    assert len(objects(run("symbols", "odd", "-d", "--json"))) == 2
    shutil.rmtree(tmp_path / "shop")
    assert run("symbols", "total").returncode == 1


def test_a_cache_that_cannot_be_written_only_slows_questions(caret, tmp_path, tmp_path_factory):
    home, scratch = tmp_path_factory.mktemp("blocked"), tmp_path_factory.mktemp("scratch")
    (home / "cache").touch()
    (tmp_path / "cart.py").write_text(CART)
    env = {"CARET_HOME": str(home), "TMPDIR": str(scratch)}
    result = caret("symbols", "total", env=env)
    assert (result.stdout, result.returncode) == ("cart.py:2: method Cart.total\n", 0)
    assert "this command only" in result.stderr
    assert list(scratch.iterdir()) == []
    assert caret("index", "--model", "none", env=env).returncode == 2
