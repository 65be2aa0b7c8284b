"""The limits on what comes from a database, a flow or an HTTP server."""

import socket
from contextlib import suppress

import pytest

import shop
from caps import cap
from harness import HOST, Reply
from harness.listener import Listener
from limits import KB, MB, TRIES_LARGE, Limit, each
from tables import series

TWO_EMPTY_ROWS = '[{"id":1,"v":""},{"id":2,"v":""}]'


def text(size):
    return f"printf('%.*c', {size}, 'x')"


def rows(value="1", count=1, **settings):
    """A table source whose rows have an `id` and a `v`."""
    select = f"SELECT id, {value} AS v FROM t WHERE id <= {count}"
    table = {"select": select, "watermark": "id", "key": "id", "start": "beginning"}
    return {"table": table, **settings}


def script(lua, count=1, **limits):
    """Its results go no further, so that no limit on messages is met."""
    return rows(count=count, flow=[{"script": lua, **limits}, {"filter": "false"}])


def children(size):
    child = {"table": "big", "match": {"id": "id"}, "single": True, "columns": "v"}
    source = rows(before=f"DELETE FROM big; INSERT INTO big VALUES (1, {text(size)})")
    source["table"]["children"] = {"c": child}
    return source


def tied(megabytes):
    alike = f"SELECT 1, {text(MB)} FROM t LIMIT {megabytes}"
    return {
        "before": f"DELETE FROM big; INSERT INTO big {alike}",
        "table": {"name": "big", "watermark": "id", "start": "beginning"},
        "flow": [{"filter": "false"}],
    }


def looked_up(size, count=1):
    sql = f"SELECT {text(size // count)} AS w FROM t WHERE id <= {count} AND :id = 1"
    return rows(flow=[{"lookup": {"sql": sql, "into": "l", "many": True}}, {"filter": "false"}])


LIMITS = [
    Limit(
        "message",
        64 * MB,
        lambda n: rows(f"zeroblob({n})", message={"column": "v"}),
        "the limit is 64 MB",
        megabytes=600,
    ),
    Limit(
        "message of a poll",
        64 * MB,
        lambda n: rows(
            text(f"iif(id = 1, 1, {n - 1 - len(TWO_EMPTY_ROWS)})"),
            2,
            message={"per": "poll"},
        ),
        "larger than the limit of 64 MB",
        megabytes=600,
        large=True,
    ),
    Limit("children", 16 * MB, children, "larger than max_size", margin=100),
    Limit("rows that share a watermark", 64, tied, "More than 64 MB", margin=1, large=True),
    Limit(
        "poll that is held whole",
        256,
        lambda n: {
            "query": {
                "poll": f"SELECT {text(MB)} AS v FROM t WHERE id <= {n}",
                "after_poll": "DELETE FROM big",
            },
            "flow": [{"filter": "false"}],
        },
        "more than 256 MB",
        margin=1,
        megabytes=800,
        large=True,
    ),
    Limit(
        "result of a record",
        64 * MB,
        lambda n: script(f"return {{v = ('x'):rep({n})}}", memory_limit="200MB"),
        "larger than 64 MB",
        margin=100,
        megabytes=600,
    ),
    Limit(
        "results of a page",
        512 * MB,
        lambda n: script(f"return {{v = ('x'):rep({-(-n // 64)})}}", 64),
        "larger than 512 MB",
        margin=64 * KB,
        megabytes=2000,
        large=True,
    ),
    Limit(
        "nesting of a result",
        100,
        lambda n: script(f"local t = 1 for i = 1, {n} do t = {{t}} end return {{v = t}}"),
        "nested more than 100 deep",
        far=100_000,
    ),
    Limit(
        "digits",
        1000,
        lambda n: script(f"return {{v = tonumber(('9'):rep({n - 1})) * 9}}"),
        "more than 1000 digits",
        far=1_000_000,
    ),
    Limit(
        "fields",
        2000,
        lambda n: script(f"local t = {{}} for i = 1, {n} do t['f' .. i] = 1 end return t"),
        "more than 2,000 different fields",
        far=50_000,
    ),
    Limit(
        "Lua's memory",
        4 * MB,
        lambda n: script(f"return {{v = #('x'):rep({n // 2})}}", memory_limit="4MB"),
        "memory_limit of 4 MB",
        margin=256 * KB,
        far=2**40 // 1024,
    ),
    Limit(
        "captures",
        32,
        lambda n: script(f"return {{v = ('a'):find(('()'):rep({n}))}}"),
        "too many captures",
    ),
    Limit(
        "repeats in a pattern",
        200,
        lambda n: script(f"return {{v = ('a'):rep({n}):find(('a?'):rep({n}))}}"),
        "too complex",
        far=100_000,
    ),
    Limit("rows of a lookup", 10_000, lambda n: looked_up(n, n), "more than 10,000 rows"),
]


