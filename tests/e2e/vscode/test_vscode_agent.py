"""The agent's panel, with the real binary and a scripted model."""

import base64
import json
import threading

from agent_fixtures import call, turn
from mock_provider import Answer, MockProvider, error
from playwright.sync_api import expect
from vscode_panel import Panel

RESTORE = "Restore the files to before this message"
CART = (
    "def total(prices):\n    return sum(prices)\n\n\ndef count(prices):\n    return len(prices)\n"
)
ROUNDED = CART.replace("sum(prices)", "round(sum(prices), 2)")


def replace(old, new):
    return call("search_replace", path="cart.py", old=old, new=new)


def rounding():
    return replace("sum(prices)", "round(sum(prices), 2)")


def test_a_write_that_the_watcher_missed_reaches_the_buffer(vscode, provider):
    window = vscode({"cart.py": CART}, models=["agent"])
    window.set("files.watcherExclude", {"**/*.py": True})
    provider.script(turn(rounding()), "Totals are rounded.")
    window.open("cart.py")
    panel = Panel(window).open()
    panel.say("Round the total")
    panel.answer("return round(sum(prices), 2)")
    panel.expect_end("Totals are rounded.")
    assert window.text("cart.py") == CART
    window.set("files.watcherExclude", {})
    window.expect_text("cart.py", ROUNDED)


def test_a_command_is_approved_and_a_checkpoint_restored(vscode, provider):
    window = vscode({"cart.py": CART}, models=["agent"])
    made, panel = window.root / "made.txt", Panel(window)
    command = call("run_command", command="echo made | tee made.txt\n# \u202egnp.exe")
    refused = call("run_command", command="touch refused.txt")
    provider.script(turn(rounding(), command, refused), "Totals are rounded.")
    window.open("cart.py")
    panel.open().say("Round the total")
    panel.answer("return round(sum(prices), 2)")

    expect(panel.approval).to_contain_text("tee made.txt\n# <U+202E>gnp.exe")
    expect(panel.button("Allow")).to_be_enabled()
    window.press("Enter", "Control+Enter", "y", "Space", "Backspace", "Backspace")
    window.screenshot("agent-approval")
    assert not made.exists()
    panel.answer("tee made.txt")
    panel.answer("touch refused.txt", key="n")
    panel.expect_end("2 files changed")
    expect(window.page.get_by_role("tab", name="Waiting for approval")).to_be_hidden()
    expect(panel.log.locator(".output").first).to_contain_text("made")
    assert made.read_text() == "made\n" and not (window.root / "refused.txt").exists()
    window.expect_text("cart.py", ROUNDED)
    review = window.page.get_by_role("treeitem", name="made.txt")
    expect(review).to_be_visible()

    mine = ROUNDED.replace("round(sum(prices), 2)", "round(sum(prices), 2) + 1")
    provider.script(turn(refused), "Left alone.")
    panel.say("Try again")
    expect(panel.button("Allow")).to_be_enabled()
    window.open("cart.py", 2, 99)
    window.press("Control+Alt+n")  # It is meant for the question, and must revert no hunk.
    panel.answer("touch refused.txt", key="n")
    panel.expect_end("Left alone.")
    window.open("cart.py", 2, 99)
    window.type(" + 1")
    window.expect_text("cart.py", mine)
    panel.button(RESTORE).first.press("Enter")
    dialog = window.page.get_by_role("dialog").filter(has_text="same lines of cart.py")
    expect(dialog).to_be_visible()
    assert made.exists() and window.text("cart.py") == mine
    dialog.get_by_role("button", name="Restore").press("Enter")
    window.expect_text("cart.py", CART)
    assert not made.exists()
    expect(review).to_be_hidden()

    panel.say("What now?")
    window.until(
        lambda: "taken back the changes to cart.py, made.txt" in provider.requests[-1].text
    )
    panel.log.get_by_role("link", name="Undo").press("Enter")
    window.expect_text("cart.py", mine)
    assert made.exists()


def test_an_edit_lands_in_an_unsaved_buffer(vscode, provider):
    window = vscode({"cart.py": CART}, models=["agent"])
    panel, path = Panel(window), window.root / "cart.py"
    provider.script(turn(call("read_file", path="cart.py")), turn(rounding()), "Rounded.")
    window.open("cart.py", 7)
    window.type("# mine")
    panel.open().say("Round the total")
    panel.answer("round(")
    panel.expect_end("Rounded.")
    assert provider.requests[-1].results[0] == CART + "# mine\n"
    window.expect_text("cart.py", ROUNDED + "# mine")
    window.open("cart.py")
    window.press("Control+z")
    window.expect_text("cart.py", CART + "# mine")
    window.press("Control+s")
    window.until(path.read_text, CART + "# mine")

    # A buffer that is typed in while its file is written is not reloaded.
    wait = "mkdir started; until [ -d typed ]; do sleep 0.02; done; sed -i s/len/sum/ cart.py"
    provider.script(turn(call("run_command", command=wait)), "Summed.")
    panel.say("Sum them")
    panel.answer("sed -i")
    window.until((window.root / "started").exists)
    window.open("cart.py", 7, 99)
    window.type(" too")
    window.expect_text("cart.py", CART + "# mine too")
    (window.root / "typed").mkdir()
    panel.expect_end("Summed.")
    window.expect_text("cart.py", both := CART.replace("len", "sum") + "# mine too")
    window.press("Control+s")
    window.until(path.read_text, both)


