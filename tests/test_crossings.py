"""Fibers and async spans in a real program, whose threads the drain reads in any order."""

import random
from collections import Counter, defaultdict

import pytest
from conftest import BUILD, SANITIZER
from puppet import SECOND
from trace_reader import Trace

THREAD, FIBER, ASYNC, SWITCH_SITE = 0, 1, 3, 5


def paths(read):
    return Counter((read.tracks[z.track]["kind"], read.tracks[z.track]["name"], z.path)
                   for z in read.zones if z.site["kind"] != SWITCH_SITE and z.name != "work")


@pytest.mark.parametrize("seed", range(6))
def test_each_fiber_has_its_own_stack_on_whichever_thread(unhitch, script, trace, seed):
    dice = random.Random(seed)
    stacks, running, expected, thread = defaultdict(list), {}, Counter(), 0
    for number in (1, 2, 0):
        script("on", number)("thread", f"thread {number}")
    for _ in range(3000):
        fiber = running.get(thread, 0)
        who = (FIBER, f"job {fiber % 3}") if fiber else (THREAD, f"thread {thread}")
        stack = stacks[who, fiber]
        move = dice.choice(["begin", "begin", "close", "close", "switch", "switch", "on", "work"])
        if move == "on":
            thread = dice.randrange(3)
            script("on", thread)
        elif move == "switch":
            to = dice.choice([f for f in range(10) if f == 0 or f not in running.values()])
            running[thread] = to
            script(*(["enter", to, f"job {to % 3}"] if to else ["leave"]))
        elif move == "work":  # so that threads fill their blocks at different times
            script("work", dice.choice([1, 10, 300]))
        elif move == "begin" and len(stack) < 9:
            stack.append(dice.choice("abc"))
            script("begin", stack[-1])
            expected[(*who, tuple(stack))] += 1
        elif stack:
            script("close", stack.pop())
    script.run(unhitch.path, "record", "-o", trace, "--")
    assert paths(Trace(trace)) == expected
    info = unhitch.json("info", trace)
    assert (info["anomalies"], info["lost_events"], info["unseen_begins"]) == (0, 0, 0)


def test_time_away_is_neither_the_fibers_nor_the_threads(unhitch, script, trace):
    script("begin", "schedule")("enter", 1, "job")("begin", "load")("wait", 100 * SECOND)("leave")
    script("wait", 200 * SECOND)("end")("on", 1)("enter", 1, "job")("wait", 400 * SECOND)("end")
    script("leave").run(UNHITCH_OUTPUT=trace)
    assert {name: (round(row["incl_total_ns"] / 1e11), round(row["excl_total_ns"] / 1e11))
            for name, row in unhitch.timers(trace).items()} == {"schedule": (3, 2), "load": (7, 5)}


def test_many_short_fibers_share_a_track_and_an_abandoned_one_frees_it(script, trace):
    for fiber in range(1, 3001):
        script("enter", fiber, "job")("begin", "step")
        script(*(["end"] if fiber % 100 else ["abandon", 9999]))("leave")("abandon", fiber)
    script.run(UNHITCH_OUTPUT=trace)
    steps = [zone for zone in Trace(trace).zones if zone.name == "step"]
    assert {(zone.track, zone.depth) for zone in steps} == {(steps[0].track, 0)}
    assert [zone.unfinished for zone in steps] == [f % 100 == 0 for f in range(1, 3001)]


@pytest.mark.skipif(SANITIZER != "", reason="it is slow there")
def test_the_limit_counts_open_spans_and_not_the_tracks_of_ended_ones(unhitch, script, trace):
    for call, name, count in ("begin", "a", 40_000), ("end", "a", 40_000), ("begin", "b", 65_539):
        for number in range(count):
            script(f"async {call}", name, number)
    script.run(UNHITCH_OUTPUT=trace)
    assert [(s["name"], s["count"]) for s in unhitch.json("info", trace)["anomaly_sites"]] == [
        ("b", 3)]


def test_a_trace_that_starts_inside_a_fiber_knows_it(script, trace):
    script("enter", 1, "job")("start", f"o={trace}").zone("step").run()
    assert paths(Trace(trace)) == {(FIBER, "fiber", ("step",)): 1}


@pytest.mark.parametrize("seed", range(3))
def test_async_spans_end_anywhere_and_in_any_order(unhitch, script, trace, seed):
    dice, opened, expected = random.Random(seed), {}, []
    for now in range(400):
        span = dice.choice(["load", "send"]), dice.randrange(8)
        script("on", dice.randrange(3))("async end" if span in opened else "async begin", *span)
        script("wait", 100 * SECOND)
        if span in opened:
            expected.append((opened.pop(span), now, span[0]))
        else:
            opened[span] = now
    script("async end", "never begun", 1).run(UNHITCH_OUTPUT=trace)
    read = Trace(trace)
    assert sorted((round(z.start / 1e11), round(z.end / 1e11), z.name) for z in read.zones
                  if not z.unfinished) == sorted(expected)
    assert sum(zone.unfinished for zone in read.zones) == len(opened)
    assert sum(track["kind"] == ASYNC for track in read.tracks.values()) <= 16
    assert [s["name"] for s in unhitch.json("info", trace)["anomaly_sites"]] == ["never begun"]


@pytest.mark.skipif(SANITIZER != "", reason="sanitizers must be told of each switch of stacks")
def test_the_job_example(unhitch, trace):
    unhitch("record", "-o", trace, "--", BUILD / "unhitch-jobs", 120)
    found = paths(Trace(trace))
    assert found[FIBER, "move particles", ("move particles",)] == 8 * 120
    assert found[FIBER, "simulate", ("simulate", "sort by depth")] == 1
    assert found[ASYNC, "stream an asset", ("stream an asset",)] == 4
    assert unhitch.json("info", trace)["anomalies"] == 0
