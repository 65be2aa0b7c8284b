"""fastavro, which shares no code with rowcall, gets every value back exactly."""

import io
import math
import random
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import avro.schema
import fastavro
import pytest

import orders
from messaging import configure, http, parked
from targets import odbc_url

pytestmark = pytest.mark.filterwarnings(
    "error::avro.errors.IgnoredLogicalType", "ignore:Unknown local-timestamp"
)

WIDE = "-" + "1234567890" * 6 + ".0123456789"

POSTGRES = [
    ("boolean", "true", True),
    ("bigint", "-9223372036854775808", -(2**63)),
    ("float8", "0.1::float8 + 0.2", 0.1 + 0.2),
    ("real", "'-Infinity'", -math.inf),
    ("float8", "'NaN'", math.nan),
    ("numeric(10, 2)", "19.9", Decimal("19.90")),
    ("numeric(70, 10)", WIDE, Decimal(WIDE)),
    ("numeric(10, 2)", "'NaN'", "NaN"),
    ("numeric", "1e40 + 1e-20", f"1{'0' * 40}.{'0' * 19}1"),
    ("text", "E'a\\r\\n\"é😀'", 'a\r\n"é😀'),
    ("text", "NULL", None),
    ("bytea", "'\\x00ff'", b"\x00\xff"),
    ("uuid", f"'{'ab' * 16}'", UUID("ab" * 16)),
    ("jsonb", "'{\"a\": [1.10]}'", '{"a": [1.10]}'),
    ("integer[]", "'{1,NULL}'", "[1,null]"),
    ("date", "'0001-01-01'", date(1, 1, 1)),
    ("date", "'-infinity'", "-infinity"),
    ("date", "'10000-01-01'", "+10000-01-01"),
    ("time", "'00:30:00.250'", time(0, 30, 0, 250_000)),
    ("time", "'24:00'", "24:00:00"),
    ("timetz", "'10:00+02'", "10:00:00+02:00"),
    ("timestamp", "'1969-12-31 23:59:59.999999'", datetime(1969, 12, 31, 23, 59, 59, 999_999)),
    ("timestamp", "'9999-12-31 23:59:59.999999'", datetime.max),
    ("timestamptz", "'2024-03-31 02:30:00.1+02'", datetime(2024, 3, 31, 0, 30, 0, 100_000, UTC)),
    ("timestamptz", "'infinity'", "infinity"),
]
NATIVE_POSTGRES = [
    ("money", "-1234.5", Decimal("-1234.50")),
    ("numeric(3, -2)", "12300", Decimal(12300)),
    ("numeric(2, 5)", "0.00012", Decimal("0.00012")),
]

MARIADB = [
    ("bigint", "-9223372036854775808", -(2**63)),
    ("int unsigned", "4294967295", 2**32 - 1),
    ("bigint unsigned", "18446744073709551615", Decimal(2**64 - 1)),
    ("bit(64)", "x'ffffffffffffffff'", Decimal(2**64 - 1)),
    ("decimal(65, 30)", f"{'9' * 35}.{'9' * 30}", Decimal(f"{'9' * 35}.{'9' * 30}")),
    ("varbinary(4)", "x'00ff'", b"\x00\xff"),
    ("date", "'2024-02-29'", date(2024, 2, 29)),
    ("time(3)", "'10:00:00.5'", time(10, 0, 0, 500_000)),
    ("datetime(6)", "'2024-03-31 02:30:00.000001'", datetime(2024, 3, 31, 2, 30, 0, 1)),
    ("timestamp NULL", "FROM_UNIXTIME(86400)", datetime(1970, 1, 2, tzinfo=UTC)),
]
NATIVE_MARIADB = [
    ("time", "'-838:59:59'", "-838:59:59"),
    ("date", "'2024-00-10'", "2024-00-10"),
]

