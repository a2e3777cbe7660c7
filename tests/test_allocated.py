"""What zones and frames allocated, in every report, against a list of single allocations."""

import csv
import io
import json
import random
import struct
from collections import Counter, defaultdict, namedtuple

import pytest
from conftest import affordable
from dictation import Dictation

HEAPS = {1: "native", 2: 'a "pool"', 3: "native"}  # the last is another process's
FIGURES = ["incl_bytes", "incl_allocations", "excl_bytes", "excl_allocations"]
MS = 10**6

# `stack` holds the Zone of each level, outermost first.
Allocation = namedtuple("Allocation", "track stack time heap size count")


class Zone:
    def __init__(self, name, start):
        self.name, self.start, self.end = name, start, None


def new_dictation(**sampling):
    dictation = Dictation(processes=2)
    for number, name in HEAPS.items():
        dictation.define("heap", id=number, process=1 + (number == 3), name=name, **sampling)
    return dictation


def improvise(dice, track, heaps, moves, is_framed):
    """Nested and recursive zones, with many events at one time, in blocks of any length."""
    stack, zones, allocations, now = [], [], [], 0
    for move in dice.choices(["begin", "end", "allocate", "flush"], [6, 6, 6, 1], k=moves):
        now += dice.choice([0, 0, 1, 7])
        if move == "begin" and len(stack) < 6:
            is_frame = is_framed and not stack
            stack.append(Zone("tick" if is_frame else dice.choice("abc"), now))
            zones.append((len(stack) - 1, stack[-1]))
            track.begin(now, stack[-1].name, "frame" if is_frame else "zone")
        elif move == "end" and stack:
            now += len(stack) == 1 and now == stack[0].start
            stack.pop().end = now
            track.end(now)
        elif move == "allocate":
            heap, size, count = dice.choice(heaps), dice.choice([0, 24, 2**40]), dice.randint(1, 3)
            allocations.append(
                Allocation(track.number, tuple(stack), now, HEAPS[heap], size, count))
            track.allocate(now, heap, size, count)
        elif move == "flush":
            track.flush()
    while stack:
        stack.pop().end = now + 1
        track.end(now + 1)
    return zones, allocations


class Run:
    def __init__(self, seed, program, path):
        self.dice, dictation = random.Random(seed), new_dictation()
        self.zones, self.allocations = improvise(self.dice, dictation.track("main"), [1, 2], 500,
                                                 True)
        for track, heaps in [(dictation.track("job", "fiber"), [1, 2]),
                             (dictation.track("other", process=2), [3])]:
            self.allocations += improvise(self.dice, track, heaps, 300, False)[1]
        self.path = dictation.write(program, path)
        self.duration = max(track.now for track in dictation.tracks)


@pytest.fixture(params=range(affordable(6)))
def run(request, program, trace):
    return Run(request.param, program, trace)


def choices(run):
    """Options, and the allocations that they leave."""
    start, end = sorted(run.dice.sample(range(run.duration), 2))
    yield [], run.allocations
    yield (["--from", f"{start}ns", "--to", f"{end}ns"],
           [a for a in run.allocations if start <= a.time < end])
    yield (["--heap", "native", "--thread", "main"],
           [a for a in run.allocations if (a.heap, a.track) == ("native", 1)])


def model(allocations, owners):
    """`owners` gives for a stack's names those that it is inclusive in, and exclusive in."""
    sums = Counter()
    for a in allocations:
        for kind, keys in zip(["incl", "excl"], owners(tuple(zone.name for zone in a.stack))):
            for key in keys:
                sums[key, a.heap, f"{kind}_bytes"] += a.size
                sums[key, a.heap, f"{kind}_allocations"] += a.count
    return +sums


def reported(rows, key_of):
    sums = Counter()
    for row in rows:
        for figure in FIGURES:
            assert row[figure] == sum(heap[f"heap_{figure}"] for heap in row["heaps"])
            for heap in row["heaps"]:
                sums[key_of(row), heap["heap"], figure] += heap[f"heap_{figure}"]
    return +sums


def by_timer(names):
    return set(names), names[-1:]


def by_path(names):
    return prefixes(names), [names][:len(names)]


def prefixes(names):
    return [names[:length + 1] for length in range(len(names))]


def by_callee(names):
    if "a" not in names:
        return [], []
    path = names[names.index("a"):]
    return prefixes(path), {path, ("a",)} if path[-1] == "a" else [path]


def by_caller(names):
    if "a" not in names:
        return [], []
    return prefixes(names[names.index("a")::-1]), prefixes(names[::-1]) if names[-1] == "a" else []


