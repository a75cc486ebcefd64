//===- ModelSource.h - Find the model and report trouble --------*- C++ -*-===//

#ifndef POSET_LIB_PLUGIN_MODELSOURCE_H
#define POSET_LIB_PLUGIN_MODELSOURCE_H

#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/IR/DiagnosticInfo.h"

namespace poset {

/// The model named by -poset-model or else by POSET_MODEL; empty if neither.
std::string defaultModelPath();

/// The number of tries that -poset-tries gives, or else POSET_TRIES.
std::string defaultTries();

/// Reads the model at \p Path, and gives it \p Tries, if that is not empty.
/// Errors name the file.
llvm::Expected<std::shared_ptr<const ResolvedPlan>>
loadResolvedPlan(llvm::StringRef Path, llvm::StringRef Tries,
                 bool Minimize = false);

/// Warns if \p R, from \p Path, was measured for another target than that of
/// \p M, or on other code. No pass may have run on it.
void warnOfMisfit(llvm::Module &M, const ResolvedPlan &R, llvm::StringRef Path);

/// A message for the user, which the host prints in its own way.
class ModelDiagnostic : public llvm::DiagnosticInfo {
public:
  /// Reports \p E, from loading or applying the model at \p Path. That it does
  /// not apply is only a warning, unless -poset-strict is given.
  ModelDiagnostic(llvm::StringRef Path, llvm::Error E);
  explicit ModelDiagnostic(const llvm::Twine &Warning);
  void print(llvm::DiagnosticPrinter &Printer) const override;

private:
  std::string Message;
};

} // namespace poset

#endif // POSET_LIB_PLUGIN_MODELSOURCE_H
