"""The HTTP sink's signatures, OAuth2 tokens and client certificates."""

import base64
import json
import ssl
from urllib.parse import parse_qsl, unquote

import pytest
from cryptography.hazmat.primitives import serialization
from standardwebhooks import Webhook, WebhookVerificationError

from harness import Certificates, HttpReceiver, Reply, wait_until
from messaging import configure, http, parked, said


@pytest.fixture(autouse=True)
def rows(sqlite):
    sqlite.execute("""
        CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT);
        INSERT INTO t VALUES (1, 'Zoë'), (2, 'Bo'), (3, 'Cy')""")


def webhook_secret(filler):
    return "whsec_" + base64.b64encode(filler * 32).decode()


@pytest.mark.parametrize("batch", [{}, {"batch": {}}], ids=["alone", "batched"])
def test_a_signature_passes_with_the_old_secret_and_the_new(rowcall, sqlite, receiver, batch):
    secrets = [webhook_secret(b"o"), webhook_secret(b"n")]
    message = {"constant_headers": {"webhook-id": "not this"}}
    configure(rowcall, sqlite.url, http(receiver, webhook_secrets=secrets, **batch), message)
    rowcall("poll")
    assert len(receiver.requests) == (1 if batch else 3)
    for request in receiver.requests:
        headers = dict(request.headers)
        assert request.headers.get_all("webhook-id") == [headers["rowcall-id"]]
        for secret in secrets:
            assert Webhook(secret).verify(request.body, headers) == request.json()
        with pytest.raises(WebhookVerificationError):
            Webhook(webhook_secret(b"x")).verify(request.body, headers)


@pytest.mark.parametrize("secret", ["whsec_aHVzaA==", "hush, this is not Base64 but long enough"])
def test_a_weak_webhook_secret_is_refused_unseen(rowcall, sqlite, receiver, secret):
    configure(rowcall, sqlite.url, http(receiver, webhook_secrets=[secret]))
    error = said(rowcall, "check", 2)
    assert "24 to 64 bytes" in error
    assert secret not in error


class Authority(HttpReceiver):
    """Gives numbered tokens to one client. Only the newest is valid."""

    secret = "hush: &=é"

    def __init__(self):
        super().__init__()
        self.issued = 0
        self.lifetime = {"expires_in": 3600}
        self.respond = self.issue

    def settings(self, **more):
        return {"token_url": self.url, "client_id": "my app", "client_secret": self.secret} | more

    def issue(self, request):
        form = dict(parse_qsl(request.body.decode()))
        client = [form.get("client_id"), form.get("client_secret")]
        if basic := request.headers["Authorization"]:
            client = list(map(unquote, base64.b64decode(basic.split()[1]).decode().split(":")))
        if client != ["my app", self.secret] or form["grant_type"] != "client_credentials":
            return Reply(401, body=json.dumps({"error": "invalid_client", "sent": client}))
        self.issued += 1
        grant = {"access_token": f"hush-{self.issued}", "token_type": "Bearer"}
        return Reply(body=json.dumps(grant | self.lifetime))

    def admit(self, request):
        valid = request.headers["Authorization"] == f"Bearer hush-{self.issued}"
        return Reply(200 if valid else 401)


@pytest.fixture
def authority(receiver):
    with Authority() as server:
        receiver.respond = server.admit
        yield server


def tokens(receiver):
    return [int(request.headers["Authorization"].split("-")[1]) for request in receiver.requests]


@pytest.mark.parametrize("place", ["header", "body"])
def test_one_token_serves_all_requests(rowcall, sqlite, receiver, authority, place):
    oauth2 = authority.settings(
        credentials_in=place, scopes=["rows:write", "b"], parameters={"audience": "https://a/?b"}
    )
    sink = http(receiver, oauth2=oauth2, parallel=3, headers={"X-Key": "for the sink"})
    configure(rowcall, sqlite.url, sink)
    rowcall("poll")
    assert tokens(receiver) == [1, 1, 1]
    [asked] = authority.requests
    form = dict(parse_qsl(asked.body.decode()))
    assert (form["scope"], form["audience"]) == ("rows:write b", "https://a/?b")
    assert ("client_secret" in form) == (place == "body")
    assert "X-Key" not in asked.headers


