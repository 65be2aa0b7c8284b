"""A network between rowcall and a server that delays bytes, and counts what passes."""

import socket
import time
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

from harness.listener import shut_down
from harness.proxy import Proxy


class Wire(Proxy):
    """It `counts` only PostgreSQL's sessions, without TLS."""

    def __init__(
        self, target_port: int, round_trip_seconds: float = 0, counts: bool = True
    ) -> None:
        super().__init__(target_port)
        self._counts = counts
        self._one_way = round_trip_seconds / 2
        #: The exchanges that clients have ended with a Sync, and so have waited for.
        self.round_trips = 0
        self.statements = 0
        #: How often a statement was described without being run.
        self.descriptions = 0

    def _pump(self, source: socket.socket, destination: socket.socket) -> None:
        under_way: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
        deliverer = Thread(target=_deliver, args=[under_way, destination], daemon=True)
        deliverer.start()
        # A client's first message has no letter.
        unread = b"\0"
        with suppress(OSError):
            is_client = self._is_client(source)
            while data := source.recv(1 << 18):
                under_way.put((time.monotonic() + self._one_way, data))
                if is_client and self._counts:
                    unread = self._count(unread + data)
        under_way.put((0, b""))
        deliverer.join()

    def _count(self, messages: bytes) -> bytes:
        """Gives what is left after the last whole message."""
        start = 0
        while len(messages) >= start + 5:
            end = start + 1 + int.from_bytes(messages[start + 1 : start + 5])
            if end > len(messages):
                break
            self.round_trips += messages[start] in b"SQ"
            self.statements += messages[start] in b"EQ"
            self.descriptions += messages[start : start + 6 : 5] == b"DS"
            start = end
        return messages[start:]


def _deliver(under_way: SimpleQueue[tuple[float, bytes]], destination: socket.socket) -> None:
    with suppress(OSError):
        for due, data in iter(under_way.get, (0, b"")):
            if (early := due - time.monotonic()) > 0:
                time.sleep(early)
            destination.sendall(data)
    shut_down(destination)
