//===- Help.h - Describe the options to the user ----------------*- C++ -*-===//
//
// --help, the man page and the completions all come from the declarations of
// the options. Each option names its Topic there, and lists its values with
// OneOf.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_TOOLS_LLVM_POSET_TRAIN_HELP_H
#define POSET_TOOLS_LLVM_POSET_TRAIN_HELP_H

#include "llvm/Support/CommandLine.h"

namespace poset {

/// The sections of the help, in order.
enum class Topic : uint8_t {
  Program,
  Workloads,
  Objective,
  Constraints,
  Budget,
  Results,
  Machines,
  Search,
  Evolution,
  Thesis,
};

/// The tool's own options, as opposed to those that come with libLLVM.
llvm::cl::OptionCategory &toolOptions();

void setTopic(llvm::cl::Option &Option, Topic Is);
void addValue(llvm::cl::Option &Option, const llvm::cl::OptionEnumValue &Value);

/// Like cl::values, which gives no way to read them back.
struct OneOf {
  std::vector<llvm::cl::OptionEnumValue> Values;
  template <typename Opt> void apply(Opt &Option) const {
    for (const llvm::cl::OptionEnumValue &V : Values) {
      Option.getParser().addLiteralOption(V.Name, V.Value, V.Description);
      addValue(Option, V);
    }
  }
};

/// The name of \p Option, with its dashes.
std::string spelling(const llvm::cl::Option &Option);

/// Prints the help, the man page or the completions, if \p Arguments ask for
/// one. Returns whether they do.
bool printHelpIfAsked(llvm::ArrayRef<const char *> Arguments,
                      llvm::raw_ostream &OS);

} // namespace poset

template <> struct llvm::cl::applicator<poset::Topic> {
  static void opt(poset::Topic Is, Option &O) { poset::setTopic(O, Is); }
};

#endif // POSET_TOOLS_LLVM_POSET_TRAIN_HELP_H
