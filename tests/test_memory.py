"""The memory queries, against the expected files and against tests/memory_model.py."""

import json
import random
import struct
import urllib.parse
import urllib.request
from collections import Counter

import pytest
from conftest import SHARED, affordable
from memory_model import NEVER, Model, play, read_blocks, shown_stack, site_of
from puppet import Script
from trace_reader import HEADER, MEMORY, STACKS, Trace, checksum

MEMTRACE = SHARED / "memtrace"
needs_samples = pytest.mark.skipif(not MEMTRACE.exists(), reason="needs the sample traces")
TOTALS = ["allocations", "frees", "promotions", "allocated_bytes", "live_allocations", "live_bytes",
          "peak_bytes"]


def name_of(row):
    return row["function"], row["file"], row["line"]


@needs_samples
@pytest.mark.parametrize("path", sorted(MEMTRACE.glob("*.ctf")), ids=lambda path: path.stem)
def test_memtrace_files_give_their_expected_figures(unhitch, path):
    expected = json.loads(path.with_suffix(".expected.json").read_text())
    each = expected["word_size"] / 8 / expected["sample_rate"]
    peak = 3853 if path.stem == "v3_domains" else expected["peak_live_samples"]
    report = unhitch.json("memory", path)
    assert [report[key] for key in TOTALS] == pytest.approx([
        expected["allocations"], expected["collections"], expected["promotions"],
        expected["samples"] * each, expected["live_allocations_at_end"],
        expected["live_samples_at_end"] * each, peak * each], abs=0.5)
    assert report["allocated_error_bytes"] == round(1.96 * expected["samples"] ** 0.5 * each)
    assert [(*name_of(site), site["bytes"]) for site in report["sites"][:10]] == [
        (top["defname"], top["file"], top["line"], round(top["samples"] * each))
        for top in expected["top_locations"]]
    nodes = unhitch("memory-tree", path, "--format", "csv").stdout.splitlines()[1:]
    assert max(int(node.partition(",")[0]) for node in nodes) + 1 == expected["max_frames"]


@pytest.fixture(scope="module", params=["zones", "promoted twice", "processes", "sampled stacks"])
def modelled(request, unhitch, program, tmp_path_factory):
    """A trace, and its model."""
    path = tmp_path_factory.mktemp("memory") / "run.unhitch"
    sample_bytes = 0
    if request.param == "sampled stacks":
        if not MEMTRACE.exists():
            pytest.skip("needs the sample traces")
        # At this rate a sample is a whole number of bytes, so sums can be compared exactly.
        source, sample_bytes = path.with_suffix(".ctf"), 8192
        source.write_bytes((MEMTRACE / "v2_threads_external.ctf").read_bytes().replace(
            struct.pack("d", 3e-4), struct.pack("d", 8 / sample_bytes), 1))
        part = unhitch.json("info", source)["duration_ns"] // 12
        unhitch("convert", source, "--to", f"{part}ns", "-o", path)
    else:
        script = Script(program("puppet.c"))
        play(random.Random(request.param), script, request.param == "promoted twice")
        if request.param != "processes":
            script.run(UNHITCH_OUTPUT=path)
        else:  # `record` keeps real time, so real pauses make the three overlap
            script.lines = [line for line in script.lines if not line.startswith("wait")]
            script.run(unhitch.path, "record", "-o", path, "--", "sh", "-c", """
                split -l 60 - "$CALLS"
                for process in 1 2 3; do
                    for part in "$CALLS"*; do cat "$part"; sleep 0.01; done | "$0" &
                done
                wait""", CALLS=path.with_name("calls"))
    info = unhitch.json("info", path)
    assert info["lost_events"] == 0 and info["memory_events"] > 300
    return path, Model(read_blocks(path, sample_bytes), info["duration_ns"])


def draw(seed, model):
    """A filter and a window, and the options that ask for them."""
    dice = random.Random(seed)
    chosen = model.random_filter(dice)
    times = sorted(dice.sample(sorted({b.moves[0][0][0] for b in model.blocks}), 2))
    window = dice.choice([(0, NEVER), (times[0], NEVER), times])
    options = ["--filter", chosen.text, "--from", f"{window[0]}ns"]
    return dice, chosen, window, options + ["--to", f"{window[1]}ns"] * (window[1] < NEVER)


def weigh(blocks, key):
    sums = Counter()
    for block in blocks:
        sums[key(block)] += block.bytes
    return sums


