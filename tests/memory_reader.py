"""The blocks of memory in a trace, read by docs/format.md alone."""

from collections import defaultdict
from dataclasses import dataclass

from trace_reader import MEMORY, STACKS, Cursor

KINDS = ["allocate", "promote", "free"]


@dataclass
class Event:
    kind: str
    time: int
    track: int  # of memory
    heap: str  # in which the block was allocated
    thread: int
    stack: tuple  # of (function, file, line), outermost first
    zones: tuple
    size: int
    samples: int = 0
    born: int = None
    moved_to: str = None
    moved: int = None
    to: str = None


def memory_events(trace):
    heaps = {heap["id"]: heap["name"] for heap in trace.definitions["heap"]}
    records, frames = trace.records_of(STACKS), defaultdict(tuple)
    for frame in (r for r in records if r["what"] == "frame"):
        frames[frame["location"]] += (frame["function"], frame["file"], frame["line"]),
    nodes = {0: ()}
    for node in (r for r in records if r["what"] == "node"):
        zone = (trace.sites[node["site"]]["name"],) if node["site"] else ()
        nodes[node["id"]] = nodes[node["parent"]] + frames[node["location"]] + zone
        latest, descendants = node["id"], Cursor(node["descendants"])
        while descendants:
            nodes[latest + 1], latest = nodes[latest] + frames[descendants.varint()], latest + 1
    origins = {r["id"]: (heaps[r["heap"]], r["track"], nodes[r["stack"]], nodes[r["zones"]])
               for r in records if r["what"] == "origin"}

    events, ends = [], defaultdict(int)
    for block in trace.of_kind(MEMORY):
        assert block.begin == ends[block.track]
        ends[block.track] = block.end
        events += read_block(block, heaps, origins)
    return events


def read_block(block, heaps, origins):
    sizes, unit, ops, steps, ages = (Cursor(block.columns[i]) for i in range(5))
    unit, now, events = unit.varint(), block.begin, []
    while ops:
        op = ops.varint()
        now += steps.varint() * unit
        event = Event(KINDS[op & 3], now, block.track, *origins[op >> 4], sizes.varint(), born=now)
        if op & 8:
            event.samples = sizes.varint()
        if event.kind != "allocate":
            event.born -= ages.varint() * unit
        if op & 4:
            event.moved_to, event.moved = heaps[sizes.varint()], now - ages.varint() * unit
        if event.kind == "promote":
            event.to = heaps[sizes.varint()]
        events.append(event)
    assert len(events) == block.zones and now <= block.end and not (sizes or steps or ages)
    return events
