"""`stats` on more timers than it measures at once."""

import csv
import io
import random

from conftest import write_chrome


def test_every_batch_of_timers_is_exact(unhitch, tmp_path):
    dice = random.Random(1)
    zones, expected = [], {}
    for timer in range(230_000):
        start, name = 100 * timer, f"t{timer}"
        outer = dice.randrange(10, 100)
        zones.append((name, start, outer))
        expected[name] = [1, outer, outer, outer, outer]
        if timer % 7 == 0:
            zones += [("shared", start + 1, 6), (name, start + 2, 3)]
            expected[name] = [2, outer, 3, outer - 3, 3]
    shared = len(range(0, 230_000, 7))
    expected["shared"] = [shared, 6 * shared, 6, 3 * shared, 3]

    output = unhitch("stats", write_chrome(tmp_path / "many.json", zones), "--format", "csv").stdout
    times = ["incl_total_ns", "incl_median_ns", "excl_total_ns", "excl_median_ns"]
    assert {row["name"]: [int(row["count"]), *(int(row[key]) / 1000 for key in times)]
            for row in csv.DictReader(io.StringIO(output))} == expected
