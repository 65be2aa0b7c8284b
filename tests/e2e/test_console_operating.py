"""Watching and mending sources in a browser."""

import pytest
from playwright.sync_api import expect

from harness import wait_until

pytest_plugins = ["browsing"]
pytestmark = pytest.mark.xdist_group("console")

MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"
LONG_NUMBER = "12345678901234567890.123456789012345678900"
TABLE = {"name": "orders", "watermark": "id", "start": "beginning", "order_wait": "forever"}
REFUSE_NEGATIVE = [{"script": "if row.total < 0 then error(row.item) end return row"}]


@pytest.fixture
def shop(pg):
    """Gives a configuration with the source `orders`, and any more settings for it."""
    pg.execute("CREATE TABLE orders (id bigserial PRIMARY KEY, item text, total numeric)")
    source = {"database": "shop", "to": "out", "every": "100ms", "table": TABLE}
    return lambda **more: {
        "databases": {"shop": {"url": pg.reader_url}},
        "sinks": {"out": {"file": {"path": "out.jsonl"}}},
        "sources": {"orders": source | more},
    }


def order(pg, *totals, item="tea"):
    for total in totals:
        pg.execute("INSERT INTO orders (item, total) VALUES (%s, %s::numeric)", [item, total])


def delivered(ui):
    return [line["id"] for line in ui.rowcall.lines("out.jsonl")]


def test_the_overview_pages_searches_and_shows_trouble(ui, shop):
    config = shop()
    source = config["sources"]["orders"]
    config["sources"] |= {f"spare-{n:02}": source | {"enabled": False} for n in range(60)}
    config["sources"]["refunds"] = source | {"table": TABLE | {"name": "refunds"}}
    ui.start(config)
    expect(ui.group("Switched on")).to_contain_text("2of 62 sources")
    expect(ui.rows("Sources")).to_have_count(50)
    ui.button("Next").click()
    expect(ui.rows("Sources")).to_have_count(12)
    ui.fill({"Search sources": "spare-1"})
    expect(ui.rows("Sources")).to_have_count(10)
    ui.fill({"Search sources": ""})
    ui.button("Need attention").click()
    expect(ui.rows("Sources")).to_contain_text(["There is no table"])
    expect(ui.rows("Sources")).to_contain_text(["Paused"])

    ui.service.terminate()
    ui.sees("rowcall cannot be reached")
    ui.rowcall.start()
    expect(ui.page.get_by_role("alert")).to_have_count(0)


def test_an_open_writer_is_named(ui, pg, shop):
    ui.start(shop())
    ui.link("orders").click()
    writer = pg.begin()
    order(writer, 1)
    order(pg, 2)
    held = ui.page.get_by_role("status").filter(has_text="Held back by")
    expect(held).to_contain_text(str(writer.value("SELECT pg_backend_pid()")))
    writer.commit()
    expect(held).to_have_count(0)
    expect(ui.rows("Poll history").first).to_contain_text("Read 2 rows")
    expect(ui.page.get_by_role("region", name="Rows a second")).to_contain_text(" at ")


def test_dead_letters_are_inspected_retried_and_dropped(ui, pg, shop):
    order(pg, f"-{LONG_NUMBER}", item=MARKUP)
    order(pg, -2, 3)
    ui.start(shop(flow=REFUSE_NEGATIVE))
    ui.visit("sources/orders/dead-letters")
    expect(ui.rows("Dead letters")).to_contain_text([MARKUP, "tea"])
    ui.button("Inspect dead letter 1").click()
    expect(ui.group("Row")).to_contain_text(f'"total": -{LONG_NUMBER}')
    expect(ui.group("Row")).to_contain_text(MARKUP)
    expect(ui.page.locator("main img, main b")).to_have_count(0)
    ui.button("Close").click()

    pg.execute("UPDATE orders SET total = 2 WHERE id = 2")
    ui.field("Select dead letter 2").check()
    ui.button("Retry 1 selected").click()
    ui.sees("Retried 1 dead letter: none parked again.")
    expect(ui.rows("Dead letters")).to_have_count(1)
    ui.button("Drop all").click()
    ui.button("Drop for good").click()
    ui.sees("No dead letters")
    assert delivered(ui) == [3, 2]


def test_a_preview_keeps_text_and_digits(ui, pg, shop):
    order(pg, LONG_NUMBER, item=MARKUP)
    ui.start(shop(enabled=False))
    ui.visit("sources/orders/flow")
    ui.button("Preview rows").click()
    cells = ui.rows("Records after Input").get_by_role("cell")
    expect(cells).to_have_text(["1", "1", MARKUP, LONG_NUMBER])


def test_a_move_says_what_it_repeats_or_skips(ui, pg, shop):
    order(pg, 1, 2, 3)
    ui.start(shop(every="1h"))
    ui.link("orders").click()
    expect(ui.group("Read up to").locator(".value")).to_have_text("3")
    order(pg, 4, 5)
    ui.button("Move position").click()
    expect(ui.button("Move")).to_be_disabled()
    ui.front.get_by_label("The newest row").check()
    expect(ui.button("Move and skip rows")).to_be_enabled()
    ui.sees("2 rows")
    ui.front.get_by_label("A value of the watermark").check()
    ui.fill({"Read after": 2})
    ui.sees("1 row ")
    ui.button("Move and repeat rows").click()
    ui.button("Poll now").click()
    wait_until(lambda: delivered(ui) == [1, 2, 3, 3, 4, 5])

    ui.link("Audit log").click()
    expect(ui.rows("Audit log").filter(has_text="position")).to_contain_text(["user admin"])


