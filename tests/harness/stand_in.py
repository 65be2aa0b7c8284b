"""Plays Oracle, SQL Server or Db2 for the real engine and dialects, which `rowcall-relay` runs.

Statements are parsed by sqlglot where it knows the dialect, and are run by H2 in its compatibility
mode. Neither has those servers' locks or catalogues.
"""

import base64
import json
import re
import subprocess
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

import jpype
import sqlglot

from harness.exact_json import lines
from harness.paths import CHECKOUT
from harness.rowcall import BINARY

Type = IntEnum(
    "Type", "NULL BOOLEAN INTEGER DECIMAL FLOATING TEXT BINARY DATE TIME TIMESTAMP ZONED", start=0
)
_BAD_DATA, _BAD_SETUP = 1, 2
_TRANSACTIONS = ["read_snapshot", "write", "write_snapshot"]

# By java.sql.Types.
_TYPES = {
    16: Type.BOOLEAN,
    **dict.fromkeys([-6, -5, 4, 5], Type.INTEGER),
    **dict.fromkeys([2, 3], Type.DECIMAL),
    **dict.fromkeys([-3, -2], Type.BINARY),
    91: Type.DATE,
    93: Type.TIMESTAMP,
    2014: Type.ZONED,
}
_SQL_TYPES = {
    Type.INTEGER: -5,
    Type.DECIMAL: 3,
    Type.DATE: 91,
    Type.TIMESTAMP: 93,
    Type.ZONED: 2014,
}

_MODES = {"oracle": "Oracle", "sqlserver": "MSSQLServer;CASE_INSENSITIVE_IDENTIFIERS=TRUE"}
_PARSERS = {"oracle": "oracle", "sqlserver": "tsql"}

#: What H2 lacks, and its nearest equivalent. These parts are not put to the test.
_GAPS = {
    r"FOR READ ONLY WITH RS USE AND KEEP \w+ LOCKS": "FOR UPDATE",
    r"SKIP LOCKED DATA": "SKIP LOCKED",
    r" ON ROLLBACK RETAIN CURSORS": "",
    r"^RELEASE SAVEPOINT \w+": "SET @released = 1",
    r" WITH \(HOLDLOCK\)| COLLATE Latin1_General_BIN2": "",
    r"^SAVE TRANSACTION": "SAVEPOINT",
    r"^ROLLBACK TRANSACTION": "ROLLBACK TO SAVEPOINT",
    r"SYSDATETIME\(\)": "LOCALTIMESTAMP",
    r"SYSDATETIMEOFFSET\(\)": "CURRENT_TIMESTAMP",
    r"\bdatetimeoffset\b": "TIMESTAMP WITH TIME ZONE",
    r"AS IDENTITY \(ORDER\)": "AS IDENTITY",
    r"NOT NULL WITH DEFAULT": "DEFAULT LOCALTIMESTAMP NOT NULL",
    r", 'TM9', 'NLS[^)]*": "",
}
#: Queries of a vendor's own catalogue, which are refused unless a test gives their answer.
_CATALOGUE = re.compile(
    r"\b(all_\w+|gv\$|sys\.|syscat\.|sysibm\.sys(?!dummy)|qsys2\.|MON_GET|DB_MEMBERS|"
    r"DATABASEPROPERTYEX|DATABASE_ROLE|CURRENT MEMBER)",
    re.IGNORECASE,
)
_WHEREABOUTS = r"DB_UNIQUE_NAME|@@SERVERNAME|CURRENT SERVER"

Rows = Sequence[Sequence[object]]


@dataclass(frozen=True)
class Call:
    #: The statement, or `begin KIND`, `commit` or `rollback`.
    sql: str
    values: list[tuple[Type, str]]


def _connect(url: str) -> Any:
    if not jpype.isJVMStarted():
        jpype.startJVM(
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-Duser.timezone=UTC",
            jvmpath="/usr/lib/jvm/default-java/lib/server/libjvm.so",
            classpath=[str(jar) for jar in (CHECKOUT / ".cache/kafka").glob("h2-*.jar")],
            convertStrings=True,
        )
    return jpype.JClass("java.sql.DriverManager").getConnection(url)


