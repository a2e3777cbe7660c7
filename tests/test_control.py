"""Starting, stopping, pausing and hiding, from a program's own code; and names made at run time."""

import random
import subprocess

import pytest
from conftest import BUILD, ROOT, SANITIZER, SANITIZER_FLAGS
from puppet import (ALREADY_STARTED, BAD_ADDRESS, CANNOT_WRITE, OK, SECOND, TOKEN_NEEDED)
from trace_reader import Trace, value_of

IDLE = {"recording": 0, "paused": 0, "output": "", "port": 0}


def names(trace):
    return [zone.name for zone in Trace(trace).zones]


def test_only_what_lies_between_start_and_stop_is_recorded(unhitch, script, trace):
    second = trace.with_name("run-2.unhitch")
    script("label", "level", "cave")("thread", "early name").zone("before")("status")
    script("start", f"o={trace}")("start", f"o={trace}")("status").zone("first")("work", 400_000)
    script("stop")("status").zone("between")("start", f"o={trace}").zone("first").zone("second")
    assert script.run() == [
        IDLE, {"start": OK}, {"start": ALREADY_STARTED},
        {**IDLE, "recording": 1, "output": str(trace)}, {"stop": OK}, IDLE, {"start": OK}]
    assert {name: row["count"] for name, row in unhitch.timers(trace).items()} == {
        "first": 1, "work": 400_000}
    assert names(second) == ["first", "second"]
    for path in trace, second:
        info = unhitch.json("info", path)
        assert (info["complete"], info["lost_events"], info["anomalies"]) == (True, 0, 0)
        assert info["labels"] == [{"key": "level", "value": "cave"}]
        assert [track["name"] for track in info["tracks"]] == ["early name"]


def test_a_relative_path_is_seen_from_the_folder_of_its_start(script, tmp_path):
    for level in "cave", "castle":
        (tmp_path / level).mkdir()
        script("folder", tmp_path / level)("start", "o=run.unhitch").zone(level)("stop")
    script.run()
    assert {path.parent.name: names(path) for path in tmp_path.glob("*/*.unhitch")} == {
        "cave": ["cave"], "castle": ["castle"]}


def test_a_zone_that_began_before_the_trace_is_counted_at_its_site(unhitch, script, trace):
    script("frame", "tick", 5)("start", f"o={trace}").zone("inner")("close", "tick")
    script.frame("tick", 5).run()
    assert [(z.path, z.site["kind"]) for z in Trace(trace).zones] == [
        (("inner",), 0), (("tick",), 1)]
    info = unhitch.json("info", trace)
    assert (info["anomalies"], [s["name"] for s in info["unseen_begin_sites"]]) == (0, ["tick"])


def test_flush_puts_the_events_of_an_idle_thread_on_disk(unhitch, script, trace):
    script("start", f"o={trace}")("on", 1).zone("idle since")("on", 0)("flush")("crash").run()
    assert list(unhitch.timers(trace)) == ["idle since"]


@pytest.mark.parametrize("option, result, why", [
    ("o=/no/such/folder/run", CANNOT_WRITE, "No such file"), ("j=/", CANNOT_WRITE, "directory"),
    ("a=12:ab", BAD_ADDRESS, "PORT"), ("a=70000", BAD_ADDRESS, "PORT"),
    ("a=0.0.0.0:0", TOKEN_NEEDED, "token")])
def test_a_start_that_fails_starts_nothing_and_says_why(script, trace, option, result, why):
    script("start", "f=0", option)("status").zone("lost")("start", f"o={trace}").zone("kept")
    said, *rest = script.run()
    assert why in said["message"] and option[2:] in said["message"] and not script.errors
    assert rest == [{"start": result}, IDLE, {"start": OK}]
    assert names(trace) == ["kept"]


def test_a_full_disk_is_told_to_the_hook_and_by_stop(script):
    printed = script("start", "o=/dev/full")("work", 1000)("flush")("stop").run()
    assert "No space left" in "".join(line.get("message", "") for line in printed)
    assert printed[-1] == {"stop": CANNOT_WRITE} and not script.errors


