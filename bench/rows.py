"""The measurements and their targets. Each yields rows of the table."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Callable, Optional, TypeVar

from commands import Outcome, Shell, expect
from profilers import Profiler, Recording, Report, Tracy, Unhitch
from table import BYTES, FLOORS, MEGABYTES, SECONDS, Row

T = TypeVar("T")

PACED_ZONES = 2_000_000
STREAM_ZONES = 20_000_000  # many times what a ring holds, so the collector has to keep up
ALONE_ZONES = 200_000_000
SHORT_SCENE_ZONES = 5_000_000
LONG_SCENE_ZONES = 50_000_000
JSON_BYTES = 300_000_000


@dataclass
class Bench:
    shell: Shell
    unhitch: Unhitch
    tracy: Optional[Tracy]
    runs: int
    scale: float
    scenes: dict[Path, Recording] = field(default_factory=dict)

    def scaled(self, amount: int) -> int:
        return max(1, round(amount * self.scale))

    def millions(self, amount: int) -> str:
        return f"{self.scaled(amount) / 1e6:g} M"

    def clock(self) -> Report:
        return dict(self.shell.run(self.unhitch.program, "clock").json())

    def repeat(self, measure: Callable[[], T]) -> list[T]:
        return [measure() for _ in range(self.runs)]

    def compare(self, measure: Callable[[Profiler], T]) -> tuple[list[T], list[T]]:
        """Our runs and Tracy's, in turns, so that both meet the same conditions."""
        ours, theirs = [], []
        for _ in range(self.runs):
            ours.append(measure(self.unhitch))
            if self.tracy:
                theirs.append(measure(self.tracy))
        return ours, theirs

    def record(self, profiler: Profiler, workload: str, zones: int) -> Recording:
        return profiler.record(workload, self.scaled(zones), self.shell.scratch / "run.unhitch")

    def record_in_process(self, workload: str, zones: int) -> Recording:
        trace = self.shell.scratch / "run.unhitch"
        return self.unhitch.record_in_process(workload, self.scaled(zones), trace)

    def scene_trace(self, profiler: Profiler, zones: int) -> Path:
        return self.shell.scratch / f"scene-{zones}.{type(profiler).__name__.lower()}"

    def scene(self, profiler: Profiler, zones: int) -> Recording:
        """A scene plays in real time, so it is recorded once and serves several rows."""
        trace = self.scene_trace(profiler, zones)
        if trace not in self.scenes:
            self.scenes[trace] = profiler.record("scene", self.scaled(zones), trace)
        return self.scenes[trace]

    def scene_figures(self, zones: int,
                      figure: Callable[[Recording], float]) -> tuple[float, Optional[float]]:
        ours = figure(self.scene(self.unhitch, zones))
        return ours, figure(self.scene(self.tracy, zones)) if self.tracy else None


def medians(runs: tuple[list[T], list[T]],
            figure: Callable[[T], float]) -> tuple[float, Optional[float]]:
    ours, theirs = runs
    return median(map(figure, ours)), median(map(figure, theirs)) if theirs else None


def floors_a_zone(time_ns: float, report: Report) -> float:
    return time_ns / report["zones"] / report["floor_ns"]


def thread_cost(run: Recording) -> float:
    return floors_a_zone(run.report["total_ns"], run.report)


def cpu_cost(run: Recording) -> float:
    return floors_a_zone(run.cpu_ns - run.report["floor_cpu_ns"], run.report)


def zone(bench: Bench) -> Iterator[Row]:
    """a zone in frames of 10,000, with a pause of 4 ms between them"""
    runs = bench.compare(lambda profiler: bench.record(profiler, "frames", PACED_ZONES))
    ours, theirs = medians(runs, thread_cost)
    yield Row("A zone, in frames of 10,000", FLOORS, ours, 1.10, theirs)


def stream(bench: Bench) -> Iterator[Row]:
    """a zone without any pause, waits included, and the CPU of program and collector"""
    runs = bench.compare(lambda profiler: bench.record(profiler, "stream", STREAM_ZONES))
    ours, theirs = medians(runs, thread_cost)
    yield Row("A zone, without any pause", FLOORS, ours, 1.10, theirs)
    ours, theirs = medians(runs, cpu_cost)
    yield Row("  CPU of program and collector", FLOORS, ours, 2.0, theirs)
    ours, theirs = medians(runs, lambda run: run.peak_bytes)
    yield Row(f"  memory of record, {bench.millions(STREAM_ZONES)} zones", MEGABYTES, ours, 128e6,
              theirs)


def output(bench: Bench) -> Iterator[Row]:
    """the same costs in a program that writes its own trace"""
    runs = bench.repeat(lambda: bench.record_in_process("frames", PACED_ZONES))
    yield Row("UNHITCH_OUTPUT: a zone, in frames of 10,000", FLOORS, median(map(thread_cost, runs)),
              1.10)
    runs = bench.repeat(lambda: bench.record_in_process("stream", STREAM_ZONES))
    yield Row("  without any pause", FLOORS, median(map(thread_cost, runs)), 1.10)
    yield Row("  CPU of all threads", FLOORS, median(map(cpu_cost, runs)), 2.0)


