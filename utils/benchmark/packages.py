"""Debian's source packages, and how each is built without an edit."""

import glob
import json
import os
import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

from .corpus import DATA
from .measure import TRAINER


@dataclass(frozen=True)
class Package:
    system: str
    # A directory or a tarball, and the members to take from the latter.
    source: str
    # Runs once, with the compilers of a plain build.
    prepare: str
    # Compiles and links afresh, with $CC and $CXX.
    build: str
    binary: str
    workload: str = ""
    members: str = ""


MAKE = 'make -j2 CC="$CC" CXX="$CXX"'
BINUTILS = "/usr/src/binutils/binutils-*.tar.xz"
CONFIGURE_BINUTILS = (
    "./configure --disable-nls --disable-werror --enable-shared "
    "--disable-static --with-system-zlib --without-zstd --without-debuginfod "
    "CFLAGS=-O0 CXXFLAGS=-O0 && make -j2 MAKEINFO=true")

PACKAGES = {
    "ocamlrun": Package(
        "Autoconf", "/usr/src/ocaml-source-*.tar",
        "tar -xf ocaml_*.orig.tar.gz --strip-components=1 && ./configure",
        f"cd runtime && make clean && {MAKE} ocamlrun", "runtime/ocamlrun",
        "{exe} -version"),
    "googletest": Package(
        "CMake", "/usr/src/googletest", "",
        "rm -rf b && cmake -B b -G Ninja -DCMAKE_BUILD_TYPE=MinSizeRel "
        "-Dgtest_build_samples=ON && ninja -C b sample1_unittest",
        "b/googletest/sample1_unittest", "{exe} --gtest_print_time=0"),
    "Xvfb": Package(
        "Meson", "/usr/src/xorg-server.tar.xz", "",
        "rm -rf b && meson setup b --optimization=s -Ddebug=false "
        "-Dxorg=false -Dxnest=false -Dglamor=false -Dglx=false -Dudev=false "
        "-Dudev_kms=false -Dxdmcp=false -Dsecure-rpc=false -Ddri1=false "
        "-Ddri2=false -Ddri3=false && ninja -C b hw/vfb/Xvfb",
        "b/hw/vfb/Xvfb"),
    "objtool": Package(
        "Make", "/usr/src/linux-source-*.tar.xz", "",
        'cd tools/objtool && make clean && make -j2 HOSTCC="$CC" WERROR=0 '
        "KBUILD_HOSTCFLAGS=-O2", "tools/objtool/objtool",
        members="*/tools/objtool */tools/lib */tools/build */tools/scripts "
        "*/tools/include */tools/arch"),
    "ubertooth": Package(
        "Make, with GCC", "/usr/src/ubertooth-firmware-source.tar.gz", "",
        # Otherwise no two builds would be the same.
        """make -B -j2 -C bluetooth_rxtx elf TIMESTAMP='-DTIMESTAMP=\\"\\"'""",
        "bluetooth_rxtx/bluetooth_rxtx.elf"),
    "libbfd": Package(
        "Autoconf, libtool", BINUTILS, f"{CONFIGURE_BINUTILS} all-binutils",
        f"cd bfd && rm -f *.lo && {MAKE} CFLAGS=-Oz libbfd.la",
        "bfd/.libs/libbfd-2.40.so",
        "LD_LIBRARY_PATH=$LD_LIBRARY_PATH:bfd/.libs:libsframe/.libs "
        "binutils/.libs/nm-new -lS libiberty/pic/libiberty.a"),
    "libgprofng": Package(
        "Autoconf, libtool", BINUTILS,
        f"{CONFIGURE_BINUTILS} all-opcodes configure-gprofng && "
        "make -C gprofng/src QLParser.tab.hh",
        f"cd gprofng/src && rm -f *.lo && {MAKE} CFLAGS=-Oz CXXFLAGS=-Oz "
        "libgprofng.la", "gprofng/src/.libs/libgprofng.so.0.0.0"),
    "Duktape": Package(
        "One command", "/usr/share/duktape",
        f"cp {DATA}/duktape.c main.c && cp {DATA}/driver.h .",
        "$CC -Oz -I. main.c duktape.c -lm -o duk", "duk",
        f"{{exe}} 1 6 {DATA}/duktape.js"),
}


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    # Of the largest process.
    mebibytes: float


def execute(command: list[str], tree: Path, flags: str = "") -> Usage:
    """Runs `command` in `tree`, with its output in a log beside that."""
    compilers = {"CC": "clang-19", "CXX": "clang++-19"}
    if flags:
        # libtool drops flags that it does not know from a link.
        compilers["CCC_OVERRIDE_OPTIONS"] = " +".join(["#", *flags.split()])
    with open(f"{tree}.log", "a") as log:
        began = time.monotonic()
        child = subprocess.Popen(
            command, cwd=tree, env=os.environ | compilers,
            stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, status, used = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{shlex.join(command)} failed; see {log.name}")
    return Usage(time.monotonic() - began, used.ru_utime + used.ru_stime,
                 used.ru_maxrss / 1024)


def unpack(package: Package, tree: Path) -> None:
    prepared = Path(f"{tree}.prepared")
    if prepared.exists():
        return
    shutil.rmtree(tree, ignore_errors=True)
    source = glob.glob(package.source)[0]
    if os.path.isdir(source):
        shutil.copytree(source, tree)
    else:
        tree.mkdir(parents=True)
        execute(["tar", "-xf", source, "--strip-components=1", "--wildcards",
                 *package.members.split()], tree)
    execute(["sh", "-c", package.prepare], tree)
    prepared.touch()


def build(package: Package, tree: Path, flags: str = "") -> Usage:
    return execute(["sh", "-c", package.build], tree, flags)


def train(package: Package, tree: Path, model: str,
          *options: str) -> dict[str, Any]:
    """Trains for size, and keeps the verdict's binary as `model`.bin."""
    workload = ["--run", package.workload] if package.workload else []
    used = execute(
        [str(TRAINER), "--build", package.build, "--exe", package.binary,
         *workload, "--objective=size", "--no-explain", "-j2", "-o", model,
         f"--save-binary={model}.bin", f"--export-json={model}.json",
         *options], tree)
    figures: dict[str, Any] = json.loads((tree / f"{model}.json").read_text())
    return figures | {"seconds": used.seconds}


def apply(package: Package, tree: Path, model: str) -> None:
    execute([str(TRAINER), "apply", model, "--build", package.build], tree)


def recorded(path: Path,
             measure: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """What `measure` returns, or returned in an earlier run."""
    if not path.exists():
        path.write_text(json.dumps(measure()))
    figures: dict[str, Any] = json.loads(path.read_text())
    return figures
