"""The targets of the built-in models, and how to compile for each."""

# Only objects are made, so one C library's headers serve all 32-bit targets.
ARMEL, ARM64 = "arm-linux-gnueabi", "aarch64-linux-gnu"
EMBEDDED = "-fno-exceptions -fomit-frame-pointer -ffunction-sections"
TARGETS = {
    "x86_64": ("--target=x86_64-linux-gnu", ""),
    "aarch64": ("--target=aarch64-linux-gnu", ARM64),
    "thumb1": (f"--target=arm-none-eabi -mcpu=cortex-m0 {EMBEDDED}", ARMEL),
    "thumb2": (f"--target=arm-none-eabi -mcpu=cortex-m3 {EMBEDDED}", ARMEL),
    "rv32": (f"--target=riscv32-unknown-elf -march=rv32imac {EMBEDDED}",
             ARMEL),
    "wasm32": ("--target=wasm32 -fno-exceptions", ARMEL),
}


def flags_for(target: str, source: str = "") -> list[str]:
    """With a `source`, they also find the headers that it needs."""
    flags, libc = TARGETS[target]
    if not libc or not source:
        return ["-Oz", "-w", *flags.split()]
    root = f"/usr/{libc}/include"
    cxx = [f"{root}/c++/12", f"{root}/c++/12/{libc}"]
    headers = [*(cxx if not source.endswith(".c") else []), root]
    return ["-Oz", "-w", *flags.split(), "-nostdlibinc", "-idirafter",
            "/usr/include", *(f"-isystem{path}" for path in headers)]
