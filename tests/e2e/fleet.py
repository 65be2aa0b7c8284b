"""Instances on one shared state, each in a folder of its own."""

import collections
from contextlib import ExitStack

import shop
from harness import Rowcall, wait_until


def config(db, state_url, names, **settings):
    """Each source follows the table `orders` into a file of its own name."""
    return {
        "state": state_url,
        "databases": {"shop": {"url": db.reader_url}},
        "sinks": {name: shop.file(f"{name}.jsonl") for name in names},
        "sources": {name: shop.source(to=name, **settings) for name in names},
    }


class Fleet:
    """`rowcall` runs the commands, from a folder in which no instance runs."""

    def __init__(self, rowcall):
        self.rowcall = rowcall
        self.homes = {}
        self._cleanup = ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._cleanup:
            # pytest shows this only if the test failed.
            for instance in self.homes:
                print(f"--- instance {instance.pid} ---\n{instance.log[-10_000:]}")

    def start(self, config=None):
        """Starts an instance, by default with the commands' configuration."""
        home = self._cleanup.enter_context(Rowcall(self.rowcall.folder / str(len(self.homes))))
        home.configure(config or self.rowcall.config_file.read_text())
        instance = shop.start(home)
        self.homes[instance] = home
        return instance

    def owners(self):
        """By source, the process that has it and reports no error; else None."""
        return {
            entry["name"]: int(entry["instance"].rpartition(":")[2])
            if entry["instance"] and not entry["error"]
            else None
            for entry in self.rowcall.status()["sources"]
        }

    def await_spread(self, *instances):
        """Waits until just these have all sources, evenly, and gives the owners."""

        def spread():
            owners = self.owners()
            loads = collections.Counter(owners.values())
            counts = [loads[instance.pid] for instance in instances]
            return sum(counts) == len(owners) and max(counts) - min(counts) <= 1 and owners

        return wait_until(spread, 60, "the sources to be spread")

    def ids(self, source):
        """What all of them have sent, sorted."""
        homes = [self.rowcall, *self.homes.values()]
        return sorted(each for home in homes for each in shop.ids(home, f"{source}.jsonl"))

    def await_ids(self, source, expected):
        """Waits for these, and checks that none has come twice."""
        wait_until(lambda: set(self.ids(source)) >= set(expected), 60, f"the rows of {source}")
        assert self.ids(source) == expected
