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

/// Measures \p Checked against the user's own build of today, with a new
/// profile if \p RefreshesProfile.
llvm::Expected<CheckResult> check(const Configuration &Checked,
                                  bool RefreshesProfile, TrainOptions Options,
                                  TrainObserver &Observer);

/// Fails if the file at \p Path is neither empty nor a model, of any version.
llvm::Expected<Incumbent> readIncumbent(llvm::StringRef Path);

/// Writes \p New to \p Path. What is there is first copied to new files, none
/// of \p Outputs, unless it is the same or only keeps the baseline. Nor is \p
/// Expendable, unless its profile would be lost. Returns the path of that copy,
/// if any.
llvm::Expected<std::string>
installModel(llvm::StringRef Path, const ConfigurationFiles &New,
             llvm::ArrayRef<std::string> Outputs,
             const ConfigurationFiles &Expendable = {});

/// Fails if one of \p Outputs is another, is one of \p Inputs or cannot be
/// written.
llvm::Error checkOutputs(llvm::ArrayRef<std::string> Outputs,
                         llvm::ArrayRef<std::string> Inputs);

/// Fails if one of \p Outputs, which are to be neither, is now a model or a
/// trial store.
llvm::Error checkHoldNoResults(llvm::ArrayRef<std::string> Outputs);

} // namespace poset

#endif // POSET_TRAIN_TRAIN_H
