"""The figures of `frames` and `stats`, and how they are printed."""

import csv
import io
import json
import math
import os
import pty
import subprocess
import time

import pytest
from conftest import examples, write_chrome
from hypothesis import given
from hypothesis import strategies as st

HOSTILE = ['=cmd|" /C calc"!A0', "two\nlines, and a comma", "\x1b[2Jwipe\x07", "nul\0byte",
           "\u202eevil\u009b", "日本語"]


@examples(30)
@given(durations=st.lists(st.integers(0, 10**7), min_size=1, max_size=300),
       budget=st.integers(1, 5000))
def test_frame_summary_is_exact(unhitch, tmp_path_factory, durations, budget):
    path = write_chrome(tmp_path_factory.mktemp("frames") / "run.json",
                        [("frame", i * 2 * 10**7, d) for i, d in enumerate(durations)])
    report = unhitch.json("frames", path, "--frame", "frame", "--budget", budget)
    times = [d * 1000 for d in durations]
    assert [(f["frame"], f["start_ns"], f["duration_ns"]) for f in report["frames"]] == [
        (i, i * 2 * 10**10, t) for i, t in enumerate(times)]
    summary = report["summary"]
    for key, per_mille in (("p50", 500), ("p90", 900), ("p95", 950), ("p99", 990), ("p999", 999)):
        assert summary[f"{key}_ns"] == sorted(times)[math.ceil(len(times) * per_mille / 1000) - 1]
    assert (summary["min_ns"], summary["max_ns"]) == (min(times), max(times))
    assert abs(summary["mean_ns"] - sum(times) / len(times)) <= 0.5
    assert summary["over_budget"] == sum(t > budget * 10**6 for t in times)
    for bucket in report["histogram"]:
        assert bucket["count"] == sum(bucket["from_ns"] <= t < bucket["to_ns"] for t in times)
    assert sum(bucket["count"] for bucket in report["histogram"]) == len(times)


