//===- Fingerprint.h - All that stored trials depend on ---------*- C++ -*-===//

#ifndef POSET_STORE_FINGERPRINT_H
#define POSET_STORE_FINGERPRINT_H

#include "Poset/Support/Files.h"

namespace poset {

/// The text whose hash is a study's key, with a gap for the vocabulary. A study
/// from a release with fewer levers is found by filling in its own.
struct Fingerprint {
  std::string Before, After;

  /// \p Variant tells apart the studies of one training.
  std::string key(llvm::StringRef Vocabulary, llvm::StringRef Variant) const {
    std::string Key = digest(Before + Vocabulary.str() + After);
    return Variant.empty() ? Key : digest(Key + Variant.str());
  }
};

} // namespace poset

#endif // POSET_STORE_FINGERPRINT_H
