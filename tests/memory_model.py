"""Random programs that allocate, and what the memory queries should say of them, worked out slowly:
every block is paired with its own events, and every filter is a Python function."""

import functools
import math
from collections import namedtuple
from dataclasses import dataclass, field

from memory_reader import memory_events
from trace_reader import Trace

NEVER = math.inf
UNKNOWN = ("??", "", 0)
Stay = namedtuple("Stay", "begin end")  # both are (time, place among all events)


@dataclass
class Block:
    thread: int
    stack: tuple  # of (function, file, line)
    zones: tuple
    size: int
    bytes: float
    moves: list = field(default_factory=list)  # of (moment, heap); the heap is None for the free


def read_blocks(path, sample_bytes=0):
    """Blocks that are alike in all that an event tells may stand for each other."""
    trace = Trace(path)
    events = sorted(memory_events(trace), key=lambda event: (event.time, event.track))
    blocks, live = [], {}
    for place, e in enumerate(events):
        key = e.track, e.thread, e.stack, e.zones, e.heap, e.size, e.samples, e.born
        if e.kind == "allocate":
            stack = e.stack or tuple((name, "", 0) for name in e.zones)
            estimate = e.samples * sample_bytes or e.size
            blocks.append(Block(e.thread, stack, e.zones, e.size, estimate))
            block, heap = blocks[-1], e.heap
        else:
            block, heap = live[key, e.moved_to, e.moved].pop(), e.to
        block.moves.append(((e.time, place), heap))
        moved = (heap, e.time) if e.kind == "promote" else (None, None)
        live.setdefault((key, *moved), []).extend([block] if heap else [])
    return blocks


def play(dice, script, promotes_twice):
    """Has the puppet allocate in zones, on three threads."""
    live, stacks, thread = set(), [[], [], []], 0
    older = {"young": "old", "old": "ancient"} if promotes_twice else {"young": "old"}
    for address in range(1, 700):
        move = dice.choice(["allocate"] * 4 + ["change"] * 5 + ["on", "begin", "end", "wait"])
        if move == "on":
            thread = dice.randrange(3)
            script("on", thread)
        elif move == "wait":
            script("wait", dice.choice([1, 3, 20]))
        elif move == "begin" and len(stacks[thread]) < 5:
            stacks[thread].append(dice.choice(["ai", "air", "draw", "say \"hi\""]))
            script("begin", stacks[thread][-1])
        elif move == "end" and stacks[thread]:
            script("end", stacks[thread].pop())
        elif move == "allocate":
            block = dice.choice(["young", "young", "old", "pool"]), address
            live.add(block)
            script("allocate", *block, dice.choice([0, 8, 24, 1024, 5000, 70000]))
        elif move == "change" and live:
            block = dice.choice(sorted(live, key=lambda b: b[1])[-dice.choice([2, 1000]):])
            live.remove(block)
            if block[0] in older and dice.random() < 0.5:
                live.add((older[block[0]], address))
                script("promote", *block, older[block[0]], address)
            else:
                script("free", *block)


@dataclass
class Filter:
    clauses: list = field(default_factory=list)
    tests: list = field(default_factory=list)  # each takes a block and its stay
    heaps: set = None
    hidden: set = field(default_factory=set)
    ages: tuple = None
    needs_fate: bool = False
    needs_peak: bool = False

    @property
    def text(self):
        return " and ".join(self.clauses)


def quoted(name):
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def comparison(dice, values, unit):
    low, high = sorted(dice.choices(values, k=2))
    return dice.choice([
        (f"= {low}{unit}", lambda x: x == low), (f"!= {low}{unit}", lambda x: x != low),
        (f"< {high}{unit}", lambda x: x < high), (f"<={high}{unit}", lambda x: x <= high),
        (f"> {low}{unit}", lambda x: x > low), (f">= {low}{unit}", lambda x: x >= low),
        (f"= {low}{unit}..{high}{unit}", lambda x: low <= x <= high),
        (f"= [{low}{unit}, _]", lambda x: low <= x), (f"= _..{high}{unit}", lambda x: x <= high)])