def _cell(result: Any, column: int, kind: Type) -> str | None:
    text: str | None = result.getString(column)
    if text is None:
        return None
    if kind == Type.BINARY:
        return base64.b64encode(bytes(result.getBytes(column))).decode()
    if kind in (Type.TIMESTAMP, Type.ZONED):
        return text.replace(" ", "T").replace("+00", "Z")
    return text.lower() if kind == Type.BOOLEAN else text


def _page(about: Any, result: Any = None) -> dict[str, Any]:
    numbers = range(1, about.getColumnCount() + 1) if about else range(0)
    kinds = [_TYPES.get(about.getColumnType(n), Type.TEXT) for n in numbers]
    rows = []
    while result and result.next():
        rows.append([_cell(result, n, kinds[n - 1]) for n in numbers])
    columns = [
        [
            about.getColumnLabel(n),
            kinds[n - 1],
            about.isNullable(n) != 0,
            int(about.getPrecision(n)),
            int(about.getScale(n)),
        ]
        for n in numbers
    ]
    return {"columns": columns, "rows": rows, "count": -1}


def _given(rows: Rows) -> dict[str, Any]:
    def text(cell: object) -> str:
        return base64.b64encode(cell).decode() if isinstance(cell, bytes) else str(cell)

    kinds = [Type.BINARY if isinstance(cell, bytes) else Type.TEXT for cell in (rows or [[]])[0]]
    return {
        "columns": [[f"c{i}", kind, True, 0, 0] for i, kind in enumerate(kinds)],
        "rows": [list(map(text, row)) for row in rows],
        "count": -1,
    }


