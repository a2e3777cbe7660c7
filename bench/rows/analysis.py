"""How the time and memory of each question follow the size and the shape of a trace."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

import questions
from harness import Bench
from questions import Question, Trace, made_trace
from table import MEGABYTES, MILLISECONDS, SECONDS, TIMES, Row

ORDINARY_ZONES = 10_000_000
LARGE_ZONES = 1_000_000_000
INSTANT_NS = 50e6  # an answer this quick need not be in proportion
MOST_BYTES = 256e6

# These should take no longer on a longer trace.
GLANCES: dict[str, Question] = {
    "info": questions.info,
    "frames": questions.frames,
    "timeline of the whole trace": questions.timeline("all"),
    "timeline of a tenth": questions.timeline("tenth"),
    "timeline of four frames": questions.timeline("glimpse"),
    "stats of one second": questions.stats_of_a_second,
}

# Each with the most that it may take, as a share of `stats`.
SCANS: dict[str, tuple[Question, float]] = {
    "spikes": (questions.spikes, 0.1),
    "tree": (questions.tree, 1.5),
    "callers": (questions.wing("callers"), 1.5),
    "callees": (questions.wing("callees"), 1.5),
}

ALL_QUESTIONS: dict[str, Question] = {
    **GLANCES,
    "stats": questions.stats,
    **{name: question for name, (question, _) in SCANS.items()},
    "find": questions.find,
    "counters": questions.counters,
    "messages": questions.messages,
    "export as Chrome JSON": questions.export_chrome,
    "export as folded stacks": questions.export_folded,
    "export as CSV": questions.export_csv,
}


@dataclass(frozen=True)
class Usage:
    wall_ns: float
    peak_bytes: int


def in_turns(bench: Bench, asked: dict[str, tuple[Question, Trace]]) -> dict[str, Usage]:
    """The median time and the greatest memory of each, asked so that all meet like conditions."""
    def ask(question: Question, trace: Trace) -> Usage:
        run = question(trace)
        return Usage(run.wall_ns, run.peak_bytes)

    rounds = bench.repeat(lambda: {name: ask(*pair) for name, pair in asked.items()})
    return {name: Usage(median(runs[name].wall_ns for runs in rounds),
                        max(runs[name].peak_bytes for runs in rounds)) for name in asked}


def memory_row(used: dict[str, Usage]) -> Row:
    name = max(used, key=lambda name: used[name].peak_bytes)
    return Row(f"  most memory: {name}", MEGABYTES, used[name].peak_bytes, MOST_BYTES)


def large(bench: Bench) -> Iterator[Row]:
    """each question on a billion zones, against 10 million zones or against stats"""
    size = f"{bench.millions(LARGE_ZONES)} zones"
    used = {}
    with made_trace(bench.shell, "game", bench.scaled(LARGE_ZONES)) as trace:
        with made_trace(bench.shell, "game", bench.scaled(ORDINARY_ZONES)) as ordinary:
            for name, question in GLANCES.items():
                both = in_turns(bench, {"large": (question, trace), "small": (question, ordinary)})
                used[name], small_ns = both["large"], both["small"].wall_ns
                yield Row(f"{size}: {name}", MILLISECONDS, used[name].wall_ns,
                          max(3 * small_ns, INSTANT_NS), small_ns,
                          f"itself, on {bench.millions(ORDINARY_ZONES)} zones")
        used |= in_turns(bench, {name: (ALL_QUESTIONS[name], trace) for name in ("stats", *SCANS)})

    stats_ns = used["stats"].wall_ns
    yield Row(f"{size}: stats", SECONDS, stats_ns, None)
    for name, (_, limit) in SCANS.items():
        yield Row(f"  {name}, against stats", TIMES, used[name].wall_ns / stats_ns, limit)
    yield memory_row(used)


def awkward(bench: Bench) -> Iterator[Row]:
    """each question on traces of awkward shapes, against stats of as many ordinary zones"""
    zones = bench.scaled(ORDINARY_ZONES)
    names, depth, tracks = (max(2, bench.scaled(amount)) for amount in (100_000, 10_000, 1024))
    shapes: list[tuple[str, str, list[int]]] = [
        (f"{names:,} names", "names", [names]),
        (f"Depth {depth:,}", "depth", [depth]),
        (f"{tracks:,} tracks", "tracks", [tracks]),
        (f"{bench.millions(ORDINARY_ZONES)} tiny frames", "frames", []),
        ("One zone spans the trace", "span", []),
    ]
    with made_trace(bench.shell, "game", zones) as ordinary:
        for title, shape, size in shapes:
            with made_trace(bench.shell, shape, zones, *size) as trace:
                asked = {name: (question, trace) for name, question in ALL_QUESTIONS.items()}
                used = in_turns(bench, asked | {"ordinary": (questions.stats, ordinary)})
            ordinary_ns = used.pop("ordinary").wall_ns
            yield Row(f"{title}, against ordinary stats of", MILLISECONDS, ordinary_ns, None)
            for name, usage in used.items():
                yield Row(f"  {name}", TIMES, usage.wall_ns / ordinary_ns, None)
            yield memory_row(used)
