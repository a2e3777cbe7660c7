"""`unhitch record` and UNHITCH_OUTPUT, with programs and machines that do their worst."""

import os
import pty
import resource
import shlex
import signal
import subprocess
import sys
import time

import pytest
from conftest import SANITIZER, expect, resume
from trace_reader import Trace

RING_FULL = 3_000_000  # zones, which is about twice what the ring holds
forks_with_threads = pytest.mark.skipif(SANITIZER != "", reason="sanitizers do not survive that")


@pytest.fixture
def lives(program):
    return program("lives.c")


def in_own_mounts(script):
    """Runs a shell script that may mount, where only it sees the mounts."""
    unshare = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode != 0:
        pytest.skip("mount namespaces are not allowed here")
    return subprocess.run([*unshare, "sh", "-ec", script], capture_output=True, text=True,
                          timeout=120)


def with_output(trace, *command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=60,
                          env={**os.environ, "UNHITCH_OUTPUT": str(trace)}, **options)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV, signal.SIGABRT])
def test_a_crash_loses_nothing(unhitch, lives, trace, number):
    unhitch("record", "-o", trace, "--", lives, "die", int(number), status=128 + number,
            cwd=trace.parent)
    info = unhitch.json("info", trace)
    assert (info["complete"], info["lost_events"], info["signal"]) == (True, 0, number)
    assert [(z["name"], z["depth"]) for z in info["open_zones"]] == [("frame", 0), ("doomed", 1)]
    assert {name: (row["count"], row["open"]) for name, row in unhitch.timers(trace).items()} == {
        "work": (100_007, 0), "frame": (1, 1), "doomed": (1, 1)}
    assert "zone still open" in unhitch("info", trace).stdout


def test_status_is_the_programs(unhitch, lives, trace):
    done = unhitch("record", "-o", trace, lives, "exit_with", 42, status=42)
    assert "1 zone and 0 frames" in done.stderr and done.stdout == ""


def test_no_program_connected(unhitch, trace):
    done = unhitch("record", "-o", trace, "--", "sh", "-c", "exit 3", status=3)
    assert "no program connected" in done.stderr and "UNHITCH_DISABLE" in done.stderr
    assert not list(trace.parent.iterdir())


def test_program_that_cannot_be_run(unhitch, trace):
    done = unhitch("record", "-o", trace, "--", "./no-such-game", status=2)
    assert "cannot run ./no-such-game: No such file" in done.stderr
    assert not list(trace.parent.iterdir())


def test_no_file_is_replaced_without_force(unhitch, lives, trace):
    trace.write_text("precious")
    assert "--force" in unhitch("record", "-o", trace, "--", lives, "work", 1, status=2).stderr
    unhitch("record", "--force", "-o", trace, "--", "true")
    assert trace.read_text() == "precious"
    unhitch("record", "--force", "-o", trace, "--", lives, "work", 1)
    assert unhitch.json("info", trace)["zones"] == 1


def test_default_name_gets_a_number(unhitch, lives, tmp_path):
    for zones in (1, 2):
        unhitch("record", "--", lives, "work", zones, cwd=tmp_path)
    found = {path.name: unhitch.json("info", path)["zones"] for path in tmp_path.iterdir()}
    assert found == {"lives.unhitch": 1, "lives-2.unhitch": 2}


def test_forked_children_are_processes_of_their_own(unhitch, lives, trace):
    unhitch("record", "-o", trace, "--", lives, "forks", 20)
    info = unhitch.json("info", trace)
    assert len({process["pid"] for process in info["processes"]}) == 21
    assert sorted(track["zones"] for track in info["tracks"]) == [21] + [100] * 20
    assert (info["anomalies"], info["open_zones"]) == (0, [])
    assert unhitch.timers(trace)["work"]["count"] == 2020
    assert len(Trace(trace).sites) == 2


def test_exec_is_followed(unhitch, lives, trace):
    unhitch("record", "-o", trace, "--", lives, "execs", 2)
    info = unhitch.json("info", trace)
    assert [track["zones"] for track in info["tracks"]] == [6, 6, 6]
    assert [zone["name"] for zone in info["open_zones"]] == ["image", "image"]


def test_launcher_that_closes_descriptors_and_exits_first(unhitch, lives, trace):
    launcher = ("import subprocess, sys; subprocess.Popen(['sh', '-c', 'sleep 0.5; exec \"$@\"', "
                "'sh', *sys.argv[1:]], close_fds=True, start_new_session=True); sys.exit(7)")
    unhitch("record", "-o", trace, sys.executable, "-c", launcher, lives, "work", 500, status=7)
    assert unhitch.json("info", trace)["zones"] == 500


