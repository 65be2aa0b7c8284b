"""Compares what was committed with what arrived. It knows the promises, and nothing of how rowcall
keeps them."""

import base64
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from typing import Any, NamedTuple

from stress.sources import Source

#: A row's id and version. The version of its deletion is `DELETED`.
Change = tuple[int, int]
DELETED = 1 << 62


@dataclass
class Truth:
    """One table, as the database tells it."""

    #: The values of every change that was committed.
    history: dict[Change, tuple[Any, ...]]
    #: The version of each row that is left.
    rows: dict[int, int]
    #: Rows that the flow fails on.
    bad: set[int] = field(default_factory=set)
    #: The changes that a query source has marked.
    marked: set[Change] = field(default_factory=set)
    #: By event id, the version of its row that raised it.
    events: dict[bytes, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Excuses:
    """What has befallen one source, as far as the manual lets that bend a promise."""

    #: A crash, or the like: an ordinary sink may have what was in flight again.
    repeats: bool = False
    #: How often it began again from its saved position.
    setbacks: int = 0
    #: rowcall's clock was set, which may have cut `order_wait` short.
    own_clock: bool = False
    #: Rows that were dated in the future have been sent ahead of their turn.
    database_clock: bool = False
    #: The changes of `detours`, each of which may come once more, as a new message.
    detours: frozenset[Change] = frozenset()


class Arrival(NamedTuple):
    change: Change
    values: tuple[Any, ...]
    #: Tells two messages of one change apart if the table's columns changed between them.
    shape: int = 0
    #: A file has none of the following.
    partition: int = 0
    message_id: bytes | None = None
    late: bool = False
    event: bytes | None = None

    @classmethod
    def of(cls, body: Any, partition: int = 0, headers: Mapping[str, bytes] = {}) -> "Arrival":
        envelope = headers.get("rowcall-id"), "rowcall-late" in headers, headers.get("event")
        row = body.get("data", body)
        if row is None:
            return cls((body["key"]["id"], DELETED), (), 0, partition, *envelope)
        values = (
            datetime.fromisoformat(row["changed_at"]),
            row["amount"],
            float(row["ratio"]),
            row["remark" if "remark" in row else "note"],
            base64.b64decode(row["scan"]),
            row["doc"],
        )
        shape = hash((*row, str(row["amount"])))
        return cls((row["id"], row["version"]), values, shape, partition, *envelope)


class Breach(NamedTuple):
    promise: str
    detail: str


def check_sink(
    source: Source, truth: Truth, arrivals: Sequence[Arrival], excuses: Excuses
) -> Iterator[Breach]:
    """`arrivals` is all that one sink has, with each partition in its order."""
    yield from _values(truth, arrivals)
    yield from _losses(source, truth, arrivals)
    yield from _repeats(source, arrivals, excuses)
    yield from _message_ids(truth, arrivals, excuses)
    yield from _order_of_versions(arrivals)
    if source.kind == "ids" or (source.kind == "times" and not excuses.database_clock):
        yield from _order_of_watermarks(source, arrivals, excuses)


def check_parked(truth: Truth, parked: Sequence[int | str]) -> Iterator[Breach]:
    """`parked` has a bad row's id, or else the reason, for each dead letter."""
    for letter in Counter(parked) - Counter(truth.bad):
        yield Breach("wrongly parked", str(letter))
    for row in truth.bad - set(parked):
        yield Breach("lost", f"bad row {row} has no dead letter")


def detours(source: Source, sinks: Iterable[Sequence[Arrival]]) -> frozenset[Change]:
    """What a query source is seen to have read under other columns too. A row that goes back to
    its earlier values is a new message, also to a sink that was down in between."""
    shapes = {(arrival.change, arrival.shape) for arrivals in sinks for arrival in arrivals}
    counts = Counter(change for change, _ in shapes)
    return frozenset(change for change in counts if counts[change] > 1 and source.kind == "query")


def count_repeats(source: Source, arrivals: Sequence[Arrival]) -> Counter[str]:
    sink = "under exactly_once" if source.once else "to ordinary sinks"
    counts = Counter({f"repeats {sink}": 0})
    for copies in _copies(source, arrivals):
        for pair in pairwise(copies):
            kind = "sent again with changed columns" if _is_reshaped(source, *pair) else "repeats"
            counts[f"{kind} {sink}"] += 1
    return counts


def _values(truth: Truth, arrivals: Sequence[Arrival]) -> Iterator[Breach]:
    for arrival in arrivals:
        row, version = arrival.change
        if version == DELETED:
            if row in truth.rows or (row, 1) not in truth.history:
                yield Breach("never committed", f"the deletion of row {row}")
        elif arrival.change not in truth.history:
            yield Breach("never committed", str(arrival))
        elif arrival.values != truth.history[arrival.change]:
            yield Breach("wrong value", f"{arrival}, not {truth.history[arrival.change]}")


def _losses(source: Source, truth: Truth, arrivals: Sequence[Arrival]) -> Iterator[Breach]:
    arrived = {arrival.change for arrival in arrivals}
    rows = {row for row, _ in arrived}
    for row in {row for row, _ in truth.history} - truth.bad:
        last = row, truth.rows.get(row, DELETED)
        # An id does not rise with an update, so any version will do.
        if row not in rows if source.kind == "ids" else last not in arrived:
            yield Breach("lost", f"row {row}, version {last[1]}")
    for row, version in truth.marked - arrived:
        if row not in truth.bad:
            yield Breach("marked but not delivered", f"row {row}, version {version}")


def _copies(source: Source, arrivals: Sequence[Arrival]) -> Iterator[list[Arrival]]:
    """Groups the messages that say the same thing."""
    groups = defaultdict(list)
    for number, arrival in enumerate(arrivals):
        # Two events may find their object in one state, and a file does not tell them apart.
        event = arrival.event or (number if source.kind == "events" else None)
        groups[arrival.change[0] if source.kind == "ids" else (arrival.change, event)].append(
            arrival
        )
    return iter(groups.values())


def _repeats(source: Source, arrivals: Sequence[Arrival], excuses: Excuses) -> Iterator[Breach]:
    if excuses.repeats and not source.once:
        return
    for copies in _copies(source, arrivals):
        repeats = sum(not _is_reshaped(source, *pair) for pair in pairwise(copies))
        if repeats > (not source.once and copies[0].change in excuses.detours):
            yield Breach("repeated", str(copies))


def _is_reshaped(source: Source, first: Arrival, again: Arrival) -> bool:
    """A row in flight that is read again under other columns makes another message, except where
    its id alone names it. One that has only now become late was not in flight."""
    return source.kind != "ids" and first.shape != again.shape and again.late <= first.late


def _message_ids(truth: Truth, arrivals: Sequence[Arrival], excuses: Excuses) -> Iterator[Breach]:
    shapes: dict[object, int] = {}
    ids: dict[object, set[bytes]] = {}
    changes: dict[bytes, Change] = {}
    for arrival in arrivals:
        if (own := arrival.message_id) is None:
            continue
        message = arrival.change, arrival.event
        if shapes.get(message) != arrival.shape:
            shapes[message], ids[message] = arrival.shape, set()
        ids[message].add(own)
        further = _later_updates(truth, arrival) + (arrival.change in excuses.detours)
        if len(ids[message]) > 1 + further:
            yield Breach("repeated under another id", str(arrival))
        if changes.setdefault(own, arrival.change) != arrival.change:
            yield Breach("one id for two changes", f"{arrival} and {changes[own]}")


def _later_updates(truth: Truth, arrival: Arrival) -> int:
    """How many later Updates an Update's message shows already. With each that merges into it, it
    stands for other events, and so is another message."""
    raised = truth.events.get(arrival.event or b"", 1)
    return arrival.change[1] - raised if 1 < raised <= arrival.change[1] < DELETED else 0


def _order_of_versions(arrivals: Sequence[Arrival]) -> Iterator[Breach]:
    """A consumer that keeps each row's last message must never be left with an older state."""
    newest: dict[int, int] = {}
    last: dict[int, int] = {}
    seen: set[Change] = set()
    for arrival in arrivals:
        row, version = arrival.change
        if version < newest.get(row, 0) and arrival.change not in seen:
            yield Breach("out of order", f"{arrival} after version {newest[row]}")
        seen.add(arrival.change)
        newest[row], last[row] = max(version, newest.get(row, 0)), version
    for row, version in last.items():
        if version != newest[row]:
            yield Breach("out of order", f"row {row} ends on version {version}, not {newest[row]}")


def _order_of_watermarks(
    source: Source, arrivals: Sequence[Arrival], excuses: Excuses
) -> Iterator[Breach]:
    def place(arrival: Arrival) -> tuple[Any, ...]:
        return (
            arrival.change[:1] if source.kind == "ids" else (arrival.values[0], arrival.change[0])
        )

    never_late = source.never_late and not excuses.own_clock
    overtakers: dict[int, set[Change]] = defaultdict(set)
    last_copy = {arrival.change[0]: number for number, arrival in enumerate(arrivals)}
    highest: dict[int, Arrival] = {}
    seen = set()
    for number, arrival in enumerate(arrivals):
        if arrival.late and never_late:
            yield Breach("out of order", f"{arrival} was not waited for")
        flagless = arrival.message_id is None and not never_late
        if arrival.late or flagless or place(arrival) in seen:
            continue
        seen.add(place(arrival))
        top = highest.setdefault(arrival.partition, arrival)
        if place(arrival) >= place(top):
            highest[arrival.partition] = arrival
        # After a crash an ordinary sink gets a stretch again, in order, with what has joined it.
        elif source.once or last_copy[top.change[0]] < number:
            # A sink that is not sent the stretch again gets only what has joined it. So each
            # setback leaves one row ahead of its turn, unless writers are waited for.
            overtakers[arrival.partition].add(top.change)
            if never_late or len(overtakers[arrival.partition]) > excuses.setbacks:
                yield Breach("out of order", f"{arrival} after {top}, and not flagged")
