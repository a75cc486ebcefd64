//===- Figures.h - Figures and names ----------------------------*- C++ -*-===//

#ifndef POSET_LIB_REPORT_FIGURES_H
#define POSET_LIB_REPORT_FIGURES_H

#include "Poset/Model/Model.h"
#include "Poset/Statistics/Estimate.h"

namespace poset {

/// Such as "12.50 ms" or "4096 bytes".
std::string quantity(double Value, llvm::StringRef Objective);

/// A fraction with its sign, such as "-1.25%".
std::string percent(double Change);

/// Such as "-2.00% to -0.50%", or "exact".
std::string percentRange(const Estimate &Change);

/// From a ratio to the change that it is.
inline Estimate asChange(const Estimate &Ratio) {
  return {Ratio.Value - 1, Ratio.Low - 1, Ratio.High - 1};
}

/// Converts between a ratio of the objective's figures and one of costs, which
/// differ if the former are maximised.
Estimate flipIfMaximized(const Estimate &Ratio, const Verdict &V);

/// Such as "1.124x as fast as clang -O3" or "9.5% smaller than clang -Oz".
std::string comparison(double Ratio, const Model &M);

/// Such as "clang -O3".
std::string baselineName(const Model &M);

/// \p Symbol demangled. A long name loses its scope and parameters.
std::string functionName(llvm::StringRef Symbol);

/// \p Message, with a short source name for each C++ symbol that it quotes.
std::string withSourceNames(llvm::StringRef Message);

/// As many of \p Names as fit in \p Width columns, and how many more there are.
std::string listSome(llvm::ArrayRef<std::string> Names, size_t Width = 60);

/// What a change in cost is a change in, such as "size".
std::string costName(const Model &M);

} // namespace poset

#endif // POSET_LIB_REPORT_FIGURES_H
