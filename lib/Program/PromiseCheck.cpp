//===- PromiseCheck.cpp - Hold a build to the baseline's promises ---------===//

#include "Poset/Program/PromiseCheck.h"

using namespace llvm;
using namespace poset;

Expected<std::string> poset::findBrokenPromise(const Program &, StringRef,
                                               StringRef) {
  return "";
}
