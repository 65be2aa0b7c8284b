"""Settings made through the API: how they apply, keep their secrets, and are confined."""

import io
import json
import socket
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

import shop
from harness import HOST, READER, Rowcall, wait_until
from serving import Served

MASK = "********"
SECRET = "s3cret-of-the-test"


def login(pg, port=None):
    url = f"postgresql://{HOST}:{port or pg.server.port}/{pg.name}?sslmode=require"
    return {"url": url, "user": READER.user, "password": READER.password}


def test_an_empty_instance_is_set_up_restarted_and_exported(rowcall, pg, tmp_path):
    shop.create(pg, 2)
    served = Served(rowcall, files="files")
    admin, out = served.admin, f"files/{shop.OUT}"
    assert admin.get("/declarations")["file_folder"] == str(rowcall.folder / "files")
    admin.save("databases/shop", login(pg))
    admin.save("sinks/out", shop.file())
    admin.save("sources/Clinic%20outbox", shop.source())
    shop.await_ids(rowcall, [1, 2], out)
    [source] = admin.get("/sources")["sources"]
    assert (source["name"], source["origin"]) == ("Clinic outbox", "console")

    admin.save("sources/Clinic%20outbox", shop.source(flow=[{"filter": "row.id ~= 3"}]))
    assert served.deeds()[-1] == ("token admin", "source.change", "Clinic outbox", "flow")
    served.service.terminate()
    served.start()
    shop.add(pg, 2)
    shop.await_ids(rowcall, [1, 2, 4], out)

    exported = admin.fetch("GET", "/api/v1/export").text
    password = yaml.safe_load(exported)["databases"]["shop"]["password"]
    with Rowcall(tmp_path / "elsewhere") as elsewhere:
        elsewhere.configure(exported)
        rows = elsewhere("preview", "Clinic outbox", env={password[2:-1]: READER.password})
    assert [json.loads(row)["id"] for row in rows.stdout.split()] == [1, 2, 4]

    assert "Clinic outbox" in admin.delete("/settings/sinks/out", expect=409)["error"]
    for entry in ["sources/Clinic%20outbox", "sinks/out", "databases/shop"]:
        admin.delete(f"/settings/{entry}")
        admin.get(f"/settings/{entry}", expect=404)
    assert admin.get("/sources")["sources"] == []


def test_a_change_passes_the_files_validator_and_overwrites_nobody(rowcall, sqlite):
    shop.create(sqlite)
    admin = Served(rowcall, shop.config(sqlite)).admin
    wrong = admin.save("sources/new", shop.source(evry="1s"), expect=400)
    assert "Did you mean 'every'?" in wrong["error"]
    admin.save("sources/new", shop.source(to="nowhere"), expect=400)
    admin.save("sources/new", shop.source(flow=[{"filter": "row.id =="}]), expect=400)
    admin.save("sources/orders", shop.source(), expect=409)
    admin.delete("/settings/sinks/out", expect=409)

    def put(version, expect=None):
        body = {"settings": {"stdout": {}}, "version": version}
        return admin.call("PUT", "/settings/sinks/screen", body, expect)

    version = put(0)["version"]
    put(0, expect=409)
    put(version)
    put(version, expect=409)
    assert [source["name"] for source in admin.get("/sources")["sources"]] == ["orders"]


def test_secrets_are_encrypted_and_never_returned(rowcall, receiver):
    address = f"{HOST}:{receiver.port}"
    rowcall.env["HELD"] = SECRET
    in_file = {
        "typed": {"url": f"postgresql://u:{SECRET}@{address}/d"},
        "variable": {"url": f"postgresql://u@{address}/d", "password": "${HELD}"},
    }
    served = Served(rowcall, {"databases": in_file})
    admin = served.admin
    made = {
        "databases/field": {"url": f"postgresql://u@{address}/d", "password": SECRET},
        "databases/login": {"url": f"mysql://u:{SECRET}@{address}/d"},
        "databases/query": {"url": f"postgresql://{address}/d?user=u&password={SECRET}"},
        "sinks/hook": {"http": {"url": f"http://{address}/hooks/{SECRET}"}},
        "sinks/header": {"http": {"url": receiver.url, "headers": {"X-Key": SECRET}}},
    }
    seen = [admin.save(entry, settings) for entry, settings in made.items()]
    seen += [
        admin.save(entry, {**settings, "typo": SECRET}, 400) for entry, settings in made.items()
    ]
    seen += [admin.get(path) for path in ["/settings/databases", "/settings/sinks", "/audit"]]
    seen.append(admin.request("GET", "/export").text)
    with tarfile.open(fileobj=io.BytesIO(admin.request("GET", "/service").body)) as archive:
        files = {file.name: archive.extractfile(file).read() for file in archive if file.isfile()}
    assert "hook:" in seen[-1] and b"hook:" in files["service/rowcall.yaml"]
    seen.append(files)
    assert seen[0]["settings"] == {"url": f"postgresql://u@{address}/d", "password": MASK}
    assert SECRET not in str(seen) + served.service.log
    assert SECRET.encode() not in served.state_bytes()


