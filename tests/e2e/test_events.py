"""What the events source sends, and in which order."""

import time
from datetime import UTC, datetime, timedelta

import jsonschema
import pytest
import xmlschema

import orders
from event_table import add, left
from event_table import shop as shop
from orders import briefly, poll


def test_messages_in_order_of_priority_time_and_id(rowcall, shop):
    shop.execute("INSERT INTO lines VALUES (1, 1, 'tea')")
    add(shop, "Create 3", "UPDATE 2")
    add(shop, "Delete 44", event_time="2019-01-01 00:00:00")
    add(shop, "Create id=1", event_priority=1)
    assert len(rowcall("preview", "s").lines()) == len(left(shop)) == 4
    messages = poll(rowcall)
    assert briefly(messages) == ["Create 1", "Delete 44", "Create 3", "Update 2"]
    data = {"id": 1, "buyer_id": None, "total": None, "lines": [{"item": "tea"}]}
    assert messages[:2] == [
        {"object": "Order", "verb": "Create", "key": {"id": 1}, "data": data},
        {"object": "Order", "verb": "Delete", "key": {"id": 44}, "data": None},
    ]
    assert left(shop) == []


@pytest.mark.parametrize("keyless", [0, 1])
def test_a_large_poll_merges_an_event_beyond_its_end(rowcall, shop, keyless):
    orders.configure(rowcall, shop, orders.events(missing_row="skip") | {"rows_per_poll": 500})
    add(shop, *(f"Update {key}" for key in range(1, 501)), "Update 1")
    if keyless:
        shop.execute("UPDATE events SET object_key = NULL WHERE object_key = '500'")
    assert briefly(poll(rowcall, expect=keyless)) == [f"Update {key}" for key in range(1, 10)]


@pytest.mark.parametrize("rows_per_poll", [1, 2, 100])
def test_an_objects_events_merge_and_keep_their_order(rowcall, shop, rows_per_poll):
    orders.configure(rowcall, shop, orders.events() | {"rows_per_poll": rows_per_poll})
    add(shop, "Create 1", "Update 1", "Update 2", "Update 1")
    add(shop, "Delete 1", event_priority=1)
    add(shop, "Create 1")
    sent = briefly(poll(rowcall))
    sent.remove("Update 2")
    assert sent == ["Create 1", "Update 1", "Delete 1", "Create 1"]
    assert (left(shop), rowcall.status("s")["merged_events"]) == ([], 1)


def test_many_types_and_composite_keys(rowcall, shop):
    shop.execute("""
        CREATE TABLE stock (site TEXT, no INTEGER, PRIMARY KEY (site, no));
        CREATE TABLE tags (id INTEGER PRIMARY KEY, name TEXT);
        INSERT INTO stock VALUES ('a;b', 1), ('c', 2); INSERT INTO tags VALUES (1, 'x|y=z')""")
    source = orders.events(delimiter="|")
    source["events"]["objects"] |= {
        "Stock": {"table": "stock"},
        "Tag": {"table": "tags", "key": "name", "columns": "id"},
    }
    orders.configure(rowcall, shop, source)
    add(shop, "Create a;b|1", "Update NO=2|site=c", "Update c|02", object_name="Stock")
    add(shop, "Create 1")
    add(shop, "Create x|y=z", object_name="Tag")
    messages = poll(rowcall)
    assert briefly(messages) == ["Create a;b 1", "Update c 2", "Create 1", "Create x|y=z"]
    assert [m["object"] for m in messages] == ["Stock", "Stock", "Order", "Tag"]
    assert messages[3]["data"] == {"id": 1}


def test_an_objects_events_share_a_key(rowcall, shop):
    flow = [{"map": {"at": "row.object_key", "id": "row.event_id", "p": "row.event_priority"}}]
    orders.configure(rowcall, shop, orders.events() | {"flow": flow})
    add(shop, "Update 007", "Delete id=7")
    assert poll(rowcall) == [{"at": 7, "id": 1, "p": 5}, {"at": 7, "id": 2, "p": 5}]


def test_future_events_wait_for_the_databases_clock(rowcall, shop):
    def moment(hours, form="%Y-%m-%d %H:%M:%S"):
        return (datetime.now(UTC) + timedelta(hours=hours)).strftime(form)

    if shop.kind == "postgres":
        shop.execute(f"ALTER DATABASE {shop.name} SET TimeZone = 'Etc/GMT-5'")
        due, future = [moment(4), None], [moment(6)]
    else:
        iso, east = "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%dT%H:%M:%S+05:00"
        due = [moment(-0.1, iso), moment(4, east), int(time.time()), None]
        future = [moment(1), moment(1, iso), moment(6, east), int(time.time()) + 3600]
    for number, stored in enumerate(due + future, 1):
        add(shop, f"Create {number}", event_time=stored)
    assert f"{len(due)} due, {len(future)} in the future" in rowcall("check").stdout
    assert sorted(m["key"]["id"] for m in poll(rowcall)) == list(range(1, len(due) + 1))
    own = {"stored_zone": "Etc/GMT-7"} if shop.kind == "postgres" else {"future_events": "send"}
    orders.configure(rowcall, shop, orders.events(**own))
    assert len(poll(rowcall)) == len(future)


@pytest.mark.parametrize("after", ["mark", "archive"])
def test_events_may_be_marked_or_archived(rowcall, shop, after):
    shop.execute("CREATE TABLE old (event_id INTEGER, object_key TEXT, archive_time TIMESTAMP)")
    own = {"archive_table": "old"} if after == "archive" else {}
    orders.configure(rowcall, shop, orders.events(after=after, **own))
    add(shop, "Create 1", event_status=1)
    add(shop, "Create 2")
    assert [briefly(poll(rowcall)), poll(rowcall)] == [["Create 2"], []]
    archived = shop.column("SELECT object_key FROM old WHERE archive_time IS NOT NULL ORDER BY 1")
    assert (left(shop), archived) == (([], ["1", "2"]) if own else ([("1", 1), ("2", 1)], []))


def test_status_shows_future_events(rowcall, shop):
    for days in 20, 10:
        due = datetime.now(UTC) + timedelta(days=days)
        add(shop, "Create 1", event_time=due.strftime("%Y-%m-%d %H:%M:%S"))
    assert poll(rowcall) == []
    status = rowcall.status("s")
    assert (status["future_events"], round(status["next_event_in_seconds"] / 864_000)) == (2, 1)


def test_events_fit_their_printed_schemas(rowcall, shop):
    shop.execute("INSERT INTO lines VALUES (1, 1, 'tea')")
    add(shop, "Create 1", "Delete 2")
    schema = rowcall("schema", "s", "--format", "json-schema").json()
    created, deleted = rowcall("preview", "s").lines()
    jsonschema.validate(created, schema)
    jsonschema.validate(deleted, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(created | {"key": {"id": None}}, schema)

    for more, part in [({}, "<item>tea</item>"), ({"B": {"table": "buyers"}}, '"item":"tea"')]:
        source = orders.events() | {"message": {"format": "xml"}}
        source["events"]["objects"] |= more
        orders.configure(rowcall, shop, source)
        xsd = xmlschema.XMLSchema(rowcall("schema", "s", "--format", "xsd").stdout)
        created, deleted = rowcall("preview", "s").stdout.split("\n")[:-1]
        assert xsd.is_valid(created) and xsd.is_valid(deleted) and part in created
