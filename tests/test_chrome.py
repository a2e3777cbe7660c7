"""Importing Chrome trace JSON: its figures against the oracle, what is kept, what is refused."""

import gzip
import importlib.util
import itertools
import json
import os
import random
import resource
import signal
import subprocess
import sys
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conftest import ROOT, SANITIZER, SHARED, examples

QUIRKS = ROOT / "tests/data/chrome"
REAL = SHARED / "chrome/real"
FIGURES = ["count"] + [
    f"{time}_{figure}_ns"
    for time in ("incl", "excl")
    for figure in ("total", "min", "max", "median")
]
READ_SIZE = 512 << 10  # of the importer, which splits the input near each multiple of it


@pytest.fixture(scope="module")
def oracle():
    path = SHARED / "chrome/oracle.py"
    if not path.exists():
        pytest.skip(f"there is no {path}")
    spec = importlib.util.spec_from_file_location("oracle", path)
    module = sys.modules["oracle"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def figures(unhitch, data):
    timers = unhitch.timers("-", input=data)
    return {name: {key: row[key] for key in FIGURES} for name, row in timers.items()}


def info(unhitch, data):
    return unhitch.json("info", "-", input=data)


def event(phase, name, ts, **members):
    return {"ph": phase, "name": name, "ts": ts, "pid": 1, "tid": 1, **members}


def trace(events):
    return json.dumps(list(events)).encode()


def samples(folder):
    return sorted(path for path in folder.glob("*.json*") if ".expected." not in path.name)


@pytest.mark.parametrize("path", samples(QUIRKS) + samples(REAL), ids=lambda path: path.name)
def test_sample_gives_its_expected_figures(unhitch, path, tmp_path):
    expected = json.loads(path.with_name(path.name.split(".")[0] + ".expected.json").read_text())
    unhitch("convert", path, "-o", tmp_path / "converted.unhitch")
    for source in (path, tmp_path / "converted.unhitch"):
        timers = unhitch.timers(source)
        assert len(timers) == expected["names"]
        assert sum(row["count"] for row in timers.values()) == expected["zones"]
        for name, timer in expected["timers"].items():
            assert {key: timers[name][key] for key in FIGURES} == timer, name


# Random traces are put together from tokens, to control how each value is written.

PLAIN_TIMES = [str(time) for time in range(12)]
ODD_TIMES = [
    "-3", "-0", "2.5", "2.0005", "2.00049", "-0.0005", "-0.00051", "-0.0004", "1e1", "25E-1",
    "0.3e+1", '"4"', '"04.50"', '"-1e0"', '"\\u0035"', '"4 "', '""', "null", "true", "NaN", "[1]",
]
PLAIN_NAMES = ['"a"', '"b"', '"c"']
ODD_NAMES = [
    '""', '"\\u0061"', '"a\\u0000b"', '"a\0b"', '"\\ud83d\\udca5"', '"💥"', '"},{\\"ph\\":1}]"',
    '"tab\t\\t\\\\\\/"', '"\udcff"', '"\udcf0\udc9f"', "7", '"7"', "1.50", "0", "-0.0", "0e5",
    "true", '"True"', "false", "null", "[ ]", "{}", "NaN",
]
ODD_PHASES = ['"M"', '"C"', '"i"', '"b"', '"\\u0058"', '"\\u004d"', '"XX"', '""', "null", "0"]
ODD_IDS = ['"1"', "0", "-0", "2", '"main"', "18446744073709551617", "1.0", "null", '"None"']
ARGUMENTS = ['{"ts":1,"deep":[{"ph":"E"},"}]\\\\"]}', '{ "n" : -1.5e3 }', "{}", "null", '"text"']
NON_EVENTS = ["{}", "12", '"]"', "null", '[{"ph":"X","ts":0,"dur":1}]']


def mostly(usual, odd):
    """Tokens, of which about a fifth are odd or, as None, missing."""
    return st.sampled_from(usual * (4 * len(odd) // len(usual)) + odd + [None] * (len(odd) // 4))


MEMBERS = {
    "ph": mostly(['"X"', '"B"', '"E"'], ODD_PHASES),
    "name": mostly(PLAIN_NAMES + [None], ODD_NAMES),
    "ts": mostly(PLAIN_TIMES, ODD_TIMES),
    "dur": mostly(PLAIN_TIMES, ODD_TIMES),
    "pid": mostly(["1"], ODD_IDS),
    "tid": mostly(["1"], ODD_IDS),
    "cat": st.sampled_from([None, '"x"', '"y"']),
    "args": mostly([None], ARGUMENTS),
}


def random_event(rng, tokens):
    members = [(key, token) for key, token in tokens.items() if token is not None]
    if rng.random() < 0.1:
        members.append((rng.choice(["ts", "t\\u0073", "name", "tts"]), rng.choice(PLAIN_TIMES)))
    rng.shuffle(members)
    space = rng.choice(["", "", " ", "\r\n\t"])
    return "{" + ",".join(f'{space}"{key}"{space}:{space}{token}{space}'
                          for key, token in members) + "}"


@st.composite
def random_arrays(draw):
    """What lies between the brackets."""
    rng = random.Random(draw(st.integers()))
    count = draw(st.integers(1, 30))
    text = ""
    for tokens in draw(st.lists(st.fixed_dictionaries(MEMBERS), min_size=count, max_size=count)):
        text += random_event(rng, tokens) + rng.choice([",", ",", ",\n", "", " ,, "])
        if rng.random() < 0.05:
            text += rng.choice(NON_EVENTS) + ","
    return text.encode(errors="surrogateescape")


ENVELOPES = [
    b'[{"ph":"M"},%s]',
    b'\xef\xbb\xbf {"traceEvents":[%s]}',
    b'{"a":{"traceEvents":[]},"b":"\\"traceEvents","trace\\u0045vents" : [%s],"c":[{}]}',
]


@examples(150)
@given(array=random_arrays(), envelope=st.sampled_from(ENVELOPES), kept=st.floats(0.5, 1.5),
       members=st.integers(0, 3))
def test_random_trace_agrees_with_the_oracle(unhitch, oracle, array, envelope, kept, members):
    data = envelope % array
    data = data[: int(len(data) * kept)]
    if members:
        pieces = [data[len(data) * i // members: len(data) * (i + 1) // members]
                  for i in range(members)]
        data = b"".join(map(gzip.compress, pieces))
    assert figures(unhitch, data) == oracle.statistics(data)


@examples(100)
@given(array=random_arrays(), place=st.floats(0, 1), byte=st.sampled_from(b'"\\{}[],:0.-x \0'))
def test_damage_is_refused_when_the_oracle_refuses_it(unhitch, oracle, array, place, byte):
    at = int(place * len(array))
    data = ENVELOPES[0] % (array[:at] + bytes([byte]) + array[at:])
    try:
        expected = oracle.statistics(data)
    except ValueError:
        assert "bad JSON at byte" in unhitch("stats", "-", input=data, status=2).stderr
    else:
        done = unhitch("stats", "-", "--format", "json", input=data)
        assert json.loads(done.stdout)["zones"] == sum(t["count"] for t in expected.values())


def test_large_shuffled_trace_agrees_with_the_oracle(unhitch, oracle, tmp_path):
    """Most guesses at an event's end are wrong here, and the arguments fill several runs."""
    rng = random.Random(1)
    decoys = {"stack": [event("X", "decoy", 0, dur=1, tid=99)] * 3, "text": "x" * 300}
    data = trace(
        event(rng.choice("XXBE"), rng.choice("abcdefg"), rng.randrange(50_000),
              dur=rng.randrange(60), tid=rng.randrange(3), args=decoys)
        for _ in range(20_000)
    )
    unhitch("convert", "-", "-o", tmp_path / "out.unhitch", input=data)
    converted = (tmp_path / "out.unhitch").read_bytes()
    assert figures(unhitch, data) == figures(unhitch, converted) == oracle.statistics(data)
    assert len(info(unhitch, data)["tracks"]) == 3


def test_zones_stay_open_across_many_batches(unhitch, oracle):
    """Some outlast every batch, and their ends come in another order than their beginnings."""
    rng = random.Random(2)
    events, late = [], []
    for ts in range(0, 440_000, 2):
        name = rng.choice("abc")
        events.append(event("B", name, ts, cat="c"))
        if rng.random() < 0.0001:
            events[-1]["name"] = f"long {ts}"
            late.append(event("E", f"long {ts}", ts + rng.randrange(400_000)))
        else:
            events.append(event("E", name, ts + 1, cat=rng.choice("cd")))
    data = trace(events + late)
    assert figures(unhitch, data) == oracle.statistics(data)


def test_a_read_may_end_at_any_byte(unhitch):
    text = (b'{"x":"\\"","traceEvents":[1.5e3,{"ph":"X","name":"\\u00e9\\\\","ts":-1.5e1,'
            b'"args":{"a":[{"ph":true}]},"dur":20}]}')
    for split in range(len(text)):
        timers = figures(unhitch, b" " * (READ_SIZE - split) + text)
        assert {name: t["incl_total_ns"] for name, t in timers.items()} == {"é\\": 20_000}, split


def test_a_file_may_be_cut_at_any_byte(unhitch):
    first = b'{"a":[1],"traceEvents":[{"ph":"X","name":"a","ts":0,"dur":1}'
    second = first + b',{"ph":"X","name":"\\u00e9}","ts":1e0,"dur":2.5,"args":{"b":[null]}}'
    whole = second + b'],"z":"}"}'
    for size in range(1, len(whole) + 1):
        found = info(unhitch, whole[:size])
        assert found["zones"] == (size >= len(first)) + (size >= len(second)), size
        assert found["complete"] == (size == len(whole)), size


def test_zeroes_left_by_a_crash_are_a_cut(unhitch):
    found = info(unhitch, b'[{"ph":"X","ts":0,"dur":1},{"ph":"X","ts":' + bytes(2 * READ_SIZE))
    assert (found["zones"], found["complete"]) == (1, False)


@pytest.mark.parametrize("missing", [1, 8, 500])
def test_cut_gzip_gives_what_it_holds(unhitch, missing):
    data = gzip.compress(trace(event("X", "a", ts, dur=1) for ts in range(2000)))[:-missing]
    found = info(unhitch, data)
    assert found["zones"] == zlib.decompressobj(wbits=31).decompress(data).count(b"}") > 1000
    assert not found["complete"]


def test_threads_processes_and_times_are_kept(unhitch):
    found = info(unhitch, trace([
        event("M", "thread_name", -900, args={"name": "replaced"}),
        event("X", "a", -2.5, dur=5),
        event("X", "overlaps", 0, dur=5),
        event("X", "a", 1, dur=1, pid="gpu", tid="stream 7"),
        event("N", "object", 40, tid="1", id=3),
        event("M", "thread_name", 900, args={"name": "Main"}),
        event("M", "thread_name", 0, tid=2, args={"name": "has no events"}),
        event("M", "process_name", 0, args={"name": "game"}),
    ]))
    assert [(t["process"], t["id"], t["name"], t["zones"]) for t in found["tracks"]] == [
        ("1", "1", "Main", 2),
        ("gpu", "stream 7", "thread stream 7", 1),
    ]
    assert [p["executable"] for p in found["processes"]] == ["game", None]
    assert (found["start_monotonic_ns"], found["duration_ns"]) == (-2500, 42_500)
    assert (found["source"], found["not_imported"], found["anomalies"]) == ("chrome", 1, 0)


def test_faulty_events_are_counted(unhitch):
    found = info(unhitch, trace([
        {},
        event("E", "stray", 0),
        event("E", "stray", 1),
        event("X", "no duration", 2),
        event("X", "backward", 2, dur=-1),
        event("B", "no time", "soon"),
        event("B", "never ended", 3),
        event("i", "last", 10),
    ]))
    assert {row["name"]: row["count"] for row in found["anomaly_sites"]} == {None: 3, "stray": 2}
    assert [(z["name"], z["duration_ns"]) for z in found["open_zones"]] == [("never ended", 7000)]


def test_unended_zone_inside_an_ended_one_is_unfinished(unhitch):
    timers = unhitch.timers("-", input=trace([event("X", "x", 0, dur=9), event("B", "b", 1)]))
    assert (timers["x"]["open"], timers["b"]["open"]) == (0, 1)


MANY = 100_000


@pytest.mark.parametrize("events, zones", [
    pytest.param(lambda i: [event("B", "open", i), event("E", "other", i)], MANY, id="unmatched"),
    pytest.param(lambda i: [event("B", i + 1, i), event("E", i + 1, MANY + i)], MANY, id="queue"),
    pytest.param(lambda i: [event("X", "a", i, dur=MANY)], MANY, id="overlapping"),
    pytest.param(lambda i: [event("X", "a", 0, dur=1, tid=i)], MANY, id="threads"),
    pytest.param(lambda i: [event("X", "a", -i, dur=0)] * 3, 3 * MANY, id="backward"),
])
def test_awkward_shape_takes_no_quadratic_time(unhitch, events, zones):
    data = trace(itertools.chain.from_iterable(map(events, range(MANY))))
    assert unhitch.json("stats", "-", "--top", 1, input=data, timeout=60)["zones"] == zones


# A child's peak starts from its parent's, so the command is started from a small process.
PRINT_PEAK_KB = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


@pytest.mark.skipif(bool(SANITIZER), reason="a sanitizer's own memory would be counted")
def test_memory_does_not_follow_the_size_of_unsorted_input(unhitch, tmp_path):
    events = [event("BE"[i % 2], "a", i, args={"text": "x" * 60}) for i in range(1000)]
    data = b"[" + trace(events)[1:-1] * 2000 + b"]"
    command = [unhitch.path, "convert", "-", "-o", tmp_path / "out.unhitch"]
    done = subprocess.run([sys.executable, "-c", PRINT_PEAK_KB, *command], input=data,
                          capture_output=True, check=True)
    assert int(done.stdout.split()[-1]) * 1024 < 120e6 < len(data) / 2
    assert unhitch.json("info", tmp_path / "out.unhitch")["zones"] == 1_000_000


def test_large_members_and_events_are_read(unhitch):
    large = "x" * (3 * READ_SIZE)
    events = [event("O", "snapshot", 0, args={"data": large}), event("X", "a", 0, dur=1)]
    data = json.dumps({"before": large * 25, "traceEvents": events, "after": large}).encode()
    found = info(unhitch, data)
    assert (found["zones"], found["complete"]) == (1, True)


GOOD = b'[{"ph":"X","ts":0,"dur":1},'
REFUSALS = {
    "empty": (lambda: b"", "is empty"),
    "blank": (lambda: b" \r\n", "is blank"),
    "binary": (lambda: b"\x7fELF\2\1\1\0", "not a trace"),
    "text": (lambda: b"frame took 3 ms\n", "not a trace"),
    "comment": (lambda: b"// from the build\n" + GOOD, "starts with '// from the build'\n"),
    "log": (lambda: b"[INFO] frame took 3 ms\n", "not a trace"),
    "other object": (lambda: b'{"name": "package"}', 'no "traceEvents" array'),
    "other array": (lambda: b'[{"name": "package"}, 2]', 'has a "ph"'),
    "utf-16": (lambda: "[]".encode("utf-16"), "UTF-16"),
    "bad checksum": (lambda: gzip.compress(GOOD)[:-8] + bytes(8), "gzip data is damaged"),
    "stray quote": (lambda: b'{"dir":"C:\\","traceEvents":[]}', "byte 17: text outside quotes"),
    "no colon": (lambda: GOOD + b'{"ph" "X"}]', "byte 33: expected ':'"),
    "bad escape": (lambda: GOOD + b'{"name":"C:\\dir"}]', "byte 39: unknown escape"),
    "decimal comma": (lambda: GOOD + b'{"ts":1,5}]', "byte 35: expected a key"),
    "late fault": (lambda: GOOD + GOOD[1:] * 99_999 + b"oops{}", "byte 2600001: expected a value"),
    "deep JSON": (lambda: GOOD + b'{"args":' + b"[" * 99_999 + b"}", "nested over 1000 deep"),
    "far time": (lambda: GOOD + b'{"ph":"B","ts":1e30}]', "byte 27: a time is over 146 years"),
    "long span": (lambda: trace([event("i", "", -4e15), event("i", "", 4e15)]), "span over 146"),
    "long name": (lambda: trace([event("B", "x" * (2**20 + 1), 0)]), "limit of 1048576"),
    "long argument": (lambda: trace([event("B", "", 0, args={"a": "x" * 2**21})]), "of 1048576"),
    "huge event": (lambda: GOOD + b'{"a":"' + b"x" * 2**26, "byte 27 is over the limit of 32 MiB"),
    "deep B": (lambda: GOOD + b'{"ph":"B","ts":1},' * 1_000_001, "over 1000000 zones open"),
    "deep X": (lambda: GOOD + GOOD[1:] * 1_000_000, "over 1000000 zones open"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_refusal_names_its_cause(unhitch, case, tmp_path):
    data, cause = REFUSALS[case]
    done = unhitch("convert", "-", "-o", tmp_path / "out.unhitch", input=data(), status=2)
    assert cause in done.stderr


def test_full_temporary_disk_is_named(unhitch, tmp_path):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    done = unhitch("stats", "-", input=GOOD + GOOD[1:] * 9999, status=2, preexec_fn=limit_files,
                   restore_signals=False, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert f"temporary file in {tmp_path}" in done.stderr and "TMPDIR" in done.stderr
    assert not list(tmp_path.iterdir())


def test_conversion_does_not_depend_on_timing(unhitch, tmp_path):
    data = trace(event("X", i % 5000, i, dur=i % 7, tid=i // 900) for i in range(60_000))
    for name in "abc":
        unhitch("convert", "-", "-o", tmp_path / f"{name}.unhitch", input=data)
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == 1
