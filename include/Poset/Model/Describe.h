//===- Describe.h - Edits and terms in plain words --------------*- C++ -*-===//

#ifndef POSET_MODEL_DESCRIBE_H
#define POSET_MODEL_DESCRIBE_H

#include "Poset/Model/Plan.h"
#include "Poset/Order/Difference.h"

namespace poset {

/// A string as it is, a list with spaces between, and anything else as JSON.
std::string plainText(const llvm::json::Value &Value);

/// Such as "1 trial" or "2 trials".
std::string counted(uint64_t Count, llvm::StringRef Noun);

/// Such as "drop gvn.1" or "set unroll-count=4".
std::string describe(const Vocabulary &Vocab, const PointEdit &Edit);

/// Such as "dropping gvn.1 and dse.1 before adce.1".
std::string describe(const Vocabulary &Vocab, llvm::ArrayRef<Atom> Atoms);

/// Whether one description serves all the overrides of \p P.
bool overridesAgree(const Phase &P);

/// Each parameter that \p X sets, as "name=value".
std::vector<std::string> describeSettings(const Vocabulary &Vocab,
                                          const Point &X);

} // namespace poset

#endif // POSET_MODEL_DESCRIBE_H
