"""What a viewer draws from: strips, marks, single zones and searches, against a naive pass over the
events of random traces, with their summaries, with some of those damaged, and with none."""

import itertools
import math
import random
import re
import subprocess
from collections import defaultdict
from fractions import Fraction

import pytest
from conftest import affordable, write_chrome
from trace_reader import (BUNDLES, DEFINITIONS, EVENTS, HEADER, MARKS, SUMMARIES, Trace, cut_text,
                          value_of)


def bytes_of(data, block):
    return data[block.offset:block.offset + HEADER + block.size]


def damaged(data, blocks):
    copy = bytearray(data)
    for block in blocks:
        copy[block.offset + HEADER + block.size - 1] ^= 1
    return copy


class Case:
    """One random trace, in each of its forms."""

    def __init__(self, unhitch, path, seed):
        self.unhitch, self.path, self.read = unhitch, path, Trace(path)
        self.seed, self.data = seed, path.read_bytes()
        self.duration = self.read.definitions["finish"][0]["end"]
        self.bare, self.harmed = path.with_name("bare.unhitch"), path.with_name("harmed.unhitch")
        self.bare.write_bytes(self.data[:16] + b"".join(
            bytes_of(self.data, block) for block in self.read.of_kind(DEFINITIONS, EVENTS)))
        self.harmed.write_bytes(damaged(
            self.data, [b for b in self.read.of_kind(*SUMMARIES) if b.offset % 3 == 0]))

    def ask(self, query, *options):
        """The answer, which is the same from every form."""
        answers = [{**self.unhitch.json(query, path, *options), "warnings": None}
                   for path in (self.path, self.bare, self.harmed)]
        assert answers[0] == answers[1] == answers[2]
        return answers[0]

    def owner(self, track):
        return self.read.tracks[track]["lane_of"] or track

    def window(self, dice):
        start = dice.choice([0, dice.choice(self.read.notes)["time"],
                             dice.randrange(self.duration)])
        end = start + 1 + dice.randrange(2 * self.duration >> dice.choice([0, 0, 4, 12]))
        return start, end, ["--from", f"{start}ns", "--to", f"{end}ns"]

    def notes(self, tracks, *kinds):
        """In order of time, then of track."""
        return sorted((note for note in self.read.notes
                       if note["what"] in kinds and self.owner(note["track"]) in tracks),
                      key=lambda note: (note["time"], note["track"]))

    def samples(self, tracks):
        by_name = defaultdict(list)
        for note in self.notes(tracks, "counter"):
            by_name[self.read.sites[note["site"]]["name"]].append((note["time"], value_of(note)))
        return sorted(by_name.items())


@pytest.fixture(scope="module", params=range(1, affordable(2) + 1))
def case(request, unhitch, program, tmp_path_factory):
    path = tmp_path_factory.mktemp("random") / "whole.unhitch"
    subprocess.run([program("random_trace.c"), str(request.param), path], check=True)
    return Case(unhitch, path, request.param)


def some_tracks(dice):
    tracks = dice.choice([(1,), (2,), (1, 2)])
    return tracks, [f"--track={track}" for track in tracks]


def test_every_kind_of_summary_is_written(case):
    marks = [block for block in case.read.of_kind(MARKS) if block.track == 1]
    assert len({block.begin for block in marks}) < len(marks)
    assert all(case.read.of_kind(kind) for kind in SUMMARIES)


# ---- strip ----

def bar_of(numbered, budget):
    def budget_of(zone):
        return (zone.budget if budget is None else budget) or None

    zones = [zone for _, zone in numbered]
    number, longest = max(numbered, key=lambda pair: pair[1].end - pair[1].start)
    return {
        "first": numbered[0][0], "count": len(zones), "from_ns": zones[0].start,
        "to_ns": max(z.end for z in zones),
        "mean_ns": sum(z.end - z.start for z in zones) // len(zones),
        "over_budget": sum(not z.unfinished and z.end - z.start > (budget_of(z) or math.inf)
                           for z in zones),
        "frame": number, "start_ns": longest.start, "duration_ns": longest.end - longest.start,
        "budget_ns": budget_of(longest), "open": longest.unfinished,
    }