def create(sqlite):
    sqlite.execute(f"""
        CREATE TABLE t (id integer PRIMARY KEY);
        CREATE TABLE big (id integer, v text);
        {series(1, 10_001)} INSERT INTO t SELECT n FROM s""")


def configure(rowcall, sqlite, settings):
    if before := settings.pop("before", None):
        sqlite.execute(before)
    config = shop.config(sqlite)
    config["sources"]["orders"] = {"database": "shop", "to": "out", **settings}
    rowcall.configure(config)


@each(LIMITS)
def test_a_limit_holds_at_its_edge(rowcall, sqlite, limit):
    def run(settings):
        configure(rowcall, sqlite, settings)
        return rowcall("preview", "orders", "-n", 1000, expect=None, timeout=250)

    create(sqlite)
    limit.attempt(rowcall, run)


@each([Limit("answer", MB, lambda n: b"x" * n, "larger than 1 MB", far=50 * MB)])
def test_a_calls_answer(rowcall, sqlite, receiver, limit):
    def run(body):
        receiver.script(Reply(body=body))
        return rowcall("preview", "orders", expect=None)

    shop.create(sqlite, 1)
    rowcall.configure(shop.config(sqlite, flow=[{"call": {"url": receiver.url, "into": "a"}}]))
    limit.attempt(rowcall, run)


def padded(json):
    return lambda size: json.ljust(size)


@each([Limit("registry", 16 * MB, padded(b'{"id": 1}'), "larger than 16 MB")])
def test_a_schema_registrys_answer(rowcall, sqlite, receiver, limit):
    def run(body):
        shop.add(sqlite)
        receiver.respond = lambda _: Reply(body=body)
        return rowcall("poll", expect=None)

    shop.create(sqlite)
    message = {"format": "avro", "avro": {"registry": {"url": receiver.url}}}
    rowcall.configure(shop.config(sqlite, {"out": {"file": {"folder": "out"}}}, message=message))
    limit.attempt(rowcall, run)
    assert shop.letters(rowcall) == []


@each([Limit("token", MB, padded(b'{"access_token": "t"}'), "larger than 1 MB", far=50 * MB)])
def test_an_oauth2_servers_answer(rowcall, sqlite, receiver, limit):
    def run(body):
        shop.add(sqlite)
        receiver.respond = lambda request: Reply(body=body if request.path == "/token" else b"")
        return rowcall("poll", expect=None)

    shop.create(sqlite)
    oauth2 = {"token_url": receiver.url + "/token", "client_id": "a", "client_secret": "b"}
    sink = {"http": {"url": receiver.url, "oauth2": oauth2}}
    rowcall.configure(shop.config(sqlite, {"out": sink}))
    limit.attempt(rowcall, run)
    assert shop.letters(rowcall) == []


def test_a_sinks_answer_is_read_up_to_64_kb(rowcall, sqlite, receiver):
    cap(rowcall)
    shop.create(sqlite, 4)
    rowcall.configure(shop.config(sqlite, {"out": {"http": {"url": receiver.url}}}))
    receiver.script(*(Reply(body=b"x" * size) for size in (64 * KB, 64 * KB + 1, 50 * MB)))
    rowcall("poll")
    # To leave the rest unread, it must hang up.
    first, second, third, fourth = (request.connection for request in receiver.requests)
    assert first == second != third != fourth


