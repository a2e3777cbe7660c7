"""`unhitch top`: its figures, and its ways on a terminal."""

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import termios
import unicodedata

import pytest

from conftest import write_chrome
from listening import ENVIRONMENT

ENTER, LEAVE = "\x1b[?1049h", "\x1b[?1049l"


def test_figures_are_of_whole_frames_in_the_last_two_seconds(unhitch, tmp_path):
    zones = []
    for frame in range(300):
        start, step = frame * 10_000, 900 if frame in (50, 250) else 300
        zones += [("tick", start, 2000), ("step", start + 100, step), ("step", start + 1100, 300)]
        zones += [("load", start + 5000, 1000, 2)] * (frame % 2)
    path = write_chrome(tmp_path / "loop.json", zones)
    top = unhitch.json("top", path, "--frame", "tick", "--budget", "1.5", "--sort", "calls")

    # Frames 100 to 299 end in the window, and 199 periods lie between their ends.
    assert {**top["frames"], "thread": None} == {
        "name": "tick", "thread": None, "count": 200, "mean_ns": 2 * 10**6, "max_ns": 2 * 10**6,
        "budget_ns": 1_500_000, "over_budget": 200}
    step, tick, load = top["timers"]
    assert (step["count"], step["calls"], step["max_ns"]) == (398, 2, 900_000)
    assert step["incl_ns"] == round(400 * 300_000 / 199) == 2 * 10**6 - tick["excl_ns"]
    assert (load["calls"], load["mean_ns"]) == (99 / 199, 10**6)
    assert step["thread"] == tick["thread"] != load["thread"]

    frameless = unhitch.json("top", path)
    assert (frameless["per"], frameless["timers"][0]["calls"]) == ("second", 100)


def test_one_report_of_a_running_program(unhitch, served):
    program = served()
    program.do("loop")
    top = unhitch.json("top", program.port)
    assert (top["frames"]["name"], top["frames"]["budget_ns"]) == ("tick", 10**9)
    calls = {row["name"]: row["calls"] for row in top["timers"]}
    assert (calls["tick"], calls["work"], len(calls)) == (1, 2, 3)


def test_only_the_busiest_threads_are_shown(unhitch, tmp_path):
    zones = [("work", 10 * call, 5, thread) for thread in range(1, 71) for call in range(thread)]
    top = unhitch.json("top", write_chrome(tmp_path / "crowd.json", zones))
    assert sorted(row["count"] for row in top["timers"]) == list(range(7, 71))
    assert top["warnings"] == ["only the 64 busiest of 70 threads are shown"]


class Terminal:
    def __init__(self, *command):
        self.outer, self.inner = os.openpty()
        self.modes = termios.tcgetattr(self.inner)
        self.process = subprocess.Popen(command, stdin=self.inner, stdout=self.inner,
                                        stderr=self.inner, start_new_session=True,
                                        env={**ENVIRONMENT, "TERM": "xterm", "NO_COLOR": "1"})
        self.unread = b""

    def until(self, pattern):
        """Reads on to the next match."""
        while not (match := re.search(pattern.encode(), self.unread, re.DOTALL)):
            assert select.select([self.outer], [], [], 120)[0]
            self.unread += os.read(self.outer, 1 << 16)
        self.unread = self.unread[match.end():]
        return match[0].decode()

    def page(self, wanted):
        """The lines of the next one that has this text."""
        while wanted not in (page := self.until(r"\x1b\[1H.*?q quit")):
            pass
        return re.split(r"\x1b\[\d+H\x1b\[2K", page)[1:]

    def press(self, keys):
        os.write(self.outer, keys.encode())

    def resize(self, columns, lines):
        fcntl.ioctl(self.outer, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))
        self.process.send_signal(signal.SIGWINCH)

    def is_as_it_was(self):
        return termios.tcgetattr(self.inner) == self.modes


@pytest.fixture
def terminal(unhitch, served):
    program = served()
    program.do("loop")
    opened = Terminal(unhitch.path, "top", str(program.port))
    opened.program = program
    opened.until(re.escape(ENTER))
    yield opened
    opened.process.kill()
    opened.process.wait()
    os.close(opened.outer)
    os.close(opened.inner)


def test_keys_sizes_and_names(terminal):
    assert "loop\\x1b[31m" in terminal.page("\\x1b]0;title")
    terminal.press(" ")
    paused = terminal.page("PAUSED")
    terminal.press("ssss")
    rows = [line for line in terminal.page("*timer") if re.match(r" +\d", line)]
    assert [row.split()[-1] for row in rows] == ["日本語の長い名…", "tick", "work"]
    assert set(rows) < set(paused)

    for columns, lines in [(56, 30), (33, 8), (9, 7)]:
        terminal.resize(columns, lines)
        page = terminal.page("")
        assert len(page) == lines and "\x1b" not in "".join(page)
        for line in page:
            assert sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) <= columns
    terminal.resize(60, 7)
    terminal.press("\x1b[B" * 9)
    terminal.page("work")
    terminal.resize(1, 1)
    terminal.press("q")
    terminal.until(re.escape(LEAVE))
    assert terminal.process.wait(120) == 0 and terminal.is_as_it_was()
    terminal.program.do("peers", 0)


@pytest.mark.parametrize("number, status", [(signal.SIGINT, 0), (signal.SIGTERM, 0),
                                            (signal.SIGUSR1, -signal.SIGUSR1)])
def test_a_signal_gives_the_terminal_back(terminal, number, status):
    assert not terminal.is_as_it_was()
    terminal.process.send_signal(signal.SIGTSTP)
    terminal.until(re.escape(LEAVE))
    os.waitpid(terminal.process.pid, os.WUNTRACED)
    assert terminal.is_as_it_was()
    terminal.process.send_signal(signal.SIGCONT)
    terminal.until(re.escape(ENTER))
    terminal.process.send_signal(number)
    assert terminal.process.wait(120) == status and terminal.is_as_it_was()


def test_the_last_figures_stay_when_the_program_dies(terminal):
    terminal.page("work")
    terminal.program.process.kill()
    assert "work" in terminal.until(re.escape(LEAVE) + ".*has died")
    assert terminal.process.wait(120) == 0 and terminal.is_as_it_was()
