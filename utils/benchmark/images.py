"""The firmware benchmark's programs and processors, and how each is built."""

import glob
import lzma
import random
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from . import corpus
from .measure import loaded_bytes, output_of
from .sources import extract

DATA = corpus.DATA / "firmware"
FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSansMono.ttf"
# All that a careful engineer has on, with either compiler.
CAREFUL = ["-ffunction-sections", "-fdata-sections", "-fomit-frame-pointer",
           "-Wl,--gc-sections"]


@dataclass(frozen=True)
class Processor:
    triple: str
    flags: str
    emulator: str

    def ask_gcc(self, question: str) -> str:
        return output_of(f"{self.triple}-gcc", *self.flags.split(),
                         question).strip()


ARM = "-mthumb -mfloat-abi=soft -fshort-enums -mcpu="
PROCESSORS = {
    "cortex-m0plus": Processor("arm-none-eabi", ARM + "cortex-m0plus",
                               "qemu-arm -cpu cortex-a15"),
    "cortex-m4": Processor("arm-none-eabi", ARM + "cortex-m4",
                           "qemu-arm -cpu cortex-a15"),
    "rv32imac": Processor("riscv64-unknown-elf", "-march=rv32imac -mabi=ilp32",
                          "qemu-riscv32"),
}


@dataclass(frozen=True)
class Firmware:
    # Patterns below the unpacked sources, besides the program's driver.
    sources: str
    flags: str
    inputs: str


NEWLIB = "-isystem /usr/include/newlib -fno-builtin -D_COMPILING_NEWLIB "
LINUX = f"-Ilinux/include -Istubs -include {DATA}/kernel.h -D__KERNEL__ "
PROGRAMS = {
    "printf": Firmware(
        "newlib/libc/stdio/snprintf.c newlib/libc/stdio/vfprintf.c "
        "newlib/libc/stdlib/dtoa.c newlib/libc/stdlib/mprec.c "
        "newlib/libc/reent/impure.c newlib/libc/locale/localeconv.c "
        "newlib/libc/locale/locale.c newlib/libc/locale/lnumeric.c "
        "newlib/libc/stdlib/mbtowc_r.c newlib/libc/stdlib/wctomb_r.c "
        "newlib/libc/ctype/ctype_.c newlib/libm/common/s_fpclassify.c "
        "stubs/integer_printf.c",
        NEWLIB + "-DSTRING_ONLY", "format"),
    "malloc": Firmware(
        "stubs/mallocr_*.c",
        NEWLIB + "-DINTERNAL_NEWLIB ", "random"),
    "maths": Firmware(
        " ".join(f"newlib/libm/*/{name}.c" for name in (
            "sf_sin sf_cos sf_tan kf_sin kf_cos kf_tan ef_rem_pio2 "
            "kf_rem_pio2 ef_exp ef_log ef_pow ef_sqrt ef_atan2 sf_atan "
            "ef_fmod sf_floor ef_asin sf_fabs sf_scalbn sf_copysign sf_nan "
            "wf_exp wf_log wf_pow wf_sqrt wf_atan2 wf_fmod wf_asin").split()),
        NEWLIB + "-Inewlib/libm/common -D_IEEE_LIBM -ffp-contract=off",
        "random"),
    "zlib": Firmware(
        "linux/lib/zlib_deflate/deflate.c linux/lib/zlib_deflate/deftree.c "
        "linux/lib/zlib_inflate/inffast.c linux/lib/zlib_inflate/inflate.c "
        "linux/lib/zlib_inflate/inftrees.c", LINUX, "text"),
    "xz": Firmware(
        "linux/lib/xz/xz_crc32.c linux/lib/xz/xz_dec_bcj.c "
        "linux/lib/xz/xz_dec_lzma2.c linux/lib/xz/xz_dec_stream.c",
        LINUX + "-DXZ_INTERNAL_CRC32=1 -DCONFIG_XZ_DEC_ARMTHUMB "
        "-DCRC32_POLY_LE=0xedb88320", "text.xz"),
    "crypto": Firmware(
        "linux/lib/crypto/aes.c linux/lib/crypto/chacha.c "
        "linux/lib/crypto/sha256.c", LINUX, "random"),
    "stb_image": Firmware("", "-idirafter /usr/include", "1.png 1.jpg"),
    "stb_truetype": Firmware("", "-idirafter /usr/include -ffp-contract=off",
                             FONT),
}
EMPTY_HEADERS = (
    "asm/unaligned linux/bitops linux/bitrev linux/bug linux/crc32 "
    "linux/crypto linux/export linux/kernel linux/module linux/slab "
    "linux/stddef linux/string linux/types linux/vmalloc")


