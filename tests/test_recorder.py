"""What a program's macros put in its trace."""

import errno
import math
import os
import random
import socket
import subprocess
import time
from collections import Counter
from datetime import datetime
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, SANITIZER, SANITIZER_FLAGS, WARNINGS, expect
from trace_reader import Trace, value_of

HEAVY = os.environ.get("UNHITCH_HEAVY") == "1"
MACROS = ROOT / "tests/programs/macros.c"
MACRO_COUNTS = {"scoped": 10, "step": 10, "even": 5, "cull": 10, "draw": 10, "marked": 3}
LANGUAGES = [["gcc", "-std=c99"], ["gcc", "-std=c23"], ["g++", "-xc++", "-std=c++11"],
             ["g++", "-xc++", "-std=c++23", "-Wold-style-cast"]]
if HEAVY:
    LANGUAGES += [["clang-22", "-std=c99"],
                  ["clang++-22", "-xc++", "-std=c++17", "-Wold-style-cast"]]


def counts(unhitch, trace):
    return {name: row["count"] for name, row in unhitch.timers(trace).items()}


def metadata(zone):
    return {note["key"]: value_of(note) for note in zone.notes if note["what"] == "argument"}


def line_with(source, text):
    return next(n for n, line in enumerate(source.read_text().splitlines(), 1) if text in line)


@pytest.fixture(params=["record", "output", "os clock"])
def record(request, unhitch, trace):
    """Records a command in each of the ways that there are, and returns what it printed."""

    def run(*command, **variables):
        environment = {**os.environ, **variables}
        if request.param == "output":
            return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE,
                                  env={**environment, "UNHITCH_OUTPUT": str(trace)}, text=True,
                                  timeout=60).stdout
        if request.param == "os clock":
            environment["UNHITCH_CLOCK"] = "os"
        return unhitch("record", "-o", trace, "--", *command, env=environment).stdout

    return run


@pytest.mark.parametrize("language", LANGUAGES, ids=" ".join)
@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
@pytest.mark.parametrize("source, summary, expected", [
    (MACROS, "48 zones and 13 frames", MACRO_COUNTS),
    (MACROS.with_name("calls.c"), "17 zones and 2 frames",
     {"in": 1, "./program": 2, ".": 2, "w": 2, "timer": 2, "begun in": 1, "next in": 1, "f": 2,
      "named": 1, "n": 1})], ids=["macros", "calls"])
def test_header_is_clean_and_can_be_disabled(
        unhitch, tmp_path, trace, language, optimisation, source, summary, expected):
    unit = tmp_path / "unit.o"
    compile_ = [*language, optimisation, *WARNINGS, "-Wpedantic", "-Wshadow", "-Wconversion",
                f"-I{ROOT / 'include'}", "-c", source, "-o", unit]
    subprocess.run([*compile_, "-DUNHITCH_DISABLE"], check=True)
    assert "uh_" not in subprocess.check_output(["nm", unit], text=True).replace("7uh_site", "")
    assert b"cull" not in unit.read_bytes() and b"begun" not in unit.read_bytes()

    subprocess.run(compile_, check=True)
    subprocess.run(["c++", *SANITIZER_FLAGS, unit, f"-L{BUILD}", "-lunhitch", f"-Wl,-rpath,{BUILD}",
                    "-o", tmp_path / "program"], check=True)
    done = unhitch("record", "-o", trace, "--", "./program", cwd=tmp_path)
    assert summary in done.stderr and "warning" not in done.stderr
    assert counts(unhitch, trace) == expected


def test_a_name_known_only_at_run_time_does_not_compile():
    source = "#include <unhitch.h>\nvoid f(const char *name) { (void)name; UH_ZONE(NAME); }"
    for language in ("c", "c++"):
        for name, status in (('"constant"', 0), ("name", 1)):
            command = ["cc", f"-x{language}", "-fsyntax-only", f"-I{ROOT / 'include'}",
                       f"-DNAME={name}", "-"]
            done = subprocess.run(command, input=source, text=True, capture_output=True)
            assert done.returncode == status


