"""A second reader of trace files. It is written from docs/format.md, shares nothing with the C
code, and asserts all that the page promises."""

import math
import struct
from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import xxhash
import zstandard

MAGIC = b"\x89UNHITCH\r\n\x1a\n"
HEADER = 52
DEFINITIONS, EVENTS, INDEX, END, FRAMES, SKETCH, MARKS, BUNDLES, MEMORY, STACKS = range(1, 11)
SUMMARIES = FRAMES, SKETCH, MARKS, BUNDLES
RECORDS = {
    1: ("trace", "wall monotonic 'host 'source"),
    2: ("process", "id 'os_id 'name 'build_id 'clock"),
    3: ("track", "id process kind lane_of 'os_id 'name"),
    4: ("site", "id kind line 'name 'file 'category"),
    5: ("label", "'key 'value"),
    6: ("gap", "track reason begin end events"),
    7: ("tally", "kind site amount"),
    8: ("finish", "complete end signal"),
    9: ("setting", "kind value 'name process time"),
    11: ("heap", "id process 'name sample_bytes header_bytes"),
    12: ("frame", "location line 'function 'file 'module"),
    13: ("node", "id parent location site *descendants"),
    14: ("origin", "id heap track stack zones"),
    32: ("counter", "site type number"),
    33: ("argument", "'key type number 'text"),
    34: ("message", "'text"),
    35: ("budget", "ns"),
    36: ("unfinished", ""),
    37: ("bookmark", "'text"),
    38: ("flow", "site id phase"),
    39: ("allocated", "heap count bytes"),
}
FRAME_SITE, PROFILER_SITE, SWITCH_SITE = 1, 4, 5


class Cursor:
    def __init__(self, data):
        self.data, self.at = data, 0

    def __bool__(self):
        return self.at < len(self.data)

    def varint(self):
        value = shift = 0
        while True:
            byte = self.data[self.at]
            self.at += 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def signed(self):
        value = self.varint()
        return -(value + 1) // 2 if value % 2 else value // 2

    def bytes(self):
        size = self.varint()
        self.at += size
        assert self.at <= len(self.data)
        return self.data[self.at - size:self.at]

    def record(self):
        what, names = RECORDS[self.varint()]
        fields = Cursor(self.bytes())
        record = {"what": what}
        for name in names.split():
            is_text = name.startswith("'")
            value = fields.bytes() if name[0] in "'*" else fields.signed()
            record[name.lstrip("'*")] = value.decode(errors="replace") if is_text else value
        return record

    def records(self):
        while self:
            yield self.record()


@dataclass
class Block:
    offset: int
    kind: int
    size: int
    track: int
    begin: int
    end: int
    zones: int
    frames: int
    notes: int
    columns: dict = field(default=None, compare=False)


@dataclass
class Zone:
    name: str
    site: dict
    track: int
    path: tuple
    start: int
    end: int = None
    exclusive: int = 0
    unfinished: bool = False
    notes: list = field(default_factory=list)
    budget: int = 0
    depth: int = 0
    frames_around: tuple = (0, 0)  # how many, and the site of the outermost


def checksum(data):
    return xxhash.xxh64_intdigest(data) & 0xFFFFFFFF


def value_of(note):
    if note["type"] == 1:
        return struct.unpack("<d", struct.pack("<q", note["number"]))[0]
    return note["number"] if note["type"] == 0 else note["text"]


def read_blocks(data):
    assert data[:16] == MAGIC + struct.pack("<I", 1)
    offset = 16
    while offset < len(data):
        sync, *fields, payload_sum, header_sum = struct.unpack_from("<4sIIIqqIIIII", data, offset)
        block = Block(offset, *fields, columns=defaultdict(bytes))
        payload = data[offset + HEADER:offset + HEADER + block.size]
        assert sync == b"\xb7UHB" and header_sum == checksum(data[offset:offset + HEADER - 4])
        assert payload_sum == checksum(payload)
        cursor = Cursor(payload)
        while cursor:
            column, codec, size = cursor.varint(), cursor.varint(), cursor.varint()
            stored = cursor.bytes()
            block.columns[column] = zstandard.decompress(stored, size) if codec else stored
            assert len(block.columns[column]) == size
        yield block
        offset += HEADER + block.size


def read_entries(column):
    cursor = Cursor(column)
    offset = begin = 0
    while cursor:
        offset += cursor.varint()
        kind, size, track = cursor.varint(), cursor.varint(), cursor.varint()
        begin += cursor.signed()
        end = begin + cursor.varint()
        yield Block(offset, kind, size, track, begin, end, *(cursor.varint() for _ in range(3)))


def frames_around(stack):
    count, outermost = stack[-1].frames_around if stack else (0, 0)
    if stack and stack[-1].site["kind"] == FRAME_SITE:
        return count + 1, outermost or stack[-1].site["id"]
    return count, outermost


