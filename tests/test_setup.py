"""The package check and the Makefile, on a pretend machine whose PATH holds only mocks."""

import os
import pty
import shutil
import subprocess

import pytest
from conftest import ROOT, SANITIZER

pytestmark = pytest.mark.skipif(SANITIZER != "", reason="runs none of the C code")
TABLE = [line.split() for line in (ROOT / "scripts/packages.txt").read_text().splitlines()
         if line and not line.startswith("#")]
UPDATE = "apt-get update -qq"
INSTALL = "apt-get install -qq --no-install-recommends"
# The least version of each, and how it answers.
TOOLCHAIN = {
    "cc": ("16", '--version) echo "cc (GCC) {0}" ;; -dumpversion) echo {0}'),
    "clang": ("22.1.8", '--version) echo "Debian clang version {0}" ;; -dumpversion) echo {0}'),
    "cmake": ("4.4.0", '--version) printf "cmake version {0}\\n\\nSince 2000\\n"'),
    "node": ("26.0.0", "--version) echo v{0}"),
}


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
        for tool in ("sh", "dirname", "env", "find", "getconf", "make", "sed", "sort"):
            (self.bin / tool).symlink_to(shutil.which(tool))
        self.provide("id", "echo 0")
        self.mock("apt-get")
        self.mock("sudo", 'exec "$@"')
        self.lack()
        for tool in TOOLCHAIN:
            self.provide_tool(tool)

    def provide(self, name, script=""):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def provide_tool(self, name, otherwise="exit 1", version=None):
        least, answers = TOOLCHAIN[name]
        self.provide(name, f"case $1 in {answers.format(version or least)} ;; *) {otherwise}; esac")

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
    machine.lack("npm", "libchipmunk-dev", "mypy")
    result = machine.need("build", "demo")
    assert result.returncode == 0
    assert result.stderr == "These packages are needed: npm libchipmunk-dev\n"
    assert machine.calls() == [UPDATE, f"{INSTALL} npm libchipmunk-dev"]


@pytest.mark.parametrize("status", ["config-files", "half-installed"])
def test_remains_of_a_package_do_not_count(machine, status):
    machine.lack("clang-22", status=status)
    machine.need("heavy")
    assert machine.calls() == [UPDATE, f"{INSTALL} clang-22"]


@pytest.mark.parametrize("group, package, tool", [
    ("build", "npm", "npm"),
    ("build", "pkg-config", "pkg-config"),
    ("build", "libzstd-dev", "pkg-config"),
    ("demo", "libchipmunk-dev", "cc"),
    ("test", "python3-xxhash", "python3"),
])
def test_a_copy_from_elsewhere_will_do(machine, group, package, tool):
    machine.lack(package)
    (machine.provide_tool if tool in TOOLCHAIN else machine.provide)(tool, "true")
    assert machine.need(group).stderr == ""
    assert machine.calls() == []


@pytest.mark.parametrize("typed", ["\n", "y\n", "Yes\n"])
def test_asks_on_a_terminal(machine, typed):
    machine.lack("npm")
    result = machine.need_on_terminal("build", typed=typed)
    assert result.returncode == 0
    assert "[Y/n]" in result.stderr
    assert machine.calls() == [UPDATE, f"{INSTALL} npm"]


@pytest.mark.parametrize("typed", ["n\n", "what?\n", "\x04"])
def test_installs_nothing_without_a_yes(machine, typed):
    machine.lack("npm")
    result = machine.need_on_terminal("build", typed=typed)
    assert result.returncode == 1
    assert "apt-get install npm" in result.stderr
    assert machine.calls() == []


def test_uses_sudo_when_not_root(machine):
    machine.lack("npm")
    machine.provide("id", "echo 1000")
    assert machine.need("build").returncode == 0
    assert machine.calls() == [
        f"sudo {UPDATE}", UPDATE,
        f"sudo env DEBIAN_FRONTEND=noninteractive {INSTALL} npm", f"{INSTALL} npm"]


def test_says_what_to_run_without_sudo(machine):
    machine.lack("npm")
    machine.provide("id", "echo 1000")
    machine.remove("sudo")
    result = machine.need("build")
    assert result.returncode == 1
    assert "no sudo" in result.stderr and "apt-get install npm" in result.stderr
    assert machine.calls() == []


@pytest.mark.parametrize("failing, status", [("update", 0), ("install", 1)])
def test_only_a_failed_install_is_fatal(machine, failing, status):
    machine.lack("npm")
    machine.mock("apt-get", f'[ "$1" != {failing} ]')
    assert machine.need("build").returncode == status
    assert machine.calls() == [UPDATE, f"{INSTALL} npm"]


def test_other_systems_get_a_list_and_go_on(machine):
    machine.remove("dpkg-query", "apt-get")
    machine.provide_tool("cc", "true")
    machine.provide("pkg-config", '[ "$2" != jansson ]')
    result = machine.need("build")
    assert result.returncode == 0
    assert result.stderr.startswith(
        "These packages are needed: libjansson-dev npm\n")


@pytest.mark.parametrize("tool, version, needed", [
    ("cc", "12", "GCC 16"), ("cc", "9.4.0", "GCC 16"), ("clang", "14.0.6", "Clang 22"),
    ("cmake", "3.25.1", "CMake 4.4"), ("cmake", "4.3.9", "CMake 4.4"),
    ("node", "18.20.4", "Node.js 26"),
])
def test_an_old_tool_is_named_and_nothing_is_installed(machine, tool, version, needed):
    machine.lack("libzstd-dev")
    machine.provide_tool(tool, version=version)
    machine.environment["CC"] = "clang" if tool == "clang" else ""
    result = machine.need("build")
    assert result.returncode == 1
    assert result.stderr.startswith(
        f"{needed} or later is needed, and {machine.bin / tool} is {version}.\nNothing was")
    assert machine.calls() == []


def test_all_missing_tools_are_named_at_once(machine):
    machine.remove("cc", "cmake", "node")
    result = machine.need("build")
    assert result.returncode == 1
    assert result.stderr.splitlines()[:3] == [
        f"{needed} or later is needed, and {tool} is missing or does not run."
        for needed, tool in [("GCC 16", "cc"), ("CMake 4.4", "cmake"), ("Node.js 26", "node")]]
    assert machine.calls() == []


@pytest.mark.parametrize("tool, version", [
    ("cc", "16.2.0"), ("cc", "100"), ("cmake", "4.10.0"), ("cmake", "5.0.0-rc1"),
    ("node", "27.1.0"),
])
def test_later_tools_will_do(machine, tool, version):
    machine.provide_tool(tool, version=version)
    result = machine.need("build")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("compiler", ["clang", "env clang"])
def test_the_chosen_compiler_is_the_one_checked(machine, compiler):
    machine.provide_tool("cc", version="12")
    machine.environment["CC"] = compiler
    result = machine.need("build")
    assert (result.returncode, result.stderr) == (0, "")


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
    machine.provide_tool("cmake", '[ "$1" != --install ] || echo "$DESTDIR$4"')
    assert machine.run("make", "-s", "install", *settings).stdout == destination + "\n"


@pytest.mark.parametrize("settings, flags", [
    ([], []),
    (["WERROR=0"], []),
    (["WERROR=1"], ["-Werror"]),
    (["CI=true", "CFLAGS=-pipe"], ["-pipe", "-Werror"]),
])
def test_warnings_are_errors_on_request(machine, settings, flags):
    machine.provide_tool("cmake", '[ "$1" != --preset ] || echo "$CFLAGS" >&2')
    result = machine.run("make", *settings)
    assert (result.returncode, result.stderr.split()) == (0, flags)
