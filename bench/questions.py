"""Made-up traces, and the questions that are timed on them.

Every answer is checked against what the trace's maker says that it wrote. Where JSON would list
very many rows, a question asks for as many as text shows, so that it is not printing that is timed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable

from commands import Outcome, Shell, expect

TOP = ("--top", 20)
WIDTH = 1920
SPIKE_TIMER = "collect garbage"


@dataclass(frozen=True)
class Excerpt:
    from_ns: int
    to_ns: int
    frames: int
    zones: int

    def options(self) -> tuple[str, ...]:
        return "--from", f"{self.from_ns}ns", "--to", f"{self.to_ns}ns"


@dataclass(frozen=True)
class Trace:
    shell: Shell
    path: Path
    zones: int
    frames: int
    tracks: int
    samples: int  # of its counter
    duration_ns: int
    busy_ns: int  # the sum of all exclusive times
    timer: str
    timer_calls: int
    spikes: list[int]
    excerpts: dict[str, dict[str, int]]

    def excerpt(self, name: str) -> Excerpt:
        if name == "all":
            return Excerpt(0, self.duration_ns, self.frames, self.zones)
        return Excerpt(**self.excerpts[name])

    def run(self, command: str, *options: object) -> Outcome:
        return self.shell.run(self.shell.build / "unhitch", command, self.path, *options)

    def ask(self, query: str, *options: object) -> tuple[Outcome, Any]:
        run = self.run(query, *options, "--format", "json")
        return run, run.json()


Question = Callable[[Trace], Outcome]


@contextmanager
def made_trace(shell: Shell, shape: str, zones: int, *size: int) -> Iterator[Trace]:
    path = shell.scratch / f"{shape}-{zones}.unhitch"
    try:
        yield Trace(shell, path,
                    **shell.run(shell.build / "bench-make-trace", shape, zones, path, *size).json())
    finally:
        path.unlink(missing_ok=True)


def info(trace: Trace) -> Outcome:
    run, answer = trace.ask("info")
    expect("zones, frames, tracks and duration",
           (answer["zones"], answer["frames"], len(answer["tracks"]), answer["duration_ns"]),
           (trace.zones, trace.frames, trace.tracks, trace.duration_ns))
    return run


def frames(trace: Trace) -> Outcome:
    run, answer = trace.ask("frames", *TOP)
    expect("frames, and those over budget",
           (answer["summary"]["count"], answer["summary"]["over_budget"]),
           (trace.frames, len(trace.spikes)))
    return run


def timeline(excerpt_name: str) -> Question:
    def ask(trace: Trace) -> Outcome:
        excerpt = trace.excerpt(excerpt_name)
        run, answer = trace.ask("timeline", "--width", WIDTH, *excerpt.options())
        spans = [span for row in answer["rows"] for span in row["spans"]]
        expect("frames in the timeline",
               sum(span["count"] for span in spans if span["kind"] == "frame"), excerpt.frames)
        if answer["depths"] == 1 + max(row["depth"] for row in answer["rows"]):
            expect("zones in the timeline", sum(span["count"] for span in spans), excerpt.zones)
        return run

    return ask


def stats(trace: Trace) -> Outcome:
    run, answer = trace.ask("stats", *TOP)
    expect("zones in the statistics", answer["zones"], trace.zones)
    return run


def stats_of_a_second(trace: Trace) -> Outcome:
    second = trace.excerpt("second")
    run, answer = trace.ask("stats", *second.options(), *TOP)
    expect("zones in a second", answer["zones"], second.zones)
    return run


def spikes(trace: Trace) -> Outcome:
    run, answer = trace.ask("spikes")
    expect("spikes and their causes",
           sorted((spike["frame"], [cause["path"][-1] for cause in spike["causes"][:1]])
                  for spike in answer["spikes"]),
           [(frame, [SPIKE_TIMER]) for frame in trace.spikes])
    return run


def tree(trace: Trace) -> Outcome:
    run, answer = trace.ask("tree", *TOP)
    expect("time in the tree", answer["total_ns"], trace.busy_ns)
    return run


def wing(query: str) -> Question:
    def ask(trace: Trace) -> Outcome:
        run, answer = trace.ask(query, "--timer", trace.timer, *TOP)
        expect(f"calls in {query}", answer["nodes"][0]["count"], trace.timer_calls)
        return run

    return ask


def find(trace: Trace) -> Outcome:
    run, answer = trace.ask("find", "--timer", trace.timer, *TOP)
    expect("zones found", answer["zones"], trace.timer_calls)
    return run


def counters(trace: Trace) -> Outcome:
    run, answer = trace.ask("counters")
    expect("samples", [counter["samples"] for counter in answer["counters"]], [trace.samples])
    return run


def messages(trace: Trace) -> Outcome:
    run, answer = trace.ask("messages")
    expect("frames with a message", [row["frame"] for row in answer["messages"]], trace.spikes)
    return run


@contextmanager
def exported(trace: Trace, form: str) -> Iterator[tuple[Outcome, Trace]]:
    path = trace.path.with_suffix(f".{form}")
    try:
        yield trace.run("export", "--as", form, "-o", path), replace(trace, path=path)
    finally:
        path.unlink(missing_ok=True)


def export_chrome(trace: Trace) -> Outcome:
    with exported(trace, "chrome") as (run, copy):
        expect("zones in the export", copy.ask("info")[1]["zones"], trace.zones)
    return run


def export_folded(trace: Trace) -> Outcome:
    with exported(trace, "folded") as (run, copy), copy.path.open("rb") as lines:
        expect("time in the stacks", sum(int(line.rsplit(b" ", 1)[1]) for line in lines),
               trace.busy_ns)
    return run


def export_csv(trace: Trace) -> Outcome:
    with exported(trace, "csv") as (run, copy), copy.path.open("rb") as lines:
        expect("rows under the heading", sum(1 for _ in lines) - 1, trace.zones)
    return run
