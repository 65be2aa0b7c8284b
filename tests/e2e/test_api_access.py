"""Users, sessions, tokens and the audit log."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

import shop
from harness import wait_until
from serving import PASSWORD, Served

OTHER = "another long password"


def with_input(rowcall, text, *arguments):
    return subprocess.run(
        [rowcall.binary, *arguments],
        input=text,
        cwd=rowcall.folder,
        env=rowcall.env,
        capture_output=True,
        text=True,
        timeout=60,
    )


def test_the_first_admin_comes_from_a_link_that_works_once(rowcall):
    served = Served(rowcall)
    browser = served.client()
    assert browser.get("/session") == {
        "user": None,
        "csrf": None,
        "needs_setup": True,
        "version": "",
    }
    assert "rowcall user invite" in served.service.log
    browser.log_in("admin", "admin", expect=401)

    link, code = rowcall("user", "invite").stdout.strip().rsplit("/", 1)
    assert link == f"{served.url}/#/setup"
    form = {"code": code, "name": "ada", "password": PASSWORD}
    browser.post("/setup", {**form, "code": code[::-1]}, expect=403)
    browser.post("/setup", {**form, "password": "short"}, expect=400)
    session = browser.post("/setup", form)
    assert (session["user"], session["needs_setup"]) == ({"name": "ada", "role": "admin"}, False)
    assert [user["name"] for user in browser.get("/users")["users"]] == ["ada"]
    served.client().post("/setup", {**form, "name": "eve"}, expect=403)


def test_a_link_used_twice_at_once_makes_one_user(rowcall):
    served = Served(rowcall)
    code = served.admin.post("/invitations", {"role": "viewer"})["code"]

    def accept(name):
        form = {"code": code, "name": name, "password": PASSWORD}
        return served.client().request("POST", "/setup", form).status

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(accept, "abc")) == [200, 403, 403]
    assert [user["role"] for user in served.admin.get("/users")["users"]] == ["viewer"]


@pytest.mark.parametrize("running", [True, False])
def test_the_commands_manage_access_and_are_audited(rowcall, running):
    served = Served(rowcall)
    if not running:
        served.service.terminate()
    for name in ["ada", "bob", "eve"]:
        assert (
            with_input(rowcall, PASSWORD + "\n", "user", "add", name, "--role", "admin").returncode
            == 0
        )
    assert with_input(rowcall, "short\n", "user", "password", "bob").returncode == 2
    assert with_input(rowcall, OTHER, "user", "password", "bob").returncode == 0
    rowcall("user", "role", "bob", "viewer")
    rowcall("user", "remove", "eve")
    assert "last admin" in rowcall("user", "remove", "ada", expect=2).stderr
    assert rowcall("user", "list").stdout.split() == ["admin", "ada", "viewer", "bob"]
    kept, revoked = (
        rowcall("token", "create", name, "--role", "viewer", "--expires", "90d").stdout.strip()
        for name in ["kept", "revoked"]
    )
    rowcall("token", "revoke", "revoked")
    rowcall("token", "revoke", "revoked", expect=2)
    tokens = rowcall("token", "list", "--json").json()
    assert [(t["name"], bool(t["expires"])) for t in tokens] == [("admin", False), ("kept", True)]

    if not running:
        served.start()
    deeds = served.deeds()
    assert all(actor.startswith("command line (") for actor, *_ in deeds)
    assert [deed[1:] for deed in deeds[3:]] == [
        ("user.add", "eve", "as admin"),
        ("user.change", "bob", "password"),
        ("user.change", "bob", "role viewer"),
        ("user.remove", "eve", ""),
        ("token.create", "kept", "as viewer"),
        ("token.create", "revoked", "as viewer"),
        ("token.revoke", "revoked", ""),
    ]
    assert served.client().log_in("bob", OTHER)["user"]["role"] == "viewer"
    served.client(kept).get("/sources")
    served.client(revoked).get("/sources", expect=401)


def test_the_last_admin_stays_even_when_two_leave_at_once(rowcall):
    served = Served(rowcall)
    for name in "ab":
        served.add_user(name, "admin")
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda name: served.admin.request("DELETE", f"/users/{name}"), "ab")
        assert sorted(reply.status for reply in replies) == [204, 409]
    [last] = served.admin.get("/users")["users"]
    served.admin.call("PATCH", f"/users/{last['name']}", {"role": "viewer"}, expect=409)
    served.admin.post("/users", {"name": last["name"], "role": "viewer", "password": OTHER}, 409)


def test_a_session_follows_its_user(rowcall):
    served = Served(rowcall)
    first, second = served.user("Zoë / ops", "operator"), served.session("Zoë / ops")
    path = "/users/Zo%C3%AB%20%2F%20ops"
    served.admin.call("PATCH", path, {"role": "viewer"})
    first.get("/settings/sinks", expect=403)

    first.call("PUT", "/session/password", {"current": OTHER, "password": OTHER}, expect=403)
    first.call("PUT", "/session/password", {"current": PASSWORD, "password": OTHER})
    second.get("/sources", expect=401)
    served.service.terminate()
    served.start()
    first.get("/sources")

    served.admin.delete(path)
    served.admin.post("/users", {"name": "Zoë / ops", "role": "viewer", "password": OTHER})
    first.get("/sources", expect=401)
    first.log_in("Zoë / ops", OTHER)
    first.delete("/session")
    first.get("/sources", expect=401)


def test_sessions_and_tokens_expire(rowcall):
    served = Served(rowcall, session_limit="1s")
    busy = served.user("ada", "viewer")
    made = served.admin.post("/tokens", {"name": "brief", "role": "viewer", "expires_in": "1s"})
    for client in [busy, served.client(made["token"])]:
        wait_until(lambda client=client: client.request("GET", "/sources").status == 401)

    served.configure(session_idle="1s")
    shop.reload(served.service)
    idle = served.session("ada")
    clock = served.admin.post("/tokens", {"name": "clock", "role": "viewer", "expires_in": "1s"})
    wait_until(lambda: served.client(clock["token"]).request("GET", "/sources").status == 401)
    idle.get("/sources", expect=401)


def test_another_site_can_change_nothing(rowcall):
    served = Served(rowcall)
    served.add_user("ada", "admin")
    browser = served.client()
    login = {"name": "ada", "password": PASSWORD}
    for headers in [{"Origin": "https://example.org"}, {"Sec-Fetch-Site": "same-site"}]:
        assert browser.request("POST", "/session", login, headers).status == 403
    assert browser.request("POST", "/session", login, {"Content-Type": "text/plain"}).status == 415
    cookie = browser.request("POST", "/session", login, {"Origin": served.url}).headers[
        "Set-Cookie"
    ]
    assert {"HttpOnly", "SameSite=Strict"} <= set(cookie.split("; "))

    anothers = served.session("ada").headers["X-CSRF-Token"]
    for token in ["", anothers]:
        assert (
            browser.request("DELETE", "/tokens/admin", None, {"X-CSRF-Token": token}).status == 403
        )
    assert "Access-Control-Allow-Origin" not in browser.request("GET", "/session").headers
    browser.delete("/tokens/admin")


def test_guesses_are_limited_even_in_parallel_and_across_a_restart(rowcall):
    served = Served(rowcall, behind_proxy=True)
    served.add_user("ada", "admin")

    def attempt(password, address="192.0.2.1", name="ada"):
        login = {"name": name, "password": password}
        return served.client().request("POST", "/session", login, {"X-Forwarded-For": address})

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(attempt, ["wrong"] * 8))
    assert sorted(reply.status for reply in replies) == [401] * 5 + [429] * 3
    served.service.terminate()
    served.start()
    assert attempt(PASSWORD).status == 429
    assert attempt(PASSWORD, "192.0.2.9, 192.0.2.1").status == 429
    assert attempt(PASSWORD, "192.0.2.2").status == 200
    assert attempt("wrong", name="nobody").text == attempt("wrong", "192.0.2.2").text

    served.admin.call("PATCH", "/users/ada", {"password": OTHER})
    assert attempt(OTHER).status == 200
    assert ("anonymous", "login.fail", "an unknown name", "from 192.0.2.1") in served.deeds()


def test_one_address_cannot_try_many_names_nor_claim_to_be_another(rowcall):
    served = Served(rowcall)

    def attempt(number):
        login = {"name": f"user{number}", "password": PASSWORD}
        claim = {"X-Forwarded-For": f"192.0.2.{number}"}
        return served.client().request("POST", "/session", login, claim).status

    assert [attempt(number) for number in range(31)] == [401] * 30 + [429]


def test_the_state_and_the_log_hold_no_credential(rowcall):
    served = Served(rowcall)
    session = served.user("ada", "admin")
    served.client().log_in(OTHER, "in the wrong field", expect=401)
    secrets = [
        PASSWORD,
        OTHER,
        session.headers["Cookie"].split("=")[1],
        served.admin.headers["Authorization"].split("_")[1],
        served.admin.post("/invitations", {"role": "viewer"})["code"],
    ]
    kept = served.state_bytes() + served.service.log.encode()
    assert b"$argon2id$v=19$m=32768,t=3" in kept
    assert [secret for secret in secrets if secret.encode() in kept] == []


def test_the_audit_log_comes_in_pages(rowcall):
    served = Served(rowcall)
    for name in "abcd":
        served.admin.post("/tokens", {"name": name, "role": "viewer"})
    first = served.admin.get("/audit?limit=3")
    rest = served.admin.get(f"/audit?limit=2&after={first['next']}")
    assert [entry["subject"] for entry in first["entries"] + rest["entries"]] == [*"dcba", "admin"]
    assert (first["entries"][0]["actor"], rest["next"]) == ("token admin", None)
