"""`record --memory`, on programs that know nothing of unhitch."""

import ctypes.util
import math
import os
import re
import shutil
import struct
import subprocess
import time
from collections import Counter

import pytest
from conftest import BUILD, ROOT, SANITIZER, resume
from memory_reader import memory_events
from trace_reader import STACKS, Cursor, Trace, read_blocks

pytestmark = pytest.mark.skipif(SANITIZER != "", reason="a sanitizer has its own malloc")
SOURCES = ROOT / "tests/programs/unchanged"
STRAY_FREE, UNSEEN_ALLOCATION = 12, 13
ALLOCATORS = ["c", "jemalloc", "tcmalloc_minimal"]


def build(source, output, *flags, compiler=None):
    subprocess.run([compiler or ("c++" if source.endswith(".cpp") else "cc"), "-O2", "-g",
                    "-D_GNU_SOURCE", "-Wl,--build-id", SOURCES / source, *flags, "-o", output],
                   check=True)
    return output


@pytest.fixture(scope="module")
def allocator(tmp_path_factory):
    return build("allocator.c", tmp_path_factory.mktemp("unchanged") / "allocator")


class Run:
    """A recording, in which nothing may be lost."""

    def __init__(self, unhitch, trace, *command, options=("--memory=exact",), **settings):
        done = unhitch("record", "--force", "-o", trace, *options, "--", *command, **settings)
        self.output, self.remarks = done.stdout, done.stderr
        self.trace = Trace(trace)
        self.events = memory_events(self.trace)
        self.tallies = Counter()
        for tally in self.trace.definitions["tally"]:
            self.tallies[tally["kind"]] += tally["amount"]
        assert not self.trace.definitions["gap"]

    def made_in(self, function):
        return [e for e in self.events if e.stack[-1][0] == function]

    def story(self, function):
        """Each size, after a plus or, for a free, a minus."""
        return [f"{'+' if e.kind == 'allocate' else '-'}{e.size}" for e in self.made_in(function)]

    def stack_of(self, size):
        return next(e.stack for e in self.made_in("inlined") if e.size == size)

    def adds_up(self):
        return not any(self.tallies[kind] for kind in range(STRAY_FREE, STRAY_FREE + 3))


@pytest.fixture
def record(unhitch, trace):
    return lambda *command, **settings: Run(unhitch, trace, *command, **settings)


def preloading(name):
    library = ctypes.util.find_library(name) or pytest.skip(f"lib{name} is not installed")
    return {**os.environ, "LD_PRELOAD": library}


def pairs(*sizes):
    return [f"{sign}{size}" for size in sizes for sign in "+-"]


def functions(stack):
    return [function for function, _, _ in stack]


def place_of(function):
    """The frame that a comment in the source marks."""
    lines = (SOURCES / "allocator.c").read_text().splitlines()
    line = next(i for i, text in enumerate(lines, 1) if f"/* in {function} */" in text)
    return function, str(SOURCES / "allocator.c"), line


# ---- Exact figures ----

@pytest.mark.parametrize("library", ALLOCATORS)
def test_each_call_of_the_family_counts_once(record, allocator, library):
    run = record(allocator, "family", env=preloading(library))
    assert run.story("family") == pairs(1, 0, 15, 128, 7, 8, 9, 100, 50, 1000000) + ["+11"]
    assert run.adds_up()


def test_threads_resize_and_free_each_others_blocks(record, allocator):
    run = record(allocator, "trading")
    expected = [sum(map(int, run.output.split()[column::2])) for column in (0, 1)]
    for kind in "allocate", "free":
        sizes = [e.size for e in run.made_in("trade") if e.kind == kind]
        assert [len(sizes), sum(sizes)] == expected
    assert run.adds_up()


def test_threads_that_allocate_as_they_end_leave_no_block_behind(record, allocator):
    assert record(allocator, "passing").story("linger") == pairs(33) * 4 * 5000


