"""What a program reports of its own heaps, from the calls to the file."""

import random
from collections import Counter

import pytest
from memory_reader import memory_events
from trace_reader import Trace

STRAY_FREE, MISSING_FREE = 12, 14


@pytest.mark.parametrize("seed", range(6))
def test_each_free_finds_its_allocation_on_any_thread(unhitch, script, trace, seed):
    dice = random.Random(seed)
    live, expected, by_zone, stacks, thread = {}, [], Counter(), [[], [], []], 0
    for _ in range(4000):
        move = dice.choice(["memory"] * 5 + ["on", "begin", "next", "end", "work"])
        block, stack = (dice.choice(["young", "old", "pool"]), dice.randint(1, 20)), stacks[thread]
        target = "old", dice.randint(1, 20)
        if move == "on":
            thread = dice.randrange(3)
            script("on", thread)
        elif move == "work":
            script("work", dice.choice([1, 300]))
        elif move != "memory":
            if len(stack) < 3 if move == "begin" else stack:
                stack[len(stack) - (move != "begin"):] = [dice.choice("abc")] * (move != "end")
                script(move, *stack[-1:])
        elif block not in live:
            live[block] = block[0], tuple(stack), dice.choice([0, 24, 2**40])
            script("allocate", *block, live[block][2])
            expected.append(("allocate", *live[block]))
            by_zone[tuple(stack), block[0]] += live[block][2]
        elif block[0] == "young" and target not in live:
            live[target] = live.pop(block)
            script("promote", *block, *target)
            expected.append(("promote", *live[target]))
        else:
            script("free", *block)
            expected.append(("free", *live.pop(block)))
    script.run(unhitch.path, "record", "-o", trace, "--")

    read = Trace(trace)
    assert [(e.kind, e.heap, e.zones, e.size) for e in memory_events(read)] == expected
    assert not read.definitions["tally"]
    heaps = {heap["id"]: heap["name"] for heap in read.definitions["heap"]}
    noted = Counter()
    for zone in read.zones:
        for note in zone.notes:
            noted[zone.path, heaps[note["heap"]]] += note["bytes"]
    assert +noted == +Counter({key: size for key, size in by_zone.items() if key[0]})
    for heap in heaps.values():
        assert read.counter(f"live bytes: {heap}")[-1] == sum(
            size for (now_in, _), (*_, size) in live.items() if now_in == heap)


def test_what_does_not_add_up_is_counted_and_the_rest_goes_on(unhitch, script, trace):
    script("free", "heap", 1)("free", "heap", 0)("allocate", "heap", 2, 10)
    script("allocate", "heap", 2, 20)("pause")("free", "heap", 2)("free", "heap", 2)
    script.run(UNHITCH_OUTPUT=trace)
    read = Trace(trace)
    assert [(e.kind, e.size) for e in memory_events(read)] == [
        ("allocate", 10), ("free", 10), ("allocate", 20), ("free", 20)]
    assert [sum(t["amount"] for t in read.definitions["tally"] if t["kind"] == kind)
            for kind in (STRAY_FREE, MISSING_FREE)] == [2, 1]
    assert unhitch.json("info", trace)["anomalies"] == 3


def test_each_process_has_a_counter_of_its_own(unhitch, script, trace):
    both = 'for size in 10 20; do printf "allocate\\theap\\t1\\t$size\\n" | "$0"; done'
    unhitch("record", "-o", trace, "--", "sh", "-c", both, script.executable)
    second = unhitch.json("info", trace)["processes"][1]["pid"]
    assert {row["name"]: row["last"] for row in unhitch.json("counters", trace)["counters"]} == {
        "live bytes: heap": 10, f"live bytes: heap in {second}": 20}
