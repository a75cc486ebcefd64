"""Trains the built-in models for size on code that is in no benchmark."""

import argparse
import glob
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .corpus import ROOT
from .measure import TRAINER
from .sources import extract
from .targets import TARGETS, flags_for

GOOGLETEST = "/usr/src/googletest"
# For each project, patterns of files, and their flags.
CORPUS = {
    "bluez": ("bluez/lib/uuid.c bluez/src/shared/att.c "
              "bluez/src/shared/ecc.c bluez/src/shared/gatt-db.c "
              "bluez/src/shared/hfp.c bluez/src/shared/ringbuf.c",
              "-Ibluez -Ibluez/lib -D_GNU_SOURCE"),
    "dtc": ("scripts/dtc/checks.c scripts/dtc/flattree.c "
            "scripts/dtc/livetree.c scripts/dtc/util.c "
            "scripts/dtc/libfdt/fdt_r[ow].c", "-Iscripts/dtc/libfdt"),
    "kconfig": ("scripts/kconfig/expr.c scripts/kconfig/symbol.c", ""),
    "scripts": ("scripts/asn1_compiler.c scripts/unifdef.c", "-Iinclude"),
    "tools": ("tools/lib/rbtree.c tools/lib/list_sort.c", "-Itools/include"),
    "googletest": (f"{GOOGLETEST}/googletest/src/gtest-filepath.cc "
                   f"{GOOGLETEST}/googletest/src/gtest-typed-test.cc",
                   f"-I{GOOGLETEST}/googletest"),
    "tinyobjloader": ("loader.cpp", ""),
    "libraries": (" ".join(f"{glob.escape(str(ROOT))}/data/builtin/{name}"
                           for name in ("[it]*.c", "*.cpp")), "-DNDEBUG"),
    "ubertooth": ("ubertooth/common/lpcusb/target/usbhw_lpc.c "
                  "ubertooth/bluetooth_rxtx/bluetooth_le.c "
                  "ubertooth/bluetooth_rxtx/cc2400_rangetest.c "
                  "ubertooth/bluetooth_rxtx/ubertooth_dma.c "
                  "ubertooth/bluetooth_rxtx/ego.c",
                  "-Iubertooth/common -Iubertooth/common/lpcusb/target "
                  "-I/usr/include/ubertooth -DLPC17xx -DUBERTOOTH_ONE "
                  "-DTX_ENABLE"),
    "uclibc": ("uclibc/libm/k_rem_pio2.c uclibc/libm/e_pow.c "
               "uclibc/libm/e_jn.c uclibc/libcrypt/des.c "
               "uclibc/libcrypt/md5.c uclibc/libcrypt/sha512.c",
               "-Dattribute_hidden= -D_GNU_SOURCE"),
}


def unpack(tree: Path) -> None:
    if (tree / "unpacked").exists():
        return
    extract("/usr/src/bluez.tar.*", tree / "bluez", "*/lib", "*/src")
    extract("/usr/src/linux-source-*.tar.xz", tree, "*/scripts", "*/tools/lib",
            "*/tools/include", "*/include/linux/asn1*.h")
    extract("/usr/src/ubertooth-firmware-source.tar.*", tree / "ubertooth")
    extract("/usr/src/uClibc-*.tar.*", tree / "uclibc", "*/libm", "*/libcrypt")
    (tree / "loader.cpp").write_text(
        "#define TINYOBJLOADER_IMPLEMENTATION\n#include <tiny_obj_loader.h>\n")
    (tree / "unpacked").touch()


def capture(tree: Path, target: str) -> list[str]:
    """The unoptimised IR of each file that compiles for `target`."""
    (tree / target).mkdir(exist_ok=True)

    def emit(project: str, source: str) -> str:
        module = f"{target}/{project}-{Path(source).stem}.bc"
        if not (tree / module).exists() and subprocess.run(
                ["clang-19", *flags_for(target, source),
                 *CORPUS[project][1].split(), "-emit-llvm", "-Xclang",
                 "-disable-llvm-passes", "-c", source, "-o", module],
                cwd=tree, stderr=subprocess.DEVNULL).returncode:
            print(f"left out, since it does not compile: {source}")
            return ""
        return module

    files = [(project, source) for project, (patterns, _) in CORPUS.items()
             for pattern in patterns.split()
             for source in sorted(glob.glob(pattern, root_dir=tree))]
    with ThreadPoolExecutor() as pool:
        return list(filter(None, pool.map(emit, *zip(*files))))


def main() -> None:
    parser = argparse.ArgumentParser(
        "utils/train-builtin size", description=__doc__,
        epilog="Other options, such as --launcher, go to the trainer.")
    parser.add_argument("--targets", nargs="+", choices=TARGETS,
                        default=list(TARGETS))
    parser.add_argument("--trials", type=int, default=96)
    arguments, options = parser.parse_known_args()
    tree = ROOT / "build" / "builtin" / "size"
    unpack(tree)
    for target in arguments.targets:
        model = f"size-{target}.poset"
        subprocess.run(
            [TRAINER, *capture(tree, target), "--strategy=rules", "--no-prior",
             "--no-explain", "--round-size=8", f"--trials={arguments.trials}",
             # A frame pointer is for the user to choose.
             "--exclude-pass=frame-pointer",
             # Code that sets a device's registers needs this pass, and is a
             # small part of the corpus.
             "--exclude-pass=disable-constant-hoisting,skip-constant-hoisting,"
             "consthoist-min-num-to-rebase", "-o", model, *options,
             "--", "-c", *flags_for(target)], cwd=tree, check=True)
        (ROOT / "data" / "models" / model).write_bytes(
            (tree / model).read_bytes())


main()
