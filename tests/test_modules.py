"""Programs of several translation units, and plugins with recorders of their own."""

import os
import shutil
import subprocess
from collections import Counter

import pytest
from conftest import BUILD, ROOT, SANITIZER, SANITIZER_FLAGS, WARNINGS
from trace_reader import Trace

RECORDER = [BUILD / "libunhitch.a", "-pthread"]
SHARED_PATHS = [("first",), ("first", "second"), ("first", "second", "shared"),
                *(("first", "second", "shared", leaf) for leaf in ("lambda", "wheel", "arm"))]
COMPILERS = ["g++", "clang++-22"] if os.environ.get("UNHITCH_HEAVY") == "1" else ["g++"]
unloads = pytest.mark.skipif(SANITIZER != "", reason="sanitizers lose track of unloaded code")


def build(output, *arguments, compiler="g++"):
    subprocess.run([compiler, "-std=c++11", *WARNINGS, "-Wshadow", "-Wpedantic", *arguments,
                    "-o", output], check=True)
    return output


def compile_unit(folder, unit, *flags, compiler="g++"):
    return build(folder / f"{unit}.o", "-c", "-fPIC", f"-DUNIT={unit}", *flags,
                 f"-I{ROOT / 'include'}", ROOT / "tests/programs/units.cpp", compiler=compiler)


@pytest.fixture(scope="module")
def units(tmp_path_factory):
    folder = tmp_path_factory.mktemp("units")
    return [compile_unit(folder, unit, "-O2", *SANITIZER_FLAGS) for unit in (0, 1)]


def paths(*traces):
    return Counter(zone.path for trace in traces for zone in Trace(trace).zones)


def expected_paths(runs_of_0, runs_of_1):
    return {("only in 1",): runs_of_1, **dict.fromkeys(SHARED_PATHS, runs_of_0 + runs_of_1)}


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_inline_functions_keep_their_names(unhitch, tmp_path, trace, compiler, optimisation):
    objects = [compile_unit(tmp_path, unit, optimisation, compiler=compiler) for unit in (0, 1)]
    unhitch("record", "-o", trace, "--",
            build(tmp_path / "game", *SANITIZER_FLAGS, *objects, *RECORDER))
    assert paths(trace) == expected_paths(1, 1)
    assert [Trace(trace).counter(name) for name in ("jobs", "mode", "bits")] == [
        [3, 3], [1, 1], [5, 5]]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_disabled_macros_take_the_same_types(tmp_path, compiler):
    unit = compile_unit(tmp_path, 1, "-DUNHITCH_DISABLE", compiler=compiler)
    assert "uh_" not in subprocess.check_output(["nm", unit], text=True)


@unloads
@pytest.mark.parametrize("way", ["record", "output"])
@pytest.mark.parametrize("host_flags, plugin_flags", [
    ([], []), (["-rdynamic"], []), (["-rdynamic"], ["-Wl,-Bsymbolic-functions"])],
    ids=["apart", "exported", "half bound"])
def test_reloaded_plugin_has_right_names_and_leaves_nothing(
        unhitch, units, tmp_path, trace, way, host_flags, plugin_flags):
    plugin = build(tmp_path / "plugin.so", "-shared", units[1], *RECORDER, *plugin_flags)
    command = [build(tmp_path / "host", units[0], *RECORDER, *host_flags), *[plugin] * 3]
    if way == "record":
        maps = unhitch("record", "-o", trace, "--", *command).stdout
    else:
        maps = subprocess.check_output(command, env={"UNHITCH_OUTPUT": trace}, text=True)
    traces = list(tmp_path.glob("*.unhitch"))
    assert paths(*traces) == expected_paths(4, 3)
    assert sum(len(Trace(path).definitions["process"]) for path in traces) == 1
    assert "plugin.so" not in maps and maps.count(" rw-s ") == 1


@unloads
def test_a_dozen_plugins_fit_in_static_thread_storage(unhitch, units, tmp_path, trace):
    plugin = build(tmp_path / "plugin.so", "-shared", units[1], *RECORDER)
    kept = [f"+{shutil.copy(plugin, tmp_path / f'{number}.so')}" for number in range(12)]
    unhitch("record", "-o", trace, "--", build(tmp_path / "host", units[0], *RECORDER), *kept)
    assert paths(trace) == expected_paths(13, 12)


@unloads
@pytest.mark.parametrize("way", ["record", "output"])
@pytest.mark.parametrize("count", [1, 3])
def test_plugins_of_a_host_without_the_recorder_share_one(unhitch, units, tmp_path, trace, way,
                                                          count):
    plugin = build(tmp_path / "plugin.so", "-shared", units[1], *RECORDER, "-Wl,--gc-sections")
    subprocess.run(["cc", ROOT / "tests/programs/bare_host.c", "-o", tmp_path / "host"], check=True)
    command = [tmp_path / "host",
               *(f"-{shutil.copy(plugin, tmp_path / f'copy{number}.so')}"
                 for number in range(count))]
    if way == "record":
        maps = unhitch("record", "-o", trace, "--", *command).stdout
    else:
        maps = subprocess.check_output(command, env={"UNHITCH_OUTPUT": trace}, text=True)
    assert paths(trace) == expected_paths(0, count)
    assert len(Trace(trace).tracks) == 1
    # The first must stay if others have come to rely on it.
    assert [f"copy{number}.so" in maps for number in range(3)] == [count > 1, False, False]
    assert maps.count(" rw-s ") == (count > 1)
