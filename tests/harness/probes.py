from http.client import HTTPConnection

from prometheus_client.parser import text_string_to_metric_families

from harness.ports import HOST, reserve_port
from harness.waiting import wait_until


class Scrape:
    """One answer of /metrics, as Prometheus's own Python client reads it."""

    def __init__(self, text: str) -> None:
        self.text = text
        families = text_string_to_metric_families(text)
        self.samples = [sample for family in families for sample in family.samples]

    def values(self, name: str, **labels: str) -> list[float]:
        return [
            sample.value
            for sample in self.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]

    def value(self, name: str, **labels: str) -> float | None:
        """The sum of the series that match, or None if there is none."""
        values = self.values(name, **labels)
        return sum(values) if values else None


class Probes:
    """Asks one instance what Prometheus and a kubelet would. `address` is its `console`."""

    def __init__(self) -> None:
        self.port = reserve_port()
        self.address = f"{HOST}:{self.port}"

    def get(self, path: str) -> tuple[int, str]:
        """The status and the text; 0 while nothing listens."""
        connection = HTTPConnection(HOST, self.port, timeout=30)
        try:
            connection.request("GET", path)
            answer = connection.getresponse()
            return answer.status, answer.read().decode()
        except ConnectionRefusedError:
            return 0, ""
        finally:
            connection.close()

    def await_status(self, path: str, status: int, timeout: float = 60) -> str:
        def answered() -> tuple[int, str] | None:
            answer = self.get(path)
            return answer if answer[0] == status else None

        return wait_until(answered, timeout, f"{status} from {path}")[1]

    def scrape(self) -> Scrape:
        return Scrape(self.await_status("/metrics", 200))
