"""Measures unhitch, and prints each figure beside its target and a peer's from the same run.

Tracy is measured too if CMake found its package and tracy-capture and tracy-csvexport are on PATH.
The status is 1 if a run was invalid. A missed target is a result like any other.
"""

import argparse
import os
import platform
import re
import sys
import tempfile
from pathlib import Path
from typing import Optional

from commands import Invalid, Shell
from harness import Bench
from profilers import Tracy, Unavailable, Unhitch
from rows import BY_DEFAULT, MEASUREMENTS
from table import HEADING


def parse_arguments() -> argparse.Namespace:
    listing = "".join(f"\n  {name:<10}{measure.__doc__}" for name, measure in MEASUREMENTS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog="measurements:" + listing,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="MEASUREMENT", help="default: all but soak")
    parser.add_argument("--build", type=Path, default="build", help="the build folder")
    parser.add_argument("--runs", type=int, default=5, help="runs to take the median of")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the amounts of work")
    arguments = parser.parse_args()

    arguments.names = [name for word in arguments.names for name in word.split(",")]
    for name in arguments.names:
        if name not in MEASUREMENTS:
            parser.error(f"no measurement is called {name}; there are {', '.join(MEASUREMENTS)}")
    if arguments.runs < 1 or arguments.scale <= 0:
        parser.error("--runs and --scale must be positive")
    if not (arguments.build / "bench-measure").exists():
        parser.error(f"the benchmarks are not built in {arguments.build}; run make bench")
    return arguments


def describe_machine(bench: Bench) -> None:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    print(f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
          f"load {os.getloadavg()[0]:.2f}. Times are medians of {bench.runs} runs.")
    print(f"A floor is two reads of the cycle counter: {bench.clock()['floor_ns']:.1f} ns.")


def find_tracy(shell: Shell) -> Optional[Tracy]:
    try:
        return Tracy(shell)
    except Unavailable as reason:
        print(f"Tracy is not measured: {reason}.")
        return None


def print_table(bench: Bench, names: list[str]) -> bool:
    """Returns whether every run was valid."""
    print(f"\n{HEADING}", flush=True)
    valid = True
    missed = []
    for name in names:
        try:
            for row in MEASUREMENTS[name](bench):
                print(row, flush=True)
                if row.limit is not None:
                    missed.append(row.missed())
        except Invalid as error:
            print(f"{name}: INVALID: {error}", flush=True)
            valid = False
    print(f"\nTargets met: {missed.count(False)} of {len(missed)}.")
    return valid


def main() -> int:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="unhitch-bench-") as scratch:
        shell = Shell(arguments.build.resolve(), Path(scratch))
        bench = Bench(shell, Unhitch(shell), find_tracy(shell), arguments.runs, arguments.scale)
        describe_machine(bench)
        return 0 if print_table(bench, arguments.names or BY_DEFAULT) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
