"""Repeats the experiments of chapter 6 of the thesis, and its Figure 1.1."""

import argparse
import json
import math
import sqlite3
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import corpus, measure, thesis_report
from .measure import STRICT, TRAINER, output_of

SUITE = corpus.DATA / "short.json"


@dataclass(frozen=True)
class Experiment:
    name: str
    passes: int
    domain: str = "partial-permutations"
    searches: tuple[str, ...] = ("uct", "fast")


EXPERIMENTS = [Experiment("61", 61), Experiment("61-selection", 61, "subsets"),
               Experiment("30", 30),
               Experiment("30-ordering", 30, "permutations"),
               Experiment("10", 10, searches=("exact", "uct", "fast"))]


def read(path: Path) -> Any:
    return json.loads(path.read_text())


def run_suite(out: Path, *options: str) -> None:
    subprocess.run([TRAINER, "suite", SUITE, "-o", out, "--", "--no-explain",
                    *options], check=True, stdout=2)


def ceiling(trained: Path) -> float:
    """The R2 that noise allows, going by samples with equal machine code."""
    with closing(sqlite3.connect(f"{trained}.poset.db")) as store:
        rows = store.execute(
            "SELECT result ->> '$.artifact.code', round, result ->> 'ratio' "
            "FROM trials JOIN studies ON study = studies.id "
            "WHERE fingerprint = ? AND result ->> 'fault' = 'ok'",
            [read(Path(f"{trained}.result.json"))["study"]]).fetchall()
    # Within a round, equal code is measured once.
    by_code: dict[str, dict[int, float]] = {}
    for code, number, ratio in rows:
        by_code.setdefault(code, {})[number] = ratio
    repeats = [[math.log(ratio) for ratio in own.values()]
               for own in by_code.values() if len(own) > 1]
    if not repeats:
        return math.nan
    noise = (sum(statistics.variance(own) * (len(own) - 1) for own in repeats)
             / sum(len(own) - 1 for own in repeats))
    ratios: list[float] = [ratio for _, _, ratio in rows]
    return 1 - (noise * statistics.mean(ratio ** 2 for ratio in ratios)
                / statistics.variance(ratios))


def collect(experiment: Experiment, names: list[str], samples: int,
            laps: int, out: Path) -> None:
    """All train in one directory, so that they share one ranking."""
    home = out / experiment.name
    if all((home / f"{name}.csv").exists() for name in names):
        return
    home.mkdir(exist_ok=True)
    # The trainer would keep a better model from an earlier experiment,
    # and export would then write the earlier experiment's samples.
    for name in names:
        (out / f"{name}.poset").unlink(missing_ok=True)
    ranking = 61 if experiment.passes < 61 else 0
    run_suite(out, "--strategy=thesis", "--search=fast", f"--laps={laps}",
              f"--num-passes={experiment.passes}",
              f"--domain={experiment.domain}", f"--trials={ranking + samples}")
    for name in names:
        (home / f"{name}.ceiling").write_text(str(ceiling(out / name)))
        output_of(TRAINER, "export", out / f"{name}.poset", "--export-passes",
                  home / f"{name}.txt", "-o", home / f"{name}.csv")


def fit(experiment: Experiment, name: str, search: str, out: Path) -> None:
    data = out / experiment.name / name
    record = Path(f"{data}.{search}.json")
    if record.exists():
        return
    began = time.monotonic()
    output_of(TRAINER, "fit", f"{data}.csv", "--passes", f"{data}.txt", "-j1",
              f"--domain={experiment.domain}", f"--search={search}",
              "-o", f"{data}.{search}.poset", "--export-json", f"{record}.new")
    record.write_text(json.dumps(read(Path(f"{record}.new")) | {
        "seconds": time.monotonic() - began,
        "ceiling": float(Path(f"{data}.ceiling").read_text())}))


