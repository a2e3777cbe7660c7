"""Programs that listen: attaching, who is let in, and what either side makes of nonsense."""

import contextlib
import random
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conftest import SANITIZER, examples
from listening import ENVIRONMENT, MAGIC, can_make_network, ended, greeting, pretender, read_all
from trace_reader import read_blocks


@pytest.fixture
def attach(unhitch, start, tmp_path):
    """Returns the command once the program has welcomed it."""
    def begin(program, *arguments, **variables):
        process = start(unhitch.path, "attach", program.port, *arguments, cwd=tmp_path,
                        env={**ENVIRONMENT, **variables})
        assert "attached to 127.0.0.1:" in process.stderr.readline()
        return process

    return begin


def leave(process, number=signal.SIGINT):
    process.send_signal(number)
    return ended(process)


def assert_holds(unhitch, trace, frames, complete=True):
    info = unhitch.json("info", trace, "--verify")
    assert (info["complete"], info["lost_events"], info["anomalies"]) == (complete, 0, 0)
    counts = {name: row["count"] for name, row in unhitch.timers(trace).items()}
    assert counts == ({"main": frames, "work": 3 * frames, "think": frames} if frames else {})
    return info


# ---- Joining and leaving ----

def test_each_visit_gets_just_its_own_frames(unhitch, served, attach, tmp_path):
    program = served()
    for name, frames, number in [("attached", 10, signal.SIGINT), ("attached-2", 0, signal.SIGHUP),
                                 ("attached-3", 2000, signal.SIGTERM)]:
        program.do("frames", 7)
        peer = attach(program)
        program.do("frames", frames)
        assert f"wrote {name}.unhitch: {5 * frames:,} zones" in leave(peer, number)
        program.do("frames", 7)
        info = assert_holds(unhitch, tmp_path / f"{name}.unhitch", frames)
        assert info["labels"] == [{"key": "level", "value": "harbour"}]
    program.end()


def test_peers_come_and_go_beside_each_other(unhitch, served, attach, tmp_path):
    program = served("0")
    peers = []
    for number in range(7):
        peers.append(attach(program, "-o", number))
        program.do("frames", 100)
    assert "too many peers" in unhitch("attach", program.port, status=2, cwd=tmp_path).stderr
    assert unhitch.json("set", program.port)["categories"] == [{"name": "ai", "on": True}]
    leave(peers[0])
    program.do("frames", 1)
    program.end()
    for number, peer in enumerate(peers):
        ended(peer)
        assert_holds(unhitch, tmp_path / str(number), 100 * (7 - number) + (number > 0))


@pytest.mark.parametrize("other", ["record", "UNHITCH_OUTPUT"])
def test_a_peer_takes_nothing_from_another_recording(unhitch, served, attach, trace, other):
    own = trace.with_name("own.unhitch")
    program = (served(by=[unhitch.path, "record", "-o", own, "--"]) if other == "record"
               else served(UNHITCH_OUTPUT=str(own)))
    for _ in range(2):
        program.do("frames", 1000)
        peer = attach(program, "-o", trace, "--force")
        program.do("frames", 20000)
        leave(peer)
        assert_holds(unhitch, trace, 20000)
    program.end()
    assert_holds(unhitch, own, 42000)
    if other == "record" and not SANITIZER:
        assert trace.stat().st_size / 20000 < 1.5 * own.stat().st_size / 42000


def test_it_leaves_by_itself_and_replaces_nothing(unhitch, served, trace):
    program = served()
    unhitch("attach", f"localhost:{program.port}", "--for", "50ms", "-o", trace, "--label", "a=b")
    assert {"key": "a", "value": "b"} in assert_holds(unhitch, trace, 0)["labels"]
    before = trace.read_bytes()
    assert "--force" in unhitch("attach", program.port, "-o", trace, status=2).stderr
    assert trace.read_bytes() == before
    assert "No space" in unhitch("attach", program.port, "-o", "/dev/full", status=2).stderr
    program.end()


def test_a_killed_program_leaves_an_incomplete_trace(unhitch, served, attach, trace):
    program = served()
    peer = attach(program, "-o", trace)
    program.do("frames", 50)
    while unhitch.json("info", trace)["frames"] < 50:
        pass
    program.process.kill()
    assert "the trace is incomplete: the program at" in ended(peer)
    assert_holds(unhitch, trace, 50, complete=False)


def test_a_killed_peer_leaves_the_program_to_others(unhitch, served, attach, trace):
    program = served()
    attach(program, "-o", trace).kill()
    program.do("peers", 0)
    assert not unhitch.json("info", trace)["complete"]
    peer = attach(program, "-o", trace, "--force")
    program.do("frames", 5)
    program.end()
    ended(peer)
    assert_holds(unhitch, trace, 5)