def test_every_macro_is_recorded(unhitch, program, record, trace):
    record(program("macros.c"))
    read = Trace(trace)
    assert Counter(zone.path for zone in read.zones) == {
        ("scoped",): 10, ("scoped", "step"): 10, ("scoped", "step", "even"): 5,
        ("scoped", "cull"): 10, ("scoped", "draw"): 10, ("marked",): 3}
    assert read.counter("entities") == [100 * i for i in range(10)]
    assert read.counter("load") == [i / 4 for i in range(10)]
    culls, draws = ([z for z in read.zones if z.name == name] for name in ("cull", "draw"))
    assert [zone.end for zone in culls] == [zone.start for zone in draws]
    assert [metadata(zone) for zone in culls] == [{"visible": i - 5} for i in range(10)]
    assert [metadata(zone) for zone in draws] == [
        {"scale": i / 8, "pass": "odd" if i % 2 else "shadow"} for i in range(10)]
    assert [(n["what"], n["text"]) for n in read.notes if n["what"] in ("message", "bookmark")] == [
        ("message", "plain %d"), ("message", "bare"), ("message", "sum is 25"),
        ("bookmark", "the end")]

    draw = unhitch.timers(trace, "--by", "site")["draw"]
    assert (draw["file"], draw["line"]) == (str(MACROS), line_with(MACROS, '"draw"'))
    frames = unhitch.json("frames", trace)
    assert [frame["budget_ns"] for frame in frames["frames"]] == [16_600_000] * 10
    assert [(s["name"], s["frames"]) for s in frames["other_series"]] == [("marked", 3)]


def test_extreme_metadata_is_exact_and_null_is_harmless(program, record, trace):
    record(program("notes.c"), "extremes")
    read = Trace(trace)
    (zone,) = read.zones
    assert metadata(zone) == {"least": -2**63, "odd": 2**53 + 1, "whole": 2.0, "endless": math.inf,
                              "": ""}
    assert isinstance(metadata(zone)["whole"], float)
    assert [note["text"] for note in zone.notes[5:]] == [os.strerror(errno.EDOM)]
    assert [site["name"] for site in read.sites.values()] == ["zone"]


def test_text_is_copied_and_cut_between_characters(unhitch, program, trace):
    dice = random.Random(1)
    lengths = [*range(700, 900), *range(1620, 1660), *dice.choices(range(3000), k=200)]
    lines = ["x" * 4095, "x" * 4096, "x" * 4094 + "é"]
    lines += ["".join(dice.choices("a%é€𝄞", [2, 1, 1, 2, 2], k=length)) for length in lengths]
    unhitch("record", "-o", trace, "--", program("notes.c"), "echoes",
            input="".join(f"{line}\n" for line in lines).encode())
    assert [[note["text"] for note in zone.notes] for zone in Trace(trace).zones] == [
        [line.encode()[:4095].decode(errors="ignore")] * 4 for line in lines]


def test_trace_says_where_and_when_it_is_from(unhitch, program, trace):
    executable = program("macros.c")
    before = time.time_ns(), time.monotonic_ns()
    pid = unhitch("record", "-o", trace, "--label", "build=a=b", "--label", "level=none", "--",
                  "sh", "-c", 'echo $$; exec "$0"', executable).stdout
    after = time.time_ns(), time.monotonic_ns()

    info = unhitch.json("info", trace)
    assert before[0] < info["start_wall_ns"] < after[0]
    assert before[1] < info["start_monotonic_ns"] < after[1]
    started = datetime.strptime(info["started"], "%Y-%m-%dT%H:%M:%S.%f%z")
    assert started.timestamp() == pytest.approx(info["start_wall_ns"] / 1e9, abs=1e-5)
    assert info["host"] == socket.gethostname()
    assert info["labels"] == [{"key": "build", "value": "a=b"},
                              {"key": "level", "value": executable}]
    (process,) = info["processes"]
    assert (process["pid"], process["executable"]) == (int(pid), executable)
    notes = subprocess.check_output(["readelf", "-n", executable], text=True)
    assert f"Build ID: {process['build_id']}\n" in notes
    assert [(t["name"], t["kind"]) for t in info["tracks"]] == [("main thread", "thread")]
    assert (info["zones"], info["frames"], info["complete"]) == (48, 13, True)
    text = unhitch("info", trace).stdout
    assert all(fact in text for fact in (info["host"], process["build_id"], "a=b", executable))


