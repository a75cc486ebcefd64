//===- Lld.h - Call lld as a library in each version ------------*- C++ -*-===//

#ifndef POSET_COMPAT_LLD_H
#define POSET_COMPAT_LLD_H

#include "lld/Common/CommonLinkerContext.h"
#include "lld/Common/Driver.h"

SINCE(19, LLD_HAS_DRIVER(elf) LLD_HAS_DRIVER(wasm))

namespace poset::compat {

/// The first of \p Arguments is "ld.lld" or "wasm-ld". Returns whether it
/// links.
inline bool runLld(llvm::ArrayRef<const char *> Arguments,
                   llvm::raw_ostream &OS) {
#if LLVM_VERSION_MAJOR >= 19
  return !lld::lldMain(
              Arguments, OS, OS,
              {{lld::Gnu, &lld::elf::link}, {lld::Wasm, &lld::wasm::link}})
              .retCode;
#else
  bool IsWasm = llvm::StringRef(Arguments.front()) == "wasm-ld";
  bool Linked = (IsWasm ? lld::wasm::link : lld::elf::link)(
      Arguments, OS, OS, /*exitEarly=*/false, /*disableOutput=*/false);
  // Otherwise the next link would still have these symbols.
  lld::CommonLinkerContext::destroy();
  return Linked;
#endif
}

} // namespace poset::compat

#endif // POSET_COMPAT_LLD_H