def test_the_program_and_the_collector_each_get_every_zone(unhitch, script, trace):
    own = trace.with_name("own.unhitch")
    zones = 50_000 if SANITIZER else 2_000_000
    script("work", 10)("start", f"o={own}", "f=0")("work", zones)("stop")("work", zones)
    script.run(unhitch.path, "record", "-o", trace, "--")
    assert [(i["zones"], i["lost_events"]) for i in (unhitch.json("info", t) for t in (trace, own))
            ] == [(10 + 2 * zones, 0), (zones, 0)]


def test_the_environment_takes_the_place_of_an_option(script, trace):
    unwanted = trace.with_name("unwanted.unhitch")
    script.zone("before")("start", f"o={unwanted}", "f=0").zone("after")("flush")("timers")
    assert [row[1] for row in script.run(UNHITCH_OUTPUT=trace)[-1]["timers"]] == ["after"]
    assert names(trace) == ["before", "after"] and not unwanted.exists()


class Model:
    """What a thread's trace should hold, by the manual's rules."""

    def __init__(self):
        self.paused, self.off = False, set()
        self.stack, self.zones, self.counts = [], [], []

    def begin(self, name, closer=None):
        zone = None
        if not self.paused and name.partition(":")[0] not in self.off:
            zone = [tuple(z[0][-1] for _, z in self.stack if z) + (name,), []]
            self.zones.append(zone)
        self.stack.append((closer or name, zone))

    def step(self, script, dice, serial):
        name = dice.choice(["a:one", "a:two", "b:one", "plain"])
        move = dice.choice(["begin"] * 7 + ["end", "close"] * 3 +
                           ["next", "frame", "meta", "counter", "pause", "category"])
        if move in ("begin", "frame"):
            name = "tick" if move == "frame" else name
            script(move, name, 0)
            self.begin(name)
        elif move == "pause":
            self.paused = not self.paused
            script("pause" if self.paused else "resume")
        elif move == "category":
            self.off ^= {name[0]} - {"p"}
            script("category", name[0], int(name[0] not in self.off))
        elif move == "counter":
            script("counter", "count", serial)
            self.counts += [] if self.paused else [serial]
        elif self.stack and move == "meta":
            script("meta", "key", serial)
            (self.stack[-1][1] or [0, []])[1].append(serial)
        elif self.stack:
            closer, _ = self.stack.pop()
            script(move, name if move == "next" else closer)
            if move == "next":
                self.begin(name, closer)


@pytest.mark.parametrize("seed", range(8))
def test_pauses_and_categories_keep_pairs_balanced(unhitch, script, trace, seed):
    dice, model = random.Random(seed), Model()
    for serial in range(1500):
        model.step(script, dice, serial)
        while len(model.stack) > (50 if serial < 1499 else 0):
            script("close", model.stack.pop()[0])
    script.run(UNHITCH_OUTPUT=trace)
    read = Trace(trace)
    assert [[z.path, [value_of(n) for n in z.notes if n["what"] == "argument"]]
            for z in read.zones] == model.zones
    assert read.counter("count") == model.counts
    assert not any(zone.unfinished for zone in read.zones)
    info = unhitch.json("info", trace)
    assert (info["anomalies"], info["lost_events"], info["unseen_begins"]) == (0, 0, 0)


def test_a_pause_ends_no_zone_and_is_in_the_trace(unhitch, script, trace):
    script("mark", "tick", 0)("begin", "across")("pause")("wait", 100 * SECOND)("end")
    script("mark", "tick", 0)("wait", 100 * SECOND)("mark", "tick", 0)("resume").zone("after")
    script("mark", "tick", 0)("mark", "tick", 0)("pause")("wait", 400 * SECOND)
    script.run(UNHITCH_OUTPUT=trace)
    assert [(z.path, round((z.end - z.start) / 1e11)) for z in Trace(trace).zones] == [
        (("tick",), 1), (("tick", "across"), 1), (("after",), 0), (("tick",), 0), (("tick",), 4)]
    assert round(unhitch.json("info", trace)["paused_ns"] / 1e11) == 6


def test_a_budget_can_be_overridden_from_before_the_start(script, trace):
    script("budget", "tick", 7)("start", f"o={trace}").frame("tick", 5).frame("other", 5)
    script("budget", "tick", 0).frame("tick", 5)("budget", "tick", -1).frame("tick", 5).run()
    assert [zone.budget / 1e6 for zone in Trace(trace).zones] == [7, 5, 0, 5]


