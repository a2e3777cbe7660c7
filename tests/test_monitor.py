"""A program's own figures and its slow-tick log, against the trace of the same run."""

import json
import random
import subprocess
from collections import defaultdict

import pytest
from conftest import BUILD, SANITIZER
from puppet import CALLED_FROM_HOOK, SECOND
from trace_reader import Trace

OVER_BUDGET, PERIODIC, REQUESTED = range(3)
UNIT = 100 * SECOND  # of waiting, beside which the time that the calls take is nothing


def units(ns):
    return round(ns / 1e6 / UNIT)


def entries(printed):
    return [line for line in printed if "reason" in line]


def random_tree(script, dice, depth=0):
    script("begin", dice.choice(["a", "b", "c"]))
    for _ in range(dice.randrange(3 if depth < 4 else 1)):
        random_tree(script, dice, depth + 1)
    script("end")


def zones_by_thread(trace):
    """Each zone as the puppet prints it, less its usual time."""
    read, found = Trace(trace), defaultdict(list)
    origin = read.definitions["trace"][0]["monotonic"]
    for z in read.zones:
        found[read.tracks[z.track]["name"]].append(
            [z.name, z.depth, origin + z.start, origin + z.end])
    return {name: sorted(zones, key=lambda z: (z[2], z[1])) for name, zones in found.items()}


def near(values):
    """Two drains may round one reading of the clock differently."""
    return pytest.approx(values, abs=2, rel=0)


def assert_same_zones(found, expected):
    assert [z[:2] for z in found] == [z[:2] for z in expected]
    assert [t for z in found for t in z[2:4]] == near([t for z in expected for t in z[2:4]])


