"""Traces with exactly the tracks, zones and records that a test wants. Times are nanoseconds."""

import subprocess

from trace_reader import RECORDS

DEFINE, TRACK, BEGIN, END, NOTE, FLUSH, CLOSE, FINISH = range(8)
TRACK_KINDS = ["thread", "fiber", "gpu", "async"]
SITE_KINDS = ["zone", "frame", "counter", "end", "profiler", "switch", "flow"]
PHASES = ["begin", "step", "end"]
DROPPED, PAUSED = 0, 3
SUSPENDED = "(suspended)"


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def record(what, **values):
    kind, names = next((kind, names) for kind, (name, names) in RECORDS.items() if name == what)
    fields = b""
    for name in names.split():
        if name.startswith("'"):
            text = values.pop(name[1:], "").encode()
            fields += varint(len(text)) + text
        else:
            number = values.pop(name, 0)
            fields += varint(2 * number if number >= 0 else -2 * number - 1)
    assert not values
    return varint(kind) + varint(len(fields)) + fields


def step(what, time=0, a=0, b=0, rest=b""):
    return b"".join(map(varint, (what, time, a, b))) + rest


class Track:
    """Takes its events in order of time."""

    def __init__(self, dictation, number):
        self.dictation, self.number, self.now = dictation, number, 0
        self.steps = [step(TRACK, a=number)]

    def add(self, what, time, *more, **rest):
        assert time >= self.now
        self.now = time
        self.steps.append(step(what, time, *more, **rest))
        return self

    def begin(self, time, name, kind="zone", budget=0):
        self.add(BEGIN, time, self.dictation.site(name, kind), SITE_KINDS.index(kind))
        return self.add(NOTE, time, rest=record("budget", ns=budget)) if budget else self

    def end(self, time, unfinished=False):
        return self.add(END, time, int(unfinished))

    def zone(self, start, end, name, kind="zone", budget=0):
        return self.begin(start, name, kind, budget).end(end)

    def flow(self, time, name, flow_id, phase):
        return self.add(NOTE, time, rest=record("flow", site=self.dictation.site(name, "flow"),
                                                id=flow_id, phase=PHASES.index(phase)))

    def allocate(self, time, heap, size, count=1):
        return self.add(NOTE, time, rest=record("allocated", heap=heap, count=count, bytes=size))

    def flush(self):
        """Ends the block."""
        return self.add(FLUSH, self.now)


class Dictation:
    def __init__(self, processes=1):
        self.definitions, self.sites, self.tracks = [], {}, []
        for number in range(1, processes + 1):
            self.define("process", id=number, os_id=str(100 * number), name="game")

    def define(self, what, **values):
        self.definitions.append(step(DEFINE, rest=record(what, **values)))

    def site(self, name, kind="zone", **more):
        if (name, kind) not in self.sites:
            self.sites[name, kind] = len(self.sites) + 1
            self.define("site", id=len(self.sites), kind=SITE_KINDS.index(kind), name=name, **more)
        return self.sites[name, kind]

    def track(self, name, kind="thread", process=1, lane_of=None):
        number = len(self.tracks) + 1
        self.define("track", id=number, process=process, kind=TRACK_KINDS.index(kind), name=name,
                    os_id=str(1000 + number) if kind == "thread" else "",
                    lane_of=lane_of.number if lane_of else 0)
        self.tracks.append(Track(self, number))
        return self.tracks[-1]

    def write(self, program, path):
        steps = list(self.definitions)
        for track in self.tracks:
            steps += [*track.steps, step(CLOSE, track.now)]
        steps.append(step(FINISH, max((track.now for track in self.tracks), default=0)))
        subprocess.run([program("dictate.c"), path], input=b"".join(steps), check=True)
        return path