def test_hostile_text_stays_text(vscode, provider):
    name = "<img src=x onerror=alert(1)>[a](command:workbench.action.quit).py"
    window = vscode({name: "x = 1\n"}, models=["agent"])
    with MockProvider() as server:
        url = server.url
        hostile = [
            f'<img src="{url}/img" onerror="document.title=1"><script src="{url}/js"></script>',
            f'<link rel="stylesheet" href="{url}/css"><iframe src="{url}/frame"></iframe>',
            f'<meta http-equiv="refresh" content="0;{url}/meta"><svg onload="alert(1)">',
            "[quit](command:workbench.action.quit) <vscode://caret.caret/x>",
            "[js](javascript:alert(1)) [file](file:///etc/passwd) [data](data:text/html,x)",
        ]
        images = f"![secret]({url}/leak?k=1) ![again][far]\n\n[far]: {url}/far"
        reply = "\n\n".join([*hostile, images, "[out](../outside.txt)", "```<b>\n<b>\n```", "End."])
        echo = call("run_command", command=f"echo '```' '![x]({url}/output)' '<b>bold</b>'")
        provider.script(turn(call("read_file", path=name), echo, thoughts=hostile[0]), reply)
        panel = Panel(window).open()
        panel.say(hostile[0])
        panel.answer("<b>bold</b>")
        panel.expect_end("End.")

        for text in [*hostile, name, "[image: secret]", f"``` ![x]({url}/output) <b>bold</b>"]:
            expect(panel.log).to_contain_text(text.replace("\n", " "))
        expect(panel.log.locator("img, script, link, iframe, meta, svg, a, b")).to_have_count(0)
        titles = panel.log.get_by_role("link").evaluate_all("all => all.map(one => one.title)")
        assert {t for t in titles if not t.startswith(url)} == {
            f"{window.root}/{name}",
            "../outside.txt",
        }
        panel.log.get_by_role("link", name="out", exact=True).press("Enter")
        expect(window.notification("outside the workspace")).to_be_visible()
        window.screenshot("agent-hostile")

        # The policy would hold even if the page were to make a request.
        attempt = """async (_, url) => {
            const image = Object.assign(new Image(), { src: url });
            const tries = [image.decode(), fetch(url, { mode: "no-cors" }), import(url)];
            tries.push((async () => (document.createElement("p").innerHTML = "<b>"))());
            return (await Promise.allSettled(tries)).map(({ status }) => status);
        }"""
        assert panel.log.evaluate(attempt, f"{url}/policy") == ["rejected"] * 4
        assert server.visits == [] and server.requests == []
        window.page.context.new_page().goto(f"{url}/seen")
        assert "/seen" in server.visits