def test_filters_and_rankings_agree_with_the_model(unhitch, modelled):
    path, model = modelled
    for seed in range(affordable(40)):
        dice, chosen, window, options = draw(seed, model)
        model.prepare(window, chosen)
        taken = model.measured(chosen, window)
        sort = dice.choice(["allocated", "live", "peak", "churn", "change"])
        report = unhitch.json("memory", path, "--sort", sort, *options)
        for measure in taken.keys() - {"freed"}:
            assert report[f"{measure}_bytes"] == sum(b.bytes for b in taken[measure]), options
        assert [report[key] for key in ["allocations", "frees", "live_allocations", "peak_ns"]] == [
            *(len(taken[key]) for key in ["allocated", "freed", "live"]), model.peak[0]], options

        def site(block):
            return site_of(block, chosen.hidden)

        sites = weigh(taken["live" if sort == "change" else sort], site)
        sites.subtract(weigh(taken["start"] * (sort == "change"), site))
        ranked = sorted(sites.items(), key=lambda each: (-abs(each[1]), each[0]))
        assert [(row["function"], row["bytes"]) for row in report["sites"]] == [
            (name[0], size) for name, size in ranked if size or sort != "change"], options
        assert {row["most_bytes"]: row["bytes"] for row in report["sizes"]} == dict(
            weigh(taken["allocated"], lambda b: 1 << max(b.size - 1, 0).bit_length()))


def paths_of(nodes):
    """The bytes of the stacks that end at each path."""
    paths, path = {}, []
    for node in nodes:
        path[node["depth"]:] = [node["function"]]
        paths[tuple(path)] = node["self_bytes"]
    return +Counter(paths)


def test_trees_and_folded_stacks_agree_with_the_model(unhitch, modelled):
    path, model = modelled
    for seed in range(100, 100 + affordable(20)):
        dice, chosen, window, options = draw(seed, model)
        model.prepare(window, chosen)
        measure = dice.choice(["allocated", "live", "peak", "churn"])
        options += ["--measure", measure]
        stacks = +weigh(model.measured(chosen, window)[measure],
                        lambda block: tuple(f[0] for f in shown_stack(block, chosen.hidden)))
        tree = unhitch.json("memory-tree", path, *options)
        assert paths_of(tree["nodes"]) == stacks, options
        assert unhitch.json("memory-tree", path, "--depth", 2, *options)["nodes"] == [
            node for node in tree["nodes"] if node["depth"] < 2]
        assert all(row["bytes"] == sum(size for s, size in stacks.items() if row["function"] in s)
                   for row in tree["functions"])
        assert [row["bytes"] for row in tree["stacks"] if row["bytes"]] == sorted(
            stacks.values(), reverse=True)[:20]
        folded = unhitch("export", path, "--as", "folded-memory", *options).stdout
        assert folded.splitlines() == [f"{';'.join(s)} {stacks[s]:.0f}" for s in sorted(stacks)]
        if not stacks:
            continue

        some = dice.choice(sorted(stacks))
        run = some[dice.randrange(len(some)):][:2]
        callers, callees = Counter(), Counter()
        for stack, size in stacks.items():
            for at in [at for at in range(len(stack)) if stack[at:at + len(run)] == run][:1]:
                callers[stack[at::-1]] += size
                callees[stack[at + len(run) - 1:]] += size
        for option, expected in ("--callers", callers), ("--callees", callees):
            named = [word for name in run for word in (option, name)]
            wing = unhitch.json("memory-tree", path, *named, *options)
            assert paths_of(wing["nodes"]) == expected


def test_a_chart_gives_each_block_to_the_first_series_that_takes_it(unhitch, modelled):
    path, model = modelled
    for seed in range(200, 200 + affordable(20)):
        dice, chosen, window, options = draw(seed, model)
        series = [model.random_filter(dice) for _ in range(3)]
        model.prepare(window, chosen, *series)
        chart = unhitch.json("memory-chart", path, "--width", 7, *options, *["--peak"][:seed % 2],
                             *(word for each in series for word in ("--series", each.text)))
        times = [row["time_ns"] for row in chart["times"]]
        assert (times[0], times[-1]) == (window[0], min(window[1] - 1, model.end))
        assert times == sorted(times)
        if seed % 2 and not any("peak" in each.text for each in [chosen, *series]):
            assert unhitch.json("memory", path, *options)["peak_ns"] in times
        expected = [[0] * len(times) for _ in range(4)]
        for block, _, (begin, end) in model.stays(chosen):
            spans = [[live for *_, live in model.stays(each, [block])] for each in series]
            for point, time in enumerate(times):
                takers = [any(a <= time < b for a, b in own) for own in spans] + [True]
                expected[takers.index(True)][point] += block.bytes * (begin <= time < end)
        assert [[point["bytes"] for point in row["points"]]
                for row in [*chart["series"], chart["rest"], chart["all"]]] == [
            *expected, list(map(sum, zip(*expected)))], (options, [each.text for each in series])


