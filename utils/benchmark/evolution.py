"""Compares INCREA with GPEA on the examples, as Table 1 of its paper does."""

import argparse
import json
import random
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from scipy.stats import ttest_ind

from .corpus import ROOT
from .measure import STRICT, TRAINER, output_of
from .report import save

FLAGS = ["-O3", f"-I{ROOT / 'include'}", "-lm"]
TUNERS = ("increa", "gpea")
LAPS = 15
# For all the laps of one binary, as an early leader can be very slow.
TIMING_SECONDS = 2
# What one training left, with each leader's time at the target size.
Run = dict[str, Any]


@dataclass(frozen=True)
class Example:
    source: str
    low: int
    target: int
    selector: str
    algorithms: tuple[str, ...]

    @property
    def path(self) -> Path:
        return ROOT / "data" / "examples" / f"{self.source}.c"


SORTS = ("quick", "radix", "merge")
EXAMPLES = {
    "matmul": Example("matmul", 4, 512, "multiply",
                      ("naive", "recursive", "strassen")),
    "eigenvalues": Example("eigenvalues", 8, 2048, "eigenvalues",
                           ("qr", "bisection", "divide")),
    "sort-small": Example("sort", 16, 1 << 16, "sort", SORTS),
    "sort-large": Example("sort", 16, 1 << 19, "sort", SORTS)}


def train(example: Example, tuner: str, seed: int, seconds: int,
          model: Path) -> Run:
    result = model.with_suffix(".json")
    output_of(TRAINER, example.path, "--run", "{exe} {size}",
              f"--sizes={example.low}..{example.target}", "--objective=metric",
              "--tolerance=1e-9", f"--strategy={tuner}", "--freeze-ordering",
              f"--seed={seed}", f"--time-limit={seconds}", "--no-explain",
              "--fresh", "-o", model, "--export-json", result, "--", *FLAGS)
    run: Run = json.loads(result.read_text())
    run["final"] = json.loads(model.read_text())["plan"]["choices"]
    return {key: run[key] for key in ("leaders", "generations", "final")}


def time_once(binary: Path, size: int) -> float:
    try:
        said = output_of(binary, size, timeout=TIMING_SECONDS)
    except subprocess.TimeoutExpired:
        return TIMING_SECONDS
    return float(said.split()[-1]) / 1e9


def time_each(example: Example, settings: list[Any],
              model: Path) -> list[float]:
    """Folds each in with the plugin, and takes its least time in seconds."""
    plan = json.loads(model.read_text())
    binaries: dict[str, Path] = {}
    for choices in settings:
        if (key := json.dumps(choices, sort_keys=True)) not in binaries:
            plan["plan"]["choices"] = choices
            model.write_text(json.dumps(plan))
            binaries[key] = model.with_suffix(f".{len(binaries)}")
            flags = output_of(TRAINER, "flags", "--format=lines", model)
            output_of("clang-19", example.path, *FLAGS, *STRICT,
                      *flags.splitlines(), "-o", binaries[key])
    laps: dict[str, list[float]] = {key: [] for key in binaries}
    for _ in range(LAPS):
        for key in random.sample(list(laps), len(laps)):
            if sum(laps[key]) < TIMING_SECONDS:
                laps[key].append(time_once(binaries[key], example.target))
    return [min(laps[json.dumps(choices, sort_keys=True)])
            for choices in settings]


def contest(name: str, seed: int, seconds: int, out: Path) -> dict[str, Run]:
    """Both tuners with one seed, and then all their leaders side by side."""
    record = out / f"{name}-{seed}.json"
    if not record.exists():
        example, model = EXAMPLES[name], out / name / f"{seed}.poset"
        model.parent.mkdir(parents=True, exist_ok=True)
        runs = {tuner: train(example, tuner, seed, seconds, model)
                for tuner in TUNERS}
        entries = [entry for run in runs.values() for entry in run["leaders"]]
        singles = [{"choices": {example.selector: [algorithm]}}
                   for algorithm in example.algorithms]
        for run in runs.values():
            run["final"] = {"choices": run["final"]}
            run["singles"] = singles
            entries.append(run["final"])
        entries += singles
        for entry, time in zip(entries, time_each(
                example, [e["choices"] for e in entries], model)):
            entry["time"] = time
        record.write_text(json.dumps(runs))
        print(f"== {name}, seed {seed}", file=sys.stderr)
    contests: dict[str, Run] = json.loads(record.read_text())
    return contests