def test_a_token_is_renewed_before_it_ends(rowcall, sqlite, receiver, authority):
    authority.lifetime = {"expires_in": "1"}
    receiver.script(Reply(delay=0.8))
    configure(rowcall, sqlite.url, http(receiver, oauth2=authority.settings()))
    rowcall("poll")
    assert [request.json()["id"] for request in receiver.requests] == [1, 2, 3]
    assert tokens(receiver)[:2] == [1, 2]


def test_a_refused_token_is_replaced_at_once(rowcall, sqlite, receiver, authority):
    authority.lifetime = {}
    receiver.script(Reply(), Reply(401), Reply(), Reply(422, body="Not with hush-2."))
    configure(rowcall, sqlite.url, http(receiver, oauth2=authority.settings()))
    rowcall("poll", expect=1)
    assert [request.json()["id"] for request in receiver.requests] == [1, 2, 2, 3]
    assert tokens(receiver) == [1, 1, 2, 2]
    assert "Not with ***." in parked(rowcall)["id 3"]


def test_wrong_credentials_pause_the_source(rowcall, sqlite, receiver, authority):
    oauth2 = authority.settings(client_secret="hush, but wrong")
    configure(rowcall, sqlite.url, http(receiver, oauth2=oauth2))
    for command in "check", "poll":
        error = said(rowcall, command, 1)
        assert "invalid_client" in error
        assert "hush" not in error
    assert (receiver.requests, parked(rowcall)) == ([], {})


def test_a_token_that_never_works_pauses_the_source(rowcall, sqlite, receiver, authority):
    receiver.respond = lambda _: Reply(401)
    configure(rowcall, sqlite.url, http(receiver, oauth2=authority.settings()))
    assert "status 401" in said(rowcall, "poll", 1)
    assert tokens(receiver)[:2] == [1, 2]
    assert {request.json()["id"] for request in receiver.requests} == {1}
    assert parked(rowcall) == {}


def test_an_outage_of_the_token_server_is_waited_out(rowcall, sqlite, receiver, authority):
    authority.script(Reply(503), Reply(hang_up=True))
    configure(rowcall, sqlite.url, http(receiver, oauth2=authority.settings()))
    running = rowcall.start()
    wait_until(lambda: len(receiver.requests) == 3)
    running.terminate()
    assert parked(rowcall) == {}


def test_a_client_certificate_is_shown(rowcall, sqlite, tls_receiver, tmp_path):
    def send_with(**settings):
        configure(rowcall, sqlite.url, http(tls_receiver, ca_file=ours.ca_file, **settings))

    tls_receiver.tls.verify_mode = ssl.CERT_REQUIRED
    ours, theirs = tls_receiver.certificates, Certificates(tmp_path / "theirs")
    locked = tmp_path / "locked.key"
    locked.write_bytes(
        serialization.load_pem_private_key(ours.client_key_file.read_bytes(), None).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.BestAvailableEncryption(b"hush"),
        )
    )
    # Only before TLS 1.3 does the server's refusal always come within the handshake.
    tls_receiver.tls.maximum_version = ssl.TLSVersion.TLSv1_2
    for settings, reason in [
        ({"cert_file": theirs.client_file, "key_file": theirs.client_key_file}, "cert_file"),
        ({"cert_file": ours.client_file, "key_file": locked}, "private key"),
        ({}, "handshake"),
    ]:
        send_with(**settings)
        assert reason in said(rowcall, "check", 1)
    rowcall("poll", expect=1)
    assert (tls_receiver.requests, parked(rowcall)) == ([], {})

    tls_receiver.tls.maximum_version = ssl.TLSVersion.TLSv1_3
    send_with(cert_file=ours.client_file, key_file=locked, key_password="hush")
    rowcall("poll")
    assert len(tls_receiver.requests) == 3