class Endless(Listener):
    """Answers with `start`, and then with 100 MB of `more` or until its client hangs up."""

    def __init__(self, start, more):
        super().__init__()
        self.opening, self.more = start, more * (MB // len(more))
        self.got_to_its_end = False

    def _serve(self, connection, number):
        connection.recv(1 << 16)
        with suppress(OSError):
            connection.sendall(self.opening)
            for _ in range(100):
                connection.sendall(self.more)
            self.got_to_its_end = True
            connection.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize(
    ("start", "more"),
    [
        (b"HTTP/1.1 200 OK\r\n\r\n", b"x"),
        (b"HTTP/1.1 200 OK\r\n", b"X-More: " + b"x" * 1000 + b"\r\n"),
        (b"HTTP/1.1 200 OK\r\nX-Long: ", b"x"),
    ],
    ids=["body", "headers", "header"],
)
def test_an_endless_answer_is_cut_off(rowcall, sqlite, start, more):
    shop.create(sqlite, 1)
    cap(rowcall)
    with Endless(start, more) as server:
        call = {"url": f"http://{HOST}:{server.port}", "into": "a"}
        rowcall.configure(shop.config(sqlite, flow=[{"call": call}]))
        assert f"{HOST}:{server.port}" in rowcall("preview", "orders", expect=1).stderr
        assert not server.got_to_its_end


@pytest.mark.parametrize("carrier", [{"key": "label"}, {"headers": {"h": "label"}}], ids=str)
def test_a_head_of_48_kb_is_sent_and_a_longer_one_parks_its_row(outbox, receiver, carrier):
    cap(outbox.rowcall)
    # The rest of the URL and rowcall's own headers count too.
    outbox.add([b"1", b"2", b"3"], ["h" * (48 * KB - 300), "h" * 48 * KB, "h" * 2 * MB])
    outbox.send_to({"http": {"url": receiver.url + "/{key}"}}, {"column": "body"} | carrier)
    outbox.poll(expect=1)
    assert [request.body for request in receiver.requests] == [b"1"]
    assert ["longer than 48 kB" in reason for reason in outbox.parked()] == [True, True]


def test_a_subject_of_1000_bytes_is_sent_and_a_longer_one_parks_its_row(outbox, nats):
    cap(outbox.rowcall)
    stream = nats.create_stream()
    subjects = [f"{stream}.".ljust(size, "s") for size in (1000, 1001)]
    outbox.add([b"1", b"2"], subjects)
    outbox.send_to({"nats": {"url": nats.url}}, {"column": "body", "topic": "label"})
    outbox.poll(expect=1)
    assert [message.subject for message in nats.read(stream)] == subjects[:1]
    [reason] = outbox.parked()
    assert "subject" in reason


def test_a_dead_letter_keeps_a_row_of_up_to_1_mb(rowcall, sqlite):
    cap(rowcall)
    shop.create(sqlite)
    for size in (MB - KB, MB + 1):
        shop.add(sqlite, item=text(size))
    rowcall.configure(shop.config(sqlite, flow=[{"filter": "error('no')"}]))
    rowcall("poll", expect=1)
    kept, referred_to = shop.letters(rowcall)
    assert len(kept["row"]["item"]) == MB - KB
    assert (referred_to["reference"], referred_to["row"]) == ("id 2", None)


def test_a_list_is_split_at_the_servers_number_of_parameters(rowcall, pg):
    cap(rowcall)
    shop.create(pg)
    pg.execute("CREATE TABLE marks (size integer)")
    mark = """
        WITH gone AS (DELETE FROM orders WHERE id IN (:id) RETURNING 1)
        INSERT INTO marks SELECT count(*) FROM gone"""
    config = shop.config(pg, database={"url": pg.url})
    query = {"poll": "SELECT id FROM orders LIMIT 9000", "after_poll": mark}
    config["sources"]["orders"] = {"database": "shop", "to": "out", "query": query}
    rowcall.configure(config)
    for count in (7498, 7499):
        shop.add(pg, count)
        rowcall("poll")
    assert sum(pg.column("SELECT size FROM marks")) == len(shop.ids(rowcall)) == 7498 + 7499


if TRIES_LARGE:

    def test_a_pattern_matches_ten_thousand_tables_and_no_more(rowcall, sqlite):
        cap(rowcall, 2000, 60)
        made = (f"CREATE TABLE p{n} (id integer PRIMARY KEY);" for n in range(10_000))
        sqlite.connect().connection.executescript(f"BEGIN; {''.join(made)} COMMIT")
        config = shop.config(sqlite)
        config["sources"]["orders"]["table"] = {"pattern": "p*", "watermark": "id", "start": "now"}
        rowcall.configure(config)
        rowcall("preview", "orders.p9999", timeout=250)
        sqlite.execute("CREATE TABLE past (id integer PRIMARY KEY)")
        assert "more than 10,000 tables" in rowcall("check", expect=1).stdout

    def test_a_gigabyte_is_the_most_of_a_result_that_is_held(rowcall, sqlite):
        cap(rowcall, 4500, 60)
        create(sqlite)
        configure(rowcall, sqlite, looked_up(1025 * MB, 1025))
        refusal = rowcall("preview", "orders", expect=1, timeout=250).stderr
        assert "The result of a query is larger than 1 GB" in refusal
