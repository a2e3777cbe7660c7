"""Fibers in reports: switches are in no statistics, and spikes are followed through them."""

import csv
import io
import random
from collections import Counter

import pytest
from dictation import SUSPENDED, Dictation
from trace_reader import SWITCH_SITE, Trace

US, MS = 10**3, 10**6


def random_story(dice):
    """A thread that runs fibers at random, which have the names of its zones."""
    story = Dictation()
    main = story.track("main").begin(0, "run")
    fibers = {story.track(name, "fiber"): (name, []) for name in ("a", "a", "b")}
    now = 0
    for _ in range(80):
        fiber, (name, stack) = dice.choice(list(fibers.items()))
        main.begin(now := now + dice.randint(1, 9), name, "switch")
        if stack:
            fiber.end(now)
        for _ in range(dice.randrange(5)):
            now += dice.randint(1, 9)
            if stack and dice.random() < 0.5:
                stack.pop()
                fiber.end(now)
            else:
                stack.append(dice.choice("abc"))
                fiber.begin(now, stack[-1])
        main.end(now := now + dice.randint(1, 9))
        if stack:
            fiber.begin(now, SUSPENDED, "switch")
        if dice.random() < 0.2:
            fiber.flush()
    for fiber, (_, stack) in fibers.items():
        for _ in range(len(stack) + bool(stack)):
            fiber.end(now + 5)
    main.end(now + 10)
    return story


def exclusive_by_path(path, start=0, end=2**62):
    """Nanosecond by nanosecond, from the second reader."""
    innermost = {}
    for zone in Trace(path).zones:
        for time in range(max(zone.start, start), min(zone.end, end)):
            innermost[zone.track, time] = zone
    return Counter(z.path for z in innermost.values() if z.site["kind"] != SWITCH_SITE)


@pytest.mark.parametrize("seed", range(4))
def test_switches_are_in_no_statistics(unhitch, program, trace, seed):
    random_story(random.Random(seed)).write(program, trace)
    zones = [zone for zone in Trace(trace).zones if zone.site["kind"] != SWITCH_SITE]

    def tree(*arguments):
        report = unhitch.json("tree", *arguments)
        assert report["warnings"] == []
        return {tuple(n["path"]): n["excl_ns"] for n in report["nodes"] if n["excl_ns"]}

    assert tree(trace) == exclusive_by_path(trace)
    stats = unhitch.json("stats", trace)
    assert stats["warnings"] == [] and unhitch.json("info", trace)["zones"] == len(zones)
    assert {t["name"]: (t["count"], t["excl_total_ns"]) for t in stats["timers"]} == {
        name: (count, sum(z.exclusive for z in zones if z.name == name))
        for name, count in Counter(z.name for z in zones).items()}
    for command in "callers", "callees":
        nodes = unhitch.json(command, trace, "--timer", "a")["nodes"]
        assert nodes[0]["count"] == sum(z.name == "a" for z in zones)
        assert not {SUSPENDED, "run"} & {name for node in nodes for name in node["path"]}
    found = unhitch("find", trace, "--match", ".", "--format", "csv").stdout
    assert len(found.splitlines()) == len(zones) + 1
    rows = csv.DictReader(io.StringIO(unhitch("export", trace, "--as", "csv").stdout))
    assert Counter(row["name"] for row in rows) == Counter(z.name for z in zones)
    assert SUSPENDED not in unhitch("export", trace, "--as", "folded").stdout
    spans = [s for row in unhitch.json("timeline", trace, "--width", 16384)["rows"]
             for s in row["spans"]]
    assert sum(s["kind"] != "switch" for s in spans) == len(zones) < len(spans)

    for command, name in ("export", "part.json"), ("convert", "part.unhitch"):
        part = trace.with_name(name)
        unhitch(command, trace, "--from", "300ns", "--to", "900ns", "-o", part)
        assert tree(part) == exclusive_by_path(trace, 300, 900)
        assert Counter(t["kind"] for t in unhitch.json("info", part)["tracks"])["fiber"] == 3


def run_job(thread, fiber, start, name, length):
    thread.zone(start, start + length + 20 * US, "job", "switch")
    fiber.begin(start + 5 * US, "job").zone(start + 10 * US, start + 10 * US + length, name)
    fiber.end(start + length + 15 * US)
    return start + length + 20 * US


def causes(unhitch, path):
    (spike,) = unhitch.json("spikes", path)["spikes"]
    assert spike["frame"] == 40 and spike["unexplained_ns"] < MS
    return [(c["path"], c["kind"], c["track_number"], c["waited_in"]) for c in spike["causes"]]


def test_a_spike_is_followed_into_the_fiber_that_the_thread_ran(unhitch, program, trace):
    """Another thread runs a namesake, which is slow meanwhile but holds nobody up."""
    story = Dictation()
    main, worker = story.track("main"), story.track("worker")
    other, ours = story.track("job", "fiber"), story.track("job", "fiber")
    for frame in range(80):
        start, extra = frame * 30 * MS + MS, (frame == 40) * 12 * MS
        main.begin(start, "frame", "frame").begin(start + 50 * US, "jobs")
        end = run_job(main, ours, start + 100 * US, "paths", 2 * MS + extra)
        main.end(end + 5 * US).end(end + MS)
        run_job(worker, other, start, "audio", 3 * MS + extra)
    assert causes(unhitch, story.write(program, trace)) == [
        (["job", "paths"], "slower_calls", ours.number, ["frame", "jobs", "job"])]
    assert "run from frame > jobs > job" in unhitch("spikes", trace).stdout


@pytest.mark.parametrize("frame_kind", ["thread", "fiber"])
def test_a_wait_is_followed_past_a_fiber_that_is_only_suspended(unhitch, program, trace,
                                                                frame_kind):
    story = Dictation()
    main, worker = story.track("main", frame_kind), story.track("worker")
    parent, child = story.track("job", "fiber"), story.track("job", "fiber")
    for frame in range(80):
        start, extra = frame * 30 * MS, (frame == 40) * 12 * MS
        end = run_job(worker, child, start + 200 * US, "paths", 2 * MS + extra)
        parent.begin(start + 100 * US, "plan").zone(start + 150 * US, end, SUSPENDED, "switch")
        parent.end(end + 30 * US)
        main.begin(start, "frame", "frame").begin(start + 50 * US, "gather")
        if frame_kind == "fiber":
            main.zone(start + 60 * US, end + 40 * US, SUSPENDED, "switch")
        main.end(end + 50 * US).end(end + MS)
    assert causes(unhitch, story.write(program, trace)) == [
        (["job", "paths"], "slower_calls", child.number,
         ["frame", "gather"] + [SUSPENDED] * (frame_kind == "fiber"))]


@pytest.mark.parametrize("steps", [1, 6])
def test_a_suspended_frame_is_blocked_and_not_slow(unhitch, program, trace, steps):
    story = Dictation()
    main = story.track("game", "fiber")
    for frame in range(80):
        now = frame * 30 * MS
        main.begin(now, "frame", "frame")
        for step in range(steps):
            length = (600 * US + (frame == 40) * 12 * MS) // steps
            main.begin(now, f"load {step}").zone(now + US, now + length, SUSPENDED, "switch")
            main.end(now := now + length + 200 * US)
        main.end(now)
    ((path, kind, _, _),) = causes(unhitch, story.write(program, trace))
    assert (path[-1], kind) == (SUSPENDED, "blocked")
