"""`find`, `counters` and `messages` against a naive reference that holds the whole trace."""

import csv
import io
import json
import operator
import random
import re
from collections import defaultdict
from datetime import datetime
from fractions import Fraction
from types import SimpleNamespace

import pytest
from conftest import affordable, write_chrome
from trace_reader import EVENTS, Trace, value_of

NAMES = ["a", "b", "ab"]
VALUES = [0, 1, 2, 2.5, -3, 2**62, 2**62 + 1, "x", "xy", "2", ""]
CUT = "#" * (520 << 10)  # a note so long that its block ends with it
FRAMES = ["--frame", "frame"]
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
PERCENTILES = {"min_ns": 0, "p50_ns": 500, "p90_ns": 900, "p95_ns": 950, "p99_ns": 990,
               "p999_ns": 999, "max_ns": 1000}


def random_events(dice):
    """Few distinct times, so that zones are often empty and share their edges with blocks."""
    events = []
    for thread in (1, 2):
        now, depth = 0, 0

        def add(phase, **members):
            events.append({"ph": phase, "ts": now, "pid": 1, "tid": thread, **members})

        def arguments():
            return {key: dice.choice(VALUES) for key in "km" if dice.random() < 0.4}

        for step in range(90):
            now += dice.choice([0, 0, 1, 1, 2, 7])
            roll = dice.random()
            if roll < 0.36 or step == 0:
                name = "frame" if thread == 1 and depth == 0 else dice.choice(NAMES)
                add("B", name=name, args=arguments())
                depth += 1
            elif roll < 0.76 and depth > 0:
                add("E", args=arguments())
                depth -= 1
            elif roll < 0.82:
                add("i", name=dice.choice(["hello", "bye", "hello again"]))
            elif roll < 0.94:
                add("C", name=dice.choice("cd"), args={"value": dice.choice(VALUES[:7])})
            else:
                add("i", name=CUT)
    return events + [{"ph": "X", "name": name, "ts": 0, "dur": 1, "pid": 1, "tid": 3,
                      "args": {"k": 1, "m": 1}} for name in NAMES]


def convert(unhitch, folder, events):
    (folder / "in.json").write_text(json.dumps(events))
    unhitch("convert", folder / "in.json", "-o", folder / "in.unhitch")
    return folder / "in.unhitch"


@pytest.fixture(scope="module", params=range(affordable(10)))
def case(request, unhitch, tmp_path_factory):
    dice = random.Random(request.param)
    path = convert(unhitch, tmp_path_factory.mktemp("case"), random_events(dice))
    trace = Trace(path)
    assert len(trace.of_kind(EVENTS)) > len(trace.tracks)
    frames = [(z.start, z.end, z.unfinished) for z in trace.zones if z.path == ("frame",)]
    return SimpleNamespace(path=path, trace=trace, frames=frames, seed=request.param)


def overlaps(window, start, end):
    return start < window[1] and (start >= window[0] or end > window[0])


def random_window(dice):
    start = dice.randrange(80) * 1000
    return dice.choice([(0, 2**61), (start, start + dice.randrange(1, 200) * 500)])


def window_options(window):
    return ["--from", f"{window[0]}ns", "--to", f"{window[1]}ns"]


def frame_at(case, time):
    begun = [number for number, frame in enumerate(case.frames) if frame[0] <= time]
    if not begun:
        return None
    start, end, unfinished = case.frames[begun[-1]]
    return begun[-1] if time < end or time == start or (unfinished and time == end) else None


def frames_in(case, window):
    shown = [n for n, (start, end, _) in enumerate(case.frames) if overlaps(window, start, end)]
    return range(shown[0], shown[-1] + 1) if shown else []


