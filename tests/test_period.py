"""Period, jitter and missed deadlines, against simulated loops that know their own schedule."""

import csv
import io
import math
import random

import pytest
from dictation import PAUSED, Dictation

US, PERIOD = 1000, 1_000_000


def simulate(dice, policy, budget):
    """Returns (start, end) for each tick, the ticks that ended late, and the periods skipped."""
    ticks, late, skipped, due, now = [], [], 0, 0, 0
    for number in range(1500):
        mishap = dice.choice(["wake", "stall", "overrun"]) if number % 97 == 50 else None
        delay = {"wake": 700 * US, "stall": 3350 * US}.get(mishap, 0) + dice.randrange(20 * US)
        if policy == "sleep" and mishap == "stall":
            delay -= 3350 * US
        start = now + US if due <= now else due + delay
        now = start + (2500 * US if mishap == "overrun" else 330 * US + dice.randrange(10 * US))
        ticks.append((start, now))
        if now > due + (budget or PERIOD):
            late.append(number)
        due = (start if policy == "sleep" else due) + PERIOD
        while policy != "catch up" and due <= now and (policy == "skip" or mishap == "overrun"):
            due, skipped = due + PERIOD, skipped + 1
    return ticks, late, skipped


def write(program, trace, ticks, budget=0, pause=None):
    story = Dictation()
    loop = story.track("control")
    for start, end in ticks:
        loop.zone(start, end, "tick", "frame", budget)
    if pause:
        story.define("gap", reason=PAUSED, begin=pause[0], end=pause[1])
    return story.write(program, trace)


@pytest.mark.parametrize("policy", ["catch up", "skip", "sleep"])
@pytest.mark.parametrize("budget", [0, 600 * US])
def test_deadlines_are_those_that_the_loop_missed(unhitch, program, trace, policy, budget):
    ticks, late, skipped = simulate(random.Random(policy), policy, budget)
    report = unhitch.json("frames", write(program, trace, ticks, budget), "--top", 1000)
    period = report["period"]
    assert sorted(miss["frame"] for miss in report["worst_misses"]) == late != []
    assert (period["ended_late"], period["skipped_periods"]) == (len(late), skipped)
    assert period["missed_deadlines"] == len(late) + skipped
    assert abs(period["period_ns"] - PERIOD - (10 * US if policy == "sleep" else 0)) < US / 2

    jitter = sorted(abs(b[0] - a[0] - period["period_ns"]) for a, b in zip(ticks, ticks[1:]))
    for key, share in ("p50", 0.5), ("p99", 0.99), ("max", 1):
        assert period[f"jitter_{key}_ns"] == jitter[math.ceil(len(jitter) * share) - 1]
    table = unhitch("frames", trace, "--format", "csv", "--table", "period").stdout
    assert list(csv.DictReader(io.StringIO(table))) == [{k: str(v) for k, v in period.items()}]
    assert f"{len(late)} frames ended late" in unhitch("frames", trace).stdout


def test_a_pause_misses_no_deadline(unhitch, program, trace):
    starts = [*range(0, 50 * PERIOD, PERIOD), *range(80_500 * US, 130 * PERIOD, PERIOD)]
    ticks = [(start, start + 600 * US) for start in starts]
    assert unhitch.json("frames", write(program, trace, ticks))["period"]["skipped_periods"] == 30
    period = unhitch.json("frames", write(program, trace, ticks, 0, (49_300 * US, 80 * PERIOD)))
    assert (period["period"]["missed_deadlines"], period["period"]["jitter_max_ns"]) == (0, 0)


def test_frames_that_include_their_wait_are_not_late_by_jitter(unhitch, program, trace):
    dice = random.Random(1)
    marks = [n * PERIOD + dice.randrange(40 * US) for n in range(200) if n != 120]
    report = unhitch.json("frames", write(program, trace, zip(marks, marks[1:])))
    assert [miss["frame"] for miss in report["worst_misses"]] == [119]
    assert report["period"]["skipped_periods"] == 1


def test_only_a_periodic_series_has_a_period(unhitch, program, trace):
    dice = random.Random(2)
    starts = sorted(dice.sample(range(0, 10**9, 10), 500))
    write(program, trace, [(start, start + 5) for start in starts])
    assert unhitch.json("frames", trace)["period"] is None
    assert "period" not in unhitch("frames", trace).stdout
    assert unhitch("frames", trace, "--format", "csv", "--table", "period").stdout.count("\n") == 1
