"""The benchmark's results as Markdown tables and as a plot."""

from pathlib import Path
from statistics import geometric_mean
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from .measure import STRONGEST

# By tuner, then by program.
Results = dict[str, dict[str, dict[str, Any]]]


def cell_for(objective: str, ratio: float) -> str:
    if objective == "time":
        return f"{1 / ratio:.3f}x"
    return f"{100 * (ratio - 1):+.1f}%"


def _multiples(run: dict[str, Any]) -> dict[str, float]:
    """The details of a run that have a geometric mean."""
    details = {"Compile time": run["compile_ratio"]}
    if "gcc" in run:
        details["Size"] = run["size_ratio"]
    return details


def table(objective: str, results: Results) -> str:
    """A column for each tuner, and details of the first."""
    first = next(iter(results.values()))
    multiples = [_multiples(run) for run in first.values()]
    keys = max(multiples, key=len)
    columns = {tuner: {name: run["ratio"] for name, run in runs.items()}
               for tuner, runs in results.items()}
    if all("strongest" in run for run in first.values()):
        columns[f"No model, {STRONGEST[objective]}"] = {
            name: run["strongest"] for name, run in first.items()}
    for key, title in (("gcc", "gcc -O3"),
                       ("over_strongest", "Tuned, over pgo-lto")):
        if all(key in run for run in first.values()):
            columns[title] = {name: run[key] for name, run in first.items()}
    rows = [["Program", *columns, *keys,
             "Trials of new code" if objective == "time" else "Trials",
             "Peak memory"]]
    rows.append(["---", *["--:"] * (len(rows[0]) - 1)])
    for (name, own), details in zip(first.items(), multiples):
        cells = [cell_for(objective, ratios[name])
                 for ratios in columns.values()]
        if objective == "time":
            cells[0] += f" ({1 / own['high']:.2f} to {1 / own['low']:.2f})"
        cells += [f"{details[key]:.2f}x" if key in details else ""
                  for key in keys]
        trials = own["trials"] - own["duplicates"] * (objective == "time")
        rows.append([name, *cells, str(trials),
                     f"{own['peak_mebibytes']:.0f} MiB"])

    means = [cell_for(objective, geometric_mean(ratios.values()))
             for ratios in columns.values()]
    for key in keys:
        mean = geometric_mean(row[key] for row in multiples if key in row)
        means.append(f"{mean:.2f}x")
    rows.append([*(f"**{cell}**" for cell in ["Geometric mean", *means]),
                 "", ""])
    if len(first) > 1:
        rows.append(["Without each column's best", *(
            cell_for(objective, geometric_mean(sorted(ratios.values())[1:]))
            for ratios in columns.values()), *[""] * (len(keys) + 2)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def plot(by_objective: dict[str, Results], path: Path) -> None:
    """The best ratio that each search had seen, against time."""
    figure = Figure(figsize=(4.5 * len(by_objective), 3.2), layout="tight")
    for index, (objective, results) in enumerate(by_objective.items()):
        axes = figure.add_subplot(1, len(by_objective), index + 1)
        for tuner, runs in results.items():
            last = max((at for run in runs.values() for at, _ in run["curve"]),
                       default=0)
            means = [geometric_mean(
                min((ratio for at, ratio in run["curve"] if at <= moment),
                    default=1.0) for run in runs.values())
                for moment in range(int(last) + 2)]
            axes.plot([100 * (1 - mean) for mean in means], label=tuner)
        axes.set(xlabel="Seconds of training",
                 ylabel=f"{objective.capitalize()} saved, as searched (%)")
        axes.legend(frameon=False)
    save(figure, path)


def save(figure: Figure, path: Path) -> None:
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "poset"}):
        figure.savefig(path, metadata=dict.fromkeys(["Creator", "Date"]))