def test_a_peer_that_stops_reading_gets_a_counted_gap(unhitch, served, attach, trace):
    program = served()
    stuck, keen = attach(program, "-o", trace), attach(program, "-o", "keen")
    stuck.send_signal(signal.SIGSTOP)
    program.do("flood", 40000)
    stuck.send_signal(signal.SIGCONT)
    assert "some events were lost" in leave(stuck)
    leave(keen)
    program.end()

    def messages(path):
        return len(unhitch.json("messages", path)["messages"])

    info = unhitch.json("info", trace, "--verify")
    assert info["complete"] and info["gaps"] and not info["profiler_wait_ns"]
    assert 0 < info["lost_events"] == 40000 - messages(trace)
    assert messages(trace.with_name("keen")) == 40000


def test_a_forked_child_has_neither_the_port_nor_the_peer(unhitch, served, attach, trace):
    program = served()
    peer = attach(program, "-o", trace)
    program.do("frames", 10)
    program.do("split", 1000)
    program.do("frames", 10)
    program.tell("leave")
    assert program.process.wait(120) == 0
    ended(peer)
    assert_holds(unhitch, trace, 20)
    assert served(UNHITCH_LISTEN=str(program.port)).port == program.port


# ---- Who is let in ----

def test_a_bare_port_is_on_loopback(served):
    program = served()
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    assert [row[1] for row in rows if row[1].endswith(f":{program.port:04X}") and row[3] == "0A"] \
        == [f"0100007F:{program.port:04X}"]
    assert f"listening on port {program.port}" in program.end()


def test_a_port_in_use_does_not_stop_the_program(served):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        by_code, by_environment = served(port), served(UNHITCH_LISTEN=port)
    assert by_code.port == by_environment.port == 0 and "listen" in by_code.result
    by_environment.do("frames", 5)
    assert f"cannot listen at {port}: Address already in use" in by_environment.end()


@pytest.mark.parametrize("command", ["attach", "top", "set"])
def test_only_the_token_lets_in(unhitch, served, tmp_path, command):
    program = served("0", "sesame")
    for token, reason in [("", "it needs a token"), ("sesam", "the token is wrong"),
                          ("sesame!", "the token is wrong"), ("x" * 256, "longer than 255")]:
        assert reason in unhitch(command, program.port, status=2, cwd=tmp_path,
                                 env={**ENVIRONMENT, "UNHITCH_TOKEN": token}).stderr
    assert not list(tmp_path.iterdir())
    program.end()


def test_the_token_comes_from_a_file_or_the_environment(unhitch, served, attach, tmp_path):
    program = served(UNHITCH_TOKEN="sesame")
    (tmp_path / "token").write_text("sesame\r\n")
    leave(attach(program, "--token-file", "token", UNHITCH_TOKEN="wrong"))
    leave(attach(program, UNHITCH_TOKEN="sesame"))
    assert "cannot read the token in" in unhitch(
        "set", program.port, "--token-file", tmp_path / "none", status=2).stderr

    with program.connect() as stranger:
        stranger.sendall(greeting(False, b"guess") + b"\x09\x05\x02\x02\x02ai")
        assert b"ai" not in read_all(stranger)
    assert unhitch.json("set", program.port, "--token-file", tmp_path / "token")["categories"] == []
    program.end()


@pytest.mark.skipif(not can_make_network(), reason="needs a network namespace")
def test_other_addresses_need_a_token(unhitch, served, start, trace):
    holder = start("unshare", "-rn", "sh", "-ec",
                   "ip link set lo up; ip address add 192.0.2.1/32 dev lo; echo; read line")
    assert holder.stdout.readline() == "\n"
    inside = ["nsenter", "-t", str(holder.pid), "-U", "-n", "--preserve-credentials"]

    def attach(*address, token=""):
        return subprocess.run([*inside, unhitch.path, "attach", *address, "--for", "1ms", "-o",
                               trace, "--force"], env={**ENVIRONMENT, "UNHITCH_TOKEN": token},
                              capture_output=True, text=True).stderr

    for address in ["192.0.2.1:0", "0.0.0.0:0", "[::]:0", "[::ffff:192.0.2.1]:0"]:
        program = served(by=inside, UNHITCH_LISTEN=address)
        assert program.port == 0 and "token" in program.end()

    served("192.0.2.1:7000", "sesame", by=inside)
    assert "wrote" in attach("192.0.2.1:7000", token="sesame")
    assert "needs a token" in attach("192.0.2.1:7000")
    served("localhost", by=inside)
    assert "attached to 127.0.0.1:30056" in attach()
    assert "wrote" in attach("LOCALHOST")
    assert "nobody listens" in attach("192.0.2.1")
    assert "cannot find the host nowhere.invalid" in attach("nowhere.invalid")


