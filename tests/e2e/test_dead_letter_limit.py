import orders
import shop


def test_the_source_pauses_at_the_limit_and_drops_nothing(rowcall, sqlite):
    def configure(limit):
        flow = [{"script": "assert(#row.item < 100); return row"}]
        rowcall.configure(shop.config(sqlite, flow=flow, dead_letter_limit=limit))

    def parked():
        letters = rowcall("dead-letters", "list", "orders", "--json").json()
        return [letter["reference"] for letter in letters]

    shop.create(sqlite)
    shop.add(sqlite, 8, "CASE n % 2 WHEN 0 THEN hex(zeroblob(5000)) ELSE 'tea' END")
    configure("25kB")
    for _ in range(2):
        assert "would pass dead_letter_limit" in rowcall("poll", expect=1).stderr
        assert parked() == ["id 2", "id 4"]
        assert rowcall.status("orders")["read_up_to"] == "5"

    # A retry needs no room.
    assert "dead_letter_limit" not in rowcall("dead-letters", "retry", "orders", expect=1).stderr
    configure("1MB")
    rowcall("poll", expect=1)
    assert parked() == ["id 2", "id 4", "id 6", "id 8"]
    assert shop.ids(rowcall) == [1, 3, 5, 7]


def test_events_whose_rows_are_missing_keep_to_it_too(rowcall, sqlite):
    sqlite.execute(orders.SCHEMA)
    orders.configure(rowcall, sqlite, orders.events() | {"dead_letter_limit": 10})
    orders.install_triggers(rowcall, sqlite)
    sqlite.execute("INSERT INTO orders (id) VALUES (1); UPDATE events SET object_key = '2'")
    assert "would pass dead_letter_limit" in rowcall("poll", expect=1).stderr
    assert orders.letters(rowcall) == []

    orders.configure(rowcall, sqlite, orders.events())
    rowcall("poll", expect=1)
    assert len(orders.letters(rowcall)) == 1
