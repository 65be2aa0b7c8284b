"""What the tests of the API share. Every answer that they get is held against openapi.json."""

import json
import re

from jsonschema import Draft202012Validator

from harness import HOST, reserve_port
from harness.api import Api
from harness.paths import CHECKOUT

PASSWORD = "correct horse battery"
DOCUMENT = json.loads((CHECKOUT / "src/api/openapi.json").read_text())
OPERATIONS = {
    (method.upper(), pattern): operation
    for pattern, methods in DOCUMENT["paths"].items()
    for method, operation in methods.items()
}


def operation_at(method, path):
    for key in OPERATIONS:
        if key[0] == method and re.fullmatch(re.sub(r"{\w+}", "[^/]+", key[1]), path.split("?")[0]):
            return key
    return None


class CheckedApi(Api):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        #: The operations that have answered with success.
        self.succeeded = set()

    def request(self, method, path, body=None, headers={}):
        reply = super().request(method, path, body, headers)
        assert reply.status != 500, reply.text
        described = DOCUMENT["components"]["responses"]["Problem"]
        if reply.status < 300:
            self.succeeded.add(key := operation_at(method, path))
            described = OPERATIONS[key]["responses"][str(reply.status)]
        if "content" not in described:
            assert not reply.body
        elif schema := described["content"][reply.headers["Content-Type"]].get("schema"):
            whole = {**schema, "components": DOCUMENT["components"]}
            Draft202012Validator(whole).validate(reply.json())
        return reply


class Served:
    """A running instance with a console, and an admin's client of it."""

    def __init__(self, rowcall, config={}, ca_file=None, token_name="admin", **console):
        self.rowcall = rowcall
        self.port = reserve_port()
        self.url = f"{'https' if ca_file else 'http'}://{HOST}:{self.port}"
        self.ca_file = ca_file
        self.configure(config, **console)
        self.admin = self.client(
            rowcall("token", "create", token_name, "--role", "admin").stdout.strip()
        )
        self.start()

    def configure(self, config={}, **console):
        listen = f"{HOST}:{self.port}"
        self.rowcall.configure(
            {**config, "console": {"listen": listen, **console} if console else listen}
        )

    def start(self):
        self.service = self.rowcall.start()
        self.service.wait_for_log("Running")

    def client(self, token=None):
        return CheckedApi(self.url, token, self.ca_file)

    def token(self, role):
        made = self.admin.post("/tokens", {"name": f"for {role}", "role": role})
        return self.client(made["token"])

    def add_user(self, name, role):
        self.admin.post("/users", {"name": name, "role": role, "password": PASSWORD})

    def session(self, name):
        client = self.client()
        client.log_in(name, PASSWORD)
        return client

    def user(self, name, role):
        self.add_user(name, role)
        return self.session(name)

    def deeds(self):
        """The audit log, oldest first."""
        entries = reversed(self.admin.get("/audit")["entries"])
        return [(e["actor"], e["action"], e["subject"], e["detail"]) for e in entries]

    def state_bytes(self):
        files = (self.rowcall.folder / "state").iterdir()
        return b"".join(file.read_bytes() for file in files if file.is_file())
