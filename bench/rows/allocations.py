"""What `record --memory` costs, beside heaptrack where that is installed."""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Optional

from commands import Invalid, Outcome, expect
from harness import Bench
from table import FLOORS, TIMES, Row, Unit

NANOSECONDS = Unit("ns", 0)
PAIRS = 10_000_000
PARSES = 200

Runs = dict[str, list[Outcome]]


def run_once(bench: Bench, way: str, command: list[object], least: int) -> Outcome:
    """`way` is alone, heaptrack or a mode. The command makes at least so many allocations."""
    shell, trace = bench.shell, bench.shell.scratch / "run.unhitch"
    prefixes: dict[str, list[object]] = {
        "alone": [], "heaptrack": ["heaptrack", "-o", shell.scratch / "heaptrack"]}
    prefix = prefixes.get(
        way, [bench.unhitch.command, "record", "--force", "-o", trace, f"--memory={way}", "--"])
    # Otherwise Python serves small objects from pools, and hardly calls malloc.
    outcome = shell.run(*prefix, *command, PYTHONMALLOC="malloc")
    if way not in prefixes:
        info = shell.run(bench.unhitch.command, "info", trace, "--format=json").json()
        expect("lost events and anomalies", info["lost_events"] + info["anomalies"], 0)
        found = shell.run(bench.unhitch.command, "memory", trace, "--format=json").json()
        if found["allocations"] < (1 if way == "sampled" else least):
            raise Invalid(f"{way} has only {found['allocations']} allocations of {least}")
    return outcome


def run_in_turns(bench: Bench, modes: list[str], command: list[object], least: int) -> Runs:
    # With its viewer installed, heaptrack opens that after each run and waits for it.
    has_peer = shutil.which("heaptrack") and not shutil.which("heaptrack_gui")
    ways = ["alone", *modes] + (["heaptrack"] if has_peer else [])
    turns = bench.repeat(lambda: [run_once(bench, way, command, least) for way in ways])
    return {way: [turn[i] for turn in turns] for i, way in enumerate(ways)}


def against_heaptrack(work: str, runs: Runs, unit: Unit, per: float) -> Row:
    def added(way: str) -> float:
        return median(a.cpu_ns - b.cpu_ns for a, b in zip(runs[way], runs["alone"])) / per

    theirs: Optional[float] = added("heaptrack") if "heaptrack" in runs else None
    return Row(work, unit, added("exact"), theirs and theirs / 2, theirs, "heaptrack")


def malloc(bench: Bench) -> Iterator[Row]:
    """--memory on a malloc and free 10 calls deep"""
    pairs = bench.scaled(PAIRS)
    program = bench.shell.build / "bench-churn"
    runs = run_in_turns(bench, ["exact", "zones"], [program, pairs], pairs)
    yield against_heaptrack("--memory=exact: CPU added to a malloc and free", runs, NANOSECONDS,
                            pairs)
    alone, zones = (median(report["thread_cpu_ns"] / report["floor_ns"]
                           for report in map(Outcome.json, runs[way]))
                    for way in ("alone", "zones"))
    yield Row("--memory=zones: the same, on the thread", FLOORS, (zones - alone) / pairs, 2)


def python(bench: Bench) -> Iterator[Row]:
    """--memory on Python parsing JSON"""
    parses = bench.scaled(PARSES)
    script = Path(__file__).parent.parent / "parse_json.py"
    runs = run_in_turns(bench, ["sampled", "exact"], [sys.executable, script, parses],
                        5000 * parses)
    yield against_heaptrack("--memory=exact: CPU added to Python, over its own", runs, TIMES,
                            median(run.cpu_ns for run in runs["alone"]))
    slowdown = {way: median(a.wall_ns / b.wall_ns for a, b in zip(runs[way], runs["alone"]))
                for way in runs}
    yield Row("  its wall time", TIMES, slowdown["exact"], None, slowdown.get("heaptrack"),
              "heaptrack")
    yield Row("--memory=sampled: its wall time", TIMES, slowdown["sampled"], 1.05)
