//===- PlainForms.h - The same without the plugin ---------------*- C++ -*-===//

#ifndef POSET_PIPELINE_PLAINFORMS_H
#define POSET_PIPELINE_PLAINFORMS_H

#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/IR/DebugLoc.h"

namespace poset {

/// The options, as "-name=value", that come closest to the plan of \p M if
/// plain clang gives them to every function.
std::vector<std::string> portableOptions(const Model &M);

/// The flags by which clang, and with \p UsesLTO its linker, take \p Options.
Command optionFlags(llvm::ArrayRef<std::string> Options, bool UsesLTO);

/// The name that -Rpass takes for the plugin's remarks.
constexpr const char *RemarkPass = "poset";
/// A remark that gives a pragma, attribute or flag has the function's symbol in
/// quotes, then these words, and then that text in quotes.
constexpr llvm::StringLiteral SameAs = ": the same as ";

/// Makes such a remark for the function \p F, or for the place \p Where in it.
void remarkPlainForm(const llvm::Function &F, const llvm::Twine &Text,
                     const llvm::DebugLoc &Where = {});

/// Makes one for each setting of \p F that is for the whole function.
void remarkPlainForms(const llvm::Function &F, const ResolvedPlan &R);

} // namespace poset

#endif // POSET_PIPELINE_PLAINFORMS_H