def test_a_free_with_no_allocation_is_counted(record, allocator):
    run = record(allocator, "stray")
    assert run.story("stray") == ["+20"] and run.tallies[STRAY_FREE] == 1


EVERY_NEW = [1, 2, 3, 4, 5, 6, 64, 128, 192, 256, 320, 384]
USE_ALL = "void game::use_all<int>(int)"


@pytest.mark.parametrize("library", ALLOCATORS)
def test_each_new_counts_once_even_after_one_has_thrown(record, tmp_path, library):
    run = record(build("operators.cpp", tmp_path / "game"), env=preloading(library))
    assert run.story(USE_ALL) == pairs(*EVERY_NEW) and run.adds_up()


def test_new_in_a_plugin_of_a_c_program(record, allocator, tmp_path):
    plugin = build("operators.cpp", tmp_path / "plugin.so", "-shared", "-fPIC")
    run = record(allocator, "plugins", plugin)
    assert run.story(USE_ALL) == pairs(*EVERY_NEW) and run.adds_up()


def test_a_programs_own_new_stays_under_the_other_forms(record, tmp_path):
    run = record(build("operators.cpp", tmp_path / "game", "-DREPLACES"))
    sizes = [e.size for e in run.events if e.kind == "free" and USE_ALL in functions(e.stack)]
    assert sizes == [size + 16 * (size < 64) for size in EVERY_NEW] and run.adds_up()


def test_zones_take_the_place_of_stacks(record, program):
    run = record(program("zoned_malloc.c"), options=["--memory=zones"],
                 env={**os.environ, "UNHITCH_LOG": "console"})
    assert not any(e.stack for e in run.events) and run.adds_up()
    assert Counter((e.kind, e.zones, e.size) for e in run.events) == {
        ("allocate", ("frame", "load"), 100): 50, ("free", ("frame", "load"), 100): 50,
        ("allocate", ("frame",), 7): 50}


@pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind is not installed")
@pytest.mark.parametrize("command", [
    ["sed", "-nE", r"s/(\w+) (\w+)$/\2/p", ROOT / "LICENSE"],
    ["readelf", "--wide", "--all", "/bin/sh"]], ids=["sed", "readelf"])
def test_real_programs_agree_with_valgrind(record, command):
    said = subprocess.run(["valgrind", "--run-libc-freeres=no", *command], capture_output=True,
                          text=True, check=True).stderr.replace(",", "")
    totals = re.search(r"usage: (\d+) allocs (\d+) frees (\d+) bytes", said).groups()
    events = record(*command).events
    sizes = [e.size for e in events if e.kind == "allocate"]
    assert (len(sizes), len(events) - len(sizes), sum(sizes)) == tuple(map(int, totals))


# ---- Sampling ----

def test_samples_lie_within_their_error(record, allocator):
    run = record(allocator, "mixture", options=["--memory", "--memory-interval=4KiB"])
    for site, true_bytes in {"tiny": 8e6, "medium": 10e6, "leaky": 5e6, "growing": 10.5e6}.items():
        samples = Counter()
        for event in run.made_in(site):
            samples[event.kind] += event.samples
        # Six standard errors, which chance passes twice in a billion times.
        assert abs(samples["allocate"] * 4096 - true_bytes) < 6 * math.sqrt(true_bytes * 4096)
        assert samples["free"] == (0 if site == "leaky" else samples["allocate"])
    assert [(e.size, e.samples) for e in run.made_in("large")] == [(4096, 0)] * 1000
    assert run.adds_up()


def test_each_sampled_block_is_freed_on_whichever_thread(record, allocator):
    run = record(allocator, "trading", options=["--memory-interval=1k", "--memory=sampled"])
    kinds = Counter(e.kind for e in run.made_in("trade"))
    assert 10000 < kinds["allocate"] == kinds["free"] < 20000 and run.adds_up()


# ---- Stacks ----

@pytest.mark.parametrize("compiler, flags", [
    ("cc", ""), ("cc", "-O0 -no-pie -gdwarf-4"), ("cc", "-fno-omit-frame-pointer -gz"),
    ("clang-22", "-std=gnu23 -fno-optimize-sibling-calls")])