def test_a_saved_secret_goes_only_to_the_host_that_it_was_entered_for(rowcall, pg, proxy):
    shop.create(pg)
    other = proxy(pg.server.port)
    admin = Served(rowcall, {"databases": {"filed": login(pg)}}).admin
    shown = admin.save("databases/shop", login(pg))["settings"]
    admin.save("databases/shop", {**shown, "timeout": "20s"})
    assert admin.post("/databases/shop/test")["ok"]

    moved = {**shown, "url": login(pg, other.port)["url"]}
    in_clear = {**shown, "url": shown["url"].replace("require", "disable")}
    for name, settings in [("shop", moved), ("shop", in_clear), ("copy", shown), ("filed", moved)]:
        draft = {"draft": {"databases": {name: settings}}}
        refusal = admin.post(f"/drafts/databases/{name}/test", draft, expect=400)
        assert "Enter this again" in refusal["error"]
        admin.save(f"databases/{name}", settings, expect=409 if name == "filed" else 400)
    assert other.connections == 0

    admin.save("databases/shop", login(pg, other.port))
    assert admin.post("/databases/shop/test")["ok"]
    assert other.connections > 0


def test_a_token_bought_with_a_saved_secret_goes_to_no_other_host(rowcall, receiver):
    served = Served(rowcall)
    oauth2 = {"token_url": f"{receiver.url}/token", "client_id": "a", "client_secret": SECRET}
    typed = {"http": {"url": receiver.url, "oauth2": oauth2}}
    shown = served.admin.save("sinks/web", typed)["settings"]["http"]
    served.admin.save("sinks/web", {"http": {**shown, "timeout": "5s"}})
    moved = {"http": {**shown, "url": f"http://{HOST}:{served.port}"}}
    assert "Enter this again" in served.admin.save("sinks/web", moved, expect=400)["error"]

    renewed = {**shown, "timeout": "5s", "oauth2": {**shown["oauth2"], "client_secret": "new"}}
    served.admin.save("sinks/web", {"http": renewed})
    assert served.deeds()[-1][3] == "http.oauth2.client_secret"


def test_a_masked_url_follows_its_step(rowcall, sqlite, receiver):
    shop.create(sqlite, 1)
    admin = Served(rowcall, shop.config(sqlite, enabled=False)).admin
    calls = [{"call": {"url": f"http://{HOST}:{receiver.port}/{n}", "into": n}} for n in "abc"]
    shown = admin.save("sources/new", shop.source(flow=calls, enabled=False))["settings"]
    _, second, third = shown["flow"]
    admin.save("sources/new", {**shown, "flow": [third, second]})
    admin.post("/sources/new/preview")
    assert [request.path for request in receiver.requests] == ["/c", "/b"]


def test_variables_and_files_are_not_read(rowcall, sqlite, receiver):
    shop.create(sqlite, 1)
    rowcall.env["HELD"] = SECRET
    (rowcall.folder / "held.txt").write_text(SECRET)
    admin = Served(rowcall, shop.config(sqlite, enabled=False)).admin
    headers = {"X-Variable": "${HELD}", "X-File": f"${{file:{rowcall.folder}/held.txt}}"}
    admin.save("sinks/web", {"http": {"url": receiver.url, "headers": headers}})
    admin.save("sources/new", shop.source(to="web"))
    [request] = wait_until(lambda: receiver.requests)
    assert {name: request.headers[name] for name in headers} == headers

    for lua in ["os.getenv('HELD')", "io.open('held.txt'):read()", "require('os')"]:
        admin.save("sources/new", shop.source(flow=[{"map": {"x": lua}}]), expect=400)


