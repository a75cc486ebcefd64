"""Counts the verdicts of `improved` on a program that nothing can improve."""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

from .corpus import DATA
from .measure import TRAINER, output_of


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench noise", description=__doc__)
    parser.add_argument("--trainings", type=int, default=100)
    counts = Counter[str]()
    with tempfile.TemporaryDirectory() as name:
        result = Path(name) / "r.json"
        for seed in range(parser.parse_args().trainings):
            output_of(TRAINER, DATA / "noise.c", "--run", "{exe}", "--fresh",
                      "--trials=4", "--time-limit=3", f"--seed={seed}",
                      "--no-explain", "-o", f"{name}/{seed}.poset",
                      "--export-json", result)
            counts[json.loads(result.read_text())["verdict"]] += 1
    print(", ".join(f"{count} {what}" for what, count in counts.items()))


main()
