"""Compares GCC's strongest build of each program with clang's strongest.
Neither has a model."""

import argparse
import math
import shutil
import statistics
from functools import partial
from pathlib import Path

from . import corpus, measure, report
from .measure import Build, build, run
from .packages import recorded

COLLECTED = ["-flto", "-ffunction-sections", "-fdata-sections",
             "-Wl,--gc-sections"]
LINKERS: dict[str, list[str]] = {"bfd": [], "gold": ["-Wl,--icf=safe"]}


def smallest(program: corpus.Program, directory: Path) -> Build:
    builds = [build(program,
                    [level, *COLLECTED, f"-fuse-ld={linker}", *folding],
                    directory / f"{linker}{level}", gcc=True)
              for level in ("-Os", "-Oz")
              for linker, folding in LINKERS.items()]
    return min(builds, key=lambda built: built.size)


def fastest(program: corpus.Program, directory: Path) -> Build:
    # GCC looks for each object's counts beside the object.
    counting = build(program, ["-O3", "-flto", "-fprofile-generate"],
                     directory, gcc=True)
    run(program.train, counting.binary)
    if not any(directory.glob("*.gcda")):
        raise SystemExit(f"{program.name} wrote no profile")
    return build(program, ["-O3", "-flto", "-fprofile-use"], directory,
                 gcc=True, in_layouts=True)


def compare(program: corpus.Program, out: Path) -> dict[str, float]:
    """For each objective, GCC's cost over clang's."""
    shutil.rmtree(out / program.name, ignore_errors=True)
    ratios = {}
    for objective, strongest in (("size", smallest), ("time", fastest)):
        directory = out / program.name / objective
        gcc = strongest(program, directory / "gcc")
        clang = measure.build_strongest(program, objective,
                                        directory / "clang")
        if len({run(program.evaluate, built.binary)
                for built in (gcc, clang)}) != 1:
            raise SystemExit(f"GCC changes the output of {program.name}")
        if objective == "size":
            ratios[objective] = gcc.size / clang.size
        else:
            logs, = measure.across_layouts(program.evaluate, clang.binary,
                                           [gcc.binary])
            ratios[objective] = math.exp(statistics.mean(logs))
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench gcc", description=__doc__)
    parser.add_argument("--out", type=Path,
                        default=corpus.ROOT / "build" / "bench")
    root = parser.parse_args().out.resolve()
    out = root / "gcc"
    out.mkdir(parents=True, exist_ok=True)
    rows = {program.name: recorded(out / f"{program.name}.json",
                                   partial(compare, program, out))
            for program in corpus.load(root)}
    objectives = ("size", "time")
    rows["**Geometric mean**"] = {
        objective: statistics.geometric_mean(
            row[objective] for row in rows.values())
        for objective in objectives}

    print("| Program | Size | Speed |\n| --- | --: | --: |")
    for name, row in rows.items():
        cells = [report.cell_for(objective, row[objective])
                 for objective in objectives]
        print(f"| {name} | {' | '.join(cells)} |")


main()
