"""Logins, users and tokens in a browser, and use without a pointer."""

import pytest
from playwright.sync_api import expect

from harness import wait_until
from harness.api import Api

pytest_plugins = ["browsing"]
pytestmark = pytest.mark.xdist_group("console")

PASSWORD = "another long phrase"

UNLABELLED = """() => [...document.querySelectorAll("input, select, button, a")]
    .filter((one) => !(one.labels?.length || one.ariaLabel || one.matches("a, button") && one.text
        || one.matches("button") && one.textContent.trim()))
    .map((one) => one.outerHTML)"""


def tab_to(ui, control):
    """Presses Tab until `control` has the focus, which must then show."""
    control.wait_for()
    for _ in range(80):
        if control.evaluate("(element) => element.matches(':focus')"):
            expect(control).to_have_css("outline-style", "solid")
            return
        ui.page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {control}.")


def test_users_are_added_invited_changed_and_removed(ui):
    ui.start()
    ui.link("Users").click()
    ui.button("New user").click()
    ui.fill({"User name": "grace", "Password": PASSWORD})
    ui.button("Add user").click()
    ui.button("Change grace").click()
    ui.front.get_by_label("Operator").check()
    ui.button("Save").click()
    expect(ui.rows("Users").filter(has_text="grace")).to_contain_text("Operator")
    assert Api(ui.url).log_in("grace", PASSWORD)["user"]["role"] == "operator"
    ui.button("Remove grace").click()
    ui.button("Remove user").click()
    expect(ui.rows("Users")).to_have_count(1)

    ui.button("Invite by link").click()
    ui.button("Make link").click()
    ui.page.goto(ui.group("One-time link").text_content())
    ui.fill({"User name": "alan", "Password": PASSWORD, "Repeat it": PASSWORD})
    ui.button("Create account").click()
    expect(ui.link("alan")).to_contain_text("Viewer")


def test_a_token_is_shown_once_and_can_be_revoked(ui):
    ui.start()
    ui.link("API tokens").click()
    ui.button("New token").click()
    ui.fill({"Name": "deploy"})
    ui.button("Create token").click()
    token = ui.group("Your new token").text_content()
    ui.button("Close").click()
    assert Api(ui.url, token).get("/sources")["sources"] == []
    ui.button("Revoke deploy").click()
    assert token not in ui.page.content()
    ui.button("Revoke token").click()
    expect(ui.button("Revoke deploy")).to_have_count(0)
    expect(ui.rows("API tokens")).to_have_count(1)
    Api(ui.url, token).get("/sources", expect=401)


def test_an_ended_session_leads_to_the_login_and_back(ui):
    ui.start()
    ui.page.context.clear_cookies()
    ui.visit("audit")
    ui.api.call("PATCH", "/users/admin", {"password": PASSWORD})
    ui.fill({"User name": "admin", "Password": "not the password"})
    ui.button("Log in").click()
    expect(ui.page.get_by_role("alert")).to_be_visible()
    ui.fill({"Password": PASSWORD})
    ui.button("Log in").click()
    expect(ui.page.get_by_role("heading", level=1)).to_have_text("Audit log")

    ui.visit("account")
    ui.fill({"Current password": PASSWORD, "New password": "x" * 12, "Repeat it": "x" * 12})
    ui.button("Change password").click()
    ui.sees("Your password has been changed.")
    ui.button("Log out").click()
    expect(ui.button("Log in")).to_be_visible()
    Api(ui.url).log_in("admin", "x" * 12)


def test_a_source_is_added_and_switched_on_by_keyboard_alone(ui, pg):
    pg.execute("CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1)")
    sinks = {"out": {"file": {"path": "out.jsonl"}}}
    ui.start({"databases": {"shop": {"url": pg.reader_url}}, "sinks": sinks})
    keys = ui.page.keyboard

    def press(control, *names):
        tab_to(ui, control)
        for name in names:
            keys.press(name)

    press(ui.link("New source"), "Enter")
    press(ui.link("Database table"), "Enter")
    press(ui.field("Name"), *"orders")
    press(ui.button("New sink"), "Enter")
    expect(ui.page.get_by_role("dialog").get_by_label("Name")).to_be_focused()
    keys.press("Escape")
    expect(ui.button("New sink")).to_be_focused()

    press(ui.field("Table"), "o")
    expect(ui.field("Table")).to_have_attribute("aria-expanded", "true")
    press(ui.field("Table"), "ArrowDown", "Enter")
    expect(ui.field("Watermark column")).to_have_value("id")
    press(ui.page.get_by_label("Rows added after"), "ArrowDown")
    press(ui.button("Add script step"), "Enter")
    ui.page.get_by_role("textbox", name="Script").wait_for()
    press(ui.button("Add source"), "Enter")
    press(ui.page.get_by_role("switch"), "Space")
    assert wait_until(lambda: ui.rowcall.lines("out.jsonl")) == [{"id": 1}]


def test_the_forms_have_labels_and_fit_a_phone(ui):
    ui.page.set_viewport_size({"width": 360, "height": 700})
    ui.start()
    ui.page.on("dialog", lambda question: question.accept())
    for kind in ["table", "query", "events"]:
        ui.visit(f"new/{kind}")
        ui.sees({"table": "Starting point", "query": "Statements", "events": "Objects"}[kind])
        ui.button("Add call step").click()
        for folded in ui.page.locator("summary").element_handles():
            folded.click()
        assert ui.page.evaluate(UNLABELLED) == []
        assert ui.page.evaluate("document.documentElement.scrollWidth") == 360
