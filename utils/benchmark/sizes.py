"""Trains on a slow workload, with and without smaller sizes to screen on."""

import json
import tempfile
import time
from pathlib import Path

from . import corpus
from .measure import TRAINER, output_of


def main() -> None:
    print("| Options | Search | Whole command | Baseline | Verdict |\n"
          "| --- | --: | --: | --: | --: |")
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        corpus.write_inputs(scratch)
        for options in (list[str](), ["--sizes=1..64"]):
            # At a shared path, the trainer could keep the earlier model.
            name = "sizes" if options else "whole"
            size = "{size}" if options else "64"
            began = time.monotonic()
            output_of(TRAINER, corpus.DATA / "stb_image_write.c", *options,
                      "--run", f"{{exe}} 1 {size} {scratch}/inputs/1.rgb",
                      "--trials=16", "--focus-above=1h", "--no-explain",
                      "-o", scratch / f"{name}.poset",
                      "--export-json", scratch / "r.json", "--", "-lm")
            seconds = time.monotonic() - began
            result = json.loads((scratch / "r.json").read_text())
            print(f"| {' '.join(options) or 'None'} | "
                  f"{result['search_seconds']:.0f} s | {seconds:.0f} s | "
                  f"{result['baseline']:.2f} s | {1 / result['ratio']:.3f}x |",
                  flush=True)


main()
