"""Times the learner against the thesis's configuration and scikit-learn."""

import json
import time
from typing import Any

import numpy
from sklearn.linear_model import Lasso

from .measure import TRAINER, output_of

BENCHMARK = TRAINER.with_name("learner-benchmark")


def run(name: str) -> dict[str, Any]:
    """Each has a process to itself, so that the peak memory is its own."""
    result: dict[str, Any] = json.loads(output_of(
        BENCHMARK, f"--benchmark_filter=^{name}$", "--benchmark_format=json",
        "--benchmark_time_unit=s"))["benchmarks"][0]
    return result


def compare_lasso() -> None:
    ours = run("lasso")
    problem = json.loads(ours["label"])
    matrix = numpy.zeros((len(problem["targets"]), len(problem["columns"])),
                         order="F")
    for column, rows in enumerate(problem["columns"]):
        matrix[rows, column] = 1
    # The peer gets its best settings among those that agree to 1e-6.
    results = []
    for precompute in (False, True):
        for tolerance in (1e-5, 1e-6, 1e-7, 1e-8, 1e-10):
            peer = Lasso(problem["alpha"], precompute=precompute,
                         tol=tolerance, max_iter=100_000)
            began = time.perf_counter()
            peer.fit(matrix, problem["targets"])
            seconds = time.perf_counter() - began
            gap = max(abs(peer.coef_ - problem["weights"]))
            results.append((gap > 1e-6, seconds, gap))
    print(f"Lasso on {matrix.shape}: {1000 * ours['real_time']:.1f} ms, and "
          f"scikit-learn {1000 * min(results)[1]:.0f} ms. Weights differ by "
          f"at most {min(gap for _, _, gap in results):.0e}.")


def main() -> None:
    compare_lasso()
    print("\n| Search | Passes | Samples | Threads | Time | Test R2 "
          "| Fresh R2 | Regret | Peak memory |\n| --- |" + " --: |" * 8)
    for name in reversed(output_of(BENCHMARK, "--benchmark_list_tests",
                                   "--benchmark_filter=learn").split()):
        own = run(name)
        print(f"| {' | '.join(name.split('/')[1:5])} | "
              f"{own['real_time']:.2f} s | {own['test_r2']:.3f} | "
              f"{own['fresh_r2']:.3f} | {own['regret']:.2f} | "
              f"{own['peak_mib']:.0f} MiB |", flush=True)


main()