def test_timers(unhitch, run):
    for options, allocations in choices(run):
        rows = unhitch.json("stats", run.path, "--sort", "excl_bytes", *options)["timers"]
        listed = {row["name"] for row in rows}
        assert reported(rows, lambda row: row["name"]) == {
            key: total for key, total in model(allocations, by_timer).items() if key[0] in listed}
        assert rows == sorted(rows, key=lambda row: (-row["excl_bytes"], row["name"]))


@pytest.mark.parametrize("command, owners", [(["tree"], by_path),
                                             (["callees", "--timer", "a"], by_callee),
                                             (["callers", "--timer", "a"], by_caller)])
def test_call_paths(unhitch, run, command, owners):
    for options, allocations in choices(run):
        rows = unhitch.json(command[0], run.path, *command[1:], *options)["nodes"]
        assert reported(rows, lambda row: tuple(row["path"])) == model(allocations, owners)


def test_csv_has_a_line_for_each_heap_only_if_asked(unhitch, run):
    def lines(*options):
        text = unhitch("stats", run.path, "--format", "csv", *options).stdout
        return list(csv.DictReader(io.StringIO(text)))

    rows = unhitch.json("stats", run.path)["timers"]
    assert [(line["name"], int(line["incl_bytes"])) for line in lines()] == [
        (row["name"], row["incl_bytes"]) for row in rows]
    assert [(line["name"], line["heap"], int(line["heap_excl_bytes"]))
            for line in lines("--per-heap")] == [
        (row["name"], heap["heap"], heap["heap_excl_bytes"])
        for row in rows for heap in row["heaps"]]


def test_a_tree_by_bytes_has_the_heaviest_sibling_first(unhitch, run):
    siblings = defaultdict(list)
    for row in unhitch.json("tree", run.path, "--sort", "bytes")["nodes"]:
        siblings[tuple(row["path"][:-1])].append(row["incl_bytes"])
    assert all(sizes == sorted(sizes, reverse=True) for sizes in siblings.values())


