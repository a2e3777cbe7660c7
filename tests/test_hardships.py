"""The recorder under what has broken others: restarts, odd clocks, real time, and no memory."""

import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from conftest import SANITIZER, expect
from puppet import NO_RESOURCES, OK, SECOND
from trace_reader import Trace

SKIP = 77
SWITCH_SITE = 5
plain_only = pytest.mark.skipif(SANITIZER != "", reason="sanitizers do not survive that")


@pytest.fixture
def endure(program, tmp_path):
    def run(*arguments, launcher=(), **variables):
        done = subprocess.run([*launcher, program("hardships.c"), *map(str, arguments)],
                              cwd=tmp_path, capture_output=True, text=True, timeout=120,
                              env={**os.environ, **variables})
        if done.returncode == SKIP:
            pytest.skip("this machine does not allow that")
        assert (done.returncode, done.stderr) == (0, "")
        return [list(map(int, line.split())) for line in done.stdout.splitlines()]

    return run


def test_threads_outlive_stops_and_restarts_while_all_else_changes(unhitch, endure, tmp_path):
    endure("restarts", 12)
    infos = [unhitch.json("info", path) for path in tmp_path.glob("*.unhitch")]
    assert [(i["complete"], i["anomalies"], i["lost_events"]) for i in infos] == [(True, 0, 0)] * 12
    assert all(info["zones"] > 0 for info in infos)
    for path in tmp_path.glob("*.unhitch"):
        assert not [site for site in Trace(path).sites.values() if "lost" in site["name"]]


@plain_only
def test_a_child_goes_on_with_its_parents_options_and_settings(unhitch, endure, tmp_path):
    endure("forks_after_start")
    assert [{name: row["count"] for name, row in unhitch.timers(tmp_path / file).items()}
            for file in ("run.unhitch", "run-2.unhitch")] == [{"work": 30}, {"work": 5}]


@plain_only
def test_threads_that_record_after_their_destructors_do_not_use_up_the_ring(unhitch, endure, trace):
    endure("records_with_last_breath", 5000, UNHITCH_OUTPUT=str(trace))
    info = unhitch.json("info", trace)
    assert (info["zones"], info["lost_events"], info["anomalies"]) == (7500, 0, 0)


@plain_only
def test_a_signal_handler_may_exit_while_its_thread_asks_for_figures(unhitch, endure, trace):
    endure("exits_while_asking")
    info = unhitch.json("info", trace)
    assert (info["complete"], info["zones"]) == (True, 3)


def test_the_programs_allocator_gets_all_back_wherever_it_refuses(endure):
    (allocations, *results), *refused = endure("runs_out_of_memory", 7 if SANITIZER else 2)
    assert allocations > 50 and results == [OK, OK]
    assert refused[0][1] == NO_RESOURCES and any(row[1] == OK != row[2] for row in refused)


def test_the_programs_compressor_is_used(unhitch, endure, trace):
    endure("compresses", 5000)
    assert b"\x28\xb5\x2f\xfd" in trace.read_bytes()
    assert len(unhitch.json("messages", trace)["messages"]) == 5000


@plain_only
@pytest.mark.parametrize("locked", [0, 1], ids=["prepared", "prepared and locked"])
def test_a_real_time_loop_meets_no_fault_or_system_call_though_the_drain_is_stuck(
        unhitch, endure, trace, locked):
    ((faults, lost),) = endure("keeps_time", locked)
    info = unhitch.json("info", trace)
    assert faults == 0
    assert lost == info["lost_events"] == sum(site["count"] for site in info["dropped_sites"]) > 0
    assert {site["name"] for site in info["dropped_sites"]} == {"work", "tick", "angle"}
    samples = unhitch.json("counters", trace)["counters"][0]["samples"]
    assert 0 <= 2 * info["zones"] + samples + lost - 600 * (2 * 4001 + 1) <= 2


def test_what_one_trace_lost_is_not_missing_from_the_next(unhitch, endure, trace):
    ((lost,),) = endure("restarts_after_a_loss")
    first, second = (unhitch.json("info", t) for t in (trace, trace.with_name("run-2.unhitch")))
    assert (first["lost_events"], second["lost_events"], second["zones"]) == (lost, 0, 5)


