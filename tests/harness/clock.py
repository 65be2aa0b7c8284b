import os
import subprocess
from pathlib import Path

_WAITS = Path(__file__).with_name("c11_waits.c")


class FakeClock:
    """The time of day for the processes that are given `env`, through libfaketime. Their monotonic
    clocks stay true, as they do when a real clock is set."""

    def __init__(self, file: Path) -> None:
        [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        waits = file.with_suffix(".so")
        subprocess.run(["cc", "-shared", "-fPIC", "-o", waits, _WAITS], check=True)
        self._file = file
        self.env = {
            "LD_PRELOAD": f"{library} {waits}",
            "FAKETIME_TIMESTAMP_FILE": str(file),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            "NO_FAKE_STAT": "1",
            # Its timed waits go past ThreadSanitizer, which takes their mutexes for still held.
            "TSAN_OPTIONS": os.environ.get("TSAN_OPTIONS", "")
            + ":report_mutex_bugs=0:report_destroy_locked=0:detect_deadlocks=0",
        }
        self.set(0)

    def set(self, offset: int) -> None:
        """Seconds ahead of the true time. A process notices within two seconds."""
        draft = self._file.with_suffix(".new")
        draft.write_text(f"{offset:+}\n")
        draft.replace(self._file)