def instances_in(case, window):
    """The zones that overlap a window, cut to it."""
    stacks, found = defaultdict(list), []
    for zone in case.trace.zones:
        ancestors = stacks[zone.track]
        while ancestors and not zone.path[:-1] == ancestors[-1].zone.path:
            ancestors.pop()
        start = max(zone.start, window[0])
        inclusive = max(min(zone.end, window[1]) - start, 0)
        one = SimpleNamespace(
            zone=zone, start=start, incl=inclusive, excl=inclusive, ancestors=list(ancestors),
            track=case.trace.tracks[zone.track]["os_id"], matches=False,
            metadata={n["key"]: value_of(n) for n in zone.notes if n["what"] == "argument"})
        if ancestors:
            ancestors[-1].excl -= inclusive
        ancestors.append(one)
        if overlaps(window, zone.start, zone.end):
            found.append(one)
    return found


def holds(value, sign, operand):
    if value is None or not sign:
        return value is not None
    if sign == "~":
        return isinstance(value, str) and bool(re.search(operand, value))
    if sign in ORDERINGS:
        value = 2 if value == "2" else value
        return not isinstance(value, str) and ORDERINGS[sign](value, operand)
    return (str(value) == str(operand)) == (sign == "=")


def random_search(case, dice):
    """Returns the options, the window and the instances that match, with the time asked about."""
    window = random_window(dice)
    options, tests = [*window_options(window), *FRAMES], []
    exclusive = dice.random() < 0.3
    options += ["--exclusive"] * exclusive

    def maybe(test, *option):
        if dice.random() < 0.25:
            options.extend(option)
            tests.append(test)

    maybe(lambda one: one.zone.name == "a", "--timer", "a")
    maybe(lambda one: one.zone.name in ("a", "ab"), "--match", "^a")
    maybe(lambda one: one.track == "2", "--thread", "2")
    maybe(lambda one: one.time > 2000, "--longer", "2us")
    maybe(lambda one: one.time < 30000, "--shorter", "30us")
    for key in "km":
        sign, operand = dice.choice([
            ("", ""), ("~", "^x"), (dice.choice(["=", "!="]), dice.choice(VALUES)),
            (dice.choice(list(ORDERINGS)), dice.choice(VALUES[:7]))])
        maybe(lambda one, k=key, s=sign, o=operand: holds(one.metadata.get(k), s, o),
              "--where", f"{key}{sign}{operand}")

    instances = instances_in(case, window)
    for one in instances:
        one.time = one.excl if exclusive else one.incl
        one.matches = all(test(one) for test in tests)
    return options, window, [one for one in instances if one.matches]


