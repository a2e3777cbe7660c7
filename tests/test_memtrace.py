"""Importing memtrace files: real ones against their known figures, and ours against a model."""

import gzip
import json
import random
import re
import struct
from collections import Counter
from itertools import accumulate

import pytest
from conftest import SHARED, affordable
from memory_reader import memory_events
from memtrace_writer import HEAPS, START_US, Domain, File
from trace_reader import Trace

SAMPLES = sorted((SHARED / "memtrace").glob("*.ctf"))
PLACES = {code: [(f"f{code}", "app.ml", code)] for code in range(1, 9)}


class Imported:
    """A file, as `convert` describes it and as the second reader finds it."""

    def __init__(self, unhitch, path, data):
        path.write_bytes(bytes(data))
        output = path.with_suffix(".unhitch")
        self.info = unhitch.json("convert", path, "-o", output, "--force")
        self.labels = {row["key"]: row["value"] for row in self.info["labels"]}
        self.warnings = "\n".join(self.info["warnings"])
        self.trace = Trace(output)
        self.events = memory_events(self.trace)
        self.allocations = [event for event in self.events if event.kind == "allocate"]

    def functions(self):
        return [[frame[0] for frame in event.stack] for event in self.allocations]

    def times(self):
        return [event.time // 1000 for event in self.events]


@pytest.fixture
def imported(unhitch, tmp_path):
    return lambda data: Imported(unhitch, tmp_path / "run.ctf", data)


def packets_of(count, **options):
    """A file with a packet of locations, and then so many with one allocation each."""
    domain = Domain(File(PLACES, **options))
    for time in range(count):
        domain.allocate(time, [1, 2])
        domain.flush()
    return domain


# ---- Real files ----

def figures_of(found):
    allocations, kinds = found.allocations, Counter(event.kind for event in found.events)
    signs = {"allocate": 1, "promote": 0, "free": -1}
    live = list(accumulate(signs[event.kind] * event.samples for event in found.events))
    sites = Counter()
    for event in allocations:
        sites[event.stack[-1] if event.stack else ("??", "", 0)] += event.samples
    top = sorted(sites.items(), key=lambda site: (-site[1], site[0]))[:10]
    word_bits = int(found.labels["word size"])
    return {
        "version": int(found.labels["memtrace version"]),
        "sample_rate": float(found.labels["sample rate"]),
        "word_size": word_bits,
        "allocations": kinds["allocate"],
        "promotions": kinds["promote"],
        "collections": kinds["free"],
        "samples": sum(event.samples for event in allocations),
        "allocations_by_source": {heap: sum(event.heap == heap for event in allocations)
                                  for heap in HEAPS},
        "live_allocations_at_end": kinds["allocate"] - kinds["free"],
        "live_samples_at_end": live[-1],
        "peak_live_samples": max(live),
        "duration_us": found.info["duration_ns"] / 1000,
        "length_words_sum": sum(event.size for event in allocations) * 8 / word_bits,
        "frames_sum": sum(len(event.stack) for event in allocations),
        "frame_lines_sum": sum(frame[2] for event in allocations for frame in event.stack),
        "max_frames": max(len(event.stack) for event in allocations),
        "top_locations": [{"defname": function, "file": file, "line": line, "samples": samples}
                          for (function, file, line), samples in top],
    }


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_real_files_give_their_known_figures(imported, sample):
    expected = json.loads(sample.with_suffix(".expected.json").read_text())
    if sample.stem == "v3_domains":  # whose listed peak is that in the order of the file
        expected["peak_live_samples"] = 3853
    found = imported(sample.read_bytes())
    assert figures_of(found) == expected
    assert found.info["anomalies"] == 0
    assert found.info["complete"] == (not found.warnings) == ("cut" not in sample.stem)


# ---- Random files ----

def random_places(dice):
    """More files and functions than the writer remembers, and codes from end to end of 64 bits."""
    codes = [0, 2**64 - 1, *(dice.getrandbits(64) for _ in range(dice.choice([5, 300])))]
    return {code: [(f"f{dice.randrange(40)}", f"{dice.randrange(dice.choice([2, 50]))}.ml",
                    dice.getrandbits(20)) for _ in range(dice.choice([0, 1, 1, 1, 3]))]
            for code in codes}


def random_stack(dice, codes, earlier):
    stack = dice.choice(earlier)
    if dice.random() < 0.4:
        stack = stack[:dice.randrange(len(stack) + 1)][:50]
        stack += dice.choices(codes, k=dice.randrange(5)) * dice.choice([1] * 9 + [200])
        earlier.append(stack)
    return stack


def random_run(dice):
    """A file, and its events in order of time. Domains flush when they please."""
    places = random_places(dice)
    file = File(places, dice.choice([1, 2, 3, 3]), dice.choice("<>"), 1 / dice.randrange(1, 10**6),
                dice.choice([32, 64]))
    numbers = dice.sample(range(1 << 16), dice.randint(1, 5) if file.version > 2 else 1)
    domains = [Domain(file, number, dice.choice([7, 1 << 14]), block=20) for number in numbers]
    events, live, stacks, time, domain = [], {}, [[]], 0, None
    for _ in range(dice.randrange(600)):
        before, domain = domain, dice.choice(domains)
        time += (domain is not before) + dice.choice([0, 1, 300, 12_000_000])
        target = dice.choice(list(live)) if live and dice.random() < 0.5 else None
        if target is None:
            stack, heap = random_stack(dice, list(places), stacks), dice.choice(HEAPS + ["minor"])
            words, samples = (dice.choice([1, 1, 1, 16, 17, 253, 1 << 16, 1 << 40]) for _ in "ab")
            track = f"domain {domain.number}" if file.version > 2 else None
            frames = tuple(frame for code in stack for frame in places[code])
            block = [heap, track, frames, words * file.word_bytes, samples, time, None]
            live[domain.allocate(time, stack, words, samples, heap)] = block
            events.append(("allocate", time, *block))
        elif live[target][0] == "minor" and not live[target][-1] and dice.random() < 0.5:
            domain.promote(time, target)
            events.append(("promote", time, *live[target]))
            live[target][-1] = "major"
        else:
            domain.collect(time, target)
            events.append(("free", time, *live.pop(target)))
        if dice.random() < 0.05:
            dice.choice(domains).flush()
    for domain in domains:
        domain.flush()
    return file, events


@pytest.mark.parametrize("seed", range(affordable(40)))
def test_random_files_give_what_was_written(imported, seed):
    file, expected = random_run(random.Random(seed))
    found = imported(file)
    tracks = {0: None} | {number: track["name"] for number, track in found.trace.tracks.items()}
    assert [(e.kind, e.time / 1000, e.heap, tracks[e.thread], e.stack, e.size, e.samples,
             e.born / 1000, e.moved_to) for e in found.events] == expected
    assert found.info["complete"] and not found.warnings
    assert [(heap["name"], struct.unpack("d", struct.pack("q", heap["sample_bytes"]))[0],
             heap["header_bytes"]) for heap in found.trace.definitions["heap"]] == [
        (heap, file.sample_bytes, file.word_bytes * (heap != "external")) for heap in HEAPS]


@pytest.mark.parametrize("seed", range(affordable(12)))
def test_damage_never_crashes_and_spares_what_is_before_it(unhitch, tmp_path, seed):
    dice = random.Random(seed)
    file, _ = random_run(dice)
    for _ in range(5):
        data, at = bytearray(bytes(file)), dice.randrange(len(bytes(file)))
        data[at:at + dice.choice([1, 1, 40])] = dice.randbytes(dice.choice([0, 1, 1, 40]))
        path = tmp_path / "damaged.ctf"
        path.write_bytes(data)
        done = unhitch("memory", path, status=None)
        assert done.returncode == 0 or done.returncode == 2 and at < file.offset(1)
        sound = max(end for end in accumulate(map(len, file.packets), initial=0) if end <= at)
        assert all(int(stop) >= sound for stop in re.findall(r"stops at offset (\d+)", done.stderr))


# ---- What a file says, and how it may come ----

def test_info_describes_the_process(imported):
    found = imported(packets_of(1, rate=1e-6, word_bits=32, context="load test, 100%s").file)
    assert found.labels == {"memtrace version": "2", "sample rate": "1e-06", "word size": "32",
                            "context": "load test, 100%s", "runtime parameters": "s=256k"}
    assert (found.info["host"], found.info["source"]) == ("box", "memtrace")
    assert found.info["start_wall_ns"] == START_US * 1000
    assert [(p["pid"], p["executable"]) for p in found.info["processes"]] == [(77, "./app")]


def test_a_file_may_be_gzipped_or_piped(unhitch, imported):
    data = bytes(packets_of(100).file)
    assert imported(gzip.compress(data)).events == imported(data).events
    for given in data, gzip.compress(data):
        assert unhitch.json("info", "-", input=given)["duration_ns"] == 99_000
    found = imported(gzip.compress(data)[:-100])
    assert 0 < len(found.events) < 100 and "cut off" in found.warnings


def test_names_need_not_be_text(imported):
    domain = Domain(File({1: [("caf\udce9", "\x1b[2J.ml", 1)]}))
    domain.allocate(0, [1])
    domain.flush()
    assert imported(domain.file).events[0].stack == (("caf\ufffd", "\x1b[2J.ml", 1),)


def test_more_events_than_fit_in_memory_at_once_are_merged(imported):
    file = File(PLACES, version=3)
    domains = [Domain(file, number) for number in range(2)]
    for domain in domains:
        for time in range(domain.number, 110_000, 2):
            domain.allocate(time, [])
        domain.flush()
    assert imported(file).times() == list(range(110_000))


def test_stacks_too_many_for_one_block_are_all_kept(unhitch, trace):
    domain = Domain(File(PLACES))
    for code in 1, 2, 3:
        domain.allocate(code, [code] * 750_000, samples=code)
    domain.flush()
    unhitch("convert", "-", "-o", trace, input=bytes(domain.file))
    found = unhitch.json("memory", trace)
    assert [(site["function"], site["bytes"]) for site in found["sites"]] == [
        ("f3", 48), ("f2", 32), ("f1", 16)]


# ---- Flaws ----

@pytest.mark.parametrize("version", [2, 3])
def test_an_unfinished_packet_is_left_out(imported, version):
    file = packets_of(3, version=version).file
    last = file.offset(-1)
    for size in last + 1, last + 30, last + 66, len(bytes(file)) - 1:
        found = imported(bytes(file)[:size])
        assert found.times() == [0, 1] and not found.info["complete"]
        assert f"cut off, and reading stops at offset {last}," in found.warnings


@pytest.mark.parametrize("at, value, cause", [
    (0, b"\0", "no packet starts there"),
    (4, b"\x08\0", "impossible size of 8 bits"),
    (7, b"\x7f", "impossible size"),
    (4, struct.pack("<I", 71 * 8), "runs past the end"),
    (28, b"\3", "version 3, after those of version 2"),
    (42, b"\x63", "does not follow"),
    (58, b"\x63", "other allocations than its header says"),
    (69, b"\x20", "unexpected kind 16"),
    (70, b"\xfe", "runs past the end"),
])
def test_reading_stops_at_damage(imported, at, value, cause):
    file = packets_of(4).file
    data, offset = bytearray(bytes(file)), file.offset(-2)
    data[offset + at:offset + at + len(value)] = value
    found = imported(data)
    assert found.times() == [0, 1] and not found.info["complete"]
    assert re.search(f"damaged, and reading stops at offset {offset}: .*{cause}", found.warnings)


@pytest.mark.parametrize("figures", [{"samples": 0}, {"words": -1}, {"words": 1 << 60}])
def test_an_impossible_allocation_is_damage(imported, figures):
    domain = packets_of(1)
    domain.allocate(1, [1], **figures)
    domain.flush()
    assert "an allocation in the packet there is impossible" in imported(domain.file).warnings


@pytest.mark.parametrize("data, cause", [
    (bytes(File({}, version=0)), "version 0, and unhitch reads versions 1 to 3"),
    (bytes(File({}, version=4)), "version 4, and unhitch reads versions 1 to 3"),
    (bytes(File({}, rate=2)), "sample rate is 2"),
    (bytes(File({}, rate=float("nan"))), "sample rate is nan"),
    (bytes(File({}, word_bits=8)), "words have 8 bits"),
    (bytes(File({}))[:-1], "first packet is cut off"),
    (packets_of(1).file.packets[-1], "does not describe the process"),
], ids=range(7))
def test_a_file_that_starts_badly_is_refused(unhitch, data, cause):
    assert cause in unhitch("info", "-", input=data, status=2).stderr


def test_packets_of_a_forked_child_are_skipped(imported):
    domain = packets_of(3)
    file = domain.file
    domain.collect(5, 0)
    domain.collect(6, 1)
    domain.flush()
    file.packets += [file.packets[-1], file.packets[-2], file.packet(b"\xff" * 9, pid=78)]
    domain.allocate(7, [1])
    domain.flush()
    found = imported(file)
    assert found.times() == [0, 1, 2, 5, 6, 7] and not found.warnings
    assert found.labels["packets of forked children"] == "3"


def test_a_childs_packet_that_comes_first_costs_only_names(imported):
    child, parent = packets_of(1), packets_of(1)
    for domain, code in (child, 3), (parent, 4):
        domain.allocate(1, [1, code])
        domain.locations *= domain is parent
        domain.flush()
    parent.file.packets.insert(-2, child.file.packets[-1])
    parent.allocate(2, [5])
    parent.flush()
    found = imported(parent.file)
    assert found.functions() == [["f1", "f2"], ["f1"], ["f5"]]
    assert f"offset {parent.file.offset(-1)} " in found.warnings
    assert "stacks may be wrong" in found.warnings


def test_a_column_that_overflows_costs_only_names(imported):
    domain = packets_of(1)
    domain.allocate(1, [3])
    domain.define(4)
    domain.locations = domain.locations[:-5] + bytes([domain.locations[-5] | 0xC0, 0xFB]) + b"f4\0"
    domain.allocate(2, [3, 4])
    domain.flush()
    domain.collect(3, 2)
    domain.flush()
    found = imported(domain.file)
    assert found.functions() == [["f1", "f2"], ["f3"], ["f3"]] and found.times() == [0, 1, 2, 3]
    assert f"unreadable names in the packet at offset {domain.file.offset(-3)}," in found.warnings


def test_a_code_that_is_defined_again_keeps_its_frames(imported):
    domain = packets_of(1)
    domain.define(1)
    domain.allocate(1, [1, 3])
    domain.flush()
    assert imported(domain.file).functions() == [["f1", "f2"], ["f1", "f3"]]


def test_a_backtrace_that_counts_on_lost_calls_is_the_one_before(imported):
    domain = Domain(File(PLACES))
    domain.allocate(0, [1, 2, 3, 4], room=2)
    domain.allocate(1, [1, 2, 3, 5, 6])
    domain.allocate(2, [1, 5, 6])
    domain.flush()
    assert imported(domain.file).functions() == [["f1", "f2"], ["f1", "f2"], ["f1", "f5", "f6"]]


def test_time_stands_still_while_the_clock_is_set_back(imported):
    domain = Domain(File(PLACES))
    for times in [100, 200], [300, 250, 400], [150, 160], [500]:
        for time in times:
            domain.allocate(time, [1])
        domain.flush()
    found = imported(domain.file)
    assert found.times() == [100, 200, 300, 300, 400, 400, 400, 500]
    assert found.info["anomalies"] == 3 and found.info["complete"]


def test_a_collection_of_nothing_is_counted(imported):
    domain = packets_of(1)
    for target in -1, 5, 0, 0:
        domain.collect(1, target)
    domain.flush()
    found = imported(domain.file)
    assert [event.kind for event in found.events] == ["allocate", "free"]
    assert found.info["anomalies"] == 3
