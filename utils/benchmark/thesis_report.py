"""The table and the charts of the thesis's experiments."""

from dataclasses import dataclass
from math import isnan
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .report import save

# The thesis's own means: test R2, terms and time over -O3's.
PUBLISHED = {("10", "exact"): "0.879, 72, 1.017",
             ("10", "uct"): "0.879, 83, 0.994",
             ("30", "uct"): "0.855, 24",
             ("30-ordering", "uct"): "0.155, 14",
             ("61", "uct"): "0.683, 28, 1.010",
             ("61-selection", "uct"): "0.776, 24, 0.996"}


@dataclass(frozen=True)
class Results:
    # For each program, the times over -O3's.
    ratios: dict[str, dict[str, float]]
    # For each experiment and search, what fit said of each program.
    fits: dict[tuple[str, str], list[dict[str, Any]]]
    pairs: list[dict[str, Any]]

    def times(self, key: str) -> list[float]:
        return [own[key] for own in self.ratios.values()]


def table(results: Results) -> str:
    def time(key: str) -> str:
        return f"{geometric_mean(results.times(key)):.3f}"

    rows = ["| Passes | Search | Test R2 | Ceiling | Terms | Fit | "
            "Minimiser | Reference order | Best sample | "
            "Thesis: R2, terms, minimiser |",
            "| --- | --- |" + " --: |" * 7 + " --- |"]
    for (name, search), fits in sorted(results.fits.items(),
                                       key=lambda item: item[0][0]):
        r2, ceiling, terms, seconds = (
            mean(fit[key] for fit in fits)
            for key in ("r2", "ceiling", "terms", "seconds"))
        # There is no ceiling unless some samples share their machine code.
        known = "" if isnan(ceiling) else f"{ceiling:.2f}"
        rows.append(f"| {name} | {search} | {r2:.3f} | {known} | "
                    f"{terms:.0f} | "
                    f"{seconds:.1f} s | {time(f'{name} {search}')} | "
                    f"{time(f'{name} reference')} | {time(f'{name} sample')} "
                    f"| {PUBLISHED.get((name, search), '')} |")
    rows.append(f"| Default strategy | | | | | | {time('default')} | | | |")
    return "\n".join(rows)


def bars(panel: Axes, programs: list[str],
         series: dict[str, list[float]]) -> None:
    colours = ["uct", "fast", "exact", "default", "sample", "reference"]
    width = 0.85 / len(series)
    for index, (label, values) in enumerate(series.items()):
        offset = (index - (len(series) - 1) / 2) * width
        panel.bar([x + offset for x in range(len(programs))], values, width,
                  label=label, color=f"C{colours.index(label)}")
    panel.set_xticks(range(len(programs)), programs, fontsize=7)


def plot_pairs(panel: Axes, pairs: list[dict[str, Any]]) -> None:
    changed = [pair for pair in pairs
               if pair["changes_code"] and "ratio" in pair]
    changed.sort(key=lambda pair: float(pair["ratio"]))
    panel.bar(range(len(changed)),
              [100 * (pair["ratio"] - 1) for pair in changed], color="C7")
    panel.set_xticks(range(len(changed)),
                     [f"{pair['second']}, {pair['first']}".replace(".1", "")
                      for pair in changed], rotation=90, fontsize=7)
    panel.set(title=f"Swapped pairs: the {len(changed)} of {len(pairs)} whose "
              "order changes the code", ylabel="Change in time, %")


def plot(results: Results, path: Path) -> None:
    names = sorted({name for name, _ in results.fits})
    programs = list(results.ratios)
    figure = Figure(figsize=(12, 2.5 * len(names) + 4), layout="constrained")
    panels = figure.subplot_mosaic(
        [*([name, f"{name} r2"] for name in names), ["pairs", "pairs"]])
    for name in names:
        searches = [search for own, search in results.fits if own == name]
        bars(panels[name], programs,
             {kind: results.times(f"{name} {kind}")
              for kind in (*searches, "sample", "reference")}
             | {"default": results.times("default")})
        panels[name].axhline(1, color="black", linewidth=0.8)
        panels[name].set(title=f"{name}: time over -O3's")
        bars(panels[f"{name} r2"], programs,
             {search: [fit["r2"] for fit in results.fits[name, search]]
              for search in searches})
        panels[f"{name} r2"].set(title=f"{name}: test R2", ylim=(-0.1, 1))
    panels[names[0]].legend(ncol=6, fontsize=7, loc="lower center")
    plot_pairs(panels["pairs"], results.pairs)
    save(figure, path)
