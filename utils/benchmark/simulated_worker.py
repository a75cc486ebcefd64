"""Stands in for a worker: sleeps for about a second, and makes up sizes.

usage: simulated_worker.py FACTS.json LOG [IGNORED...]
"""

import json
import random
import sys
import time
import zlib
from typing import Any


def effect(owner: str, edits: list[Any]) -> float:
    """Most edits do nothing, some do harm and a few help, always the same."""
    draws = [zlib.crc32(f"{owner}{edit}".encode()) % 100 for edit in edits]
    return float(0.99 ** sum(draw < 2 for draw in draws)
                 * 1.02 ** sum(draw >= 90 for draw in draws))


def build(plan: dict[str, Any], facts: dict[str, Any]) -> dict[str, Any]:
    shared = effect("", [*plan["ordering"], *plan["parameters"].items()])
    own = {symbol: effect(symbol, [plan["edits"][int(number)]
                                   for number in numbers.split()])
           for functions in plan.get("overrides", {}).values()
           for symbol, numbers in functions.items()}
    sizes = [round(size * shared / facts["reference"] * own.get(symbol, 1))
             for symbol, size in zip(facts["symbols"], facts["functions"])]
    return {"code": str(hash(tuple(sizes))), "functions": sizes,
            "stack": facts["stack"],
            "parts": [[number, sizes[number], frame, sizes[number], callees]
                      for number, _, frame, _, callees in facts["parts"]],
            **{key: facts[key] - sum(facts["functions"]) + sum(sizes)
               for key in ("size", "image")}}


def main() -> None:
    with open(sys.argv[1]) as file:
        facts = json.load(file)
    facts["reference"] = effect("", facts["ordering"])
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
            plan = json.loads(request["plan"])["compile"]
            reply |= {"fault": "ok", "detail": "", "seconds": 1,
                      "artifact": build(plan, facts)}
            time.sleep(random.uniform(0.8, 1.2))
            with open(sys.argv[2], "a") as log:
                print(began, time.monotonic(), file=log)
        print(json.dumps(reply), flush=True)


main()
