"""The measurements and their targets, a module to a subject. Each yields rows of the table."""

from collections.abc import Iterator
from typing import Callable

from harness import Bench
from rows import accuracy, allocations, analysis, engines, memtrace, reading, recording, viewer
from table import Row

MEASUREMENTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "zone": recording.zone,
    "stream": recording.stream,
    "output": recording.output,
    "next": recording.next_zone,
    "off": recording.off,
    "size": recording.size,
    "memory": recording.memory,
    "modes": engines.modes,
    "figures": engines.figures,
    "threads": engines.threads,
    "stall": engines.stall,
    "malloc": allocations.malloc,
    "python": allocations.python,
    "stats": reading.stats,
    "json": reading.chrome_json,
    "memtrace": memtrace.memtrace,
    "causes": accuracy.causes,
    "noise": accuracy.noise,
    "large": analysis.large,
    "awkward": analysis.awkward,
    "view": viewer.view,
    "drag": viewer.drag,
    "live": viewer.live,
    "soak": viewer.soak,
}

# Ten minutes is too long for a measurement that nobody asked for.
BY_DEFAULT = [name for name in MEASUREMENTS if name != "soak"]