def test_strip(case):
    dice = random.Random(case.seed)
    for _ in range(16):
        track, name = dice.choice([(1, "main"), (1, "main"), (1, "inner"), (2, "main")])
        frames = list(enumerate(sorted(
            (z for z in case.read.zones if z.name == name and case.owner(z.track) == track),
            key=lambda z: (z.start, z.track))))
        first = dice.choice([-1, 0, dice.randrange(len(frames) + 9)])
        count = dice.choice([None, 300, dice.randrange(len(frames) + 9)])
        width = dice.choice([1, 7, 40, 1000])
        budget = dice.choice([None, None, 0, 120, 20_000])
        answer = case.ask(
            "strip", "--track", track, f"--first={first}", "--width", width,
            *(["--frame", name] if name == "inner" or dice.randrange(2) else []),
            *([] if count is None else ["--count", count]),
            *([] if budget is None else ["--budget", f"{budget}ns"]))

        if count is not None and first < 0:
            first = len(frames) - count
        taken = frames[max(first, 0):None if count is None else first + count]
        size = next(2**n for n in itertools.count() if len({i >> n for i, _ in taken}) <= width)
        assert (answer["frames"], answer["frames_per_bar"]) == (len(frames), size)
        assert answer["series"]["track_number"] == track
        assert answer["bars"] == [bar_of(list(group), budget) for _, group in
                                  itertools.groupby(taken, lambda pair: pair[0] // size)]


def test_strip_of_an_interval_has_the_frames_that_frames_lists(case):
    options = case.window(random.Random(case.seed))[2]
    numbers = [frame["frame"] for frame in case.ask("frames", *options)["frames"]]
    bars = case.ask("strip", *options)["bars"]
    assert [n for bar in bars for n in range(bar["first"], bar["first"] + bar["count"])] == numbers


def test_strip_without_frames_suggests_some(unhitch, tmp_path):
    path = write_chrome(tmp_path / "run.json", [("tick", i * 1000, 600, 7) for i in range(50)])
    answer = unhitch.json("strip", path)
    assert (answer["series"], answer["frames"], answer["bars"]) == (None, 0, [])
    (hint,) = answer["suggestions"]
    assert (hint["name"], hint["period_ns"]) == ("tick", 1_000_000)
    chosen = unhitch.json("strip", path, "--frame", "tick", "--track", hint["track_number"])
    assert (len(chosen["bars"]), chosen["suggestions"]) == (50, [])
    assert "nearest are 'tick'" in unhitch("strip", path, "--frame", "tock", status=2).stderr


# ---- marks and counters ----

def in_json(value):
    return value if math.isfinite(value) else None


def figures_of(values):
    finite = [value for value in values if math.isfinite(value)]
    return {"min": min(finite, default=None), "max": max(finite, default=None),
            "last": in_json(values[-1])}


def counters_of(case, tracks, start, end, cell):
    for name, samples in case.samples(tracks):
        earlier = [value for time, value in samples if time < start]
        inside = [sample for sample in samples if start <= sample[0] < end]
        cells = [list(group) for _, group in itertools.groupby(inside, lambda s: s[0] // cell)]
        if earlier or inside:
            yield {"name": name, "before": in_json(earlier[-1]) if earlier else None,
                   "points": [{"start_ns": group[0][0], "end_ns": group[-1][0], "count": len(group),
                               **figures_of([value for _, value in group])} for group in cells]}


def messages_of(case, tracks, start, end, cell):
    cells = defaultdict(list)
    for note in case.notes(tracks, "message", "bookmark"):
        if start <= note["time"] < end:
            cells[case.owner(note["track"]), note["time"] // cell].append(note)
    for (track, _), notes in cells.items():
        note = ([n for n in notes if n["what"] == "bookmark"] or notes)[-1]
        yield {"time_ns": note["time"], "track_number": track, "kind": note["what"],
               "text": cut_text(note["text"]), "count": len(notes)}


def test_marks(case):
    dice = random.Random(case.seed)
    for _ in range(20):
        (start, end, window), (tracks, chosen) = case.window(dice), some_tracks(dice)
        width = dice.choice([1, 10, 100, 2000])
        answer = case.ask("marks", *window, *chosen, "--width", width)
        cell = answer["cell_ns"]
        assert cell == next(2**n for n in itertools.count() if 2**n * width >= end - start)
        assert answer["counters"] == list(counters_of(case, tracks, start, end, cell))
        assert answer["messages"] == sorted(messages_of(case, tracks, start, end, cell),
                                            key=lambda m: (m["time_ns"], m["track_number"]))


def test_totals_of_counters(case, unhitch):
    dice = random.Random(case.seed)
    for path in (case.path, case.bare, case.harmed) * 3:
        (start, end, window), (tracks, chosen) = case.window(dice), some_tracks(dice)
        expected = []
        for name, samples in case.samples(tracks):
            values = [value for time, value in samples if start <= time < end]
            finite = [Fraction(value) for value in values if math.isfinite(value)]
            mean = pytest.approx(float(sum(finite) / len(finite)), rel=1e-12) if finite else None
            if values:
                expected.append({"name": name, "samples": len(values), "mean": mean,
                                 "not_finite": len(values) - len(finite), **figures_of(values)})
        assert unhitch.json("counters", path, *window, *chosen)["counters"] == expected


def test_sums_of_large_integers_do_not_wrap(unhitch, tmp_path):
    values = [2**62, 2**62, 2**62, -2**63, 2**62, -2**63, -2**63] * 10_000
    events = ",".join(f'{{"ph":"C","name":"c","ts":{i},"pid":1,"args":{{"v":{value}}}}}'
                      for i, value in enumerate(values))
    (tmp_path / "run.json").write_text(f"[{events}]")
    unhitch("convert", tmp_path / "run.json", "-o", tmp_path / "run.unhitch")
    assert Trace(tmp_path / "run.unhitch").of_kind(MARKS)
    (row,) = unhitch.json("counters", tmp_path / "run.unhitch")["counters"]
    assert row["mean"] == pytest.approx(sum(values) / len(values), rel=1e-15)


def test_very_many_marks_are_coarsened(unhitch, tmp_path):
    events = ",".join(f'{{"ph":"C","name":"c{n}","ts":{i},"pid":1,"args":{{"v":{i}}}}}'
                      for i in range(130) for n in range(2100))
    (tmp_path / "run.json").write_text(f"[{events}]")
    answer = unhitch.json("marks", tmp_path / "run.json", "--width", 1000)
    assert "cells are widened" in answer["warnings"][0] and len(answer["counters"]) == 2100
    assert sum(len(counter["points"]) for counter in answer["counters"]) <= 2**18
    assert {sum(point["count"] for point in c["points"]) for c in answer["counters"]} == {130}


@pytest.mark.parametrize("query, spared", [
    (["strip", "--width", 10], (EVENTS,)),
    (["strip", "--width", 10], tuple(kind for kind in SUMMARIES if kind != BUNDLES)),
    (["strip", "--count", 300], (EVENTS,)),
    (["marks", "--width", 10], (EVENTS,)),
    (["counters"], (EVENTS,)),
])
def test_summaries_spare_the_rest(case, unhitch, trace, query, spared):
    """Blocks that are not read may as well be damaged."""
    blocks = [block for block in case.read.of_kind(*spared) if block.track == 1]
    trace.write_bytes(damaged(case.data, blocks[len(blocks) // 10:len(blocks) // 2]))
    assert unhitch.json(*query, "--track=1", trace) == unhitch.json(*query, "--track=1", case.path)


# ---- zone ----

def test_zone(case, unhitch):
    dice = random.Random(case.seed)
    zones = case.read.zones
    longest = sorted(zones, key=lambda z: z.start - z.end)[3:13]
    for zone in dice.sample(zones, 30) + longest + [z for z in zones if z.unfinished][-5:]:
        at = dice.choice([zone.start, dice.randint(zone.start, max(zone.end - 1, zone.start))])
        zone = [z for z in zones if (z.track, z.depth) == (zone.track, zone.depth) and
                (z.start == at or z.start < at < z.end)][-1]
        answer = unhitch.json("zone", case.path, "--track", case.owner(zone.track), "--lane",
                              int(zone.track == 3), "--depth", zone.depth, "--at", f"{at}ns")
        metadata = {datum["key"]: datum["value"] for datum in answer.pop("metadata")}
        assert metadata == {n["key"]: value_of(n) for n in zone.notes if n["what"] == "argument"}
        assert answer == {
            "name": zone.name, "path": list(zone.path), "start_ns": zone.start,
            "incl_ns": zone.end - zone.start, "excl_ns": zone.exclusive,
            "unfinished": zone.unfinished, "file": zone.site["file"] or None,
            "line": zone.site["line"] or None, "flows": [], "warnings": answer["warnings"]}


def test_zone_as_long_as_the_trace(case, unhitch):
    run = case.read.zones[0]
    answer = unhitch.json("zone", case.path, "--track", 1, "--depth", 0, "--at", "2us")
    assert (answer["incl_ns"], answer["excl_ns"]) == (run.end - run.start, run.exclusive)
    assert answer["metadata"] == [{"key": "first", "value": 0}]
    assert any("near its start and its end" in warning for warning in answer["warnings"])


@pytest.mark.parametrize("options, complaint", [
    (["--track=1", "--depth=0"], "needs one --track, a --depth and a time --at"),
    (["--track=1", "--depth=99", "--at=2us"], "has no zone at depth 99"),
    (["--track=1", "--lane=1", "--depth=0", "--at=2us"], "lane 1 of that track has no zone"),
    (["--track=3", "--depth=0", "--at=2us"], "a number that `unhitch info` lists, not '3'"),
    (["--track=main", "--depth=0", "--at=2us"], "a number that `unhitch info` lists, not 'main'"),
])
def test_zone_that_is_not_there(case, unhitch, options, complaint):
    assert complaint in unhitch("zone", case.path, *options, status=2).stderr


# ---- Searches in the timeline ----

def verdicts(case, unhitch, path, pattern, width):
    """For each span, what the timeline says, whether it has a match, and its zones."""
    rows = defaultdict(list)
    for zone in case.read.zones:
        rows[zone.track, zone.depth].append(bool(re.search(pattern, zone.name)))
    for row in unhitch.json("timeline", path, "--width", width, "--match", pattern)["rows"]:
        zones = iter(rows[row["track_number"] + row["lane"], row["depth"]])
        for span in row["spans"]:
            yield span["match"], any(list(itertools.islice(zones, span["count"]))), span["count"]


@pytest.mark.parametrize("width", [3, 100])
@pytest.mark.parametrize("pattern", ["^rare", "comm|seldom", "main", "no such name"])
def test_search(case, unhitch, pattern, width):
    for path in case.path, case.harmed, case.bare:
        for said, has_match, count in verdicts(case, unhitch, path, pattern, width):
            if said == "maybe":
                assert count > 1 and path != case.bare and pattern.startswith("comm")
            else:
                assert said == ("yes" if has_match else None)


def test_search_for_a_common_name_stops_short(case, unhitch):
    assert "maybe" in {said for said, _, _ in verdicts(case, unhitch, case.path, "common", 100)}
    assert "--match" in unhitch("timeline", case.path, "--match", "(", status=2).stderr


# ---- Tracks by number ----

def test_tracks_of_one_name_and_id_are_told_apart(unhitch, tmp_path):
    path = tmp_path / "run.json"
    path.write_text("""[
        {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "/opt/game"}},
        {"ph": "X", "name": "a", "ts": 0, "dur": 5, "pid": 1, "tid": 9},
        {"ph": "X", "name": "b", "ts": 0, "dur": 5, "pid": 2, "tid": 9},
        {"ph": "X", "name": "lane", "ts": 3, "dur": 5, "pid": 2, "tid": 9}]""")
    first, second = unhitch.json("info", path)["tracks"]
    assert (first["process_name"], second["process_name"]) == ("game", None)
    assert set(unhitch.timers(path, "--track", first["track_number"])) == {"a"}
    found = unhitch.json("find", path, "--track", second["track_number"])["instances"]
    assert {(row["name"], row["track_number"]) for row in found} == {
        ("b", second["track_number"]), ("lane", second["track_number"])}
