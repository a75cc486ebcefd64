# lit defines `config` and `lit_config` when it loads this file.
import ctypes
import glob
import os
import platform
import shlex
import shutil
import struct
import subprocess
import sys

import lit.formats

suite = config  # noqa: F821
suite.name = "llvm-poset"
suite.test_format = lit.formats.ShTest(execute_external=True)
suite.suffixes = [".test"]
suite.test_source_root = os.path.dirname(__file__)
suite.test_exec_root = os.path.join(suite.poset_build, "test")
suite.environment["PATH"] = os.pathsep.join(
    [os.path.join(suite.poset_build, "bin"), suite.llvm_tools,
     os.path.join(suite.llvm_tools, os.pardir, "libexec", "llvm"),
     os.path.join(suite.test_source_root, "Inputs", "bin"),
     os.environ["PATH"]])


def can_trace():
    """Whether a process may watch its child, as the trainer does linkers."""
    ask = "import ctypes; exit(ctypes.CDLL(None).ptrace(0, 0, 0, 0))"
    return subprocess.run([sys.executable, "-c", ask]).returncode == 0


def can_sample():
    """Whether perf_event_open gives the software clock in user space."""
    call = {"x86_64": 298, "aarch64": 241, "riscv64": 241}.get(
        platform.machine())
    software, disabled, user_only = 1, 1, 0b11 << 5
    attributes = struct.pack("II32xQ16x", software, 64, disabled | user_only)
    event = call and ctypes.CDLL(None).syscall(call, attributes, 0, -1, -1, 0)
    if not event or event < 0:
        return False
    os.close(event)
    return True


def can_link(*flags):
    command = [os.path.join(suite.llvm_tools, "clang"), "-xc", "-", "-o",
               os.devnull, *flags]
    return subprocess.run(command, input=b"#include <stdio.h>\nint main() {}",
                          stderr=subprocess.DEVNULL).returncode == 0


if can_link("--target=aarch64-linux-gnu", "-fuse-ld=lld", "-static"):
    suite.available_features.add("aarch64-libc")
if can_link("--target=wasm32-wasi"):
    suite.available_features.add("wasi")
if os.path.exists("/usr/include/benchmark/benchmark.h"):
    suite.available_features.add("google-benchmark")
with open("/proc/cpuinfo") as processor:
    if "avx2" in processor.read().split():
        suite.available_features.add("avx2")
if b"Opciones:" in subprocess.run(
        ["ld", "--help"], stdout=subprocess.PIPE,
        env={"PATH": os.defpath, "LANG": "C.UTF-8", "LANGUAGE": "es"}).stdout:
    suite.available_features.add("spanish-ld")
if can_trace():
    suite.available_features.add("ptrace")
if can_sample():
    suite.available_features.add("perf-events")
if shutil.which("csmith") and os.path.isdir("/usr/include/csmith"):
    suite.available_features.add("csmith")
for program in ("chromium", "gcc-12", "qemu-aarch64", "qemu-arm",
                "qemu-riscv64", "qemu-system-arm", "qemu-x86_64", "slurmd",
                "sshd", "arm-none-eabi-gcc", "qemu-system-riscv32",
                "riscv64-unknown-elf-gcc", "ld.gold"):
    if shutil.which(program):
        suite.available_features.add(program)
if subprocess.run(["unshare", "--net", "--mount", "true"],
                  stderr=subprocess.DEVNULL).returncode == 0:
    suite.available_features.add("root")
else:
    lit_config.note(  # noqa: F821
        "skipping the tests with Slurm and sshd: their namespaces need root")
suite.available_features.add(platform.machine())
suite.available_features.add(f"llvm-{suite.llvm_major}")
suite.available_features.add(f"llvm-{suite.llvm_version}")
other_llvms = [os.path.dirname(opt)
               for opt in glob.glob("/usr/lib/llvm-*/bin/opt")
               if os.path.exists(opt[:-3] + "clang")
               and f"llvm-{suite.llvm_major}" not in opt]
if other_llvms:
    suite.available_features.add("other-llvm")

root = os.path.dirname(suite.test_source_root)
inputs = shlex.quote(os.path.join(suite.test_source_root, "Inputs"))
python = shlex.quote(sys.executable)
suite.substitutions += [
    # Enters an empty directory that has the test's own files in it.
    ("%enter", "rm -rf %t && mkdir -p %t && "
     "{ ! grep -q '^#---' %s || split-file %s %t; } && cd %t"),
    ("%baseline", f"llvm-poset-train {inputs}/sums.c --trials=0"),
    ("%build", shlex.quote(suite.poset_build)),
    ("%choices", "-I" + shlex.quote(os.path.join(root, "include"))),
    ("%edit", f"{python} {inputs}/edit_model.py"),
    ("%examples", shlex.quote(os.path.join(root, "data", "examples"))),
    ("%expect", f"{python} {inputs}/expect.py"),
    ("%fails", f"{inputs}/fails.sh"),
    ("%inputs", inputs),
    ("%lever", f"{inputs}/lever.sh"),
    ("%legacy", "-enable-new-pm=0" if suite.llvm_major == 16
     else "-bugpoint-enable-legacy-pm"),
    ("%llvm_major", str(suite.llvm_major)),
    ("%other_llvms", " ".join(other_llvms)),
    ("%plugin", shlex.quote(
        os.path.join(suite.poset_build, "lib", "LLVMPoset.so"))),
    ("%python", python),
    ("%root", shlex.quote(root)),
]
