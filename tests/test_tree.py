"""`tree`, `callers` and `callees`, against a naive reference and against `stats`."""

import csv
import io
import subprocess
from collections import defaultdict
from dataclasses import dataclass

import pytest
from conftest import ROOT, SHARED, examples, write_chrome
from hypothesis import given
from hypothesis import strategies as st

ZONE, FRAME, PROFILER = 0, 1, 4
# (name, kind), from id 1. The profiler's site has a name of the program's, yet is another timer.
SITES = [("a", ZONE), ("b", FRAME), ("c", ZONE), ("a", ZONE), ("b", PROFILER)]
ALL_TIME = (0, 2**62)
SAMPLES = [path for folder in (ROOT / "tests/data/chrome", SHARED / "chrome/real")
           for path in sorted(folder.glob("*.json*")) if ".expected" not in path.name]


@dataclass
class Call:
    stack: tuple  # names, outermost first
    track: int
    start: int
    end: int
    children: list
    is_profilers: bool = False

    def time_in(self, window):
        return max(0, min(self.end, window[1]) - max(self.start, window[0]))

    def counts_in(self, window):
        is_instant_inside = self.start == self.end and window[0] <= self.start < window[1]
        return not self.is_profilers and (is_instant_inside or self.time_in(window) > 0)


def credits(query, timer, stack):
    """The rows that a call adds to, each with whether it adds its inclusive time."""
    if query == "tree":
        return [(stack, True)]
    if timer not in stack:
        return []
    inward = stack[stack.index(timer):]
    is_inner = stack[-1] == timer and len(inward) > 1
    if query == "callees":
        return [(inward, True)] + [((timer,), False)] * is_inner
    return [(stack[::-1][:n + 1], not is_inner) for n in range(len(stack)) if stack[-1] == timer]


def reference(calls, query, timer=None, window=ALL_TIME, depth=None):
    rows = defaultdict(lambda: [0, 0, 0])
    for call in (call for call in calls if call.counts_in(window)):
        inclusive = call.time_in(window)
        exclusive = inclusive - sum(child.time_in(window) for child in call.children)
        for path, adds_inclusive in credits(query, timer, call.stack):
            for length in range(1, len(path)):
                rows.setdefault(path[:length], [0, 0, 0])
            for i, amount in enumerate((1, inclusive * adds_inclusive, exclusive)):
                rows[path][i] += amount
    return {path: row for path, row in rows.items() if depth is None or len(path) <= depth}


def rows_of(report):
    rows = {tuple(n["path"]): [n["count"], n["incl_ns"], n["excl_ns"]] for n in report["nodes"]}
    assert len(rows) == len(report["nodes"])
    return rows


def weight(rows, path):
    return max(max(row[1:]) for other, row in rows.items() if other[:len(path)] == path)


def in_outline_order(paths, rows):
    return sorted(paths, key=lambda path: [(-weight(rows, path[:n + 1]), path[n])
                                           for n in range(len(path))])


@pytest.fixture(scope="session")
def pack(program, tmp_path_factory):
    """Makes a trace from the lines that tests/programs/packs.c takes."""
    def make(lines, sites=SITES):
        path = tmp_path_factory.mktemp("packed") / "run.unhitch"
        definitions = [f"site {i} {kind} {10 * i} {name}"
                       for i, (name, kind) in enumerate(sites, 1)]
        with path.open("wb") as out:
            subprocess.run([program("packs.c")], input="\n".join([*definitions, *lines]).encode(),
                           stdout=out, check=True)
        return path

    return make


