"""A source on the table `t` of one database, and an SQL sink into another, for the sink's tests."""

import pytest

from targets import TARGETS

KEY = "id integer NOT NULL PRIMARY KEY"


def into(*names):
    """Runs a test on these targets, or on all."""
    return pytest.mark.parametrize("site", names or list(TARGETS), indirect=True)


def following(name="t", **more):
    return {"table": {"name": name, "watermark": "n", "start": "beginning"} | more}


def configure(rowcall, source_url, sink_url, sink, source=None, **database):
    """With no `sink_url` both use one entry of `databases`."""
    databases = {"from": {"url": source_url} | database}
    if sink_url:
        databases["to"] = {"url": sink_url}
    rowcall.configure(
        {
            "databases": databases,
            "sinks": {"out": {"sql": {"database": "to" if sink_url else "from"} | sink}},
            "sources": {
                "s": {"database": "from", "every": "20ms", "to": "out"} | (source or following())
            },
        }
    )


def changes(pg, rows, columns="id integer, v text", **more):
    """Makes the table `t`, whose watermark `n` is no part of a record. Gives its source."""
    pg.execute(f"CREATE TABLE t (n serial PRIMARY KEY, {columns})")
    names = [column.split()[0] for column in columns.split(", ")]
    with pg.connect().connection.cursor().copy(f"COPY t ({', '.join(names)}) FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
    return following(columns=names) | more


def parked(rowcall):
    return rowcall("dead-letters", "list", "s", "--json").json()
