"""Optuna's TPE over the trainer's passes and parameters, with opt and llc.

A trial picks a list of edits of the baseline. One variable for each pass would
have TPE start by flipping half of them, which ruins nearly every pipeline. The
peer gets the trainer's paired timing, output check and final race too.
"""

import copy
import json
import math
import sqlite3
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import optuna

from . import measure, tuners
from .corpus import Program
from .measure import output_of

EDITS_PER_TRIAL = 16
BATCH = 4
# Passes that the trainer never drops either.
PINNED = ("ep-", "always-inline", "coro-split", "coro-cleanup", "lower-matrix",
          "lower-constant", "loop-distribute", "loop-vectorize",
          "transform-warning")


class Peer:
    def __init__(self, program: Program, objective: str, directory: Path,
                 seed: int = 0) -> None:
        self.program, self.objective, self.seed = program, objective, seed
        # The winner's cost over the baseline's.
        self.ratio = 1.0
        self.directory = directory
        self.training = tuners.train(program, objective, ["--trials=0"],
                                     directory)
        self.baseline = json.loads(Path(self.training.model).read_text())
        with closing(sqlite3.connect(f"{self.training.model}.db")) as store:
            (words,) = store.execute(
                "SELECT vocabulary FROM studies").fetchone()
        self.words = self.baseline["vocabulary"] = json.loads(words)
        self.llc_help = output_of("llc-19", "--help-list-hidden")
        self.edits = [slot["id"] for slot in self.words["slots"]
                      if not slot["pass"].startswith(PINNED)
                      and slot["pass"] != "loop-unroll"]
        self.edits += [f"{parameter['name']}={json.dumps(value)}"
                       for parameter in self.words["parameters"]
                       if parameter["name"] != "inlining"
                       for value in parameter["values"]]
        self.modules: list[Path] = []

    def model(self, edits: list[str]) -> dict[str, Any]:
        model: dict[str, Any] = copy.deepcopy(self.baseline)
        phase = model["plan"]["compile"]
        phase["ordering"] = [
            slot["id"] for slot in self.words["slots"]
            if slot.get("optional", False) == (slot["id"] in edits)]
        phase["parameters"] = {
            edit.partition("=")[0]: json.loads(edit.partition("=")[2])
            for edit in edits if "=" in edit}
        return model

    def build(self, name: str, edits: list[str],
              timeout: float | None) -> measure.Build:
        stem = self.directory / name
        model = self.model(edits)
        Path(f"{stem}.poset").write_text(json.dumps(model))
        options = [
            f"--{key}={json.dumps(value)}".replace('"', "")
            for key, value in model["plan"]["compile"]["parameters"].items()
            if any(f" --{key}{end}" in self.llc_help for end in " =")]
        build = measure.spawn_tools(
            self.program, self.modules, stem,
            [f"-load-pass-plugin={measure.PLUGIN}",
             f"-poset-model={stem}.poset", "-passes=tuned-pipeline"],
            ["-O3" if self.objective == "time" else "-O2", *options], timeout)
        return build

    def ratios(self, stock: measure.Build, builds: list[measure.Build],
               laps: int) -> list[float]:
        if self.objective == "size":
            return [build.size / stock.size for build in builds]
        return [math.exp(statistics.median(logs))
                for logs in measure.paired_log_ratios(
                    self.program.train, stock.binary,
                    [build.binary for build in builds], laps)]

    def search(self, seconds: float = math.inf,
               max_trials: float = math.inf) -> tuners.Training:
        began = time.monotonic()
        self.modules = measure.emit_ir(self.program, self.objective,
                                       self.directory)
        stock = self.build("reference", [], None)
        expected = measure.run(self.program.train, stock.binary)

        def attempt(trial: optuna.Trial) -> measure.Build | None:
            edits = [edit for key, edit in trial.params.items() if key != "n"]
            try:
                build = self.build(str(trial.number), edits,
                                   3 + 3 * stock.compile_seconds)
                output = measure.run(self.program.train, build.binary, 2)
            except subprocess.SubprocessError:
                return None
            return build if output == expected else None

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        study = optuna.create_study(
            sampler=optuna.samplers.TPESampler(seed=self.seed))
        ranked: list[tuple[float, measure.Build]] = []
        while (time.monotonic() - began < 0.92 * seconds
               and len(study.trials) < max_trials):
            trials = [study.ask() for _ in range(BATCH)]
            for trial in trials:
                for index in range(trial.suggest_int("n", 1, EDITS_PER_TRIAL)):
                    trial.suggest_categorical(f"edit {index}", self.edits)
            with ThreadPoolExecutor(2) as pool:
                builds = list(pool.map(attempt, trials))
            ratios = iter(self.ratios(stock, [b for b in builds if b], laps=6))
            for trial, build in zip(trials, builds):
                ratio = next(ratios) if build else 2.0
                study.tell(trial, ratio)
                if build and ratio < 1:
                    ranked.append((ratio, build))
            ranked.sort(key=lambda entry: entry[0])
            if ranked:
                self.training.curve.append((time.monotonic() - began,
                                            ranked[0][0]))

        finalists = [build for _, build in ranked[:4]]
        least = 0.99 if self.objective == "time" else 1.0
        for ratio, build in zip(self.ratios(stock, finalists, 25), finalists):
            if ratio < least:
                least = self.ratio = ratio
                self.training.model = f"{build.binary}.poset"
        self.training.trials = len(study.trials)
        self.training.peak_mebibytes = 0
        return self.training
