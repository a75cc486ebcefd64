"""How the costs of a training grow with the program and with the trials."""

import argparse
import json
import re
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import Any

from .corpus import ROOT
from .generate import generate
from .measure import TRAINER
from .packages import recorded

FUNCTIONS_PER_FILE = 40


def measure(functions: int, trials: int, tree: Path) -> dict[str, Any]:
    shutil.rmtree(tree, ignore_errors=True)
    generate(functions, functions // FUNCTIONS_PER_FILE, tree)
    began = time.monotonic()
    trainer = subprocess.Popen(
        [TRAINER, *sorted(tree.glob("*.c")), f"--trials={trials}", "-j2",
         "--large-from=1", "--no-explain", "-o", "model.poset",
         "--export-json=result.json"], cwd=tree, stdout=2)
    # Its workers would count in what wait4 reports.
    status, kibibytes = Path(f"/proc/{trainer.pid}/status"), 0
    while trainer.poll() is None:
        if peak := re.search(r"VmHWM:\s*(\d+)", status.read_text()):
            kibibytes = int(peak[1])
        time.sleep(0.05)
    if trainer.returncode:
        raise SystemExit(f"training in {tree} failed")
    ratio = json.loads((tree / "result.json").read_text())["ratio"]
    model, store = ((tree / name).stat().st_size
                    for name in ("model.poset", "model.poset.db"))
    return {"Functions": f"{functions:,}", "Trials": str(trials),
            "Size": f"{ratio - 1:+.1%}",
            "Training": f"{time.monotonic() - began:.0f} s",
            "Trainer's peak memory": f"{kibibytes / 1024:.0f} MiB",
            "Model": f"{model / 1e6:.2f} MB",
            "Store": f"{store / 1e6:.1f} MB"}


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench growth", description=__doc__)
    parser.add_argument("--functions", type=int, default=1000)
    parser.add_argument("--trials", type=int, default=15)
    parser.add_argument("--out", type=Path,
                        default=ROOT / "build" / "bench" / "growth")
    arguments = parser.parse_args()

    rows = []
    for larger, longer in ((1, 1), (1, 10), (10, 1)):
        functions = larger * arguments.functions
        trials = longer * arguments.trials
        tree = arguments.out.resolve() / f"{functions}-{trials}"
        rows.append(recorded(tree.with_suffix(".json"),
                             partial(measure, functions, trials, tree)))
    print(f"| {' | '.join(rows[0])} |\n|" + " --: |" * len(rows[0]))
    for row in rows:
        print(f"| {' | '.join(row.values())} |")


main()
