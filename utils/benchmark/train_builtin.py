"""Learns the built-in models from a corpus that is in no benchmark."""

import argparse
import subprocess
from pathlib import Path

from .builtin_corpus import CORPUS, capture, fetch
from .corpus import ROOT
from .measure import TRAINER
from .targets import TARGETS, flags_for

# What searches for time start from: which edits change code at -O3.
CHANGES = "changes-O3"


def learn(name: str, tree: Path, options: list[str]) -> None:
    target, level = ("x86_64", "-O3") if name == CHANGES else (name, "-Oz")
    modules = capture(tree, CORPUS, target, level)
    model = tree / (f"{name}.poset" if name == CHANGES
                    else f"size-{name}.poset")
    # Only the store is to be resumed from.
    model.unlink(missing_ok=True)
    # A frame pointer is for the user to choose.
    job = (["--trials=12"] if name == CHANGES
           else ["--trials=120", "--exclude-pass=frame-pointer"])
    subprocess.run(
        [TRAINER, *modules, "--strategy=rules", "--no-explain", "-o", model,
         "--round-size=8", *job, *options, "--", "-c", *flags_for(target),
         level], cwd=tree, check=True)
    (ROOT / "data" / "models" / model.name).write_bytes(model.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(
        "utils/train-builtin corpus", description=__doc__,
        epilog="Other options, such as --launcher, go to the trainer.")
    parser.add_argument("--models", nargs="+", choices=[*TARGETS, CHANGES],
                        default=[*TARGETS, CHANGES])
    arguments, options = parser.parse_known_args()
    tree = ROOT / "build" / "builtin" / "corpus"
    tree.mkdir(parents=True, exist_ok=True)
    fetch(tree, CORPUS)
    for name in arguments.models:
        learn(name, tree, options)


main()