def next_zone(bench: Bench) -> Iterator[Row]:
    """a zone begun with UH_NEXT"""
    runs = bench.repeat(lambda: bench.record(bench.unhitch, "next", PACED_ZONES))
    yield Row("A zone begun with UH_NEXT", FLOORS, median(map(thread_cost, runs)), 0.60)


def off(bench: Bench) -> Iterator[Row]:
    """a zone when nothing is recording"""
    def cost(profiler: Profiler) -> float:
        # Unless built for use on demand, Tracy keeps every zone in memory, so it gets fewer.
        zones = ALONE_ZONES if profiler is bench.unhitch else PACED_ZONES
        report = profiler.run_alone(bench.scaled(zones))
        return floors_a_zone(report["total_ns"], report)

    ours, theirs = medians(bench.compare(cost), float)
    yield Row("A zone when not recording", FLOORS, ours, 0.05, theirs,
              "Tracy; it queues, unless built on demand")


def size(bench: Bench) -> Iterator[Row]:
    """the file size of zones of 50-500 ns, and the CPU that collecting them takes"""
    ours, theirs = bench.scene_figures(SHORT_SCENE_ZONES,
                                       lambda run: run.file_bytes / run.report["zones"])
    limit = None if theirs is None else 0.75 * theirs
    step_ns = bench.clock()["step_ns"]
    if 9 <= step_ns <= 11:
        limit = 2.0
    yield Row(f"File size a zone of 50-500 ns, clock step {step_ns:.2g} ns", BYTES, ours, limit,
              theirs)

    ours, theirs = bench.scene_figures(SHORT_SCENE_ZONES, lambda run: floors_a_zone(
        run.cpu_ns - run.report["thread_cpu_ns"], run.report))
    yield Row("  CPU a zone, outside the recording thread", FLOORS, ours, None, theirs)


def memory(bench: Bench) -> Iterator[Row]:
    """the collector's peak memory, on a run and on one ten times as long"""
    for zones in (SHORT_SCENE_ZONES, LONG_SCENE_ZONES):
        ours, theirs = bench.scene_figures(zones, lambda run: run.peak_bytes)
        yield Row(f"Memory of record, {bench.millions(zones)} zones of 50-500 ns", MEGABYTES, ours,
                  128e6, theirs)


def stats(bench: Bench) -> Iterator[Row]:
    """the statistics of 50 M zones"""
    def measure(profiler: Profiler) -> tuple[float, int]:
        zones = bench.scene(profiler, LONG_SCENE_ZONES).report["zones"]
        floor_ns = bench.clock()["floor_ns"]
        run = profiler.stats(bench.scene_trace(profiler, LONG_SCENE_ZONES), zones)
        return run.wall_ns / zones / floor_ns, run.peak_bytes

    runs = bench.compare(measure)
    ours, theirs = medians(runs, lambda run: run[0])
    yield Row(f"stats of {bench.millions(LONG_SCENE_ZONES)} zones, wall time a zone", FLOORS, ours,
              0.6, theirs, "Tracy, without medians")
    ours, theirs = medians(runs, lambda run: run[1])
    yield Row("  memory", MEGABYTES, ours, 128e6, theirs)


def parse_with_node(bench: Bench, trace: Path, events: int) -> Outcome:
    script = Path(__file__).with_name("json_parse.js")
    run = bench.shell.run("node", "--max-old-space-size=4096", script, trace)
    expect("events that Node parsed", run.json()["events"], events)
    return run


def chrome_json(bench: Bench) -> Iterator[Row]:
    """the statistics of 300 MB of Chrome JSON, as a browser and as a function tracer write it"""
    trace = bench.shell.scratch / "trace.json"
    for shape in ("browser", "tracer"):
        made = bench.shell.run(bench.shell.build / "bench-chrome-json", shape,
                               bench.scaled(JSON_BYTES), trace).json()
        our_runs, node_runs = [], []
        for _ in range(bench.runs):
            our_runs.append(bench.unhitch.stats(trace, made["zones"]))
            if shutil.which("node"):
                node_runs.append(parse_with_node(bench, trace, made["events"]))
        trace.unlink()

        wall_ns = median(run.wall_ns for run in our_runs)
        parse_ns = median(run.json()["parse_ns"] for run in node_runs) if node_runs else None
        yield Row(f"stats of {bench.millions(JSON_BYTES)}B of Chrome JSON from a {shape}", SECONDS,
                  wall_ns, parse_ns and parse_ns / 5, parse_ns, "Node, JSON.parse alone")
        ours, theirs = medians((our_runs, node_runs), lambda run: run.peak_bytes)
        yield Row("  memory", MEGABYTES, ours, 180e6, theirs, "Node")


MEASUREMENTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "zone": zone,
    "stream": stream,
    "output": output,
    "next": next_zone,
    "off": off,
    "size": size,
    "memory": memory,
    "stats": stats,
    "json": chrome_json,
}
