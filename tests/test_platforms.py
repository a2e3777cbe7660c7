"""The recorder on arm64 Linux, under QEMU, and on Windows, under Wine. Their traces open here."""

import json
import os
import shutil
import socket
import subprocess
import time
from datetime import datetime

import pytest
from conftest import ROOT, WARNINGS
from test_recorder import HEAVY, MACRO_COUNTS, counts

pytestmark = [
    pytest.mark.skipif(not HEAVY, reason="needs cross compilers and emulators"),
    pytest.mark.xdist_group("platforms"),  # so that each library is built once
]

PROGRAMS = ROOT / "tests/programs"
WINE_LIBRARIES = "/usr/lib/x86_64-linux-gnu/wine/x86_64-windows"


class Platform:
    """The recorder as it is installed for another machine, and a way to run programs of that."""

    def __init__(self, folder, compiler, options, runner, environment):
        self.folder = folder
        self.compiler = [compiler, "-O2", *WARNINGS, f"-I{folder / 'include'}"]
        self.runner = shutil.which(runner)
        self.environment = environment
        build = folder / "build"
        for command in [["-S", ROOT, "-B", build, "-DUNHITCH_TOOLS=OFF", "-DCMAKE_C_FLAGS=-Werror",
                         "-DCMAKE_BUILD_TYPE=Release", *options],
                        ["--build", build, "--parallel", str(os.cpu_count())],
                        ["--install", build, "--prefix", folder]]:
            subprocess.run(["cmake", *command], check=True)
        (folder / "bin").mkdir(exist_ok=True)

    def build(self, source, name, *flags):
        path = self.folder / "bin" / name
        subprocess.run([*self.compiler, PROGRAMS / source, f"-L{self.folder / 'lib'}", *flags,
                        "-o", path], check=True)
        return path

    def command(self, program, *arguments):
        return [self.runner, self.folder / "bin" / program, *arguments]

    def run(self, program, *arguments, cwd=None, **variables):
        done = subprocess.run(self.command(program, *arguments), capture_output=True, text=True,
                              timeout=60, cwd=cwd, env=self.variables(**variables))
        assert done.returncode == 0, done.stderr
        return done

    def record(self, trace, *command, **variables):
        return self.run(*command, cwd=trace.parent, UNHITCH_OUTPUT=trace.name, **variables)

    def variables(self, **variables):
        return {**self.environment, **variables}


@pytest.fixture(scope="module")
def arm64(tmp_path_factory):
    compiler = "aarch64-linux-gnu-gcc"
    platform = Platform(tmp_path_factory.mktemp("arm64"), compiler,
                        [f"-DCMAKE_C_COMPILER={compiler}"], "qemu-aarch64", {})
    for name in ["macros", "portable"]:
        platform.build(f"{name}.c", f"{name}.exe", "-D_GNU_SOURCE", "-static", "-lunhitch")
    return platform


def make_wine_prefix(prefix):
    """One of Wine's own making takes 700 MB and 13 s, starts services and may fetch add-ons."""
    (prefix / "drive_c/windows").mkdir(parents=True)
    (prefix / "drive_c/windows/system32").symlink_to(WINE_LIBRARIES)
    (prefix / "dosdevices").mkdir()
    (prefix / "dosdevices/c:").symlink_to("../drive_c")
    (prefix / "dosdevices/z:").symlink_to("/")
    (prefix / ".update-timestamp").write_text("disable\n")


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("windows")
    make_wine_prefix(folder / "prefix")
    environment = {"WINEPREFIX": str(folder / "prefix"), "WINEDEBUG": "-all", "LC_ALL": "C.UTF-8",
                   "HOME": str(folder), "TMPDIR": str(folder), "PATH": os.environ["PATH"],
                   "WINEDLLOVERRIDES": "wineboot.exe,winedbg.exe="}
    platform = Platform(folder, "x86_64-w64-mingw32-gcc",
                        ["--toolchain", ROOT / "cmake/mingw-w64.cmake"], "wine", environment)
    static = ["-lunhitch", "-lws2_32"]
    platform.build("macros.c", "macros.exe", *static)
    platform.build("portable.c", "portable.exe", *static)
    platform.build("host_windows.c", "static.exe", *static)
    platform.build("host_windows.c", "shared.exe", "-DUNHITCH_DLL", "-lunhitch_dll")
    platform.build("host_windows.c", "bare.exe", "-DUNHITCH_DISABLE")
    shutil.copy(platform.build("plugin_windows.c", "first.dll", "-shared", *static),
                folder / "bin/second.dll")
    # It stays between programs, but not for long if the tests are killed.
    subprocess.run(["wineserver", "--persistent=60"], env=environment, check=True)
    yield platform
    subprocess.run(["wineserver", "--kill"], env=environment)
    subprocess.run(["wineserver", "--wait"], env=environment, check=True)


