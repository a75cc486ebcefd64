"""The code that the built-in models learn from: Debian's source packages.

No project here is one that a benchmark reports.
"""

import glob
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .measure import output_of
from .targets import flags_for


@dataclass(frozen=True)
class Project:
    # Patterns of files, and their flags. Both are relative to its directory.
    files: str
    flags: str = ""
    # A shell command that stands in for its configure script.
    prepare: str = "true"


DRIVER_HEADERS = " ".join("-I" + path for path in (
    "include", "include/arch/aarch32", "include/lib/el3_runtime/aarch32",
    "include/lib/libfdt", "include/plat/common", "plat/qemu/qemu/include",
    "drivers/imx/uart", "drivers/imx/timer", "drivers/imx/usdhc",
    "include/drivers/nxp/i2c", "include/drivers/nxp/gpio",
    "include/drivers/nxp/tzc", "include/lib/libc", "include/lib/libc/aarch32"))
CORPUS = {
    # Device code: drivers that read and set registers.
    "arm-trusted-firmware": Project(
        "drivers/*/*.c drivers/*/*/*.c drivers/*/*/*/*.c lib/libfdt/fdt_r*.c",
        f"{DRIVER_HEADERS} -nostdinc -ffreestanding -DLOG_LEVEL=20 "
        "-DARM_ARCH_MAJOR=7 -DARM_ARCH_MINOR=0 -DENABLE_ASSERTIONS=0 "
        "-DPLAT_LOG_LEVEL_ASSERT=0 -DIMAGE_BL2 -U__aarch64__"),
    "lwip": Project(
        "src/core/*.c src/core/ipv4/*.c src/apps/mqtt/*.c "
        "src/apps/tftp/*.c src/apps/sntp/*.c src/netif/ethernet.c",
        "-Isrc/include -I. -DLWIP_NOASSERT -DNO_SYS -DLWIP_NETCONN=0 "
        "-DLWIP_SOCKET=0 -DLWIP_DHCP -DLWIP_DNS -DLWIP_IGMP -DLWIP_RAW",
        "mkdir -p arch && touch lwipopts.h arch/cc.h"),
    "mbedtls": Project(
        "library/a[es]*.c library/c[ach]*.c library/d*.c library/ec[dj]*.c "
        "library/[ghmo]*.c library/p[aekl]*.c library/sha*.c "
        "library/x509.c library/x509_c[rs]l.c library/x509write*.c",
        "-Iinclude", "sed -Ei '/define MBEDTLS_(HAVE_ASM|PADLOCK|AESNI)/d' "
        "include/mbedtls/config.h"),
    "nanopb": Project("pb_*.c"),
    "libmodbus": Project("src/*.c", "-I. -D_GNU_SOURCE",
                         "touch config.h && sed 's/@[A-Z_]*@/3/' "
                         "src/modbus-version.h.in >modbus-version.h"),
    "bluez": Project("src/shared/a[dt]*.c src/shared/gatt-[cds]*.c "
                     "src/shared/[hqru]*.c src/shared/[bem][acg]*.c "
                     "lib/bluetooth.c lib/hci.c lib/sdp.c lib/uuid.c",
                     "-I. -Ilib -D_GNU_SOURCE"),
    "opus": Project("celt/ent*.c celt/[klm]*.c celt/pitch.c celt/vq.c",
                    "-Iinclude -Icelt -DOPUS_BUILD -DFIXED_POINT "
                    "-DVAR_ARRAYS"),
    "libyaml": Project("src/[adlprw]*.c", "-Iinclude -DYAML_VERSION_STRING=0 "
                       "-DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=0 "
                       "-DYAML_VERSION_PATCH=0 -DNDEBUG"),
    "expat": Project("expat/lib/xmlrole.c expat/lib/xmltok.c",
                     "-Iexpat/lib -I. -DXML_DTD -DBYTEORDER=1234",
                     "touch expat_config.h"),
    "libpng1.6": Project(
        "png.c png[egms]*.c pngr[iu]*.c pngtrans.c pngw[itu]*.c",
        "-DPNG_ARM_NEON_OPT=0",
        "cp scripts/pnglibconf.h.prebuilt pnglibconf.h"),
    "speex": Project(
        "libspeex/[bcflqv]*.c", "-Iinclude -DEXPORT= -DFIXED_POINT",
        "sed 's/@SIZE/int@/; s/@USIZE/uint@/; s/@\\([0-9]*\\)@/\\1_t/; "
        "s/@INCLUDE_STDINT@/#include <stdint.h>/' "
        "include/speex/speex_config_types.h.in "
        ">include/speex/speex_config_types.h"),
    "bzip2": Project("blocksort.c huffman.c bzlib.c"),
    "tinyxml2": Project("tinyxml2.cpp"),
    "box2d": Project("src/collision/*.cpp src/dynamics/b2_[bcdfi]*.cpp",
                     "-Iinclude -Isrc -DNDEBUG"),
    "leveldb": Project("table/[bfm]*.cc db/log_??????.cc db/dbformat.cc "
                       "db/memtable.cc db/version_edit.cc util/c[ao]*[eg].cc",
                       "-I. -Iinclude -DLEVELDB_PLATFORM_POSIX -DNDEBUG"),
    "yaml-cpp": Project("src/emitter*.cpp src/stream.cpp src/scanner.cpp "
                        "src/node_data.cpp src/nodebuilder.cpp",
                        "-Iinclude -DNDEBUG"),
    "libjsoncpp": Project("src/lib_json/json_value.cpp",
                          "-Iinclude -DJSON_USE_EXCEPTION=0 -DNDEBUG"),
    "re2": Project("re2/simplify.cc re2/bitstate.cc re2/compile.cc",
                   "-I. -DNDEBUG"),
}


