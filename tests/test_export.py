"""Exports: that they say what the trace says, and that Chrome JSON comes back unchanged."""

import csv
import gzip
import io
import json
import random
import resource
import subprocess
import sys
from collections import Counter

import pytest
import test_chrome
import test_convert
from conftest import SANITIZER, examples, write_chrome
from hypothesis import given
from hypothesis import strategies as st
from test_chrome import FIGURES, PRINT_PEAK_KB, QUIRKS, REAL, event, random_arrays, samples
from test_convert import damaged, random_zones, window
from trace_reader import EVENTS, Trace, value_of

oracle, folder, long_trace = test_chrome.oracle, test_convert.folder, test_convert.long_trace

AWKWARD_NAMES = ["a;b", "two\nlines", "\x1b[31mred", "=1+1", 'say "hi", twice', "nul\0here", "é💥"]


def refuse(word):
    raise ValueError(word)


def export(unhitch, source, kind, *options, **more):
    return unhitch("export", source, "--as", kind, *options, **more).stdout


def chrome(unhitch, source, *options, **more):
    """The export's bytes, once they are seen to be strict JSON in ASCII."""
    data = export(unhitch, source, "chrome", *options, **more).encode("ascii")
    json.loads(data, parse_constant=refuse)
    return data


def events_of(data, phase):
    return [e for e in json.loads(data)["traceEvents"] if e["ph"] == phase]


def rows_of(unhitch, source, *options, **more):
    text = export(unhitch, source, "csv", *options, **more)
    return list(csv.DictReader(io.StringIO(text, newline="")))


def figures_of(timers):
    return {name: {key: row[key] for key in FIGURES} for name, row in timers.items()}


def described(unhitch, source, *keys, **more):
    info = unhitch.json("info", source, **more)
    return {key: info[key] for key in ("zones", "frames", "duration_ns", "tracks", "processes",
                                       "start_monotonic_ns", "complete", "counters", *keys)}


@pytest.fixture(scope="module")
def recorded(unhitch, program, folder):
    path = folder / "macros.unhitch"
    unhitch("record", "-o", path, "--", program("macros.c"))
    return path


@pytest.mark.parametrize("path", samples(QUIRKS) + samples(REAL), ids=lambda path: path.name)
def test_sample_comes_back_the_same(unhitch, oracle, path):
    data = chrome(unhitch, path)
    timers = unhitch.timers(path)
    assert unhitch.timers("-", input=data) == timers
    assert described(unhitch, "-", input=data) == described(unhitch, path)
    assert oracle.statistics(data) == figures_of(timers)


@examples(100)
@given(array=random_arrays())
def test_random_trace_comes_back_the_same(unhitch, array):
    source = b'[{"ph":"M"},%s]' % array
    data = chrome(unhitch, "-", input=source)
    assert unhitch.timers("-", input=data) == unhitch.timers("-", input=source)
    assert chrome(unhitch, "-", input=data).count(b'"ph":"X"') == data.count(b'"ph":"X"')


@examples(40)
@given(seed=st.integers(), start=st.integers(0, 12), length=st.integers(1, 20))
def test_every_format_agrees_with_stats_on_a_range(unhitch, folder, seed, start, length):
    zones = [("a", 0, 0), ("b", 13, 0)] + random_zones(random.Random(seed), 25, 16)
    source = write_chrome(folder / "random.json", zones)
    check_formats(unhitch, source, *window(start * 1000, (start + length) * 1000 + seed % 2))


def check_formats(unhitch, source, *options):
    timers = unhitch.timers(source, *options)
    assert unhitch.timers("-", input=chrome(unhitch, source, *options)) == timers

    counts, in_csv, in_folded = Counter(), Counter(), Counter()
    for row in rows_of(unhitch, source, *options):
        counts[row["name"]] += 1
        in_csv[row["name"]] += int(row["excl_ns"])
    for line in export(unhitch, source, "folded", *options).splitlines():
        stack, ns = line.rsplit(" ", 1)
        in_folded[stack.split(";")[-1]] += int(ns)
    assert counts == {name: timer["count"] for name, timer in timers.items()}
    assert in_csv == in_folded == Counter({n: t["excl_total_ns"] for n, t in timers.items()})


