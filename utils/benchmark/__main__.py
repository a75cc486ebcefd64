"""Trains each program, rebuilds it, and compares it with stock clang."""

import argparse
import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

from . import corpus, measure, peer, report, tuners


def result_for(program: corpus.Program, objective: str, tuner: str,
               budget: int, seed: int, out: Path) -> dict[str, Any]:
    """The budget is in seconds for time, and in trials for size."""
    is_timed = objective == "time"
    run = f"{objective}-{tuner}-{budget}{'s' * is_timed}"
    directory = out / (f"{run}-seed-{seed}" if seed else run) / program.name
    record = directory.with_suffix(".json")
    if not record.exists():
        print(f"== {program.name}: {objective}, {tuner}", file=sys.stderr)
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        if tuner == "builtin":
            training = tuners.Training(
                "builtin:speed" if objective == "time" else "builtin:size")
        elif tuner == "optuna":
            optuna = peer.Peer(program, objective, directory, seed)
            training = (optuna.search(seconds=budget) if is_timed
                        else optuna.search(max_trials=budget))
        else:
            options = [f"--{'time-limit' if is_timed else 'trials'}={budget}",
                       f"--seed={seed}",
                       *tuners.options_for(tuner, objective)]
            training = tuners.train(program, objective, options, directory)
        evaluation = measure.evaluate(program, objective, training.model,
                                      directory)
        figures = asdict(training) | asdict(evaluation)
        if (tuner in ("active", "explore")
                and out.name not in measure.TECHNIQUES):
            figures |= measure.peer_ratios(program, objective, directory,
                                           out / f"{objective}-peers")
        partial = directory / "record.json"
        partial.write_text(json.dumps(figures))
        partial.rename(record)
    fields: dict[str, Any] = json.loads(record.read_text())
    return fields


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench", description=__doc__)
    parser.add_argument("--quick", action="store_true",
                        help="only four programs that compile quickly")
    parser.add_argument("--programs", nargs="+", metavar="NAME")
    parser.add_argument("--objectives", nargs="+", choices=measure.LEVELS,
                        default=list(measure.LEVELS))
    parser.add_argument("--tuners", nargs="+", default=["active"],
                        choices=[*tuners.TRAINER_OPTIONS, "optuna", "builtin"])
    parser.add_argument("--on-top-of", choices=measure.TECHNIQUES,
                        help="which the baseline then has too")
    parser.add_argument("--seconds", type=int, default=180,
                        help="of each training for time (default: 180)")
    parser.add_argument("--trials", type=int, default=160,
                        help="of each training for size (default: 160)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path,
                        default=corpus.ROOT / "build" / "bench",
                        help="where results are kept; empty it to start again")
    arguments = parser.parse_args()

    out = arguments.out.resolve()
    programs = corpus.load(out)
    if arguments.programs:
        unknown = set(arguments.programs) - {p.name for p in programs}
        if unknown:
            parser.error(f"no such program: {', '.join(sorted(unknown))}")
        programs = [p for p in programs if p.name in arguments.programs]
    elif arguments.quick:
        programs = [p for p in programs if p.quick]

    if arguments.on_top_of:
        out /= arguments.on_top_of
        programs = [measure.on_top_of(p, arguments.on_top_of, out)
                    for p in programs]

    by_objective: dict[str, report.Results] = {}
    for objective in arguments.objectives:
        budget, unit = ((arguments.seconds, "s of training")
                        if objective == "time"
                        else (arguments.trials, "trials"))
        results = by_objective[objective] = {
            tuner: {program.name: result_for(program, objective, tuner,
                                             budget, arguments.seed, out)
                    for program in programs}
            for tuner in arguments.tuners}
        print(f"\n{objective} against clang {measure.LEVELS[objective]}, "
              f"{budget} {unit}\n")
        print(report.table(objective, results), flush=True)
    report.plot(by_objective, out / "gain.svg")


main()
