"""How often `spikes` is right."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Bench
from stories import Story
from table import Row, Unit

STORIES = 500
FIRST_SEED = 10_000  # past those that the tests use
STEADY_FRAMES = 2_000_000
DOUBLED_FRAMES = 20_000
DOUBLED_EVERY = 50
TYPICAL_US = 10_000

PERCENT = Unit("%", 2, 0.01)
IN_100_000 = Unit("in 100k", 2, 1e-5)


def spikes_in(bench: Bench, trace: Path) -> list[Any]:
    run = bench.shell.run(bench.unhitch.command, "spikes", trace, "--frame", "frame",
                          "--format", "json")
    return list(run.json()["spikes"])


def causes(bench: Bench) -> Iterator[Row]:
    """the top cause of each spike, in generated traces that mix all the hard cases"""
    verdicts = []
    for seed in range(FIRST_SEED, FIRST_SEED + bench.scaled(STORIES)):
        story = Story(seed)
        verdicts.append(story.check(spikes_in(bench, story.write(bench.shell.scratch / "s.json"))))
    spikes = [right for story in verdicts for right in story]
    yield Row(f"Top cause wrong or missed, of {len(spikes):,} spikes", PERCENT,
              spikes.count(False) / len(spikes), 0.05)
    yield Row(f"  of their {len(verdicts)} traces, those with any", PERCENT,
              sum(not all(story) for story in verdicts) / len(verdicts), 0.05)


def spiking_frames(bench: Bench, durations_us: list[float]) -> set[int]:
    trace = bench.shell.scratch / "steady.json"
    with trace.open("w") as file:
        file.write("[")
        start = 0
        for duration in (round(exact) for exact in durations_us):
            file.write(json.dumps({"ph": "X", "name": "frame", "ts": start, "dur": duration}) + ",")
            start += duration + 10
    return {spike["frame"] for spike in spikes_in(bench, trace)}


def noise(bench: Bench) -> Iterator[Row]:
    """false and missed spikes, among frames with log-normal noise of sigma 10%"""
    dice = random.Random(FIRST_SEED)

    def steady(count: int) -> list[float]:
        return [TYPICAL_US * dice.lognormvariate(0, 0.1) for _ in range(count)]

    count = bench.scaled(STEADY_FRAMES)
    yield Row(f"False spikes in {bench.millions(STEADY_FRAMES)} steady frames", IN_100_000,
              len(spiking_frames(bench, steady(count))) / count, 1e-5)

    doubled = range(0, bench.scaled(DOUBLED_FRAMES) * DOUBLED_EVERY, DOUBLED_EVERY)
    for work, noisy in (("Frames of twice the typical time, missed", False),
                        ("  with that noise on top", True)):
        durations = steady(doubled.stop)
        for frame in doubled:
            durations[frame] = 2 * (durations[frame] if noisy else TYPICAL_US)
        missed = set(doubled) - spiking_frames(bench, durations)
        yield Row(work, PERCENT, len(missed) / len(doubled), 0.01)
