"""How fast statistics are read from a recording and from Chrome JSON, beside the peers."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from commands import Outcome, expect
from harness import LONG_SCENE_ZONES, Bench, medians
from profilers import Profiler
from table import FLOORS, MEGABYTES, SECONDS, Row

JSON_BYTES = 300_000_000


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
    script = Path(__file__).parents[1] / "json_parse.js"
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
