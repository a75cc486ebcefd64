//===- SharedOverrides.h - Many overrides in little space -------*- C++ -*-===//

#ifndef POSET_MODEL_SHAREDOVERRIDES_H
#define POSET_MODEL_SHAREDOVERRIDES_H

#include "Poset/Model/Plan.h"
#include "Poset/Order/Difference.h"
#include "llvm/Support/Error.h"

namespace poset {

/// Overrides as numbers in one list of edits. A function's point is worked out
/// only when it is asked for.
class SharedOverrides {
public:
  /// Adds the overrides of \p P to a phase that is being written.
  static void write(const Vocabulary &Vocab, const Phase &P,
                    llvm::json::OStream &J);
  /// Takes those that \p Fields, a phase, has in this form.
  static llvm::Expected<SharedOverrides> read(const Vocabulary &Vocab,
                                              const llvm::json::Object &Fields);

  bool empty() const { return Functions.empty(); }
  /// Gives \p P those whose symbols \p IsWanted.
  llvm::Error addTo(const Vocabulary &Vocab, Phase &P,
                    llvm::function_ref<bool(llvm::StringRef)> IsWanted) const;

private:
  std::vector<PointEdit> Edits;
  /// Each function's numbers, with spaces between.
  std::vector<std::pair<FunctionKey, std::string>> Functions;
};

/// Gives \p Key the point \p X in \p P, unless it cannot be an override.
llvm::Error addOverride(const Vocabulary &Vocab, const FunctionKey &Key,
                        std::optional<Point> X, Phase &P);

} // namespace poset

#endif // POSET_MODEL_SHAREDOVERRIDES_H
