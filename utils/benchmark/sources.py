"""Unpacks the programs of the benchmark that come as source packages."""

import glob
import shutil
import subprocess
from pathlib import Path

# What Linux's decoder expects of a program that is not the kernel.
XZ_CONFIG = """\
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include "xz.h"
#define kmalloc(size, flags) malloc(size)
#define kfree free
#define vmalloc malloc
#define vfree free
#define memeq(a, b, size) (memcmp(a, b, size) == 0)
#define memzero(to, size) memset(to, 0, size)
#define min(a, b) ((a) < (b) ? (a) : (b))
#define min_t(type, a, b) min(a, b)
#define fallthrough
#define CRC32_POLY_LE 0xedb88320
#define get_le32(b) \\
  ((b)[0] | (b)[1] << 8 | (b)[2] << 16 | (uint32_t)(b)[3] << 24)
"""


def extract(tarball: str, tree: Path, *members: str) -> None:
    """Both take patterns. The tarball's top directory is left out."""
    tree.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-xf", glob.glob(tarball)[0], "-C", tree,
                    "--strip-components=1", "--wildcards",
                    "--no-wildcards-match-slash", *members], check=True)


def unpack(tree: Path, data: Path) -> None:
    if (tree / "unpacked").exists():
        return
    extract("/usr/src/binutils/binutils-*.tar.xz", tree,
            "*/zlib", "*/libiberty", "*/include")
    extract("/usr/src/linux-source-*.tar.xz", tree,
            "*/lib/xz", "*/include/linux/xz.h")
    shutil.copy(tree / "include/linux/xz.h", tree / "lib/xz")
    (tree / "lib/xz/xz_config.h").write_text(XZ_CONFIG)
    extract("/usr/src/ocaml-source-*.tar", tree)
    extract(f"{glob.escape(str(tree))}/ocaml_*.orig.tar.gz", tree / "ocaml")
    shutil.copy(data / "work.ml", tree)
    subprocess.run(
        "ocamlc work.ml -o work.byte && cd ocaml && ./configure && "
        "make -C runtime sak prims.c build_config.h caml/opnames.h "
        "caml/jumptbl.h caml/version.h",
        shell=True, cwd=tree, check=True, stdout=subprocess.DEVNULL)
    (tree / "unpacked").touch()