def test_editing_keeps_the_settings_that_it_does_not_show(ui, shop, receiver):
    ui.start(shop())
    sink = {"url": receiver.url, "token": "hush", "timeout": "7s", "headers": {"X-Team": "a"}}
    ui.api.save("sinks/hook", {"http": sink})
    source = {
        "database": "shop",
        "to": ["hook", "out"],
        "pause_after": "7",
        "table": TABLE | {"start": {"after": "9007199254740993"}, "columns": ["id", "item"]},
        "flow": [{"map": {"id": "row.id", "more": {"list": ["row.item"]}}, "time_limit": "2s"}],
        "message": {"constant_headers": {"origin": "shop"}},
    }
    saved = {
        entry: ui.api.save(entry, settings)["settings"]
        for entry, settings in [("sources/copy", source), ("sinks/hook", {"http": sink})]
    }

    ui.visit("sources/copy/settings")
    ui.link("Edit").click()
    ui.fill({"Poll every": "5s"})
    ui.button("Save").click()
    ui.sees("every 5s")
    edited = ui.api.get("/settings/sources/copy")["settings"]
    assert edited == saved["sources/copy"] | {"every": "5s"}

    ui.link("Sinks").click()
    ui.button("Edit hook").click()
    ui.field("Method").select_option("PUT")
    ui.button("Test connection").click()
    expect(ui.front.get_by_role("status")).to_be_visible()
    ui.button("Save").click()
    expect(ui.page.get_by_role("dialog")).to_have_count(0)
    edited = ui.api.get("/settings/sinks/hook")["settings"]
    assert edited == {"http": saved["sinks/hook"]["http"] | {"method": "PUT"}}

    ui.button("Remove hook").click()
    ui.button("Remove sink").click()
    expect(ui.front.get_by_role("alert")).to_contain_text("copy")


def test_every_declared_sink_has_a_form(ui):
    ui.start()
    declared = ui.api.get("/declarations")["sink"]
    ui.link("Sinks").click()
    ui.button("New sink").click()
    for kind in declared["fields"]:
        ui.field("Sink type").select_option(kind["name"])
        for folded in ui.front.locator("summary").all():
            folded.click()
        for setting in kind.get("fields", []):
            if setting["name"] not in kind.get("one_of", []):
                expect(ui.front).to_contain_text(setting["help"].replace("`", ""))


def test_a_source_from_the_file_is_read_only_but_can_be_switched(ui, shop):
    ui.start(shop(enabled=False))
    ui.visit("sources/orders/settings")
    ui.sees("These settings come from the configuration file")
    expect(ui.link("Edit")).to_have_count(0)
    ui.switch_on()
    assert ui.api.get("/sources/orders")["state"] != "off"


def test_controls_follow_the_role(ui, pg, shop):
    order(pg, -1, item="a private matter")
    ui.start(shop(flow=REFUSE_NEGATIVE), role="viewer")
    navigation = ui.page.get_by_role("navigation", name="Main").get_by_role("link")
    expect(navigation).to_have_text(["Sources"])
    expect(ui.rows("Sources")).to_have_count(1)
    expect(ui.link("New source")).to_have_count(0)
    ui.visit("sources/orders/dead-letters")
    expect(ui.rows("Dead letters")).to_contain_text(["Hidden from viewers"])
    expect(ui.page.locator("main").locator("button, input")).to_have_count(0)
    assert "private" not in ui.page.content()
    ui.visit("users")
    ui.sees("This page needs the admin role.")

    ui.visit("sources")
    ui.button("Log out").click()
    ui.log_in_as("operator")
    expect(navigation).to_have_text(["Sources", "Databases", "Sinks"])
    ui.visit("sources/orders/dead-letters")
    expect(ui.rows("Dead letters")).to_contain_text(["a private matter"])
    buttons = ["Test connection", "Poll now", "On", "Retry all", "Inspect"]
    expect(ui.page.locator("main button")).to_have_text(buttons)


def test_a_hidden_tab_asks_for_nothing(ui, shop):
    ui.page.clock.install()
    ui.start(shop())
    expect(ui.rows("Sources")).to_have_count(1)
    # A headless page is never hidden. Counting in the page leaves no doubt about order.
    ui.page.evaluate("""() => {
        const fetch = window.fetch;
        Object.assign(window, {asked: 0, hidden: true});
        window.fetch = (...all) => (asked++, fetch(...all));
        Object.defineProperty(document, "hidden", {get: () => hidden});
    }""")
    for _ in range(5):
        ui.page.clock.run_for(60_000)
    assert ui.page.evaluate("asked") == 0
    ui.page.evaluate("hidden = false; document.dispatchEvent(new Event('visibilitychange'))")
    wait_until(lambda: ui.page.evaluate("asked"))


def test_a_preview_posts_to_a_call_only_when_asked(ui, pg, shop, receiver):
    order(pg, 1)
    call = {"url": receiver.url, "method": "POST", "into": "answer"}
    ui.start(shop(enabled=False, flow=[{"call": call}]))
    ui.visit("sources/orders/flow")
    ui.button("Preview rows").click()
    expect(ui.rows("Records after Input")).to_have_count(1)
    assert receiver.requests == []
    ui.button("Preview, making every call").click()
    expect(ui.field("Steps")).to_contain_text("1 message")
    assert len(receiver.requests) == 1