def read_frames(column, read_more=lambda cursor, unit: ()):
    cursor = Cursor(column)
    unit = cursor.varint() if cursor else None
    end, description = 0, [0] * 5
    while cursor:
        head = cursor.varint()
        start = end + cursor.varint() * unit * (-1 if head & 4 else 1)
        end = start + cursor.varint() * unit
        if head & 2:
            description = [cursor.varint() for _ in description]
        yield (start, end, bool(head & 1), *description, *read_more(cursor, unit))


def read_bundle(cursor, unit):
    return (*(cursor.varint() for _ in range(3)), *(cursor.varint() * unit for _ in range(4)))


def listed(z):
    return z.start, z.end, z.unfinished, z.site["id"], z.depth, z.budget, *z.frames_around


def check_bundles(summary, frames):
    sorts = defaultdict(list)
    for z in frames:
        sorts[z.site["id"], z.depth, z.frames_around].append(z)
    for bundle in read_frames(summary.columns[7], read_bundle):
        rest, count = sorts[bundle[3], bundle[4], bundle[6:8]], bundle[8]
        group, rest[:count] = rest[:count], []
        lengths = [z.end - z.start for z in group]
        index = lengths.index(max(lengths))
        assert len(group) == count <= 256 and bundle == (
            *listed(group[index]), count, index,
            sum(0 < z.budget < z.end - z.start and not z.unfinished for z in group),
            group[index].start - group[0].start, group[-1].end - group[index].end, lengths[-1],
            sum(lengths))
    assert not any(sorts.values())


def cut_text(text):
    return text.encode()[:256].decode(errors="ignore")


def check_samples(cursor, unit, flags, notes):
    def take(bit):
        return value_of({"type": int(flags & bit > 0), "number": cursor.signed()})

    values = [value_of(note) for note in notes]
    assert repr(take(1)) == repr(values[-1])
    assert cursor.varint() == notes[-1]["order"]
    if len(values) == 1:
        return
    finite = [value for value in values if math.isfinite(value)]
    assert cursor.varint() * unit == notes[-1]["time"] - notes[0]["time"]
    assert cursor.varint() == len(values) - len(finite)
    assert (take(2), take(4)) == (min(finite, default=0), max(finite, default=0))
    assert cursor.signed() + (cursor.signed() << 64) == sum(v for v in finite if type(v) is int)
    reals = [Fraction(value) for value in finite if type(value) is float]
    total = cursor.signed() * Fraction(2) ** (cursor.signed() - 63)
    assert abs(total - sum(reals)) <= sum(map(abs, reals)) / 2**40


def check_marks(summary, notes):
    cells = defaultdict(list)
    for note in notes:
        if note["what"] in ("counter", "message", "bookmark"):
            cells[note.get("site", 0), note["time"] >> summary.frames].append(note)
    kinds = {note["what"] for group in cells.values() for note in group}
    assert summary.notes == sum(1 << k % 32 for k, (what, _) in RECORDS.items() if what in kinds)
    cursor = Cursor(summary.columns[7])
    unit, start = cursor.varint(), 0
    for (site, _), group in cells.items():
        assert cursor.varint() == site
        count, flags = divmod(cursor.varint(), 8)
        start += cursor.varint() * unit
        assert (count, start) == (len(group), group[0]["time"])
        if site:
            check_samples(cursor, unit, flags, group)
            continue
        note = ([n for n in group if n["what"] == "bookmark"] or group)[-1]
        assert flags == (note["what"] == "bookmark")
        assert start + cursor.varint() * unit == note["time"]
        assert cursor.bytes().decode(errors="replace") == cut_text(note["text"])
    assert not cursor


def read_sketch(column):
    cursor = Cursor(column)
    unit, depths, rows, sites = cursor.varint(), cursor.varint(), [], set()
    while cursor:
        end = 0
        rows.append([])
        for _ in range(cursor.varint()):
            (count, unfinished), site = divmod(cursor.varint(), 2), cursor.varint()
            start = end + cursor.varint() * unit
            end = start + cursor.varint() * unit
            figures = (end - start, 0, end - start)
            if count > 1:
                figures = tuple(cursor.varint() * unit for _ in figures)
            rows[-1].append((start, end, count, bool(unfinished), site, *figures))
        bits = sum(cursor.varint() << 64 * word for word in range(4))
        sites |= {(len(rows) - 1, bit) for bit in range(bits.bit_length()) if bits >> bit & 1}
    return depths, {depth: row for depth, row in enumerate(rows) if row}, sites


def sketch_of(zones, scale):
    """Rows of spans by depth, as read_sketch gives them, for zones in order of ending."""
    groups, rows = defaultdict(list), defaultdict(list)
    for index, zone in enumerate(zones):
        is_long = zone.end - zone.start >= 1 << scale
        groups[zone.depth, (index,) if is_long else zone.end >> scale].append(zone)
    for (depth, _), group in groups.items():
        start, longest = group[0].start, max(group, key=lambda zone: zone.end - zone.start)
        rows[depth].append((start, group[-1].end, len(group), any(z.unfinished for z in group),
                            longest.site["id"], sum(z.end - z.start for z in group),
                            longest.start - start, longest.end - longest.start))
    return rows


