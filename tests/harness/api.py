import json
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from harness.rowcall import Rowcall
from harness.waiting import wait_until

PREFIX = "/api/v1"


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Message
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    def json(self) -> Any:
        return json.loads(self.body)


class Api:
    """A client of one server: anonymous, with a token, or with a session once it has logged in."""

    def __init__(self, url: str, token: str | None = None, ca_file: Path | None = None) -> None:
        self.url = url
        self.ca_file = ca_file
        #: Sent with every request.
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    @classmethod
    def with_new_token(cls, rowcall: Rowcall, url: str, role: str = "admin") -> "Api":
        """Makes a token that is named as its role. The server need not be running yet."""
        return cls(url, rowcall("token", "create", role, "--role", role).stdout.strip())

    def wait_until_ready(self, timeout: float = 60) -> None:
        def ready() -> bool:
            try:
                return self.fetch("GET", "/readyz").status == 200
            except ConnectionError:
                return False

        wait_until(ready, timeout, f"{self.url} to be ready")

    def fetch(
        self, method: str, target: str, body: bytes | None = None, headers: Mapping[str, str] = {}
    ) -> Reply:
        """Sends the bytes as they are, to any path, and accepts any status."""
        place = urlsplit(self.url)
        connection = (
            HTTPSConnection(
                place.netloc, timeout=90, context=ssl.create_default_context(cafile=self.ca_file)
            )
            if place.scheme == "https"
            else HTTPConnection(place.netloc, timeout=90)
        )
        try:
            connection.request(method, target, body, {**self.headers, **headers})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())
        finally:
            connection.close()

    def request(
        self, method: str, path: str, body: object = None, headers: Mapping[str, str] = {}
    ) -> Reply:
        """Sends JSON to a path below /api/v1, takes up a new session, and accepts any status."""
        data = None if body is None else json.dumps(body, default=str).encode()
        reply = self.fetch(
            method, PREFIX + path, data, {"Content-Type": "application/json", **headers}
        )
        if reply.status == 200 and (cookie := reply.headers["Set-Cookie"]):
            self.headers["Cookie"] = cookie.split(";")[0]
            self.headers["X-CSRF-Token"] = reply.json()["csrf"]
        return reply

    def call(self, method: str, path: str, body: object = None, expect: int | None = None) -> Any:
        """The answer as JSON, if it has any. The status must be `expect`, or else a success."""
        reply = self.request(method, path, body)
        if reply.status != expect and (expect is not None or reply.status >= 300):
            raise AssertionError(f"{method} {path} gave {reply.status}: {reply.text[:2000]}")
        return reply.json() if reply.body else None

    def get(self, path: str, expect: int | None = None) -> Any:
        return self.call("GET", path, None, expect)

    def post(self, path: str, body: object = None, expect: int | None = None) -> Any:
        return self.call("POST", path, body, expect)

    def delete(self, path: str, expect: int | None = None) -> Any:
        return self.call("DELETE", path, None, expect)

    def save(self, entry: str, settings: object, expect: int | None = None) -> Any:
        """Adds or changes an entry of the settings, such as `sinks/archive`."""
        return self.call("PUT", f"/settings/{entry}", {"settings": settings}, expect)

    def log_in(self, name: str, password: str, expect: int | None = None) -> Any:
        return self.post("/session", {"name": name, "password": password}, expect)
