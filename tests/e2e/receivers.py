"""The far end of each kind of sink, read by a client of its own, with that sink's quirks."""

import fcntl
import os
from contextlib import contextmanager
from dataclasses import dataclass

from harness import OWNER, Reply

WRONG_PASSWORD = "hush-hush"


@dataclass(frozen=True)
class Arrival:
    body: bytes
    #: None where the sink has no place for them.
    id: str | None = None
    label: bytes | None = None


class Receiver:
    #: The sink's settings.
    sink: dict
    #: How the rows of the table `outbox` become messages.
    message = {"column": "body", "key": "tenant", "headers": {"label": "label"}}  # noqa: RUF012
    has_ids = True
    has_labels = True
    #: `check` can tell wrong credentials without sending a message.
    check_logs_in = True
    #: A message that is sent again does not arrive again.
    drops_repeats = False
    #: A label that holds one of these is parked.
    unfit_in_labels = ""
    #: Whether a body must be `json`, or one `line`, or may be any `bytes`.
    bodies = "bytes"
    #: The body of a message that it never takes.
    bad_body = b"x" * 300_000
    #: Enough to keep it busy for a moment.
    backlog = 3000

    def __init__(self, fixture):
        """`fixture` gives pytest's fixtures by name."""
        self.fixture = fixture

    def arrived(self):
        raise NotImplementedError

    def with_settings(self, **changes):
        [(kind, settings)] = self.sink.items()
        return {kind: settings | changes}


class BehindAProxy(Receiver):
    @contextmanager
    def outage(self):
        self.proxy.stop()
        yield
        self.proxy.start()


class Kafka(Receiver):
    def __init__(self, fixture):
        self.kafka = fixture("kafka")
        self.topic = self.kafka.create_topic(config={"max.message.bytes": 200_000})
        self.sink = {"kafka": {"brokers": self.kafka.brokers, "topic": self.topic}}

    def arrived(self):
        return [
            Arrival(
                record.value, record.headers["rowcall-id"].decode(), record.headers.get("label")
            )
            for record in self.kafka.read(self.topic)
        ]

    @contextmanager
    def outage(self):
        self.kafka.kill()
        yield
        self.kafka.start()

    def wrong_login(self):
        sasl = {"mechanism": "PLAIN", "user": self.kafka.user, "password": WRONG_PASSWORD}
        return self.with_settings(brokers=self.kafka.listeners["SASL_PLAINTEXT"], sasl=sasl)

    @contextmanager
    def missing_destination(self):
        self.topic += "-later"
        yield self.with_settings(topic=self.topic), self.topic
        self.kafka.create_topic(name=self.topic)


class KafkaExactlyOnce(Kafka):
    drops_repeats = True

    def __init__(self, fixture):
        super().__init__(fixture)
        self.sink = self.with_settings(exactly_once=True)


class Broker(BehindAProxy):
    #: Each has a key of its own, so that many are in the air at once.
    message = Receiver.message | {"key": "id"}


class RabbitMq(Broker):
    def __init__(self, fixture):
        self.broker = fixture("rabbitmq")
        self.proxy = fixture("proxy")(self.broker.port)
        self.queue = self.broker.create_queue()
        self.bad_body = b"x" * (self.broker.max_message_size + 1)
        url = self.broker.url_for(port=self.proxy.port)
        self.sink = {"rabbitmq": {"url": url, "routing_key": self.queue}}
        self.taken = []

    def arrived(self):
        self.taken += self.broker.take(self.queue)
        return [_with_headers(each.body, each.properties.headers) for each in self.taken]

    def wrong_login(self):
        return self.with_settings(url=self.broker.url_for(password=WRONG_PASSWORD))

    @contextmanager
    def missing_destination(self):
        exchange = f"before-{self.queue}"
        yield self.with_settings(exchange=exchange), exchange
        self.broker.bind(self.queue, exchange)


class Nats(Broker):
    drops_repeats = True
    unfit_in_labels = "\r\n\0"

    def __init__(self, fixture):
        self.server = fixture("nats")
        self.proxy = fixture("proxy")(self.server.port)
        self.stream = self.server.create_stream(max_msg_size=200_000)
        url = self.server.url_for(port=self.proxy.port)
        self.sink = {"nats": {"url": url, "subject": self.stream}}

    def arrived(self):
        return [_with_headers(each.body, each.headers) for each in self.server.read(self.stream)]

    def wrong_login(self):
        return self.with_settings(url=self.server.url_for(password=WRONG_PASSWORD))

    @contextmanager
    def missing_destination(self):
        self.stream = "later"
        yield self.with_settings(subject="later"), "no stream"
        self.server.create_stream(name="later")