def check_summary(summary, history):
    """`history` has each earlier block of the track, the zones that end in it, and its notes."""
    covered = history[-summary.zones:]
    assert len(covered) == summary.zones
    assert (summary.begin, summary.end) == (covered[0][0].begin, covered[-1][0].end)
    zones = [zone for _, ended, _ in covered for zone in ended]
    frames = [zone for zone in zones if zone.site["kind"] == FRAME_SITE]
    if summary.kind == FRAMES:
        assert list(read_frames(summary.columns[7])) == [listed(zone) for zone in frames]
    elif summary.kind == BUNDLES:
        check_bundles(summary, frames)
    elif summary.kind == MARKS:
        check_marks(summary, [note for _, _, notes in covered for note in notes])
    else:
        scale = summary.frames
        assert (summary.end >> scale) - (summary.begin >> scale) < 64
        assert read_sketch(summary.columns[7]) == (
            max((z.depth + 1 for z in zones), default=0),
            sketch_of([z for z in zones if z.depth < 64], scale),
            {(z.depth, z.site["id"] % 256) for z in zones if z.depth < 64})


class Trace:
    """A whole file: `definitions` by kind, `zones` in order of beginning on each track, `notes`."""

    def __init__(self, path):
        self.blocks = list(read_blocks(Path(path).read_bytes()))
        records = self.records_of(DEFINITIONS)
        self.check_index(records)
        self.definitions = defaultdict(list)
        for record in records:
            self.definitions[record["what"]].append(record)
        self.sites = {site["id"]: site for site in self.definitions["site"]}
        self.tracks = {track["id"]: track for track in self.definitions["track"]}
        self.zones, self.notes, self.samples_at = [], [], defaultdict(int)

        stacks, times, history = defaultdict(list), {}, defaultdict(list)
        for block in self.of_kind(EVENTS, *SUMMARIES):
            if block.kind != EVENTS:
                check_summary(block, history[block.track])
                continue
            assert times.get(block.track, block.begin) == block.begin
            times[block.track] = block.end
            earlier_notes = len(self.notes)
            ended = self.read_events(block, stacks[block.track])
            history[block.track].append((block, ended, self.notes[earlier_notes:]))
        for track, stack in stacks.items():
            for zone in stack:
                zone.end, zone.unfinished = times[track], True

    def of_kind(self, *kinds):
        return [block for block in self.blocks if block.kind in kinds]

    def records_of(self, kind):
        return [r for block in self.of_kind(kind) for r in Cursor(block.columns[0]).records()]

    def check_index(self, records):
        indexes = self.of_kind(INDEX)
        assert self.blocks[-1].kind == END and self.blocks[-1].size == 12
        links = [struct.unpack("<Q", b.columns[5])[0] for b in indexes + self.blocks[-1:]]
        assert links == [0] + [block.offset for block in indexes]
        assert self.records_of(INDEX) == records
        entries = [entry for block in indexes for entry in read_entries(block.columns[6])]
        assert entries == self.of_kind(EVENTS, *SUMMARIES, MEMORY, STACKS)

    def read_events(self, block, stack):
        """Returns the zones that end in the block."""
        records, opened, ops, begins, ends = (Cursor(block.columns[i]) for i in range(5))
        unit = opened.varint()
        assert opened.varint() == len(stack)
        for zone in stack:
            assert opened.varint() == zone.site["id"]
            assert opened.varint() * unit == block.begin - zone.start
            assert opened.varint() * unit == zone.exclusive
            assert opened.varint() == zone.budget

        now, kinds, ended = block.begin, [], []
        while ops:
            op = ops.varint()
            elapsed = (begins if op else ends).varint() * unit
            now += elapsed
            if stack:
                stack[-1].exclusive += elapsed
            if op == 0:
                stack[-1].end = now
                ended.append(stack.pop())
            elif op == 1:
                self.add_note({**records.record(), "time": now, "track": block.track}, stack)
            else:
                site = self.sites[op - 1]
                path = (stack[-1].path if stack else ()) + (site["name"],)
                stack.append(Zone(site["name"], site, block.track, path[-64:], now,
                                  depth=len(stack), frames_around=frames_around(stack)))
                self.zones.append(stack[-1])
                kinds.append(site["kind"])
        if stack:
            stack[-1].exclusive += block.end - now
        assert now <= block.end and not (records or begins or ends)
        assert block.zones == len(kinds) - kinds.count(PROFILER_SITE) - kinds.count(SWITCH_SITE)
        assert block.frames == kinds.count(FRAME_SITE)
        return ended

    def add_note(self, note, stack):
        self.notes.append(note)
        if note["what"] == "counter":
            note["order"] = self.samples_at[note["track"], note["time"]]
            self.samples_at[note["track"], note["time"]] += 1
        if stack:
            stack[-1].notes.append(note)
            stack[-1].unfinished |= note["what"] == "unfinished"
            if note["what"] == "budget":
                stack[-1].budget = max(note["ns"], 0)

    def counter(self, name):
        return [value_of(note) for note in self.notes
                if note["what"] == "counter" and self.sites[note["site"]]["name"] == name]
