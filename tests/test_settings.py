"""What reports say of settings, categories, pauses, and events that were dropped or not seen."""

import csv
import io
import random

import pytest
from dictation import DROPPED, PAUSED, Dictation

KINDS = [None, "category_off", "budget", "log_over_budget", "log_every", "log_interval",
         "min_duration", "log_request"]
MS = 10**6


def present(history, time):
    """By process, kind and name, the values that are set just before a time."""
    latest = {(str(100 * s["process"]), KINDS[s["kind"]], s["name"] or None): s["value"]
              for s in history if s["time"] < time}
    return {key: value for key, value in latest.items() if value >= 0 and key[1] != "log_request"}


def listed(info):
    return {(s["process"], s["kind"], s["name"]): s["value"] for s in info["settings"]}


def categories_off(report):
    return {w.split("'")[1] for w in report["warnings"] if w.startswith("the category")}


@pytest.mark.parametrize("seed", range(6))
def test_the_history_of_settings(unhitch, program, trace, seed):
    dice = random.Random(seed)
    story = Dictation(processes=2)
    story.site("step", category="physics")
    story.site("mix", category="audio")
    story.track("one").zone(0, 100, "step")
    story.track("two", process=2).zone(0, 100, "mix")
    history = []
    for time in sorted(dice.sample(range(100), 12)):
        kind = dice.choice([1, 1, 1, 1, 2, 3, 4, 5, 6, 7])
        name = {1: dice.choice(["physics", "net"]), 2: "main"}.get(kind, "")
        history.append({"kind": kind, "name": name, "process": dice.randint(1, 2), "time": time,
                        "value": dice.choice([-1, 1, 1, 0 if kind in (1, 3) else 5000])})
        story.define("setting", **history[-1])
    story.write(program, trace)

    def off(times, processes=("100", "200")):
        return {name for time in times for (process, kind, name), value in
                present(history, time + 1).items()
                if kind == "category_off" and value and process in processes}

    info = unhitch.json("info", trace)
    assert listed(info) == present(history, 101)
    names = {"physics", "audio"} | {s["name"] for s in history if s["kind"] == 1}
    assert [(c["name"], c["on"]) for c in info["categories"]] == [
        (name, name not in off([100])) for name in sorted(names)]

    start, end = sorted(dice.sample(range(100), 2))
    window = "--from", f"{start}ns", "--to", f"{end}ns"
    assert categories_off(unhitch.json("stats", trace, *window)) == off(range(start, end))
    assert categories_off(unhitch.json("stats", trace, *window, "--thread", "two")) == off(
        range(start, end), ["200"])
    for part, command in (trace.with_name("part.unhitch"), "convert"), :
        unhitch(command, trace, *window, "-o", part)
        assert listed(unhitch.json("info", part)) == present(history, end)
        assert categories_off(unhitch.json("stats", part)) == off(range(start, end))


def test_dropped_and_unseen_events_are_counted_by_site(unhitch, program, trace):
    story = Dictation()
    story.track("main").zone(0, 100, "step")
    mix = story.site("mix", file="audio.c", line=7)
    story.define("gap", track=1, reason=DROPPED, begin=10, end=20, events=9)
    for kind, site, amount in (7, 1, 2), (7, mix, 3), (7, mix, 4), (8, mix, 1):
        story.define("tally", kind=kind, site=site, amount=amount)
    story.write(program, trace)

    info = unhitch.json("info", trace)
    assert (info["lost_events"], info["anomalies"], info["unseen_begins"]) == (9, 0, 1)
    assert [(s["name"], s["count"]) for s in info["dropped_sites"]] == [("mix", 7), ("step", 2)]
    assert info["unseen_begin_sites"] == [{"count": 1, "name": "mix", "file": "audio.c", "line": 7}]
    assert not info["anomaly_sites"] and "audio.c:7" in unhitch("info", trace).stdout
    table = unhitch("info", trace, "--format", "csv", "--table", "dropped_sites").stdout
    assert [row["count"] for row in csv.DictReader(io.StringIO(table))] == ["7", "2"]
    assert "dropped_sites" in unhitch("info", trace, "--table", "zones", status=2).stderr


@pytest.mark.parametrize("is_paused", [False, True])
def test_a_pause_is_no_loss_and_makes_no_frame_late(unhitch, program, trace, is_paused):
    story = Dictation()
    main = story.track("main")
    for tick in [*range(100), *range(150, 250)]:
        main.zone(tick * 10 * MS, (tick * 10 + 4) * MS, "tick", "frame")
    if is_paused:
        story.define("gap", reason=PAUSED, begin=992 * MS, end=1495 * MS)
    report = unhitch.json("spikes", story.write(program, trace))
    assert [s["causes"][0]["kind"] for s in report["spikes"]] == ["late_start"] * (not is_paused)
    assert any("paused the recording" in w for w in report["warnings"]) == is_paused
    assert not any("missing" in w or "lost" in w for w in report["warnings"])
    info = unhitch.json("info", trace)
    assert (info["lost_events"], info["paused_ns"]) == (0, 503 * MS if is_paused else None)