def write_stubs(stubs: Path) -> None:
    files = {f"{name}.h": "" for name in EMPTY_HEADERS.split()}
    # newlib's own build compiles these several times, with other macros.
    for name in ("MALLOC", "FREE", "REALLOC", "CALLOC", "MEMALIGN"):
        files[f"mallocr_{name}.c"] = (
            f"#define DEFINE_{name}\n"
            '#include "../newlib/libc/stdlib/mallocr.c"\n')
    files["integer_printf.c"] = (
        '#define INTEGER_ONLY\n#include "../newlib/libc/stdio/vfprintf.c"\n')
    for name, text in files.items():
        (stubs / name).parent.mkdir(parents=True, exist_ok=True)
        (stubs / name).write_text(text)


def unpack(tree: Path) -> None:
    """Puts the sources, the inputs and the start-up code below `tree`."""
    if (tree / "unpacked").exists():
        return
    extract("/usr/src/newlib/*.tar.*", tree, "*/newlib")
    extract("/usr/src/linux-source-*.tar.xz", tree / "linux", "*/lib/zlib_*",
            "*/lib/xz", "*/lib/crypto", "*/include/crypto",
            "*/include/linux/z*.h", "*/include/linux/xz.h")
    write_stubs(tree / "stubs")
    corpus.write_inputs(tree)
    text = (tree / "inputs/1.json").read_bytes()[:30000]
    for name, contents in {
            "format": b"%+08d %#x %-6.3s %f %.12e %g\n", "text": text,
            "text.xz": lzma.compress(text, check=lzma.CHECK_CRC32),
            "random": random.Random(1).randbytes(1200)}.items():
        (tree / "inputs" / name).write_bytes(contents)
    for name, processor in PROCESSORS.items():
        output_of(f"{processor.triple}-gcc", *processor.flags.split(), "-c",
                  DATA / "start.S", "-o", tree / f"{name}.o")
    (tree / "unpacked").touch()


@dataclass(frozen=True)
class Image:
    """A program for a processor. Its commands run in `tree`."""
    program: str
    processor: str
    tree: Path

    def sources(self) -> list[str]:
        return [str(DATA / f"{self.program}.c")] + [
            path for pattern in PROGRAMS[self.program].sources.split()
            for path in sorted(glob.glob(pattern, root_dir=self.tree))
            if "/mathfp/" not in path]

    def flags(self, compiler: str) -> list[str]:
        """Both compilers link the same picolibc and libgcc."""
        processor = PROCESSORS[self.processor]
        library = f"/usr/lib/picolibc/{processor.triple}"
        variant = processor.ask_gcc("-print-multi-directory")
        target = processor.triple.replace("riscv64", "riscv32")
        return [
            *([f"--target={target}", "-nostdlibinc"] * (compiler == "clang")),
            *processor.flags.split(), *PROGRAMS[self.program].flags.split(),
            "-isystem", f"{library}/include", "-DNDEBUG", "-w", "-nostdlib",
            "-T", str(DATA / "board.ld"), f"{self.processor}.o",
            f"{library}/lib/{variant}/libc.a",
            processor.ask_gcc("-print-libgcc-file-name")]

    def workloads(self) -> list[str]:
        emulator = PROCESSORS[self.processor].emulator
        return [f"{emulator} {{exe}} < {Path('inputs') / name}"
                for name in PROGRAMS[self.program].inputs.split()]

    def binary(self) -> Path:
        return self.tree / f"{self.program}-{self.processor}.elf"

    def command(self, compiler: str, flags: list[str]) -> str:
        driver = ("clang-19" if compiler == "clang"
                  else f"{PROCESSORS[self.processor].triple}-gcc")
        return shlex.join([driver, *self.sources(), *self.flags(compiler),
                           *flags, "-o", str(self.binary())])

    def run(self) -> tuple[int, bytes]:
        """The size of the image that was built last, and what it prints."""
        return loaded_bytes(self.binary()), b"".join(
            subprocess.check_output(
                workload.replace("{exe}", shlex.quote(str(self.binary()))),
                shell=True, cwd=self.tree) for workload in self.workloads())

    def build(self, compiler: str, flags: list[str]) -> tuple[int, bytes]:
        subprocess.run(self.command(compiler, flags), shell=True,
                       cwd=self.tree, check=True)
        return self.run()
