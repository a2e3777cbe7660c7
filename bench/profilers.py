"""How to record a workload and take its statistics, with unhitch and with Tracy.

Every recording and every set of statistics is checked against the zones that the workload made.
"""

import csv
import re
import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from commands import Invalid, Outcome, Shell, expect
from network import keep_only_loopback

Report = dict[str, float]  # what a workload prints


@dataclass(frozen=True)
class Recording:
    report: Report
    cpu_ns: int  # of program and collector together
    peak_bytes: int  # of the collector
    file_bytes: int


class Profiler(ABC):
    def __init__(self, shell: Shell) -> None:
        self.shell = shell

    @abstractmethod
    def run_alone(self, zones: int) -> Report:
        """Runs zones that nobody collects."""

    @abstractmethod
    def record(self, workload: str, zones: int, trace: Path) -> Recording:
        """Runs the workload with a collector, which replaces the trace."""

    @abstractmethod
    def stats(self, trace: Path, zones: float) -> Outcome:
        """Takes the statistics of every timer."""


class Unhitch(Profiler):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.command = shell.build / "unhitch"
        self.program = shell.build / "bench-workload"

    def run_alone(self, zones: int) -> Report:
        return dict(self.shell.run(self.program, "alone", zones).json())

    def record(self, workload: str, zones: int, trace: Path) -> Recording:
        # The peak is the collector's own, as it maps the same ring as the program and more besides.
        return self.checked(trace, self.shell.run(
            self.command, "record", "--force", "-o", trace, "--", self.program, workload, zones))

    def record_in_process(self, workload: str, zones: int, trace: Path) -> Recording:
        trace.unlink(missing_ok=True)
        return self.checked(trace, self.shell.run(self.program, workload, zones,
                                                  UNHITCH_OUTPUT=str(trace)))

    def checked(self, trace: Path, run: Outcome) -> Recording:
        info = self.shell.run(self.command, "info", trace, "--format", "json").json()
        expect("zones in the trace", info["zones"], run.json()["zones"])
        expect("lost events", info["lost_events"], 0)
        expect("the trace is complete", info["complete"], True)
        return Recording(run.json(), run.cpu_ns, run.peak_bytes, trace.stat().st_size)

    def stats(self, trace: Path, zones: float) -> Outcome:
        run = self.shell.run(self.command, "stats", trace, "--format", "json")
        expect("zones in the statistics", sum(row["count"] for row in run.json()["timers"]), zones)
        return run


class Unavailable(Exception):
    """Tracy cannot be measured here, for the reason given."""


class Tracy(Profiler):
    # Zones only, as with unhitch: given the privileges, Tracy would also sample and trace switches.
    SETTINGS = {"TRACY_NO_SYS_TRACE": "1", "TRACY_NO_SAMPLING": "1"}

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.program = shell.build / "bench-workload-tracy"
        if not self.program.exists():
            raise Unavailable("CMake did not find its package")
        for tool in ("tracy-capture", "tracy-csvexport"):
            if not shutil.which(tool):
                raise Unavailable(f"{tool} is not on PATH")
        try:
            keep_only_loopback()
        except OSError as error:
            raise Unavailable(f"no loopback-only network namespace for it ({error})") from error

    def run_alone(self, zones: int) -> Report:
        return dict(self.shell.run(self.program, "alone", zones, **self.SETTINGS).json())

    def record(self, workload: str, zones: int, trace: Path) -> Recording:
        with self.shell.start("tracy-capture", "-a", "127.0.0.1", "-f", "-o", trace) as finish:
            run = self.shell.run(self.program, workload, zones, **self.SETTINGS)
            capture = finish()
        count = re.search(r"^Zones: ([\d,]+)", capture.output, re.MULTILINE)
        if not count:
            raise Invalid(f"tracy-capture gave no number of zones: {capture.output}")
        expect("zones in Tracy's trace", int(count[1].replace(",", "")), run.json()["zones"])
        return Recording(run.json(), run.cpu_ns + capture.cpu_ns, capture.peak_bytes,
                         trace.stat().st_size)

    def stats(self, trace: Path, zones: float) -> Outcome:
        run = self.shell.run("tracy-csvexport", trace)
        rows = csv.DictReader(run.output.splitlines())
        expect("zones in Tracy's statistics", sum(int(row["counts"]) for row in rows), zones)
        return run
