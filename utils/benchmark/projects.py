"""Tunes projects from Debian's binutils-source through their own builds."""

import argparse
import json
import os
import re
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .corpus import ROOT
from .measure import TRAINER, output_of, run, speed

TARBALLS = Path("/usr/src/binutils")


@dataclass(frozen=True)
class Project:
    directory: Path
    build: str
    binary: str
    train: str
    evaluate: str


def zlib(source: Path, inputs: Path, directory: Path, copies: int) -> Project:
    """With copies of the library, under other names, that are never run."""
    tree = directory / "zlib"
    shutil.copytree(source / "zlib", tree)
    files = [file for file in tree.glob("*.[ch]")
             if file.stem not in ("example", "minigzip")]
    for number in range(copies):
        copy = tree / f"copy{number}"
        copy.mkdir()
        for file in files:
            text = file.read_text("latin-1")
            if file.name == "zconf.h":
                text = "#define Z_PREFIX\n" + re.sub(
                    r"(?m)^(# +define \w+ +)z_", rf"\1z{number}_", text)
                for name in ("z_errmsg", "crc32_combine_op",
                             "crc32_combine_gen", "crc32_combine_gen64"):
                    text += f"#define {name} z{number}_{name}\n"
            text = re.sub(r"\bz_(?=\w+Init|gz[a-z]|\w+32_combine(64)?\b)",
                          f"z{number}_", text)
            (copy / file.name).write_text(text, "latin-1")
        with (tree / "CMakeLists.txt").open("a") as lists:
            lists.write(f"file(GLOB more {copy.name}/*.c)\n"
                        "target_sources(zlib PRIVATE ${more})\n")
    return Project(
        directory, "cmake -S zlib -B b -G Ninja && ninja -C b minigzip",
        "b/minigzip",
        f"{{exe}} -c {inputs}/1.txt", f"{{exe}} -c {inputs}/2.txt")


def binutils(source: Path, inputs: Path, directory: Path) -> Project:
    directory.mkdir()
    return Project(
        directory,
        f"rm -rf ./* && {source}/configure --disable-nls --disable-werror && "
        "make -j2 MAKEINFO=true all-binutils", "binutils/cxxfilt",
        f"{{exe}} @{inputs}/1.names", f"{{exe}} @{inputs}/2.names")


def write_inputs(source: Path, inputs: Path) -> None:
    inputs.mkdir()
    symbols = output_of("llvm-nm-19", "-Dj", "/usr/lib/llvm-19/lib/libLLVM.so")
    names = re.findall(r"(?m)^_Z\w+", symbols)
    for number, text in ((1, "bfd/elflink.c"), (2, "gas/config/tc-arm.c")):
        shutil.copy(source / text, inputs / f"{number}.txt")
        (inputs / f"{number}.names").write_text(
            "\n".join(names[number::2][:12000]))


def tune(project: Project, seconds: int) -> dict[str, Any]:
    home = project.directory
    tuned, model, result = (
        Path(f"{home}.{end}") for end in ("tuned", "poset", "result"))
    began = time.monotonic()
    training = subprocess.run(
        [TRAINER, "--build", f"{project.build} && touch ../built",
         "--exe", project.binary, "--run", project.train, "-o", model,
         f"--time-limit={seconds}", "--no-explain", "--fresh",
         "--save-binary", tuned, "--export-json", result],
        cwd=home, env={**os.environ, "CFLAGS": "-O3"}, text=True,
        stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE)
    if training.returncode:
        raise SystemExit(training.stderr)
    total = time.monotonic() - began
    since_build = time.time() - (home.parent / "built").stat().st_mtime
    # Each finds its own shared libraries, if it has any, in PROGRAM.libs.
    stock = home / project.binary
    workload = f"env LD_LIBRARY_PATH={{exe}}.libs {project.evaluate}"
    if run(workload, stock) != run(workload, tuned):
        raise SystemExit(f"{model} changes the output")
    figures = json.loads(result.read_text())
    return {"said": training.stderr, "seconds": total,
            "build": total - since_build,
            "trials": figures["trials"], "verdict": figures["verdict"],
            "speed": speed(workload, stock, tuned)}


def row(name: str, figures: dict[str, Any]) -> str:
    tuned, files = re.findall(r"tuning (\d+) of .*?(\d+)", figures["said"])[0]
    ratio, low, high = figures["speed"]
    rate = figures["trials"] / (figures["seconds"] - figures["build"]) * 60
    return (f"| {name} | {tuned} of {files} | {1 / ratio:.3f}x "
            f"({1 / high:.2f} to {1 / low:.2f}) | {figures['verdict']} | "
            f"{figures['seconds']:.0f} s | {figures['build']:.0f} s | "
            f"{figures['trials']} | {rate:.0f} |")


def main() -> None:
    limits = {"zlib": 90, "zlib-tenfold": 110, "binutils": 330}
    parser = argparse.ArgumentParser("utils/bench projects",
                                     description=__doc__)
    parser.add_argument("--projects", nargs="+", choices=limits,
                        default=list(limits))
    parser.add_argument("--out", type=Path,
                        default=ROOT / "build" / "bench" / "projects")
    arguments = parser.parse_args()
    out = arguments.out.resolve()
    source, inputs = out / "source", out / "inputs"
    if not inputs.exists():
        source.mkdir(parents=True, exist_ok=True)
        output_of("tar", "-xf", next(TARBALLS.glob("*.tar.xz")), "-C", source,
                  "--strip-components=1")
        write_inputs(source, inputs)

    print("| Project | Files tuned | Speed | Verdict | Training | "
          "Of that, its build | Trials | A minute, after the build |\n"
          "| --- | --: | --: | --- | --: | --: | --: | --: |")
    for name in arguments.projects:
        record, directory = out / f"{name}.json", out / name
        if not record.exists():
            shutil.rmtree(directory, ignore_errors=True)
            project = (binutils(source, inputs, directory)
                       if name == "binutils" else
                       zlib(source, inputs, directory, 9 * (name != "zlib")))
            record.write_text(json.dumps(tune(project, limits[name])))
        print(row(name, json.loads(record.read_text())), flush=True)


main()
