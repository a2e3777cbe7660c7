"""An installed unhitch, as a user's project finds it."""

import json
import os
import subprocess

import pytest
from conftest import BUILD, ROOT, SANITIZER

pytestmark = pytest.mark.skipif(SANITIZER != "", reason="users do not install a sanitized build")
MACROS = ROOT / "tests/programs/macros.c"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed in one place and then moved, so that nothing may depend on where."""
    folder = tmp_path_factory.mktemp("install")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "moved")


def zones_recorded(prefix, executable, trace):
    command = prefix / "bin/unhitch"
    subprocess.run([command, "record", "-o", trace, "--", executable], check=True)
    return json.loads(subprocess.check_output([command, "info", trace, "--format=json"]))["zones"]


@pytest.mark.parametrize("package, linking", [
    ("unhitch", ""), ("--static unhitch", "-static"),
    ("unhitch-static", ""), ("unhitch-static", "-static-pie")])
def test_pkg_config(prefix, tmp_path, trace, package, linking):
    flags = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", *package.split()], text=True,
        env={**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")})
    subprocess.run(["cc", *linking.split(), MACROS, *flags.split(), "-o", tmp_path / "game"],
                   check=True)
    assert zones_recorded(prefix, tmp_path / "game", trace) == 48


@pytest.mark.parametrize("source, target", [
    ("find_package(unhitch REQUIRED)", "unhitch::unhitch"),
    ("find_package(unhitch REQUIRED)", "unhitch::shared"),
    (f'add_subdirectory("{ROOT}" unhitch)', "unhitch::unhitch"),
], ids=["static", "shared", "from source"])
def test_cmake(prefix, tmp_path, trace, source, target):
    (tmp_path / "CMakeLists.txt").write_text(
        f'cmake_minimum_required(VERSION 4.4)\nproject(game C)\n{source}\n'
        f'add_executable(game "{MACROS}")\ntarget_link_libraries(game {target})\n')
    build = tmp_path / "build"
    subprocess.run(["cmake", "-S", tmp_path, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}"],
                   check=True)
    subprocess.run(["cmake", "--build", build], check=True)
    assert zones_recorded(prefix, build / "game", trace) == 48


def test_recorder_needs_only_libc_and_defines_only_its_own_names(prefix):
    dynamic = subprocess.check_output(["readelf", "-d", prefix / "lib/libunhitch.so"], text=True)
    needed = [line.split("[")[1] for line in dynamic.splitlines() if "NEEDED" in line]
    assert needed and all(name.startswith(("libc.", "libpthread.", "ld-")) for name in needed)
    names = subprocess.check_output(
        ["nm", "-g", "--defined-only", "-j", prefix / "lib/libunhitch.a"], text=True).split()
    assert "uh_counter" in names and all(name.startswith("uh_") for name in names)
