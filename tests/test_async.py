"""Async spans: from Chrome's events to tracks, through reports, and out again."""

import gzip
import json
import random
from collections import Counter, defaultdict

import pytest
from conftest import SHARED
from trace_reader import Trace

US = 1000


def event(phase, name, ts, **members):
    return {"ph": phase, "name": name, "ts": ts, "pid": 1, "tid": 1, "cat": "io", **members}


def imported(unhitch, path, events, *options):
    unhitch("convert", "-", "-o", path, "--force", *options, input=json.dumps(events).encode())
    return Trace(path)


def spans(trace):
    """(path, start, end) in microseconds, for the zones on async tracks."""
    return sorted((z.path, z.start // US, z.end // US) for z in trace.zones
                  if trace.tracks[z.track]["kind"] == 3)


def random_requests(dice):
    """Requests that overlap freely, with parts that nest. Returns their events and spans."""
    events, expected, free_at = [event("i", "start", 0)], [], defaultdict(int)

    def add(path, start, end, key):
        expected.append((path, start, end))
        events.append(event("b", path[-1], start, tid=dice.randrange(3), **key))
        events.append(event("e", dice.choice([path[-1], ""]), end, tid=dice.randrange(3), **key))
        cuts = sorted(dice.sample(range(start + 1, end), 4)) if end - start > 9 else []
        for part in zip(cuts[::2], cuts[1::2]):
            add((*path, dice.choice(["read", "parse"])), *part, key)

    keys = [{"id": 1}, {"id": "0x2"}, {"id": "job"}, {"id": 1, "scope": "other"},
            {"id": 1, "cat": "net"}, {"id2": {"global": 3}}, {"id2": {"local": 1}},
            {"id2": {"local": 1}, "pid": 2}]
    for _ in range(60):
        number = dice.randrange(len(keys))
        start = free_at[number] + dice.randint(1, 50)
        free_at[number] = start + dice.randint(1, 200)
        add((dice.choice(["load", "save"]),), start, free_at[number], keys[number])
    dice.shuffle(events)
    return events, sorted(expected)


@pytest.mark.parametrize("seed", range(3))
def test_only_spans_of_one_id_nest(unhitch, trace, seed):
    events, expected = random_requests(random.Random(seed))
    assert spans(imported(unhitch, trace, events)) == expected
    info = unhitch.json("info", trace)
    assert (info["zones"], info["async_spans"], info["warnings"]) == (0, len(expected), [])
    assert {t["name"] for t in info["tracks"] if t["kind"] == "async"} == {"load", "save"}
    assert unhitch.timers(trace) == {}
    assert {name: t["count"] for name, t in unhitch.timers(trace, "--async").items()} == Counter(
        path[-1] for path, _, _ in expected)

    exported = json.loads(unhitch("export", trace, "--as", "chrome").stdout)["traceEvents"]
    assert spans(imported(unhitch, trace, exported)) == expected
    assert unhitch.json("info", trace)["tracks"] == info["tracks"]
    as_others_read_it = [{**e, "unhitch": None} for e in exported]
    assert spans(imported(unhitch, trace, as_others_read_it)) == expected

    assert spans(imported(unhitch, trace, events, "--from", "300us", "--to", "500us")) == sorted(
        (path, max(start, 300) - 300, min(end, 500) - 300) for path, start, end in expected
        if start < 500 and end > 300)


def test_lanes_are_as_few_as_the_spans_that_are_open_at_once(unhitch, trace):
    events = [event(phase, "load", ts, id=i) for i in range(500)
              for phase, ts in (("b", 10 * i), ("e", 10 * i + 695))]
    assert len({zone.track for zone in imported(unhitch, trace, events).zones}) == 70


def test_a_part_may_outlast_its_span_and_an_id_may_cross_processes(unhitch, trace):
    found = imported(unhitch, trace, [
        event("b", "fetch", 0, id="0x10", args={"url": "a"}), event("b", "decode", 10, id=16),
        event("n", "header", 5, id="16"), event("n", "astray", 5, id=17),
        event("e", "fetch", 20, id=16, pid=2, args={"status": 200}),
        event("e", "decode", 50, id=16)])
    assert spans(found) == [(("decode",), 10, 50), (("fetch",), 0, 20)]
    fetch, = unhitch.json("find", trace, "--async", "--timer", "fetch")["instances"]
    assert {m["key"]: m["value"] for m in fetch["metadata"]} == {"url": "a", "status": 200}
    assert {(m["text"], m["track"], m["zone"])
            for m in unhitch.json("messages", trace, "--async")["messages"]} == {
        ("header", "fetch", "fetch"), ("astray", "thread 1", None)}


def test_steps_of_the_older_kind_are_parts(unhitch, trace):
    assert spans(imported(unhitch, trace, [
        event("S", "into", 0, id=1), event("T", "into", 2, id=1, args={"step": "wait"}),
        event("T", "into", 5, id=1, args={"step": "run"}), event("F", "into", 9, id=1),
        event("S", "past", 1, id=1), event("p", "past", 3, id=1, args={"step": "wait"}),
        event("p", "past", 4, id=1, args={"step": "run"}), event("F", "past", 8, id=1),
    ])) == [(("into",), 0, 9), (("into", "run"), 5, 9), (("into", "wait"), 2, 5),
            (("past",), 1, 8), (("past", "run"), 3, 4), (("past", "wait"), 1, 3)]


def test_what_cannot_be_paired_is_counted(unhitch, trace):
    imported(unhitch, trace, [
        event("e", "earlier", 0, id=1), event("b", "no id", 1), event("b", "endless", 2, id=1),
        event("e", "earlier", 3, id=1), event("T", "earlier", 3, id=2),
        *(event(phase, "crowd", ts, id=9) for phase, ts in (("b", 4), ("e", 5))
          for _ in range(1030))])
    info = unhitch.json("info", trace)
    assert {s["name"]: s["count"] for s in info["unseen_begin_sites"]} == {"earlier": 3, "crowd": 6}
    assert {s["name"]: s["count"] for s in info["anomaly_sites"]} == {"crowd": 6}
    assert [zone["name"] for zone in info["open_zones"]] == ["endless"]
    assert info["not_imported"] == 1


@pytest.mark.parametrize("name", ["chromium_raf", "node_trace_events"])
def test_real_spans_take_the_time_between_their_events(unhitch, name):
    path = SHARED / f"chrome/real/{name}.json.gz"
    if not path.exists():
        pytest.skip(f"there is no {path}")
    events = json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]
    counts, totals = Counter(), Counter()
    for e in events:
        if e["ph"] in "be":
            counts[e["name"], e["ph"]] += 1
            totals[e["name"]] += e["ts"] * US * (1 if e["ph"] == "e" else -1)
    zones = unhitch.timers(path)
    timers = {name: t for name, t in unhitch.timers(path, "--async").items() if name not in zones}
    assert len(timers) > 5
    for timer, t in timers.items():
        assert t["count"] == counts[timer, "b"]
        if counts[timer, "e"] == t["count"]:
            assert abs(t["incl_mean_ns"] - totals[timer] / t["count"]) <= 0.5, timer