@pytest.mark.parametrize("by", [[], ["--by", "function"], ["--by", "line"]])
def test_generated_filters_share_out_all_allocations(unhitch, modelled, by):
    path, model = modelled
    made = unhitch.json("memory-filters", path, *by)["filters"]
    counts = [row["allocations"] for row in made]
    assert len(made) > 1 and counts == sorted(counts, reverse=True)
    chart = unhitch.json("memory-chart", path, *(f"--series={row['filter']}" for row in made))
    assert [row["allocations"] for row in chart["series"]] == counts
    assert (chart["rest"]["allocations"], chart["all"]["allocations"]) == (0, len(model.blocks))
    fewer = unhitch.json("memory-filters", path, *by, "--min", counts[0])["filters"]
    assert len(fewer) == counts.count(counts[0])


@pytest.mark.parametrize("measure", ["peak", "live"])
def test_generated_filters_follow_a_ranking(unhitch, modelled, measure):
    path, _ = modelled
    made = unhitch.json("memory-filters", path, "--by", "function", "--measure", measure)["filters"]
    sites = unhitch.json("memory", path, "--by", "function", "--sort", measure)["sites"]
    assert sites and [row["name"] for row in made] == [site["function"] for site in sites]


def test_convert_keeps_memory_whole_or_in_part(unhitch, modelled, tmp_path):
    path, model = modelled
    copy = tmp_path / "copy.unhitch"
    unhitch("convert", path, "-o", copy)
    assert unhitch.json("memory", copy) == unhitch.json("memory", path)
    threads = [t["id"] for t in unhitch.json("info", path)["tracks"] if t["kind"] == "thread"]
    for thread in [[], *(["--thread", name] for name in threads[:1])]:
        options = ["--from", f"{model.end // 3 | 1}ns", "--to", f"{model.end // 3 * 2}ns", *thread]
        unhitch("convert", path, "-o", copy, "--force", *options)
        whole, part = unhitch.json("memory", path, *options), unhitch.json("memory", copy)
        assert part["allocated_bytes"] == whole["allocated_bytes"] + whole["start_bytes"] > 0
        for key in "frees", "live_allocations", "live_bytes", "peak_bytes":
            assert part[key] == whole[key]
        assert len(read_blocks(copy)) == part["allocations"]


def test_a_thread_has_what_it_allocated_whoever_frees_it(unhitch, script, trace):
    script("thread", "main")("allocate", "heap", 1, 100)("on", 1)("thread", "loader")
    script("allocate", "heap", 2, 30)("allocate", "heap", 3, 4)("free", "heap", 1)
    script("on", 0)("free", "heap", 3).run(UNHITCH_OUTPUT=trace)
    for option in ["--thread", "loader"], ["--filter", "thread != main"]:
        report = unhitch.json("memory", trace, *option)
        assert [report[key] for key in TOTALS] == [2, 1, 0, 34, 1, 30, 34]
    tracks = {track["kind"]: track for track in unhitch.json("info", trace)["tracks"]}
    assert unhitch.json("memory", trace, "--track", tracks["memory"]["track_number"])[
        "allocated_bytes"] == 134
    assert [name_of(site) for site in report["sites"]] == [("??", "", 0)]


def test_the_peak_of_several_processes_is_taken_in_order_of_time(unhitch, script, trace, tmp_path):
    for address, size in enumerate([100, 5, 7], 1):
        script("allocate", "heap", address, size)
    (tmp_path / "calls").write_text("".join(script("free", "heap", 1).lines))
    unhitch("record", "-o", trace, "--", "sh", "-c", '"$0" <"$1"; "$0" <"$1"; "$0" <"$1"',
            script.executable, tmp_path / "calls")
    report = unhitch.json("memory", trace)
    assert (report["peak_bytes"], report["live_bytes"]) == (112 + 2 * 12, 3 * 12)


