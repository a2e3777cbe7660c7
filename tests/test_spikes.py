"""What `spikes` finds, what it blames, and how it says so."""

import csv
import io
import json
import random
import sys

import pytest
from conftest import BUILD, ROOT, SHARED, write_chrome

sys.path.append(str(ROOT / "bench"))
from stories import Story  # noqa: E402


def run_of(frames, period=20_000):
    """Zones for frames that are each a list of (name, duration), or (name, duration, children)."""
    def lay(children, start):
        for name, duration, *rest in children:
            yield name, start, duration
            yield from lay(rest[0] if rest else [], start)
            start += duration

    return [zone for i, children in enumerate(frames)
            for zone in lay([("frame", sum(child[1] for child in children), children)], i * period)]


def usual():
    return [("update", 2000, [("think", 100)] * 10), ("draw", 1000)]


@pytest.fixture
def spikes_of(unhitch, tmp_path):
    def run(frames, *options, period=100_000, zones=(), events=()):
        path = write_chrome(tmp_path / "run.json", [*run_of(frames, period), *zones])
        path.write_text(json.dumps([*json.loads(path.read_text()), *events]))
        return unhitch.json("spikes", path, "--frame", "frame", *options)

    return run


def causes_of(report):
    """For each spike's frame: the last name, kind and microseconds of each cause."""
    return {s["frame"]: [(c["path"][-1], c["kind"], c["excess_ns"] // 1000) for c in s["causes"]]
            for s in report["spikes"]}


@pytest.mark.parametrize("slow, path, kind, excess, calls", [
    ([("update", 2000, [("think", 100)] * 10), ("draw", 9000)],
     ["frame", "draw"], "slower_calls", 8000, (1, 1)),
    ([("update", 11000, [("think", 100)] * 100), ("draw", 1000)],
     ["frame", "update", "think"], "more_calls", 9000, (100, 10)),
    (usual() + [("load", 7000)], ["frame", "load"], "new_work", 7000, (1, 0)),
    (usual() + [("gc", 6000, [(f"sweep {i}", 200) for i in range(30)])],
     ["frame", "gc"], "new_work", 6000, (1, 0)),
], ids=["slower", "more", "new", "spread over children"])
def test_cause_of_a_spike(spikes_of, slow, path, kind, excess, calls):
    (spike,) = spikes_of([usual()] * 40 + [slow] + [usual()] * 40)["spikes"]
    assert (spike["frame"], spike["duration_ns"]) == (40, (3000 + excess) * 1000)
    (cause,) = spike["causes"]
    assert (cause["path"], cause["kind"], cause["excess_ns"]) == (path, kind, excess * 1000)
    assert (cause["calls"], cause["typical_calls"]) == calls


def test_spikes_and_causes_come_worst_first(spikes_of):
    frames = [usual() for _ in range(100)]
    frames[0] += [("save", 5000)]
    frames[50] += [("save", 4000), ("load", 20000)]
    frames[99] += [("save", 9000)]
    report = spikes_of(frames)
    assert [(s["frame"], [c["path"][-1] for c in s["causes"]]) for s in report["spikes"]] == [
        (50, ["load", "save"]), (99, ["save"]), (0, ["save"])]
    assert [(c["path"][-1], c["count"], c["lost_ns"]) for c in report["clusters"]] == [
        ("load", 1, 24_000_000), ("save", 2, 14_000_000)]
    assert [s["cluster"] for s in report["spikes"]] == [0, 1, 1]
    assert [s["frame"] for s in spikes_of(frames, "--budget", 10)["spikes"]] == [50, 99]
    assert [s["frame"] for s in spikes_of(frames, "--top", 1)["spikes"]] == [50]
    assert [s["frame"] for s in spikes_of(frames, "--from", "6s")["spikes"]] == [99]


def test_steady_frames_have_no_spikes_whatever_the_budget(spikes_of):
    noise = random.Random(1)
    frames = [[("work", round(level * noise.lognormvariate(0, 0.1)))]
              for level in [3000] * 2000 + [16000] * 2000]
    assert spikes_of(frames, "--budget", 1)["spikes"] == []


def test_spike_whose_frame_fills_several_blocks(spikes_of):
    frames = [[("step", 1)] * 2000 for _ in range(21)]
    frames[10] = [("step", 1)] * 60_000
    (spike,) = spikes_of(frames)["spikes"]
    assert [(c["excess_ns"], c["calls"], c["typical_calls"]) for c in spike["causes"]] == [
        (58_000_000, 60_000, 2000)]


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")
def test_spikes_of_chromium(unhitch):
    path = SHARED / "chrome/real/chromium_raf.json.gz"
    spikes = unhitch.json("spikes", path, "--frame", "FireAnimationFrame")["spikes"]
    assert [(s["frame"], s["duration_ns"], s["causes"][0]["path"][-1]) for s in spikes[:3]] == [
        (90, 150_522_000, "FunctionCall"), (30, 80_661_000, "FunctionCall"),
        (60, 62_572_000, "Layout")]
    assert [c["path"][-1] for c in spikes[2]["causes"]] == [
        "Layout", "UpdateLayoutTree", "FunctionCall"]


def test_hitches_of_the_demo_are_explained(unhitch, trace):
    unhitch("record", "-o", trace, "--", BUILD / "unhitch-demo")
    spikes = {spike["frame"]: spike for spike in unhitch.json("spikes", trace)["spikes"]}
    causes = {frame: spike["causes"][0]["path"] for frame, spike in spikes.items()}
    assert "spawn rock" in causes[80] and "load level" in causes[160]
    assert [spikes[frame]["allocated"][0]["zone"] for frame in (80, 160)] == [
        "add body", "read file"]
    info = unhitch.json("info", trace)
    assert [track["kind"] for track in info["tracks"]].count("thread") == 3
    assert info["anomalies"] == 0


def test_csv_of_spikes_has_a_line_for_each_cause(unhitch, tmp_path):
    frames = [usual()] * 9 + [usual() + [("a", 9000), ("b", 5000)]]
    path = write_chrome(tmp_path / "run.json", run_of(frames))
    out = unhitch("spikes", path, "--frame", "frame", "--format", "csv").stdout
    assert [(r["frame"], r["path"], r["excess_ns"]) for r in csv.DictReader(io.StringIO(out))] == [
        ("9", "frame > a", "9000000"), ("9", "frame > b", "5000000")]


def test_generated_stories_get_their_causes(unhitch, tmp_path):
    verdicts = []
    for seed in range(25):
        story = Story(seed)
        report = unhitch.json("spikes", story.write(tmp_path / "run.json"), "--frame", "frame")
        verdicts += story.check(report["spikes"])
    assert len(verdicts) > 100 and sum(verdicts) >= 0.97 * len(verdicts)


def test_routine_work_is_not_blamed(spikes_of):
    frames = [usual() + [("think ahead", 9000)] * (i % 5 == 0) for i in range(100)]
    frames[50] = frames[50] + [("save", 8000)]
    frames[52] = frames[52] + [("save", 8000)]
    frames[75] = usual() + [("think ahead", 30000)]
    assert causes_of(spikes_of(frames)) == {
        50: [("save", "new_work", 8000)], 52: [("save", "new_work", 8000)],
        75: [("think ahead", "slower_calls", 21000)]}


def test_a_new_level_is_compared_with_itself(spikes_of):
    level = usual() + [("physics", 9000)]
    frames = [usual()] * 50 + [level + [("load", 40000)]] + [level] * 50
    assert causes_of(spikes_of(frames)) == {50: [("load", "new_work", 40000)]}


def test_work_that_moves_between_children_is_not_blamed(spikes_of):
    frames = [[("jobs", 6000, [(f"job {i % 20}", 6000)]), ("draw", 1000)] for i in range(100)]
    frames[50][1] = ("draw", 6000)
    assert causes_of(spikes_of(frames)) == {50: [("draw", "slower_calls", 5000)]}


def test_excess_spread_over_a_few_children_is_their_parents(spikes_of):
    def frame(each):
        return [("ai", 6 * each, [(f"agent {i}", each) for i in range(6)]), ("draw", 1000)]

    assert causes_of(spikes_of([frame(100)] * 40 + [frame(1100)] + [frame(100)] * 40)) == {
        40: [("ai", "slower_calls", 6000)]}


@pytest.mark.parametrize("name", ["vsync", "end of frame"])
@pytest.mark.parametrize("work, padding", [(25000, 0), (17000, 15000)], ids=["sleep", "refresh"])
def test_padding_is_not_blamed_and_hides_nothing(spikes_of, name, work, padding):
    dice = random.Random(1)
    times = [dice.randrange(11500, 12500) for _ in range(81)]
    frames = [[("work", time), (name, 16000 - time)] for time in times]
    frames[40] = [("work", work), (name, padding)]
    (spike,) = spikes_of(frames)["spikes"]
    (cause,) = spike["causes"]
    assert cause["path"] == ["frame", "work"] and spike["padding"] == ["frame", name]
    assert abs(cause["excess_ns"] / 1000 - (work - 12000)) < 200
    assert abs(spike["padding_change_ns"] / 1000 - (padding - 4000)) < 200
    assert spike["unexplained_ns"] < 200_000


def test_a_sleep_that_oversleeps_is_blamed(spikes_of):
    frames = [[("work", 5000), ("sleep", 11000)]] * 81
    frames[40] = [("work", 5000), ("sleep", 27000)]
    assert causes_of(spikes_of(frames)) == {40: [("sleep", "slower_calls", 16000)]}


def jobs_of(durations):
    """A job for each frame, on one of two workers in turn, from the end of the usual work."""
    return [zone for i, duration in enumerate(durations) for zone in (
        ("job", i * 100_000 + 3010, duration, 2 + i % 2),
        ("paths", i * 100_000 + 3010, duration - 100, 2 + i % 2))]


@pytest.mark.parametrize("wait", ["wait for jobs", "gather", None])
def test_a_wait_is_followed_to_its_worker(spikes_of, wait):
    durations = [2000] * 40 + [22000] + [2000] * 40
    zones = [zone for i, d in enumerate(durations) for zone in [
        ("frame", i * 100_000, 3020 + d), ("update", i * 100_000, 3000),
        *[(wait, i * 100_000 + 3000, 20 + d)] * (wait is not None)]]
    (spike,) = spikes_of([], zones=zones + jobs_of(durations))["spikes"]
    (cause,) = spike["causes"]
    assert (cause["path"], cause["track"]) == (["job", "paths"], "thread 2")
    assert (cause["kind"], cause["excess_ns"]) == ("slower_calls", 20_000_000)
    assert (cause["from_ns"], cause["to_ns"]) == (4_003_010_000, 4_024_910_000)
    assert cause["waited_in"] == ["frame", wait][:2 if wait else 1]


@pytest.mark.parametrize("others", [
    [("stream", 4_000_000, 60_000, 2)],
    [("stream", 4_001_000, 15_000, 2)],
    [("mix", start, 990, 2) for start in range(0, 8_100_000, 1000)],
    [("idle", i * 100_000 - 50_000, 50_000 + (22990 if i == 40 else 2990), 2)
     for i in range(1, 81)],
], ids=["still running", "done long before", "always busy", "waiting itself"])
def test_other_threads_are_not_blamed_for_being_there(spikes_of, others):
    frames = [usual()] * 81
    frames[40] = [usual()[0], ("draw", 21000)]
    assert causes_of(spikes_of(frames, zones=others)) == {40: [("draw", "slower_calls", 20000)]}


@pytest.mark.parametrize("between, path", [([], ["frame"]), (["autosave"], ["autosave"])])
def test_late_start(spikes_of, between, path):
    zones = [(name, start + 30000 * (start >= 400_000), duration)
             for name, start, duration in run_of([usual()] * 81, period=10_000)]
    zones += [(name, 395_000, 30000) for name in between]
    (spike,) = spikes_of([], zones=zones)["spikes"]
    assert (spike["frame"], spike["late_ns"], spike["lost_ns"]) == (40, 30_000_000, 30_000_000)
    assert [(c["path"], c["kind"], c["excess_ns"]) for c in spike["causes"]] == [
        (path, "late_start", 30_000_000)]
    assert len(spikes_of([], "--budget", 32, zones=zones)["spikes"]) == 1
    assert spikes_of([], "--budget", 34, zones=zones)["spikes"] == []


def test_only_what_is_unusual_is_shown(spikes_of):
    def event(phase, name, time, **more):
        return {"ph": phase, "name": name, "ts": time, "pid": 1, "tid": 1, **more}

    events = []
    for i in range(81):
        start = i * 100_000
        events += [event("C", "enemies", start + 5, args={"value": 900 if i >= 40 else 20 + i % 3}),
                   event("C", "tick", start + 5, args={"value": i}),
                   event("i", f"sent {i} packets", start + 6),
                   event("X", "path", start + 2100, dur=10,
                         args={"nodes": 5000 if i == 40 else 50, "map": "cave", "id": f"p{i}"})]
    events.append(event("i", "wave two", 4_000_007))
    frames = [usual()] * 40 + [usual() + [("spawn", 9000)]] + [usual()] * 40
    (spike,) = spikes_of(frames, events=events)["spikes"]
    assert [(u["kind"], u["value"], u["typical"]) for u in spike["unusual"]] == [
        ("counter", 900, 21), ("message", "wave two", None), ("metadata", 5000, 50)]
    assert (spike["unusual"][2]["name"], spike["unusual"][2]["zone"]) == ("nodes", "path")


def test_clusters_have_periods_and_come_first(unhitch, tmp_path):
    dice = random.Random(2)
    frames = [usual() for _ in range(1000)]
    for i in range(25, 1000, 50):
        marking = dice.choice((1000, 5000, 9000))
        frames[i] += [("gc", 10000, [("mark", marking), ("sweep", 10000 - marking)])]
    for i in (3, 110, 140, 610):
        frames[i] += [("save", 20000)]
    path = write_chrome(tmp_path / "run.json", run_of(frames, period=100_000))
    clusters = unhitch.json("spikes", path, "--frame", "frame")["clusters"]
    assert [(c["path"], c["count"], c["period_ns"], c["period_frames"]) for c in clusters] == [
        (["frame", "gc"], 20, 5 * 10**9, 50), (["frame", "save"], 4, None, None)]
    text = unhitch("spikes", path, "--frame", "frame").stdout
    assert text.startswith("20 spikes, 200 ms lost, every 5.00 s (50 frames): frame > gc")
    assert "24 spikes in 1,000 frames" in text and "and 14 more" in text


def test_a_steady_trace_says_so_and_counts_its_budget(unhitch, tmp_path):
    path = write_chrome(tmp_path / "run.json", run_of([usual()] * 50))
    assert unhitch("spikes", path, "--frame", "frame", "--budget", 2).stdout == (
        "No spikes in 50 frames of 'frame' on thread 1; 50 frames were over budget\n")


def test_any_frame_beside_the_typical_one(unhitch, spikes_of, tmp_path):
    frames = [usual()] * 40 + [[("update", 2500, [("think", 100)] * 3), ("load", 700)]]
    report = spikes_of(frames + [usual()] * 40, "--index", 40)
    assert report["spikes"] == []
    assert [(" ".join(n["path"]), n["count"], n["typical_count"], n["incl_ns"] // 1000,
             n["typical_incl_ns"] // 1000, n["excl_ns"] // 1000) for n in report["nodes"]] == [
        ("frame", 1, 1, 3200, 3000, 0), ("frame update", 1, 1, 2500, 2000, 2200),
        ("frame update think", 3, 10, 300, 1000, 300), ("frame draw", 0, 1, 0, 1000, 0),
        ("frame load", 1, 0, 700, 0, 700)]
    arguments = ["spikes", tmp_path / "run.json", "--frame", "frame", "--index"]
    assert "is no spike" in unhitch(*arguments, 40).stdout
    assert "from 0 to 80" in unhitch(*arguments, 81, status=2).stderr


def test_a_very_deep_frame(spikes_of):
    zones = [zone for i in range(9) for zone in [("frame", i * 10**6, 30000 + 50000 * (i == 4))] + [
        ("down", i * 10**6 + depth, 30000 - 2 * depth + 50000 * (i == 4))
        for depth in range(1, 10001)]]
    (spike,) = spikes_of([], zones=zones)["spikes"]
    assert [(len(c["path"]), c["excess_ns"]) for c in spike["causes"]] == [(10001, 50_000_000)]


def test_names_in_prose_stay_text(unhitch, tmp_path):
    frames = [usual()] * 9 + [usual() + [("\x1b[2J%s\nwipe", 9000)]]
    path = write_chrome(tmp_path / "run.json", run_of(frames))
    text = unhitch("spikes", path, "--frame", "frame")
    assert "\x1b" not in text.stdout and "frame > \\x1b[2J%s\\x0awipe" in text.stdout


@pytest.mark.parametrize("ending, found", [("", [20]), ("]", [])], ids=["cut", "proper end"])
def test_a_frame_that_never_ended(unhitch, tmp_path, ending, found):
    path = write_chrome(tmp_path / "run.json", run_of([usual()] * 20) + [("end", 900_000, 1, 2)])
    hang = [{"ph": "B", "name": name, "ts": 400_000, "pid": 1} for name in ("frame", "io")]
    path.write_text(json.dumps(json.loads(path.read_text()) + hang)[:-1] + (ending or ',{"ph'))
    report = unhitch.json("spikes", path, "--frame", "frame")
    assert [s["frame"] for s in report["spikes"]] == found
    assert [s["causes"][0]["path"] for s in report["spikes"]] == [["frame", "io"]] * len(found)
    assert any("never ended" in warning for warning in report["warnings"]) != bool(found)


def test_a_thread_that_is_woken_is_not_the_cause(spikes_of):
    frames = [usual()] * 40 + [[usual()[0], ("draw", 21000)]] + [usual()] * 40
    ends = [i * 100_000 + (22990 if i == 40 else 2990) for i in range(81)]
    others = [zone for before, end in zip(ends, ends[1:])
              for zone in (("dequeue", before + 500, end - before - 500, 2), ("gl", end, 500, 2))]
    assert causes_of(spikes_of(frames, zones=others)) == {40: [("draw", "slower_calls", 20000)]}


def test_a_chain_of_waits_is_followed_to_its_end(spikes_of):
    reads = [2000] * 40 + [22000] + [2000] * 40
    others = [zone for i, read in enumerate(reads) for zone in (
        ("job", i * 100_000 + 3010, read + 80, 2), ("get", i * 100_000 + 3020, read + 50, 2),
        ("read", i * 100_000 + 3040, read, 3))]
    report = spikes_of([usual() + [("wait", read + 100)] for read in reads], zones=others)
    assert causes_of(report) == {40: [("read", "slower_calls", 20000)]}


@pytest.mark.parametrize("every", [9, 10, 12, 14, 16])
@pytest.mark.parametrize("routine", [0, 2500])
def test_work_that_is_rarer_than_routine_is_new_each_time(spikes_of, every, routine):
    frames = [usual() + [("plan", routine)] * (i % 5 == 0) + [("gc", 9000)] * (i % every == 3)
              for i in range(200)]
    assert causes_of(spikes_of(frames)) == {
        i: [("gc", "new_work", 9000)] for i in range(3, 200, every)}


def test_frequent_peaks_are_routine_only_if_they_are_one_paths(spikes_of):
    peaks = [1, 5, 7, 13, 16, 23, 25, 31, 38, 41, 47, 49, 56, 60, 67, 70, 76, 78]

    def report(name_of):
        return spikes_of([usual() + [(name_of(i), 9000)] * (i in peaks) for i in range(80)])

    assert report(lambda i: "stream")["spikes"] == []
    assert sorted(causes_of(report(lambda i: f"task {i}"))) == peaks


def test_a_steep_drift_hides_no_spike(spikes_of):
    frames = [[("work", 3000 + 150 * i)] for i in range(60)]
    frames[3] += [("save", 3500)]
    frames[30] += [("save", 7500)]
    report = spikes_of(frames)
    assert causes_of(report) == {3: [("save", "new_work", 3500)], 30: [("save", "new_work", 7500)]}
    assert [round(s["typical_ns"], -5) for s in report["spikes"]] == [7_500_000, 3_400_000]


def test_a_short_menu_and_a_long_stall(spikes_of):
    frames = [[("menu", 1000)]] * 10 + [usual()] * 140
    frames[5] = [("menu", 2800)]
    frames[80:98] = [usual() + [("load", 60000)]] * 18
    assert sorted(causes_of(spikes_of(frames))) == [5, *range(80, 98)]


def test_more_calls_are_those_of_the_outermost_zone(spikes_of):
    def frame(count):
        return [("entity", 100, [("think", 90)])] * count

    assert causes_of(spikes_of([frame(10)] * 40 + [frame(90)] + [frame(10)] * 40)) == {
        40: [("entity", "more_calls", 8000)]}


def test_counters_are_unusual_by_their_step_too(spikes_of):
    values = {"heap": lambda i: 100 + 15 * (i % 40),
              "total": lambda i: 10**6 + 10 * i + 500 * (i >= 40),
              "queue": lambda i: 500 if i in (33, 40) else 5,
              "clock": lambda i: 16 * i}
    events = [{"ph": "C", "name": name, "ts": i * 100_000 + 5, "pid": 1, "args": {"value": at(i)}}
              for i in range(81) for name, at in values.items()]
    frames = [usual()] * 40 + [usual() + [("gc", 9000)]] + [usual()] * 40
    (spike,) = spikes_of(frames, events=events)["spikes"]
    assert [u["value"] for u in spike["unusual"]] == [100, 1_000_900, 500]
