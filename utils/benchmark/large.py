"""What tuning a large program for size gains, and what it costs."""

import argparse
import re
from functools import partial
from pathlib import Path
from typing import Any

from . import packages
from .corpus import ROOT
from .measure import TECHNIQUES, TRAINER, loaded_bytes, output_of

# For each, a file with a function that the retraining finds changed.
EDITED = {"Duktape": "main.c", "libbfd": "bfd/bfdio.c",
          "libgprofng": "gprofng/src/StringBuilder.cc"}
DUKTAPE_SECONDS, BUILDS_TO_TRAIN = 180, 10


def retrain(name: str, tree: Path) -> dict[str, Any]:
    """Adds a statement to one function, and trains for one trial."""
    source = tree / EDITED[name]
    text = source.read_text()
    source.write_text(re.sub(r"\)\s*\{\n", r'\g<0>__asm__ volatile("nop");\n',
                             text, count=1))
    try:
        return packages.train(packages.PACKAGES[name], tree, "model.poset",
                              "--trials=1")
    finally:
        source.write_text(text)


def measure(name: str, tree: Path) -> dict[str, Any]:
    package = packages.PACKAGES[name]
    binary, model = tree / package.binary, tree / "model.poset"
    packages.unpack(package, tree)
    packages.build(package, tree, " ".join(
        ["-Qunused-arguments", *TECHNIQUES["lto-gc"]]))
    strongest = loaded_bytes(binary)
    plain = packages.build(package, tree)
    own_bytes = loaded_bytes(binary)

    limit = (DUKTAPE_SECONDS if name == "Duktape"
             else round(BUILDS_TO_TRAIN * plain.seconds))
    training = packages.train(package, tree, model.name, "--fresh",
                              f"--time-limit={limit}")
    tuned = packages.build(package, tree, output_of(TRAINER, "flags", model))
    figures = {
        "Plain build": f"{plain.seconds:.0f} s",
        "Training": f"{training['seconds']:.0f} s",
        "Size, tuned": f"{loaded_bytes(binary) / own_bytes - 1:+.1%}",
        "Size with no model, lto-gc": f"{strongest / own_bytes - 1:+.1%}",
        "Trials on samples, and in all":
            f"{training.get('sample_trials', 0)}, {training['trials']}",
        "Time until the search starts, in plain builds":
            f"{training['setup_seconds'] / plain.seconds:.1f}",
        "Build's processor time with the model":
            f"{tuned.cpu_seconds / plain.cpu_seconds:.2f}x",
        "Build's peak memory with the model":
            f"{tuned.mebibytes / plain.mebibytes:.2f}x",
        "Model": f"{model.stat().st_size / 1e3:.0f} kB"}
    again = retrain(name, tree)
    return figures | {
        "Retraining after an edit, in plain builds":
            f"{again['seconds'] / plain.seconds:.1f}",
        "Size after that": f"{again['ratio'] - 1:+.1%}"}


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench large", description=__doc__)
    parser.add_argument("--packages", nargs="+", choices=EDITED,
                        default=list(EDITED))
    parser.add_argument("--out", type=Path,
                        default=ROOT / "build" / "bench" / "packages")
    arguments = parser.parse_args()
    out = arguments.out.resolve()

    columns = [packages.recorded(out / f"{name}-large.json",
                                 partial(measure, name, out / name))
               for name in arguments.packages]
    print(f"| | {' | '.join(arguments.packages)} |")
    print("| --- |" + " --: |" * len(columns))
    for key in columns[0]:
        print(f"| {key} | {' | '.join(column[key] for column in columns)} |")


main()