class StandIn:
    def __init__(self, vendor: str, folder: Path) -> None:
        self.vendor = vendor
        self.folder = folder
        self._url = f"jdbc:h2:mem:{uuid.uuid4().hex};MODE={_MODES.get(vendor, 'DB2')}"
        self._own = _connect(self._url)
        #: The rows to give for the statements that match a pattern, in place of running them.
        self.answers: dict[str, Rows] = {_WHEREABOUTS: [["server", "shop", "PUBLIC"]]}
        #: Changes each statement before it is checked.
        self.spoil: Callable[[str], str] = str
        #: What the last command asked.
        self.calls: list[Call] = []

    def close(self) -> None:
        self._own.close()

    def parse(self, sql: str) -> None:
        """Raises unless sqlglot understands the statement. It does not know Db2 or savepoints."""
        if self.vendor in _PARSERS and not re.match("SAVE|ROLLBACK", sql):
            parsed = sqlglot.parse_one(sql, read=_PARSERS[self.vendor])
            if isinstance(parsed, sqlglot.exp.Command):
                raise sqlglot.ParseError(f"Not understood: {sql}")

    def sql(self, *statements: str) -> list[list[str | None]]:
        """Runs statements as the application, and gives the rows of the last."""
        return [self._run(self._own, sql, [])["rows"] for sql in statements][-1]  # type: ignore[no-any-return]

    def configure(self, sink: Mapping[str, object] | None = None, **source: object) -> None:
        config = {
            "databases": {"shop": {"url": f"relay:{self.vendor}"}},
            "sinks": {"out": sink or {"file": {"path": "out.jsonl"}}},
            "sources": {"orders": {"database": "shop", "every": "1s", "to": "out", **source}},
        }
        (self.folder / "rowcall.yaml").write_text(json.dumps(config))

    def __call__(self, command: str) -> Any:
        """Serves `poll`, `check` or `triggers`, and gives its result."""
        self.calls = []
        connections: dict[int, Any] = {}
        arguments = [BINARY.with_name("rowcall-relay"), command, self.folder / "rowcall.yaml"]
        with subprocess.Popen(
            list(map(str, arguments)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as relay:
            try:
                assert relay.stdin and relay.stdout
                while "result" not in (call := json.loads(relay.stdout.readline())):
                    if call["connection"] not in connections:
                        connections[call["connection"]] = _connect(self._url)
                    answer = self._answer(connections[call["connection"]], call)
                    print(json.dumps(answer), file=relay.stdin, flush=True)
                relay.wait(30)
                return call["result"]
            finally:
                relay.kill()
                for connection in connections.values():
                    connection.close()

    def poll(self) -> list[Any]:
        """The messages of one poll, which must succeed."""
        before = len(self.messages())
        error = self("poll")["error"]
        assert error is None, error
        return self.messages()[before:]

    def messages(self) -> list[Any]:
        return lines(self.folder / "out.jsonl")

    def asked(self, pattern: str) -> list[Call]:
        return [call for call in self.calls if re.search(pattern, call.sql)]

    def _answer(self, connection: Any, call: Mapping[str, Any]) -> dict[str, Any]:
        values = [(Type(kind), text) for kind, text in call["values"]]
        if call["call"] == "look_up":
            return self._look_up(connection.getMetaData(), *(text for _, text in values))
        if call["call"] == "begin":
            self.calls.append(Call(f"begin {_TRANSACTIONS[int(values[0][1])]}", []))
            connection.setAutoCommit(False)
            return {}
        if call["call"] in ("commit", "rollback"):
            self.calls.append(Call(call["call"], []))
            getattr(connection, call["call"])()
            connection.setAutoCommit(True)
            return {}

        sql = self.spoil(call["sql"])
        if call["call"] == "run":
            self.calls.append(Call(sql, values))
        if not sql.startswith("DECLARE"):
            self.parse(sql)
        for pattern, rows in self.answers.items():
            if re.search(pattern, sql):
                return _given(rows)
        if _CATALOGUE.search(sql):
            return {"error": "Permission denied.", "kind": _BAD_SETUP, "code": "42000"}
        try:
            return self._run(connection, sql, values if call["call"] == "run" else None)
        except jpype.JClass("java.sql.SQLException") as error:
            state = error.getSQLState()
            kind = _BAD_DATA if state[:2] in ("22", "23") else _BAD_SETUP
            return {"error": error.getMessage(), "kind": kind, "code": state}

    @staticmethod
    def _run(connection: Any, sql: str, values: list[tuple[Type, str]] | None) -> dict[str, Any]:
        """Only describes the statement if there are no `values`."""
        for gap, equivalent in _GAPS.items():
            sql = re.sub(gap, equivalent, sql)
        statement = connection.prepareStatement(sql)
        if values is None:
            return _page(statement.getMetaData())
        for number, (kind, text) in enumerate(values, 1):
            if kind == Type.BINARY:
                statement.setBytes(number, base64.b64decode(text))
            else:
                value = None if kind == Type.NULL else text
                statement.setObject(number, value, _SQL_TYPES.get(kind, 12))
        if statement.execute():
            return _page(statement.getResultSet().getMetaData(), statement.getResultSet())
        return {**_page(None), "count": int(statement.getUpdateCount())}

    def _look_up(self, catalogue: Any, topic: str, schema: str, table: str) -> dict[str, Any]:
        """JDBC's catalogue gives the same columns as ODBC's, but for its booleans."""
        # SQL Server's usual collations ignore letter case, and H2's names are in upper case.
        names = (
            None,
            schema or None,
            (table.upper() if self.vendor == "sqlserver" else table) or None,
        )
        result = [
            lambda: catalogue.getTables(*names, None),
            lambda: catalogue.getPrimaryKeys(*names),
            lambda: catalogue.getIndexInfo(*names, True, True),
            lambda: catalogue.getImportedKeys(*names),
        ][int(topic)]()
        page = _page(result.getMetaData(), result)
        page["rows"] = [["0" if cell == "false" else cell for cell in row] for row in page["rows"]]
        return page
