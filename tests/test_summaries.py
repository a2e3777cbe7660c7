"""Summaries, which the second reader checks, and the timelines and frames that stand on them."""

import base64
import random
import re
import shlex

import pytest
from conftest import SHARED, write_chrome
from trace_reader import EVENTS, FRAMES, SKETCH, SUMMARIES, Cursor, Trace, sketch_of


@pytest.fixture(scope="module")
def recorded(unhitch, program, tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "long.unhitch"
    unhitch("record", "-o", path, "--", program("long_run.c"))
    return path


@pytest.fixture(scope="module")
def read(recorded):
    return Trace(recorded)


def test_summaries_are_written_and_small(recorded, read):
    sketches = read.of_kind(SKETCH)
    assert read.of_kind(FRAMES) and len({block.begin for block in sketches}) < len(sketches)
    assert sum(b.size for b in read.of_kind(*SUMMARIES)) < recorded.stat().st_size / 5


@pytest.mark.parametrize("width", [1, 100])
def test_timeline_is_that_of_the_zones(unhitch, recorded, read, width):
    answer = unhitch.json("timeline", recorded, "--width", width)
    zones = [z for z in read.zones if z.depth < 64]
    expected = sketch_of(zones, answer["cell_ns"].bit_length() - 1)
    assert {row["depth"]: [(s["start_ns"], s["end_ns"], s["count"], s["name"], s["busy_ns"])
                           for s in row["spans"]] for row in answer["rows"]} == {
        depth: [(s[0], s[1], s[2], read.sites[s[4]]["name"], s[5]) for s in row]
        for depth, row in expected.items()}
    assert answer["depths"] == 82 and "--first-depth 64" in answer["warnings"][0]


def test_rows_below_the_sketches(unhitch, recorded):
    rows = unhitch.json("timeline", recorded, "--first-depth", 64)["rows"]
    assert [(row["depth"], row["spans"][0]["name"]) for row in rows] == [
        (depth, "dive") for depth in range(64, 82)]


def test_frames_keep_their_budgets(unhitch, recorded, read):
    frames = unhitch.json("frames", recorded)["frames"]
    assert [(f["start_ns"], f["budget_ns"]) for f in frames] == [
        (zone.start, 10**6 * (1 + i % 2))
        for i, zone in enumerate(z for z in read.zones if z.name == "main")]


@pytest.mark.parametrize("kind, query", [(FRAMES, ["frames"]), (SKETCH, ["timeline", "--width=1"])])
def test_damaged_summaries_are_reported_and_lose_nothing(unhitch, recorded, read, trace, kind,
                                                         query):
    data = bytearray(recorded.read_bytes())
    for block in read.of_kind(kind):
        data[block.offset + 60] ^= 1
    trace.write_bytes(data)
    damaged, sound = unhitch.json(*query, trace), unhitch.json(*query, recorded)
    assert any("damage at offset" in warning for warning in damaged["warnings"])
    assert {**damaged, "warnings": []} == {**sound, "warnings": []}
    info = unhitch.json("info", trace, "--verify")
    assert (info["complete"], info["gaps"]) == (False, [])


def test_short_spike_shows_at_every_width(unhitch, tmp_path):
    zones = [("spike", i * 10, 9) if i == 77_777 else ("step", i * 10, 2) for i in range(100_000)]
    path = tmp_path / "run.unhitch"
    unhitch("convert", write_chrome(tmp_path / "run.json", zones), "-o", path)
    for width in (1, 30, 1000, 16384):
        (row,) = unhitch.json("timeline", path, "--width", width)["rows"]
        assert len(row["spans"]) <= 2 * width + 1
        assert [(s["longest_start_ns"], s["longest_ns"]) for s in row["spans"]
                if s["name"] == "spike"] == [(777_770_000, 9000)]
    assert "spike" in unhitch("timeline", path).stdout
    assert "from 1 to 16384" in unhitch("timeline", path, "--width", 0, status=2).stderr


def test_lanes_follow_their_track(unhitch, tmp_path):
    path = write_chrome(tmp_path / "run.json", [("a", 0, 10), ("b", 5, 10), ("c", 0, 1, 2)])
    rows = unhitch.json("timeline", path, "--from", "0.5us", "--to", "12us")["rows"]
    assert [(row["track_id"], row["lane"], span["name"], span["busy_ns"], span["clipped"])
            for row in rows for span in row["spans"]] == [
        ("1", 0, "a", 9500, True), ("1", 1, "b", 7000, True), ("2", 0, "c", 500, True)]


def test_damaged_events_are_a_gap_in_the_timeline(unhitch, recorded, read, trace):
    victim = max(read.of_kind(EVENTS), key=lambda block: block.zones)
    data = bytearray(recorded.read_bytes())
    data[victim.offset + 60] ^= 1
    trace.write_bytes(data)
    gaps = unhitch.json("timeline", trace, "--width", 16384)["gaps"]
    assert [(gap["from_ns"], gap["to_ns"]) for gap in gaps] == [(victim.begin, victim.end)]


def test_very_large_timeline_is_coarsened(unhitch, tmp_path):
    zones = [("z", i, 1, thread) for thread in range(33) for i in range(32_767)]
    path = write_chrome(tmp_path / "run.json", zones)
    done = unhitch("timeline", path, "--width", 16384, "--top", 40)
    assert "wider than a pixel" in done.stderr and done.stdout.count(" 32,767 ") == 33


def unpacked(sheet):
    """Each row's spans, with the keys that the timeline gives them."""
    for row in sheet["rows"]:
        numbers, spans, end = Cursor(base64.b64decode(row["spans"])), [], 0
        while numbers:
            head, start = numbers.signed(), end + numbers.signed()
            end = start + numbers.signed()
            count, busy, offset, longest = 1, end - start, 0, end - start
            if head & 1:
                count, busy, offset, longest = (numbers.signed() for _ in range(4))
            spans.append({
                **sheet["sites"][head >> 5], "start_ns": start, "end_ns": end, "count": count,
                "busy_ns": busy, "longest_start_ns": start + offset, "longest_ns": longest,
                "unfinished": bool(head & 2), "clipped": bool(head & 4),
                "match": "yes" if head & 8 else "maybe" if head & 16 else None})
        assert row["count"] == len(spans)
        yield row["track_number"], row["lane"], row["depth"], spans


def spelled(timeline):
    return [(r["track_number"], r["lane"], r["depth"], r["spans"]) for r in timeline["rows"]]


@pytest.mark.parametrize("options", [[], ["--from", "1ms", "--to", "3ms", "--match", "inner|dive"]])
def test_sheet_is_the_timeline_packed(unhitch, recorded, options):
    assert list(unpacked(unhitch.json("sheet", recorded, *options))) == spelled(
        unhitch.json("timeline", recorded, *options))


def test_sheet_widens_its_cells_only_to_spare_many_events(unhitch, tmp_path):
    path = tmp_path / "run.unhitch"
    zones = [("step", i * 2, 1) for i in range(1_100_000)]
    unhitch("convert", write_chrome(tmp_path / "run.json", zones), "-o", path)
    widths = [128 << i for i in range(6)]
    timelines = [unhitch.json("timeline", path, "--width", width) for width in widths]
    sheets = [unhitch.json("sheet", path, "--width", width) for width in widths]
    widening = [s["cell_ns"] // t["cell_ns"] for s, t in zip(sheets, timelines)]
    assert sorted(widening) == [1, 1, 1, 1, 1, 2]
    widened = widening.index(2)
    assert list(unpacked(sheets[widened])) == spelled(timelines[widened - 1])


def offers(unhitch, path):
    error = unhitch("frames", path, status=2).stderr.partition("look like frames:")[2]
    return [shlex.split(options) for options in re.findall(r" (--frame .*?) \(every", error)]


def test_offered_options_choose_the_regular_zone(unhitch, tmp_path):
    noise = random.Random(1)
    zones = [("it's time", i * 1000, 600, 1) for i in range(100)]
    zones += [("it's time", i * 3, 1, 2) for i in range(200)]
    zones += [("job", start * 20, 15, 3) for start in noise.sample(range(5000), 500)]
    path = write_chrome(tmp_path / "run.json", zones)
    assert offers(unhitch, path) == [["--frame", "it's time", "--thread", "1"]]
    assert len(unhitch.json("frames", path, *offers(unhitch, path)[0])["frames"]) == 100


@pytest.mark.parametrize("name, frame", [
    ("chromium_raf.json.gz", "FireAnimationFrame"),
    ("hazel_engine.json", "void __cdecl Sandbox2D::OnUpdate(class Hazel::Timestep)"),
])
def test_real_frames_are_offered(unhitch, name, frame):
    path = SHARED / "chrome/real" / name
    if not path.exists():
        pytest.skip("needs the sample traces")
    assert ["--frame", frame] in offers(unhitch, path)[:2]