def test_stacks_of_every_shape(record, tmp_path, compiler, flags):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    run = record(build("allocator.c", tmp_path / "a game", *flags.split(), compiler=compiler),
                 "stacks")
    assert run.stack_of(1)[-3:] == tuple(map(place_of, ["stacks", "leaf", "inlined"]))
    start = functions(run.stack_of(1))[:-2]
    assert (start[0], start[-2:]) == ("_start", ["main", "stacks"])
    calls = {size: functions(run.stack_of(size))[:-2] for size in range(2, 8)}
    assert calls[2] == calls[3] == start + ["roomy"]
    assert calls[4] == start + ["realigned", "roomy"]
    assert calls[5] == ["(outer calls)"] + ["recurse"] * 127
    assert calls[6][:len(start)] == start and calls[6][-1] == "on_signal"
    assert calls[7][-1] == "on_fiber" and "stacks" not in calls[7]


def test_debug_information_in_a_file_of_its_own_or_nowhere(record, allocator, tmp_path):
    game, debug = tmp_path / "game", tmp_path / "game.debug"
    subprocess.run(["objcopy", "--only-keep-debug", allocator, debug], check=True)
    subprocess.run(["objcopy", "-S", f"--add-gnu-debuglink={debug}", allocator, game], check=True)
    assert record(game, "stacks").stack_of(1)[-1] == place_of("inlined")

    # That of another build is worse than none.
    build("allocator.c", debug, "-O0")
    stack = next(e.stack for e in record(game, "stacks").events if e.size == 1)
    module, offset = stack[-1][0].split("+")
    said = subprocess.check_output(["addr2line", "-e", allocator, offset], text=True)
    assert module == "game" and said.split()[0] == "{1}:{2}".format(*place_of("inlined"))


def test_a_library_in_the_place_of_one_that_was_unloaded(record, allocator, tmp_path):
    for name, room in ("first", 200), ("other", 4000):
        build("plugin.c", tmp_path / f"{name}.so", "-shared", "-fPIC", f"-DNAME={name}",
              f"-DROOM={room}")
    run = record(allocator, "plugins", *["./first.so", "./other.so"] * 2, cwd=tmp_path)
    assert len(set(run.output.split())) < 4, "the loader used no address twice"
    assert run.story("first") == pairs(200, 200) and run.story("other") == pairs(4000, 4000)
    for event in run.made_in("first") + run.made_in("other"):
        assert functions(event.stack)[-4:-1] == ["main", "plugins", "enter"]


def test_a_library_that_starts_before_the_interposer_and_ends_after_it(record, tmp_path):
    library = build("plugin.c", tmp_path / "libfirst.so", "-shared", "-fPIC")
    game = tmp_path / "game"
    (tmp_path / "main.c").write_text("void enter(void); int main(void) { enter(); }")
    subprocess.run(["cc", tmp_path / "main.c", library, "-o", game], check=True)
    run = record(game, timeout=20)
    assert run.story("first") == pairs(200) and run.adds_up()
    assert {e.kind for e in run.events if "arrive" in functions(e.stack)} == {"allocate", "free"}


def test_fork_exec_and_sudden_death(record, allocator):
    run = record(allocator, "forking")
    tracks = {e.size: e.track for e in run.made_in("inlined")}
    assert tracks[1] == tracks[4] and len(set(tracks.values())) == 3
    assert [functions(run.stack_of(size))[-3] for size in (1, 2, 3, 4)] == [
        "forking", "forking", "crashing", "forking"]
    assert run.tallies == {UNSEEN_ALLOCATION: 1} and "warning" not in run.remarks


