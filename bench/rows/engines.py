"""What recording costs in each of the recorder's modes, and under strain."""

import socket
import time
from collections.abc import Iterator
from statistics import median
from typing import Callable

from commands import Invalid, Outcome
from harness import Bench
from profilers import Recording
from rows.recording import PACED_ZONES, STREAM_ZONES, floors_a_zone
from table import FLOORS, MEGABYTES, Row, Unit

NANOSECONDS = Unit("ns", 0)
FAULTS = Unit("faults", 0)
ATTEMPTS = 100  # to attach to a program that is still starting


def run_recorded(bench: Bench, program: str, *arguments: object) -> Outcome:
    return bench.shell.run(bench.unhitch.command, "record", "--force", "-o",
                           bench.shell.scratch / "run.unhitch", "--", bench.shell.build / program,
                           *arguments)


def checked(bench: Bench, run: Outcome) -> Recording:
    return bench.unhitch.checked(bench.shell.scratch / "run.unhitch", run)


def run_attached(bench: Bench, zones: int) -> Outcome:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    with bench.shell.start(bench.shell.build / "bench-modes", "plain", zones, "peer",
                           UNHITCH_LISTEN=port) as finish:
        for attempts_left in reversed(range(ATTEMPTS)):
            try:
                bench.shell.run(bench.unhitch.command, "attach", port, "--force", "-o",
                                bench.shell.scratch / "run.unhitch")
                break
            except Invalid:
                if not attempts_left:
                    raise
                time.sleep(0.05)
        return finish()


def modes(bench: Bench) -> Iterator[Row]:
    """a zone on its thread, in frames of 10,000, in each mode of the recorder"""
    zones = bench.scaled(PACED_ZONES)
    program = bench.shell.build / "bench-modes"

    def cost(run: Callable[[], Outcome]) -> float:
        reports = [outcome.json() for outcome in bench.repeat(run)]
        return median(floors_a_zone(report["total_ns"], report) for report in reports)

    def verified(run: Outcome) -> Outcome:
        checked(bench, run)
        return run

    for work, name, marking, limit in [
            ("A zone through the shared library", "bench-modes-shared", "plain", 1.15),
            ("  in a category", "bench-modes", "category", 1.15),
            ("  in a fiber", "bench-modes", "fiber", 1.15),
            ("  by the functions for bindings", "bench-modes-shared", "function", 1.15),
            ("  with one of 64 run-time names", "bench-modes", "named", 2.0)]:
        yield Row(work, FLOORS, cost(lambda: verified(run_recorded(bench, name, marking, zones))),
                  limit)
    yield Row("  with a peer attached", FLOORS, cost(lambda: verified(run_attached(bench, zones))),
              1.15)
    yield Row("  with figures and the log", FLOORS,
              cost(lambda: bench.shell.run(program, "plain", zones, "figures")), 1.15)
    yield Row("  in a category that is off", FLOORS,
              cost(lambda: run_recorded(bench, "bench-modes", "off", zones)), None)


def figures(bench: Bench) -> Iterator[Row]:
    """the CPU of all threads with in-process figures and the log, without any pause"""
    program, zones = bench.shell.build / "bench-modes", bench.scaled(STREAM_ZONES)
    runs = bench.repeat(lambda: bench.shell.run(program, "plain", zones, "figures-without-pause"))
    yield Row("Figures and the log: CPU of all threads a zone", FLOORS, median(
        floors_a_zone(run.cpu_ns - run.json()["floor_cpu_ns"], run.json()) for run in runs), 1.7)


def threads(bench: Bench) -> Iterator[Row]:
    """the most memory of program or collector with many threads, none of whose zones is lost"""
    for life, count in ("live", 2048), ("brief", 10_000), ("brief", 100_000):
        count = bench.scaled(count)
        run = checked(bench, run_recorded(bench, "bench-strain", life, count))
        yield Row(f"Memory with {count:,} {life} threads, no zone lost", MEGABYTES, run.peak_bytes,
                  None)


def stall(bench: Bench) -> Iterator[Row]:
    """the 99.99th percentile of the time from one zone to the next, and page faults in zones"""
    zones = bench.scaled(PACED_ZONES)
    recorded, alone = zip(*bench.repeat(lambda: (
        checked(bench, run_recorded(bench, "bench-strain", "stall", zones)).report,
        bench.shell.run(bench.shell.build / "bench-strain", "stall", zones).json())))
    yield Row("The longest zone in 10,000", NANOSECONDS, median(r["stall_ns"] for r in recorded),
              None, median(r["stall_ns"] for r in alone), "the same loop, unrecorded")
    yield Row("  page faults after warm-up", FAULTS, median(r["faults"] for r in recorded), 0)
