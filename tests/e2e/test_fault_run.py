"""A short fault run, and the proof that its checker and the soak's can fail."""

import os
from collections import Counter

import pytest

from stress.checker import DELETED, Arrival, Excuses, Truth, check_parked, check_sink, detours
from stress.fault_run import run_leg, scatter
from stress.faults import FAULTS
from stress.servers import servers_beside
from stress.soak import Sample, growth
from stress.sources import SOURCES

SEED = int(os.environ.get("ROWCALL_SEED", "1"))
#: Each takes long, and has a near twin that does not.
LEFT_TO_LONG_RUNS = {"broker restarted", "database restarted", "replica crashed"}
#: With it, order by time would go unchecked. test_event_clocks.py and test_clocks.py stand in.
LEFT_TO_LONG_RUNS |= {"database's clock set"}
#: Among other faults, a row might be read under other columns but not sent. When they change back
#: it is then a new message to rowcall, and a repeat to the checker.
STRUCK_ALONE = {"column added and dropped", "columns retyped and back", "column renamed and back"}


def test_every_kind_of_source_keeps_its_promises_through_faults(kafka, tmp_path):
    faults = [fault for fault in FAULTS if fault.name not in LEFT_TO_LONG_RUNS]
    volleys = scatter([fault for fault in faults if fault.name not in STRUCK_ALONE], SEED)
    volleys += [[fault] for fault in faults if fault.name in STRUCK_ALONE]
    tally = Counter()
    with servers_beside(kafka) as servers:
        assert run_leg(servers, tmp_path, SEED, volleys, tally) == []
    assert tally["messages"] > tally["changes committed"] > 100
    assert tally["parked"] > 0


def sent(row, version=1, **changed):
    """A message as it should be, but for what is `changed`."""
    message_id = f"{row}.{version}".encode()
    values = () if version == DELETED else (10 * version + row, "text")
    return Arrival((row, version), values, message_id=message_id)._replace(**changed)


def broken_promises(name, arrivals, marked=(), **excuses):
    """Rows 1 and 2 were inserted, and then row 1 was updated."""
    [source] = [source for source in SOURCES if source.name == name]
    history = {each.change: each.values for each in (sent(1), sent(2), sent(1, 2))}
    truth = Truth(history, {1: 2, 2: 1}, marked=set(marked))
    return {breach.promise for breach in check_sink(source, truth, arrivals, Excuses(**excuses))}


ALL = [sent(1), sent(2), sent(1, 2)]


@pytest.mark.parametrize(
    ("source", "arrivals", "options", "broken"),
    [
        ("times", ALL, {}, None),
        ("times", ALL[1:], {}, None),
        ("times", ALL[:2], {}, "lost"),
        ("ids", ALL[:2], {}, None),
        ("ids", ALL[:1], {}, "lost"),
        ("query", ALL[1:], {"marked": [(1, 1)]}, "marked but not delivered"),
        ("times", [*ALL, sent(3, 2)], {}, "never committed"),
        ("events", [*ALL, sent(1, DELETED)], {}, "never committed"),
        ("times", [sent(1, values=(11, "tex")), *ALL[1:]], {}, "wrong value"),
        ("times", ALL * 2, {}, "repeated"),
        ("times", ALL * 2, {"repeats": True}, None),
        ("times_once", ALL * 2, {"repeats": True}, "repeated"),
        ("ids_once", [*ALL[:2], sent(1, 2, late=True)], {}, "repeated"),
        ("events_once", [*ALL, *[sent(2, event=b"7")] * 2], {}, "repeated"),
        (
            "query",
            [*ALL, sent(2, message_id=b"x")],
            {"repeats": True},
            "repeated under another id",
        ),
        ("query", [*ALL[:2], sent(1, 2, message_id=b"1.1")], {}, "one id for two changes"),
        ("query", ALL[::-1], {}, "out of order"),
        ("query", [*ALL, sent(1)], {"repeats": True}, "out of order"),
        ("ids_once", [sent(2), sent(1)], {}, "out of order"),
        ("ids_once", [sent(2), sent(1, late=True)], {}, None),
        ("ids", [sent(2), sent(1, late=True)], {}, "out of order"),
        ("ids", [sent(2), sent(1, late=True)], {"own_clock": True}, None),
        ("ids", [sent(2), sent(1, late=True)], {"database_clock": True}, "out of order"),
        ("ids_once", [sent(2), sent(1)], {"setbacks": 1}, None),
        ("ids", [sent(2), sent(1)], {"setbacks": 1}, "out of order"),
        ("query_once", [*ALL, sent(2, shape=1, message_id=b"x")], {}, None),
        ("ids_once", [*ALL[:2], sent(2, shape=1, message_id=b"x")], {}, "repeated"),
        ("times_once", [*ALL, sent(2, shape=1, message_id=b"x", late=True)], {}, "repeated"),
    ],
)
def test_the_checker_finds_each_broken_promise(source, arrivals, options, broken):
    assert broken_promises(source, arrivals, **options) == ({broken} if broken else set())