def spread(zones):
    times = [end - start for _, _, start, end in zones]
    return near([len(times), min(times), max(times), sum(times) // len(times)]
                if times else [0] * 4)


@pytest.mark.parametrize("frames", [7, 100, 199, 200, 750])
def test_figures_agree_with_the_trace(script, trace, frames):
    dice = random.Random(frames)
    script("thread", "main")("start", f"o={trace}", "f=0")
    for number in range(frames):
        script("frame", "tick", number)
        random_tree(script, dice)
        script("close", "tick")
        if number % 50 == 3:
            script("flush")("on", 1)("thread", "worker")
            random_tree(script, dice)
            script("exit")("flush")
    script("flush")("timers")("frames", "", 1000)("frames", "main", 5)
    script("peek", "main", 10000)("on", 2)("take", "worker", 10000)("take", "worker", 10000)
    _, timers, history, last, main, worker, nothing = script.run(UNHITCH_CLOCK="os")

    zones = zones_by_thread(trace)
    ticks = [z for z in zones["main"] if z[0] == "tick"]
    recent = frames if frames < 200 else 100 + frames % 100
    assert [row[:3] for row in timers["timers"]] == [
        [thread, name, recent] for thread in sorted(zones)
        for name in sorted({z[0] for z in zones[thread]})]
    for thread, name, _, run, lately in timers["timers"]:
        own = [z for z in zones[thread] if z[0] == name]
        assert run == spread(own)
        assert lately == spread([z for z in own if z[2] >= ticks[-recent][2]])
        assert (run[0], lately[0]) == (len(own), sum(z[2] >= ticks[-recent][2] for z in own))

    numbers = list(range(frames))[-600:]
    assert [(f["number"], f["budget"] / 1e6) for f in history["frames"]] == list(
        zip(numbers, numbers))
    assert [f["start"] for f in history["frames"]] == near([z[2] for z in ticks[-600:]])
    assert last["frames"] == history["frames"][-5:]
    assert_same_zones(main["zones"], zones["main"])
    assert_same_zones(worker["zones"], zones["worker"])
    assert (worker["lost"], nothing) == (0, {"zones": [], "lost": 0})


@pytest.mark.parametrize("seed", range(4))
def test_each_zone_is_taken_once_in_a_whole_tree_or_counted(script, trace, seed):
    dice = random.Random(seed)
    script("thread", "main")("start", f"o={trace}", "f=100")
    for _ in range(40):
        for _ in range(dice.choice([1, 3, 50])):
            random_tree(script, dice)
        script("flush")("peek", "main", 40)("take", "main", dice.choice([31, 60]))
    printed = script("take", "main", 100).run(UNHITCH_CLOCK="os")[1:]

    expected = zones_by_thread(trace)["main"]
    for batch in printed:
        first = next((i for i, z in enumerate(expected) for found in batch["zones"][:1]
                      if z[:2] == found[:2] and abs(z[2] - found[2]) <= 2), 0)
        end = first + len(batch["zones"])
        assert_same_zones(batch["zones"], expected[first:end])
        assert expected[first][1] == 0 and (end == len(expected) or expected[end][1] == 0)
    taken = printed[1:-1:2] + printed[-1:]
    assert sum(len(batch["zones"]) + batch["lost"] for batch in taken) == len(expected)
    assert sum(batch["lost"] for batch in taken) > 0


def test_frames_inside_a_zone_that_never_ends_are_roots(script):
    script("thread", "main")("start", "f=50")("begin", "program")
    for _ in range(200):
        script.zone("between").frame("tick", 0, ["step"])
    printed = script("flush")("peek", "", 4).run()
    assert [zone[:2] for zone in printed[-1]["zones"]] == [["tick", 0], ["step", 1]] * 2


def test_an_entry_has_the_tree_and_each_timers_usual_figures(script):
    script("start", "l=", "f=0")("minimum", UNIT // 2)("on", 1)("thread", "audio")
    script.frame("mix", 20 * UNIT, ["step", 15 * UNIT])("on", 0)("thread", "main")
    for _ in range(10):
        script.frame("tick", 10 * UNIT, ["step", 2 * UNIT], ["brief"], ["draw", 3 * UNIT])
    script.frame("tick", 10 * UNIT, ["step", 2 * UNIT], ["step", 7 * UNIT], ["brief"],
                 ["draw", 3 * UNIT], ["load", UNIT])
    printed = script("flush")("timers").run()
    (entry,) = entries(printed)
    assert (entry["reason"], entry["thread"], entry["frame"]["number"]) == (OVER_BUDGET, "main", 10)
    assert (entry["told_by"], entry["stop"]) == ("unhitch", CALLED_FROM_HOOK)
    assert [(z[0], z[1], units(z[3] - z[2]), units(z[4])) for z in entry["zones"]] == [
        ("tick", 0, 13, 5), ("step", 1, 2, 2), ("step", 1, 7, 2), ("draw", 1, 3, 3),
        ("load", 1, 1, 0)]
    assert entry["short"] == 1
    timers = [(t[0], t[1], units(t[2]), t[3], units(t[4])) for t in entry["timers"]]
    assert timers[:2] == [("step", 2, 9, 1, 2), ("load", 1, 1, 0, 0)]
    assert sorted(timers[2:]) == [("brief", 1, 0, 1, 0), ("draw", 1, 3, 1, 3), ("tick", 1, 0, 1, 0)]
    assert [row[3][0] for row in printed[-1]["timers"] if row[1] == "brief"] == [11]


def test_the_log_is_limited_in_rate_but_takes_what_is_far_worse(script):
    script("start", "l=")("interval", 20 * UNIT)
    for duration in [3, 3, 3, 7, 3, 3, 3, 3, 3, 3, 3]:
        script.frame("tick", UNIT, ["step", duration * UNIT])
    assert [(e["frame"]["number"], e["passed_over"]) for e in entries(script.run())] == [
        (0, 0), (3, 2), (10, 6)]


def test_frames_are_logged_periodically_and_on_request(script):
    script("start", "l=")("interval", 0)("over budget", 0)("every", 4)
    for number in range(12):
        script("frame", "tick", 1)("wait", UNIT)
        if number == 5:
            script("request")("wait", UNIT)
        script("close", "tick")("wait", UNIT)
    assert [(e["frame"]["number"], e["reason"]) for e in entries(script.run())] == [
        (3, PERIODIC), (5, REQUESTED), (7, PERIODIC), (11, PERIODIC)]


def test_a_slow_zone_is_logged_among_more_than_are_kept(script):
    script("start", "l=", "f=100")("minimum", UNIT // 2)("flush")("frame", "tick", UNIT)
    script("work", 100_000).zone("slow", 2 * UNIT)("close", "tick")
    (entry,) = entries(script.run())
    assert ([zone[0] for zone in entry["zones"]], entry["short"]) == (["tick", "slow"], 100_000)


@pytest.mark.parametrize("ending", ["stop", "crash"])
def test_names_stay_text_on_the_console_and_in_the_file(unhitch, script, tmp_path, ending):
    log, name = tmp_path / "slow.json", 'say "\x1b[2J\\\x9b'
    script("start", "c=", f"j={log}")("thread", name)("interval", 0)
    for _ in range(2):
        script.frame("tick", UNIT, [name, 2 * UNIT])
    script("flush")(ending).run()
    assert script.errors.count("over its budget of 100 s") == 2
    assert 'say "\\u001b[2J\\\\u009b' in script.errors and not {"\x1b", "\x9b"} & set(script.errors)
    assert {n: (r["count"], units(r["incl_max_ns"])) for n, r in unhitch.timers(log).items()} == {
        "tick": (2, 2), name: (2, 2)}
    if ending == "stop":
        assert len(json.loads(log.read_text())) == 6


def test_the_environment_can_ask_for_the_log(script):
    script.frame("tick", UNIT, ["step", 2 * UNIT]).run(UNHITCH_LOG="console")
    assert "frame 0 on puppet took 200 s, over its budget of 100 s" in script.errors


@pytest.mark.skipif(SANITIZER == "tsan", reason="every tick is slow there")
def test_the_robot_example_names_its_slow_work():
    done = subprocess.run([BUILD / "unhitch-robot", "1.3"], capture_output=True, text=True,
                          check=True)
    counts = {line[:12].strip(): line[12:].split()[0] for line in done.stdout.splitlines()}
    assert (counts["tick"], counts["plan a path"]) == ("1300", "1")
    assert "on control took" in done.stderr


def test_zones_come_with_what_they_allocated_in_each_heap(script):
    script("thread", "main")("start", "f=7")
    for _ in range(5):
        script.zone("nothing")("flush")
    script("begin", "outer")("allocate", "native", 1, 10)("begin", "inner")
    for number in range(6):
        script("allocate", f"heap {number}", 1, 2**number)
    script("end")("allocate", "managed", 1, 5)("allocate", "native", 2, 20)("end").zone("after")
    zones = script("flush")("take", "main", 10).run()[-1]["zones"]
    assert [[zone[0], *zone[5:]] for zone in zones] == [["nothing"]] * 4 + [
        ["outer", ["native", 2, 30], ["managed", 1, 5]],
        ["inner", ["heap 0", 1, 1], ["heap 1", 1, 2], ["heap 2", 1, 4], ["(other heaps)", 3, 56]],
        ["after"]]
