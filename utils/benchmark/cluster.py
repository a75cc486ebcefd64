"""Measures how training scales with workers, real and simulated."""

import argparse
import json
import re
import shlex
import sqlite3
import statistics
import sys
import tempfile
import time
from pathlib import Path

from .corpus import DATA
from .measure import TRAINER, output_of

PROGRAM = DATA / "stb_image_write.c"


def train(scratch: Path, trials: int, *options: str) -> float:
    """Returns the seconds that the whole command took."""
    # An existing model would be measured too.
    (scratch / "m.poset").unlink(missing_ok=True)
    began = time.monotonic()
    output_of(TRAINER, PROGRAM, f"--trials={trials}", "--fresh",
              "--no-explain", "-o", scratch / "m.poset", *options, "--", "-lm")
    return time.monotonic() - began


def scaling(scratch: Path, trials: int, one: list[str], two: list[str]) -> str:
    """Three interleaved pairs, less what a training of no trials takes."""
    def searching(options: list[str]) -> float:
        return train(scratch, trials, *options) - train(scratch, 0, *options)

    ratios = sorted(searching(one) / searching(two) for _ in range(3))
    return (f"{statistics.median(ratios):.2f}x "
            f"({ratios[0]:.2f} to {ratios[-1]:.2f})")


def busy_share(scratch: Path, workers: int, trials: int) -> str:
    train(scratch, 1)
    with sqlite3.connect(scratch / "m.poset.db") as store:
        result = store.execute("SELECT result FROM trials").fetchone()[0]
    model = json.loads((scratch / "m.poset").read_text())
    facts, log = scratch / "facts.json", scratch / "log"
    module = output_of("clang-19", "-Oz", "-S", "-emit-llvm", "-Xclang",
                       "-disable-llvm-passes", PROGRAM, "-o", "-")
    facts.write_text(json.dumps(json.loads(result)["artifact"] | {
        "llvm": model["provenance"]["llvm"],
        "ordering": [slot["id"] for slot in model["vocabulary"]["slots"]
                     if not slot.get("optional")],
        "symbols": re.findall(r"(?m)^define .*?@(\w+)", module)}))
    worker = Path(__file__).with_name("simulated_worker.py")
    train(scratch, trials, f"--workers={workers}", "--launcher",
          shlex.join(map(str, [sys.executable, "-S", worker, facts, log])))
    spans = sorted(tuple(map(float, line.split()))
                   for line in log.read_text().splitlines())
    # From when there has been a candidate for each, until the last begins.
    first, last = spans[workers][0], spans[trials][0]
    busy = sum(max(0.0, min(end, last) - max(began, first))
               for began, end in spans)
    return f"{busy / workers / (last - first):.1%} over {last - first:.0f} s"


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench cluster",
                                     description=__doc__)
    parser.add_argument("--simulation-only", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        print("256 simulated workers are busy:",
              busy_share(scratch, 256, 8000), flush=True)
        if not arguments.simulation_only:
            launcher = ["--launcher=env"]
            print("Two workers against one, through a launcher:",
                  scaling(scratch, 64, launcher, [*launcher, "--workers=2"]))


main()
