"""A table whose rows go into one sink, for the tests of sinks."""

from harness import wait_until


class Outbox:
    def __init__(self, sqlite, rowcall):
        self.sqlite, self.rowcall = sqlite, rowcall
        #: Those that sinks name may be added.
        self.databases = {"db": {"url": sqlite.url}}
        sqlite.execute("""
            CREATE TABLE outbox (
                id INTEGER PRIMARY KEY, tenant TEXT DEFAULT 'one', label TEXT, body BLOB)""")

    def add(self, bodies, labels=None):
        """Gives `bodies` back."""
        rows = zip(bodies, labels or ["plain"] * len(bodies), strict=True)
        with self.sqlite.begin() as session:
            session.execute_many("INSERT INTO outbox (body, label) VALUES (%s, %s)", rows)
            session.commit()
        return bodies

    def send_to(self, sink, message={"column": "body"}, **source):
        self.send_to_all({"out": sink}, message, **source)

    def send_to_all(self, sinks, message={"column": "body"}, **source):
        table = {"name": "outbox", "watermark": "id", "start": "beginning"}
        own = {"database": "db", "every": "50ms", "table": table, "to": list(sinks)}
        self.rowcall.configure(
            {
                "databases": self.databases,
                "sinks": sinks,
                "sources": {"outbox": own | ({"message": message} if message else {}) | source},
            }
        )

    def poll(self, expect=0):
        return self.rowcall.start("poll").wait(expect, timeout=120)

    def check(self, expect=0):
        """All that `check` says."""
        result = self.rowcall("check", expect=expect)
        return result.stdout + result.stderr

    def wait_for_error(self, text="Sink 'out'"):
        """Gives the source's status once its error holds `text`."""

        def status():
            found = self.rowcall.status("outbox")
            return found if text in (found["error"] or "") else None

        return wait_until(status, 90, f"{text!r} in the status")

    def wait_until_read(self):
        """Until the sink has settled every row, and the source has no complaint."""
        last = str(self.sqlite.value("SELECT max(id) FROM outbox"))

        def read():
            status = self.rowcall.status("outbox")
            return str(status["read_up_to"]) == last and not status["error"]

        wait_until(read, 120, f"row {last} to be read")

    def parked(self):
        """The reasons, in order."""
        letters = self.rowcall("dead-letters", "list", "outbox", "--json").json()
        return [letter["reason"] for letter in letters]


def numbered(start, end, size=0):
    """Different bodies, each a line of JSON."""
    return [f'{{"n":"{number:06}{"." * size}"}}'.encode() for number in range(start, end)]
