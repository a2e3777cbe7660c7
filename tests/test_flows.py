"""Flows: their report against the hand-overs that a test made up, and Chrome's rules of binding."""

import csv
import gzip
import io
import json
import math
import random
from collections import defaultdict

import pytest
from conftest import SHARED
from dictation import Dictation

US = 1000


def random_story(dice):
    """Returns it, and its flows as (name, id, [(time, track, zone)]). Ids are used again."""
    story, flows, free_at, notes = Dictation(), [], defaultdict(int), defaultdict(list)
    tracks = [story.track("main"), story.track("job", "fiber"), story.track("load", "async")]
    names = ["main", "job", "load"]
    for number in range(400):
        name, flow_id = dice.choice(["job", "packet"]), dice.choice([0, 1, 2, 2**53 + 1, -1])
        steps = []
        for phase in ["begin", *["step"] * dice.randrange(3), "end"]:
            free_at[name, flow_id] += dice.randint(1, 300)
            time, track = free_at[name, flow_id] * 4000 + number * 10 + 5, dice.randrange(3)
            notes[track].append((time, name, flow_id, phase))
            steps.append((time, names[track], phase + " zone"))
        flows.append((name, str(flow_id % 2**64), steps))
    for index, track in enumerate(tracks):
        for time, name, flow_id, phase in sorted(notes[index]):
            track.begin(time - 1, phase + " zone").flow(time, name, flow_id, phase).end(time + 1)
            if dice.random() < 0.1:
                track.flush()
    return story, flows


def latency(flow):
    return flow[2][-1][0] - flow[2][0][0]


def listed(rows, shift=0):
    return sorted((f["name"], f["id"], [(s["time_ns"] + shift, s["track"], s["zone"])
                                        for s in f["steps"]]) for f in rows)


