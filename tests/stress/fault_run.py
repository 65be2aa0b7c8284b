"""Volleys of overlapping faults, each on a pipeline that is seen to work."""

import logging
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Kafka, Rowcall
from harness.clock import FakeClock
from harness.disks import SmallDisks
from stress.evidence import keep_evidence
from stress.faults import CLOCK_RANGE, FAULTS, Fault, Scene
from stress.pipeline import Pipeline
from stress.servers import Servers, servers_beside
from stress.sources import SOURCES
from stress.workload import Writers

log = logging.getLogger(__name__)

Volley = Sequence[Fault]

_FAULTS_PER_LEG = 100


def fault_run(kafka: Kafka, folder: Path, seed: int, count: int) -> list[str]:
    """Runs legs of 100 faults, each under the next seed, and gives the problems of all. Only the
    broker outlasts a leg."""
    tally: Counter[str] = Counter()
    problems: dict[int, list[str]] = {}
    for leg_seed, done in enumerate(range(0, count, _FAULTS_PER_LEG), seed):
        volleys = scatter(_draw(leg_seed, min(_FAULTS_PER_LEG, count - done)), leg_seed)
        home = folder / str(leg_seed)
        home.mkdir()
        log.info("Leg with seed %d", leg_seed)
        try:
            kafka.thaw()
            kafka.start()
            with servers_beside(kafka) as servers:
                found = run_leg(servers, home, leg_seed, volleys, tally)
        except Exception as failure:
            log.exception("The leg broke off.")
            found = [f"The leg broke off: {failure!r}"]
        problems[leg_seed] = found
        if found:
            (home / "problems").write_text("".join(f"{problem}\n" for problem in found))
            log.error("%d problems, of which the first is: %.1000s", len(found), found[0])
        log.info("%d faults so far.", sum(tally[fault.name] for fault in FAULTS))
    _summarise(tally, problems)
    return [f"Seed {seed}: {problem}" for seed, found in problems.items() for problem in found]


def _draw(seed: int, count: int) -> list[Fault]:
    # Every fourth leg has only faults after which nothing at all may be repeated.
    faults = [fault for fault in FAULTS if seed % 4 or not fault.excuses_repeats]
    # Every second one leaves the clocks alone, so that order is checked in full.
    faults = [fault for fault in faults if seed % 2 or "clock" not in fault.target]
    return random.Random(seed).choices(faults, [fault.weight for fault in faults], k=count)


def _summarise(tally: Counter[str], problems: Mapping[int, Sequence[str]]) -> None:
    struck = {fault.name: tally[fault.name] for fault in FAULTS}
    figures = {name: count for name, count in tally.items() if name not in struck}
    findings = {f"problems with seed {seed}": len(found) for seed, found in problems.items()}
    lines = {**struck, "faults in all": sum(struck.values()), **figures, **findings}
    log.info("Summary\n%s", "\n".join(f"{count:11,} {name}" for name, count in lines.items()))


def run_leg(
    servers: Servers, folder: Path, seed: int, volleys: Sequence[Volley], tally: Counter[str]
) -> list[str]:
    """Strikes a fresh pipeline with each volley, and gives the promises that it broke. `tally`
    gets each fault that has struck, and the checker's figures."""
    chance = random.Random(seed)
    with (
        servers.primary.database() as database,
        Rowcall(folder) as rowcall,
        SmallDisks(folder, ["state", "files"], megabytes=48) as disks,
    ):
        clock = FakeClock(folder / "clock")
        rowcall.env |= clock.env
        rowcall.launcher = disks.launcher
        with Pipeline(servers, database, rowcall, SOURCES, every_ms=200) as pipeline:
            try:
                with Writers(database.url, seed, pause=0.4, most_rows=3):
                    pipeline.await_flow()
                    for volley in volleys:
                        log.info("%s", ", ".join(fault.name for fault in volley))
                        scenes = [
                            Scene(pipeline, random.Random(chance.random()), disks, clock)
                            for _ in volley
                        ]
                        _strike(volley, scenes)
                        tally.update(fault.name for fault in volley)
                        pipeline.await_flow()
                # An event that is dated in the future waits for its time.
                servers.primary_clock.set(CLOCK_RANGE)
                pipeline.drain()
                may_repeat = any(fault.excuses_repeats for each in volleys for fault in each)
                found = list(pipeline.breaches(disks.home, may_repeat, tally))
            except Exception:
                keep_evidence(pipeline, disks.home)
                raise
            if found:
                keep_evidence(pipeline, disks.home)
            return found


def scatter(faults: Iterable[Fault], seed: int) -> list[Volley]:
    """The faults of one volley have different targets."""
    chance = random.Random(seed)
    by_target = defaultdict(list)
    for fault in faults:
        by_target[fault.target].append(fault)
    # Even the busiest target is spared now and then.
    count = max(map(len, by_target.values())) * 5 // 4
    volleys: list[list[Fault]] = [[] for _ in range(count)]
    for rivals in by_target.values():
        for volley, fault in zip(chance.sample(volleys, len(rivals)), rivals, strict=True):
            volley.append(fault)
    return [volley for volley in volleys if volley]


def _strike(volley: Volley, scenes: Sequence[Scene]) -> None:
    def strike(fault: Fault, scene: Scene) -> None:
        time.sleep(scene.chance.uniform(0, 0.8))
        fault.strike(scene)

    with ThreadPoolExecutor(len(volley)) as threads:
        list(threads.map(strike, volley, scenes))
