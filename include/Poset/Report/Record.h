//===- Record.h - All that is known of a model ------------------*- C++ -*-===//

#ifndef POSET_REPORT_RECORD_H
#define POSET_REPORT_RECORD_H

#include "Poset/Model/Model.h"
#include "Poset/Report/Document.h"
#include "Poset/Store/TrialStore.h"
#include "Poset/Trial/Evidence.h"

namespace poset {

struct Record {
  std::string Path;
  Model Trained;
  /// What training saw, or else why that is not known.
  std::optional<Evidence> Seen = std::nullopt;
  std::string WhyUnseen = {};
  /// The clang flags that apply the model, if it can be applied.
  std::vector<std::string> Flags = {};
};

/// Reads what the store at \p StorePath has on \p M. Fails if it has nothing.
llvm::Expected<Evidence> readEvidence(const Model &M,
                                      llvm::StringRef StorePath);

/// The report on one model.
Document explainModel(const Record &R);

/// A row for each model, and the geometric mean of those that compare.
Document summarizeSuite(llvm::ArrayRef<Record> Records);

/// Each sign of trouble in the verdict's samples, with its remedy.
std::vector<std::string> diagnoseNoise(const Evidence &Seen, const Verdict &V);

/// The two files that `fit` reads.
struct ExportedTrials {
  std::string Table, Names;
};

ExportedTrials exportTrials(const TrialStore::Study &Study);

} // namespace poset

#endif // POSET_REPORT_RECORD_H
