"""Compares searches for size, in equal trials and over several seeds."""

import argparse
import itertools
import json
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from . import corpus, images
from .measure import TRAINER
from .packages import recorded
from .peer import Peer
from .tuners import TRAINER_OPTIONS

# Duktape is measured with the large programs, and the last four are for speed.
LEFT_OUT = ("duktape", "ocamlrun", "zlib", "xz", "demangle")


@dataclass(frozen=True)
class Job:
    name: str
    directory: Path
    # All that the trainer needs to know of the program.
    arguments: list[str]


def hosted_jobs(out: Path) -> list[Job]:
    return [Job(program.name, out,
                [*program.sources, "--run", program.train, "--", "-Oz",
                 *program.flags])
            for program in corpus.load(out) if program.name not in LEFT_OUT]


def firmware_jobs(processor: str, out: Path) -> list[Job]:
    tree = out / "firmware"
    images.unpack(tree)
    return [Job(f"{image.program}-{processor}", tree,
                [*image.sources(), "--explore",
                 *(f"--run={workload}" for workload in image.workloads()),
                 "--", *image.flags("clang"), "-Oz"])
            for image in (images.Image(program, processor, tree)
                          for program in images.PROGRAMS)]


def train(job: Job, options: list[str], model: Path) -> dict[str, Any]:
    """The verdict, which is of clang's own build with the model."""
    model.unlink(missing_ok=True)
    result = model.with_suffix(".result")
    subprocess.run(
        [TRAINER, "--objective=size", "--no-explain", "-j2", "-o", model,
         f"--export-json={result}", *options, *job.arguments],
        cwd=job.directory, check=True, stdout=subprocess.DEVNULL)
    model.with_suffix(".poset.db").unlink()
    figures: dict[str, Any] = json.loads(result.read_text())
    return {key: figures[key] for key in ("baseline", "tuned", "trials")}


def search_with_optuna(job: Job, trials: int, seed: int) -> dict[str, Any]:
    program, = (program for program in corpus.load(job.directory)
                if program.name == job.name)
    with tempfile.TemporaryDirectory() as directory:
        peer = Peer(program, "size", Path(directory), seed)
        peer.search(max_trials=trials)
    return {"baseline": 1, "tuned": peer.ratio, "trials": trials}


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench search", description=__doc__)
    parser.add_argument("--suite", default="hosted",
                        choices=["hosted", *images.PROCESSORS])
    parser.add_argument("--programs", nargs="+", help="default: all")
    parser.add_argument("--tuners", nargs="+", default=["active"],
                        choices=[*TRAINER_OPTIONS, "optuna"])
    parser.add_argument("--trials", nargs="+", type=int, default=[8, 32, 160])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--out", type=Path,
                        default=corpus.ROOT / "build" / "bench")
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    jobs = [job for job in (hosted_jobs(out) if arguments.suite == "hosted"
                            else firmware_jobs(arguments.suite, out))
            if not arguments.programs or job.name in arguments.programs]
    results = out / "search"
    results.mkdir(parents=True, exist_ok=True)

    def ratio(tuner: str, trials: int, job: Job, seed: int) -> float:
        path = results / f"{job.name}-{tuner}-{trials}-{seed}.json"
        if tuner == "optuna":
            search = partial(search_with_optuna, job, trials, seed)
        else:
            options = [*TRAINER_OPTIONS[tuner], f"--trials={trials}",
                       f"--seed={seed}"]
            search = partial(train, job, options, path.with_suffix(".poset"))
        figures = recorded(path, search)
        return float(figures["tuned"] / figures["baseline"])

    names = [job.name for job in jobs]
    print("| Search | Trials | Geometric mean | " + " | ".join(names)
          + " |\n| --- |" + " --: |" * (2 + len(jobs)))
    mean = statistics.geometric_mean
    for tuner, trials in itertools.product(arguments.tuners, arguments.trials):
        row = [mean(ratio(tuner, trials, job, seed)
                    for seed in arguments.seeds) for job in jobs]
        print(f"| {tuner} | {trials} | "
              + " | ".join(f"{each - 1:+.1%}" for each in [mean(row), *row])
              + " |", flush=True)


main()