def convergence(runs: dict[str, Run], tuner: str) -> tuple[float, bool]:
    """When it came within 5% of the best of both, or else when it stopped."""
    best = min(run["final"]["time"] for run in runs.values())
    for leader in runs[tuner]["leaders"]:
        if leader["time"] <= 1.05 * best:
            return leader["seconds"], True
    return runs[tuner]["generations"][-1]["seconds"], False


def compare(figures: list[list[float]], digits: int) -> str:
    cells = [f"{statistics.mean(own):.{digits}f} ± "
             f"{statistics.stdev(own):.{digits}f}" for own in figures]
    chance = ttest_ind(*figures, equal_var=False).pvalue
    return f"{' | '.join(cells)} | {chance:.2g}"


def row(name: str, contests: list[dict[str, Run]]) -> str:
    reached = [[convergence(runs, tuner) for runs in contests]
               for tuner in TUNERS]
    times = [[seconds for seconds, _ in own] for own in reached]
    finals = [[1000 * runs[tuner]["final"]["time"] for runs in contests]
              for tuner in TUNERS]
    over_single = statistics.geometric_mean(
        min(single["time"] for single in runs["increa"]["singles"])
        / runs["increa"]["final"]["time"] for runs in contests)
    counts = ", ".join(str(sum(hit for _, hit in own)) for own in reached)
    return (f"| {name} | {compare(times, 1)} | "
            f"{statistics.mean(times[1]) / statistics.mean(times[0]):.1f}x | "
            f"{counts} | {compare(finals, 2)} | {over_single:.2f}x |")


def plot(results: dict[str, list[dict[str, Run]]], path: Path) -> None:
    figure = Figure(figsize=(10, 6), layout="constrained")
    panels = figure.subplots(2, 3).flat
    for panel, (name, contests) in zip(panels, results.items()):
        for colour, tuner in enumerate(TUNERS):
            for runs in contests:
                leaders = runs[tuner]["leaders"]
                ends = [*(leader["seconds"] for leader in leaders),
                        runs[tuner]["generations"][-1]["seconds"]]
                times = [1000 * leader["time"] for leader in leaders]
                panel.step(ends, [*times, times[-1]], where="post", alpha=0.5,
                           color=f"C{colour}", linewidth=1,
                           label=tuner.upper() * (runs is contests[0]))
        panel.set(title=name, yscale="log", xlabel="Seconds of training",
                  ylabel="Leader at the target size, ms")
        panel.legend()
    name, contests = list(results.items())[-1]
    for index, key in ((4, "timeouts"), (5, "population")):
        for tuner in TUNERS[:2 if key == "timeouts" else 1]:
            columns = zip(*(runs[tuner]["generations"] for runs in contests))
            panels[index].plot(
                [statistics.mean(own[key] for own in column)
                 for column in columns], marker=".", label=tuner.upper())
        panels[index].set(title=f"{name}: {key}", xlabel="Generation")
        panels[index].legend()
    save(figure, path)


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench evolution",
                                     description=__doc__)
    parser.add_argument("--seconds", type=int, default=60,
                        help="for each training (default: 60)")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "bench")
    arguments = parser.parse_args()
    out = arguments.out.resolve() / "evolution"
    results = {name: [contest(name, seed, arguments.seconds,
                              out / f"{arguments.seconds}s")
                      for seed in range(arguments.seeds)]
               for name in EXAMPLES}
    print("| Program | INCREA, s | GPEA, s | p | Sooner | Converged | "
          "INCREA, ms | GPEA, ms | p | Over one algorithm |\n| --- |"
          + " --: |" * 9)
    for name, contests in results.items():
        print(row(name, contests))
    plot(results, out / "evolution.svg")


main()
