"""What the console's forms keep, and the settings that they must be able to show."""

import pytest
from playwright.sync_api import expect

import shop

pytest_plugins = ["browsing"]
pytestmark = pytest.mark.xdist_group("console")


def answer(ui, act, discard):
    """Does `act`, which must make the page ask whether to discard its edits."""
    with ui.page.expect_event("dialog") as asked:
        ui.page.once("dialog", lambda one: one.accept() if discard else one.dismiss())
        act()
    assert "Discard" in asked.value.message or asked.value.type == "beforeunload"


def test_edits_are_discarded_only_when_the_user_says_so(ui):
    ui.start()
    ui.visit("new/query")
    ui.fill({"Name": "Customers"})
    answer(ui, ui.link("Sinks").click, discard=False)
    expect(ui.page).to_have_url(f"{ui.url}/#/new/query")
    answer(ui, lambda: ui.page.evaluate("setTimeout(() => location.reload())"), discard=False)

    ui.button("New sink").click()
    ui.fill({"Name": "feed"})
    answer(ui, lambda: ui.page.keyboard.press("Escape"), discard=False)
    expect(ui.field("Name")).to_have_value("feed")
    answer(ui, ui.button("Cancel").click, discard=True)
    expect(ui.field("Name")).to_have_value("Customers")

    ui.page.context.clear_cookies()
    ui.button("Test connection").click()
    ui.sees("Your session has ended")
    ui.fill({"Password": ui.password})
    ui.button("Log in").click()
    expect(ui.field("Name")).to_have_value("Customers")

    answer(ui, ui.link("Sinks").click, discard=True)
    ui.sees("No sinks yet")


def test_a_key_with_no_value_is_shown(ui):
    ui.start({"sinks": {"screen": {"stdout": None}}})
    ui.visit("sinks")
    ui.button("View screen").click()
    ui.sees("Defaults")


def test_a_pattern_is_added_changed_and_removed(ui, sqlite):
    shop.create(sqlite, table="orders_a")
    shop.create(sqlite, table="orders_b")
    ui.start({"databases": {"shop": {"url": sqlite.reader_url}}, "sinks": {"out": shop.file()}})
    ui.visit("new/table")
    ui.button("Every table that matches").click()
    ui.fill({"Name": "all", "Pattern": "orders_*", "Watermark column": "id"})
    ui.button("Add source").click()
    expect(ui.rows("Sources")).to_have_count(2)

    def open_settings():
        ui.rows("Sources").first.get_by_role("link").click()
        ui.link("Settings").click()
        ui.sees("Settings of the pattern all")

    open_settings()
    ui.link("Edit").click()
    ui.fill({"Exclude": "orders_b"})
    ui.unfold("More settings")
    ui.field("Enabled").select_option("true")
    ui.button("Save").click()
    expect(ui.rows("Sources")).to_have_count(1)
    expect(ui.rows("Sources")).to_contain_text("Running")

    open_settings()
    ui.button("Remove").click()
    ui.button("Remove source").click()
    ui.sees("No sources yet")