def fetch(tree: Path, projects: dict[str, Project]) -> None:
    """Gets each project from where this machine gets Debian's packages."""
    missing = [name for name in projects if not (tree / name).exists()]
    if not missing:
        return
    apt = tree / "apt"
    (apt / "lists" / "partial").mkdir(parents=True, exist_ok=True)
    (apt / "sources.list").write_text(output_of(
        "apt-get", "indextargets", "--format",
        "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)",
        "Label: Debian", "Identifier: Packages"))
    get = ["apt-get", "-qq", f"-oDir::Etc::SourceList={apt}/sources.list",
           "-oDir::Etc::SourceParts=-", f"-oDir::State::Lists={apt}/lists",
           f"-oDir::Cache={apt}"]
    subprocess.run([*get, "update"], check=True)
    for name in missing:
        subprocess.run([*get, "source", "--only-source", name], cwd=apt,
                       check=True, stdout=subprocess.DEVNULL)
        unpacked = next(apt.glob(f"{name}-*/"))
        subprocess.run(projects[name].prepare, shell=True, cwd=unpacked,
                       check=True)
        unpacked.rename(tree / name)


def capture(tree: Path, projects: dict[str, Project], target: str,
            level: str) -> list[str]:
    """The unoptimised IR of each file that has code for `target`."""
    directory = tree / f"{target}{level}"
    directory.mkdir(exist_ok=True)

    def emit(name: str, source: str) -> None:
        module = directory / f"{name}-{source.replace('/', '-')}.bc"
        # A driver may need its board's headers, or Arm's own instructions.
        steps = [[*flags_for(target, source), *projects[name].flags.split(),
                  level, "-emit-llvm", "-Xclang", "-disable-llvm-passes",
                  source, "-o", f"{module}.new"],
                 [*flags_for(target), "-O0", "-xir", f"{module}.new", "-o",
                  f"{module}.o"]]
        if not module.exists() and all(
                subprocess.run(["clang-19", "-c", *step], cwd=tree / name,
                               stderr=subprocess.DEVNULL).returncode == 0
                for step in steps
        ) and " T " in output_of("llvm-nm-19", f"{module}.o"):
            Path(f"{module}.new").rename(module)

    if not (directory / "captured").exists():
        files = [(name, source) for name, project in projects.items()
                 for pattern in project.files.split()
                 for source in glob.glob(pattern, root_dir=tree / name)]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(emit, *zip(*files)))
        (directory / "captured").touch()
    return sorted(str(path.relative_to(tree))
                  for path in directory.glob("*.bc"))
