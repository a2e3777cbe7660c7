"""Generated traces whose spikes have known causes.

A story is a game's loop with a random call tree and noise. Each of the things that make spikes hard
to explain is added by the toss of a coin, so that they come in all combinations."""

import json
import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Optional

MAIN = 1  # the thread of the frames; workers follow it
PLAIN_KINDS = ("slower_calls", "more_calls", "new_work")
PLOTS = (*PLAIN_KINDS, "spread", "two", "worker", "late_start")


@dataclass
class Node:
    """A zone, as it is called in every frame. Times are in microseconds."""
    name: str
    own: float
    calls: int = 1
    children: list["Node"] = field(default_factory=list)

    def total(self) -> float:
        return self.calls * (self.own + sum(child.total() for child in self.children))

    def paths(self, above: tuple[str, ...] = ()) -> list[tuple[tuple[str, ...], "Node"]]:
        path = (*above, self.name)
        return [(path, self), *(found for child in self.children for found in child.paths(path))]


@dataclass
class Spike:
    """What is done to one frame, and the main cause that should be found for it."""
    plot: str
    path: Optional[tuple[str, ...]]  # None for a late start, which has only its kind
    kind: str
    slower: dict[str, float] = field(default_factory=dict)  # more time for each call, by name
    more: dict[str, int] = field(default_factory=dict)  # more calls
    new: dict[str, Node] = field(default_factory=dict)  # another child, by the parent's name
    late: float = 0