def pattern(dice, frames, spell):
    """Elements drawn from a real stack, and a function that tries each way to fit them."""
    chosen = [frame if dice.random() < 0.3 else None for frame in frames[:8]]
    chosen += [None] * (len(frames) > 8)
    elements = [spell(frame) if frame else (dice.choice(["**", "..."]), None) for frame in chosen]

    @functools.cache
    def fits(stack, first=0):
        if first == len(elements):
            return not stack
        test = elements[first][1]
        if test:
            return bool(stack) and test(stack[0]) and fits(stack[1:], first + 1)
        return any(fits(stack[skipped:], first + 1) for skipped in range(len(stack) + 1))

    return f"({' '.join(text for text, _ in elements)})", fits


def spell_frame(dice, frame):
    function, file, line = frame
    choices = [(f"{quoted(function)}@_", lambda f: f[0] == function)]
    if file:
        choices += [
            (f"{quoted(file)}:{line}", lambda f: f[1:] == (file, line)),
            (f"{quoted(file)}:[{line}, _]", lambda f: f[1] == file and f[2] >= line),
            (f'#"^{file[0]}"#:_', lambda f: f[1].startswith(file[0]))]
    return dice.choice(choices)


def add_clause(dice, model, chosen):
    sample = dice.choice([block for block in model.blocks if block.stack])
    name = dice.choice(sample.stack)[0]
    times = [moment[0] for block in dice.choices(model.blocks, k=4) for moment, _ in block.moves]
    lifetimes = [0, 10**5, 10**6, 10**7, 10**8]
    kind = dice.choice("size lifetime age allocated freed never live end peak heap hide function "
                       "part site stack zones".split())
    chosen.needs_fate |= kind in "lifetime age freed never live end peak".split()
    chosen.needs_peak |= kind == "peak"
    if kind == "heap":
        names = dice.sample(sorted(model.heaps), dice.randint(1, 2))
        negated = dice.random() < 0.5
        chosen.heaps = (model.heaps if chosen.heaps is None else chosen.heaps) & (
            model.heaps - set(names) if negated else set(names))
        return chosen.clauses.append(f"heap {'!' * negated}= ({' '.join(names)})")
    if kind == "hide":
        chosen.hidden.add(name)
        return chosen.clauses.append(f"hide = {quoted(name)}")
    if kind == "age":
        if not chosen.ages:
            chosen.ages = sorted(dice.sample(lifetimes, 2))
            chosen.clauses.append("age = {}ns..{}ns".format(*chosen.ages))
        return None

    if kind == "size":
        text, fits = comparison(dice, [b.size for b in model.blocks], "")
        clause = f"size {text}", lambda b, stay: fits(b.size)
    elif kind == "lifetime":
        text, fits = comparison(dice, lifetimes, "ns")
        clause = f"lifetime {text}", lambda b, s: fits(min(s.end[0], model.end) - s.begin[0])
    elif kind == "allocated":
        text, fits = comparison(dice, times, "ns")
        clause = f"allocated {text}", lambda b, stay: fits(stay.begin[0])
    elif kind == "freed":
        text, fits = comparison(dice, times, "ns")
        clause = f"freed {text}", lambda b, stay: (
            fits(stay.end[0]) if stay.end[0] < NEVER else text.startswith("!"))
    elif kind in ("never", "end"):
        clause = {"never": "collected never", "end": "live at end"}[kind], (
            lambda b, stay: stay.end[0] == NEVER)
    elif kind == "live":
        low, high = sorted(dice.choices(times, k=2))
        clause = f"live at {low}ns..{high}ns", lambda b, s: s.begin[0] <= high and s.end[0] > low
    elif kind == "peak":
        clause = "live at peak", lambda b, s: model.spans_peak(b, s, (s.begin[0], s.end[0]))
    elif kind == "function":
        clause = f"function = {quoted(name)}", lambda b, _: any(f[0] == name for f in b.stack)
    elif kind == "part":
        clause = f"function !~ {quoted(name[-2:])}", (
            lambda b, _: not any(name[-2:] in f[0] for f in b.stack))
    elif kind == "site":
        text, fits = spell_frame(dice, sample.stack[-1])
        clause = f"site = {text}", lambda b, _: fits(site_of(b, chosen.hidden | model.hidden))
    elif kind == "zones" and sample.zones:
        text, fits = pattern(dice, sample.zones, lambda z: (quoted(z), lambda other: other == z))
        clause = f"zones = {text}", lambda b, _: fits(b.zones)
    else:
        text, fits = pattern(dice, sample.stack, lambda frame: spell_frame(dice, frame))
        clause = f"stack = {text}", lambda b, _: fits(b.stack)
    negated = dice.random() < 0.3
    chosen.clauses.append("not " * negated + clause[0])
    return chosen.tests.append(lambda block, stay: clause[1](block, stay) != negated)


