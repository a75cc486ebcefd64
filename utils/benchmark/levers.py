"""Takes each kind of lever out of the benchmark's models for time, and times
what is left. Run the benchmark first."""

import argparse
import json
import math
import os
import re
import shutil
import statistics
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from . import corpus
from .measure import STRICT, TRAINER, build, output_of, paired_log_ratios
from .packages import recorded

# An edit, as a model's shared overrides spell it, is of the first that fits.
KINDS = {
    "Order and choice of passes": "(?!set )",
    "Inlining": r"set (inlining|hot-inline-threshold|call-\d+)=",
    "Hints for loops": r"set (loop-\d+|vector-width|\w+-count)=",
    "Select or branch": r"set (unpredictable|\S*cmov\S*|late-profile)=",
    "Second versions": "set second-version=",
    "`tune-cpu`": "set tune-cpu=",
    "Back-end passes left out": "set skip-",
    "Alignment of functions": "set alignment=",
    "LLVM's other options": "set ",
}


def kind_of(edit: str) -> str:
    edit = edit.replace("unset ", "set ") + "="
    return next(kind for kind in KINDS if re.match(KINDS[kind], edit))


def without(kind: str, text: str) -> dict[str, Any]:
    model: dict[str, Any] = json.loads(text)
    phase = model["plan"]["compile"]
    for own in phase.get("functions", []):
        if kind == kind_of("drop "):
            own.pop("drop", None)
            own.pop("insert", None)
        for name in list(own.get("parameters", [])):
            if kind == kind_of(f"set {name}="):
                del own["parameters"][name]
    for symbols in phase.get("overrides", {}).values():
        for symbol, numbers in symbols.items():
            symbols[symbol] = " ".join(
                number for number in numbers.split()
                if kind != kind_of(phase["edits"][int(number)]))
    return model


def measure(program: corpus.Program, directory: Path) -> dict[str, Any]:
    """For each kind that changes the binary, the time without over with."""
    text = (directory / "model.poset").read_text()
    profile = directory / "model.poset.profdata"
    tuned = directory / "tuned" / program.name

    def rebuild(number: int, kind: str) -> Path:
        model = directory / f"without-{number}.poset"
        model.write_text(json.dumps(without(kind, text)))
        if profile.exists():
            shutil.copy(profile, f"{model}.profdata")
        flags = output_of(TRAINER, "flags", "--format=lines", model)
        return build(program, ["-O3", *flags.splitlines(), *STRICT],
                     model.with_suffix("")).binary

    used = [kind for kind in KINDS if without(kind, text) != json.loads(text)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        binaries = dict(zip(used, pool.map(rebuild, range(len(used)), used)))
    used = [kind for kind in used
            if binaries[kind].read_bytes() != tuned.read_bytes()]
    logs = paired_log_ratios(program.evaluate, tuned,
                             [binaries[kind] for kind in used], laps=11)
    return {kind: math.exp(statistics.median(own))
            for kind, own in zip(used, logs)}


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench levers", description=__doc__)
    parser.add_argument("--seconds", type=int, default=180,
                        help="as given to the benchmark")
    parser.add_argument("--tuner", default="active",
                        choices=["active", "explore"])
    parser.add_argument("--out", type=Path,
                        default=corpus.ROOT / "build" / "bench")
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    trained = out / f"time-{arguments.tuner}-{arguments.seconds}s"
    rows = [recorded(trained / program.name / "levers.json",
                     partial(measure, program, trained / program.name))
            for program in corpus.load(out)]
    print("| Lever | Programs | Geometric mean | Most |\n"
          "| --- | --: | --: | --: |")
    for kind in KINDS:
        if ratios := [row[kind] for row in rows if kind in row]:
            print(f"| {kind} | {len(ratios)} | "
                  f"{statistics.geometric_mean(ratios):.3f}x | "
                  f"{max(ratios):.3f}x |")


main()
