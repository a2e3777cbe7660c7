"""Fixtures for the end-to-end tests: the command, and a compiler for programs to record."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
