"""The server against its OpenAPI document, from which the routes are taken."""

import re

from openapi_spec_validator import validate

import shop
from harness.paths import CHECKOUT
from serving import DOCUMENT, OPERATIONS, PASSWORD, Served

ROLES = ["none", "viewer", "operator", "admin"]


def test_the_document_is_valid_and_is_the_one_served(rowcall):
    validate(DOCUMENT)
    assert Served(rowcall).client().get("/openapi.json") == DOCUMENT
    table = (CHECKOUT / "src/api/routes.cpp").read_text()
    assert set(re.findall(r'{"([A-Z]+)", "(/[^"]*)"', table)) == OPERATIONS.keys()


def test_every_route_under_every_role(rowcall):
    served = Served(rowcall)
    callers = [("none", served.client())]
    for role in ROLES[1:]:
        callers += [(role, served.user(role, role)), (role, served.token(role))]

    for (method, pattern), operation in OPERATIONS.items():
        path = pattern.format(section="sinks", name="nothing")
        needed = ROLES.index(operation["x-role"])
        for role, client in callers:
            # No route takes this parameter, so a call that is let in changes nothing.
            status = client.request(method, path + "?unknown=1").status
            expected = 400 if ROLES.index(role) >= needed else 401 if role == "none" else 403
            assert status == expected, f"{method} {path} as {role}"
            if method != "GET" and needed > 0 and "Cookie" in client.headers:
                assert client.request(method, path, None, {"X-CSRF-Token": ""}).status == 403


def test_every_route_answers_as_described(rowcall, sqlite):
    shop.create(sqlite, 2)
    config = shop.config(sqlite, flow=[{"filter": "1 // (row.id - 1) > 0"}], cron=shop.NEVER)
    events = {"table": "events", "objects": {"Order": {"table": "orders"}}}
    config["sources"]["changes"] = {
        "database": "shop",
        "events": events,
        "to": "out",
        "enabled": False,
    }
    served = Served(rowcall, config)
    code = served.admin.post("/invitations", {"role": "admin"})["code"]
    login = {"name": "ada", "password": PASSWORD}
    client = served.client()
    for method, path, body in [
        ("POST", "/setup", {"code": code, **login}),
        ("DELETE", "/session", None),
        ("POST", "/session", login),
        ("PUT", "/session/password", {"current": PASSWORD, "password": PASSWORD}),
        ("POST", "/users", {"name": "bob", "role": "viewer", "password": PASSWORD}),
        ("PATCH", "/users/bob", {"role": "operator"}),
        ("DELETE", "/users/bob", None),
        ("POST", "/tokens", {"name": "ci", "role": "viewer", "expires_in": "1d"}),
        ("DELETE", "/tokens/ci", None),
        ("POST", "/sources/orders/switch", {"on": True}),
        ("POST", "/sources/orders/poll", None),
        ("POST", "/sources/orders/position", {"set": "beginning"}),
        ("GET", "/sources/orders/dead-letters", None),
        ("POST", "/sources/orders/dead-letters/retry", {"all": True}),
        ("POST", "/sources/orders/dead-letters/drop", {"all": True}),
        ("POST", "/sources/orders/test", None),
        ("POST", "/sources/orders/preview", None),
        ("POST", "/databases/shop/test", None),
        ("POST", "/sinks/out/test", None),
        ("PUT", "/settings/sinks/screen", {"settings": {"stdout": {}}}),
        ("DELETE", "/settings/sinks/screen", None),
        ("POST", "/drafts/databases/shop/test", {}),
        ("POST", "/drafts/databases/shop/tables", {}),
        ("POST", "/drafts/databases/shop/table", {"table": "orders"}),
        ("POST", "/drafts/databases/shop/columns", {"sql": "SELECT * FROM orders"}),
        ("POST", "/drafts/sinks/out/test", {}),
        ("POST", "/drafts/sources/orders/test", {}),
        ("POST", "/drafts/sources/orders/preview", {}),
        ("POST", "/drafts/sources/changes/triggers", {}),
        ("GET", "/cron?expression=@daily", None),
    ]:
        client.call(method, path, body)
    assert (
        client.get("/sources/changes/triggers")["sql"].strip()
        == rowcall("triggers", "changes").stdout.strip()
    )
    for kind in ["xsd", "json-schema", "avro"]:
        schema = client.request("GET", f"/sources/orders/schema?format={kind}")
        assert schema.text == rowcall("schema", "orders", "--format", kind).stdout
        assert schema.headers.get_filename().startswith("orders.")
    for method, pattern in OPERATIONS.keys() - client.succeeded:
        if method == "GET":
            client.request(method, pattern.format(section="sources", name="orders"))
    assert OPERATIONS.keys() - client.succeeded - served.admin.succeeded == set()
