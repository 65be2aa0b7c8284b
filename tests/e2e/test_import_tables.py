"""Which tables and rows an imported connector reads, and into which topics."""

from datetime import UTC, datetime

import pytest
import yaml

from test_import import deliver, imported, table


def make_tables(pg, *names):
    for name in names:
        pg.execute(f"CREATE TABLE {name} (id int PRIMARY KEY, kind text DEFAULT '{name}')")
        pg.execute(f"INSERT INTO {name} VALUES (1), (2)")


def found(rows):
    return sorted((row["kind"], row["id"]) for row in rows)


@pytest.mark.parametrize("listed", ["public.*", "public.+", r".*orders.*, public\..*, .*\.refunds"])
def test_a_table_is_read_once_however_it_is_matched(rowcall, pg, listed):
    make_tables(pg, "orders", "refunds")
    settings = {"table.whitelist": None, "table.include.list": listed}
    rows = deliver(rowcall, pg, settings, [(table("public.orders"), {"incrementing": 1})])
    assert found(rows) == [("orders", 2), ("refunds", 1), ("refunds", 2)]


@pytest.mark.parametrize(
    "settings",
    [
        {"table.include.list": ".*", "table.exclude.list": "audit.*"},
        {"table.include.list": ".*", "table.exclude.list": ".*udi.*"},
        {"table.include.list": r"public\..*", "incrementing.column.mapping": ".*ders:id"},
    ],
)
def test_a_schema_that_the_connector_left_out_stays_out(rowcall, pg, settings):
    pg.execute("CREATE SCHEMA audit")
    make_tables(pg, "orders", "audit.orders")
    pg.execute("GRANT USAGE ON SCHEMA audit TO PUBLIC; GRANT SELECT ON audit.orders TO PUBLIC")
    rows = deliver(rowcall, pg, {"table.whitelist": None, **settings})
    assert found(rows) == [("orders", 1), ("orders", 2)]


@pytest.mark.parametrize("mode", ["bulk", "timestamp"])
@pytest.mark.parametrize("name", ["user", "Orders"])
def test_names_are_quoted_as_the_connector_quoted_them(rowcall, pg, mode, name):
    pg.execute(f'CREATE TABLE "{name}" (id int PRIMARY KEY, "Made" timestamp, "end" timestamp)')
    pg.execute(f"""INSERT INTO "{name}" VALUES (7, NULL, '2024-01-01')""")
    settings = {"mode": mode, "table.whitelist": name, "timestamp.column.name": "Made,end"}
    assert [row["id"] for row in deliver(rowcall, pg, settings)] == [7]


@pytest.mark.parametrize("kind", ["DATETIME", "TIMESTAMP"])
def test_the_offset_holds_on_mysql_in_a_zone_east_of_utc(rowcall, maria, kind):
    maria.execute(f"CREATE TABLE orders (id int PRIMARY KEY, changed {kind}(6) NOT NULL)")
    maria.execute(
        "SET STATEMENT time_zone = '+09:00' FOR INSERT INTO orders VALUES"
        " (1, '2024-07-01 19:00:00.123456'), (2, '2024-07-01 19:00:00.123457')"
    )
    milliseconds = int(datetime(2024, 7, 1, 10, tzinfo=UTC).timestamp()) * 1000 + 123
    offset = {"timestamp": milliseconds, "timestamp_nanos": 123_456_000}
    settings = {
        "connection.url": "jdbc:mysql://db.example.org/shop",
        "mode": "timestamp",
        "timestamp.column.name": "changed",
        "db.timezone": "Asia/Tokyo",
    }
    config = yaml.safe_load(imported(rowcall, settings, [(table("orders"), offset)]).stdout)
    config["databases"]["database"] = {"url": maria.reader_url}
    config["sinks"]["kafka"] = {"file": {"path": "out.jsonl"}}
    rowcall.configure(config)
    rowcall("poll")
    assert [row["id"] for row in rowcall.lines("out.jsonl")] == [2]


ROUTER = {
    "transforms": "route",
    "transforms.route.type": "org.apache.kafka.connect.transforms.RegexRouter",
    "transforms.route.regex": r"shop-(\w+)",
    "transforms.route.replacement": r"db\.$1",
}


@pytest.mark.parametrize(
    ("settings", "topic"),
    [
        ({**ROUTER, "table.whitelist": None}, "db.{table}"),
        ({"topic.prefix": "${env:STAGE}-"}, "${STAGE}-orders"),
    ],
)
def test_a_topic_may_have_parts_that_are_not_known_yet(rowcall, settings, topic):
    [source] = yaml.safe_load(imported(rowcall, settings).stdout)["sources"].values()
    assert source["message"]["topic_name"] == topic