def functions_so_far(path):
    try:
        return [record.get("function") for block in read_blocks(path.read_bytes())
                if block.kind == STACKS for record in Cursor(block.columns[0]).records()]
    except (AssertionError, OSError, struct.error):  # in the middle of a write
        return []


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_names_come_while_the_program_runs_and_reloads(unhitch, allocator, start, trace, build_id):
    plugin = trace.with_name("plugin.so")
    process = None
    for name, room in ("first", 200), ("other", 4000):
        shutil.copyfile(build("plugin.c", trace.with_name("new.so"), "-shared", "-fPIC",
                              f"-DNAME={name}", f"-DROOM={room}", f"-Wl,--build-id={build_id}"),
                        plugin)
        if process:
            resume(process)
        else:
            process = start(unhitch.path, "record", "-o", trace, "--memory=exact", "--", allocator,
                            "reloading", plugin)
        assert process.stdout.readline()
        deadline = time.monotonic() + 60
        while not {name, "enter", "arrive"} <= set(functions_so_far(trace)):
            assert time.monotonic() < deadline
            time.sleep(0.05)
    process.stdin.close()
    assert process.wait() == 0
    named = {(e.stack[-1][0], e.size) for e in memory_events(Trace(trace))}
    assert {pair for pair in named if pair[1] in (200, 4000)} == {("first", 200), ("other", 4000)}


# ---- The command ----

def test_an_installed_command_under_any_path(allocator, tmp_path, trace):
    prefix = tmp_path / "my tools: $LIB"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", tmp_path / "first"], check=True)
    (tmp_path / "first").rename(prefix)
    command = [prefix / "bin/unhitch", "record", "--force", "-o", trace, "--memory=exact", "--",
               allocator, "forking"]
    subprocess.run(command, check=True)
    assert {1, 2, 3, 4} <= {e.size for e in memory_events(Trace(trace))}

    shutil.rmtree(prefix / "lib/unhitch")
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and str(prefix / "lib/unhitch/libunhitch-preload.so") in done.stderr


def test_the_interposer_brings_nothing_else_into_a_program():
    library = BUILD / "libunhitch-preload.so"
    names = subprocess.check_output(["nm", "-Dj", "--defined-only", library], text=True).split()
    assert all(re.search("alloc|align|free|^dlclose$|^_Z[nd]", name) for name in names)
    assert sum(name.startswith("_Z") for name in names) == 20
    needed = re.findall(r"NEEDED +(\w+)", subprocess.check_output(["objdump", "-p", library],
                                                                  text=True))
    assert set(needed) <= {"libc", "libm", "ld"}


@pytest.mark.parametrize("flags, reason", [
    ("-static", "is linked statically"), ("-static-pie", "is linked statically"),
    ("-Denter=malloc -rdynamic", "has a malloc of its own"), ("", "is setuid")])
def test_a_program_that_cannot_be_interposed(unhitch, tmp_path, trace, flags, reason):
    game = tmp_path / "game"
    source = "void *__libc_malloc(long); void *enter(long n) { return __libc_malloc(n); }" \
             "int main(void) { return 7; }"
    subprocess.run(["cc", "-w", "-xc", "-", *flags.split(), "-o", game], input=source, text=True,
                   check=True)
    if not flags:
        if os.getuid() != 0:
            pytest.skip("only root can give a file away")
        os.chown(game, 65534, -1)
        game.chmod(0o4755)
    said = unhitch("record", "-o", trace, "--memory", "--", game, status=7).stderr
    assert f"{game} {reason}, so --memory cannot record" in said


@pytest.mark.parametrize("arguments, complaint", [
    ("record --memory=all -- true", "sampled, exact or zones, not 'all'"),
    ("record --memory true", "a program goes after --"),
    ("record --memory --memory-interval=lots -- true", "from 16 to 1GiB"),
    ("record --memory --memory-interval=2GiB -- true", "from 16 to 1GiB"),
    ("record --memory=exact --memory-interval=1k -- true", "goes with --memory"),
    ("view --memory=exact some.unhitch", "--memory is for a program")])
def test_bad_usage(unhitch, tmp_path, arguments, complaint):
    assert complaint in unhitch(*arguments.split(), status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())