def test_a_fiber_that_ended_in_a_gap_is_no_parent_of_the_next(unhitch, endure, trace):
    endure("ends_a_fiber_unseen")
    (first,), (second,) = (unhitch.json("find", trace, "--timer", name)["instances"]
                           for name in ("first", "second"))
    assert first["start_ns"] + first["incl_ns"] <= second["start_ns"]


@plain_only
def test_own_threads_inherit_neither_priority_nor_core(program, start, tmp_path):
    process = start(program("hardships.c"), "starts_from_real_time", cwd=tmp_path)
    if not process.stdout.buffer.peek():
        pytest.skip("real-time priorities are not allowed here")
    pid = expect(process, "started")
    own = [int(task.name) for task in Path(f"/proc/{pid}/task").iterdir() if int(task.name) != pid]
    assert len(own) == 4
    for thread in own:
        assert os.sched_getscheduler(thread) == os.SCHED_OTHER
        assert os.sched_getaffinity(thread) >= os.sched_getaffinity(0) & os.sched_getaffinity(1)


@plain_only
def test_a_reused_thread_id_is_a_new_track(unhitch, endure, trace):
    unshare = ["unshare", "--pid", "--fork", "--mount-proc",
               *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode != 0:
        pytest.skip("namespaces are not allowed here")
    assert endure("reuses_an_id", launcher=unshare, UNHITCH_OUTPUT=str(trace)) == [[501], [501]]
    assert [(t["id"], t["zones"]) for t in unhitch.json("info", trace)["tracks"]] == [
        ("501", 1)] * 2


@plain_only
@pytest.mark.parametrize("ticks", [-2**24, -2**42, 2**32, 2**42])
def test_a_counter_that_jumps_is_given_up(unhitch, endure, trace, ticks):
    endure("counter_jumps", ticks, UNHITCH_OUTPUT=str(trace))
    info, zones = unhitch.json("info", trace), Trace(trace).zones
    if info["processes"][0]["clock"] == "os":
        pytest.skip("this machine's counter is not used")
    assert "OS clock" in unhitch("info", trace).stdout
    assert all(0 <= zone.start <= zone.end <= info["duration_ns"] for zone in zones)
    last = [zone for zone in zones if zone.name == "tick"][-25:]
    assert len(last) == 25 and all(z.end - z.start > 1e6 and not z.unfinished for z in last)


def test_a_year_does_not_roll_over(unhitch, script, trace):
    day = 86_400 * SECOND
    script("start", f"o={trace}", "f=0")("begin", "year")
    for _ in range(365):
        script.frame("day", 0, ["night", day])
    figures = {row[1]: row[3] for row in script("end")("flush")("timers").run()[-1]["timers"]}
    timers = unhitch.timers(trace)
    for name, count, days in ("year", 1, 365), ("night", 365, 1):
        assert timers[name]["count"] == figures[name][0] == count
        for ns in timers[name]["incl_min_ns"], timers[name]["incl_max_ns"], *figures[name][1:]:
            assert 0 <= ns - days * day * 10**6 < 10e9


def test_zones_in_what_cpp_runs_by_itself(unhitch, program, trace):
    unhitch("record", "-o", trace, "--", program("unwinding.cpp"))
    zones = [zone for zone in Trace(trace).zones if zone.site["kind"] != SWITCH_SITE]
    assert Counter(zone.path for zone in zones) == {
        ("constructor",): 2, ("global destructor",): 1, ("thread-local destructor",): 1,
        ("try",): 1, ("try", "scoped"): 1, ("try", "scoped", "never ended"): 1, ("catch",): 1,
        ("coroutine",): 1, ("coroutine", "resumed"): 1}
    assert [zone.name for zone in zones if zone.unfinished] == ["never ended"]
    assert [s["name"] for s in unhitch.json("info", trace)["anomaly_sites"]] == ["never ended"]


@plain_only
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a program another user's")
def test_a_setuid_program_ignores_the_environment(script, tmp_path):
    script.executable = shutil.copy(script.executable, tmp_path)
    variables = {"UNHITCH_OUTPUT": "/dev/null", "UNHITCH_LISTEN": "0", "UNHITCH_LOG": "console"}
    assert script("status").run(**variables)[0]["recording"]
    os.chown(script.executable, 65534, -1)
    os.chmod(script.executable, 0o4755)
    if os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("this disk ignores setuid")
    assert script.run(**variables) == [{"recording": 0, "paused": 0, "output": "", "port": 0}]