def test_ranges_across_blocks(unhitch, long_trace):
    edges = [block.end for block in Trace(long_trace).of_kind(EVENTS)]
    check_formats(unhitch, long_trace)
    check_formats(unhitch, long_trace, *window(edges[0], edges[2]))
    check_formats(unhitch, long_trace, *window(edges[1] - 1, edges[3] + 1))


def test_parent_precedes_a_child_of_the_same_extent_across_blocks(unhitch, trace):
    """So many zones end together that blocks end among them."""
    zones = [(f"level {depth}", 0, 10) for depth in range(40_000)] + [("tick", 5, 0)] * 100
    source = write_chrome(trace.with_suffix(".json"), zones)
    names = [e["name"] for e in events_of(chrome(unhitch, source), "X") if e["dur"]]
    assert names == [name for name, _, _ in zones[:40_000]]


def test_recording_keeps_frames_places_and_notes(unhitch, recorded, trace):
    data = chrome(unhitch, recorded)
    unhitch("convert", "-", "-o", trace, input=data)
    keys = ("labels", "host", "start_wall_ns", "open_zones")
    assert described(unhitch, trace, *keys) == described(unhitch, recorded, *keys)
    for query in (["frames"], ["spikes"], ["stats", "--by", "site"]):
        assert unhitch.json(*query, "-", input=data) == unhitch.json(*query, recorded)

    def notes(path):
        whole = Trace(path)
        moments = [(n["time"], n["what"], n.get("text") or whole.sites[n["site"]]["name"])
                   for n in whole.notes if n["what"] in ("counter", "message", "bookmark")]
        arguments = [(zone.start, zone.name, n["key"], n["type"], value_of(n))
                     for zone in whole.zones for n in zone.notes if n["what"] == "argument"]
        return sorted(moments), sorted(arguments), whole.counter("load")

    assert notes(trace) == notes(recorded) and all(notes(trace))


def test_viewers_find_what_they_need(unhitch, recorded):
    data = chrome(unhitch, recorded)
    names = {e["name"]: e["args"]["name"] for e in events_of(data, "M") if "args" in e}
    assert names["thread_name"] == "main thread" and names["process_name"].endswith("macros")
    draw = next(e for e in events_of(data, "X") if e["name"] == "draw")
    assert draw["cat"].startswith("macros.c:") and draw["args"] == {"scale": 0, "pass": "shadow"}
    assert [e["args"]["value"] for e in events_of(data, "C") if e["name"] == "load"] == [
        i / 4 for i in range(10)]
    assert [e["name"] for e in events_of(data, "i") if e["s"] == "g"] == ["the end"]


def test_killed_program_keeps_its_open_zones(unhitch, program, trace):
    unhitch("record", "-o", trace, "--", program("lives.c"), "die", 9, status=137)
    data = chrome(unhitch, trace)
    keys = ("signal", "open_zones")
    assert described(unhitch, "-", *keys, input=data) == described(unhitch, trace, *keys)
    assert unhitch.timers("-", input=data) == unhitch.timers(trace)
    assert {row["name"] for row in rows_of(unhitch, trace) if row["open"] == "true"} == {
        "frame", "doomed"}


def marked_thread(tid, **mark):
    return event("M", "thread_name", 0, tid=tid, args={"name": f"t{tid}"}, unhitch=mark)


def test_kinds_of_tracks_and_sites_and_reused_ids_survive(unhitch):
    source = json.dumps([
        {"ph": "M", "name": "unhitch_site", "unhitch": {"kind": "profiler", "name": "wait"}},
        marked_thread(1, id="7"), marked_thread(2, id="7"), marked_thread(3, id="q", kind="gpu"),
        event("X", "a", 0, dur=10), event("X", "wait", 1, dur=4), event("X", "b", 2, dur=2, tid=2),
        event("X", "kernel", 0, dur=5, tid=3), event("X", "wait", 20, dur=1, cat="program's"),
    ]).encode()
    assert "kernel" not in chrome(unhitch, "-", input=source).decode().split('"ph":"X"', 1)[1]
    data = chrome(unhitch, "-", "--gpu", input=source)
    assert len({e["tid"] for e in events_of(data, "X")}) == 3
    assert [(t["id"], t["kind"]) for t in unhitch.json("info", "-", input=data)["tracks"]] == [
        ("7", "thread"), ("7", "thread"), ("q", "gpu")]
    timers = unhitch.timers("-", input=data)
    assert {name: timer["excl_total_ns"] for name, timer in timers.items()} == {
        "a": 6000, "b": 2000, "wait": 1000}
    assert "kernel" in unhitch.timers("-", "--gpu", input=data)
    assert sorted(row["name"] for row in rows_of(unhitch, "-", input=data)) == ["a", "b", "wait"]