class Http(BehindAProxy):
    unfit_in_labels = "\r\n\0"
    check_logs_in = False
    bad_body = b'"unwelcome"'
    backlog = 300

    def __init__(self, fixture):
        self.proxy = fixture("receiver")
        self.proxy.respond = self.respond
        self.paths = {"/in"}
        self.taken = []
        self.sink = {"http": {"url": f"{self.proxy.url}/in", "token": "right"}}

    def respond(self, request):
        if request.headers["Authorization"] != "Bearer right":
            return Reply(401)
        if request.path not in self.paths:
            return Reply(404)
        if self.bad_body in request.body:
            return Reply(422)
        self.taken += self.unpack(request)
        return Reply()

    def unpack(self, request):
        label = request.headers["label"]
        return [Arrival(request.body, request.headers["rowcall-id"], label.encode("latin-1"))]

    def arrived(self):
        return list(self.taken)

    def wrong_login(self):
        return self.with_settings(token=WRONG_PASSWORD)

    @contextmanager
    def missing_destination(self):
        yield self.with_settings(url=f"{self.proxy.url}/later"), "404"
        self.paths.add("/later")


class HttpInBatches(Http):
    #: A batch has one id, of all its messages.
    has_ids = False
    bodies = "json"
    backlog = 3000

    def __init__(self, fixture):
        super().__init__(fixture)
        self.sink = self.with_settings(batch={"format": "json-lines"})

    def unpack(self, request):
        label = request.headers["label"].encode("latin-1")
        return [Arrival(line.body, label=label) for line in _lines(request.body)]


class Sql(BehindAProxy):
    #: It writes the records, so a label is a column.
    message = None
    has_ids = False
    unfit_in_labels = "\0"

    def __init__(self, fixture):
        self.pg = fixture("pg")
        self.proxy = fixture("proxy")(self.pg.server.port)
        self.databases = fixture("outbox").databases
        self.databases["far"] = {"url": self.pg.url_for(OWNER, port=self.proxy.port)}
        self.table = "arrivals"
        self.create_table()
        columns = {"body": "body", "label": "label"}
        self.sink = {"sql": {"database": "far", "table": self.table, "columns": columns}}

    def create_table(self):
        self.pg.execute(f"""
            CREATE TABLE {self.table} (
                n serial, body bytea CHECK (length(body) < 200000), label text)""")

    def arrived(self):
        rows = self.pg.query(f"SELECT body, label FROM {self.table} ORDER BY n")
        return [Arrival(bytes(body), label=label.encode()) for body, label in rows]

    def wrong_login(self):
        self.databases["wrong"] = {"url": self.pg.url_for(OWNER), "password": WRONG_PASSWORD}
        return self.with_settings(database="wrong")

    @contextmanager
    def missing_destination(self):
        self.table = "later"
        yield self.with_settings(table="later"), "later"
        self.create_table()


class SqlExactlyOnce(Sql):
    drops_repeats = True

    def __init__(self, fixture):
        super().__init__(fixture)
        self.sink = self.with_settings(exactly_once=True)


class OnDisk(Receiver):
    message = {"column": "body", "key": "label"}  # noqa: RUF012
    has_labels = False

    def __init__(self, fixture):
        self.rowcall = fixture("rowcall")
        self.folder = self.rowcall.folder / "far"
        self.folder.mkdir()

    @contextmanager
    def outage(self):
        """Another writer holds the lock."""
        descriptor = os.open(self.place, os.O_RDONLY)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
        os.close(descriptor)

    @contextmanager
    def missing_destination(self):
        """A missing folder is made, so a file stands in its way."""
        self.folder.rmdir()
        self.folder.touch()
        yield self.sink, "Not a directory"
        self.folder.unlink()


class File(OnDisk):
    has_ids = False
    bodies = "line"
    bad_body = b"two\nlines"

    def __init__(self, fixture):
        super().__init__(fixture)
        self.place = self.folder / "out.txt"
        self.sink = {"file": {"path": self.place}}

    def arrived(self):
        try:
            return _lines(b"".join(file.read_bytes() for file in sorted(self.folder.glob("out*"))))
        except FileNotFoundError:  # It has just been rotated.
            return self.arrived()


class RotatingFile(File):
    #: It takes the lock as a plain file does.
    outage = None

    def __init__(self, fixture):
        super().__init__(fixture)
        self.sink = self.with_settings(rotate={"size": "4kB"})


class Folder(OnDisk):
    drops_repeats = True
    bad_body = None
    backlog = 300

    def __init__(self, fixture):
        super().__init__(fixture)
        self.place = self.folder
        self.sink = {"file": {"folder": self.place}}

    def arrived(self):
        files = sorted(self.folder.glob("[0-9]*"))
        return [Arrival(file.read_bytes(), file.stem.split("-")[1]) for file in files]


class Stdout(Receiver):
    sink = {"stdout": {}}  # noqa: RUF012
    has_ids = has_labels = False
    bodies = "line"
    bad_body = b"two\nlines"

    def arrived(self):
        commands = self.fixture("rowcall").started
        return _lines("".join(each.stdout for each in commands).encode(errors="surrogateescape"))


def _lines(text):
    return [Arrival(line) for line in text.split(b"\n")[:-1]]


def _with_headers(body, headers):
    return Arrival(body, headers["rowcall-id"], headers["label"].encode())


RECEIVERS = {
    "kafka": Kafka,
    "kafka-exactly-once": KafkaExactlyOnce,
    "rabbitmq": RabbitMq,
    "nats": Nats,
    "http": Http,
    "http-batches": HttpInBatches,
    "sql": Sql,
    "sql-exactly-once": SqlExactlyOnce,
    "file": File,
    "file-rotating": RotatingFile,
    "folder": Folder,
    "stdout": Stdout,
}
