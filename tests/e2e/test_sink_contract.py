"""What every sink promises. A test leaves out only the sinks to which its case cannot happen."""

import shutil

import pytest

from harness import wait_until
from outbox import numbered
from receivers import RECEIVERS, WRONG_PASSWORD


def sinks(having="arrived"):
    """Runs a test for each sink whose receiver has that member."""
    cases = []
    for name, receiver in RECEIVERS.items():
        server = name.split("-")[0]
        marks = [pytest.mark.xdist_group(server)] if server in ("kafka", "rabbitmq") else []
        if getattr(receiver, having, None):
            cases.append(pytest.param(name, marks=marks))
    return pytest.mark.parametrize("far", cases, indirect=True)


@pytest.fixture
def far(request, outbox):
    receiver = RECEIVERS[request.param](request.getfixturevalue)
    outbox.send_to(receiver.sink, receiver.message)
    return receiver


def bodies(far):
    return [arrival.body for arrival in far.arrived()]


@sinks()
def test_all_arrive_in_order_and_a_repeat_has_the_same_ids(far, outbox, rowcall, tmp_path):
    first = outbox.add(numbered(0, 10))
    outbox.check()
    assert bodies(far) == []
    outbox.poll()
    shutil.copytree(rowcall.folder / "state", tmp_path / "earlier")
    second = outbox.add(numbered(10, far.backlog))
    outbox.poll()
    once = far.arrived()
    assert [arrival.body for arrival in once] == first + second
    if far.has_ids:
        assert len({arrival.id for arrival in once}) == len(once)

    # As if a crash had come before any of that progress was saved.
    shutil.rmtree(rowcall.folder / "state")
    shutil.copytree(tmp_path / "earlier", rowcall.folder / "state")
    outbox.poll()
    assert far.arrived() == once + ([] if far.drops_repeats else once[len(first) :])


@sinks()
def test_bodies_arrive_byte_for_byte(far, outbox):
    sent = ['{ "name" : "Zoë 🙂", "sum": 1.10 }'.encode(), b'"%s"' % (b"long" * 40_000)]
    if far.bodies != "json":
        sent += [b"", b"MSH|^~\\&|\rPID|1\r", bytes(range(11, 256)) + b"\0"]
    if far.bodies == "bytes":
        sent += [b"\n", b"\r\nPUB other 1\r\nx\r\n"]
    outbox.add(sent)
    outbox.poll()
    assert bodies(far) == sent


@sinks()
def test_awkward_text_in_a_row_stays_text(far, outbox, rowcall):
    labels = [
        "Zoë 🙂",
        "x\r\nrowcall-id: forged\r\n\r\nbody",
        "'); DROP TABLE arrivals; --",
        "zero\0byte",
        "../../escaped",
        'a.* > # {key} ${HOME} %s %00 \\ " ? :id',
        "last",
    ]
    rows = list(zip(outbox.add(numbered(0, len(labels)), labels), labels, strict=True))
    fit = [(body, label) for body, label in rows if not set(label) & set(far.unfit_in_labels)]
    outbox.poll(expect=int(fit != rows))
    arrived = far.arrived()
    assert [(each.body, each.label) for each in arrived] == [
        (body, label.encode() if far.has_labels else None) for body, label in fit
    ]
    assert all(len(each.id) == 32 for each in arrived if far.has_ids)
    assert len(outbox.parked()) == len(rows) - len(fit)
    assert not list(rowcall.folder.parent.rglob("*escaped*"))


@sinks(having="bad_body")
def test_a_rejected_message_is_parked_alone(far, outbox):
    before, between, after = numbered(0, 100), numbered(100, 101), numbered(101, 200)
    outbox.add([*before, far.bad_body, *between, far.bad_body, *after])
    outbox.poll(expect=1)
    assert bodies(far) == before + between + after
    assert len(outbox.parked()) == 2


@sinks(having="bad_body")
def test_with_on_error_stop_nothing_passes_a_rejected_message(far, outbox):
    outbox.send_to(far.sink, far.message, on_error="stop")
    outbox.add([*numbered(0, 50), far.bad_body, *numbered(50, 100)])
    assert "on_error is stop" in outbox.poll(expect=1).stderr
    assert bodies(far) == numbered(0, 50)
    assert outbox.parked() == []


@sinks(having="outage")
def test_an_outage_is_reported_and_waited_out(far, outbox, rowcall):
    first = outbox.add(numbered(0, 10))
    running = rowcall.start()
    outbox.wait_until_read()
    with far.outage():
        second = outbox.add(numbered(10, far.backlog))
        assert outbox.wait_for_error()["state"] != "paused"
    outbox.wait_until_read()
    running.terminate()
    assert bodies(far) == first + second
    assert outbox.parked() == []


@sinks(having="wrong_login")
def test_wrong_credentials_pause_the_source_and_are_not_shown(far, outbox, rowcall):
    sent = outbox.add(numbered(0, 200))
    outbox.send_to(far.wrong_login(), far.message)
    said = outbox.check(expect=int(far.check_logs_in))
    running = rowcall.start()
    wait_until(lambda: outbox.wait_for_error()["state"] == "paused", 60, "a pause")
    said += str(rowcall.status()) + running.terminate().stderr
    assert WRONG_PASSWORD not in said
    assert (bodies(far), outbox.parked()) == ([], [])

    outbox.send_to(far.sink, far.message)
    outbox.poll()
    assert bodies(far) == sent


@sinks(having="missing_destination")
def test_a_missing_destination_pauses_the_source_until_it_is_there(far, outbox, rowcall):
    sent = outbox.add(numbered(0, 200))
    with far.missing_destination() as (sink, complaint):
        outbox.send_to(sink, far.message)
        running = rowcall.start()
        assert outbox.wait_for_error(complaint)["state"] == "paused"
    outbox.wait_until_read()
    running.terminate()
    assert bodies(far) == sent
    assert outbox.parked() == []


@sinks()
def test_a_clean_stop_repeats_nothing_and_a_kill_loses_nothing(far, outbox, rowcall):
    outbox.send_to(far.sink, far.message, rows_per_poll=50)

    def interrupted(start, end):
        outbox.add(numbered(start, start + far.backlog))
        running = rowcall.start()
        wait_until(lambda: len(far.arrived()) > start, 60, "a first message")
        end(running)
        outbox.poll()
        return bodies(far)

    assert interrupted(0, lambda running: running.terminate()) == numbered(0, far.backlog)
    arrived = interrupted(far.backlog, lambda running: running.kill())
    firsts = arrived if far.drops_repeats else list(dict.fromkeys(arrived))
    assert firsts == numbered(0, 2 * far.backlog)
