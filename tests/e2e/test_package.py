"""What `cmake --install` and the Debian package give, run away from the checkout."""

import re
import subprocess

import pytest

from harness import Rowcall
from harness.rowcall import BINARY

BUILD = BINARY.resolve().parent
# With the test that needs the broker, so that the package is built once.
pytestmark = pytest.mark.xdist_group("kafka")


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """The package, unpacked."""
    folder = tmp_path_factory.mktemp("package")
    run("cpack", "-G", "DEB", "-B", folder, "--config", BUILD / "CPackConfig.cmake")
    [package] = folder.glob("rowcall_*.deb")
    run("dpkg-deb", "--raw-extract", package, folder / "root")
    return folder / "root"


def deliver_one_row(binary, folder, sqlite, sink):
    sqlite.execute("CREATE TABLE orders (id INTEGER PRIMARY KEY)")
    sqlite.execute("INSERT INTO orders VALUES (7)")
    table = {"name": "orders", "watermark": "id", "start": "beginning"}
    with Rowcall(folder, binary) as rowcall:
        rowcall.configure(
            {
                "databases": {"shop": {"url": sqlite.url}},
                "sinks": {"out": sink},
                "sources": {"s": {"database": "shop", "every": "1s", "table": table, "to": "out"}},
            }
        )
        return rowcall("poll")


def test_the_package_logs_in_to_kafka_with_scram(root, tmp_path, sqlite, kafka):
    binary = root / "usr/bin/rowcall"
    assert f"{root}/usr/bin/../lib/rowcall/librdkafka" in run("ldd", binary).stdout
    kafka.create_topic(name="packaged")
    sasl = {"mechanism": "SCRAM-SHA-512", "user": kafka.user, "password": kafka.password}
    sink = {"brokers": kafka.listeners["SASL_PLAINTEXT"], "topic": "packaged", "sasl": sasl}
    deliver_one_row(binary, tmp_path / "work", sqlite, {"kafka": sink})
    assert [record.value for record in kafka.read("packaged")] == [b'{"id":7}']


def test_cmake_installs_a_binary_that_works(tmp_path, sqlite):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "prefix")
    assert (tmp_path / "prefix/share/man/man1/rowcall.1.gz").exists()
    binary = tmp_path / "prefix/bin/rowcall"
    assert str(BUILD.parent) not in run("ldd", binary).stdout
    assert deliver_one_row(binary, tmp_path / "work", sqlite, {"stdout": {}}).stdout == '{"id":7}\n'


def test_the_unit_is_hardened(root):
    unit = root / "lib/systemd/system/rowcall.service"
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
    assert "/etc/rowcall/rowcall.yaml" in (root / "DEBIAN/conffiles").read_text()


def test_the_man_page_has_every_command(root):
    page = root / "usr/share/man/man1/rowcall.1.gz"
    text = re.sub(".\b", "", run("mandoc", "-T", "ascii", "-W", "error", page).stdout)
    for words in ["rowcall dead-letters retry", "rowcall import kafka-connect", "--offsets"]:
        assert words in text


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("s", ["status", "switch", "state", "schema", "settings"]),
        ("dead-letters r", ["retry"]),
        ("status --j", ["--json"]),
        ("schema x --format j", ["json-schema"]),
        ("poll o", ["orders", r"o\$\(date\)"]),
    ],
)
def test_the_shell_completes(root, rowcall, typed, offered):
    table = {"name": "orders", "watermark": "id", "start": "now"}
    source = {"database": "shop", "every": "1s", "table": table, "to": "out"}
    rowcall.configure(
        {
            "databases": {"shop": {"url": "sqlite:shop.db"}},
            "sinks": {"out": {"stdout": {}}},
            "sources": {"orders": source, "o$(date)": source, "refunds": source},
        }
    )
    script = """. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _rowcall "$1"; printf '%s\\n' "${COMPREPLY[@]}" """
    files = [root / "usr/share/bash-completion/completions/rowcall", root / "usr/bin/rowcall"]
    result = run("bash", "-c", script, "bash", *files, *typed.split(), cwd=rowcall.folder)
    assert result.stdout.split() == offered