@pytest.mark.parametrize("allows_a_folder", [True, False])
def test_settings_reach_no_file_library_or_state_of_the_server(rowcall, pg, allows_a_folder):
    home = rowcall.folder
    (home / "files").mkdir()
    (home / "files/link").symlink_to(home)
    (home / "files/dangling").symlink_to(home / "outside")
    admin = Served(rowcall, **({"files": "files"} if allows_a_folder else {})).admin
    [state] = (home / "state").glob("*.db")
    broker = {"brokers": f"{HOST}:{pg.server.port}", "topic": "t"}
    outside = [home / "outside", "../outside", "link/outside", "dangling", state]
    refused = {
        "sinks": [
            *({"file": {key: path}} for key in ["path", "folder"] for path in outside),
            {"file": {"path": "."}},
            {"http": {"url": f"file://{home}/outside"}},
            {"http": {"url": f"https://{broker['brokers']}", "ca_file": home / "rowcall.yaml"}},
            {"kafka": {**broker, "properties": {"plugin.library.paths": home / "a.so"}}},
            {"kafka": {**broker, "properties": {"ssl.key.location": home / "a.key"}}},
        ],
        "databases": [
            *({"url": f"{kind}:{path}"} for kind in ["sqlite", "jdbc:sqlite"] for path in outside),
            {"url": f"odbc:Driver={home}/a.so;PWD=x"},
            {"url": f"odbc:FILEDSN={home}/a.dsn;PWD=x"},
            {"url": f"odbc:Driver=SQLite3;Database={state};PWD=x"},
            {"url": pg.url_for(passfile=home / "rowcall.yaml")},
            {"url": pg.url_for(sslkey=home / "a.key")},
            {"url": pg.url_for(sslkey="a.so:key")},
            {"url": pg.url_for(service="a")},
            {"url": "odbc:Driver=FreeTDS;UID={a;DumpFile=outside};PWD=x"},
            {"url": f"postgresql://u:p@/d?host={home}"},
        ],
    }
    for section, entries in refused.items():
        for settings in entries:
            admin.save(f"{section}/new", settings, expect=400)
            draft = {"draft": {section: {"new": settings}}}
            admin.post(f"/drafts/{section}/new/test", draft, expect=400)
    admin.save("sinks/new", shop.file(), expect=None if allows_a_folder else 400)
    assert not (home / "outside").exists()


def test_the_servers_own_password_is_not_lent(rowcall, pg):
    rowcall.env["PGPASSWORD"] = READER.password
    settings = {key: value for key, value in login(pg).items() if key != "password"}
    admin = Served(rowcall, {"databases": {"filed": settings}}).admin
    admin.save("databases/made", settings)
    assert [admin.post(f"/databases/{name}/test")["ok"] for name in ["filed", "made"]] == [
        True,
        False,
    ]


def test_sql_opens_no_other_file(rowcall, sqlite):
    shop.create(sqlite, 1)
    admin = Served(rowcall, shop.config(sqlite, enabled=False)).admin
    outside = rowcall.folder / "outside"
    for sql in [f"ATTACH '{outside}' AS other", f"VACUUM INTO '{outside}'"]:
        source = {"database": "shop", "query": {"poll": "SELECT * FROM orders", "after_poll": sql}}
        admin.save("sources/new", {**source, "to": "out"}, expect=400)
        admin.post("/drafts/sources/new/preview", {"draft": {"sources": {"new": source}}}, 400)
        admin.post("/drafts/databases/shop/columns", {"sql": sql}, expect=400)
    assert not outside.exists()
    # SQLite carries this out as soon as it is prepared.
    pragma = {"sql": f"PRAGMA temp_store_directory = '{rowcall.folder}'"}
    refusal = admin.post("/drafts/databases/shop/columns", pragma, expect=400)
    assert "only in the configuration file" in refusal["error"]


def test_no_more_than_four_trials_run_at_once(rowcall):
    with socket.create_server((HOST, 0)) as silent, ThreadPoolExecutor(4) as pool:
        silent.settimeout(60)
        url = f"postgresql://u:p@{HOST}:{silent.getsockname()[1]}/d?sslmode=disable"
        admin = Served(rowcall, {"databases": {"silent": {"url": url}}}).admin
        tests = [pool.submit(admin.post, "/databases/silent/test") for _ in range(4)]
        callers = [silent.accept()[0] for _ in tests]
        assert "Too many" in admin.post("/databases/silent/test", expect=503)["error"]
        for each in [silent, *callers]:
            each.close()
        assert not any(test.result()["ok"] for test in tests)
        assert not admin.post("/databases/silent/test")["ok"]
