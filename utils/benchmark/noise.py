"""Counts the verdicts of `improved` where only a layout can be better."""

import argparse
import json
from collections import Counter
from pathlib import Path
from statistics import median

from .corpus import DATA, ROOT
from .measure import TRAINER, output_of


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench noise", description=__doc__)
    parser.add_argument("--trainings", type=int, default=100)
    parser.add_argument("--seconds", type=int, default=8)
    parser.add_argument("--out", type=Path,
                        default=ROOT / "build" / "bench" / "noise")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    results = []
    for seed in range(arguments.trainings):
        record = arguments.out / f"{seed}.json"
        if not record.exists():
            output_of(TRAINER, DATA / "noise.c", "--fresh",
                      "--run", f"{{exe}} {seed} 20000", f"--seed={seed}",
                      f"--time-limit={arguments.seconds}", "--no-explain",
                      "-o", record.with_suffix(".poset"),
                      "--export-json", record)
        results.append(json.loads(record.read_text()))
    counts = Counter(result["verdict"] for result in results)
    print(", ".join(f"{count} {what}" for what, count in counts.items()),
          "after a median of", median(r["trials"] for r in results), "trials")


main()
