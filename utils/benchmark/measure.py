"""Measures a model against stock clang, without the trainer's help."""

import json
import math
import os
import random
import shlex
import statistics
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterator, Sequence

from .corpus import ROOT, Program

# To compare with another release, name its trainer and give another --out.
TRAINER = Path(os.environ.get("POSET_TRAINER",
                              ROOT / "build" / "bin" / "llvm-poset-train"))
PLUGIN = TRAINER.parents[1] / "lib" / "LLVMPoset.so"
STRICT = ["-Xclang", "-mllvm", "-Xclang", "-poset-strict"]
LEVELS = {"time": "-O3", "size": "-Oz"}
SHF_ALLOC, SHT_NOBITS = 2, 8
TECHNIQUES: dict[str, list[str]] = {
    "pgo": [], "thinlto": ["-flto=thin", "-fuse-ld=lld"],
    "lto": ["-flto", "-fuse-ld=lld"],
    "pgo-lto": ["-flto", "-fuse-ld=lld"],
    "lto-gc": ["-flto", "-fuse-ld=lld", "-ffunction-sections",
               "-fdata-sections", "-Wl,--gc-sections", "-Wl,--icf=safe"]}
# The best that a careful user gets from clang alone.
STRONGEST = {"time": "pgo-lto", "size": "lto-gc"}
# The bytes that come before a program's code in each of its layouts.
PADDINGS = (0, 208, 736, 1200, 1728, 2256)


@dataclass(frozen=True)
class Build:
    binary: Path
    size: int
    compile_seconds: float


@dataclass(frozen=True)
class Evaluation:
    """Each figure is tuned over stock."""
    ratio: float
    low: float
    high: float
    compile_ratio: float
    size_ratio: float


def output_of(*command: object, timeout: float | None = None) -> str:
    return subprocess.run([str(word) for word in command], check=True,
                          capture_output=True, text=True, errors="replace",
                          timeout=timeout).stdout


def loaded_bytes(binary: Path) -> int:
    """The allocated sections that have contents in the file."""
    sections = json.loads(output_of(
        "llvm-readobj-19", "--elf-output-style=JSON", "--sections",
        binary))[0]["Sections"]
    return sum(
        section["Size"] for section in (row["Section"] for row in sections)
        if section["Flags"]["Value"] & SHF_ALLOC
        and section["Type"]["Value"] != SHT_NOBITS)


def run(workload: str, binary: Path, timeout: float | None = None) -> str:
    words = shlex.split(workload.replace("{exe}", shlex.quote(str(binary))))
    return output_of(*words, timeout=timeout)


@contextmanager
def one_processor() -> Iterator[None]:
    """Processors can differ in speed by more than what is being measured."""
    processors = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(processors)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, processors)


@one_processor()
def paired_log_ratios(workload: str, stock: Path, others: Sequence[Path],
                      laps: int) -> list[list[float]]:
    """Times all in random order, lap after lap."""
    rng = random.Random(0)
    ratios: list[list[float]] = [[] for _ in others]
    for _ in range(laps):
        seconds = {}
        for binary in rng.sample([stock, *others], len(others) + 1):
            began = time.perf_counter()
            run(workload, binary)
            seconds[binary] = time.perf_counter() - began
        for own, binary in zip(ratios, others):
            own.append(math.log(seconds[binary] / seconds[stock]))
    return ratios


def build(program: Program, flags: Sequence[str], directory: Path,
          gcc: bool = False, in_layouts: bool = False) -> Build:
    driver = program.driver
    if gcc:
        driver = "g++" if "++" in driver else "gcc"
    directory.mkdir(parents=True, exist_ok=True)
    objects = [directory / f"{i}.o" for i in range(len(program.sources))]
    began = time.perf_counter()
    for source, target in zip(program.sources, objects):
        output_of(driver, *flags, *program.flags, "-c", source, "-o", target)
    binary = directory / program.name
    link = [driver, *flags, *objects, *program.flags]
    native = directory / "native.o"
    lld_compiles = not gcc and any(str(word).startswith("-flto")
                                   for word in link)
    output_of(*link, *[f"-Wl,--lto-obj-path={native}"] * lld_compiles,
              "-o", binary)
    seconds = time.perf_counter() - began
    if lld_compiles:
        objects = sorted(directory.glob("native.o*"))
    for size, layout in zip(PADDINGS, layouts_of(binary) * in_layouts):
        script = layout.with_suffix(".ld")
        script.write_text("SECTIONS { .padding : ALIGN(16) { BYTE(0); "
                          f". += {size}; }} }} INSERT BEFORE .text;")
        output_of(driver, *flags, *objects, *program.flags, "-T", script,
                  "-o", layout)
    return Build(binary, loaded_bytes(binary), seconds)


def layouts_of(binary: Path) -> list[Path]:
    return [binary.with_name(f"layout-{size:04}") for size in PADDINGS]


