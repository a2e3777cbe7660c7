"""A real program for the memory profilers: Python parses the same document so many times."""

import json
import sys

DOCUMENT = json.dumps([{"id": 1000 + i, "name": f"entity {i}", "position": [i / 3, i / 7, i / 9],
                        "tags": ["static", "visible"], "parent": {"id": i // 2, "slot": None}}
                       for i in range(5000)])

for _ in range(int(sys.argv[1])):
    json.loads(DOCUMENT)