def test_choosing_frames(unhitch, tmp_path):
    zones = [("tick", 100 * i, 50) for i in range(5)] + [("tick", 10, 5), ("tick", 20, 5)]
    zones += [("tick", 100 * i, 30, 2) for i in range(3)]
    path = write_chrome(tmp_path / "run.json", zones)

    def frames(*options):
        return [(f["frame"], f["duration_ns"] // 1000)
                for f in unhitch.json("frames", path, *options)["frames"]]

    assert frames("--frame", "tick") == [(i, 50) for i in range(5)]
    assert frames("--frame", "tick", "--frame-depth", 1) == [(0, 5), (1, 5)]
    assert frames("--frame", "tick", "--thread", 2) == [(i, 30) for i in range(3)]
    assert frames("--frame", "tick", "--from", "120us", "--to", "0.3ms") == [(1, 50), (2, 50)]
    assert unhitch.json("frames", path, "--frame", "tick")["other_series"][0]["frames"] == 3
    assert "--frame NAME" in unhitch("frames", path, status=2).stderr
    assert "'tick'" in unhitch("spikes", path, "--frame", "tock", status=2).stderr


def test_totals_past_64_bits_are_not_wrapped(unhitch, tmp_path):
    years = 3 * 10**15
    path = write_chrome(tmp_path / "run.json", [("age", 0, years, thread) for thread in range(9)])
    report = unhitch.json("stats", path)
    assert report["timers"][0]["incl_mean_ns"] == years * 1000
    assert report["timers"][0]["incl_total_ns"] == 2**63 - 1
    assert "too large" in report["warnings"][0]


def test_stats_options(unhitch, tmp_path):
    path = write_chrome(tmp_path / "run.json", [
        ("outer", 0, 100), ("inner", 10, 30), ("inner", 60, 35), ("other", 0, 7, 2)])

    def rows(*options):
        return [(r["name"], r["count"], r["incl_total_ns"] // 1000, r["excl_total_ns"] // 1000)
                for r in unhitch.json("stats", path, *options)["timers"]]

    assert rows() == [("outer", 1, 100, 35), ("inner", 2, 65, 65), ("other", 1, 7, 7)]
    assert rows("--from", "20us", "--to", "0.07ms") == [("outer", 1, 50, 20), ("inner", 2, 30, 30)]
    assert rows("--thread", "thread 2") == rows("--thread", 2) == [("other", 1, 7, 7)]
    assert rows("--thread", 1, "--thread", 2) == rows()
    assert rows("--sort", "excl_total", "--top", 1) == [("inner", 2, 65, 65)]
    assert [row[0] for row in rows("--sort", "name")] == ["inner", "other", "outer"]
    assert unhitch.timers(path)["inner"]["incl_mean_ns"] == 32_500


@pytest.mark.parametrize("options, complaint", [
    (["--from", "1.5"], "with a unit"), (["--from", "2us", "--to", "1us"], "later than"),
    (["--from", "1h"], "past the end"), (["--thread", "mian"], "'thread 1'"),
    (["--sort", "size"], "--sort needs"), (["--by", "colour"], "--by needs"),
    (["--top", "-1"], "--top needs"), (["--format", "xml"], "--format needs"),
    (["--verbose"], "--help"), (["second.json"], "one trace")])
def test_bad_usage(unhitch, tmp_path, options, complaint):
    done = unhitch("stats", write_chrome(tmp_path / "run.json", [("a", 0, 10)]), *options, status=2)
    assert complaint in done.stderr and done.stdout == ""


def test_text_shows_the_top_rows_and_the_others_hold_all(unhitch, tmp_path):
    path = write_chrome(tmp_path / "run.json", [(f"t{i}", i * 1000, i + 1) for i in range(412)])
    text = unhitch("stats", path).stdout
    assert "412 us" in text and "and 392 more" in text and "\x1b" not in text
    timers = unhitch.json("stats", path)["timers"]
    table = list(csv.DictReader(io.StringIO(unhitch("stats", path, "--format", "csv").stdout)))
    assert len(timers) == 412
    assert table == [{k: "" if v is None else str(v) for k, v in row.items()} for row in timers]


def test_names_stay_text(unhitch, tmp_path):
    path = write_chrome(tmp_path / "run.json", [(n, i * 10, 9 - i) for i, n in enumerate(HOSTILE)])
    assert list(unhitch.timers(path)) == HOSTILE
    out = unhitch("stats", path, "--format", "csv").stdout.replace("\0", "NUL")
    assert [row["name"] for row in csv.DictReader(io.StringIO(out, newline=""))] == [
        "'" + HOSTILE[0], *(name.replace("\0", "NUL") for name in HOSTILE[1:])]
    shown = unhitch("stats", path).stdout + unhitch("frames", path, "--frame", "x", status=2).stderr
    assert all(c.isprintable() or c == "\n" for c in shown)
    assert "two\\x0alines" in shown and "日本語" in shown


def test_progress_and_colour_only_on_a_terminal(unhitch):
    event = json.dumps({"ph": "X", "name": "a", "ts": 0, "dur": 0}).encode() + b","

    def slow_import(**variables):
        terminal, other_end = pty.openpty()
        process = subprocess.Popen([unhitch.path, "stats", "-"], stdin=subprocess.PIPE,
                                   stdout=other_end, stderr=other_end,
                                   env={"TERM": "xterm", **variables})
        process.stdin.write(b"[" + event * 1000)
        process.stdin.flush()
        time.sleep(0.6)
        process.communicate(event * 100_000 + b"]")
        os.close(other_end)
        with open(terminal, "rb", buffering=0) as screen:
            return screen.read(1 << 16)

    shown = slow_import()
    assert b"\rimporting: " in shown and b"\r\x1b[K\x1b[1m101,000 zones" in shown
    assert b"\x1b[1m" not in slow_import(NO_COLOR="1")


def test_output_that_cannot_be_written(unhitch, tmp_path):
    path = write_chrome(tmp_path / "run.json", [("a", 0, 10)])
    with open("/dev/full", "w") as full:
        done = subprocess.run([unhitch.path, "stats", path], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"cannot write" in done.stderr