def play(track, steps):
    """Lines and calls for steps of (time passed, site to begin or 0 to end, ends a block)."""
    lines, calls, opened, now = [], [], [], 0
    for elapsed, site, flush in [(0, 1, False), *steps, *[(1, 0, False)] * (len(steps) + 1)]:
        now += elapsed
        if site:
            name, kind = SITES[site - 1]
            stack = (opened[-1].stack if opened else ()) + (name,) * (kind != PROFILER)
            calls.append(Call(stack, track, now, now, [], kind == PROFILER))
            if opened:
                opened[-1].children.append(calls[-1])
            opened.append(calls[-1])
            lines.append(f"begin {track} {now} {site}")
        elif opened:
            opened.pop().end = now
            lines.append(f"end {track} {now}")
        lines += [f"flush {track}"] * flush
    return lines, calls


def lay_in_lanes(zones):
    """Calls for (name, start, duration, thread), nested by the rules for Chrome traces."""
    calls, lanes = [], defaultdict(list)
    for name, start, duration, thread in sorted(zones, key=lambda zone: (zone[1], -zone[2])):
        call = Call((name,), thread, start * 1000, (start + duration) * 1000, [])
        for lane in range(len(zones)):
            around = [other for other in lanes[thread, lane] if other.end > call.start]
            if not around or call.end <= around[-1].end:
                break
        if around:
            call.stack = around[-1].stack + call.stack
            around[-1].children.append(call)
        lanes[thread, lane].append(call)
        calls.append(call)
    return calls


def check_all_views(unhitch, path, calls, data, *options):
    """Asks for the three views of a window and to a depth that are drawn by chance."""
    last = max(call.end for call in calls)
    edges = st.sampled_from(sorted({time for call in calls for time in (call.start, call.end)}))
    start, length = data.draw(edges | st.integers(0, last)), data.draw(st.integers(1, last + 1))
    window = data.draw(st.sampled_from([(start, start + length), (start, 2**61), (0, 2**61)]))
    depth = data.draw(st.none() | st.integers(1, 4))
    options += ("--from", f"{window[0]}ns", "--to", f"{window[1]}ns")
    options += ("--depth", depth) if depth else ()
    timer = data.draw(st.sampled_from(sorted({name for call in calls for name in call.stack})))
    for query in ("tree", "callers", "callees"):
        report = unhitch.json(query, path, *options, *("--timer", timer) * (query != "tree"))
        wanted = reference(calls, query, timer, window, depth)
        assert rows_of(report) == wanted
        assert list(rows_of(report)) == in_outline_order(wanted, wanted)
        assert report["total_ns"] == sum(row[1] for p, row in wanted.items() if len(p) == 1)


STEPS = st.lists(st.tuples(st.integers(0, 4), st.sampled_from([0, 0, 0, 0, 1, 2, 3, 4, 5]),
                           st.sampled_from([False, False, True])), min_size=8, max_size=50)


@examples(120)
@given(tracks=st.lists(STEPS, min_size=1, max_size=3), data=st.data())
def test_views_of_tracks_in_many_blocks(unhitch, pack, tracks, data):
    played = [play(track, steps) for track, steps in enumerate(tracks, 1)]
    taken = data.draw(st.sets(st.integers(1, len(tracks))))
    calls = [call for _, calls in played for call in calls if not taken or call.track in taken]
    check_all_views(unhitch, pack(line for lines, _ in played for line in lines), calls, data,
                    *(f"--thread=t{track}" for track in taken))


@examples(40)
@given(zones=st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 20), st.integers(0, 20),
                                st.integers(1, 2)), min_size=5, max_size=30), data=st.data())
def test_views_of_overlapping_zones(unhitch, tmp_path_factory, zones, data):
    zones = [("a", 0, 3, 1), *zones]
    path = write_chrome(tmp_path_factory.mktemp("lanes") / "run.json", zones)
    check_all_views(unhitch, path, lay_in_lanes(zones), data)


