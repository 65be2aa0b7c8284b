import select
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

import pymysql
from pymysql.constants import CLIENT

from harness.database import Database, Row, Session, Statements
from harness.ports import HOST, reserve_port
from harness.postgres import OWNER, READER, Login
from harness.server import Server
from harness.waiting import wait_until

#: As READER, but with PROCESS, which shows it the open transactions.
WATCHER = Login("watcher", "watcher-secret")

_SETTINGS = {
    "bind-address": HOST,
    "skip-name-resolve": "on",
    "character-set-server": "utf8mb4",
    "default-time-zone": "+00:00",
    "max-allowed-packet": "256M",
    "innodb-log-file-size": "32M",
    "innodb-flush-log-at-trx-commit": 2,
    "innodb-use-native-aio": "off",
    "debug-no-sync": "on",
}


def _url(login: Login, port: int, database: str, options: Mapping[str, object]) -> str:
    query = "?" + urlencode(options, safe="/") if options else ""
    return f"mariadb://{login.user}:{login.password}@{HOST}:{port}/{database}{query}"


class MariadbSession(Session):
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.connection: Any = pymysql.connect(
            host=parts.hostname,
            port=parts.port or 3306,
            user=unquote(parts.username or ""),
            password=unquote(parts.password or ""),
            database=parts.path[1:] or None,
            autocommit=True,
            ssl_disabled=True,
            client_flag=CLIENT.MULTI_STATEMENTS,
        )

    def query(self, sql: str, params: Sequence[object] = ()) -> list[Row]:
        with self.connection.cursor() as cursor:
            cursor.execute(sql, params or None)
            rows = list(cursor)
            while cursor.nextset():
                rows = list(cursor)
            return rows

    def close(self) -> None:
        if self.connection.open:
            self.connection.close()

    def is_lost(self) -> bool:
        # All that a server says to an idle session is goodbye.
        return not self.connection.open or any(select.select([self.connection._sock], [], [], 0))


class Mariadb(Server, Statements):
    """Debian's MariaDB, with TLS on offer. Its own statements run as OWNER in no database."""

    refuses_root = True
    ready_text = "ready for connections"

    def __init__(self, *, settings: Mapping[str, object] = {}) -> None:
        super().__init__()
        self.port = reserve_port()
        self.data = self.folder / "data"
        self.socket = self.folder / "socket"
        self.url = _url(OWNER, self.port, "", {})
        #: Read at each start. None leaves a setting out.
        self.settings = {
            **_SETTINGS,
            "datadir": self.data,
            # A server that starts deletes every temporary table there, whoever made it.
            "tmpdir": self.folder,
            "socket": self.socket,
            "port": self.port,
            "server-id": self.port,
            "init-file": self.folder / "logins.sql",
            "ssl-cert": self.certificates.server_file,
            "ssl-key": self.certificates.server_key_file,
            "ssl-ca": self.ca_file,
            **settings,
        }

    def query(self, sql: str, params: Sequence[object] = ()) -> list[Row]:
        with MariadbSession(self.url) as session:
            return session.query(sql, params)

    def database(self) -> "MariadbDatabase":
        return MariadbDatabase(self)

    def _create(self) -> None:
        grants = {
            OWNER: "ALL ON *.*",
            READER: "USAGE ON *.*",
            WATCHER: "PROCESS ON *.*",
        }
        (self.folder / "logins.sql").write_text(
            "SET sql_log_bin = 0;\n"
            + "".join(
                f"GRANT {grant} TO {user} IDENTIFIED BY '{password}' WITH GRANT OPTION;\n"
                for (user, password), grant in grants.items()
            )
        )
        self._run(
            "mariadb-install-db",
            "--no-defaults",
            f"--datadir={self.data}",
            f"--tmpdir={self.folder}",
            "--skip-test-db",
            "--skip-name-resolve",
            "--debug-no-sync",
            f"--innodb-log-file-size={self.settings['innodb-log-file-size']}",
        )
        self.start()

    def _command(self) -> Sequence[object]:
        settings = (f"--{k}={v}" for k, v in self.settings.items() if v is not None)
        return ["/usr/sbin/mariadbd", "--no-defaults", *settings]


class MariadbReplica(Mariadb):
    """Repeats all that `primary`, which needs `log-bin`, does from now on."""

    def __init__(self, primary: Mariadb) -> None:
        super().__init__()
        self._primary = primary

    def catch_up(self) -> None:
        """Waits until all that the primary has committed can be read here."""
        end = self._primary.value("SELECT @@gtid_binlog_pos")
        wait_until(
            lambda: self.value("SELECT MASTER_GTID_WAIT(%s, 1) = 0", [end]),
            what="the replica to catch up",
        )

    def _create(self) -> None:
        super()._create()
        self.execute(
            """SET GLOBAL gtid_slave_pos = %s;
            CHANGE MASTER TO master_host = %s, master_port = %s, master_user = %s,
                master_password = %s, master_use_gtid = slave_pos;
            START SLAVE""",
            [self._primary.value("SELECT @@gtid_binlog_pos"), HOST, self._primary.port, *OWNER],
        )


class MariadbDatabase(Database):
    kind = "mariadb"
    serial_key = "bigint AUTO_INCREMENT PRIMARY KEY"

    def __init__(self, server: Mariadb) -> None:
        super().__init__()
        self.server = server
        self.name = f"test{uuid.uuid4().hex[:12]}"
        self.url = self.url_for(OWNER)
        self.reader_url = self.url_for(READER)
        server.execute(f"""
            CREATE DATABASE {self.name};
            GRANT SELECT ON {self.name}.* TO {READER.user}, {WATCHER.user}""")

    def url_for(self, login: Login = READER, *, port: int | None = None, **options: object) -> str:
        """The URL for another login, for the port of a proxy or replica, or with parameters."""
        return _url(login, port or self.server.port, self.name, options)

    def close(self) -> None:
        """Drops the database, starting the server first if it was left stopped."""
        super().close()
        self.server.start()
        users = "SELECT id FROM information_schema.processlist WHERE db = %s"
        for number in self.server.column(users, [self.name]):
            with suppress(pymysql.OperationalError):
                self.server.execute(f"KILL {number}")
        self.server.execute(f"DROP DATABASE IF EXISTS {self.name}")

    def _open(self, url: str) -> Session:
        return MariadbSession(url)
