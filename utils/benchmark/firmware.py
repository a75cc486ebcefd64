"""Tunes firmware for size, beside the best builds of GCC and of clang."""

import argparse
import itertools
import json
import shlex
import statistics
import subprocess
from functools import partial
from pathlib import Path
from typing import Any

from .corpus import ROOT
from .images import CAREFUL, PROCESSORS, PROGRAMS, Image, unpack
from .measure import STRICT, TRAINER, output_of
from .packages import recorded


def best_peer(image: Image, compiler: str) -> dict[str, Any]:
    """The smallest of a compiler's builds, and its flags."""
    choices = [["-Oz", "-Os"], ["", "-flto"]]
    if image.processor.startswith("rv"):
        choices.append(["", "-msave-restore"])
    if compiler == "clang":
        choices.append(["", "-Wl,--icf=safe"])
        if image.processor.startswith("rv"):
            choices.append(["", "-Wl,--relax-gp"])
    builds = []
    for chosen in itertools.product(*choices):
        flags = [*CAREFUL, *filter(None, chosen)]
        builds.append((image.build(compiler, flags)[0], flags))
    size, flags = min(builds)
    return {"size": size, "flags": flags}


def build_with(image: Image, flags: list[str], *model: object,
               must_apply: bool = True) -> int:
    """Builds and runs without the trainer's help, and gives the size."""
    plugin = output_of(TRAINER, "flags", "--format=lines", *model).splitlines()
    size, output = image.build("clang",
                               [*flags, *plugin, *STRICT * must_apply])
    if output != image.build("gcc", [*CAREFUL, "-Os"])[1]:
        raise SystemExit(f"{model[0]} changes the output of {image.program}")
    return size


def train(image: Image, arguments: list[str], model: Path) -> int:
    """Returns the number of trials."""
    runs = [f"--run={workload}" for workload in image.workloads()]
    subprocess.run(
        [TRAINER, *runs, "--objective=size", "--no-explain", "--fresh", "-j2",
         "-o", model, f"--export-json={model}.json", *arguments],
        cwd=image.tree, check=True, stdout=subprocess.DEVNULL)
    return int(json.loads(Path(f"{model}.json").read_text())["trials"])


def tune(image: Image, flags: list[str], options: list[str],
         model: Path) -> dict[str, Any]:
    trials = train(image, [*image.sources(), *options, "--",
                           *image.flags("clang"), *flags], model)
    return {"size": build_with(image, flags, model), "trials": trials}


def tune_gcc_build(image: Image, flags: list[str], options: list[str],
                   model: Path) -> dict[str, Any]:
    build = f"--build={image.command('gcc', flags)}"
    trials = train(image, [build, f"--exe={image.binary()}", *options], model)
    _, expected = image.build("gcc", flags)
    subprocess.run([TRAINER, "apply", model, build], cwd=image.tree,
                   check=True)
    size, output = image.run()
    if output != expected:
        raise SystemExit(f"{model} changes the output of {image.program}")
    return {"size": size, "trials": trials}


def measure(image: Image, mode: str, options: list[str],
            out: Path) -> dict[str, Any]:
    name = f"{image.program}-{image.processor}"
    peers = {compiler: recorded(image.tree / f"{name}-{compiler}.json",
                                partial(best_peer, image, compiler))
             for compiler in ("gcc", "clang")}
    flags = peers["clang"]["flags"]
    if mode == "explore":
        flags, options = ["-Oz"], [*options, "--explore"]

    def tuned() -> dict[str, Any]:
        if mode == "gcc":
            return tune_gcc_build(image, peers["gcc"]["flags"],
                                  [*options, "--explore"],
                                  out / f"{name}.poset")
        if mode != "builtin":
            return tune(image, flags, options, out / f"{name}.poset")
        # Without tries, the built-in model leaves an -Os build as it is.
        size = build_with(image, flags, "builtin:size", *options,
                          must_apply=bool(options) or "-Os" not in flags)
        return {"size": size, "trials": 0}

    ours = recorded(out / f"{name}.json", tuned)
    return ours | {compiler: peers[compiler]["size"] for compiler in peers}


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench firmware",
                                     description=__doc__)
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS,
                        default=list(PROGRAMS))
    parser.add_argument("--processors", nargs="+", choices=PROCESSORS,
                        default=list(PROCESSORS))
    parser.add_argument("--mode", default="explore",
                        choices=["explore", "best-flags", "gcc", "builtin"],
                        help="train from plain -Oz, from clang's best or from "
                        "GCC's best, or add builtin:size to clang's best")
    parser.add_argument("--trials", type=int, default=160)
    parser.add_argument("--options", default="", help="more for the trainer")
    parser.add_argument("--out", type=Path,
                        default=ROOT / "build" / "bench" / "firmware")
    arguments = parser.parse_args()
    tree = arguments.out.resolve()
    unpack(tree)
    options = shlex.split(arguments.options)
    if arguments.mode != "builtin":
        options.insert(0, f"--trials={arguments.trials}")
    out = tree / " ".join([arguments.mode, *options]).replace("/", "_")
    out.mkdir(exist_ok=True)

    print("| Processor | Program | Best GCC | Best clang | Tuned | Trials | "
          "Against GCC | Against clang |\n| --- | --- |" + " --: |" * 6)
    for processor in arguments.processors:
        ratios = []
        for program in arguments.programs:
            row = measure(Image(program, processor, tree), arguments.mode,
                          options, out)
            ratios.append([row["size"] / row[peer]
                           for peer in ("gcc", "clang")])
            print(f"| {processor} | {program} | {row['gcc']:,} | "
                  f"{row['clang']:,} | {row['size']:,} | {row['trials']} | "
                  f"{ratios[-1][0] - 1:+.1%} | {ratios[-1][1] - 1:+.1%} |",
                  flush=True)
        gcc, clang = map(statistics.geometric_mean, zip(*ratios))
        print(f"| {processor} | Geometric mean | | | | | {gcc - 1:+.1%} | "
              f"{clang - 1:+.1%} |")


main()