@pytest.mark.parametrize(
    ("raised_by", "ids", "broken"), [(2, 2, False), (2, 3, True), (3, 2, True), (1, 2, True)]
)
def test_an_update_may_have_one_more_id_for_each_that_merges_into_it(raised_by, ids, broken):
    [source] = [source for source in SOURCES if source.name == "events"]
    arrivals = [sent(1, 3, event=b"8", message_id=b"%d" % n) for n in range(ids)]
    truth = Truth({(1, 3): arrivals[0].values}, {1: 3}, events={b"8": raised_by})
    assert any(check_sink(source, truth, arrivals, Excuses(repeats=True))) == broken


@pytest.mark.parametrize(
    ("name", "shape", "ids", "broken"),
    [("query", 1, 2, False), ("query", 1, 3, True), ("query", 0, 2, True), ("times", 1, 2, True)],
)
def test_a_row_whose_columns_changed_and_changed_back_is_a_new_message(name, shape, ids, broken):
    [source] = [source for source in SOURCES if source.name == name]
    arrivals = [*ALL, *(sent(2, message_id=b"%d" % n) for n in range(1, ids))]
    in_other_sink = [sent(2, shape=shape)]
    found = broken_promises(name, arrivals, detours=detours(source, [arrivals, in_other_sink]))
    assert found == ({"repeated", "repeated under another id"} if broken else set())


@pytest.mark.parametrize(("setbacks", "broken"), [(1, True), (2, False)])
def test_each_setback_leaves_only_one_row_ahead_of_its_turn(setbacks, broken):
    [source] = [source for source in SOURCES if source.name == "ids_once"]
    arrivals = [sent(row) for row in (3, 1, 2, 5, 4)]
    truth = Truth({each.change: each.values for each in arrivals}, {})
    assert any(check_sink(source, truth, arrivals, Excuses(setbacks=setbacks))) == broken


@pytest.mark.parametrize(
    ("parked", "broken"),
    [([7], []), ([], ["lost"]), ([7, 7], ["wrongly parked"]), ([7, "Down."], ["wrongly parked"])],
)
def test_the_checker_wants_the_bad_rows_parked_and_no_others(parked, broken):
    assert [breach.promise for breach in check_parked(Truth({}, {}, {7}), parked)] == broken


def test_the_soak_tells_a_leak_from_a_start_and_a_spike():
    steady = [Sample(min(30_000 + 200 * n, 40_000), 60, 40 + n % 7, 4000) for n in range(360)]
    steady[350] = Sample(90_000, 99, 99, 9000)
    assert list(growth(steady)) == []
    leaking = [each._replace(descriptors=60 + n // 30) for n, each in enumerate(steady)]
    assert list(growth(leaking)) == ["descriptors grew from 64 to 70"]