def on_top_of(program: Program, technique: str, out: Path) -> Program:
    """The program, with the flags of a user who has `technique` already."""
    flags = TECHNIQUES[technique]
    if technique.startswith("pgo"):
        directory = out / "profiles" / program.name
        counts = directory / "counts.profdata"
        if not counts.exists():
            counting = build(
                program, ["-O3", f"-fprofile-generate={directory}"], directory)
            run(program.train, counting.binary)
            output_of("llvm-profdata-19", "merge", "-o", counts,
                      *directory.glob("*.profraw"))
        flags = [*flags, f"-fprofile-use={counts}"]
    return replace(program, flags=[*program.flags, *flags])


def build_strongest(program: Program, objective: str,
                    directory: Path) -> Build:
    """Clang's best build without a model."""
    return build(on_top_of(program, STRONGEST[objective], directory),
                 [LEVELS[objective]], directory,
                 in_layouts=objective == "time")


def across_layouts(workload: str, stock: Path,
                   others: Sequence[Path]) -> list[list[float]]:
    """For each of `others`, its log ratio in each layout."""
    medians = [[statistics.median(logs) for logs in
                paired_log_ratios(workload, first, rest, laps=7)]
               for first, *rest in zip(*map(layouts_of, [stock, *others]))]
    return [list(own) for own in zip(*medians)]


def speed(workload: str, stock: Path, tuned: Path) -> list[float]:
    """The ratio of their times, and the ends of its interval."""
    # Of 41 pairs, the 14th and 28th bound the median with 97% confidence.
    logs = sorted(paired_log_ratios(workload, stock, [tuned], laps=41)[0])
    return [math.exp(logs[rank - 1]) for rank in (21, 14, 28)]


def peer_ratios(program: Program, objective: str, directory: Path,
                shared: Path) -> dict[str, float]:
    """The strongest build without a model, and for time GCC's, over stock.
    Those binaries are kept in `shared`."""
    stock, tuned = (directory / name / program.name
                    for name in ("stock", "tuned"))
    level = [LEVELS[objective]]
    is_timed = objective == "time"
    best, gcc = (shared / program.name / name / program.name
                 for name in ("strongest", "gcc"))
    done = shared / program.name / "done"
    if not done.exists():
        if is_timed:
            build(program, level, gcc.parent, gcc=True, in_layouts=True)
        build_strongest(program, objective, best.parent)
        done.touch()
    if not is_timed:
        return {"strongest": loaded_bytes(best) / loaded_bytes(stock)}
    logs = across_layouts(program.evaluate, stock, [best, gcc, tuned])
    logs[2] = [own - other for own, other in zip(logs[2], logs[0])]
    return {name: math.exp(statistics.mean(own)) for name, own in
            zip(("strongest", "gcc", "over_strongest"), logs)}


def emit_ir(program: Program, objective: str, directory: Path) -> list[Path]:
    modules = [directory / f"{i}.bc" for i in range(len(program.sources))]
    for source, module in zip(program.sources, modules):
        output_of(program.driver, LEVELS[objective], *program.flags,
                  "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c",
                  source, "-o", module)
    return modules


def spawn_tools(program: Program, modules: Sequence[Path], binary: Path,
                opt: Sequence[str], llc: Sequence[str],
                timeout: float | None = None) -> Build:
    """Builds as a tuner does that drives opt, llc and the linker."""
    began = time.perf_counter()
    objects = [Path(f"{binary}.{i}.o") for i in range(len(modules))]
    for module, target in zip(modules, objects):
        output_of("opt-19", *opt, module, "-o", f"{binary}.bc",
                  timeout=timeout)
        output_of("llc-19", *llc, "--relocation-model=pic", "--filetype=obj",
                  f"{binary}.bc", "-o", target, timeout=timeout)
    output_of(program.driver, *objects, *program.flags, "-o", binary)
    seconds = time.perf_counter() - began
    return Build(binary, loaded_bytes(binary), seconds)


@one_processor()
def evaluate(program: Program, objective: str, model: str,
             directory: Path) -> Evaluation:
    """Rebuilds with clang and the plugin, and runs the evaluation input."""
    level = [LEVELS[objective]]
    plugin = output_of(TRAINER, "flags", "--format=lines", model).splitlines()
    strict = STRICT * any("-fpass-plugin" in flag for flag in plugin)
    compile_ratios: list[float] = []
    began = time.monotonic()
    while len(compile_ratios) < 5 and time.monotonic() - began < 2:
        stock, tuned = (
            build(program, flags, directory / name,
                  in_layouts=objective == "time" and not compile_ratios)
            for name, flags in (("stock", level),
                                ("tuned", [*level, *plugin, *strict])))
        compile_ratios.append(tuned.compile_seconds / stock.compile_seconds)
    if run(program.evaluate, stock.binary) != run(program.evaluate,
                                                  tuned.binary):
        raise SystemExit(f"{model} changes the output of {program.name}")

    if objective == "size":
        ratios = [tuned.size / stock.size] * 3
    else:
        logs, = across_layouts(program.evaluate, stock.binary, [tuned.binary])
        ratios = [math.exp(log) for log in
                  (statistics.mean(logs), min(logs), max(logs))]
    return Evaluation(ratios[0], ratios[1], ratios[2],
                      statistics.median(compile_ratios),
                      tuned.size / stock.size)
