"""From an empty instance to flowing messages, in a browser, for each kind of source."""

import json
import re
import tarfile
from xml.etree import ElementTree

import pytest
import yaml
from playwright.sync_api import expect

from harness import HOST, OWNER, READER, wait_until

pytest_plugins = ["browsing"]
pytestmark = pytest.mark.xdist_group("console")

CUSTOMERS = """
    CREATE TABLE customer (id int PRIMARY KEY, first text, last text, country text, is_new text);
    INSERT INTO customer VALUES (1, 'Ada', 'King', 'GB', 'yes'), (2, 'No', 'Body', 'XX', 'yes'),
                                (3, 'Alan', 'Turing', 'GB', 'no')"""


def bodies(receiver):
    return [request.body.decode() for request in receiver.requests if request.body]


def begin_source(ui, kind, name, receiver):
    ui.link("New source").click()
    ui.link(kind).click()
    ui.fill({"Name": name})
    ui.add_http_sink("feed", receiver.url)
    expect(ui.field("Send messages into")).to_have_value("feed")


def enter_jdbc_url(ui, pg):
    ui.field("Database type").select_option("PostgreSQL")
    url = f"jdbc:postgresql://{HOST}:{pg.server.port}/{pg.name}"
    ui.fill({"Database URL": url, "User name": OWNER.user, "Password": OWNER.password})


def test_the_first_admin_reads_messages_from_an_outbox_table(ui, pg, receiver):
    pg.execute("""
        CREATE TABLE adt_outbox (id bigserial PRIMARY KEY, hl7 text);
        INSERT INTO adt_outbox (hl7) VALUES ('MSH|1'), ('MSH|2')""")
    ui.start(role=None)
    ui.page.goto(ui.url)
    ui.sees("There is no admin yet")
    ui.page.goto(ui.rowcall("user", "invite").stdout.strip())
    ui.sees("Create the first admin")
    ui.fill({"User name": "ada", "Password": "twelve letters", "Repeat it": "twelve letters"})
    ui.button("Create account").click()
    ui.sees("No sources yet")

    begin_source(ui, "Database table", "Clinic outbox table", receiver)
    ui.enter_connection(pg)
    expect(ui.field("SSL").locator(":checked")).to_have_text("Require")
    ui.pick("Schema", "public")
    ui.pick("Table", "adt_outbox")
    expect(ui.field("Watermark column")).to_have_value("id")
    ui.pick("Message column", "hl7")
    recommended = "Rows added after it is switched on (recommended)"
    expect(ui.group("Start from").get_by_label(recommended)).to_be_checked()
    ui.fill({"Poll every": "1h", "Rows per poll": 100})
    ui.button("Add source").click()

    expect(ui.group("Read up to")).to_contain_text("Not started")
    ui.button("Test connection").click()
    ui.sees(
        "Connected to public.adt_outbox. When the source is switched on it starts after id 2; "
        "rows already there are not read."
    )

    pg.execute("INSERT INTO adt_outbox (hl7) VALUES ('MSH|3')")
    ui.switch_on()
    expect(ui.group("Read up to").locator(".value")).to_have_text("3")
    wait_until(lambda: ui.api.get("/sources/Clinic%20outbox%20table")["last_good_poll"])
    pg.execute("INSERT INTO adt_outbox (hl7) VALUES ('MSH|4')")
    ui.button("Poll now").click()
    expect(ui.group("Last poll")).to_contain_text("Read 1 row: 1 message, 1 accepted.")
    expect(ui.group("Read up to").locator(".value")).to_have_text("4")
    assert bodies(receiver) == ["MSH|4"]

    ui.link("Export").click()
    exported = ui.download("Download YAML").read_text()
    source = yaml.safe_load(exported)["sources"]["Clinic outbox table"]
    assert source["table"]["name"] == "public.adt_outbox"
    assert READER.password not in exported


def test_a_source_without_its_table_cannot_be_switched_on(ui, pg, receiver):
    ui.start()
    begin_source(ui, "Database table", "early", receiver)
    ui.enter_connection(pg)
    ui.fill({"Schema": "public", "Table": "adt_outbox", "Watermark column": "id"})
    ui.fill({"Poll every": "often"})
    ui.button("Add source").click()
    expect(ui.field("Poll every")).to_be_focused()
    expect(ui.field("Poll every")).to_have_accessible_description(re.compile("duration"))
    assert ui.api.get("/settings/databases")["entries"] == []

    ui.fill({"Poll every": "100ms"})
    ui.page.get_by_label("Every row already in the table").check()
    ui.button("Add source").click()
    ui.page.get_by_role("switch").click()
    ui.sees("There is no table public.adt_outbox, or this user cannot see it.")
    expect(ui.page.get_by_role("switch")).not_to_be_checked()

    pg.execute("CREATE TABLE adt_outbox (id int PRIMARY KEY); INSERT INTO adt_outbox VALUES (7)")
    ui.switch_on()
    assert wait_until(lambda: bodies(receiver)) == ['{"id":7}']


