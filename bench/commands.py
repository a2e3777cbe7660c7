"""Runs commands, and says what they used."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

TIMEOUT_S = 180


class Invalid(Exception):
    """A run did not do the work that it was to be measured on."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Invalid(f"{what}: found {found}, expected {wanted}")


@dataclass(frozen=True)
class Outcome:
    output: str
    wall_ns: int
    cpu_ns: int  # with that of the children that it waited for
    peak_bytes: int  # of the largest one among it and those children

    def json(self) -> Any:
        return json.loads(self.output)


@dataclass(frozen=True)
class Shell:
    build: Path
    scratch: Path
    timeout_s: float = TIMEOUT_S

    @contextmanager
    def start(self, *command: object, **settings: str) -> Iterator[Callable[[], Outcome]]:
        """Gives a function that awaits the outcome. The command does not outlive the block."""
        words = [str(word) for word in command]
        # The user's own settings of the profilers would change what is measured.
        inherited = {name: value for name, value in os.environ.items()
                     if not name.startswith(("UNHITCH_", "TRACY_"))}

        def finish() -> Outcome:
            try:
                output, errors = process.communicate(timeout=self.timeout_s)
            except subprocess.TimeoutExpired:
                raise Invalid(f"{' '.join(words)} took over {self.timeout_s:g} s") from None
            if process.returncode != 0:
                raise Invalid(f"{' '.join(words)} gave status {process.returncode}: {errors}")
            return Outcome(output, **json.load(report))

        with tempfile.NamedTemporaryFile(dir=self.scratch) as report, subprocess.Popen(
                [str(self.build / "bench-measure"), report.name, *words], env=inherited | settings,
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                text=True, start_new_session=True) as process:
            try:
                yield finish
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def run(self, *command: object, **settings: str) -> Outcome:
        with self.start(*command, **settings) as finish:
            return finish()
