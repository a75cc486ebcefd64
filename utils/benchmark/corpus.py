"""The programs of the benchmark, and their seeded inputs."""

import json
import lzma
import random
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter

from . import sources

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "data" / "bench"


@dataclass(frozen=True)
class Program:
    name: str
    sources: list[str]
    flags: list[str]
    train: str
    evaluate: str
    quick: bool

    @property
    def driver(self) -> str:
        is_cxx = any(source.endswith(".cpp") for source in self.sources)
        return "clang++-19" if is_cxx else "clang-19"


def _picture(rng: random.Random) -> Image.Image:
    """Soft shapes with some grain, which compress much as a photograph."""
    size = (256, 256)
    image = Image.new("RGB", size)
    draw = ImageDraw.Draw(image)
    for _ in range(150):
        x, y, radius = (rng.randrange(limit) for limit in (256, 256, 50))
        draw.ellipse((x - radius, y - radius, x + radius, y + radius),
                     fill=rng.randrange(1 << 24))
    grain = Image.frombytes("RGB", size, rng.randbytes(256 * 256 * 3))
    return Image.blend(image.filter(ImageFilter.GaussianBlur(2)), grain, 0.02)


def _word(rng: random.Random) -> str:
    return "".join(rng.choices("abcdefghijklmnop é\"", k=rng.randint(3, 24)))


def _write_inputs(directory: Path, seed: int) -> None:
    rng = random.Random(seed)
    picture = _picture(rng)
    picture.save(directory / f"{seed}.png")
    picture.resize((512, 512)).save(directory / f"{seed}.jpg", quality=85)
    (directory / f"{seed}.rgb").write_bytes(picture.tobytes())
    (directory / f"{seed}-strip.rgb").write_bytes(
        picture.crop((0, 0, 256, 48)).tobytes())

    records = [{"id": rng.getrandbits(40), "name": _word(rng),
                "position": {"x": rng.uniform(-90, 90), "y": rng.random()},
                "open": rng.random() < 0.5,
                "tags": [_word(rng) for _ in range(rng.randrange(6))]}
               for _ in range(1200)]
    (directory / f"{seed}.json").write_text(json.dumps(records, indent=1))

    numbers = (format(rng.uniform(-1, 1) * 10 ** rng.randint(-9, 9),
                      rng.choice([".2f", ".6g", ".17g", ".9e"]))
               for _ in range(30000))
    (directory / f"{seed}.txt").write_text("\n".join(numbers))
    for name in (f"{seed}.json", f"{seed}.txt"):
        (directory / f"{name}.xz").write_bytes(lzma.compress(
            (directory / name).read_bytes(), check=lzma.CHECK_CRC32))
    symbols = subprocess.check_output(
        ["llvm-nm-19", "-Dj", "/usr/lib/llvm-19/lib/libLLVM.so"]).split()
    (directory / f"{seed}.names").write_bytes(b"\n".join(
        symbol.split(b"@")[0] for symbol in symbols[seed::4]))


def write_inputs(out: Path) -> None:
    (out / "inputs").mkdir(parents=True, exist_ok=True)
    for seed in (1, 2):
        _write_inputs(out / "inputs", seed)


def prepare(out: Path) -> None:
    write_inputs(out)
    sources.unpack(out / "sources", DATA)


def load(out: Path, suite: Path = DATA / "suite.json") -> list[Program]:
    """Reads the suite, and writes its inputs and sources below `out`."""
    prepare(out)

    def path(text: str) -> str:
        return text.replace("{suite}", str(DATA)).replace("{out}", str(out))

    def command(text: str) -> str:
        return (text.replace("{suite}", shlex.quote(str(DATA)))
                .replace("{out}", shlex.quote(str(out))))

    return [Program(entry["name"],
                    [str(DATA / path(entry.get("directory", "")) / path(name))
                     for name in entry["sources"]],
                    [path(flag) for flag in entry.get("flags", [])],
                    command(entry["run"]),
                    command(entry.get("validate", entry["run"])),
                    "quick" in entry.get("tags", []))
            for entry in json.loads(suite.read_text())["programs"]]


if __name__ == "__main__":
    prepare(Path(sys.argv[1]))
