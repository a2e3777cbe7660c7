"""Saving a range, or some threads, as a trace of its own."""

import json
import os
import random
import signal
import time

import pytest
from conftest import examples, expect, write_chrome
from hypothesis import given
from hypothesis import strategies as st
from trace_reader import EVENTS, Trace


def window(start, end):
    return ["--from", f"{start}ns", "--to", f"{end}ns"]


def random_zones(rng, count, span):
    """Times are few, so that edges often meet; those that overlap go to lanes."""
    return [(rng.choice("abcd"), rng.randrange(span), rng.choice([0, 0, 1, 2, 3, 5, span // 2]),
             rng.randrange(2)) for _ in range(count)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("convert")


@pytest.fixture(scope="module")
def long_trace(unhitch, folder):
    """Frames of several blocks each, in a zone that spans the trace, with bursts at one instant."""
    rng = random.Random(1)
    events = [{"ph": "X", "name": "main", "ts": 0, "dur": 120_000, "args": {"level": "docks"}}]
    for frame in range(3):
        start = frame * 40_000
        events.append({"ph": "X", "name": "frame", "ts": start, "dur": 40_000,
                       "args": {"n": frame}})
        for ts in range(start, start + 40_000, 4):
            events.append({"ph": "X", "name": rng.choice("ab"), "ts": ts, "dur": rng.randrange(5)})
            events += [{"ph": "X", "name": "a", "ts": ts, "dur": rng.randrange(2)}] * 2
    path = folder / "long.unhitch"
    unhitch("convert", "-", "-o", path, input=json.dumps(events).encode())
    return path


@examples(60)
@given(seed=st.integers(), start=st.integers(0, 12), length=st.integers(1, 20),
       offset=st.sampled_from([0, 0, 0, 1, 250]))
def test_range_has_the_statistics_of_the_window(unhitch, folder, seed, start, length, offset):
    zones = [("a", 0, 0), ("b", 13, 0)] + random_zones(random.Random(seed), 25, 16)
    source = write_chrome(folder / "random.json", zones)
    edges = window(start * 1000 + offset, (start + length) * 1000 - offset)
    unhitch("convert", source, *edges, "-o", folder / "part.unhitch", "--force")
    assert unhitch.timers(folder / "part.unhitch") == unhitch.timers(source, *edges)
    Trace(folder / "part.unhitch")


def test_range_may_start_and_end_at_any_edge_of_a_block(unhitch, long_trace, trace):
    edges = [block.end for block in Trace(long_trace).of_kind(EVENTS)][:-1]
    assert len(edges) > 3
    times = sorted({0, 40_000_000, 10**9, *edges, *(edge + 1000 for edge in edges), edges[1] - 7})
    for start, end in [*zip(times, times[1:]), *zip(times, times[5:])]:
        unhitch("convert", long_trace, *window(start, end), "-o", trace, "--force")
        assert unhitch.timers(trace) == unhitch.timers(long_trace, *window(start, end)), start


def test_zones_cut_by_the_start_keep_their_first_notes(unhitch, long_trace, trace):
    unhitch("convert", long_trace, *window(79_000_000, 81_000_000), "-o", trace)
    found = [(zone.name, zone.start, zone.end, [n["text"] or n["number"] for n in zone.notes])
             for zone in Trace(trace).zones if zone.notes]
    assert found == [("main", 0, 2_000_000, ["docks"]), ("frame", 0, 1_000_000, [1]),
                     ("frame", 1_000_000, 2_000_000, [2])]


def test_unit_of_time_is_kept_where_the_edges_allow(unhitch, long_trace, trace):
    for start, unit in ((5000, b"\xe8\x07"), (5100, b"\x64")):
        unhitch("convert", long_trace, "--from", f"{start}ns", "-o", trace, "--force")
        assert all(block.columns[1].startswith(unit) for block in Trace(trace).of_kind(EVENTS))


def test_notes_are_kept_by_their_time(unhitch, trace):
    events = [{"ph": "X", "name": "zone", "ts": 0, "dur": 4}]
    for ts in range(10):
        events.append({"ph": "C", "name": "level", "ts": ts, "args": {"value": ts}})
        events.append({"ph": "i", "name": f"at {ts}", "ts": ts})
    unhitch("convert", "-", *window(4000, 7000), "-o", trace, input=json.dumps(events).encode())
    part = Trace(trace)
    assert part.counter("level") == [4, 5, 6] and part.zones == []
    assert [(n["time"], n["text"]) for n in part.notes if "text" in n] == [
        (0, "at 4"), (1000, "at 5"), (2000, "at 6")]


def test_recorded_range_keeps_frames_budgets_labels_and_clocks(unhitch, program, trace, tmp_path):
    unhitch("record", "-o", trace, "--", program("macros.c"))
    frames = unhitch.json("frames", trace)["frames"]
    start = frames[1]["start_ns"] + frames[1]["duration_ns"] // 2
    end = frames[3]["start_ns"] + frames[3]["duration_ns"]
    part = tmp_path / "part.unhitch"
    before = unhitch.json("info", trace)
    after = unhitch.json("convert", trace, *window(start, end), "-o", part)
    assert unhitch.timers(part) == unhitch.timers(trace, *window(start, end))
    assert (after["frames"], after["duration_ns"], after["complete"]) == (3, end - start, True)
    for clock in ("start_wall_ns", "start_monotonic_ns"):
        assert after[clock] == before[clock] + start
    for same in ("labels", "processes", "host", "source"):
        assert after[same] == before[same]
    kept = unhitch.json("frames", part)["frames"]
    assert [f["start_ns"] for f in kept] == [0] + [f["start_ns"] - start for f in frames[2:4]]
    assert [f["budget_ns"] for f in kept] == [f["budget_ns"] for f in frames[1:4]] != [None] * 3


def test_only_the_named_threads_are_kept(unhitch, trace, tmp_path):
    zones = [("a", 0, 5, 1), ("b", 0, 5, 2), ("overlaps", 3, 5, 2), ("c", 0, 5, 3)]
    source = write_chrome(tmp_path / "three.json", zones)
    info = unhitch.json("convert", source, "--thread", "2", "-o", trace)
    assert [(track["id"], track["zones"]) for track in info["tracks"]] == [("2", 2)]
    assert unhitch.timers(trace) == unhitch.timers(source, "--thread", "2")


@pytest.mark.parametrize("options, cause", [
    (["--thread", "nobody"], "no thread named 'nobody'"),
    (["--from", "1h"], "past the end"),
    (["--from", "2ms", "--to", "1ms"], "--to must be later"),
])
def test_bad_range_writes_nothing(unhitch, long_trace, trace, options, cause):
    assert cause in unhitch("convert", long_trace, *options, "-o", trace, status=2).stderr
    assert not list(trace.parent.iterdir())


def damaged(source, block, path):
    data = bytearray(source.read_bytes())
    data[block.offset + 60] ^= 0x55
    path.write_bytes(data)
    return path


def test_lost_block_changes_only_the_zones_that_ended_in_it(unhitch, long_trace, trace, tmp_path):
    whole = Trace(long_trace)
    for victim in whole.of_kind(EVENTS):
        source = damaged(long_trace, victim, tmp_path / "damaged.unhitch")
        info = unhitch.json("convert", source, "-o", trace, "--force")
        assert [(g["from_ns"], g["to_ns"]) for g in info["gaps"]] == [(victim.begin, victim.end)]
        expected = unhitch.timers(source)
        zones = [zone for zone in Trace(trace).zones if zone.name != "(lost)"]
        for name, timer in expected.items():
            ended = [zone for zone in zones if zone.name == name and not zone.unfinished]
            assert len(ended) == timer["count"]
            assert sum(zone.exclusive for zone in ended) == timer["excl_total_ns"]
        assert all(zone.end == victim.begin for zone in zones if zone.unfinished)


def test_gaps_move_with_the_range(unhitch, long_trace, trace, tmp_path):
    victim = Trace(long_trace).of_kind(EVENTS)[1]
    mended = tmp_path / "mended.unhitch"
    unhitch("convert", damaged(long_trace, victim, tmp_path / "damaged.unhitch"), "-o", mended)
    for start, gaps in ((victim.begin - 5000, [(5000, victim.end - victim.begin + 5000)]),
                        (victim.end - 1000, [(0, 1000)]), (victim.end + 1000, [])):
        info = unhitch.json("convert", mended, "--from", f"{start}ns", "-o", trace, "--force")
        assert [(gap["from_ns"], gap["to_ns"]) for gap in info["gaps"]] == gaps


def test_small_blocks_are_merged_and_frames_are_the_same(unhitch, program, trace, tmp_path, start):
    process = start(unhitch.path, "record", "-o", trace, "--", program("lives.c"), "forever", 0)
    pid = expect(process, "running")
    while not trace.exists() or trace.read_bytes().count(b"\xb7UHB\2\0\0\0") < 5:
        time.sleep(0.05)
    os.kill(pid, signal.SIGKILL)
    process.wait()
    merged = tmp_path / "merged.unhitch"
    unhitch("convert", trace, "-o", merged)
    assert len(Trace(merged).of_kind(EVENTS)) < len(Trace(trace).of_kind(EVENTS))
    assert Trace(merged).zones == Trace(trace).zones
    assert unhitch.json("frames", merged) == unhitch.json("frames", trace)
