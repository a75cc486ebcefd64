//===- Thesis.h - The experiments of the thesis -----------------*- C++ -*-===//

#ifndef POSET_RESEARCH_THESIS_H
#define POSET_RESEARCH_THESIS_H

#include "Poset/Train/Findings.h"
#include "Poset/Trial/Results.h"

namespace poset {

/// A SearchMethod that samples, fits, minimises and compares.
llvm::Error followThesis(const TrainOptions &Options, Toolchain &Tools,
                         Baseline &Base, SearchLoop &Loop, Findings &Found);

/// Builds with each two of the passes that TrainOptions::Thesis asks for, and
/// no others, in both orders. All pairs with the same Second are together.
llvm::Expected<std::vector<PairSwap>> swapPairs(const TrainOptions &Options,
                                                TrainObserver &Observer);

} // namespace poset

#endif // POSET_RESEARCH_THESIS_H
