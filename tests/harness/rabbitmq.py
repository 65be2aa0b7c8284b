import json
import subprocess
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pika

from harness.ports import HOST, reserve_port
from harness.server import Server
from harness.waiting import wait_until

_PROGRAMS = "/usr/lib/rabbitmq/bin"
#: Idle schedulers sleep rather than spin, and Erlang's own port stays on loopback.
_ERLANG = (
    "+sbwt none +sbwtdcpu none +sbwtdio none +S 2 +SDio 2 +P 65536 +Q 4096"
    " -kernel inet_dist_use_interface {127,0,0,1}"
)


@dataclass(frozen=True)
class Delivery:
    routing_key: str | bytes
    #: pika's BasicProperties.
    properties: Any
    body: bytes


class RabbitMq(Server):
    """One RabbitMQ node, read with pika. Its TLS port demands a client certificate, whose name is
    also a user for the EXTERNAL mechanism."""

    ready_text = "Server startup complete"
    user = "rowcall"
    password = "rabbit-secret"
    #: Has the same password. May publish only to `amq.topic`, with keys that start with `open.`.
    limited_user = "limited"
    max_message_size = 4 << 20

    def __init__(self) -> None:
        super().__init__()
        self.port, self.tls_port = reserve_port(), reserve_port()
        self.url = self.url_for()
        self._node_port, self._mapper_port = reserve_port(), reserve_port()
        self._mapper: subprocess.Popen[bytes] | None = None

    def url_for(self, *, port: int | None = None, password: str = password) -> str:
        return f"amqp://{self.user}:{password}@{HOST}:{port or self.port}"

    @contextmanager
    def channel(self) -> Iterator[Any]:
        with pika.BlockingConnection(pika.URLParameters(self.url)) as connection:
            yield connection.channel()

    def create_queue(self, arguments: Mapping[str, object] = {}, *, name: str | None = None) -> str:
        """Returns the name of a durable queue, which is a new one unless `name` is given."""
        name = name or f"queue-{uuid.uuid4().hex[:12]}"
        with self.channel() as channel:
            channel.queue_declare(name, durable=True, arguments=dict(arguments))
        return name

    def bind(self, queue: str, exchange: str, pattern: str = "#") -> None:
        """Makes the exchange, of the type `topic`, if need be."""
        with self.channel() as channel:
            channel.exchange_declare(exchange, "topic", durable=True)
            channel.queue_bind(queue, exchange, pattern)

    def count(self, queue: str) -> int:
        with self.channel() as channel:
            return int(channel.queue_declare(queue, passive=True).method.message_count)

    def take(self, queue: str) -> list[Delivery]:
        """Removes and returns what the queue holds now, which may be up to 65,535 messages."""
        taken = []
        with self.channel() as channel:
            count = channel.queue_declare(queue, passive=True).method.message_count
            # It is given no more than it keeps, since a quorum queue reorders what is handed back.
            channel.basic_qos(prefetch_count=count)
            for method, properties, body in channel.consume(queue) if count else []:
                taken.append(Delivery(method.routing_key, properties, body))
                if len(taken) == count:
                    channel.cancel()
                    channel.basic_ack(method.delivery_tag, multiple=True)
                    break
        return taken

    def save_declarations(self) -> None:
        """Without this, a broker that is killed may forget a queue that has just been declared."""
        self._run(f"{_PROGRAMS}/rabbitmqctl", "eval", "ok = mnesia:sync_log().")

    @contextmanager
    def out_of_memory(self) -> Iterator[None]:
        """Raises the alarm on which the broker blocks its publishers."""
        self._run(f"{_PROGRAMS}/rabbitmqctl", "set_vm_memory_high_watermark", 0)
        try:
            yield
        finally:
            self._run(f"{_PROGRAMS}/rabbitmqctl", "set_vm_memory_high_watermark", 0.4)

    def _create(self) -> None:
        settings = {
            "listeners.tcp.1": f"{HOST}:{self.port}",
            "listeners.ssl.1": f"{HOST}:{self.tls_port}",
            "ssl_options.cacertfile": self.ca_file,
            "ssl_options.certfile": self.certificates.server_file,
            "ssl_options.keyfile": self.certificates.server_key_file,
            "ssl_options.verify": "verify_peer",
            "ssl_options.fail_if_no_peer_cert": "true",
            "ssl_cert_login_from": "common_name",
            "auth_mechanisms.1": "PLAIN",
            "auth_mechanisms.2": "EXTERNAL",
            "max_message_size": self.max_message_size,
            "load_definitions": self.folder / "definitions.json",
        }
        (self.folder / "rabbitmq.conf").write_text(
            "".join(f"{name} = {value}\n" for name, value in settings.items())
        )
        (self.folder / "definitions.json").write_text(json.dumps(self._definitions()))
        (self.folder / "plugins").write_text("[rabbitmq_auth_mechanism_ssl].\n")
        # Erlang would start its port mapper as a daemon, unless it finds one.
        self._mapper = self._spawn(["epmd"])
        names = ["epmd", "-port", str(self._mapper_port), "-names"]
        wait_until(lambda: subprocess.run(names, capture_output=True).returncode == 0, what="epmd")
        self.start()

    def _definitions(self) -> dict[str, object]:
        users = [self.user, self.limited_user, "client"]
        everything = {"vhost": "/", "configure": ".*", "write": ".*", "read": ".*"}
        limited = {"user": self.limited_user, "vhost": "/", "read": ""}
        return {
            "vhosts": [{"name": "/"}],
            "users": [{"name": name, "password": self.password, "tags": ""} for name in users],
            "permissions": [
                {"user": self.user, **everything},
                {"user": "client", **everything},
                {**limited, "configure": "", "write": r"^amq\.topic$"},
            ],
            "topic_permissions": [{**limited, "exchange": "amq.topic", "write": r"^open\."}],
        }

    def _command(self) -> Sequence[object]:
        return [f"{_PROGRAMS}/rabbitmq-server"]

    def _environment(self) -> dict[str, str]:
        own = {
            "NODENAME": "rabbit@localhost",
            "DIST_PORT": self._node_port,
            "CONF_ENV_FILE": self.folder / "none.conf",
            "CONFIG_FILE": self.folder / "rabbitmq.conf",
            "ADVANCED_CONFIG_FILE": self.folder / "none.config",
            "ENABLED_PLUGINS_FILE": self.folder / "plugins",
            "MNESIA_BASE": self.folder / "data",
            "LOG_BASE": self.folder,
            "LOGS": "-",
            "SERVER_ERL_ARGS": _ERLANG,
            "CTL_ERL_ARGS": _ERLANG,
        }
        return {
            **super()._environment(),
            **{f"RABBITMQ_{name}": str(value) for name, value in own.items()},
            "HOME": str(self.folder),
            "ERL_EPMD_ADDRESS": HOST,
            "ERL_EPMD_PORT": str(self._mapper_port),
            # The script then becomes the node, rather than its parent, so signals reach it.
            "RUNNING_UNDER_SYSTEMD": "true",
        }

    def _discard(self) -> None:
        super()._discard()
        if self._mapper:
            self._mapper.kill()
            self._mapper.wait()