@pytest.fixture(params=["arm64", "windows"])
def platform(request):
    return request.getfixturevalue(request.param)


def whole(unhitch, trace):
    """The counts of a trace that must be finished, and lack nothing."""
    info = unhitch.json("info", trace)
    assert (info["complete"], info["lost_events"], info["anomalies"]) == (True, 0, 0)
    return counts(unhitch, trace)


def tracks(unhitch, trace):
    return [(track["kind"], track["name"]) for track in unhitch.json("info", trace)["tracks"]]


@pytest.fixture
def attach(unhitch, start, trace):
    """Starts a program that listens with a token, and records it until it ends."""

    def run(platform, program):
        token = {"UNHITCH_TOKEN": "sésame"}
        process = start(*platform.command(program, "served"),
                        env=platform.variables(UNHITCH_LISTEN="0", **token))
        port = process.stdout.readline().strip()
        wrong = unhitch("attach", port, "-o", trace, status=2,
                        env={**os.environ, "UNHITCH_TOKEN": "other"})
        assert "the token is wrong" in wrong.stderr
        unhitch("attach", port, "-o", trace, env={**os.environ, **token})
        assert process.wait(60) == 0, process.stderr.read()

    return run


# ---- Alike on both ----


@pytest.mark.parametrize("clock", ["", "os"])
def test_every_macro(unhitch, platform, trace, clock):
    platform.record(trace, "macros.exe", UNHITCH_CLOCK=clock)
    assert counts(unhitch, trace) == MACRO_COUNTS
    assert unhitch.json("info", trace)["complete"]


@pytest.mark.parametrize("clock", ["", "os"])
def test_times_agree_with_this_machines(unhitch, platform, trace, clock):
    before = time.time()
    platform.record(trace, "portable.exe", "timed", UNHITCH_CLOCK=clock)
    after = time.time()
    assert 0.049 < unhitch.timers(trace)["nap"]["incl_total_ns"] / 1e9 < after - before
    started = datetime.fromisoformat(unhitch.json("info", trace)["started"])
    assert before < started.timestamp() < after


def test_threads_that_outrun_the_drain_lose_nothing(unhitch, platform, trace):
    platform.record(trace, "portable.exe", "flood")
    assert whole(unhitch, trace)["work"] == 2_000_000


def test_threads_end_with_the_names_that_the_os_has(unhitch, platform, trace):
    platform.record(trace, "portable.exe", "short_lives")
    assert whole(unhitch, trace) == {"work": 150}
    assert tracks(unhitch, trace) == [("thread", "löser")] * 50


def test_a_fiber_takes_its_zones_to_another_thread(unhitch, platform, trace):
    platform.record(trace, "portable.exe", "fibers")
    assert whole(unhitch, trace) == {"job": 1, "work": 2}
    assert ("fiber", "wanderer") in tracks(unhitch, trace)
    nodes = unhitch.json("tree", trace)["nodes"]
    assert [(n["path"], n["count"]) for n in nodes] == [(["job"], 1), (["job", "work"], 2)]


def test_zones_before_and_after_main(unhitch, platform, trace):
    platform.record(trace, "portable.exe", "little", AROUND_MAIN="1")
    assert whole(unhitch, trace) == {"before main": 1, "work": 10, "after main": 1}


def test_a_prepared_thread(unhitch, platform, trace):
    platform.record(trace, "portable.exe", "prepared")
    assert whole(unhitch, trace) == {"work": 1000}


def test_figures_and_the_log(platform, tmp_path):
    done = platform.run("portable.exe", "figures", cwd=tmp_path)
    assert done.stdout.splitlines() == ["loop größer 1", "loop tick 20", "loop work 100"]
    assert "größer" in done.stderr
    events = json.loads((tmp_path / "log.json").read_text())
    assert [event["name"] for event in events].count("größer") == 1


