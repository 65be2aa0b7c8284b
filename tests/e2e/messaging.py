"""A source named `s` on a table named `t`, for the tests of formats and of the HTTP sink."""


def configure(rowcall, url, sink, message=None, *, table={}, **source):
    """A `query` or `events` among `source` takes the place of the table."""
    if not {"query", "events"} & set(source):
        source["table"] = {"name": "t", "watermark": "id", "start": "beginning"} | table
    if message:
        source["message"] = message
    rowcall.configure(
        {
            "databases": {"db": {"url": url}},
            "sinks": {"out": sink},
            "sources": {"s": {"database": "db", "every": "50ms", "to": "out"} | source},
        }
    )


def http(receiver, path="", **settings):
    return {"http": {"url": receiver.url + path} | settings}


def parked(rowcall):
    """The reason for each dead letter, by what it refers to, such as `id 7`."""
    letters = rowcall("dead-letters", "list", "s", "--json").json()
    return {letter["reference"]: letter["reason"] for letter in letters}


def said(rowcall, command, expect):
    result = rowcall(command, expect=expect)
    return result.stdout + result.stderr
