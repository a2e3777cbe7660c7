"""Writes memtrace files, as the tests' only source of them."""

import struct
from os.path import commonprefix

MAGIC, SLOTS, RECENT, NO_SLOT = 0xC1FC1FC1, 1 << 14, 31, 0xFFFF
DESCRIBE, LOCATE, ALLOCATE, PROMOTE, COLLECT = range(5)
HEAPS = ["minor", "major", "external"]
START_US = 1_700_000_000_000_000


def text(value):
    return value.encode(errors="surrogateescape") + b"\0"


def rank_of(name, names):
    """Moves a name to the front, and returns where it was."""
    rank = names.index(name) if name in names else RECENT
    names[:] = [name, *(other for other in names if other != name)][:RECENT]
    return rank


class File:
    """Its `packets` are bytes, in order. `places` gives each code (function, file, line) frames."""

    def __init__(self, places, version=2, order="<", rate=0.5, word_bits=64, context="", pid=77):
        self.places, self.version, self.order, self.pid = places, version, order, pid
        self.word_bytes, self.sample_bytes = word_bits // 8, word_bits / 8 / rate
        self.next_block = 0
        self.packets = [self.packet(
            self.event(DESCRIBE, 0) + self.pack("dB", rate, word_bits) + text("./app")
            + text("box") + text("s=256k") + self.pack("Q", pid) + text(context) * (version > 1))]

    def __bytes__(self):
        return b"".join(self.packets)

    def offset(self, index):
        return sum(map(len, self.packets[:index]))

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def elastic(self, value):
        if 0 <= value <= 252:
            return self.pack("B", value)
        if 0 <= value < 1 << 16:
            return self.pack("BH", 253, value)
        if abs(value) < 1 << 31:
            return self.pack("Bi", 254, value)
        return self.pack("Bq", 255, value)

    def event(self, kind, time):
        return self.pack("I", kind << 25 | (START_US + time) % (1 << 25))

    def packet(self, body, times=(0, 0), ids=(0, 0), domain=0, probe=(NO_SLOT, 0, 0), pid=None):
        rest = (self.pack("QQIHQ", *(START_US + time for time in times), 0, self.version,
                          pid or self.pid)
                + self.pack("H", domain) * (self.version > 2) + self.pack("HHQQQ", *probe, *ids))
        return self.pack("II", MAGIC, 8 * (8 + len(rest) + len(body))) + rest + body


class Domain:
    """Writes one domain's events, with times in microseconds from the start."""

    def __init__(self, file, number=0, slots=SLOTS, block=10_000):
        self.file, self.number, self.slots, self.block = file, number, slots, block
        self.files, self.functions, self.defined = [], {}, set()
        self.codes, self.next, self.stack = {}, {}, ()
        self.first_id = self.next_id = self.draw_ids()
        self.locations, self.events, self.times, self.probe = b"", b"", [], (NO_SLOT, 0, 0)

    def draw_ids(self):
        self.file.next_block += 1
        return (self.file.next_block - 1) * self.block

    def flush(self, pid=None):
        if not self.times:
            return
        for body, ids, probe in ((self.locations, self.first_id, (NO_SLOT, 0, 0)),
                                 (self.events, self.next_id, self.probe)):
            if body:
                self.file.packets.append(self.file.packet(
                    body, (self.times[0], self.times[-1]), (self.first_id, ids), self.number,
                    probe, pid))
        slot = max(self.codes, default=0)
        self.probe = slot, self.next.get(slot, 0), self.codes.get(slot, 0)
        self.first_id, self.locations, self.events, self.times = self.next_id, b"", b"", []

    def make_room(self, time):
        if len(self.events) > 20_000 or self.times and time - self.times[0] > 30_000_000:
            self.flush()

    def add(self, kind, time, body):
        self.make_room(time)
        self.times.append(time)
        self.events += self.file.event(kind, time) + body

    def frame(self, function, file, line):
        """A new file takes over the functions of the one that it displaces."""
        if file not in self.files:
            self.functions[file] = self.functions[self.files[-1]] if self.files[RECENT - 1:] else []
        ranks = rank_of(file, self.files), rank_of(function, self.functions[file])
        bits = line | 3 << 20 | 9 << 28 | ranks[0] << 38 | ranks[1] << 43
        return (self.file.pack("IH", bits & 0xFFFFFFFF, bits >> 32)
                + text(file) * (ranks[0] == RECENT) + text(function) * (ranks[1] == RECENT))

    def define(self, code):
        frames = self.file.places[code]
        self.defined.add(code)
        self.locations += self.file.event(LOCATE, 0) + self.file.pack("QB", code, len(frames))
        self.locations += b"".join(self.frame(*frame) for frame in frames)

    def items(self, codes):
        items, latest, codes = [], 0, list(reversed(codes))
        while codes:
            code = codes.pop()
            slot = code % self.slots
            self.next[latest], latest, run = slot, slot, 0
            if self.codes.get(slot, 0) != code:
                self.codes[slot] = code
                items.append(self.file.pack("HQ", slot << 2 | 3, code))
                continue
            while codes and run < 255 and self.codes.get(self.next.get(latest, 0), 0) == codes[-1]:
                latest, run = self.next.get(latest, 0), run + 1
                codes.pop()
            items.append(self.file.pack("H", slot << 2 | min(run, 2)) + bytes([run]) * (run > 1))
        return items

    def allocate(self, time, stack, words=2, samples=1, heap="minor", room=None):
        """Returns its id. With `room`, only so many calls are written past those that it keeps."""
        self.make_room(time)
        for code in stack:
            if code in self.file.places and code not in self.defined:
                self.define(code)
        keep = len(commonprefix([self.stack, tuple(stack)]))
        items, self.stack, file = self.items(stack[keep:][:room]), tuple(stack), self.file
        if 1 <= words <= 16 and samples == 1 and heap == "minor" and len(items) < 256:
            kind, figures, count = 100 + words, b"", file.pack("B", len(items))
        else:
            kind, count = ALLOCATE, file.pack("H", len(items))
            figures = file.elastic(words) + file.elastic(samples) + bytes([HEAPS.index(heap)])
        self.add(kind, time, figures + file.elastic(keep) + count + b"".join(items))
        self.next_id += 1
        allocated = self.next_id - 1
        if self.file.version > 2 and self.next_id % self.block == 0:
            self.flush()
            self.first_id = self.next_id = self.draw_ids()
        return allocated

    def promote(self, time, target):
        self.add(PROMOTE, time, self.file.elastic(self.next_id - 1 - target))

    def collect(self, time, target):
        self.add(COLLECT, time, self.file.elastic(self.next_id - 1 - target))
