//===- Delta.h - A text, as its difference from another ---------*- C++ -*-===//

#ifndef POSET_LIB_STORE_DELTA_H
#define POSET_LIB_STORE_DELTA_H

#include "llvm/Support/Error.h"

namespace poset {

/// Compresses \p Text, at little cost for all that \p Base has too.
llvm::Expected<std::string> encodeDelta(llvm::StringRef Text,
                                        llvm::StringRef Base);
llvm::Expected<std::string> decodeDelta(llvm::StringRef Delta,
                                        llvm::StringRef Base);

} // namespace poset

#endif // POSET_LIB_STORE_DELTA_H