@pytest.mark.parametrize("seed", range(3))
def test_figures_are_those_of_the_hand_overs(unhitch, program, trace, seed):
    story, flows = random_story(random.Random(seed))
    report = unhitch.json("flows", story.write(program, trace))
    assert report["count"] == len(flows) and len(report["flows"]) == 2
    for row in report["flows"]:
        times = sorted(latency(flow) for flow in flows if flow[0] == row["name"])
        assert row == {
            "name": row["name"], "count": len(times), "unended": 0, "unbegun": 0,
            "mean_ns": (sum(times) + len(times) // 2) // len(times), "min_ns": times[0],
            "max_ns": times[-1],
            **{f"p{p}_ns": times[math.ceil(len(times) * p / 100) - 1] for p in (50, 90, 99)}}
    assert [f["latency_ns"] for f in report["slowest"]] == sorted(map(latency, flows))[:-11:-1]

    chosen = ["--name", "job", "--id", "0xffffffffffffffff", "--top", 400]
    expected = sorted(flow for flow in flows if flow[:2] == ("job", str(2**64 - 1)))
    assert listed(unhitch.json("flows", trace, *chosen)["slowest"]) == expected != []
    table = csv.DictReader(io.StringIO(unhitch("flows", trace, *chosen, "--format", "csv").stdout))
    assert sorted(int(row["time_ns"]) for row in table) == [s[0] for f in expected for s in f[2]]

    numbers = {t["name"]: t["track_number"] for t in unhitch.json("info", trace)["tracks"]}
    for flow in flows[::80]:
        time, track, _ = flow[2][-1]
        zone = unhitch.json("zone", trace, "--track", numbers[track], "--depth", 0,
                            "--at", f"{time}ns")
        assert listed(zone["flows"]) == [flow]


def test_export_and_convert_keep_flows(unhitch, program, trace):
    story, flows = random_story(random.Random(7))
    story.write(program, trace)
    start, end = 10**7, 4 * 10**7
    inside = sorted(flow for flow in flows if flow[2][0][0] >= start and flow[2][-1][0] < end)
    for command, name in ("export", "part.json"), ("convert", "part.unhitch"):
        part = trace.with_name(name)
        unhitch(command, trace, "-o", part)
        assert listed(unhitch.json("flows", part, "--top", 400)["slowest"]) == sorted(flows)
        unhitch(command, trace, "--from", f"{start}ns", "--to", f"{end}ns", "-o", part, "--force")
        report = unhitch.json("flows", part, "--top", 400)
        assert listed(report["slowest"], start) == inside
        assert sum(row["unended"] for row in report["flows"]) == sum(
            start <= flow[2][0][0] < end <= flow[2][-1][0] for flow in flows)


def test_a_recorded_hand_over_is_whole_also_in_its_export(unhitch, program, trace):
    unhitch("record", "-o", trace, "--", program("handover.c"))
    exported = trace.with_suffix(".json")
    unhitch("export", trace, "-o", exported)
    timers = unhitch.timers(trace, "--async")
    assert {name: t["count"] for name, t in timers.items()} == dict.fromkeys(
        ["submit", "solve", "resume", "request"], 20)
    assert timers["request"]["excl_total_ns"] == timers["request"]["incl_total_ns"]
    assert timers["solve"]["excl_total_ns"] < timers["solve"]["incl_total_ns"]
    assert unhitch.timers(trace).keys() == timers.keys() - {"request"}
    assert unhitch.timers(exported, "--async") == timers

    flows, again = (listed(unhitch.json("flows", path, "--top", 99)["slowest"])
                    for path in (trace, exported))
    assert sorted(int(flow_id) for _, flow_id, _ in flows) == list(range(20))
    assert {tuple(step[1:] for step in steps) for _, _, steps in flows} == {
        (("main", "submit"), ("job", "solve"), ("worker", "resume"))}
    # On a coarse clock, a step may lie on a zone's edge, and JSON cannot say on which side.
    assert [[step[:2] for step in flow[2]] for flow in again] == [
        [step[:2] for step in flow[2]] for flow in flows]


def test_an_id_may_be_used_again_at_the_time_that_it_ends(unhitch, program, trace):
    story = Dictation()
    worker, main = story.track("worker"), story.track("main")
    main.flow(10, "job", 1, "begin").flow(20, "job", 1, "begin").flow(50, "job", 1, "begin")
    worker.flow(20, "job", 1, "end").flow(35, "job", 1, "end").flow(50, "job", 1, "end")
    main.flow(60, "job", 1, "begin").flow(70, "job", 1, "begin")
    worker.flow(77, "job", 1, "end").flow(80, "job", 1, "end")
    report = unhitch.json("flows", story.write(program, trace), "--id", 1)
    assert sorted(f["latency_ns"] for f in report["slowest"] if f["latency_ns"] is not None) == [
        0, 7, 10, 15]
    assert [(row["unended"], row["unbegun"]) for row in report["flows"]] == [(1, 1)]


def test_a_long_flow_keeps_its_first_steps_and_its_last(unhitch, program, trace):
    story = Dictation()
    main = story.track("main").flow(0, "frame", 1, "begin")
    for time in range(1, 1500):
        main.flow(time, "frame", 1, "step")
    main.flow(2000, "frame", 1, "end")
    flow, = unhitch.json("flows", story.write(program, trace))["slowest"]
    assert (flow["latency_ns"], flow["step_count"]) == (2000, 1501)
    assert [step["time_ns"] for step in flow["steps"]] == [*range(999), 2000]


def test_bad_options_are_named(unhitch, program, trace):
    story = Dictation()
    story.track("main").flow(0, "job", 1, "begin")
    story.write(program, trace)
    assert "nearest are 'job'" in unhitch("flows", trace, "--name", "jobs", status=2).stderr
    assert "--id needs a whole number" in unhitch("flows", trace, "--id", "x", status=2).stderr


def event(phase, name, ts, tid, **members):
    return {"ph": phase, "name": name, "ts": ts, "pid": 1, "tid": tid, **members}


def steps_of(unhitch, *events):
    report = unhitch.json("flows", "-", input=json.dumps(events).encode())
    return sorted([(s["time_ns"] // US, s["zone"]) for s in f["steps"]] for f in report["slowest"])


def test_an_end_binds_to_the_next_zone_unless_it_says_otherwise(unhitch):
    assert steps_of(
        unhitch,
        event("X", "post", 0, 1, dur=10), *(event("s", "job", i, 1, id=i) for i in range(5)),
        event("X", "idle", 10, 2, dur=10), event("X", "run", 30, 2, dur=10),
        event("X", "inner", 30, 2, dur=5), event("X", "overlap", 38, 2, dur=10),
        event("t", "job", 12, 2, id=0), event("f", "job", 15, 2, id=0, bp="e"),
        event("f", "job", 15, 2, id=1), event("f", "job", 30, 2, id=2),
        event("f", "job", 45, 2, id=3, bp="e"),
        event("f", "job", 50, 2, id=4), event("i", "later", 60, 2),
    ) == [[(0, "post"), (12, "idle"), (15, "idle")], [(1, "post"), (30, "run")],
          [(2, "post"), (30, "run")], [(3, "post"), (45, "overlap")], [(4, "post"), (50, None)]]


def test_zones_are_joined_by_bind_id(unhitch):
    assert steps_of(
        unhitch,
        event("X", "post", 0, 1, dur=5, bind_id="0xa", flow_out=True),
        event("B", "relay", 10, 2, bind_id=10, flow_in=True, flow_out=True),
        event("E", "relay", 12, 2), event("X", "aside", 15, 2, dur=1, bind_id=10, flow_in=False),
        event("X", "run", 20, 3, dur=5, bind_id="0xA", flow_in=True),
    ) == [[(0, "post"), (10, "relay"), (20, "run")]]


def test_local_ids_keep_to_their_process(unhitch):
    assert steps_of(unhitch, *(
        event(phase, "job", ts + pid, 1, pid=pid, bp="e", id2={"local": 1})
        for pid in (0, 1) for phase, ts in (("s", 0), ("f", 10)))
    ) == [[(0, None), (10, None)], [(1, None), (11, None)]]


def test_flows_that_never_end_do_not_crowd_out_later_ones(unhitch):
    data = b"".join(b'{"ph":"s","ts":%d,"id":%d},' % (i, i) for i in range(500_010))
    last = b'{"ph":"f","bp":"e","ts":500016,"id":500009}'
    report = unhitch.json("flows", "-", input=b"[" + data + last + b"]")
    assert [(row["p50_ns"], row["unended"]) for row in report["flows"]] == [(7 * US, 500_009)]
    assert "too many flows" in report["warnings"][0]


def test_real_flows_take_the_time_between_their_events(unhitch):
    path = SHARED / "chrome/real/chromium_raf.json.gz"
    if not path.exists():
        pytest.skip(f"there is no {path}")
    times = defaultdict(dict)
    for e in json.loads(gzip.decompress(path.read_bytes()))["traceEvents"]:
        if e["ph"] in "sf":
            times[e["name"], str(e["id"])][e["ph"]] = e["ts"] * US
    flows = unhitch.json("flows", path, "--top", 9999)["slowest"]
    assert {(f["name"], f["id"]): f["latency_ns"] for f in flows} == {
        key: t["f"] - t["s"] for key, t in times.items() if t["f"] >= t["s"]}
    assert {step["zone"] is None for f in flows for step in f["steps"]
            if f["name"] == "Graphics.Pipeline"} == {False}
