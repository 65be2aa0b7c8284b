"""One table, read by any kind of source into exactly-once Kafka sinks."""

import shutil
import threading

from harness import Reply, wait_until

PATIENCE = 90
KINDS = {
    "table": {"table": {"name": "t", "watermark": "id", "start": "beginning"}},
    "times": {"table": {"name": "t", "watermark": "at", "start": "beginning"}},
    "query": {
        "query": {
            "poll": "SELECT id, body FROM t WHERE NOT done ORDER BY id",
            "after_row": "UPDATE t SET done = true WHERE id IN (:id)",
        }
    },
    "events": {"events": {"table": "events", "objects": {"T": {"table": "t"}}}},
}


def row_of(message):
    return message.get("data", message)


class Pipeline:
    """The source `s` sends to the sink `out`, and to `gate`, an ordinary sink. While that is shut,
    Kafka commits but neither the position nor the marks move, so a kill falls between the two."""

    def __init__(self, rowcall, pg, kafka, receiver):
        self.rowcall, self.pg, self.kafka = rowcall, pg, kafka
        self.topic = kafka.create_topic()
        self.gate = threading.Event()
        self.gate.set()
        receiver.respond = lambda _: self.gate.wait(PATIENCE) and Reply()
        self.sinks = {"out": self.sink(self.topic), "gate": {"http": {"url": receiver.url}}}
        pg.execute("""
            CREATE TABLE t (id bigserial PRIMARY KEY, body text, done boolean DEFAULT false,
                            at timestamptz NOT NULL DEFAULT now())""")

    def sink(self, topic, **settings):
        kafka = {"brokers": self.kafka.brokers, "topic": topic, "exactly_once": True}
        return {"kafka": kafka | settings}

    def config(self, kind, *, name="s", **settings):
        source = {"database": "db", "every": "50ms", "to": list(self.sinks)}
        return {
            "databases": {"db": {"url": self.pg.url}},
            "sinks": self.sinks,
            "sources": {name: source | KINDS[kind] | settings},
        }

    def configure(self, kind, **settings):
        self.rowcall.configure(self.config(kind, **settings))
        if kind == "events" and not self.pg.value("SELECT to_regclass('events')"):
            self.pg.execute(self.rowcall("triggers", "s").stdout)

    def add(self, *bodies):
        self.pg.execute("INSERT INTO t (body) SELECT unnest(%s::text[])", [list(bodies)])

    def messages(self, topic=None):
        return [record.json() for record in self.kafka.read(topic or self.topic)]

    def bodies(self, topic=None):
        return [row_of(message)["body"] for message in self.messages(topic)]

    def await_messages(self, count, topic=None):
        wait_until(lambda: len(self.messages(topic)) >= count, PATIENCE, f"{count} messages")

    def await_error(self, text, rowcall=None):
        def error():
            return (rowcall or self.rowcall).status()["sources"][0]["error"] or ""

        wait_until(lambda: text in error(), PATIENCE, repr(text))

    def crash_after(self, messages, *command):
        """Kills a command once Kafka has committed so many messages in all."""
        self.gate.clear()
        running = self.rowcall.start(*command)
        self.await_messages(messages)
        running.kill()
        self.gate.set()

    def letters(self):
        return self.rowcall("dead-letters", "list", "s", "--json").json()

    def lose_state(self):
        shutil.rmtree(self.rowcall.folder / "state")

    def copy_state(self, source, target):
        folder = self.rowcall.folder
        shutil.rmtree(folder / target, ignore_errors=True)
        shutil.copytree(folder / source, folder / target, ignore=shutil.ignore_patterns("*.sock"))
