import json
import urllib.request
from collections.abc import Sequence
from typing import Any

from harness.paths import CHECKOUT
from harness.ports import HOST, reserve_port
from harness.server import PATIENCE, Server


class SchemaRegistry(Server):
    """Apicurio Registry, in memory, through its version of Confluent's API."""

    ready_text = "Listening on"

    def __init__(self) -> None:
        super().__init__()
        self.port = reserve_port()
        self.url = self.url_for(self.port)

    @staticmethod
    def url_for(port: int) -> str:
        """The URL through a proxy."""
        return f"http://{HOST}:{port}/apis/ccompat/v6"

    def call(self, method: str, path: str, body: object = None) -> Any:
        request = urllib.request.Request(
            self.url + path,
            data=None if body is None else json.dumps(body).encode(),
            headers={"Content-Type": "application/vnd.schemaregistry.v1+json"},
            method=method,
        )
        with urllib.request.urlopen(request, timeout=PATIENCE) as answer:
            return json.load(answer)

    def subjects(self) -> list[str]:
        return list(self.call("GET", "/subjects"))

    def versions(self, subject: str) -> list[int]:
        return list(self.call("GET", f"/subjects/{subject}/versions"))

    def _create(self) -> None:
        self.start()
        # Confluent's default. Apicurio's own is to accept anything.
        self.call("PUT", "/config", {"compatibility": "BACKWARD"})

    def _command(self) -> Sequence[object]:
        [jar] = (CHECKOUT / ".cache/registry").glob("*-runner.jar")
        return [
            "/usr/lib/jvm/default-java/bin/java",
            *("-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"),
            f"-Djava.io.tmpdir={self.folder}",
            f"-Dquarkus.http.host={HOST}",
            f"-Dquarkus.http.port={self.port}",
            *("-jar", jar),
        ]