def test_program_that_closes_its_descriptors(unhitch, lives, trace):
    unhitch("record", "-o", trace, "--", lives, "closes_descriptors", 1000, cwd=trace.parent)
    assert unhitch.json("info", trace)["zones"] == 2000
    assert (trace.parent / "own-file").read_bytes() == b""


def test_small_dev_shm(unhitch, lives, trace):
    command = shlex.join([unhitch.path, "record", "-o", str(trace), lives, "work", "500000"])
    done = in_own_mounts(f"mount -t tmpfs -o size=4k none /dev/shm; {command}")
    assert done.returncode == 0, done.stderr
    assert unhitch.json("info", trace)["zones"] == 500_000


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_signal_ends_with_a_whole_trace(unhitch, lives, start, trace, send, number):
    collector = start(unhitch.path, "record", "-o", trace, "--", lives, "forever")
    expect(collector, "running")
    send(collector.pid, number)
    assert collector.wait(20) == 128 + number
    info = unhitch.json("info", trace)
    assert info["complete"] and info["frames"] >= 21


def test_ctrl_c_at_a_terminal(unhitch, lives, trace):
    pid, terminal = pty.fork()
    if pid == 0:
        os.execv(unhitch.path, ["unhitch", "record", "-o", str(trace), lives, "forever"])
    assert os.read(terminal, 100).startswith(b"running")
    os.write(terminal, b"\x03")
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 130
    os.close(terminal)
    assert unhitch.json("info", trace)["complete"]


def test_second_interrupt_leaves_a_stubborn_program_running(unhitch, lives, start, trace):
    collector = start(unhitch.path, "record", "-o", trace, "--", lives, "forever", 1)
    pid = expect(collector, "running")
    for _ in range(2):
        assert collector.poll() is None
        collector.send_signal(signal.SIGINT)
        time.sleep(0.3)
    assert collector.wait(3) == 130
    os.kill(pid, 0)
    assert unhitch.json("info", trace)["complete"]


def test_program_outlives_a_killed_collector(unhitch, lives, start, trace):
    collector = start(unhitch.path, "record", "-o", trace, "--", lives, "pauses", RING_FULL)
    expect(collector, "paused")
    time.sleep(0.7)
    collector.kill()
    collector.wait()
    resume(collector)
    collector.stdout.readline()
    expect(collector, "worked")

    info = unhitch.json("info", trace)
    assert (info["complete"], info["zones"]) == (False, 1001)
    assert [zone["name"] for zone in info["open_zones"]] == ["run"]
    assert "incomplete" in unhitch("stats", trace).stderr


def run_against_stopped_collector(collector, stopped_for=None):
    """Stops the collector for a time, or for all of the program's work, and times that work."""
    expect(collector, "paused")
    collector.send_signal(signal.SIGSTOP)
    resume(collector)
    if stopped_for:
        time.sleep(stopped_for)
        collector.send_signal(signal.SIGCONT)
    seconds = int(collector.stdout.readline()) / 1e9
    expect(collector, "worked")
    collector.send_signal(signal.SIGCONT)
    time.sleep(0.5)
    resume(collector)
    assert collector.wait(60) == 0
    return seconds


@pytest.mark.skipif(SANITIZER == "tsan", reason="too slow to fill the ring in time")
def test_wait_for_a_slow_collector_is_the_profilers_time(unhitch, lives, start, trace):
    collector = start(unhitch.path, "record", "-o", trace, "--", lives, "pauses", RING_FULL)
    run_against_stopped_collector(collector, stopped_for=0.8)
    info, timers = unhitch.json("info", trace), unhitch.timers(trace)
    assert (info["lost_events"], info["zones"]) == (0, RING_FULL + 1011)
    assert info["profiler_wait_ns"] > 100_000_000
    exclusive = sum(row["excl_total_ns"] for row in timers.values())
    assert exclusive + info["profiler_wait_ns"] == timers["run"]["incl_total_ns"]


@pytest.mark.parametrize("scenario, variables", [
    ("pauses", {}), ("pauses", {"UNHITCH_WHEN_FULL": "drop"}), ("pauses_in_real_time", {})])
