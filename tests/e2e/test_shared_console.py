"""Every instance on a shared state serves the same console."""

import shop
from fleet import Fleet
from harness import HOST, reserve_port, wait_until
from harness.api import Api


def test_settings_and_tokens_survive_a_move_and_reach_every_instance(rowcall, pg, receiver):
    shop.create(pg, 1)
    addresses = [f"{HOST}:{reserve_port()}" for _ in range(2)]
    first, second = (Api(f"http://{address}") for address in addresses)
    settings = {"databases": {"shop": {"url": pg.reader_url}}, "sinks": shop.web(receiver)}
    settings["console"] = addresses[0]
    rowcall.configure(settings)
    first.headers = second.headers = Api.with_new_token(rowcall, first.url).headers
    alone = shop.start(rowcall)
    first.save("sources/a", shop.source(to="web", enabled=True))
    shop.await_status(rowcall, "a", read_up_to="1")
    alone.terminate()

    with pg.server.database() as state, Fleet(rowcall) as fleet:
        assert "secret.key" in rowcall("state", "move", state.url).stdout
        rowcall.configure(settings | {"state": state.url})
        keyless = rowcall.status("a")
        assert (keyless["state"], "secret_key" in keyless["error"]) == ("paused", True)

        key = f"${{file:{rowcall.folder}/state/secret.key}}"
        settings |= {"state": state.url, "secret_key": key}
        rowcall.configure(settings)
        instances = [fleet.start(settings | {"console": address}) for address in addresses]
        second.save("sources/b", shop.source(to="web", enabled=True))
        fleet.await_spread(*instances)
        for api in (first, second):
            wait_until(lambda api=api: len(api.get("/sources")["sources"]) == 2)
            assert len({each["instance"] for each in api.get("/sources")["sources"]}) == 2
            for name in "ab":
                assert api.post(f"/sources/{name}/poll")["error"] is None
        assert shop.received(receiver) == [1, 1]

        # One of the two runs elsewhere, and must not write its state back as it stops.
        for name in "ab":
            first.delete(f"/settings/sources/{name}")
        for instance in instances:
            instance.terminate()
        assert state.column("SELECT name FROM rowcall_state.sources") == []
