//===- GlobalOptions.h - Set LLVM's options for a model ---------*- C++ -*-===//

#ifndef POSET_PIPELINE_GLOBALOPTIONS_H
#define POSET_PIPELINE_GLOBALOPTIONS_H

#include "Poset/Model/Plan.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Module;
namespace cl {
class Option;
} // namespace cl
} // namespace llvm

namespace poset {

/// Sets each of \p Options, given as "-name=value", unless the user has set it.
llvm::Error setGlobalOptions(llvm::ArrayRef<std::string> Options);

/// The options in which a function's point differs from its module's, other
/// than those that the user has set.
class FunctionOptions {
public:
  FunctionOptions() = default;
  FunctionOptions(const Vocabulary &Vocab, const Point &Own,
                  const Point &Shared);

  bool empty() const { return Options.empty(); }
  /// Gives them the function's values, and the module's again.
  void enter() const;
  void leave() const;

private:
  /// An empty value stands for LLVM's default.
  struct Values {
    llvm::cl::Option *Option;
    std::string Own, Shared;
  };
  std::vector<Values> Options;
};

/// Has the functions of \p M carry \p Options to a full LTO link.
void attachLinkOptions(llvm::Module &M, llvm::ArrayRef<std::string> Options);

/// Sets the options that the functions of \p Merged carry. They act on all the
/// code of the link, so it does nothing unless every function carries the same.
llvm::Error applyLinkOptions(llvm::Module &Merged);

} // namespace poset

#endif // POSET_PIPELINE_GLOBALOPTIONS_H