@examples(40)
@given(steps=STEPS, top=st.integers(0, 12), query=st.sampled_from(["tree", "callers"]))
def test_top_rows_are_the_heaviest_with_their_ancestors(unhitch, pack, steps, top, query):
    lines, calls = play(1, steps)
    rows = reference(calls, query, "a")
    shown = rows_of(unhitch.json(query, pack(lines), "--top", top,
                                 *("--timer", "a") * (query != "tree")))
    assert len(shown) == min(top, len(rows)) and shown.items() <= rows.items()
    assert list(shown) == in_outline_order(shown, rows)
    assert all(path[:-1] in shown for path in shown if len(path) > 1)
    assert all(weight(rows, a) >= weight(rows, b) for a in shown for b in rows if b not in shown)


def test_wings_under_recursion(unhitch, tmp_path):
    path = write_chrome(tmp_path / "run.json", [
        ("main", 0, 100), ("walk", 10, 50), ("visit", 20, 30), ("walk", 25, 10), ("walk", 70, 5)])
    assert rows_of(unhitch.json("callees", path, "--timer", "walk")) == {
        ("walk",): [3, 55_000, 35_000],
        ("walk", "visit"): [1, 30_000, 20_000],
        ("walk", "visit", "walk"): [1, 10_000, 10_000]}
    assert rows_of(unhitch.json("callers", path, "--timer", "walk")) == {
        ("walk",): [3, 55_000, 35_000],
        ("walk", "main"): [2, 55_000, 25_000],
        ("walk", "visit"): [1, 0, 10_000],
        ("walk", "visit", "walk"): [1, 0, 10_000],
        ("walk", "visit", "walk", "main"): [1, 0, 10_000]}


@pytest.mark.parametrize("clipped", [False, True], ids=["whole", "clipped"])
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_totals_agree_with_stats(unhitch, trace, sample, clipped):
    unhitch("convert", sample, "-o", trace)
    third = unhitch.json("info", trace)["duration_ns"] // 3
    window = ("--from", f"{third}ns", "--to", f"{2 * third + 1}ns") * clipped
    wanted = {name: [row["count"], row["incl_total_ns"], row["excl_total_ns"]]
              for name, row in unhitch.timers(trace, *window).items()}
    totals = defaultdict(lambda: [0, 0, 0])
    for node in unhitch.json("tree", trace, *window)["nodes"]:
        *outer, name = node["path"]
        amounts = node["count"], node["incl_ns"] * (name not in outer), node["excl_ns"]
        totals[name] = [a + b for a, b in zip(totals[name], amounts)]
    assert totals == wanted
    for name in [name for name in wanted if "\0" not in name][:2]:
        for query in ("callers", "callees"):
            report = unhitch.json(query, trace, f"--timer={name}", "--depth", 1, *window)
            assert rows_of(report) == {(name,): wanted[name]}


def test_text_is_a_tree_of_the_heaviest(unhitch, tmp_path):
    zones = [("update", 0, 600), *((f"step {i}", 2 * i, 1) for i in range(30)),
             ("draw", 600, 400), ("\x1b[2Jsubmit", 600, 250)]
    path = write_chrome(tmp_path / "run.json", zones)
    headline, _, heading, *lines, footer = unhitch("tree", path).stdout.splitlines()
    assert headline == "1.00 ms in 33 call paths"
    assert footer.startswith(f"and {33 - len(lines)} more")
    shown = [(line.split()[0], line[heading.index("timer"):]) for line in lines]
    assert shown[:2] == [("60.0%", "update"), ("0.1%", "  step 0")]
    assert shown[-2:] == [("40.0%", "draw"), ("25.0%", "  \\x1b[2Jsubmit")]
    table = list(csv.DictReader(io.StringIO(unhitch("tree", path, "--format", "csv").stdout)))
    assert (len(table), table[1]["path"], table[1]["incl_ns"]) == (33, "update > step 0", "1000")


def test_a_path_has_its_own_source_location(unhitch, pack):
    path = pack(["begin 1 0 3", "begin 1 0 4", "end 1 5", "end 1 5", "begin 1 5 4", "end 1 6",
                 "begin 1 6 1", "end 1 7"])
    assert [(n["path"], n["file"], n["line"]) for n in unhitch.json("tree", path)["nodes"]] == [
        (["c"], "src/game.c", 30), (["c", "a"], "src/game.c", 40), (["a"], "src/game.c", 10)]
    assert "game.c:40" in unhitch("tree", path).stdout