@pytest.mark.parametrize("mark", [None, 3, [], {"kind": 1, "id": {}, "lane_of": 1, "name": None},
                                  {"from_ns": 1e30, "to_ns": -2**70, "kind": "end", "name": "a"}])
def test_marks_that_make_no_sense_do_no_harm(unhitch, mark):
    names = "thread_name process_name unhitch_site unhitch_trace unhitch_gap unhitch_label".split()
    events = [event("M", name, 0, unhitch=mark) for name in names]
    source = json.dumps([*events, event("X", "a", 0, dur=1, unhitch=mark)]).encode()
    assert unhitch.timers("-", input=source)["a"]["incl_total_ns"] == 1000


def test_arguments_are_strict_json_whatever_was_imported(unhitch):
    args = '{"list":[1,\n"é"],"bad":[NaN],"huge":18446744073709551616,"real":2.0,"tiny":1e-9}'
    source = ('[{"ph":"X","ts":0,"dur":1,"args":%s}]' % args).encode()
    expected = {"list": [1, "é"], "bad": "[NaN]", "huge": 2**64, "real": 2.0, "tiny": 1e-9}
    assert repr(events_of(chrome(unhitch, "-", input=source), "X")[0]["args"]) == repr(expected)
    assert json.loads(rows_of(unhitch, "-", input=source)[0]["metadata"]) == expected


def test_metadata_follows_a_zone_across_blocks(unhitch, long_trace):
    found = [(row["name"], row["start_ns"], row["metadata"])
             for row in rows_of(unhitch, long_trace, "--from", "50ms") if row["metadata"]]
    assert sorted(found) == [("frame", "50000000", '{"n":1}'), ("frame", "80000000", '{"n":2}'),
                             ("main", "50000000", '{"level":"docks"}')]


@pytest.mark.parametrize("count, whole", [(100_000, True), (500_000, False)])
def test_metadata_of_a_long_zone_is_gathered_up_to_a_limit(unhitch, program, trace, count, whole):
    unhitch("record", "-o", trace, "--", program("long_zone.c"), count)
    done = unhitch("export", trace, "--as", "chrome")
    line = next(line for line in done.stdout.splitlines() if '"X","name":"long"' in line)
    members = dict(json.loads(line.rstrip(","), object_pairs_hook=list))
    steps = [step for _, step in members["args"]]
    assert (steps == list(range(count))) == whole != ("MiB of metadata" in done.stderr)
    assert steps[:100_000] == list(range(100_000))
    assert members["unhitch"] == [("budget_ns", 5_000_000)]


def test_csv_has_each_zone_as_the_file_has_it(unhitch, recorded):
    assert sorted(
        (int(r["start_ns"]), int(r["depth"]), r["name"], int(r["duration_ns"]), int(r["excl_ns"]),
         r["file"], int(r["line"]), r["frame"] == "true", r["open"] == "true", r["track"])
        for r in rows_of(unhitch, recorded)
    ) == sorted(
        (z.start, len(z.path) - 1, z.name, z.end - z.start, z.exclusive, z.site["file"],
         z.site["line"], z.site["kind"] == 1, z.unfinished, "main thread")
        for z in Trace(recorded).zones
    )


def test_folded_stacks_are_in_order_of_names(unhitch, tmp_path):
    source = write_chrome(tmp_path / "in.json", [
        ("main", 0, 10), ("z", 0, 3), ("z", 1, 1), ("b", 4, 2), ("leaf", 4, 2), ("", 20, 1),
        ("main", 0, 1, 2)])
    assert export(unhitch, source, "folded").splitlines() == [
        "(no name) 1000", "main 6000", "main;b;leaf 2000", "main;z 2000", "main;z;z 1000"]
    assert export(unhitch, source, "folded", "--thread", 2) == "main 1000\n"


