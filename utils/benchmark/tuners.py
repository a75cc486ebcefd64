"""Runs llvm-poset-train on a program of the benchmark."""

import json
import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from .corpus import ROOT, Program
from .measure import LEVELS, TRAINER

# What each tuner adds to the trainer's command line.
TRAINER_OPTIONS: dict[str, list[str]] = {
    "active": [],
    "explore": ["--explore"],
    "no-versions": ["--explore", "--exclude-pass=second-version"],
    "no-save-restore": ["--exclude-pass=save-restore"],
    "random": ["--strategy=random"],
    "module-only": ["--module-only"],
    "no-prior": ["--no-prior"],
    "fixed": ["--strategy=fixed"],
    "no-focus": ["--focus-above=1h"],
    "no-parameters": ["--no-prior"],
}


def options_for(tuner: str, objective: str) -> list[str]:
    if tuner != "no-parameters":
        return TRAINER_OPTIONS[tuner]
    levels = "Speed" if objective == "time" else "Size"
    names = re.findall(rf'PARAMETER\("(.*?)",[\s\w,]* (?:All|{levels}),',
                       (ROOT / "data" / "passes" / "llvm.def").read_text())
    return [*TRAINER_OPTIONS[tuner], f"--exclude-pass={','.join(names)}"]


@dataclass
class Training:
    model: str
    trials: int = 0
    # The largest resident size of any one process.
    peak_mebibytes: float = 0
    # Seconds spent, and the best ratio that the search had seen by then.
    curve: list[tuple[float, float]] = field(default_factory=list)
    # The trials whose machine code an earlier trial had.
    duplicates: int = 0


def train(program: Program, objective: str, options: list[str],
          directory: Path) -> Training:
    model, result = directory / "model.poset", directory / "result.json"
    trainer = subprocess.Popen(
        [str(TRAINER), *program.sources, f"--objective={objective}",
         "--run", program.train, "--fresh", "--no-explain", "-j2",
         "-o", str(model), "--export-json", str(result), *options,
         "--", LEVELS[objective], *program.flags],
        stdin=subprocess.DEVNULL, stdout=2)
    _, status, usage = os.wait4(trainer.pid, 0)
    if status:
        raise SystemExit(f"training {program.name} failed")

    fields = json.loads(result.read_text())
    return Training(str(model), fields["trials"], usage.ru_maxrss / 1024,
                    fields["curve"], fields["duplicate_trials"])