def test_profilers_time_is_told_as_stats_tells_it(unhitch, pack):
    path = pack(["begin 1 0 1", "begin 1 10 5", "end 1 40", "end 1 100"])
    report = unhitch.json("tree", path)
    assert rows_of(report) == {("a",): [1, 100, 70]}
    assert report["warnings"] == unhitch.json("stats", path)["warnings"] != []


def test_time_too_large_to_sum(unhitch, pack):
    path = pack(line for track in (1, 2, 3)
                for line in (f"begin {track} 0 1", f"end {track} {2**62 - 1}"))
    report = unhitch.json("tree", path)
    assert rows_of(report) == {("a",): [3, 2**63 - 1, 2**63 - 1]}
    assert "too large" in report["warnings"][0]


def test_refusals(unhitch, tmp_path):
    path = write_chrome(tmp_path / "run.json", [("update", 0, 5), ("draw", 10, 5)])
    assert "--timer NAME" in unhitch("callers", path, status=2).stderr
    assert "nearest are 'update'" in unhitch("callees", path, "--timer", "updat", status=2).stderr
    assert "--depth" in unhitch("tree", path, "--depth", 0, status=2).stderr
    assert "No calls of 'draw'" in unhitch("callers", path, "--timer", "draw", "--to", "5us").stdout


def chain(depth, sites):
    """Zones nested in one another, with the sites in turn, each 2 ns shorter than its parent."""
    return [*(f"begin 1 {i} {sites[i % len(sites)]}" for i in range(depth)),
            *(f"end 1 {depth + i}" for i in range(depth))]


def test_deep_recursion(unhitch, pack):
    path = pack(chain(10_000, [1, 3]))
    report = unhitch.json("callers", path, "--timer", "c", "--top", 3)
    assert report["paths"] == 10_000
    assert list(rows_of(report).values()) == [[5000, 19_997, 9999]] * 2 + [[4999, 0, 9997]]
    last = unhitch("tree", path, "--top", 10_000).stdout.splitlines()[-1]
    assert last.endswith("[9999] c") and len(last) < 150


def test_callers_too_deep_to_follow(unhitch, pack):
    path = pack(chain(50_000, [1]))
    assert "too deep" in unhitch("callers", path, "--timer", "a", status=2).stderr
    report = unhitch.json("callers", path, "--timer", "a", "--depth", 3)
    assert [node["count"] for node in report["nodes"]] == [50_000, 49_999, 49_998]


def test_limit_on_paths_is_for_the_answer_alone(unhitch, pack):
    """Chains that differ in their roots have 2,100,000 paths, but only 3,000 below the roots."""
    sites = [("a", ZONE), ("b", ZONE), *((f"root{i}", ZONE) for i in range(700))]
    inner = 2999
    path = pack((line for root in range(700) for line in (
        f"begin 1 {root} {root + 3}", *[f"begin 1 {root} 1"] * (inner - 1), f"begin 1 {root} 2",
        *[f"end 1 {root + 1}"] * (inner + 1))), sites)
    refusal = unhitch("tree", path, status=2).stderr
    assert "more than 2,000,000 distinct call paths" in refusal and "--depth" in refusal
    assert rows_of(unhitch.json("tree", path, "--depth", 2)) == {
        (f"root{i}", *tail): [1, 1, 0] for i in range(700) for tail in ((), ("a",))}
    callees = unhitch.json("callees", path, "--timer", "a", "--top", 2)
    assert callees["paths"] == inner
    assert list(rows_of(callees).values()) == [[700 * (inner - 1), 700, 0], [700, 700, 0]]
    assert unhitch.json("callers", path, "--timer", "b", "--top", 0)["paths"] == inner + 700
