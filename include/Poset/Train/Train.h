//===- Train.h - From sources to a verified model ---------------*- C++ -*-===//

#ifndef POSET_TRAIN_TRAIN_H
#define POSET_TRAIN_TRAIN_H

#include "Poset/Train/Options.h"
#include "Poset/Trial/Results.h"

namespace poset {

/// \p OnVerdict gets the result as soon as its model is final, so that nothing
/// that happens while it is being explained can lose it.
llvm::Expected<TrainResult>
train(TrainOptions Options, TrainObserver &Observer,
      llvm::function_ref<llvm::Error(const TrainResult &)> OnVerdict);

/// Measures the model \p M, which is at \p Path, against today's baseline.
llvm::Expected<CheckResult> check(const Model &M, llvm::StringRef Path,
                                  TrainOptions Options,
                                  TrainObserver &Observer);

/// Fails if the file at \p Path is neither empty nor a model, of any version.
llvm::Expected<Incumbent> readIncumbent(llvm::StringRef Path);

/// Writes the model \p Text to \p Path. What is there is first copied to a new
/// file, none of \p Outputs, unless it is the same, is \p Expendable or only
/// keeps the baseline. Returns the path of that copy, if any.
llvm::Expected<std::string> installModel(llvm::StringRef Path,
                                         llvm::StringRef Text,
                                         llvm::ArrayRef<std::string> Outputs,
                                         llvm::StringRef Expendable = "");

/// Fails if one of \p Outputs is another, is one of \p Inputs or cannot be
/// written.
llvm::Error checkOutputs(llvm::ArrayRef<std::string> Outputs,
                         llvm::ArrayRef<std::string> Inputs);

/// Fails if one of \p Outputs, which are to be neither, is now a model or a
/// trial store.
llvm::Error checkHoldNoResults(llvm::ArrayRef<std::string> Outputs);

} // namespace poset

#endif // POSET_TRAIN_TRAIN_H
