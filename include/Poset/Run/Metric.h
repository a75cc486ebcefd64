//===- Metric.h - Read a number as its tool prints it -----------*- C++ -*-===//

#ifndef POSET_RUN_METRIC_H
#define POSET_RUN_METRIC_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/Regex.h"
#include <optional>

namespace poset {

/// The pattern that stands for the last number printed.
constexpr llvm::StringLiteral AnyNumber =
    "([-+]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][-+]?[0-9]+)?)";

/// \p Pattern is a POSIX extended regular expression, with Perl's \\d, \\s and
/// \\w.
llvm::Expected<llvm::Regex> compileMetricPattern(llvm::StringRef Pattern);

struct Metric {
  double Value = 0;
  /// The word after it, such as "ms" or "ns/op".
  std::string Unit;
  /// Whether the standard output has more to it than the metric and its label.
  bool HasOtherOutput = false;
};

/// Finds the metric in \p Output or else in \p Errors, and takes it out of the
/// former.
llvm::Expected<Metric> takeMetric(llvm::StringRef Pattern, std::string &Output,
                                  llvm::StringRef Errors);

/// How many of the unit \p To make one of \p From. Unset unless they are the
/// same, or are both of time.
std::optional<double> conversionFactor(llvm::StringRef From,
                                       llvm::StringRef To);

} // namespace poset

#endif // POSET_RUN_METRIC_H
