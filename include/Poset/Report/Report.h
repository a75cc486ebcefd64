//===- Report.h - A result, for people and for scripts ----------*- C++ -*-===//

#ifndef POSET_REPORT_REPORT_H
#define POSET_REPORT_REPORT_H

#include "Poset/Train/Train.h"

namespace poset {

/// \p Text with the control characters that a terminal would obey made visible.
std::string printable(llvm::StringRef Text);

/// The verdict of \p M in a line or two.
void printVerdict(const Model &M, llvm::raw_ostream &OS);

/// How many trials there were, and what became of them.
void printTrials(const TrainResult &Result, llvm::raw_ostream &OS);

/// The verdict, provenance, difference from the baseline and strongest terms.
void printSummary(const Model &M, llvm::raw_ostream &OS);

/// What --export-json writes.
llvm::json::Value exportResult(const TrainResult &Result);

} // namespace poset

#endif // POSET_REPORT_REPORT_H