def test_what_is_dropped_is_counted(unhitch, lives, start, trace, scenario, variables):
    if "real_time" in scenario and subprocess.run(["chrt", "-f", "1", "true"]).returncode != 0:
        pytest.skip("real-time scheduling is not allowed here")
    collector = start(unhitch.path, "record", "-o", trace, "--", lives, scenario, RING_FULL,
                      env={**os.environ, **variables})
    seconds = run_against_stopped_collector(collector)
    if not SANITIZER:
        assert (seconds >= 1) == (scenario == "pauses" and not variables)

    info, timers = unhitch.json("info", trace), unhitch.timers(trace)
    edges = 2 * timers["work"]["count"] - timers["work"]["open"]
    assert edges + info["lost_events"] == 2 * (RING_FULL + 1000)
    assert (timers["afterward"]["count"], info["anomalies"], len(info["gaps"])) == (10, 0, 1)
    assert "had to drop" in unhitch("stats", trace).stderr
    assert "drop" not in unhitch("stats", trace, "--to", f"{info['gaps'][0]['from_ns']}ns").stderr


@pytest.mark.parametrize("launch", ["{unhitch} record -o {full} --", "env UNHITCH_OUTPUT={full}"])
def test_full_disk_ends_the_recording_not_the_program(unhitch, lives, trace, launch):
    disk = trace.parent / "disk"
    disk.mkdir()
    names = {"unhitch": shlex.quote(unhitch.path), "full": shlex.quote(f"{disk}/t.unhitch")}
    done = in_own_mounts(f"mount -t tmpfs -o size=300k none {shlex.quote(str(disk))}; "
                         f"{launch.format(**names)} {shlex.quote(lives)} work 8000000; "
                         f"cp {names['full']} {shlex.quote(str(trace))}")
    assert done.returncode == 0 and "No space left on device" in done.stderr
    info = unhitch.json("info", trace)
    assert not info["complete"] and 0 < info["zones"] < 8_000_000


def test_limit_on_file_size_is_like_a_full_disk(unhitch, lives, trace):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    done = unhitch("record", "-o", trace, "--", lives, "work", 8_000_000, preexec_fn=limit)
    assert "File too large" in done.stderr
    info = unhitch.json("info", trace)
    assert not info["complete"] and info["zones"] > 0


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_scribble_costs_only_its_block(unhitch, program, start, trace, seed):
    scribbler = program("scribbler.c")
    collector = start(unhitch.path, "record", "-o", trace, "--", scribbler, "one_block", seed)
    for place, number in (("ready", signal.SIGSTOP), ("scribbled", signal.SIGCONT)):
        expect(collector, place)
        collector.send_signal(number)
        resume(collector)
    assert collector.wait(60) == 0
    assert 50_000 - 2048 <= unhitch.timers(trace)["work"]["count"] < 50_000
    (gap,) = unhitch.json("info", trace)["gaps"]
    assert "wrote over" in gap["reason"]


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("scenario", ["everything", "here_and_there"])
def test_recording_goes_on_after_scribbles(unhitch, program, trace, scenario, seed):
    unhitch("record", "-o", trace, "--", program("scribbler.c"), scenario, seed)
    timers, info = unhitch.timers(trace), unhitch.json("info", trace)
    assert timers["before"]["count"] == 20_000
    assert 20_000 - 2048 <= timers["after"]["count"] <= 20_000
    assert info["complete"]
    # Zeroes that land only on what the drain has already read do no harm.
    assert info["gaps"] or (scenario, timers["work"]["count"]) == ("everything", 55_000)
    assert set(timers) <= {"before", "work", "after", "(name lost)"}
    Trace(trace)


def test_output_never_overwrites(unhitch, lives, trace):
    for zones in (1, 2, 3):
        with_output(trace, lives, "work", zones, check=True)
    found = {path.name: unhitch.json("info", path)["zones"] for path in trace.parent.iterdir()}
    assert found == {"run.unhitch": 1, "run-2.unhitch": 2, "run-3.unhitch": 3}


@forks_with_threads
def test_output_of_a_forked_child_is_a_file_of_its_own(unhitch, lives, trace):
    with_output(trace, lives, "forks", 2, check=True)
    found = {path.name: unhitch.timers(path)["work"]["count"] for path in trace.parent.iterdir()}
    assert found == {"run.unhitch": 20, "run-2.unhitch": 100, "run-3.unhitch": 100}
    assert all(unhitch.json("info", path)["complete"] for path in trace.parent.iterdir())


def test_output_that_cannot_be_created(lives, tmp_path):
    done = with_output(tmp_path / "missing/run.unhitch", lives, "work", 1000, check=True)
    assert "cannot create" in done.stderr and "No such file" in done.stderr


def test_output_survives_closed_descriptors(unhitch, lives, trace):
    with_output(trace, lives, "closes_descriptors", 1000, cwd=trace.parent, check=True)
    assert (trace.parent / "own-file").read_bytes() == b""
    info = unhitch.json("info", trace)
    assert (info["zones"], info["complete"]) == (2000, True)
