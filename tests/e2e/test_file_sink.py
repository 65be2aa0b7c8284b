import subprocess

import pytest


@pytest.fixture
def send_to(sqlite, rowcall):
    """`send_to(sink)` sends the `body` column of the table `outbox` there."""
    sqlite.execute("CREATE TABLE outbox (id INTEGER PRIMARY KEY, body TEXT)")

    def configure(sink):
        rowcall.configure(f"""
            databases: {{db: {{url: "{sqlite.url}"}}}}
            sinks: {{out: {sink}}}
            sources:
              outbox:
                database: db
                every: 50ms
                table: {{name: outbox, watermark: id, start: beginning}}
                message: {{column: body}}
                to: out
            """)

    return configure


def add(sqlite, *bodies):
    sqlite.execute_many("INSERT INTO outbox (body) VALUES (%s)", [(body,) for body in bodies])


def add_numbered(sqlite, count):
    sqlite.execute(
        """WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %s)
           INSERT INTO outbox (body) SELECT i || ' ' || hex(zeroblob(50)) FROM n""",
        [count],
    )
    return [body.encode() for body in sqlite.column("SELECT body FROM outbox ORDER BY id")]


def test_lines_are_byte_for_byte_and_one_with_a_line_feed_is_parked(send_to, sqlite, rowcall):
    send_to("{file: {path: new/out.hl7}}")
    add(sqlite, "MSH|Zoë\rPID|1\r", "two\nlines", "last")
    rowcall("check")
    assert not (rowcall.folder / "new").exists()

    rowcall("poll", expect=1)
    assert (rowcall.folder / "new/out.hl7").read_bytes() == "MSH|Zoë\rPID|1\r\nlast\n".encode()
    [letter] = rowcall("dead-letters", "list", "outbox", "--json").json()
    assert "`folder:`" in letter["reason"]


def test_a_stop_while_standard_output_is_full_loses_and_repeats_nothing(send_to, sqlite, rowcall):
    send_to("{stdout: {}}")
    bodies = add_numbered(sqlite, 5000)
    with subprocess.Popen(
        [rowcall.binary, "run"], cwd=rowcall.folder, env=rowcall.env, stdout=subprocess.PIPE
    ) as running:
        try:
            first = running.stdout.readline()
            running.terminate()
            assert running.wait(60) == 0
        finally:
            running.kill()
        before = first + running.stdout.read()

    after = rowcall("poll").stdout.encode()
    assert after
    assert (before + after).splitlines() == bodies
