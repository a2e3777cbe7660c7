"""How quickly the viewer opens, moves and follows a program, in headless Chromium."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path
from statistics import median
from typing import Any

from commands import TIMEOUT_S, Invalid, expect
from harness import Bench
from questions import Trace, made_trace
from rows.analysis import LARGE_ZONES
from rows.recording import floors_a_zone
from table import FLOORS, MILLISECONDS, Row, Unit

SCRIPT = Path(__file__).parents[1] / "viewer.mjs"
SMALL_ZONES = 100_000
BUSY_ZONES = 10_000_000
BUSY_TRACKS = 64
TURNS = 100  # of the wheel
DRAG_STEPS = 300
FEWEST_SAMPLES = 20
FRAME_ZONES = 10_000  # of the workloads
LIVE_FRAMES = 300
FEWEST_LIVE_FRAMES = 120  # enough for the page to open meanwhile
SOAK_MS = 600_000
SCREEN_FRAME_NS = 1e9 / 60
NOISE = 1.05  # a figure that is to stay as it is may differ by so much
HEAP_MEGABYTES = Unit("MB", 2, 1e6)


def in_browser(bench: Bench, measurement: str, amount: int, *operands: object,
               timeout_s: float = TIMEOUT_S) -> Any:
    shell = replace(bench.shell, timeout_s=timeout_s)
    return shell.run("node", SCRIPT, measurement, amount, bench.unhitch.command, *operands).json()


def p95(times: Sequence[float]) -> float:
    if len(times) < FEWEST_SAMPLES // 2:
        raise Invalid(f"only {len(times)} times were taken")
    return sorted(times)[ceil(0.95 * len(times)) - 1]


def samples(bench: Bench, amount: int) -> int:
    return max(FEWEST_SAMPLES, bench.scaled(amount))


def view(bench: Bench) -> Iterator[Row]:
    """the viewer's opening, panning and zooming on a billion zones, against 100,000"""
    def opening(trace: Trace) -> float:
        figures = in_browser(bench, "open", 0, trace.path)
        expect("frames in the strip", figures["frames"], trace.frames)
        return float(figures["wall_ns"])

    def moving(trace: Trace) -> float:
        return p95(in_browser(bench, "move", samples(bench, TURNS), trace.path)["times_ns"])

    size = f"{bench.millions(LARGE_ZONES)} zones"
    with made_trace(bench.shell, "game", bench.scaled(LARGE_ZONES)) as large, \
            made_trace(bench.shell, "game", bench.scaled(SMALL_ZONES)) as small:
        for work, measure in (("from view to the frame strip", opening),
                              ("pan or zoom until drawn, 95%", moving)):
            runs = bench.repeat(lambda: (measure(large), measure(small)))
            large_ns, small_ns = (median(times) for times in zip(*runs))
            yield Row(f"{size}: {work}", MILLISECONDS, large_ns, 2 * small_ns, small_ns,
                      f"itself, on {small.zones:,} zones")
    yield Row("  against the aim", MILLISECONDS, large_ns, 50e6)


def drag(bench: Bench) -> Iterator[Row]:
    """the viewer's drawing while 64 busy tracks are dragged, without a GPU"""
    with made_trace(bench.shell, "tracks", bench.scaled(BUSY_ZONES), BUSY_TRACKS) as trace:
        for measurement in ("drag", "dragAll"):
            runs = [in_browser(bench, measurement, samples(bench, DRAG_STEPS), trace.path)
                    for _ in range(bench.runs)]
            in_sight = runs[0]["tracks"]
            yield Row(f"Dragging {trace.tracks} tracks, {in_sight} in sight: a frame, 95%",
                      MILLISECONDS, median(p95(run["times_ns"]) for run in runs), SCREEN_FRAME_NS)
        expect("tracks in the tall window", in_sight, trace.tracks)


def watching(bench: Bench, trace: Path, frames: int) -> tuple[object, ...]:
    return "--force", "-o", trace, "--", bench.unhitch.program, "paced", frames * FRAME_ZONES


def delays_of(bench: Bench, trace: Path, drawings: list[tuple[float, int]]) -> list[float]:
    """For each frame that ended once the page was drawing, the time until its bar was drawn."""
    def ask(query: str) -> Any:
        return bench.shell.run(bench.unhitch.command, query, trace, "--format", "json").json()

    origin_ns = ask("info")["start_wall_ns"]
    frames = ask("frames")["frames"]
    expect("frames in the strip at the end", drawings[-1][1], len(frames))
    counts = [count for _, count in drawings]
    delays = []
    for frame in frames:
        end_ns = origin_ns + frame["start_ns"] + frame["duration_ns"]
        if end_ns > drawings[0][0]:
            delays.append(drawings[bisect_left(counts, frame["frame"] + 1)][0] - end_ns)
    return delays


def live(bench: Bench) -> Iterator[Row]:
    """the delay of the live view at 60 frames a second, and what it costs the program"""
    trace = bench.shell.scratch / "live.unhitch"
    frames = max(FEWEST_LIVE_FRAMES, bench.scaled(LIVE_FRAMES))
    delays, viewed, recorded = [], [], []
    for _ in range(bench.runs):
        run = in_browser(bench, "follow", 0, *watching(bench, trace, frames))
        delays += delays_of(bench, trace, run["drawings"])
        viewed.append(run["report"])
        recorded.append(bench.unhitch.record("paced", frames * FRAME_ZONES, trace).report)

    yield Row("From a frame's end to its bar, 95%", MILLISECONDS, p95(delays), 100e6)
    yield Row("  median", MILLISECONDS, median(delays), None)
    cpu, wall = ([median(floors_a_zone(report[key], report) for report in reports)
                  for reports in (viewed, recorded)] for key in ("cpu_ns", "total_ns"))
    peer = "itself, under record"
    yield Row("A zone while it is viewed, in its thread's CPU time", FLOORS, cpu[0],
              NOISE * cpu[1], cpu[1], peer)
    yield Row("  by the clock, with waits for a processor", FLOORS, wall[0], NOISE * wall[1],
              wall[1], peer)


def soak(bench: Bench) -> Iterator[Row]:
    """the page's memory after ten minutes live, against one; runs once, and only if named"""
    soak_ms = bench.scaled(SOAK_MS)
    trace = bench.shell.scratch / "soak.unhitch"
    timeout_s = TIMEOUT_S + soak_ms / 1000
    early, late = in_browser(bench, "soak", soak_ms, *watching(bench, trace, ceil(timeout_s * 120)),
                             timeout_s=timeout_s)["bytes"]
    trace.unlink()
    yield Row(f"The page's memory after {soak_ms / 1000:g} s live", HEAP_MEGABYTES, late,
              NOISE * early, early, f"itself, after {soak_ms / 10_000:g} s")