def shown_stack(block, hidden):
    return tuple(frame for frame in block.stack if frame[0] not in hidden) or (UNKNOWN,)


def site_of(block, hidden):
    return shown_stack(block, hidden)[-1]


class Model:
    def __init__(self, blocks, end):
        self.blocks, self.end = blocks, end
        self.heaps = {heap for block in blocks for _, heap in block.moves if heap}
        self.peak, self.splits, self.hidden = None, False, set()

    def random_filter(self, dice):
        chosen = Filter()
        for _ in range(dice.choice([0, 1, 1, 1, 2, 3])):
            add_clause(dice, self, chosen)
        return chosen

    def prepare(self, window, selection, *others):
        filters = [selection, *others]
        twice = any(sum(bool(heap) for _, heap in b.moves) > 2 for b in self.blocks)
        self.splits = twice and any(f.heaps is not None for f in filters)
        self.hidden = selection.hidden
        self.peak_is_own = not any(f.needs_fate for f in filters)
        start, end = (0, NEVER) if any(f.needs_peak for f in filters) else window
        changes = {}
        for block, stay, _ in self.stays(selection if self.peak_is_own else Filter()):
            changes[stay.begin] = changes.get(stay.begin, 0) + block.bytes
            changes[stay.end] = changes.get(stay.end, 0) - block.bytes
        level = most = sum(change for moment, change in changes.items() if moment[0] < start)
        self.peak = start, -1
        for moment in sorted(moment for moment in changes if start <= moment[0] < end):
            level += changes[moment]
            if level > most:
                most, self.peak = level, moment

    def stays(self, chosen, blocks=None):
        """Each block that a filter takes, its stay, and the times between which it is live."""
        for block in blocks or self.blocks:
            ends = [moment for moment, _ in block.moves[1:]] + [(NEVER, 0)]
            stays = [Stay(moment, end) for (moment, heap), end in zip(block.moves, ends)
                     if heap and (chosen.heaps is None or heap in chosen.heaps)]
            if stays and not self.splits:
                stays = [Stay(stays[0].begin, stays[-1].end)]
            for stay in stays:
                live = stay.begin[0], stay.end[0]
                if chosen.ages:
                    live = live[0] + chosen.ages[0], min(live[1], live[0] + chosen.ages[1] + 1)
                    if live[0] >= min(live[1], self.end + 1):
                        continue
                if all(test(block, stay) for test in chosen.tests):
                    yield block, stay, live

    def spans_peak(self, block, stay, live):
        """At the very time of a peak that is not the filter's own, only frees are in order."""
        freed, heap = (stay.end, None) if self.splits else block.moves[-1]
        is_late = not heap and freed[0] == live[1] == self.peak[0] and freed > self.peak
        return live[0] <= self.peak[0] and (live[1] > self.peak[0] or is_late)

    def measured(self, chosen, window):
        """The blocks that count toward each measure."""
        start, end = window[0], min(window[1], self.end + 1)
        taken = {name: [] for name in ["allocated", "freed", "live", "start", "peak", "churn"]}
        for block, stay, live in self.stays(chosen):
            at_peak = (stay.begin <= self.peak < stay.end if self.peak_is_own
                       else self.spans_peak(block, stay, live))
            counts = {"allocated": start <= stay.begin[0] < end,
                      "freed": start <= stay.end[0] < end,
                      "live": live[0] < end <= live[1],
                      "start": live[0] < start <= live[1],
                      "peak": at_peak,
                      "churn": start <= stay.begin[0] and stay.end[0] < min(
                          end, stay.begin[0] + 10**7)}
            for name, blocks in taken.items():
                blocks += [block] * counts[name]
        return taken
