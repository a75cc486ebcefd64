"""Trains and applies a model through the builds of Debian's packages."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from . import packages
from .corpus import ROOT
from .measure import loaded_bytes, output_of

NAMES = ["ocamlrun", "googletest", "Xvfb", "objtool", "libbfd", "ubertooth"]


def code_of(binary: Path) -> str:
    """The disassembly, without the line that names the file."""
    listing = output_of("llvm-objdump-19", "-d", binary)
    return listing[listing.index("Disassembly"):]


def measure(name: str, tree: Path, trials: int) -> dict[str, Any]:
    package = packages.PACKAGES[name]
    binary = tree / package.binary
    packages.unpack(package, tree)
    packages.build(package, tree)
    own_code, own_bytes = code_of(binary), loaded_bytes(binary)
    packages.train(package, tree, "stock.poset", "--trials=0", "--min-gain=90")
    training = packages.train(package, tree, "model.poset",
                              f"--trials={trials}")
    packages.apply(package, tree, "model.poset")
    return {"same_baseline": code_of(tree / "stock.poset.bin") == own_code,
            "same_tuned": code_of(tree / "model.poset.bin") == code_of(binary),
            "bytes": own_bytes, "ratio": loaded_bytes(binary) / own_bytes,
            "level": training["level"], "verdict": training["verdict"]}


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench builds", description=__doc__)
    parser.add_argument("--packages", nargs="+", choices=packages.PACKAGES,
                        default=NAMES)
    parser.add_argument("--trials", type=int, default=4)
    parser.add_argument("--out", type=Path,
                        default=ROOT / "build" / "bench" / "packages")
    arguments = parser.parse_args()
    out = arguments.out.resolve()

    print("| Package | Build | Level | Our baseline has its code | "
          "`apply` gives the measured code | Size |\n"
          "| --- | --- | --- | --- | --- | --: |")
    for name in arguments.packages:
        row = packages.recorded(
            out / f"{name}-{arguments.trials}-trials.json",
            partial(measure, name, out / name, arguments.trials))
        answers = " | ".join("yes" if row[key] else "no"
                             for key in ("same_baseline", "same_tuned"))
        print(f"| {name} | {packages.PACKAGES[name].system} | "
              f"`-{row['level']}` | {answers} | {row['ratio'] - 1:+.1%} |",
              flush=True)


main()