def test_names_at_run_time_are_never_cut_in_a_character(script, trace):
    dice = random.Random(2)
    lengths = [*range(20), *range(1700, 1800, 2), *dice.choices(range(3000), k=40)]
    texts = ["".join(dice.choices("aé€𝄞", [2, 1, 2, 2], k=length)) for length in lengths] * 2
    for text in texts:
        script("utf8", "", text.encode().hex())("end")
        script("utf16", "", text.encode("utf-16-le").hex())("end")
    script("utf16", "", "610000d86200")("end").run(UNHITCH_OUTPUT=trace)
    read = Trace(trace)
    expected = [text.encode()[:4095].decode(errors="ignore") for text in texts for _ in range(2)]
    assert [zone.name for zone in read.zones] == expected + ["a\ufffdb"]
    assert len(read.sites) <= len(texts) + 2
    assert {site["file"] for site in read.sites.values()} == {
        str(ROOT / "tests/programs/puppet.c"), ""}


def test_a_timer_is_named_and_located_later(unhitch, script, trace):
    script("start", f"o={trace}", "f=0").zone("7").zone("8")("flush")
    script("rename", "7", "update")("locate", "7", "player.lua", 12).zone("7")
    script("rename utf16", "8", "größe".encode("utf-16-le").hex())
    script("rename", "9", "never used")("flush")("timers")
    assert [(row[1], row[3][0]) for row in script.run()[-1]["timers"]] == [
        ("größe", 1), ("update", 2)]
    timers = unhitch.timers(trace, "--by", "site")
    assert {name: row["count"] for name, row in timers.items()} == {"update": 2, "größe": 1}
    assert (timers["update"]["file"], timers["update"]["line"]) == ("player.lua", 12)


def test_a_name_takes_the_place_of_a_site_made_at_run_time(script, trace):
    script("locate", "call", "door.lua", 7)("named at", "call", "open").run(UNHITCH_OUTPUT=trace)
    assert [(z.name, z.site["file"], z.site["line"]) for z in Trace(trace).zones] == [
        ("open", "door.lua", 7)]


def test_a_renaming_that_finds_no_room_is_counted(unhitch, script, trace):
    script.zone("timer")
    for number in range(4500):
        script("rename", "timer", f"{number:04000}")
    script.run(UNHITCH_OUTPUT=trace)
    (site,) = unhitch.json("info", trace)["anomaly_sites"]
    assert int(site["name"]) + site["count"] == 4499


@pytest.mark.skipif(SANITIZER != "", reason="it is slow there, and no different")
def test_names_past_the_limit_are_counted_at_their_place(unhitch, script, trace):
    for number in range(140_000):
        script("utf8", "", str(number).encode().hex())("end")
    script.run(UNHITCH_OUTPUT=trace)
    counts = {name: row["count"] for name, row in unhitch.timers(trace).items()}
    (nameless,) = unhitch.json("info", trace)["anomaly_sites"]
    assert counts["(too many sites)"] == nameless["count"] == 140_001 - len(counts) < 40_000
    assert nameless["file"].endswith("puppet.c")


@pytest.mark.parametrize("call", ['UH_ZONE("a")', 'UH_COUNTER("a", 1)', "uh_start(0)"])
def test_a_header_of_another_version_does_not_link(tmp_path, call):
    headers = tmp_path / "include"
    subprocess.run(["cp", "-r", ROOT / "include", headers], check=True)
    source = f"#include <unhitch.h>\nint main(void) {{ {call}; }}"
    command = ["cc", "-O2", *SANITIZER_FLAGS, f"-I{headers}", "-xc", "-", f"-L{BUILD}", "-lunhitch",
               "-o", tmp_path / "game"]
    subprocess.run(command, input=source, text=True, check=True)
    base = headers / "unhitch/base.h"
    base.write_text(base.read_text().replace("header_version_", "header_version_9"))
    done = subprocess.run(command, input=source, text=True, capture_output=True)
    assert done.returncode != 0 and "header_version_9" in done.stderr
