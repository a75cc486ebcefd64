"""The benchmark's results as Markdown tables and as a plot."""

from pathlib import Path
from statistics import geometric_mean
from typing import Any

from matplotlib.figure import Figure

# By tuner, then by program.
Results = dict[str, dict[str, dict[str, Any]]]


def _figure(objective: str, ratio: float) -> str:
    if objective == "time":
        return f"{1 / ratio:.3f}x"
    return f"{100 * (ratio - 1):+.1f}%"


def table(objective: str, results: Results) -> str:
    """A column for each tuner, and details of the first."""
    first = next(iter(results.values()))
    details = ["Trials", "Build", "Compile time", "Peak memory"]
    rows = [["Program", *results, *details],
            ["---", *["--:"] * (len(results) + len(details))]]
    for name, own in first.items():
        cells = [_figure(objective, runs[name]["ratio"])
                 for runs in results.values()]
        if objective == "time":
            cells[0] += f" ({1 / own['high']:.2f} to {1 / own['low']:.2f})"
        rows.append([name, *cells, str(own["trials"]),
                     f"{own['build_seconds']:.2f} s",
                     f"{own['compile_ratio']:.2f}x",
                     f"{own['peak_mebibytes']:.0f} MiB"])

    def mean(runs: dict[str, dict[str, Any]], key: str) -> float:
        return geometric_mean(run[key] for run in runs.values())

    rows.append(["**Geometric mean**",
                 *(f"**{_figure(objective, mean(runs, 'ratio'))}**"
                   for runs in results.values()),
                 "", "", f"**{mean(first, 'compile_ratio'):.2f}x**", ""])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def plot(by_objective: dict[str, Results], seconds: int, path: Path) -> None:
    """The best ratio that each search had seen, against time."""
    figure = Figure(figsize=(4.5 * len(by_objective), 3.2), layout="tight")
    for index, (objective, results) in enumerate(by_objective.items()):
        axes = figure.add_subplot(1, len(by_objective), index + 1)
        for tuner, runs in results.items():
            means = [geometric_mean(
                min((ratio for at, ratio in run["curve"] if at <= moment),
                    default=1.0) for run in runs.values())
                for moment in range(seconds + 1)]
            axes.plot([100 * (1 - mean) for mean in means], label=tuner)
        axes.set(xlabel="Seconds of training",
                 ylabel=f"{objective.capitalize()} saved, as searched (%)")
        axes.legend(frameon=False)
    figure.savefig(path)