def test_a_message_takes_context_and_a_plan_is_edited_and_steered(vscode, provider):
    window = vscode({"cart.py": CART, "shop/tax.py": "def rate():\n    return 0.2\n"}, ["agent"])
    provider.script(f"1. Round it.\n\n```py cart.py\n{ROUNDED}```\n\n```py\ndef cut_off(")
    window.open("cart.py", 5)
    window.press("Shift+End")
    panel = Panel(window).open()
    expect(panel.button("Remove cart.py:5")).to_be_visible()
    for typed, offer in {"See @ta": "tax.py", "and @tot": "total"}.items():
        window.type(typed)
        expect(
            panel.page.get_by_role("listbox").get_by_role("option", selected=True)
        ).to_contain_text(offer)
        expect(panel.page.get_by_role("listbox")).to_have_attribute("aria-busy", "false")
        window.screenshot("agent-mention")
        window.press("Tab")
    expect(panel.field).to_have_value("See @shop/tax.py and @symbol:total ")
    paste = """(field, bytes) => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File([new Uint8Array(bytes)], "a.png", { type: "image/png" }));
        field.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }"""
    picture = window.page.screenshot(clip={"x": 340, "y": 40, "width": 200, "height": 90})
    panel.field.evaluate(paste, list(picture))
    expect(panel.button("Remove Image")).to_be_visible()
    panel.page.get_by_label("Mode", exact=True).select_option("plan")
    panel.button("Model: openai:scripted").press("Enter")
    window.page.get_by_role("option", name="Another Model").click()
    expect(window.page.locator(".quick-input-message")).to_contain_text("anthropic:NAME")
    window.type("openai:other\n")
    expect(panel.button("Model: openai:other")).to_be_visible()
    panel.field.press("Enter")
    panel.expect_end("Round it.")
    (sent,) = provider.requests
    assert sent.body["model"] == "other" and "edit_file" not in sent.tools
    assert all(text in sent.text for text in ("return 0.2", "return sum(", "def count(prices):"))
    assert base64.b64encode(picture).decode() in json.dumps(sent.body)
    expect(panel.page.get_by_role("group", name="Sent with it")).to_contain_text("shop/tax.py")
    expect(panel.log.get_by_alt_text("Your image")).to_have_js_property("naturalWidth", 200)

    window.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    panel.button("Copy").first.press("Enter")
    window.until(lambda: window.ask("return vscode.env.clipboard.readText()"), ROUNDED)
    expect(panel.button("Apply").last).to_be_disabled()
    panel.button("Apply").first.press("Enter")
    expect(window.page.locator(".editor-instance .monaco-editor.focused")).to_contain_text("round(")
    window.press("Control+Enter")
    window.expect_text("cart.py", ROUNDED)
    panel.button("Show what was sent").press("Enter")
    front = "return vscode.window.activeTextEditor?.document.getText() ?? ''"
    window.until(lambda: sent.turns[-1][1] in window.ask(front))

    released = threading.Event()
    held = turn(call("list_dir", path="."), pause=lambda: released.wait(60))
    provider.script(held, Answer("Half of an answer, and then silence.", fault="stall"))
    panel.button("Edit the Plan").press("Enter")
    panel.page.get_by_role("textbox", name="The plan").fill("1. Floor it.")
    window.screenshot("agent-plan")
    panel.button("Carry Out").press("Enter")
    window.until(lambda: len(provider.requests), 1)
    panel.say("Keep two places")
    expect(panel.page.get_by_label("You, not yet read")).to_have_text("Keep two places")
    released.set()
    expect(panel.log).to_contain_text("Half of an")
    window.press("Escape")
    panel.expect_end("Stopped.")
    first, second = provider.requests
    assert "1. Floor it." in first.turns[-1][1] and "edit_file" in first.tools
    assert second.turns[-1] == ("user", "Keep two places")


def test_nothing_is_lost_to_a_failure_a_crash_or_a_reload(vscode, provider):
    window = vscode({"cart.py": CART}, models=["agent"])
    panel = Panel(window).open()
    panel.say("Read @file:absent.py")
    panel.expect_end("Not sent")
    expect(panel.field).to_have_value("Read @file:absent.py")

    provider.script(error(401, "that key is revoked"), "It sums.", turn(rounding()), "I am back.")
    panel.say("What does it do?")
    panel.expect_end("that key is revoked")
    panel.button("Continue").press("Enter")
    panel.expect_end("It sums.")

    panel.say("Round it")
    expect(panel.approval).to_be_visible()
    panel.say("To two places")
    expect(panel.page.get_by_label("You, not yet read")).to_be_visible()
    window.kill_caret("acp")
    panel.expect_end("started again: it was ended by SIGKILL")
    expect(panel.approval).to_be_hidden()
    expect(panel.field).to_have_value("To two places")
    window.screenshot("agent-crash")
    panel.button("Continue").press("Enter")
    panel.expect_end("I am back.")
    assert "It sums." in provider.requests[-1].text and window.text("cart.py") == CART

    window.reload()
    panel.open().expect_end("I am back.")
    expect(panel.field).to_have_value("To two places")
    window.palette("Caret: New Conversation")
    expect(panel.log).not_to_contain_text("It sums.")
    attached = [{"name": "pytest's output", "text": "1 failed"}]
    window.run("caret.agent.ask", {"text": "Fix this", "attached": attached, "send": True})
    panel.expect_end("I am back.")
    assert "1 failed" in provider.requests[-1].text and "It sums." not in provider.requests[-1].text
    window.palette("Caret: Past Conversations")
    window.page.get_by_role("option", name="What does it do?").click()
    panel.expect_end("It sums.")
    expect(panel.button(RESTORE)).to_have_count(4)


def test_a_review_and_the_agent_say_what_they_are_waiting_for(vscode, provider, configure):
    missing = {"caret.path": "/no/such/caret"}
    window = vscode({"cart.py": CART}, settings=missing, trusted=False)
    configure('[models]\nagent = "none"\ntab = "none"\nembed = "none"\n')
    window.palette("Caret: Review Changes for Bugs")
    expect(window.notification("until you trust the folder")).to_be_visible()
    panel = Panel(window).open()
    panel.say("Hello")
    expect(panel.page.get_by_role("alert")).to_contain_text("until you trust the folder")
    panel.button("Manage Trust").press("Enter")
    window.page.get_by_role("button", name="Trust", exact=True).click()
    expect(panel.page.get_by_role("alert")).to_contain_text("'/no/such/caret' was not found")
    window.set("caret.path", "")
    expect(panel.button("Set Up a Model")).to_be_visible()
    window.run("workbench.action.closeActiveEditor")
    window.screenshot("agent-setup")
    expect(panel.field).to_have_value("Hello")
    assert provider.requests == []