def test_paths_are_utf8_and_no_trace_is_replaced(unhitch, platform, tmp_path):
    folder = tmp_path / "спур.d"
    folder.mkdir()
    platform.run("portable.exe", "restarts", cwd=tmp_path)
    assert {path.name: whole(unhitch, path)["work"] for path in folder.iterdir()} == {
        "läuft": 1, "läuft-2": 2, "läuft-3": 3}


def test_refusals_name_their_cause(platform, tmp_path):
    (tmp_path / "folder").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        lines = platform.run("portable.exe", "refusals", cwd=tmp_path, TAKEN=port).stdout
    missing, folder, in_use = lines.splitlines()
    assert missing.endswith("x: No such file or directory")
    assert folder.endswith("folder: Is a directory")
    assert port in in_use and "in use" in in_use


def test_attach(unhitch, platform, attach, trace):
    attach(platform, "portable.exe")
    assert whole(unhitch, trace) == {"work": 100000}


# ---- arm64 ----


def test_arm64_inlines_its_counter(arm64):
    code = subprocess.check_output([*arm64.compiler, PROGRAMS / "macros.c", "-S", "-o-"], text=True)
    assert "cntvct_el0" in code


# ---- Windows ----


def test_drive_letters_backslashes_and_long_paths(unhitch, windows, tmp_path):
    folder = tmp_path.joinpath(*["日本語" + "x" * 100] * 3)
    folder.mkdir(parents=True)
    path = "Z:" + str(folder / "🐢.unhitch").replace("/", "\\")
    windows.run("portable.exe", "little", UNHITCH_OUTPUT=path)
    assert whole(unhitch, folder / "🐢.unhitch") == {"work": 10}


def test_trouble_with_the_environments_path_goes_to_standard_error(windows, tmp_path):
    for path, cause in [("Q:\\x", "No such file"), ("a?b", "Invalid"), ("x" * 9000, "too long")]:
        done = windows.run("portable.exe", "little", cwd=tmp_path, UNHITCH_OUTPUT=path)
        assert done.stderr.startswith("unhitch: cannot create") and cause in done.stderr
    assert not windows.run("portable.exe", "little", cwd=tmp_path, UNHITCH_OUTPUT="NUL").stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("host", ["static.exe", "shared.exe", "bare.exe"])
def test_copies_in_a_program_and_its_plugins_share_one_trace(unhitch, windows, trace, host):
    windows.record(trace, host, "plugins")
    own = {} if host == "bare.exe" else {"host": 1}
    assert whole(unhitch, trace) == {"attach": 3, "plugin": 3, "work": 111, **own}
    assert list(trace.parent.iterdir()) == [trace]
    assert len(tracks(unhitch, trace)) == 1


def test_a_plugin_that_records_nothing_can_be_unloaded(windows):
    windows.run("bare.exe", "idle_plugin")


def test_a_recording_can_start_and_stop_under_the_loader_lock(unhitch, windows, trace):
    windows.run("bare.exe", "busy_plugin", cwd=trace.parent, OUTPUT_IN_DLLMAIN=trace.name)
    assert whole(unhitch, trace) == {"attach": 1}


@pytest.mark.parametrize("host", ["shared.exe", "bare.exe"])
def test_a_dll_finishes_its_trace_however_busy_it_is_at_exit(unhitch, windows, trace, host):
    windows.record(trace, host, "busy_plugin")
    assert whole(unhitch, trace)["work"] == 1_000_000


# Unlike Windows, Wine 8 tells an executable nothing when another thread ends the process.
@pytest.mark.parametrize("command", ["static.exe abrupt", "shared.exe abrupt",
                                     "shared.exe abrupt_elsewhere", "bare.exe abrupt_elsewhere"])
def test_exit_process_finishes_the_trace(unhitch, windows, tmp_path, command):
    """Unless it kills the worker in a turn, which few runs meet. That trace must still open."""
    for attempt in range(10):
        trace = tmp_path / f"{attempt}.unhitch"
        windows.record(trace, *command.split())
        if unhitch.json("info", trace)["complete"]:
            break
    assert whole(unhitch, trace) == {"attach": 1, "plugin": 1, "work": 5}