def percentile(times, per_mille):
    return sorted(times)[max(-(-len(times) * per_mille // 1000) - 1, 0)] if times else None


def mean(times):
    return (2 * sum(times) + len(times)) // (2 * len(times)) if times else None


def check_distribution(answer, times):
    assert answer["summary"] == {"count": len(times), "mean_ns": mean(times),
                                 **{key: percentile(times, n) for key, n in PERCENTILES.items()}}
    assert sum(bucket["count"] for bucket in answer["histogram"]) == len(times)
    for bucket in answer["histogram"]:
        assert bucket["count"] == sum(bucket["from_ns"] <= t < bucket["to_ns"] for t in times)


def metadata_of(row):
    assert len({item["key"] for item in row["metadata"]}) == len(row["metadata"])
    return {item["key"]: item["value"] for item in row["metadata"]}


def test_instances_are_those_of_the_reference(unhitch, case):
    dice = random.Random(case.seed)
    for _ in range(15):
        options, _, matches = random_search(case, dice)
        by_time = dice.random() < 0.5
        options += ["--sort", "time"] * by_time
        answer = unhitch.json("find", case.path, *options)
        rows = answer["instances"]
        assert sorted(
            repr((r["name"], r["track_id"], r["start_ns"], r["incl_ns"], r["excl_ns"], r["frame"],
                  sorted(metadata_of(r).items()))) for r in rows) == sorted(
            repr((m.zone.name, m.track, m.start, m.incl, m.excl, frame_at(case, m.start),
                  sorted(m.metadata.items()))) for m in matches), options
        time = "excl_ns" if "--exclusive" in options else "incl_ns"
        keys = [row["start_ns"] if by_time else -row[time] for row in rows]
        assert keys == sorted(keys)
        check_distribution(answer, [m.time for m in matches])
        assert unhitch.json("find", case.path, *options, "--top", 3)["instances"] == rows[:3]


def test_history_by_frame_counts_no_time_twice(unhitch, case):
    dice = random.Random(case.seed)
    for _ in range(15):
        options, window, matches = random_search(case, dice)
        expected = []
        for number in frames_in(case, window):
            own = [m for m in matches if frame_at(case, m.start) == number]
            counted = [m for m in own
                       if "--exclusive" in options or not any(a.matches for a in m.ancestors)]
            expected.append((number, len(own), sum(m.time for m in counted),
                             max((m.time for m in own), default=0)))
        answer = unhitch.json("find", case.path, *options, "--by", "frame")
        assert [(r["frame"], r["calls"], r["total_ns"], r["max_ns"])
                for r in answer["frames"]] == expected, options
        assert answer["zones"] == sum(row[1] for row in expected)
        assert answer["zones"] + answer["left_out"] == len(matches)
        check_distribution(answer, [row[2] for row in expected])

        top = unhitch.json("find", case.path, *options, "--by", "frame", "--top", 2)["frames"]
        busiest = sorted((row for row in expected if row[1]), key=lambda row: -row[2])
        assert [row["frame"] for row in top] == [row[0] for row in busiest[:2]]


def test_statistics_by_value(unhitch, case):
    dice = random.Random(case.seed)
    for _ in range(8):
        options, _, matches = random_search(case, dice)
        groups = defaultdict(list)
        for match in matches:
            groups[match.metadata.get("k")].append(match.time)
        answer = unhitch.json("find", case.path, *options, "--by", "k")
        assert answer["left_out"] == len(groups.pop(None, []))
        totals = [row["total_ns"] for row in answer["values"]]
        assert totals == sorted(map(sum, groups.values()), reverse=True)
        assert {row.pop("value"): row for row in answer["values"]} == {
            value: {"count": len(times), "total_ns": sum(times), "min_ns": min(times),
                    "max_ns": max(times), "mean_ns": mean(times),
                    "median_ns": percentile(times, 500)} for value, times in groups.items()}


def notes_in(case, window, what):
    notes = [n for n in case.trace.notes if n["what"] == what and n["time"] in range(*window)]
    return sorted(notes, key=lambda note: (note["time"], note["track"]))


def figures_of(samples):
    values = [value_of(sample) for sample in samples]
    if not values:
        return {"samples": 0, "not_finite": 0, "min": None, "max": None, "mean": None, "last": None}
    return {"samples": len(values), "not_finite": 0, "min": min(values), "max": max(values),
            "mean": pytest.approx(float(sum(map(Fraction, values)) / len(values)), rel=1e-15),
            "last": values[-1]}


def test_counters_are_those_of_the_reference(unhitch, case):
    dice = random.Random(case.seed)
    for _ in range(4):
        window = random_window(dice)
        by_name = defaultdict(list)
        for note in notes_in(case, window, "counter"):
            by_name[case.trace.sites[note["site"]]["name"]].append(note)
        command = ["counters", case.path, *window_options(window), *FRAMES]
        assert unhitch.json(*command)["counters"] == [
            {"name": name, **figures_of(samples)} for name, samples in sorted(by_name.items())]

        command += ["--counter", "c"]
        assert [(r["time_ns"], r["value"], r["frame"]) for r in unhitch.json(*command)["samples"]] \
            == [(s["time"], value_of(s), frame_at(case, s["time"])) for s in by_name["c"]]
        assert unhitch.json(*command, "--by", "frame")["frames"] == [
            {"frame": n, "start_ns": case.frames[n][0],
             "frame_ns": case.frames[n][1] - case.frames[n][0],
             **figures_of([s for s in by_name["c"] if frame_at(case, s["time"]) == n])}
            for n in frames_in(case, window)]


def test_messages_are_those_of_the_reference(unhitch, case):
    dice = random.Random(case.seed)
    around = {id(note): zone.name for zone in case.trace.zones for note in zone.notes}
    for pattern, timer in [(".", None), ("^hello$|bye", None), ("e", "a")]:
        window = random_window(dice)
        rows = unhitch.json("messages", case.path, *window_options(window), *FRAMES, "--match",
                            pattern, *(["--timer", timer] if timer else []))["messages"]
        assert [(r["time_ns"], r["track_id"], r["frame"], r["zone"], r["text"]) for r in rows] == [
            (n["time"], case.trace.tracks[n["track"]]["os_id"], frame_at(case, n["time"]),
             around.get(id(n)), n["text"])
            for n in notes_in(case, window, "message")
            if re.search(pattern, n["text"]) and timer in (None, around.get(id(n)))]


@pytest.fixture(scope="module")
def recorded(unhitch, program, tmp_path_factory):
    path = tmp_path_factory.mktemp("recorded") / "run.unhitch"
    unhitch("record", "-o", path, "--", program("annotated.c"))
    return path


def test_metadata_is_joined_from_every_block_of_a_zone(unhitch, recorded):
    rows = unhitch.json("find", recorded, "--timer", "load", "--sort", "time")["instances"]
    assert [(row["frame"], metadata_of(row)) for row in rows] == [
        (0, {"level": 0, "state": "failed", "ratio": None}),
        (1, {"level": 1, "state": "done", "ratio": 1}),
        (2, {"level": 2, "state": "failed", "ratio": 0.5}),
        (3, {"level": 3, "state": "done", "ratio": 1 / 3})]
    assert rows[0]["file"].endswith("annotated.c") and rows[0]["line"] > 0

    start = rows[2]["start_ns"]
    (cut,) = unhitch.json("find", recorded, "--where", "ratio <= 0.5", "--where", "level=2",
                          *window_options((start + 1, start + 2)))["instances"]
    assert cut["clipped"] and cut["incl_ns"] == 1 and cut["metadata"] == rows[2]["metadata"]
    assert unhitch.json("find", recorded, "--where", "state=begun")["zones"] == 0
    text = unhitch("find", recorded, "--where", "ratio").stdout
    assert "level=3, ratio=0.333333, state=done" in text


def test_other_threads_belong_to_frames_by_time(unhitch, recorded):
    history = unhitch.json("find", recorded, "--thread", "worker", "--by", "frame")["frames"]
    assert [(row["frame"], row["calls"]) for row in history] == [(n, 1) for n in range(4)]

    rows = unhitch.json("messages", recorded)["messages"]
    assert [(r["frame"], r["zone"], r["bookmark"], r["text"]) for r in rows] == [
        (None, None, True, "started"), *[(n, "job", False, "working") for n in range(4)]]
    wall_ns = unhitch.json("info", recorded)["start_wall_ns"] + rows[-1]["time_ns"]
    said = datetime.fromisoformat(rows[-1]["wall_time"].replace("Z", "+00:00"))
    assert said.timestamp() == pytest.approx(wall_ns / 1e9, abs=1e-5)
    assert unhitch.json("messages", recorded, "--bookmarks")["messages"] == rows[:1]


def test_nan_and_infinity_spoil_no_figure(unhitch, recorded):
    answer = unhitch.json("counters", recorded, "--counter", "reading")
    assert answer["counters"] == [{"name": "reading", "samples": 4, "not_finite": 2, "min": 2.5,
                                   "max": 4, "mean": 3.25, "last": 4}]
    assert [row["value"] for row in answer["samples"]] == [2.5, None, None, 4]


@pytest.mark.parametrize("command, table, column", [
    ("find --timer job", "instances", "incl_ns"),
    ("counters", "counters", "name"),
    ("messages", "messages", "text"),
    ("find --by frame", "frames", "total_ns"),
    ("find --by state", "values", "value"),
    ("counters --counter reading", "samples", "time_ns"),
    ("counters --counter reading --by frame", "frames", "samples"),
])
def test_csv_holds_the_table_that_was_asked_for(unhitch, recorded, command, table, column):
    name, *options = command.split()
    rows = csv.DictReader(io.StringIO(unhitch(name, recorded, *options, "--format", "csv").stdout))
    expected = [str(row[column]) for row in unhitch.json(name, recorded, *options)[table]]
    assert expected and [row[column] for row in rows] == expected


@pytest.mark.parametrize("order", ["duration", "time"])
def test_more_rows_than_a_page_come_once_each_and_in_order(unhitch, tmp_path, order):
    dice = random.Random(1)
    zones = [("z", 100 * i, dice.randrange(100), i % 3) for i in range(450_000)]
    path = write_chrome(tmp_path / "many.json", zones)
    rows = csv.reader(io.StringIO(unhitch("find", path, "--sort", order, "--format", "csv").stdout))
    assert next(rows)[1:3] == ["start_ns", "incl_ns"]
    zones.sort(key=lambda zone: -zone[2] if order == "duration" else 0)
    assert [row[1:3] for row in rows] == [[str(z[1] * 1000), str(z[2] * 1000)] for z in zones]


def test_long_texts_make_short_pages(unhitch, tmp_path):
    path = convert(unhitch, tmp_path, [{"ph": "i", "ts": i, "tid": i % 2, "name": f"{i}{CUT}"}
                                       for i in range(150)])
    rows = unhitch.json("messages", path)["messages"]
    assert [row["text"].rstrip("#") for row in rows] == [str(i) for i in range(150)]


def test_too_many_values_are_refused(unhitch, tmp_path):
    path = convert(unhitch, tmp_path, [{"ph": "X", "ts": i, "dur": 1, "args": {"id": f"{i}{CUT}"}}
                                       for i in range(40)])
    assert "'id' has too many values" in unhitch("find", path, "--by", "id", status=2).stderr


def test_awkward_keys_and_texts(unhitch, tmp_path):
    arguments = {"a=b": "\x1b[31m\0é", "frame": 7, "flag": True}
    path = convert(unhitch, tmp_path, [{"ph": "X", "ts": 0, "dur": 1, "args": arguments}])
    for condition in [r"a\=b~^.\[31m.é$", "flag=true", "frame==7.0"]:
        assert unhitch.json("find", path, "--where", condition)["zones"] == 1
    assert unhitch.json("find", path, "--by", "key:frame")["values"][0]["value"] == 7
    assert "\x1b" not in unhitch("find", path).stdout + unhitch("find", path, "--by", "a=b").stdout


@pytest.mark.parametrize("command, words", [
    ("find --timer laod", "no zone named 'laod'; the nearest are 'load'"),
    ("find --where levle>1", "no metadata key named 'levle'; the nearest are 'level'"),
    ("find --by State", "no metadata key named 'State'; the nearest are 'state'"),
    ("find --where level>high", "needs a number after >, not 'high'"),
    ("find --match (", "--match needs a regular expression"),
    ("find --where state~(", "--where needs a regular expression"),
    ("find --longer 2ms --shorter 1ms", "--shorter must be more than --longer"),
    ("find --sort name", "--sort needs duration or time"),
    ("find --frame farme", "the nearest are 'frame'"),
    ("counters --counter redding", "no counter named 'redding'; the nearest are 'reading'"),
    ("counters --by frame", "needs --counter"),
    ("messages --timer jbo", "the nearest are 'job'"),
])
def test_mistakes_are_explained(unhitch, recorded, command, words):
    name, *options = command.split()
    assert words in unhitch(name, recorded, *options, status=2).stderr


def test_the_name_that_was_meant_is_offered_first(unhitch, tmp_path):
    names = ["draw", "draw_shadows", "redraw_all_windows", "update", "update_ui", "ai", "audio",
             "Physics::Step(float)", "physics", "gc", "x" * 90 + "left", "x" * 90 + "right"]
    path = write_chrome(tmp_path / "names.json", [(name, i, 1) for i, name in enumerate(names)])
    for typed, meant in [("darw", "draw"), ("drw", "draw"), ("DRAW", "draw"), ("udpate", "update"),
                         ("updatee", "update"), ("update-ui", "update_ui"), ("ia", "ai"),
                         ("fysics", "physics"), ("phys", "physics"), ("GC", "gc"),
                         ("Physics::Step", "Physics::Step(float)"),
                         ("shadows_draw", "draw_shadows"),
                         ("x" * 90 + "rihgt", "x" * 90 + "right")]:
        assert f"nearest are '{meant}'" in unhitch("find", path, "--timer", typed, status=2).stderr