def test_frames(unhitch, run):
    frames = [zone for depth, zone in run.zones if depth == 0]
    expected = Counter()
    for number, frame in enumerate(frames):
        for a in run.allocations:
            if frame in a.stack or (a.track == 2 and frame.start <= a.time < frame.end):
                expected[number, a.heap, "bytes"] += a.size
                expected[number, a.heap, "allocations"] += a.count

    for options in [[], ["--top", 1000]]:
        report = unhitch.json("frames", run.path, *options)
        assert len(report["frames"]) == len(frames)
        assert expected == Counter({(row["frame"], heap["heap"], figure): heap[f"heap_{figure}"]
                                    for row in report["frames"] for heap in row["heaps"]
                                    for figure in ["bytes", "allocations"]})
    assert len(report["heaps"]) == 2
    for row in report["heaps"]:
        sizes = [expected[number, row["heap"], "bytes"] for number in range(len(frames))]
        assert (row["bytes"], row["mean_bytes"], row["max_bytes"], row["max_frame"]) == (
            sum(sizes), sum(sizes) // len(sizes), max(sizes), sizes.index(max(sizes)))


def test_frames_beyond_one_page(unhitch, program, trace):
    dictation = new_dictation()
    main, count = dictation.track("main"), 2**16 + 10
    for number in range(count):
        main.begin(2 * number, "tick", "frame")
        if number % 1000 == 0 or number > count - 20:
            main.allocate(2 * number + 2, 1, number)
        main.end(2 * number + 2)
    lines = unhitch("frames", dictation.write(program, trace), "--format", "csv").stdout
    assert [int(row["bytes"]) for row in csv.DictReader(io.StringIO(lines))] == [
        number * (number % 1000 == 0 or number > count - 20) for number in range(count)]


def test_one_zone(unhitch, run):
    lasting = [(depth, zone) for depth, zone in run.zones if zone.end > zone.start + 1]
    for depth, zone in run.dice.sample(lasting, 6):
        row = unhitch.json("zone", run.path, "--track", 1, "--depth", depth,
                           "--at", f"{zone.start + 1}ns")
        inside = [a for a in run.allocations if zone in a.stack]
        assert reported([row], lambda _: 0) == model(
            inside, lambda names, depth=depth: ([0], [0] * (len(names) == depth + 1)))


def test_a_converted_range_and_an_export_keep_them(unhitch, run, tmp_path):
    edges = {time for _, zone in run.zones for time in (zone.start, zone.end)}
    start, end = sorted(run.dice.sample(sorted(set(range(max(edges))) - edges), 2))
    part = ["--from", f"{start}ns", "--to", f"{end}ns", "--thread", "main"]
    inside = [a for a in run.allocations if start <= a.time < end and a.track == 1]
    unhitch("convert", run.path, "-o", tmp_path / "part.unhitch", *part)
    rows = unhitch.json("tree", tmp_path / "part.unhitch")["nodes"]
    assert reported(rows, lambda row: tuple(row["path"])) == model(inside, by_path)

    unhitch("export", run.path, "--as", "chrome", "-o", tmp_path / "part.json", *part)
    exported = Counter()
    for event in json.loads((tmp_path / "part.json").read_text())["traceEvents"]:
        for key, figure in event.get("args", {}).items() if event["ph"] == "X" else []:
            what, heap = key.split(": ")
            exported[event["name"], heap, "excl_" + what.split()[-1]] += figure
    assert +exported == model(inside, lambda names: ([], names[-1:]))


def play(program, path, usual, extra, **sampling):
    """Frames that allocate `usual` in `draw`. Frame 40 is slow, and a worker allocates `extra`."""
    dictation, now = new_dictation(**sampling), 0
    main, worker = dictation.track("main"), dictation.track("worker")
    for number in range(80):
        length = 50 * MS if number == 40 else 10 * MS
        main.begin(now, "tick", "frame").begin(now, "draw").allocate(now + 1, 1, *usual)
        main.allocate(now + 1, 2, 64).end(now + length).end(now + length)
        if number == 40:
            worker.begin(now, "unpack").allocate(now + MS, 1, *extra).end(now + 2 * MS)
        now += length
    return dictation.write(program, path)


def test_a_spike_names_the_heap_and_the_zone_that_rose(unhitch, program, trace):
    play(program, trace, (100_000, 10), (150_000, 2))
    (spike,) = unhitch.json("spikes", trace)["spikes"]
    assert spike["allocated"] == [{
        "heap": "native", "bytes": 250_000, "typical_bytes": 100_000, "allocations": 12,
        "typical_allocations": 10, "zone": "unpack", "zone_bytes": 150_000, "zone_allocations": 2,
        "track": "worker", "time_ns": 401 * MS}]
    assert ("allocated  244.1 KiB in 12 blocks of native, usually 97.7 KiB in 10; "
            "146.5 KiB in 2 by unpack on worker\n") in unhitch("spikes", trace).stdout
    assert unhitch.json("spikes", trace, "--heap", HEAPS[2])["spikes"][0]["allocated"] == []


@pytest.mark.parametrize("usual, extra, sample_bytes, zones", [
    ((100_000, 10), (50_000, 5), 0, []),
    ((100, 1), (5000, 5), 0, []),
    ((10**6, 10), (8000, 1000), 0, ["unpack"]),
    ((0, 0), (2 * 2**19, 40_000), 2**19, []),
    ((0, 0), (20 * 2**19, 20), 2**19, ["unpack"]),
])
def test_only_a_clear_rise_is_unusual(unhitch, program, trace, usual, extra, sample_bytes, zones):
    (bits,) = struct.unpack("q", struct.pack("d", sample_bytes))
    report = unhitch.json("spikes", play(program, trace, usual, extra, sample_bytes=bits))
    assert [row["zone"] for row in report["spikes"][0]["allocated"]] == zones
    assert any("'native' is sampled" in text for text in report["warnings"]) == (sample_bytes > 0)


@pytest.mark.parametrize("command", ["stats", "tree", "frames", "spikes"])
def test_only_a_trace_with_allocations_has_such_columns(unhitch, program, trace, command):
    play(program, trace, (10, 1), (10**6, 1))
    assert all("alloc" in unhitch(command, trace, "--format", style).stdout
               for style in ["text", "json"])
    assert "the nearest are 'native'" in unhitch(command, trace, "--heap", "nativ", status=2).stderr

    dictation = new_dictation()
    dictation.track("main").zone(0, 10, "tick", "frame")
    dictation.write(program, trace)
    for style in ["text", "json", "csv"]:
        output = unhitch(command, trace, "--format", style).stdout
        assert not any(word in output for word in ["alloc", "bytes", "heap"])
    if command in ["stats", "tree"]:
        assert "no allocations" in unhitch(command, trace, "--sort", "bytes", status=2).stderr


def test_figures_that_no_recorder_writes(unhitch, program, trace):
    dictation = new_dictation()
    main = dictation.track("main").begin(0, "a").allocate(1, 99, 5).allocate(1, 2, -5, -1)
    main.allocate(1, 1, 2**63 - 1).allocate(2, 1, 2**63 - 1).end(3)
    row = unhitch.timers(dictation.write(program, trace))["a"]
    assert [(heap["heap"], heap["heap_incl_bytes"]) for heap in row["heaps"]] == [
        ("native", 2**63 - 1), ("(name lost)", 5), (HEAPS[2], 0)]
    assert row["incl_bytes"] == 2**63 - 1
