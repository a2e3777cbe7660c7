"""The package check and the Makefile, on a pretend machine whose PATH holds only mocks."""

import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
TABLE = [line.split() for line in (ROOT / "scripts/packages.txt").read_text().splitlines()
         if line and not line.startswith("#")]
UPDATE = "apt-get update -qq"
INSTALL = "apt-get install -qq --no-install-recommends"


def packages(*groups):
    return [package for group, package, *_ in TABLE if group in groups]


class Machine:
    """Starts as a Debian machine that has every package, with root logged in."""

    def __init__(self, folder):
        self.bin = folder / "bin"
        self.bin.mkdir()
        self.log = folder / "log"
        self.log.touch()
        self.environment = {"PATH": str(self.bin), "HOME": "/home/ada", "PYTHON": "python3"}
        for tool in ("sh", "dirname", "env", "find", "getconf", "make"):
            (self.bin / tool).symlink_to(shutil.which(tool))
        self.provide("id", "echo 0")
        self.mock("apt-get")
        self.mock("sudo", 'exec "$@"')
        self.lack()

    def provide(self, name, script=""):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def mock(self, name, script=""):
        self.provide(name, f"echo \"{name} $*\" >>'{self.log}'\n{script}")

    def remove(self, *names):
        for name in names:
            (self.bin / name).unlink()

    def lack(self, *lacking, status="not-installed"):
        listing = "".join(f" {package}={status if package in lacking else 'installed'} "
                          for _, package, *_ in TABLE)
        self.provide("dpkg-query", f"echo '{listing}'")

    def calls(self):
        return self.log.read_text().splitlines()

    def run(self, *command, stdin=subprocess.DEVNULL):
        return subprocess.run(command, cwd=ROOT, env=self.environment, stdin=stdin, text=True,
                              capture_output=True, timeout=30)

    def need(self, *groups, **options):
        return self.run("sh", "scripts/need-packages.sh", *groups, **options)

    def need_on_terminal(self, *groups, typed):
        keyboard, terminal = pty.openpty()
        try:
            os.write(keyboard, typed.encode())
            return self.need(*groups, stdin=terminal)
        finally:
            os.close(keyboard)
            os.close(terminal)


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_silent_when_nothing_is_lacking(machine):
    result = machine.need_on_terminal("build", "demo", "test", typed="")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert machine.calls() == []


def test_installs_only_what_the_groups_lack(machine):
    machine.lack("cmake", "libchipmunk-dev", "mypy")
    result = machine.need("build", "demo")
    assert result.returncode == 0
    assert result.stderr == "These packages are needed: cmake libchipmunk-dev\n"
    assert machine.calls() == [UPDATE, f"{INSTALL} cmake libchipmunk-dev"]


@pytest.mark.parametrize("status", ["config-files", "half-installed"])
def test_remains_of_a_package_do_not_count(machine, status):
    machine.lack("clang-22", status=status)
    machine.need("heavy")
    assert machine.calls() == [UPDATE, f"{INSTALL} clang-22"]


@pytest.mark.parametrize("group, package, tool", [
    ("bench", "nodejs", "node"),
    ("build", "pkg-config", "pkg-config"),
    ("build", "libzstd-dev", "pkg-config"),
    ("demo", "libchipmunk-dev", "cc"),
    ("test", "python3-xxhash", "python3"),
])
def test_a_copy_from_elsewhere_will_do(machine, group, package, tool):
    machine.lack(package)
    machine.provide(tool)
    assert machine.need(group).stderr == ""
    assert machine.calls() == []


@pytest.mark.parametrize("typed", ["\n", "y\n", "Yes\n"])
def test_asks_on_a_terminal(machine, typed):
    machine.lack("cmake")
    result = machine.need_on_terminal("build", typed=typed)
    assert result.returncode == 0
    assert "[Y/n]" in result.stderr
    assert machine.calls() == [UPDATE, f"{INSTALL} cmake"]


