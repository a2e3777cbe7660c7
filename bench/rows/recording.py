"""What recording costs in time, memory and bytes."""

from collections.abc import Iterator
from statistics import median

from harness import LONG_SCENE_ZONES, SHORT_SCENE_ZONES, Bench, medians
from profilers import Profiler, Recording, Report
from table import BYTES, FLOORS, MEGABYTES, Row

PACED_ZONES = 2_000_000
STREAM_ZONES = 20_000_000  # many times what a ring holds, so the collector has to keep up
ALONE_ZONES = 200_000_000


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
