"""Watermarks that do not rise as they seem to."""

import pytest

from tables import Source, put, put_at, timed_table


def text_table(db, *values):
    db.execute("CREATE TABLE t (id text NOT NULL PRIMARY KEY)")
    put_texts(db, *values)


def put_texts(db, *values):
    put(db, *(f"'{value}'" for value in values))


@pytest.mark.parametrize("form", ["INV-{}", "{}/2024"])
def test_a_counter_that_gains_a_digit_is_refused_after_a_quiet_spell(rowcall, db, form):
    text_table(db, *map(form.format, range(1, 10)))
    source = Source(rowcall, db, late_window="0s")
    source.delivers([form.format(number) for number in range(1, 10)])
    put_texts(db, form.format(10))
    assert f"‹{form.format(10)}› sorts below" in source.poll(expect=1)


def test_a_running_source_pauses_though_the_counter_has_passed_it_again(rowcall, sqlite):
    text_table(sqlite, *(f"INV-{number}" for number in range(1, 10)))
    source = Source(rowcall, sqlite, late_window="0s").run()
    put_texts(sqlite, *(f"INV-{number}" for number in range(10, 96)))
    assert source.fails_with("sorts below")["state"] == "paused"


def test_a_new_series_with_fewer_digits_is_read(rowcall, db):
    old, new = ["INV-19991230", "INV-19991231"], ["INV-200101", "INV-200102"]
    text_table(db, *old)
    source = Source(rowcall, db)
    source.delivers(old)
    put_texts(db, *new)
    source.delivers(old + new)


@pytest.mark.parametrize("numbers", [(1, 2, 3, 10), (40, 60, 80, 100)])
def test_a_counter_that_gains_a_digit_by_a_leap_is_refused(rowcall, sqlite, numbers):
    text_table(sqlite, *(f"INV-{number}" for number in numbers))
    assert "sorts below" in Source(rowcall, sqlite).check(expect=1)


def test_check_refuses_a_counter_that_has_changed_its_width_before(rowcall, sqlite):
    text_table(sqlite, *(f"INV-{number}" for number in range(150, 1200)))
    assert "sorts below ‹INV-999›" in Source(rowcall, sqlite, start="now").check(expect=1)
    select = "SELECT id, CAST(substr(id, 5) AS integer) AS number FROM t"
    source = Source(rowcall, sqlite, select=select, watermark="number", key="number")
    source.poll()
    assert source.values("number") == list(range(150, 1200))


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("text", ["INV-009", "INV-010", "INV-100", "INV-101"]),
        ("text", ["1700000000.125", "1700000000.5"]),
        ("text", ["01HX10BC", "01HX9ABC"]),
        ("pg_lsn", ["9/F", "10/A", "16/B374D848"]),
    ],
)
def test_text_that_sorts_as_it_rises_is_read(rowcall, pg, kind, values):
    pg.execute(f"CREATE TABLE t (id {kind} PRIMARY KEY)")
    put_texts(pg, *values)
    Source(rowcall, pg).delivers(values)


def test_times_in_two_spellings_are_refused_once_they_mingle(rowcall, sqlite):
    timed_table(sqlite)
    put_at(sqlite, "2024-03-31 09:00:00", 1)
    put_at(sqlite, "2024-03-31T10:00:00", 2)
    source = Source(rowcall, sqlite, watermark="at", late_window="0s")
    source.delivers([1, 2])
    put_at(sqlite, "2024-03-31 11:00:00", 3)
    assert "two spellings" in source.poll(expect=1)


def test_rows_below_one_value_that_is_far_too_high_are_sent_and_reported(rowcall, db):
    text_table(db, "a", "zzz")
    source = Source(rowcall, db, late_window="0s")
    source.delivers(["a", "zzz"])
    for value in "bc":
        put_texts(db, value)
        source.poll()
    put_texts(db, "d")
    assert "keep arriving below the position" in source.poll(expect=1)
    put_texts(db, "zzzz")
    source.delivers(["a", "zzz", "b", "c", "d", "zzzz"])


def test_status_counts_the_rows_that_were_read_ahead_of_the_clock(rowcall, db):
    timed_table(db)
    put_at(db, "2999-01-01 00:00:00", 1, 2)
    source = Source(rowcall, db, watermark="at")
    source.delivers([1, 2])
    assert (source.status()["read_up_to"], source.status()["future_rows"]) == (None, 2)
    assert "2 rows dated in the future" in rowcall("status").stdout
