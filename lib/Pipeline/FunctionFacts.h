//===- FunctionFacts.h - See what is true of a function ---------*- C++ -*-===//

#ifndef POSET_LIB_PIPELINE_FUNCTIONFACTS_H
#define POSET_LIB_PIPELINE_FUNCTIONFACTS_H

#include "Poset/Spectrum/Rules.h"

namespace llvm {
class Function;
class ProfileSummaryInfo;
} // namespace llvm

namespace poset {

/// It asks no analysis manager, so later passes find none changed.
FactSet factsOf(llvm::Function &F, llvm::ProfileSummaryInfo &Profile);

} // namespace poset

#endif // POSET_LIB_PIPELINE_FUNCTIONFACTS_H
