"""What every measurement is given: the profilers, the number of runs and the scale of the work."""

from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Callable, Optional, TypeVar

from commands import Shell
from profilers import Profiler, Recording, Report, Tracy, Unhitch

T = TypeVar("T")

SHORT_SCENE_ZONES = 5_000_000
LONG_SCENE_ZONES = 50_000_000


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