@pytest.mark.parametrize("typed", ["n\n", "what?\n", "\x04"])
def test_installs_nothing_without_a_yes(machine, typed):
    machine.lack("cmake")
    result = machine.need_on_terminal("build", typed=typed)
    assert result.returncode == 1
    assert "apt-get install cmake" in result.stderr
    assert machine.calls() == []


def test_uses_sudo_when_not_root(machine):
    machine.lack("cmake")
    machine.provide("id", "echo 1000")
    assert machine.need("build").returncode == 0
    assert machine.calls() == [
        f"sudo {UPDATE}", UPDATE,
        f"sudo env DEBIAN_FRONTEND=noninteractive {INSTALL} cmake", f"{INSTALL} cmake"]


def test_says_what_to_run_without_sudo(machine):
    machine.lack("cmake")
    machine.provide("id", "echo 1000")
    machine.remove("sudo")
    result = machine.need("build")
    assert result.returncode == 1
    assert "no sudo" in result.stderr and "apt-get install cmake" in result.stderr
    assert machine.calls() == []


@pytest.mark.parametrize("failing, status", [("update", 0), ("install", 1)])
def test_only_a_failed_install_is_fatal(machine, failing, status):
    machine.lack("cmake")
    machine.mock("apt-get", f'[ "$1" != {failing} ]')
    assert machine.need("build").returncode == status
    assert machine.calls() == [UPDATE, f"{INSTALL} cmake"]


def test_other_systems_get_a_list_and_go_on(machine):
    machine.remove("dpkg-query", "apt-get")
    machine.provide("cc")
    machine.provide("pkg-config", '[ "$2" != jansson ]')
    result = machine.need("build")
    assert result.returncode == 0
    assert result.stderr.startswith(
        "These packages are needed: cmake libjansson-dev nodejs npm\n")


@pytest.mark.parametrize("target, groups", [
    ("all", ["build"]),
    ("install", ["build"]),
    ("demo", ["build", "demo"]),
    ("test", ["build", "demo", "test"]),
    ("test-all", ["build", "demo", "test", "heavy"]),
    ("lint", ["build", "demo", "test", "lint"]),
    ("bench", ["build", "bench"]),
])
def test_each_target_first_asks_for_its_own_packages(machine, target, groups):
    # The probe for a file looks at the real disk, so that package stays installed.
    lacking = [package for _, package, probe, _ in TABLE if probe != "file"]
    machine.lack(*lacking)
    machine.mock("apt-get", "exit 100")
    assert machine.run("make", target).returncode != 0
    wanted = " ".join(package for package in packages(*groups) if package in lacking)
    assert machine.calls() == [UPDATE, f"{INSTALL} {wanted}"]


@pytest.mark.parametrize("settings, destination", [
    ([], "/usr/local"),
    (["PREFIX=/opt/my tools"], "/opt/my tools"),
    (["PREFIX=my tools"], f"{ROOT}/my tools"),
    (["PREFIX=~/.local"], "/home/ada/.local"),
    (["PREFIX=/usr", "DESTDIR=stage"], f"{ROOT}/stage/usr"),
])
def test_install_gets_an_absolute_destination(machine, settings, destination):
    machine.provide("cmake", '[ "$1" != --install ] || echo "$DESTDIR$4"')
    assert machine.run("make", "-s", "install", *settings).stdout == destination + "\n"


@pytest.mark.parametrize("settings, flags", [
    ([], []),
    (["WERROR=0"], []),
    (["WERROR=1"], ["-Werror"]),
    (["CI=true", "CFLAGS=-pipe"], ["-pipe", "-Werror"]),
])
def test_warnings_are_errors_on_request(machine, settings, flags):
    machine.provide("cmake", '[ "$1" != --preset ] || echo "$CFLAGS" >&2')
    result = machine.run("make", *settings)
    assert (result.returncode, result.stderr.split()) == (0, flags)