def orderings_of(experiment: Experiment, data: Path) -> dict[str, list[str]]:
    rows = [line.split(",") for line in
            Path(f"{data}.csv").read_text().splitlines()[1:]]
    return {"reference": Path(f"{data}.txt").read_text().split(),
            "sample": min(rows, key=lambda row: float(row[1]))[0].split(),
            **{search: read(Path(f"{data}.{search}.json"))["minimizer"]
               for search in experiment.searches}}


def race(program: corpus.Program, experiments: list[Experiment],
         out: Path) -> dict[str, float]:
    """Times over -O3's, of all that are compared, from one set of laps."""
    home = out / "races" / "+".join(e.name for e in experiments) / program.name
    if not (home / "ratios.json").exists():
        stock = measure.build(program, ["-O3"], home / "stock").binary
        models = {"default": out / "default" / f"{program.name}.poset"}
        model = read(out / f"{program.name}.poset")
        model["vocabulary"]["parameters"] = [
            {"name": "add-sroa", "values": [False]}]
        model["plan"]["compile"]["parameters"] = {"add-sroa": False}
        for experiment in experiments:
            data = out / experiment.name / program.name
            for kind, ordering in orderings_of(experiment, data).items():
                model["plan"]["compile"]["ordering"] = ordering
                key = f"{experiment.name} {kind}"
                models[key] = home / f"{key}.poset"
                models[key].write_text(json.dumps(model))

        def build(key: str) -> Path:
            flags = output_of(TRAINER, "flags", "--format=lines", models[key])
            binary = measure.build(
                program, ["-O3", *flags.splitlines(), *STRICT],
                home / key).binary
            if (measure.run(program.train, binary)
                    != measure.run(program.train, stock)):
                raise SystemExit(f"{models[key]} changes the output")
            return binary

        with ThreadPoolExecutor(2) as pool:
            binaries = list(pool.map(build, models))
        logs = measure.paired_log_ratios(program.train, stock, binaries, 41)
        (home / "ratios.json").write_text(json.dumps(
            {key: math.exp(statistics.median(own))
             for key, own in zip(models, logs)}))
    ratios: dict[str, float] = read(home / "ratios.json")
    return ratios


def swap_pairs(program: corpus.Program, out: Path) -> Any:
    record = out / "pairs.json"
    if not record.exists():
        output_of(TRAINER, "swap-pairs", *program.sources, "--run",
                  program.train, "--export-json", record, "--", *program.flags)
    return read(record)["pairs"]


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench thesis", description=__doc__)
    parser.add_argument("--samples", type=int, default=1000)
    parser.add_argument("--experiments", nargs="+",
                        choices=[own.name for own in EXPERIMENTS])
    parser.add_argument("--laps", type=int, default=5,
                        help="runs of each sample (default: 5)")
    parser.add_argument("--seconds", type=int, default=60,
                        help="for the default strategy (default: 60)")
    parser.add_argument("--out", type=Path, default=corpus.ROOT / "build" /
                        "bench" / "thesis")
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    programs = corpus.load(out, SUITE)
    experiments = [own for own in EXPERIMENTS
                   if own.name in (arguments.experiments or [own.name])]
    names = [program.name for program in programs]

    for experiment in experiments:
        collect(experiment, names, arguments.samples, arguments.laps, out)
    run_suite(out / "default", f"--time-limit={arguments.seconds}")
    with ThreadPoolExecutor(2) as pool:
        for job in [pool.submit(fit, experiment, name, search, out)
                    for experiment in experiments for name in names
                    for search in experiment.searches]:
            job.result()
    results = thesis_report.Results(
        {program.name: race(program, experiments, out)
         for program in programs},
        {(experiment.name, search):
         [read(out / experiment.name / f"{name}.{search}.json")
          for name in names]
         for experiment in experiments for search in experiment.searches},
        swap_pairs(programs[0], out))
    print(thesis_report.table(results))
    thesis_report.plot(results, out / "thesis.svg")


main()