def test_exit_process_in_the_middle_of_a_turn_leaves_a_trace_that_opens(unhitch, windows, tmp_path):
    for attempt in range(8):
        trace = tmp_path / f"{attempt}.unhitch"
        windows.record(trace, "shared.exe", "abrupt_and_busy", UNHITCH_LOG="console")
        info = unhitch.json("info", trace)
        assert info["zones"] == 1_000_002 or not info["complete"]


def test_what_was_flushed_outlasts_a_kill(unhitch, windows, trace):
    windows.record(trace, "static.exe", "killed")
    assert counts(unhitch, trace) == {"work": 7}
    assert not unhitch.json("info", trace)["complete"]


@pytest.mark.parametrize("host", ["static.exe", "shared.exe"])
def test_the_process_ends_with_the_programs_last_thread(unhitch, windows, trace, host):
    windows.record(trace, host, "last_thread")
    assert whole(unhitch, trace) == {"work": 2}


@pytest.mark.parametrize("host, zones, lost", [("static.exe", 2, 0), ("shared.exe", 1, 2)])
def test_zones_at_a_threads_end_are_recorded_or_counted(unhitch, windows, trace, host, zones, lost):
    windows.record(trace, host, "thread_end")
    info = unhitch.json("info", trace)
    assert (info["zones"], info["lost_events"]) == (zones, lost)


def test_zones_keep_the_last_error(unhitch, windows, trace):
    windows.record(trace, "static.exe", "last_error")
    assert whole(unhitch, trace) == {"work": 100000}


def test_the_dll_listens_once_it_is_loaded_and_children_inherit_nothing(unhitch, windows, attach,
                                                                        trace):
    attach(windows, "shared.exe")
    assert whole(unhitch, trace) == {"work": 1000}


@pytest.mark.parametrize("target", ["unhitch", "shared"])
def test_cmake_package_for_windows(unhitch, windows, tmp_path, trace, target):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 4.4)
        project(game C)
        find_package(unhitch REQUIRED)
        add_executable({target} {PROGRAMS / "macros.c"})
        target_link_libraries({target} unhitch::{target})""")
    subprocess.run(["cmake", "-S", tmp_path, "-B", tmp_path / "build", "--toolchain",
                    ROOT / "cmake/mingw-w64.cmake", f"-DCMAKE_PREFIX_PATH={windows.folder}"],
                   check=True)
    subprocess.run(["cmake", "--build", tmp_path / "build"], check=True)
    shutil.copy(tmp_path / f"build/{target}.exe", windows.folder / "bin/game.exe")
    windows.record(trace, "game.exe")
    assert counts(unhitch, trace) == MACRO_COUNTS


def test_the_branches_for_msvc_build_and_run(unhitch, windows, tmp_path, trace):
    """Clang stands in for it, with Microsoft's extensions and without GNU's."""
    clang = ["clang-22", "--target=x86_64-w64-mingw32", "-fms-extensions", "-std=c17", *WARNINGS,
             "-Wpedantic", "-Wgnu", "-Wvla", "-Wno-language-extension-token", "-Wno-#warnings",
             "-DWIN32_LEAN_AND_MEAN", f"-I{ROOT / 'src'}", f"-I{ROOT / 'include'}", "-c",
             "-include", PROGRAMS / "like_msvc.h"]
    sources = [path for folder in ["format", "writer", "drain", "recorder"]
               for path in (ROOT / "src" / folder).rglob("*.c") if not path.stem.endswith("_linux")]
    with_api = [path for path in sources if path.stem.endswith(("_windows", "net", "cpu"))]
    subprocess.run([*clang, "-DWITH_WINDOWS_API", *with_api], cwd=tmp_path, check=True)
    subprocess.run([*clang, *set(sources) - set(with_api)], cwd=tmp_path, check=True)
    objects = list(tmp_path.glob("*.o"))
    assert len(objects) == len(sources)
    windows.build("host_windows.c", "msvc.exe", *objects, "-lws2_32")
    windows.record(trace, "msvc.exe", "plugins")
    assert whole(unhitch, trace) == {"attach": 3, "plugin": 3, "work": 111, "host": 1}
