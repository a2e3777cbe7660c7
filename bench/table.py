"""The table of figures, printed a row at a time as they are measured."""

from dataclasses import dataclass
from typing import Optional

LAYOUT = "{:<50} {:>13} {:>13}  {:<6}  {}"


@dataclass(frozen=True)
class Unit:
    name: str
    decimals: int
    size: float = 1

    def show(self, value: float) -> str:
        return f"{value / self.size:.{self.decimals}f} {self.name}"


FLOORS = Unit("floors", 3)
BYTES = Unit("bytes", 2)
MEGABYTES = Unit("MB", 0, 1e6)
SECONDS = Unit("s", 3, 1e9)
MILLISECONDS = Unit("ms", 1, 1e6)
TIMES = Unit("times", 2)


@dataclass(frozen=True)
class Row:
    work: str
    unit: Unit
    figure: float
    limit: Optional[float]  # the target, if there is one
    peer_figure: Optional[float] = None
    peer: str = "Tracy"

    def missed(self) -> bool:
        return self.limit is not None and self.figure > self.limit

    def __str__(self) -> str:
        target, verdict, peer = "", "", ""
        if self.limit is not None:
            target = self.unit.show(self.limit)
            verdict = "MISSED" if self.missed() else "met"
        if self.peer_figure is not None:
            peer = f"{self.unit.show(self.peer_figure):>13}  {self.peer}"
        return LAYOUT.format(self.work, self.unit.show(self.figure), target, verdict, peer).rstrip()


HEADING = LAYOUT.format("Work", "unhitch", "At most", "", f"{'Peer':>13}")
