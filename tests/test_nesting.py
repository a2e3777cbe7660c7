"""Frame marks in awkward places, and the repair of wrong instrumentation."""

from collections import Counter

import pytest
from conftest import ROOT
from trace_reader import Trace

SOURCE = (ROOT / "tests/programs/nesting.c").read_text().splitlines()


@pytest.fixture
def play(unhitch, program, trace):
    """Records a scenario, and returns how often each path is in it, and its anomalies."""

    def run(*scenario):
        said = unhitch("record", "-o", trace, "--", program("nesting.c"), *scenario).stderr
        info = unhitch.json("info", trace)
        anomalies = info["anomaly_sites"]
        assert f" {info['zones']:,} zone" in said and f" {info['frames']:,} frame" in said
        assert ("repaired" in said) == bool(anomalies)
        paths = Counter(" > ".join(zone.path[-3:]) for zone in Trace(trace).zones)
        return paths, [(SOURCE[row["line"] - 1].strip(), row["count"]) for row in anomalies]

    return run


def test_marked_frames_follow_each_other_and_carry_their_budget(unhitch, play, trace):
    assert play("mark_at_top", 12) == ({"run": 1, "run > frame": 12, "run > frame > work": 24}, [])
    report = unhitch.json("frames", trace)
    frames = report["frames"]
    for frame, following in zip(frames, frames[1:]):
        assert frame["start_ns"] + frame["duration_ns"] == following["start_ns"]
    assert [frame["open"] for frame in frames] == [False] * 11 + [True]
    assert [frame["budget_ns"] for frame in frames] == [100_000_000] * 5 + [1000] * 7
    assert (report["summary"]["count"], report["summary"]["over_budget"]) == (11, 6)


def test_mark_inside_a_zone_takes_effect_when_that_ends(play):
    paths, anomalies = play("mark_in_child", 10)
    assert (paths["frame"], paths["frame > present"], paths["frame > work"]) == (9, 8, 16)
    assert (paths["present > frame"], anomalies) == (1, [])


def test_marks_of_one_name_are_one_series(play):
    assert play("mark_in_two_places", 10) == ({"frame": 10, "frame > work": 20}, [])


def test_next_takes_over_a_scoped_zone(play):
    assert play("next_in_scope", 5) == ({"first": 5, "second": 5}, [])


def test_stray_end_is_ignored_and_located(unhitch, play, trace):
    assert play("stray_end") == ({"work": 1}, [("UH_END(); /* the stray one */", 1)])
    assert "1 event had to be repaired" in unhitch("stats", trace).stderr


def test_zone_left_by_longjmp_ends_with_its_parent(play):
    assert play("jumps") == ({"outer": 1, "outer > abandoned": 1, "work": 1},
                             [('UH_ZONE("abandoned");', 1)])


def test_nesting_past_the_limit_is_counted_and_recovered_from(play):
    paths, anomalies = play("leaks", 70_000)
    assert (sum(paths.values()), paths["work"]) == (65_536 + 1, 1)
    assert anomalies == [('UH_BEGIN("leaked");', 70_000 - 65_536)]


def test_by_site_splits_a_name(unhitch, play, trace):
    play("same_name")
    outer, *inner = (zone.end - zone.start for zone in Trace(trace).zones)
    (merged,) = unhitch.json("stats", trace)["timers"]
    assert (merged["count"], merged["incl_total_ns"]) == (4, outer)
    split = unhitch.json("stats", trace, "--by", "site")["timers"]
    assert [(row["count"], row["incl_total_ns"]) for row in split] == [(1, outer), (3, sum(inner))]
    assert split[1]["line"] == split[0]["line"] + 2