SQLITE = [
    ("integer", "9223372036854775807", 2**63 - 1),
    ("integer", "'words'", "words"),
    ("integer", "1.5", 1.5),
    ("integer", "x'00ff'", b"\x00\xff"),
    ("real", "0.1 + 0.2", 0.1 + 0.2),
    ("boolean", "1", True),
    ("boolean", "2", 2),
    ("decimal(10, 2)", "19.9", Decimal("19.90")),
    ("decimal(10, 2)", "0.125", 0.125),
    ("numeric", "19.9", "19.9"),
    ("text", "x'ff'", b"\xff"),
    ("blob", "'words'", "words"),
    ("datetime", "'2024-03-31 02:30:00'", "2024-03-31 02:30:00"),
    ("datetime", "1711852200", 1711852200),
    ("", "7", 7),
    ("", "1e300", 1e300),
]

TARGETS = {
    "postgres": ("pg", None, POSTGRES + NATIVE_POSTGRES),
    "mariadb": ("maria", None, MARIADB + NATIVE_MARIADB),
    "sqlite": ("sqlite", None, SQLITE),
    "odbc-postgres": ("pg", "PostgreSQL Unicode", POSTGRES),
    "odbc-mariadb": ("maria", "MariaDB Unicode", MARIADB),
    "odbc-sqlite": ("sqlite", "SQLite3", SQLITE),
}


@pytest.fixture
def deliver(rowcall, receiver):
    """Polls bare records, and reads them by the schema that the command prints."""

    def poll(url, settings={}, *, expect=0, **source):
        message = {"format": "avro", "avro": {"framing": "bare"} | settings}
        configure(rowcall, url, http(receiver), message, **source)
        printed = rowcall("schema", "s", "--format", "avro")
        # Apache's own parser is the stricter about names, unions and logical types.
        avro.schema.parse(printed.stdout)
        poll.schema = printed.json()
        receiver.requests.clear()
        rowcall("poll", expect=expect)
        return [read_whole(request.body, poll.schema) for request in receiver.requests]

    return poll


def read_whole(body, schema):
    stream = io.BytesIO(body)
    record = fastavro.schemaless_reader(stream, schema)
    assert stream.read() == b""
    return record


@pytest.mark.parametrize("target", TARGETS)
def test_every_value_is_exact(request, deliver, target):
    fixture, driver, cases = TARGETS[target]
    db = request.getfixturevalue(fixture)
    columns = ", ".join(f"c{number} {kind}" for number, (kind, _, _) in enumerate(cases))
    db.execute(f"CREATE TABLE t (id integer PRIMARY KEY, {columns})")
    db.execute(f"INSERT INTO t VALUES (1, {', '.join(value for _, value, _ in cases)})")
    url = db.url
    if driver:
        is_file = db.kind == "sqlite"
        url = f"odbc:Driver={driver};Database={db.path}" if is_file else odbc_url(driver, db)
    [row] = deliver(url)
    # Unlike equality, `repr` tells 19.90 from 19.9 and true from 1.
    assert list(map(repr, row.values())) == ["1", *(repr(expected) for _, _, expected in cases)]


def test_decimals_of_every_size_and_sign(pg, deliver):
    chance = random.Random(6)
    whole = [sign * 2**bits + step for bits in range(200) for sign in (1, -1) for step in (-1, 0)]
    whole += [chance.randrange(-(10**digits), 10**digits) for digits in range(1, 1001, 7)]
    values = [Decimal(f"{number}e-3") for number in [*whole, 10**1000 - 1]]
    pg.execute("CREATE TABLE t (id serial PRIMARY KEY, n numeric(1000, 3))")
    pg.execute("INSERT INTO t (n) SELECT unnest(%s::numeric[])", [values])
    assert [row["n"] for row in deliver(pg.url)] == values


def test_without_unions_an_outlier_is_parked_and_never_rounded(rowcall, pg, deliver):
    pg.execute("""
        CREATE TABLE t (id int PRIMARY KEY, n numeric(5, 2), at timestamptz);
        INSERT INTO t VALUES (1, 'NaN', NULL), (2, 1, 'infinity'), (3, 1, NULL)""")
    assert deliver(pg.url, {"outliers": "park"}, expect=1) == [{"id": 3, "n": 1, "at": None}]
    assert [field["type"] for field in deliver.schema["fields"]] == [
        ["null", "long"],
        ["null", {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2}],
        ["null", {"type": "long", "logicalType": "timestamp-micros"}],
    ]
    assert "Column 'n'" in parked(rowcall)["id 1"]
    assert "Column 'at'" in parked(rowcall)["id 2"]


