"""Screens LLVM's options for those that change a program's code and time."""

import argparse
import re
import statistics
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import exp
from pathlib import Path

from . import corpus
from .measure import emit_ir, output_of, paired_log_ratios, run
from .packages import recorded

# Other targets, instrumentation and debugging, and passes that do not run.
IRRELEVANT = re.compile(
    r"^O|^m(v\d|no-)|\b(aarch64|amdgpu|arm|avr|bpf|hexagon|lanai|loongarch|"
    r"m68k|mips|msp430|nvptx|ppc|r600|riscv|sparc|systemz|thumb|ve|wasm|xcore|"
    r"xtensa|polly|neon|sve|mve|objc|emscripten|window|seses|lvi|icp)\b|"
    "san|prof|pgo|debug|dbg|dwarf|print|verify|dump|view|dot|stats|time|trace|"
    "remark|lto|import|attributor|openmp|pipeliner|gisel|global-?isel|"
    "wholeprogram|sample|help|version|coverage|gcov|stress|test|crash|fatal|"
    "disable-(output|symbol|opt)|unsafe|nans|infs|fast-?isel|emit|cache")


def list_settings() -> list[str]:
    """Each flag the other way, and each number at a quarter and fourfold."""
    known = (corpus.ROOT / "data" / "passes" / "llvm.def").read_text()
    numeric = set(re.findall(r"(?m)^\s+--?([\w-]+)=<(?:u?int|ulong|N|number)>",
                             output_of("opt-19", "--help-list-hidden")))
    values = output_of("opt-19", "-print-all-options", "-disable-output",
                       "/dev/null")
    settings = []
    for name, text in re.findall(r"(?m)^\s+--([\w-]+)\s*= (\d+)\s", values):
        value = int(text)
        if IRRELEVANT.search(name) or f'"{name}"' in known or value > 1e5:
            continue
        others = ({value // 4, value * 4 or 4} - {value} if name in numeric
                  else {1 - value} if value < 2 else set())
        settings += [f"-{name}={other}" for other in sorted(others)]
    return settings


class Subject:
    """A program whose front end has run."""

    def __init__(self, program: corpus.Program, out: Path):
        self.program = program
        self.directory = out / program.name
        self.directory.mkdir(parents=True, exist_ok=True)
        self.modules = emit_ir(program, "time", self.directory)
        self.stock = self.directory / "stock"
        self.stock.write_bytes(self.build([]))
        self.stock.chmod(0o755)

    def build(self, settings: list[str]) -> bytes:
        """Empty if it fails."""
        with tempfile.TemporaryDirectory() as scratch:
            try:
                # Otherwise any change would move every later function.
                output_of(self.program.driver, "-O3", "-falign-functions=64",
                          "-fuse-ld=lld", *self.modules, *self.program.flags,
                          *(f"-mllvm={each}" for each in settings),
                          "-o", f"{scratch}/a", timeout=10)
            except subprocess.SubprocessError:
                return b""
            return Path(scratch, "a").read_bytes()

    def active(self, settings: list[str]) -> list[str]:
        """Most change nothing, so they are tried in groups."""
        binary = self.build(settings)
        if binary == self.stock.read_bytes():
            return []
        if len(settings) == 1:
            return settings if binary else []
        half = len(settings) // 2
        return self.active(settings[:half]) + self.active(settings[half:])

    def ratios(self, settings: list[str]) -> dict[str, float]:
        """The time with each that changes the code, over that without."""
        with ThreadPoolExecutor() as pool:
            built = dict(zip(settings, pool.map(
                self.build, ([each] for each in settings))))
        binaries = {}
        workload = self.program.train
        for setting, code in built.items():
            if code and code != self.stock.read_bytes():
                binary = self.directory / setting
                binary.write_bytes(code)
                binary.chmod(0o755)
                try:
                    if run(workload, binary, 2) == run(workload, self.stock):
                        binaries[setting] = binary
                except subprocess.SubprocessError:
                    print(f"{setting} breaks {self.program.name}")
        logs = paired_log_ratios(workload, self.stock,
                                 list(binaries.values()), laps=9)
        # The median setting does nothing, and is less noisy than one binary.
        usual = [statistics.median(lap) for lap in zip(*logs)]
        return {setting: exp(statistics.median(
            own - other for own, other in zip(laps, usual)))
            for setting, laps in zip(binaries, logs)}


def main() -> None:
    parser = argparse.ArgumentParser("utils/bench options",
                                     description=__doc__)
    parser.add_argument("--programs", nargs="+", metavar="NAME",
                        default=["xz", "stb_image_write", "enough"],
                        help="the first finds the options that change code")
    parser.add_argument("--out", type=Path,
                        default=corpus.ROOT / "build" / "bench")
    arguments = parser.parse_args()
    programs = {p.name: p for p in corpus.load(arguments.out.resolve())}
    out = arguments.out.resolve() / "options"
    subjects = [Subject(programs[name], out) for name in arguments.programs]

    settings = list_settings()
    count = len(settings) // 12
    with ThreadPoolExecutor(2) as pool:
        active = recorded(out / f"{arguments.programs[0]}.active", lambda: {
            setting: True for found in pool.map(
                subjects[0].active, (settings[i::count] for i in range(count)))
            for setting in found})
    columns = [recorded(out / f"{subject.program.name}.json",
                        partial(subject.ratios, list(active)))
               for subject in subjects]
    print(f"{len(active)} of {len(settings)} settings change the code.\n\n"
          f"| Setting | {' | '.join(arguments.programs)} |\n"
          "| --- |" + " --: |" * len(columns))
    for setting in sorted(active, key=lambda each: float(min(
            column.get(each, 1) for column in columns))):
        print(f"| `{setting}` | " + " | ".join(
            f"{column[setting]:.3f}" if setting in column else ""
            for column in columns) + " |")


main()
