import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from harness.listener import Listener, shut_down
from harness.ports import HOST


class Proxy(Listener):
    """Forwards its own port to another loopback port, as a network that can fail."""

    def __init__(self, target_port: int) -> None:
        super().__init__()
        #: Where new connections go. Changing it and calling `cut` is a failover.
        self.target_port = target_port
        #: Is given what the clients send, as it comes.
        self.overhear: Callable[[bytes], None] | None = None
        self._flowing = threading.Event()
        self._flowing.set()

    def __exit__(self, *_: object) -> None:
        self.stop()
        self.thaw()

    def freeze(self) -> None:
        """Connections stay open, and new ones are accepted, but no byte passes."""
        self._flowing.clear()

    def thaw(self) -> None:
        self._flowing.set()

    def _serve(self, connection: socket.socket, number: int) -> None:
        with socket.create_connection((HOST, self.target_port)) as target:
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            answers = threading.Thread(target=self._pump, args=[target, connection], daemon=True)
            answers.start()
            self._pump(connection, target)
            answers.join()

    def _is_client(self, connection: socket.socket) -> bool:
        return bool(connection.getsockname()[1] == self.port)

    def _pump(self, source: socket.socket, destination: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if self.overhear and self._is_client(source):
                    self.overhear(data)
                self._flowing.wait()
                destination.sendall(data)
        self._flowing.wait()
        shut_down(destination)