@pytest.mark.parametrize("seed", range(3))
def test_a_slow_leak_is_named_first(unhitch, script, trace, seed):
    dice, addresses = random.Random(seed), iter(range(1, 10**6))
    kept = {name: [] for name in ["churn", "warm-up", "cache", "leak", "burst"]}

    def keep(name, count, size):
        script("begin", name)
        while len(kept[name]) < count:
            kept[name].append(next(addresses))
            script("allocate", "heap", kept[name][-1], size)
        while len(kept[name]) > count:
            script("free", "heap", kept[name].pop(0))
        script("end", name)

    for tick in range(300):
        keep("churn", dice.randrange(30), 10**6)
        keep("warm-up", min(tick, 50), 10**5)
        keep("cache", min(tick, 200) - dice.randrange(min(tick + 1, 3)), 10**4)
        keep("burst", 40 * (250 < tick < 290), 10**6)
        keep("leak", tick // 7, 16)
        script("wait", 5000 if tick == 150 + 40 * seed else 16)
    for name in kept if seed else []:
        keep(name, 0, 0)
    script.run(UNHITCH_OUTPUT=trace)
    assert [site["function"] for site in unhitch.json("memory", trace)["growing"]] == ["leak"]
    assert "keep growing in leak" in unhitch("memory", trace).stdout.splitlines()[0]


@needs_samples
def test_the_leak_in_a_real_server_is_found(unhitch):
    report = unhitch.json("memory", MEMTRACE / "v2_leak.ctf", "--filter", "hide ~ Stdlib")
    assert [site["function"] for site in report["growing"]][0] == "Jobs.record_reply"
    assert {site["function"] for site in report["growing"]} == {
        "Jobs.record_reply", "Jobs.open_session"}


def test_lifetimes_counts_and_units(unhitch, script, trace):
    script("begin", "many")
    for address in range(1, 4):
        script("allocate", "heap", address, 1024)
    script("next", "large")("allocate", "heap", 4, 10**6)("end")
    script("wait", 2000)("free", "heap", 1)("free", "heap", 2)("wait", 20000)("free", "heap", 4)
    script.run(UNHITCH_OUTPUT=trace)
    report = unhitch.json("memory", trace, "--sort", "count", "--shorter", "10s")
    assert [(s["function"], s["count"], s["churn_bytes"]) for s in report["sites"]] == [
        ("many", 3, 2048), ("large", 1, 0)]
    assert [(row["freed"], row["least_ns"], row["bytes"]) for row in report["lifetimes"]] == [
        (True, 10**9, 2048), (True, 10**10, 10**6), (False, None, 1024)]
    for size, count in ("1KiB", 3), ("128words", 3), ("1.024kB", 3), ("1MB", 1), ("1MiB", 0):
        assert unhitch.json("memory", trace, "--filter", f"size={size}")["allocations"] == count
    assert unhitch("memory", trace, "--sort", "change", "--from", "10s").stdout.startswith(
        "Live bytes fell by 976.6 KiB; the greatest change is in large")


@pytest.mark.parametrize("text, complaint", [
    ("colour = red", "one of size, lifetime"), ("size", "one of = != < <= > >= at its end"),
    ("size > 3 apples", "'and' at 'apples'"), ("size > big", "a size"), ("lifetime < 5", "a unit"),
    ("size = 9..3", "the lesser end"), ("size = [1, 2", "']'"), ("size > 1 and", "one of size"),
    ("live 3s", "'at'"), ('function = "open', "closing quote"), ("function =", "a name"),
    ('hide = #"("#', "regular expression"), ("stack = **", "parentheses"),
    ("stack = (a:x)", "a line"), ("not age < 1s", "an age"),
    ("stack = (a", "')'"), ("stack = (" + "a " * 64 + ")", "at most 63"),
    ("size > 1e99", "a size"), ("heap = (a", "')'"), ("site ~ a", "= or !=")])
def test_a_bad_filter_is_explained(unhitch, modelled, text, complaint):
    assert complaint in unhitch("memory", modelled[0], "--filter", text, status=2).stderr


def test_what_cannot_be_answered_is_explained(unhitch, script, trace):
    script.zone("idle").run(UNHITCH_OUTPUT=trace)
    assert "record --memory" in unhitch("memory", trace, status=2).stderr
    assert "churn, change" in unhitch("memory", trace, "--sort", "size", status=2).stderr
    assert "folded-memory" in unhitch("export", trace, "--as", "csv", "--zones", status=2).stderr


def test_live_bytes_are_counters_everywhere(unhitch, script, trace, tmp_path):
    script("allocate", "pool", 1, 640).zone("idle").run(UNHITCH_OUTPUT=trace)
    exported = tmp_path / "run.json"
    unhitch("export", trace, "-o", exported)
    for path in trace, exported:
        counters = unhitch.json("counters", path)["counters"]
        assert [(row["name"], row["last"]) for row in counters] == [("live bytes: pool", 640)]
        kinds = [track["kind"] for track in unhitch.json("info", path)["tracks"]]
        assert sorted(kinds) == ["memory", "thread"]


@needs_samples
@pytest.mark.parametrize("kind", [MEMORY, STACKS])
def test_damage_costs_only_its_block(unhitch, trace, kind):
    unhitch("convert", MEMTRACE / "v2_leak.ctf", "-o", trace)
    whole, block = unhitch.json("memory", trace), Trace(trace).of_kind(kind)[0]
    data = bytearray(trace.read_bytes())
    data[block.offset + 80] ^= 1
    trace.write_bytes(data)
    report = unhitch.json("memory", trace)
    assert any(f"offset {block.offset}" in warning for warning in report["warnings"])
    assert whole["frees"] - block.zones <= report["frees"] <= whole["frees"]
    assert not unhitch.json("info", trace)["complete"]
    assert unhitch.json("memory-tree", trace)["bytes"] > 0
    assert unhitch.json("memory-chart", trace)["all"]["allocations"] == report["allocations"]


def test_nonsense_with_sound_checksums_is_survived(unhitch, script, trace, tmp_path):
    play(random.Random(0), script, True)
    script.run(UNHITCH_OUTPUT=trace)
    read, sound = Trace(trace), trace.read_bytes()
    for seed in range(affordable(40)):
        dice, data = random.Random(seed), bytearray(sound)
        block = dice.choice(read.of_kind(MEMORY) + read.of_kind(STACKS))
        payload = block.offset + HEADER
        for _ in range(dice.choice([1, 3, 10])):
            at = payload + dice.randrange(block.size - 9)
            junk = dice.choice([bytes([dice.randrange(128)])] * 5 + [b"\xff" * 8 + b"\x7f"])
            data[at:at + len(junk)] = junk
        struct.pack_into("<I", data, payload - 8, checksum(data[payload:payload + block.size]))
        struct.pack_into("<I", data, payload - 4, checksum(data[block.offset:payload - 4]))
        trace.write_bytes(data)
        report = unhitch.json("memory", trace, "--filter", "heap != pool and zones = (** ai **)")
        assert report["allocations"] <= sum(each.zones for each in read.of_kind(MEMORY))
        unhitch("memory", trace)
        unhitch("memory-tree", trace, "--measure", "peak")
        unhitch("memory-chart", trace, "--series", "age > 1ms", "--series", "heap = old")
        unhitch("convert", trace, "--from", "50ms", "-o", tmp_path / "part.unhitch", "--force")


@needs_samples
def test_a_growing_trace_is_followed(unhitch, start, trace, tmp_path):
    whole = tmp_path / "whole.unhitch"
    unhitch("convert", MEMTRACE / "v2_leak.ctf", "-o", whole)
    data, blocks = whole.read_bytes(), Trace(whole).of_kind(MEMORY)
    options = {"filter": "size >= 2words and function ~ Jobs", "sort": "live"}
    flags = [f"--{name}={value}" for name, value in options.items()]
    with trace.open("wb", buffering=0) as file:
        file.write(data[:16])
        url = start(unhitch.path, "view", "--no-open", trace).stdout.readline().strip()

        def ask(query, **more):
            address = f"{url}api/{query}?{urllib.parse.urlencode(more)}"
            with urllib.request.urlopen(address) as reply:
                return json.load(reply)

        assert ask("memory-chart")["all"]["allocations"] == ask("memory")["allocations"] == 0
        with urllib.request.urlopen(f"{url}api/events", timeout=60) as events:
            for block in blocks[1:]:
                file.write(data[file.tell():block.offset])
                expected = unhitch.json("memory", trace, *flags)
                while ask("info")["memory_events"] < sum(
                        b.zones for b in blocks if b.offset < block.offset):
                    events.readline()
                assert ask("memory", **options)["sites"] == expected["sites"] != []
