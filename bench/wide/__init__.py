"""Inputs that nothing was tuned to, the commands, and what rowcall costs the database."""

from collections.abc import Callable

from bench.rig import Rig
from bench.wide import burden, commands, distance, gaps, letters, shapes, steps
from bench.wide.desk import Desk
from harness import Rowcall


def _report(suite: Callable[[Desk], None]) -> Callable[[Rig, Rowcall, int], None]:
    def run(rig: Rig, rowcall: Rowcall, rounds: int) -> None:
        with rig.database.server.database() as database:
            suite(Desk(database, rowcall, rig.scale, rounds))

    return run


REPORTS = {
    "sizes": _report(shapes.sizes),
    "shapes": _report(shapes.shapes),
    "sqlite": _report(shapes.from_sqlite),
    "steps": _report(steps.steps),
    "gaps": _report(gaps.open_gaps),
    "letters": _report(letters.dead_letters),
    "distance": _report(distance.distance),
    "far_kafka": _report(distance.far_kafka),
    "commands": _report(commands.commands),
    "api": _report(commands.api),
    "idle": _report(burden.idle),
    "writers": _report(burden.writers),
}
