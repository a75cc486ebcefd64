//===- Thesis.h - The results of the thesis's experiments -------*- C++ -*-===//

#ifndef POSET_REPORT_THESIS_H
#define POSET_REPORT_THESIS_H

#include "Poset/Report/Document.h"
#include "Poset/Trial/Results.h"

namespace poset {

/// These are not yet made printable.
std::vector<std::string> fitLines(size_t Samples, size_t Terms,
                                  std::optional<double> RSquared,
                                  llvm::ArrayRef<std::string> Minimizer);
std::vector<std::string> thesisLines(const ThesisFigures &Figures,
                                     const Model &M);

Document describeSwaps(llvm::ArrayRef<PairSwap> Swaps);
llvm::json::Value exportSwaps(llvm::ArrayRef<PairSwap> Swaps);

} // namespace poset

#endif // POSET_REPORT_THESIS_H