def test_times_are_those_of_the_monotonic_clock(program, record, trace):
    readings = [list(map(int, line.split()))
                for line in record(program("lives.c"), "timed").splitlines()]
    read = Trace(trace)
    origin = read.definitions["trace"][0]["monotonic"]
    slack = 5000  # an unfenced counter, and a mapping that is interpolated
    assert len(read.zones) == len(readings) == 20
    for zone, (before, inside, still_inside, after) in zip(read.zones, readings):
        assert before - slack <= origin + zone.start <= inside + slack
        assert still_inside - slack <= origin + zone.end <= after + slack


def test_os_clock_can_be_chosen(unhitch, program, trace):
    unhitch("record", "-o", trace, "--", "env", "UNHITCH_CLOCK=os", program("macros.c"))
    assert unhitch.json("info", trace)["processes"][0]["clock"] == "os"


def test_busy_threads_lose_nothing(unhitch, program, record, trace):
    zones = 100_000 if SANITIZER else 2_000_000
    record(program("lives.c"), "threads", zones)
    info = unhitch.json("info", trace)
    assert [track["zones"] for track in info["tracks"]] == [zones] * 4
    assert (info["lost_events"], info["anomalies"], info["complete"]) == (0, 0, True)
    assert counts(unhitch, trace) == {"work": 4 * zones}


def test_each_brief_thread_is_a_track(unhitch, program, record, trace):
    threads = 500 if SANITIZER else 10_000
    record(program("lives.c"), "brief_threads", threads)
    assert [track["zones"] for track in unhitch.json("info", trace)["tracks"]] == [3] * threads


def test_threads_take_their_os_name_unless_named(unhitch, program, record, trace):
    record(program("lives.c"), "names")
    zones = {track["name"]: track["zones"] for track in unhitch.json("info", trace)["tracks"]}
    assert zones == {"lives": 1, "late name": 2, "chosen": 2, "lingering": 1}


def test_the_last_of_any_number_of_labels_wins(unhitch, program, record, trace):
    record(program("lives.c"), "relabels", 3000)
    info = unhitch.json("info", trace)
    assert {label["key"]: label["value"].strip() for label in info["labels"]} == {
        "count": "3000", "turn": "first thread"}
    assert info["lost_events"] == 0


def test_zones_outside_main(unhitch, program, record, trace):
    record(program("lives.c"), "work", 1, OUTSIDE_MAIN="1")
    assert counts(unhitch, trace) == {"constructor": 1, "work": 1, "destructor": 1}


@pytest.mark.skipif(SANITIZER == "tsan", reason="the sanitizer's own thread never ends")
def test_process_ends_with_its_last_thread(unhitch, program, record, trace):
    assert record(program("lives.c"), "main_thread_exits", 1000) == "flushed at exit"
    assert counts(unhitch, trace) == {"work": 1000}
    assert unhitch.json("info", trace)["complete"]


@pytest.mark.skipif(SANITIZER == "tsan", reason="the sanitizer delivers signals by itself")
def test_zones_in_signal_handlers_are_kept_or_counted(unhitch, program, record, trace):
    interruptions = int(record(program("lives.c"), "interrupted", 2_000_000))
    found, info = counts(unhitch, trace), unhitch.json("info", trace)
    assert interruptions > 50
    assert (found["work"], info["anomalies"]) == (2_000_000, 0)
    assert 2 * found.get("handler", 0) + info["lost_events"] == 2 * interruptions


@pytest.mark.skipif(SANITIZER != "", reason="sanitizers have threads and handlers of their own")
def test_recorder_is_off_unless_asked(program, start, tmp_path):
    pid = expect(start(program("lives.c"), "footprint", cwd=tmp_path), "running")
    process = Path(f"/proc/{pid}")
    assert len(list((process / "task").iterdir())) == 1
    assert sorted(fd.name for fd in (process / "fd").iterdir()) == ["0", "1", "2"]
    assert "SigCgt:\t0000000000000000" in (process / "status").read_text()
    assert " rw-s " not in (process / "maps").read_text()
    assert not list(tmp_path.iterdir())
