"""Fixtures for the end-to-end tests: the command, and a compiler for programs to record."""

import contextlib
import json
import math
import os
import signal
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from listening import ENVIRONMENT, Served
from puppet import Script

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("UNHITCH_BUILD", ROOT / "build"))
SHARED = ROOT.parent / "shared"
SANITIZER = os.environ.get("UNHITCH_SANITIZER", "")
SANITIZER_FLAGS = {
    "": [],
    "asan": ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
    "tsan": ["-fsanitize=thread"],
}[SANITIZER]
WARNINGS = ["-Wall", "-Wextra", "-Werror"]

settings.register_profile(
    "unhitch",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("unhitch")


def affordable(count):
    """How many of so many random cases to take. A sanitized command is slow, so it gets fewer."""
    return math.ceil(count / {"": 1, "asan": 3, "tsan": 8}[SANITIZER])


def examples(count):
    """Says how many a property test draws."""
    return settings(max_examples=affordable(count))


class Unhitch:
    """Runs the command."""

    path = str(BUILD / "unhitch")

    def __call__(self, *arguments, status=0, **options):
        """Returns the finished process, with text output, after checking its status."""
        options.setdefault("timeout", 120)
        done = subprocess.run([self.path, *map(str, arguments)], capture_output=True, **options)
        done.stdout = done.stdout.decode()
        done.stderr = done.stderr.decode()
        assert status is None or done.returncode == status, done.stderr
        assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--format", "json", **options).stdout)

    def timers(self, *arguments, **options):
        return {row["name"]: row for row in self.json("stats", *arguments, **options)["timers"]}


@pytest.fixture(scope="session")
def unhitch():
    return Unhitch()


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Builds a file of tests/programs against the recorder, once, and returns its path."""
    folder = tmp_path_factory.mktemp("programs")

    def build(name):
        executable = folder / Path(name).stem
        if not executable.exists():
            compiler = "c++" if name.endswith(".cpp") else "cc"
            subprocess.run(
                [compiler, "-O2", "-g", "-D_GNU_SOURCE", *WARNINGS, *SANITIZER_FLAGS,
                 f"-I{ROOT / 'include'}", f"-I{ROOT / 'src'}", ROOT / "tests/programs" / name,
                 BUILD / "libunhitch.a", "-pthread", "-Wl,--build-id", "-o", executable],
                check=True,
            )
        return str(executable)

    return build


@pytest.fixture
def script(program):
    """An empty list of calls for a real program to make."""
    return Script(program("puppet.c"))


@pytest.fixture
def trace(tmp_path):
    """Where a test's trace goes."""
    return tmp_path / "run.unhitch"


@pytest.fixture
def start():
    """Starts a process that the test talks to, in a group of its own, which is ended afterward."""
    started = []

    def begin(*command, **options):
        pipe = subprocess.PIPE
        started.append(subprocess.Popen(list(map(str, command)), stdin=pipe, stdout=pipe,
                                        stderr=pipe, text=True, start_new_session=True, **options))
        return started[-1]

    yield begin
    for process in started:
        with contextlib.suppress(ProcessLookupError), process:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def served(program, start, tmp_path):
    """Starts a program that listens on a free port, if need be by way of another command."""
    def begin(*arguments, by=(), **variables):
        if not arguments:
            variables.setdefault("UNHITCH_LISTEN", "0")
        return Served(start(*by, program("served.c"), *arguments, cwd=tmp_path,
                            env={**ENVIRONMENT, **variables}))

    return begin


def expect(process, place):
    """Waits for a test program to reach a place, and returns its process id."""
    said, pid = process.stdout.readline().split()
    assert said == place
    return int(pid)


def resume(process):
    process.stdin.write("\n")
    process.stdin.flush()


def write_chrome(path, zones):
    """Writes (name, start, duration) or (name, start, duration, thread), in microseconds."""
    events = [{"ph": "X", "name": name, "ts": ts, "dur": dur, "pid": 1, "tid": (*rest, 1)[0]}
              for name, ts, dur, *rest in zones]
    path.write_text(json.dumps(events))
    return path