def test_names_that_avro_forbids_are_escaped_and_stay_apart(pg, deliver):
    pg.execute("""
        CREATE TABLE t (id int PRIMARY KEY, "a b" int, "a_x0020_b" int, "1st" int, "größe" int);
        INSERT INTO t VALUES (1, 2, 3, 4, 5)""")
    assert deliver(pg.url, {"name": "string", "namespace": "com.example"}) == [
        {"id": 1, "a_x0020_b": 2, "a_x005F_x0020_b": 3, "_x0031_st": 4, "gr_x00F6__x00DF_e": 5}
    ]
    assert deliver.schema["fields"][4]["doc"] == "größe"


def test_a_flows_fields(pg, deliver):
    pg.execute("""
        CREATE TABLE t (id int PRIMARY KEY, n numeric(9, 2), day date, scan bytea, j json);
        INSERT INTO t VALUES (1, 19.9, '2024-03-31', '\\x00ff', '{"fine": 1.00000000000000001e5}')
        """)
    fields = {
        "kept": "row.n",
        "gross": "row.n * 2",
        "next": "row.id + 1",
        "big": "row.id > 0",
        "words": "'n' .. row.id",
        "fine": "row.j.fine",
        "inner": {"n": "row.n", "day": "row.day", "scan": "row.scan", "none": "nil"},
    }
    inner = {"n": Decimal("19.90"), "day": date(2024, 3, 31), "scan": b"\x00\xff", "none": None}
    assert deliver(pg.url, flow=[{"map": fields}]) == [
        {
            "kept": Decimal("19.90"),
            "gross": "39.80",
            "next": 2,
            "big": True,
            "words": "n1",
            "fine": "1.00000000000000001e5",
            "inner": inner,
        }
    ]


def test_events_with_children(rowcall, db, deliver):
    db.execute(orders.SCHEMA)
    source = orders.events(orders.FAMILY)
    orders.configure(rowcall, db, source)
    orders.install_triggers(rowcall, db)
    db.execute("""
        INSERT INTO buyers VALUES (5, 'Ada');
        INSERT INTO orders VALUES (1, 5, 0), (2, NULL, 0);
        INSERT INTO lines VALUES (11, 1, 'tea'), (12, 1, 'jam');
        INSERT INTO notes VALUES (1, 12, 'cold')""")
    first, second = deliver(db.url, **source)
    assert (first["verb"], first["key"]) == ("Create", {"id": 1})
    assert first["data"]["buyer"] == {"name": "Ada"}
    assert first["data"]["lines"] == [
        {"item": "tea", "notes": []},
        {"item": "jam", "notes": [{"body": "cold"}]},
    ]
    assert second["data"] == {"id": 2, "buyer_id": None, "total": 0, "buyer": None, "lines": []}

    db.execute("DELETE FROM orders WHERE id = 2")
    assert deliver(db.url, **source) == [
        {"object": "Order", "verb": "Delete", "key": {"id": 2}, "data": None}
    ]


@pytest.mark.parametrize(("per", "expected"), [("row", [[1], [3]]), ("poll", [[1, 3]])])
def test_a_container_file_holds_its_schema(rowcall, sqlite, per, expected):
    sqlite.execute("""
        CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT);
        INSERT INTO t VALUES (1, 'Ann'), (2, CAST(x'ff' AS TEXT)), (3, 'Cy')""")
    configure(rowcall, sqlite.url, {"file": {"folder": "out"}}, {"format": "avro", "per": per})
    rowcall("poll", expect=1)
    files = [io.BytesIO(file.read_bytes()) for file in (rowcall.folder / "out").glob("*.avro")]
    assert sorted([row["id"] for row in fastavro.reader(file)] for file in files) == expected
    assert "not UTF-8" in parked(rowcall)["id 2"]
