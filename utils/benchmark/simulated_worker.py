"""Stands in for a worker: sleeps for about a second, and makes up sizes.

usage: simulated_worker.py ARTIFACT.json LOG [IGNORED...]
"""

import json
import random
import sys
import time
import zlib
from typing import Any


def build(plan: dict[str, Any], start: dict[str, Any]) -> dict[str, Any]:
    """A function's size depends on its own edits, or else the module's."""
    key = json.dumps(plan, sort_keys=True)
    shared = random.Random(str([plan["ordering"], plan["parameters"]]))
    own = random.Random(key)
    scale = shared.uniform(0.97, 1.05)
    sizes = [round(size * scale * (own.uniform(0.97, 1.05)
                                   if plan["functions"] else 1))
             for size in start["functions"]]
    return {"code": str(zlib.crc32(key.encode())), "functions": sizes,
            "size": start["size"] - sum(start["functions"]) + sum(sizes)}


def main() -> None:
    with open(sys.argv[1]) as file:
        facts = json.load(file)
    for line in sys.stdin:
        began = time.monotonic()
        request = json.loads(line)
        reply: dict[str, Any] = {"id": request.get("id")}
        if request["do"] == "cancel":
            continue
        if request["do"] == "start":
            reply |= {"protocol": request["protocol"], "llvm": facts["llvm"],
                      "cpu": "simulated", "host": "simulated"}
        if request["do"] == "build":
            reply |= {"fault": "ok", "detail": "", "seconds": 1,
                      "artifact": build(request["plan"]["compile"], facts)}
            time.sleep(random.uniform(0.8, 1.2))
            with open(sys.argv[2], "a") as log:
                print(began, time.monotonic(), file=log)
        print(json.dumps(reply), flush=True)


main()
