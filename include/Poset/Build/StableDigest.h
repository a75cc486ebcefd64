//===- StableDigest.h - Know an object wherever and whenever it is built -*- C++
//-*-===//

#ifndef POSET_BUILD_STABLEDIGEST_H
#define POSET_BUILD_STABLEDIGEST_H

#include "llvm/Support/Error.h"

namespace poset {

struct StableDigest {
  std::string Digest;
  /// Whether the file has a date, a time of day or the path of a source.
  bool HasVaryingText = false;
};

/// A hash of the file at \p Path. That of an object leaves out its debug
/// information, and what __DATE__, __TIME__ and __FILE__ put in it.
llvm::Expected<StableDigest> takeStableDigest(llvm::StringRef Path);

} // namespace poset

#endif // POSET_BUILD_STABLEDIGEST_H