class Story:
    def __init__(self, seed: int) -> None:
        self.dice = dice = random.Random(seed)
        self.names = 0
        self.events: list[dict[str, object]] = []
        self.frames = dice.randrange(200, 400)
        self.noise = dice.uniform(0.02, 0.15)
        self.tree = self.grow("frame", dice.uniform(2000, 10000), 3)
        self.tree.calls = 1
        usual = self.tree.total()
        self.crowd = Node("entities", usual / 100, 1, [
            Node(f"kind {i}", usual / 200 * dice.uniform(0.5, 1.5))
            for i in range(dice.randrange(8, 40))])
        dice.choice([n for _, n in self.tree.paths() if n.children and n.calls == 1
                     and self.calls_of(n) == 1]).children.append(self.crowd)

        self.workers = dice.choice((0, 1, 2, 4))
        self.job = Node("job", usual / 50, 1, [Node("skin", usual / 8), Node("cull", usual / 8)])
        self.wait = dice.choice(("wait for jobs", "finish_jobs", "Sync"))
        self.has_idle_zones = self.coin()
        self.idle_since: dict[int, float] = {}
        self.has_audio = self.coin()

        self.drift = dice.uniform(-0.4, 1) if self.coin() else 0
        self.change = dice.randrange(40, self.frames - 40) if self.coin() else self.frames
        self.level = dice.choice((0.3, 0.5, 2, 3))
        self.routine = Node("routine", usual * dice.uniform(0.3, 2)) if self.coin() else None
        self.beat = dice.randrange(2, 9)
        self.pacing = dice.choice(("none", "none", "between", "sleep", "refresh"))
        self.padding = dice.choice(("sleep", "end_frame", "SwapBuffers"))
        self.period = 1.3 * max(self.usual(i) for i in range(self.frames))

        self.spikes = {frame: self.plot(frame)
                       for frame in dice.sample(range(1, self.frames), dice.randrange(2, 8))}
        now = 0.0
        for frame in range(self.frames):
            now = self.play(frame, now)
        for start in range(0, int(now), 5000) if self.has_audio else ():
            self.zone("mix audio", 99, start, dice.uniform(1000, 4900))

    def coin(self) -> bool:
        return self.dice.random() < 0.5

    def grow(self, name: str, total: float, depth: int) -> Node:
        calls = self.dice.choice((1, 1, 1, 2, 5))
        weights = [self.dice.expovariate(1) for _ in range(self.dice.randrange(2, 5))]
        if depth == 0 or (depth < 3 and self.coin()):
            return Node(name, total / calls, calls)
        calls = 1 if depth == 3 else min(calls, 2)
        children = []
        for weight in weights:
            self.names += 1
            children.append(self.grow(f"zone {self.names}",
                                      0.9 * total / calls * weight / sum(weights), depth - 1))
        return Node(name, 0.1 * total / calls, calls, children)

    def calls_of(self, node: Node) -> int:
        """In a frame."""
        path = next(path for path, found in self.tree.paths() if found is node)
        calls = 1
        for other, found in self.tree.paths():
            calls *= found.calls if other == path[:len(other)] else 1
        return calls

    def scale(self, frame: int) -> float:
        return (1 + self.drift * frame / self.frames) * (self.level if frame >= self.change else 1)

    def usual(self, frame: int) -> float:
        """The work of a frame that is no spike."""
        work = self.tree.total() + (self.job.total() if self.workers else 0)
        routine = self.routine.own if self.routine and frame % self.beat == 0 else 0
        return (work + routine) * self.scale(frame)

    # ---- The spikes ----

    def harm(self, spike: Spike, kind: str, excess: float, frame: int) -> tuple[str, ...]:
        """Adds one plain cause, and returns its path."""
        harmed = {*spike.slower, *spike.more, *spike.new}
        leaves = [(path, node) for path, node in self.tree.paths()
                  if not node.children and node not in self.crowd.children
                  and node.name not in harmed
                  and (kind != "more_calls" or excess < 2000 * node.own * self.scale(frame))]
        if kind == "new_work" or not leaves:
            path, node = self.dice.choice([found for found in self.tree.paths()
                                           if found[1].name not in harmed])
            name = f"rare {len(spike.new)}"
            spike.new[node.name] = Node(name, excess / self.calls_of(node) / self.scale(frame))
            spike.kind = spike.kind or "new_work"
            return (*path, name)
        path, node = self.dice.choice(leaves)
        if kind == "slower_calls":
            spike.slower[node.name] = excess / self.calls_of(node)
        else:
            each = node.own * self.scale(frame) * self.calls_of(node) / node.calls
            spike.more[node.name] = max(1, round(excess / each))
        spike.kind = spike.kind or kind
        return path

    def plot(self, frame: int) -> Spike:
        dice = self.dice
        plot = dice.choice([plot for plot in PLOTS if plot != "worker" or self.workers])
        usual = self.usual(frame)
        padded = self.pacing in ("sleep", "refresh") or plot == "late_start"
        cycle = self.period if padded and self.pacing != "none" else usual
        excess = cycle * dice.uniform(2, 6) - usual
        spike = Spike(plot, None, "")
        if plot in PLAIN_KINDS:
            spike.path = self.harm(spike, plot, excess, frame)
        elif plot == "two":
            spike.path = self.harm(spike, dice.choice(PLAIN_KINDS), 0.65 * excess, frame)
            self.harm(spike, dice.choice(PLAIN_KINDS), 0.35 * excess, frame)
        elif plot == "spread":
            for child in self.crowd.children:
                spike.slower[child.name] = excess / len(self.crowd.children) * dice.uniform(.5, 1.5)
            spike.path = next(path for path, node in self.tree.paths() if node is self.crowd)
            spike.kind = "slower_calls"
        elif plot == "worker":
            name = dice.choice(self.job.children).name
            spike.slower[name] = excess
            spike.path, spike.kind = ("job", name), "slower_calls"
        else:
            spike.late, spike.kind = cycle * dice.uniform(1, 5), "late_start"
        return spike

    # ---- Playing it ----

    def zone(self, name: str, thread: int, start: float, duration: float) -> None:
        begin, end = round(start * 1000), round((start + duration) * 1000)
        self.events.append({"ph": "X", "name": name, "pid": 1, "tid": thread,
                            "ts": begin / 1000, "dur": (end - begin) / 1000})

    def call(self, node: Node, thread: int, now: float, scale: float, spike: Spike) -> float:
        """Plays all calls of a node, and returns when they end."""
        for _ in range(node.calls + spike.more.get(node.name, 0)):
            start = now
            own = node.own * scale * self.dice.lognormvariate(0, self.noise)
            now += own / 2 + spike.slower.get(node.name, 0)
            for child in node.children + ([spike.new[node.name]] if node.name in spike.new else []):
                now = self.call(child, thread, now, scale, spike)
            now += own / 2
            if node is not self.tree:
                self.zone(node.name, thread, start, now - start)
        return now

    def run_jobs(self, now: float, scale: float, spike: Spike) -> float:
        unlucky = self.dice.randrange(self.workers)
        ends = []
        for worker in range(self.workers):
            start = now + self.dice.uniform(5, 50)
            if self.has_idle_zones:
                since = self.idle_since.get(worker, 0)
                self.zone("idle", MAIN + 1 + worker, since, start - since)
            ends.append(self.call(self.job, MAIN + 1 + worker, start, scale,
                                  spike if worker == unlucky else Spike("", None, "")))
            self.idle_since[worker] = ends[-1]
        end = max(ends) + self.dice.uniform(5, 50)
        self.zone(self.wait, MAIN, now, end - now)
        return end

    def play(self, frame: int, now: float) -> float:
        """Returns when the next frame is due."""
        spike = self.spikes.get(frame, Spike("", None, ""))
        scale = self.scale(frame) * self.dice.lognormvariate(0, self.noise / 3)
        start = now = now + spike.late
        now = self.call(self.tree, MAIN, now, scale, spike)
        if self.routine and frame % self.beat == 0:
            now = self.call(self.routine, MAIN, now, scale, spike)
        if self.workers:
            now = self.run_jobs(now, scale, spike)

        due = max(now, start + self.period)
        if self.pacing == "refresh":
            due = start + self.period * -((start - now) // self.period)
        due += self.dice.uniform(5, 60)
        if self.pacing in ("sleep", "refresh"):
            self.zone(self.padding, MAIN, now, due - now)
            now = due + 1
        self.zone("frame", MAIN, start, now - start)
        return due + 1 if self.pacing == "between" else now + self.dice.uniform(5, 60)

    def check(self, reported: list[Any]) -> list[bool]:
        """For each spike, whether `unhitch spikes` has it, with the right path and kind on top."""
        tops = {spike["frame"]: spike["causes"][0] for spike in reported if spike["causes"]}
        return [frame in tops and tops[frame]["kind"] == spike.kind
                and spike.path in (None, tuple(tops[frame]["path"]))
                for frame, spike in self.spikes.items()]

    def write(self, path: Path) -> Path:
        path.write_text(json.dumps(self.events))
        return path