def test_awkward_names_stay_text(unhitch, tmp_path):
    source = write_chrome(tmp_path / "in.json", [(n, i, 1) for i, n in enumerate(AWKWARD_NAMES)])
    assert [e["name"] for e in events_of(chrome(unhitch, source), "X")] == AWKWARD_NAMES
    assert [row["name"] for row in rows_of(unhitch, source)] == [
        "'" + name if name[0] == "=" else name for name in AWKWARD_NAMES]
    assert sorted(export(unhitch, source, "folded").splitlines()) == sorted(
        f"{name} 1000" for name in [r"a\x3bb", r"two\x0alines", r"\x1b[31mred", "=1+1",
                                    'say "hi", twice', r"nul\x00here", "é💥"])


def test_damage_is_warned_of_and_comes_back_as_a_gap(unhitch, long_trace, trace, tmp_path):
    damaged(long_trace, Trace(long_trace).of_kind(EVENTS)[1], trace)
    for kind in ("csv", "folded", "chrome"):
        done = unhitch("export", trace, "--as", kind)
        assert "damage at offset" in done.stderr and "missing between" in done.stderr
    data = done.stdout.encode()
    mended = unhitch.json("convert", trace, "-o", tmp_path / "mended.unhitch")
    info = unhitch.json("info", "-", input=data)
    assert (info["gaps"], info["complete"]) == (mended["gaps"], False)
    assert unhitch.timers("-", input=data) == unhitch.timers(tmp_path / "mended.unhitch")


@pytest.mark.parametrize("kind, ending", [("chrome", "json"), ("folded", "folded"), ("csv", "CSV")])
def test_ending_chooses_format_and_gzip(unhitch, long_trace, tmp_path, kind, ending):
    expected = export(unhitch, long_trace, kind, "-o", "-").encode()
    assert unhitch("export", long_trace, "-o", tmp_path / f"out.{ending}").stdout == ""
    unhitch("export", long_trace, "-o", tmp_path / f"out.{ending}.gz")
    assert (tmp_path / f"out.{ending}").read_bytes() == expected
    assert gzip.decompress((tmp_path / f"out.{ending}.gz").read_bytes()) == expected


@pytest.mark.parametrize("options, cause", [
    ([], "needs --as FORMAT"),
    (["-o", "out.txt"], "chrome (.json), folded (.folded), csv (.csv)"),
    (["--as", "crome"], "the nearest are 'chrome'"),
    (["-o", "out.csv", "--thread", "nobody"], "no thread named"),
    (["-o", "out.csv", "--from", "1h"], "past the end"),
    (["-o", "no/such/out.csv"], "No such file"),
    (["--as", "csv", "-o", "/dev/full"], "No space left"),
])
def test_failure_names_its_cause_and_leaves_nothing(unhitch, long_trace, tmp_path, options, cause):
    done = unhitch("export", long_trace, *options, status=2, cwd=tmp_path)
    assert cause in done.stderr and done.stdout == "" and not list(tmp_path.iterdir())


def test_file_is_replaced_only_by_force_and_only_whole(unhitch, long_trace, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    out = tmp_path / "out.json"
    out.write_text("precious")
    assert "--force" in unhitch("export", long_trace, "-o", out, status=2).stderr
    done = unhitch("export", long_trace, "-o", out, "--force", status=2, preexec_fn=limit_files)
    assert "File too large" in done.stderr
    assert out.read_text() == "precious" and list(tmp_path.iterdir()) == [out]
    unhitch("export", long_trace, "-o", out, "--force")
    assert events_of(out.read_bytes(), "X")


@pytest.mark.skipif(bool(SANITIZER), reason="a sanitizer's own memory would be counted")
def test_memory_does_not_follow_the_size_of_the_output(unhitch, trace):
    """100 MB, all from one block."""
    data = json.dumps([event("X", "x" * 100_000, 0, dur=0), event("X", "x", 0, dur=0)]).encode()
    unhitch("convert", "-", "-o", trace, input=b"[" + data[1:-1] * 1000 + b"]")
    command = [unhitch.path, "export", trace, "--as", "chrome", "-o", "/dev/null"]
    done = subprocess.run([sys.executable, "-c", PRINT_PEAK_KB, *command], capture_output=True,
                          check=True)
    assert int(done.stdout) * 1024 < 50e6
