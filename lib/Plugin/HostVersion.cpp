//===- HostVersion.cpp - Is this the right LLVM? --------------------------===//

#include "HostVersion.h"
#include <cstdio>
#include <dlfcn.h>
#include <string>

/// The library in which the process finds \p Symbol first.
static const void *homeOf(const char *Symbol) {
  Dl_info Info{};
  dladdr(dlsym(RTLD_DEFAULT, Symbol), &Info);
  return Info.dli_fbase;
}

/// Zero if it is too old to say: the function then found is that of the libLLVM
/// that came with the plugin.
static unsigned hostMajorVersion() {
  unsigned Major = 0;
  if (homeOf("LLVMGetVersion") == homeOf("LLVMContextCreate"))
    reinterpret_cast<void (*)(unsigned *, unsigned *, unsigned *)>(
        dlsym(RTLD_DEFAULT, "LLVMGetVersion"))(&Major, nullptr, nullptr);
  return Major;
}

bool poset::hostMatches() { return hostMajorVersion() == LLVM_VERSION_MAJOR; }

/// This cannot wait for the entry point, since a host refuses the plugin's
/// options before it gets there.
[[gnu::constructor(101)]] static void reportMismatch() {
  if (unsigned Major = hostMajorVersion(); Major != LLVM_VERSION_MAJOR)
    std::fprintf(stderr,
                 "llvm-poset: error: this plugin is for LLVM %d, but was "
                 "loaded into LLVM %s; use clang-%d, or build llvm-poset for "
                 "that version\n",
                 LLVM_VERSION_MAJOR,
                 Major ? std::to_string(Major).c_str() : "15 or older",
                 LLVM_VERSION_MAJOR);
}