def test_strangers_and_nonsense_disturb_nobody(unhitch, served, attach, trace):
    program = served()
    peer = attach(program, "-o", trace)
    dice = random.Random(5)
    for start in [b"", b"GET / HTTP/1.1\r\n\r\n", MAGIC, greeting(False), greeting(True)] * 8:
        with program.connect() as rude, contextlib.suppress(OSError):
            rude.sendall(start + dice.randbytes(dice.choice([0, 3, 600, 100000])))
            rude.shutdown(socket.SHUT_WR)
            read_all(rude)
        program.do("frames", 1)

    with contextlib.ExitStack() as stack:
        silent = [stack.enter_context(program.connect()) for _ in range(40)]
        idle = stack.enter_context(program.connect())
        idle.sendall(greeting(False))
        assert unhitch.json("set", program.port)["budgets"][0]["name"] == "main"
        assert read_all(silent[-1]) == b"" and read_all(idle) == greeting(False)
    program.do("frames", 1)
    program.end()
    ended(peer)
    assert_holds(unhitch, trace, 41)


# ---- What is at the other end ----

@pytest.mark.parametrize("arguments, reason", [
    (["a:b"], "an address is"), (["99999"], "an address is"), (["[::1"], "an address is"),
    (["0", "2"], "too many"), (["0", "--for", "5"], "--for needs"),
])
def test_bad_usage(unhitch, tmp_path, arguments, reason):
    assert reason in unhitch("attach", *arguments, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", [["attach"], ["top"], ["set"], ["view", "--attach"]])
def test_nobody_listens(unhitch, tmp_path, command):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        assert f"nobody listens at 127.0.0.1:{port}" in unhitch(
            *command, port, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("answer, reason", [
    (b"HTTP/1.1 400 Bad Request\r\n\r\n", "is not a program with unhitch"),
    (MAGIC + b"\xff" * 600, "is not a program with unhitch"),
    (b"", "hung up"),
    (greeting(False, b"\x1b[2J\xff"), "refuses: \\x1b[2J\ufffd"),
    (greeting(True) + b"\xff" * 100, "sends is damaged|other than its settings"),
], ids=["web server", "endless greeting", "nothing", "escapes", "no trace"])
def test_something_else_listens(unhitch, tmp_path, answer, reason):
    for command in ["attach", "top", "set"]:
        with pretender(answer) as port:
            said = unhitch(command, port, status=2, cwd=tmp_path).stderr
        assert any(words in said for words in reason.split("|")) and "\x1b" not in said
    assert not list(tmp_path.iterdir())


def test_silence_is_not_waited_for(unhitch, served, attach, start, trace):
    program = served()
    deserted = attach(program, "-o", trace)
    program.process.send_signal(signal.SIGSTOP)
    with pretender(hangs_up=False) as mute, pretender(greeting(True), hangs_up=False) as curt:
        waiting = [start(unhitch.path, "attach", port, cwd=trace.parent) for port in (mute, curt)]
        assert "has not sent the last of it" in leave(deserted)
        for process in waiting:
            assert "has said nothing for 5 s" in ended(process, status=2)
    assert list(trace.parent.iterdir()) == [trace]
    assert_holds(unhitch, trace, 0, complete=False)


@pytest.fixture(scope="module")
def original(unhitch, program, tmp_path_factory):
    """A trace with compressed columns, as a program with a compressor sends."""
    path = tmp_path_factory.mktemp("remote") / "original.unhitch"
    unhitch("record", "-o", path, "--", program("served.c"), input=b"frames 500 threads 5")
    return path


def contents_of(trace):
    """The blocks other than definitions, the index and the end."""
    return [(block.kind, block.track, block.columns) for block in read_blocks(trace.read_bytes())
            if block.kind not in (1, 3, 4)]


@examples(24)
@given(st.data())
def test_any_cut_or_damage_ends_the_trace_there(unhitch, original, data):
    whole = original.read_bytes()
    place = data.draw(st.integers(0, len(whole) - 1))
    rest = data.draw(st.sampled_from([whole[place:], b"",
                                      bytes([whole[place] ^ 1]) + whole[place + 1:]]))
    copy = original.with_name("copy.unhitch")
    copy.unlink(missing_ok=True)
    with pretender(greeting(True), whole[:place], rest) as port:
        done = unhitch("attach", port, "-o", copy, status=None)
    if rest == whole[place:]:
        assert done.returncode == 0 and unhitch.json("info", copy)["complete"]
        assert unhitch.timers(copy) == unhitch.timers(original)
        assert contents_of(copy) == contents_of(original)
    elif copy.exists():
        assert done.returncode == (2 if rest else 0) and "incomplete" in done.stderr
        info = unhitch.json("info", copy, "--verify")
        assert not info["complete"] and not any("damage at" in text for text in info["warnings"])
    else:
        assert done.returncode == 2
