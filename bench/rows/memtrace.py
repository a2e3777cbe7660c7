"""How fast a memtrace file is imported and reported on."""

from collections.abc import Iterator
from statistics import median

from commands import expect
from harness import Bench
from table import FLOORS, MEGABYTES, Row

FILE_BYTES = 200_000_000
CHECKED = "allocations", "promotions", "frees", "allocated_bytes", "live_bytes"


def memtrace(bench: Bench) -> Iterator[Row]:
    """`memory` on 200 MB of memtrace, from one thread and from four domains"""
    trace = bench.shell.scratch / "trace.ctf"
    for version, domains in (2, 1), (3, 4):
        made = bench.shell.run(bench.shell.build / "bench-memtrace", version, domains,
                               bench.scaled(FILE_BYTES), trace).json()
        floors, peaks = [], []
        for _ in range(bench.runs):
            floor_ns = bench.clock()["floor_ns"]
            run = bench.shell.run(bench.shell.build / "unhitch", "memory", trace, "--top", 20,
                                  "--format", "json")
            found = run.json()
            for key in CHECKED:
                expect(key, found[key], made[key])
            floors.append(run.wall_ns / made["size"] / floor_ns)
            peaks.append(run.peak_bytes)
        trace.unlink()
        work = f"memory of {bench.millions(FILE_BYTES)}B of memtrace {version}"
        yield Row(f"{work}, wall time a byte", FLOORS, median(floors), 1)
        yield Row("  memory", MEGABYTES, median(peaks), None)