def test_a_query_runs_by_cron_through_a_flow_and_marks_its_rows(ui, pg, receiver):
    pg.execute(CUSTOMERS)
    ui.start()
    begin_source(ui, "SQL query", "customers", receiver)
    enter_jdbc_url(ui, pg)
    ui.fill(
        {
            "Poller query": "SELECT * FROM customer WHERE is_new = 'yes' ORDER BY id",
            "Row processing query": "UPDATE customer SET is_new = 'No' WHERE id = ?",
            "Cron expression": "0 3 1 1 *",
        }
    )
    expect(ui.field("Next runs").get_by_role("listitem")).to_contain_text(["Jan"] * 5)
    fields = ["id", "first", "last", "country", "is_new"]
    expect(ui.field("Input fields").locator("code")).to_have_text(fields)

    ui.button("Preview rows").click()
    expect(ui.rows("Records after Input")).to_contain_text(["Ada", "Body"])
    ui.button("Add filter step").click()
    ui.field("Keep records where").press("Control+a")
    ui.page.keyboard.type("row.country ~= 'XX'")
    expect(ui.rows("Records after Filter")).to_have_count(1)
    ui.button("Add map step").click()
    for field in ["is_new", "country", "last"]:
        ui.button(f"Remove {field}").click()
    ui.fill({"Name of field 2": "name"})
    ui.page.keyboard.press("Tab")
    ui.fill({"Value of name": "row.first .. ' ' .. row.last"})
    expect(ui.rows("Records after Map")).to_contain_text(["Ada King"])
    ui.field("Steps").get_by_role("button").last.click()
    expect(ui.rows("Messages")).to_contain_text(['{"id":1,"name":"Ada King"}'])
    assert bodies(receiver) == []
    assert pg.column("SELECT is_new FROM customer ORDER BY id") == ["yes", "yes", "no"]

    ui.button("Add source").click()
    ui.switch_on()
    ui.button("Poll now").click()
    ui.sees("Read 2 rows: 1 message, 1 accepted, 1 filtered out.")
    assert bodies(receiver) == ['{"id":1,"name":"Ada King"}']
    assert pg.column("SELECT is_new FROM customer ORDER BY id") == ["No", "No", "no"]


def test_the_generated_service_holds_what_was_made_in_the_console(ui, pg, receiver):
    ui.start()
    ui.api.save("databases/crm", {"url": pg.reader_url})
    ui.api.save("sinks/feed", {"http": {"url": receiver.url}})
    table = {"name": "customer", "watermark": "id", "start": "now"}
    ui.api.save("sources/customers", {"database": "crm", "to": "feed", "table": table})
    ui.link("Export").click()
    with tarfile.open(ui.download("Download service")) as service:
        [config] = [member for member in service if member.name.endswith("rowcall.yaml")]
        assert "customers" in yaml.safe_load(service.extractfile(config))["sources"]


def test_a_poll_becomes_one_typed_message_with_a_schema(ui, pg, receiver):
    pg.execute(CUSTOMERS)
    ui.start()
    begin_source(ui, "SQL query", "polling", receiver)
    enter_jdbc_url(ui, pg)
    ui.fill(
        {
            "Poller query": "SELECT id, first FROM customer WHERE is_new = 'yes' ORDER BY id",
            "End processing query": "UPDATE customer SET is_new = 'no' WHERE id IN (:id)",
        }
    )
    ui.button("At an interval").click()
    ui.fill({"Poll every": "200ms"})
    ui.field("Steps").get_by_role("button").last.click()
    ui.field("Format").select_option("biztalk-oracle")
    ui.unfold("More message settings")
    ui.fill({"Polling ID": "Customers"})
    ui.button("Add source").click()

    ui.link("Schemas").click()
    schema = ElementTree.parse(ui.download("XSD")).getroot()
    namespace = schema.get("targetNamespace")
    assert namespace.endswith("POLLINGSTMTCustomers")

    ui.switch_on()
    wait_until(lambda: pg.value("SELECT count(*) = 0 FROM customer WHERE is_new = 'yes'"))
    [message] = map(ElementTree.fromstring, bodies(receiver))
    assert [name.text for name in message.iter(f"{{{namespace}}}FIRST")] == ["Ada", "No"]


def test_an_event_brings_the_children_that_foreign_keys_suggest(ui, pg, receiver):
    pg.execute("""
        CREATE TABLE wrapper (id int PRIMARY KEY);
        CREATE TABLE deltas (id int PRIMARY KEY, wrapper_id int REFERENCES wrapper, value text);
        CREATE TABLE notes (id int PRIMARY KEY, delta_id int REFERENCES deltas)""")
    ui.start()
    begin_source(ui, "Event table", "changes", receiver)
    ui.enter_connection(pg, OWNER)
    ui.fill({"Event table": "event_store", "Object name": "Wrapper"})
    ui.pick("Table", "public.wrapper")
    ui.field("deltas").check()
    ui.field("notes").check()
    ui.button("Show trigger SQL").click()
    expect(ui.group("Trigger SQL")).to_contain_text("notes")
    pg.execute(ui.group("Trigger SQL").text_content())
    ui.button("Add source").click()
    ui.switch_on()

    pg.execute("""
        INSERT INTO wrapper VALUES (1);
        INSERT INTO deltas VALUES (1, 1, 'Bonn'), (2, 1, 'Mainz');
        INSERT INTO notes VALUES (1, 2)""")
    ui.sees("1 message, 1 accepted")
    [event] = map(json.loads, bodies(receiver))
    assert (event["object"], event["verb"]) == ("Wrapper", "Create")
    assert [(delta["value"], len(delta["notes"])) for delta in event["data"]["deltas"]] == [
        ("Bonn", 0),
        ("Mainz", 1),
    ]
