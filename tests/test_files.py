"""Files that are cut, damaged, converted, piped, or no trace at all."""

import gzip
import json
import os
import struct

import pytest
from conftest import examples, write_chrome
from hypothesis import given
from hypothesis import strategies as st
from trace_reader import DEFINITIONS, END, EVENTS, INDEX, Trace, checksum

ZONES = 100_000


@pytest.fixture(scope="module")
def whole(unhitch, program, tmp_path_factory):
    path = tmp_path_factory.mktemp("whole") / "whole.unhitch"
    unhitch("record", "-o", path, "--", program("lives.c"), "threads", ZONES // 4)
    return path


@pytest.fixture(scope="module")
def blocks(whole):
    return Trace(whole).blocks


def ended_in(block):
    """The zones that end in a block of this flat trace: an end is the only op of 0."""
    return block.columns[2].count(0)


def flipped(data, offset):
    return data[:offset] + bytes([data[offset] ^ 0x55]) + data[offset + 1:]


@examples(40)
@given(share=st.floats(0, 1))
def test_cut_trace_gives_all_whole_blocks(unhitch, whole, blocks, share):
    data = whole.read_bytes()
    size = 1 + int(share * (len(data) - 2))
    done = unhitch("info", "-", "--format", "json", input=data[:size])
    info = json.loads(done.stdout)
    assert info["zones"] == sum(b.zones for b in blocks
                                if b.kind == EVENTS and b.offset + 52 + b.size <= size)
    assert not info["complete"] and "incomplete" in done.stderr


@pytest.mark.parametrize("place", [1, 9, 49, 60], ids=["sync", "size", "checksum", "payload"])
def test_damaged_events_cost_only_their_block(unhitch, whole, blocks, trace, place):
    victim = max(blocks, key=lambda block: block.zones)
    trace.write_bytes(flipped(whole.read_bytes(), victim.offset + place))
    for cut in (0, 1):
        os.truncate(trace, trace.stat().st_size - cut)
        done = unhitch("stats", trace, "--format", "json")
        assert abs(json.loads(done.stdout)["zones"] - (ZONES - ended_in(victim))) <= cut
        assert f"damage at offset {victim.offset} " in done.stderr
        info = unhitch.json("info", trace)
        assert (info["complete"], info["zones"]) == (False, ZONES - victim.zones)


@pytest.mark.parametrize("kind", [None, DEFINITIONS, INDEX, END])
def test_damage_elsewhere_is_reported_and_loses_nothing(unhitch, whole, blocks, trace, kind):
    offset = next((block.offset + 55 for block in blocks if block.kind == kind), 3)
    trace.write_bytes(flipped(whole.read_bytes(), offset))
    assert unhitch.timers(trace) == unhitch.timers(whole)
    info = unhitch.json("info", trace)
    assert info["tracks"] == unhitch.json("info", whole)["tracks"]
    assert not info["complete"] and "damage at offset" in info["warnings"][0]


def test_bytes_missing_from_the_middle(unhitch, whole, blocks, trace):
    victim = max(blocks, key=lambda block: block.zones)
    data = whole.read_bytes()
    trace.write_bytes(data[:victim.offset + 100] + data[victim.offset + 200:])
    info = unhitch.json("info", trace)
    assert (info["complete"], info["zones"]) == (False, ZONES - victim.zones)


def test_converting_a_damaged_trace_keeps_the_gap(unhitch, whole, blocks, trace, tmp_path):
    victim = next(block for block in blocks if block.kind == EVENTS and block.zones > 100)
    trace.write_bytes(flipped(whole.read_bytes(), victim.offset + 60))
    info = unhitch.json("convert", trace, "-o", tmp_path / "mended.unhitch")
    assert [(gap["from_ns"], gap["to_ns"]) for gap in info["gaps"]] == [(victim.begin, victim.end)]
    assert not info["complete"]
    assert unhitch.timers(tmp_path / "mended.unhitch") == unhitch.timers(trace)


def test_unknown_blocks_are_skipped(unhitch, whole, trace):
    header = struct.pack("<4sIIIqqIIII", b"\xb7UHB", 99, 5, 1, 0, 0, 0, 0, 0, checksum(b"later"))
    data = whole.read_bytes()
    block = header + struct.pack("<I", checksum(header)) + b"later"
    trace.write_bytes(data[:16] + block + data[16:])
    assert unhitch.timers(trace) == unhitch.timers(whole)
    assert unhitch.json("info", trace)["complete"]


def test_newer_version_is_refused(unhitch, whole, trace):
    data = whole.read_bytes()
    trace.write_bytes(data[:12] + struct.pack("<I", 2) + data[16:])
    assert "format version 2" in unhitch("info", trace, status=2).stderr


@pytest.mark.parametrize("command", ["info", "stats", "frames", "spikes", "convert"])
def test_what_is_no_trace_gets_a_clear_error(unhitch, tmp_path, command):
    (tmp_path / "empty").touch()
    (tmp_path / "folder").mkdir()
    (tmp_path / "picture").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(100))
    extra = ["-o", tmp_path / "out"] if command == "convert" else []
    for name, cause in (("empty", "empty"), ("folder", "is a folder"), ("picture", "not a"),
                        ("missing", "No such file")):
        done = unhitch(command, tmp_path / name, *extra, status=2)
        assert done.stdout == "" and cause in done.stderr.split(f"{name}: ")[1]
    assert len(list(tmp_path.iterdir())) == 3


def test_gzipped_and_piped_traces(unhitch, whole, trace):
    expected = unhitch.timers(whole)
    trace.write_bytes(gzip.compress(whole.read_bytes()))
    assert unhitch.timers(trace) == expected
    assert unhitch.timers("-", input=trace.read_bytes()) == expected
    with whole.open("rb") as file:
        assert unhitch.timers("-", stdin=file) == expected


def test_convert_compresses_what_a_program_wrote(unhitch, program, trace, tmp_path):
    os.spawnve(os.P_WAIT, program("lives.c"), ["lives", "work", "200000"],
               {"UNHITCH_OUTPUT": str(trace)})
    packed = tmp_path / "packed.unhitch"
    assert unhitch.json("convert", trace, "-o", packed)["complete"]
    assert packed.stat().st_size < trace.stat().st_size * 0.7
    assert Trace(packed).zones == Trace(trace).zones != []


def test_failed_convert_replaces_nothing(unhitch, trace, tmp_path):
    good = write_chrome(tmp_path / "good.json", [("a", 0, 1)])
    trace.write_text("precious")
    assert "--force" in unhitch("convert", good, "-o", trace, status=2).stderr
    unhitch("convert", "-", "-o", trace, "--force", input=b'[{"ph": oops}, {}]', status=2)
    assert trace.read_text() == "precious" and len(list(tmp_path.iterdir())) == 2
    assert "No space left" in unhitch("convert", good, "-o", "/dev/full", status=2).stderr
