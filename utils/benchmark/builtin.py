"""Measures builtin:size on each target, on programs that it has not seen."""

import argparse
import os
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from . import corpus
from .measure import STRICT, TRAINER, loaded_bytes, output_of
from .packages import recorded
from .targets import TARGETS, flags_for


def object_bytes(path: Path, target: str) -> int:
    if target != "wasm32":
        return loaded_bytes(path)
    sections = map(str.split, output_of("llvm-size-19", "-A",
                                        path).splitlines())
    return sum(int(row[1]) for row in sections
               if row[:1] in (["CODE"], ["DATA"]))


def measure(program: corpus.Program, target: str,
            builds: dict[str, list[str]], out: Path) -> dict[str, Any]:
    """Bytes and processor time of each build, or nothing if clang fails."""
    figures = {name: [0.0, 0.0] for name in builds}
    result = out / f"{program.name}-{target}.o"
    for source in program.sources:
        for name, flags in builds.items():
            clang = subprocess.Popen(
                [program.driver, *flags_for(target, source), *program.flags,
                 *flags, "-Qunused-arguments", "-c", source, "-o", result],
                stderr=subprocess.DEVNULL if name == "stock" else None)
            _, status, used = os.wait4(clang.pid, 0)
            if status and name == "stock":
                return {}
            if status:
                raise SystemExit(f"{source} does not compile with a model")
            figures[name][0] += object_bytes(result, target)
            figures[name][1] += used.ru_utime + used.ru_stime
    return figures


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench builtin",
                                     description=__doc__)
    parser.add_argument("--targets", nargs="+", choices=TARGETS,
                        default=list(TARGETS))
    parser.add_argument("--out", type=Path,
                        default=corpus.ROOT / "build" / "bench")
    arguments = parser.parse_args()
    programs = corpus.load(arguments.out.resolve())
    out = arguments.out.resolve() / "builtin"
    out.mkdir(exist_ok=True)

    def plugin(model: object) -> list[str]:
        return output_of(TRAINER, "flags", "--format=lines",
                         model).splitlines() + STRICT

    print("| Target | Programs | Median | Geometric mean | Worst | "
          "Compile time |\n| --- |" + " --: |" * 5)
    for target in arguments.targets:
        builds = {"stock": [], "tuned": plugin("builtin:size")}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            rows = list(filter(None, pool.map(lambda program: recorded(
                out / f"{program.name}-{target}.json",
                partial(measure, program, target, builds, out)), programs)))
        sizes, seconds = (
            [row["tuned"][index] / row["stock"][index] for row in rows]
            for index in (0, 1))
        mean = statistics.geometric_mean
        cells = [statistics.median(sizes), mean(sizes), max(sizes)]
        print(f"| {target} | {len(rows)} | "
              + " | ".join(f"{ratio - 1:+.1%}" for ratio in cells)
              + f" | {mean(seconds):.2f}x |", flush=True)


main()
