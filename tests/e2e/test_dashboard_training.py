"""The dashboard's page of caret-train's runs."""

import json
from pathlib import Path

from dashboard_fixtures import PHONE
from playwright.sync_api import expect


def write_run(home, name, points, **fields):
    folder = Path(home, "state/training/runs", name)
    folder.mkdir(parents=True)
    run = {"version": 1, "command": name[2:], "state": "running", "step": len(points)} | fields
    (folder / "run.json").write_text(json.dumps(run))
    lines = [json.dumps({"step": step} | point) for step, point in enumerate(points, 1)]
    (folder / "curves.jsonl").write_text("\n".join([*lines, "[]", '{"step": 9999, "lo']))


def test_the_curves_of_each_run_are_plotted(dashboard, jobs):
    home = jobs.env["CARET_HOME"]
    ui = dashboard()
    ui.page.get_by_role("link", name="Training").click()
    expect(ui.page.get_by_text("Nothing has been trained yet")).to_be_visible()

    write_run(home, "1-adapt", [{"loss": n % 2} for n in range(400)], state="won", summary="<b>")
    write_run(home, "2-rl", [{"reward": 0.25, "loss": -2}, {"reward": 0.5, "loss": 1}])
    write_run(home, "3-later", [], version=2)
    reward = ui.page.get_by_role("region", name="Reward").get_by_role("slider")
    expect(reward).to_have_attribute("aria-valuetext", "0.5, step 2")
    expect(ui.page.get_by_role("row")).to_have_count(3)
    expect(ui.page.get_by_role("row", name="adapt")).to_contain_text("won<b>")
    expect(ui.page.get_by_role("row", name="rl")).to_contain_text("stopped")
    reward.press("Home")
    expect(ui.page.get_by_role("region", name="Loss").locator(".value")).to_have_text("-2")

    ui.page.get_by_role("link", name="adapt").click()
    expect(reward).to_be_hidden()
    expect(ui.page.get_by_role("slider")).to_have_attribute("aria-valuetext", "0.5, step 400")
    phone = dashboard(PHONE)
    phone.go("training")
    expect(phone.page.get_by_role("region", name="Reward")).to_be_visible()
    assert phone.spills() == []


def test_only_an_admin_sees_what_a_server_has_trained(server):
    server.start()
    assert server.ask(server.member("ann").key, "/api/training")[0] == 403
    assert server.ask(server.member("bo", "--admin").key, "/api/training")[0] == 200
