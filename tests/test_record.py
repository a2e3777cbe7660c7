"""`unhitch record` and UNHITCH_OUTPUT, with programs and machines that do their worst."""

import os
import pty
import resource
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import SANITIZER, expect, resume
from trace_reader import Trace

RING_FULL = 3_000_000  # zones, which is about twice what the ring holds
forks_with_threads = pytest.mark.skipif(SANITIZER != "", reason="sanitizers do not survive that")
crowded = pytest.mark.skipif(SANITIZER != "", reason="sanitizers need too much for each thread")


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


def kibibytes(pid, field):
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0])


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


def test_script_without_an_interpreter_is_the_shells(unhitch, lives, trace):
    script = trace.parent / "launch"
    script.write_text('exec "$@"\n')
    script.chmod(0o755)
    unhitch("record", "-o", trace, "--", script, lives, "work", 3)
    assert unhitch.json("info", trace)["zones"] == 3
    script.write_bytes(b"\x7fELF of another machine")
    assert "Exec format error" in unhitch("record", script, cwd=trace.parent, status=2).stderr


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


def test_parallel_recordings_take_different_names(unhitch, lives, start, tmp_path):
    script = 'echo ready $$; read leave; exec "$@"'
    collectors = [start(unhitch.path, "record", "--", "sh", "-c", script, "sh", lives, "work",
                        zones, cwd=tmp_path) for zones in (1, 2, 3)]
    for collector in collectors:
        expect(collector, "ready")
    for collector, name in zip(collectors, ["sh.unhitch", "sh-2.unhitch", "sh-3.unhitch"]):
        assert f"wrote {name}:" in collector.communicate("\n", 60)[1]
    found = {path.name: unhitch.json("info", path)["zones"] for path in tmp_path.iterdir()}
    assert found == {"sh.unhitch": 1, "sh-2.unhitch": 2, "sh-3.unhitch": 3}


def test_force_on_a_full_disk_keeps_the_old_file(unhitch, lives, tmp_path):
    command = shlex.join([unhitch.path, "record", "--force", "-o", "old", lives, "work", "1"])
    done = in_own_mounts(f"mount -t tmpfs -o size=4k none {shlex.quote(str(tmp_path))}; "
                         f"cd {shlex.quote(str(tmp_path))}; echo precious > old; {command}; "
                         "ls -A; cat old")
    assert "No space left" in done.stderr and "wrote" not in done.stderr
    assert done.stdout == "old\nprecious\n"


def test_forked_children_are_processes_of_their_own(unhitch, lives, trace):
    unhitch("record", "-o", trace, "--", lives, "forks", 20)
    info = unhitch.json("info", trace)
    assert len({process["pid"] for process in info["processes"]}) == 21
    assert sorted(track["zones"] for track in info["tracks"]) == [21] + [100] * 20
    assert (info["anomalies"], info["open_zones"]) == (0, [])
    assert unhitch.timers(trace)["work"]["count"] == 2020
    assert len(Trace(trace).sites) == 2


def test_daemon_that_is_idle_for_long_is_recorded(unhitch, lives, trace):
    unhitch("record", "-o", trace, "--", lives, "idle_daemon", 6)
    assert unhitch.json("info", trace)["zones"] == 7


def test_events_of_early_fork_handlers_are_a_short_gap(unhitch, lives, start, trace):
    collector = start(unhitch.path, "record", "-o", trace, "--", "env", "FORK_HANDLERS=1", lives,
                      "drops_midway")
    expect(collector, "forked")
    while unhitch.json("info", trace)["lost_events"] < 6:
        time.sleep(0.05)
    assert "lost or repaired" in collector.communicate("\n", 60)[1]
    info, (before, after) = unhitch.json("info", trace), Trace(trace).zones
    assert info["lost_events"] == 6
    assert all(gap["from_ns"] < gap["to_ns"] < after.start for gap in info["gaps"])
    assert all(before.end < gap["to_ns"] for gap in info["gaps"])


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


@pytest.mark.parametrize("launcher", [[], ["sh", "-c", '"$@"; exit', "sh"]], ids=["alone", "in sh"])
def test_program_that_goes_on_after_a_signal_stays_recorded(unhitch, lives, start, trace, launcher):
    collector = start(unhitch.path, "record", "-o", trace, "--", *launcher, lives,
                      "declines_to_stop", 9)
    expect(collector, "running")
    collector.terminate()  # as `timeout` does: to its child, then to their group
    time.sleep(0.002)
    os.killpg(collector.pid, signal.SIGTERM)
    assert "a second Ctrl-C" in collector.stderr.readline()
    with pytest.raises(subprocess.TimeoutExpired):
        collector.wait(4.5)
    collector.communicate("\n", 60)
    assert collector.returncode == (128 + signal.SIGTERM if launcher else 0)
    assert unhitch.json("info", trace)["zones"] == 9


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


