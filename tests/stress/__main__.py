import argparse
import logging
import signal
import sys
import tempfile
from pathlib import Path

from harness import Kafka
from stress.fault_run import fault_run
from stress.servers import servers_beside
from stress.soak import soak


def main() -> int:
    parser = argparse.ArgumentParser(prog="stress")
    parser.add_argument("--seed", type=int, default=1)
    runs = parser.add_subparsers(dest="run", required=True)
    runs.add_parser("faults").add_argument("--count", type=int, default=1000)
    runs.add_parser("soak").add_argument("--minutes", type=float, default=60)
    arguments = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("kafka").setLevel(logging.ERROR)
    log = logging.getLogger("stress")
    log.setLevel(logging.INFO)

    signal.signal(signal.SIGTERM, signal.default_int_handler)

    folder = Path(tempfile.mkdtemp(prefix="rowcall-stress-"))
    log.info("Working in %s, which keeps the logs, and the evidence of any finding.", folder)
    log.addHandler(journal := logging.FileHandler(folder / "journal"))
    journal.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    with Kafka() as kafka:
        if arguments.run == "soak":
            with servers_beside(kafka) as servers:
                problems = soak(servers, folder, arguments.seed, arguments.minutes)
        else:
            problems = fault_run(kafka, folder, arguments.seed, arguments.count)
    for problem in problems[:20]:
        log.error("%.1000s", problem)
    log.info("%d problems.", len(problems))
    return bool(problems)


sys.exit(main())
