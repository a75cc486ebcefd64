//===- Outcome.h - A result in a few lines, or as JSON ----------*- C++ -*-===//

#ifndef POSET_REPORT_OUTCOME_H
#define POSET_REPORT_OUTCOME_H

#include "Poset/Trial/Results.h"

namespace poset {

/// Names the levers of \p M that the plugin does not apply, if it has any.
std::optional<std::string> describeLeftOut(const Model &M);

/// The verdict of \p M and its caveats, not yet made printable.
std::vector<std::string> verdictLines(const Model &M);

/// Each region and the stack, if the program is firmware.
std::vector<std::string> memoryLines(const MemoryUse &Memory);
/// What prebuilt libraries cost in \p Built, if that is much.
std::vector<std::string> libraryLines(const Footprint &Built);

/// What each switch gives, how far the verdict holds, and how \p M compares
/// with the user's own builds.
std::vector<std::string> comparisonLines(const Model &M, const Evidence &Seen);

/// Those three, and the switches worth a try.
std::vector<std::string> evidenceLines(const Model &M, const Evidence &Seen);

/// How many trials there were, and what became of them.
std::string trialsLine(const Evidence &Seen);

/// The command that builds with the model at \p Path.
std::string buildCommand(const Model &M, llvm::StringRef Path,
                         llvm::StringRef Tool = "llvm-poset-train");

/// What check found of \p M, not yet made printable.
std::vector<std::string> checkLines(const Model &M, const CheckResult &Result);

/// The same in Markdown, for the model at \p Path.
std::string checkSummary(const Model &M, llvm::StringRef Path,
                         const CheckResult &Result);

/// What a retraining changed, not yet made printable.
std::vector<std::string> differenceLines(const Model &Old, const Model &New);

/// What --export-json writes.
llvm::json::Value exportResult(const TrainResult &Result);
llvm::json::Value exportResult(const CheckResult &Result);

} // namespace poset

#endif // POSET_REPORT_OUTCOME_H
