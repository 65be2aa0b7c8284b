"""Real servers on loopback, and a way to run rowcall against them.

Nothing here needs pytest. Each server is a context manager: entering starts it, and leaving stops
it and removes its files.
"""

from harness.certificates import Certificates
from harness.database import Database, Session
from harness.exact_json import lines, parse_json
from harness.http_receiver import HttpReceiver, Reply, Request
from harness.kafka import Kafka, Record
from harness.mariadb import WATCHER, Mariadb, MariadbDatabase, MariadbReplica, MariadbSession
from harness.nats import Nats
from harness.pgbouncer import PgBouncer
from harness.ports import HOST, reserve_port
from harness.postgres import OWNER, READER, Login, Postgres, PostgresDatabase, Standby
from harness.proxy import Proxy
from harness.rabbitmq import RabbitMq
from harness.rowcall import Background, Result, Rowcall
from harness.sqlite import SqliteDatabase
from harness.waiting import wait_until

__all__ = [
    "HOST",
    "OWNER",
    "READER",
    "WATCHER",
    "Background",
    "Certificates",
    "Database",
    "HttpReceiver",
    "Kafka",
    "Login",
    "Mariadb",
    "MariadbDatabase",
    "MariadbReplica",
    "MariadbSession",
    "Nats",
    "PgBouncer",
    "Postgres",
    "PostgresDatabase",
    "Proxy",
    "RabbitMq",
    "Record",
    "Reply",
    "Request",
    "Result",
    "Rowcall",
    "Session",
    "SqliteDatabase",
    "Standby",
    "lines",
    "parse_json",
    "reserve_port",
    "wait_until",
]