@pytest.mark.parametrize("scenario", ["pauses", "work"])
def test_program_starts_though_the_collector_is_stopped(unhitch, lives, start, trace, scenario):
    collector = start(unhitch.path, "record", "-o", trace, "--", "sh", "-c",
                      'echo ready $$; read leave; "$@"; echo ended $$', "sh", lives, scenario, 5)
    expect(collector, "ready")
    collector.send_signal(signal.SIGSTOP)
    resume(collector)
    expect(collector, "paused" if scenario == "pauses" else "ended")
    collector.send_signal(signal.SIGCONT)
    if scenario == "work":
        said = collector.communicate(timeout=60)[1]
        assert "was stopped" in said and "UNHITCH_DISABLE" not in said
        return
    while not trace.exists():
        time.sleep(0.01)
    collector.communicate("\n\n", 60)
    assert unhitch.json("info", trace)["zones"] == 1016


@crowded
def test_a_crowd_of_waiting_threads_lets_the_drain_work(unhitch, program, trace):
    threads = 2000
    unhitch("record", "-o", trace, "--", program("crowds.c"), "busy_threads", threads)
    info = unhitch.json("info", trace)
    assert (info["zones"], info["lost_events"]) == (threads * 10_000, 0)


@crowded
def test_more_threads_than_blocks_stall_nobody(unhitch, program, trace):
    done = unhitch("record", "-o", trace, "--", program("crowds.c"), "idle_threads", 5000)
    info = unhitch.json("info", trace)
    assert info["zones"] == 1_000_000
    assert 4300 < len(Trace(trace).counter("once")) == 5000 - info["lost_events"]
    assert int(done.stdout) < 100  # of those that found no block, nearly 700, none waited


@crowded
def test_collectors_memory_is_bounded_with_many_busy_processes(unhitch, program, start, trace):
    collector = start(unhitch.path, "record", "-o", trace, program("crowds.c"), "busy_processes",
                      30)
    expect(collector, "forked")
    resume(collector)
    expect(collector, "ended")
    assert kibibytes(collector.pid, "VmHWM") < 128_000_000 / 1024
    assert "30,000,000 zones" in collector.communicate("\n", 60)[1]
    assert unhitch.json("info", trace)["lost_events"] == 0


@pytest.mark.skipif(SANITIZER != "", reason="sanitizers map memory of their own")
def test_mlockall_needs_no_more_than_the_manual_says(unhitch, lives, start, trace):
    alone, recorded = (kibibytes(expect(start(*launcher, lives, "footprint"), "running"), "VmSize")
                       for launcher in ([], [unhitch.path, "record", "-o", trace]))
    assert 0 < recorded - alone <= 42 * 1024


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


@forks_with_threads
def test_output_of_a_child_that_exits_at_once_opens(unhitch, lives, trace):
    for _ in range(10):
        with_output(trace, lives, "child_exits_at_once", check=True)
    found = sorted(unhitch.json("info", path)["complete"] for path in trace.parent.iterdir())
    assert found == [False] * 10 + [True] * 10


@crowded
def test_output_takes_no_descriptor_that_the_program_expects(lives, trace):
    with_output(trace, lives, "reopens_input", 300, check=True)


def test_output_keeps_none_of_the_programs_pipes_open(lives, start, trace):
    process = start(lives, "closes_outputs", env={**os.environ, "UNHITCH_OUTPUT": str(trace)})
    assert (process.stdout.read(), process.stderr.read(), process.poll()) == ("", "", None)


def test_output_that_cannot_be_created(lives, tmp_path):
    done = with_output(tmp_path / "missing/run.unhitch", lives, "work", 1000, check=True)
    assert "cannot create" in done.stderr and "No such file" in done.stderr


def test_output_survives_closed_descriptors(unhitch, lives, trace):
    with_output(trace, lives, "closes_descriptors", 1000, cwd=trace.parent, check=True)
    assert (trace.parent / "own-file").read_bytes() == b""
    info = unhitch.json("info", trace)
    assert (info["zones"], info["complete"]) == (2000, True)
