"""Measures builtin:size on each target, on programs that it has not seen."""

import argparse
import itertools
import os
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from . import corpus
from .generate import generate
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


@dataclass
class Cost:
    """Of the optimiser and the back end, over the files of a program."""
    file_bytes: list[int] = field(default_factory=list)
    seconds: float = 0
    kibibytes: int = 0


def flags_with(tries: int | None) -> list[str]:
    """None is for the stock compile."""
    if tries is None:
        return []
    return output_of(TRAINER, "flags", "--format=lines", "builtin:size",
                     f"--tries={tries}").splitlines() + STRICT


def capture(sources: list[str], flags: list[str], target: str,
            stem: Path) -> list[Path]:
    """The unoptimised IR of each source, or nothing if clang fails."""
    modules = [Path(f"{stem}-{index}.bc") for index in range(len(sources))]
    for source, module in zip(sources, modules):
        if not module.exists() and subprocess.run(
                ["clang-19", *flags_for(target, source), *flags, "-c", source,
                 "-Qunused-arguments", "-emit-llvm", "-Xclang",
                 "-disable-llvm-passes", "-o", module],
                stderr=subprocess.DEVNULL).returncode:
            return []
    return modules


def measure(modules: list[Path], target: str,
            tries: int | None) -> dict[str, Any]:
    cost, flags = Cost(), [*flags_for(target), *flags_with(tries)]
    for module in modules:
        result = module.with_suffix(".o")
        clang = subprocess.Popen(
            ["clang-19", *flags, "-c", module, "-o", result])
        _, status, used = os.wait4(clang.pid, 0)
        if status:
            raise SystemExit(f"{module} does not compile")
        cost.file_bytes.append(object_bytes(result, target))
        cost.seconds += used.ru_utime + used.ru_stime
        cost.kibibytes = max(cost.kibibytes, used.ru_maxrss)
    return asdict(cost)


def compare(program: corpus.Program, target: str, tries: int,
            out: Path) -> tuple[float, ...] | None:
    """Bytes, the worst file's bytes, time and memory, over the stock ones."""
    stem = out / f"{program.name}-{target}"
    modules = capture(program.sources, program.flags, target, stem)
    if not modules:
        return None
    stock, tuned = (Cost(**recorded(Path(f"{stem}-{count}.json"),
                                    partial(measure, modules, target, count)))
                    for count in (None, tries))
    return (sum(tuned.file_bytes) / sum(stock.file_bytes),
            max(after / before for after, before
                in zip(tuned.file_bytes, stock.file_bytes) if before),
            tuned.seconds / stock.seconds, tuned.kibibytes / stock.kibibytes)


def print_gains(targets: list[str], counts: list[int], out: Path) -> None:
    programs = corpus.load(out.parent)
    print("| Target | Tries | Programs | Median | Geometric mean | Worst file "
          "| Time | Peak memory |\n| --- |" + " --: |" * 7)
    for target, tries in itertools.product(targets, counts):
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            sizes, worst, times, memory = zip(*filter(None, pool.map(
                partial(compare, target=target, tries=tries, out=out),
                programs)))
        median = statistics.median
        ratios = median(sizes), statistics.geometric_mean(sizes), max(worst)
        print(f"| {target} | {tries} | {len(sizes)} | "
              + " | ".join(f"{ratio - 1:+.1%}" for ratio in ratios)
              + f" | {median(times):.2f}x | {median(memory):.2f}x |",
              flush=True)


def print_growth(out: Path) -> None:
    print("| Functions | Stock | With 7 tries | Peak memory, stock | "
          "With 7 tries |\n|" + " --: |" * 5)
    for functions in (200, 2000):
        tree = out / f"generated-{functions}"
        generate(functions, 1, tree)
        modules = capture([str(tree / "part0.c")], [], "x86_64", tree / "ir")
        costs = [Cost(**measure(modules, "x86_64", tries))
                 for tries in (None, 7)]
        print(f"| {functions:,} | "
              + " | ".join([*(f"{cost.seconds:.1f} s" for cost in costs),
                            *(f"{cost.kibibytes >> 10} MiB"
                              for cost in costs)]) + " |")


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench builtin",
                                     description=__doc__)
    parser.add_argument("--targets", nargs="+", choices=TARGETS,
                        default=list(TARGETS))
    parser.add_argument("--tries", nargs="+", type=int, default=[0, 3, 7])
    parser.add_argument("--growth", action="store_true",
                        help="instead, compile a file and one 10 times larger")
    parser.add_argument("--out", type=Path,
                        default=corpus.ROOT / "build" / "bench")
    arguments = parser.parse_args()
    out = arguments.out.resolve() / "builtin"
    out.mkdir(parents=True, exist_ok=True)
    if arguments.growth:
        print_growth(out)
    else:
        print_gains(arguments.targets, arguments.tries, out)


main()
