"""Scripts for tests/programs/puppet.c."""

import json
import os
import subprocess

(OK, ALREADY_STARTED, CALLED_FROM_HOOK, CANNOT_WRITE, BAD_ADDRESS, TOKEN_NEEDED, CANNOT_LISTEN,
 NO_RESOURCES) = range(8)
SECOND = 1000  # the puppet's waits and budgets are in milliseconds


class Script:
    def __init__(self, executable):
        self.executable = executable
        self.lines = []
        self.errors = ""

    def __call__(self, *fields):
        self.lines.append("\t".join(map(str, fields)) + "\n")
        return self

    def zone(self, name, milliseconds=0):
        return self("begin", name)("wait", milliseconds)("end")

    def frame(self, name, budget, *zones):
        self("frame", name, budget)
        for zone in zones:
            self.zone(*zone)
        return self("close", name)

    def run(self, *launcher, **variables):
        """Returns what the puppet printed. Waits take the OS clock."""
        if any(line.startswith("wait") for line in self.lines):
            variables["UNHITCH_CLOCK"] = "os"
        done = subprocess.run([*map(str, launcher), self.executable], input="".join(self.lines),
                              capture_output=True, text=True, timeout=120,
                              env={**os.environ, **{k: str(v) for k, v in variables.items()}})
        self.errors = done.stderr
        assert done.returncode == 0 and "Sanitizer" not in done.stderr, done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]
