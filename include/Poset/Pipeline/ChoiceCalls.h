//===- ChoiceCalls.h - A program's calls of poset-choices.h -----*- C++ -*-===//

#ifndef POSET_PIPELINE_CHOICECALLS_H
#define POSET_PIPELINE_CHOICECALLS_H

#include "Poset/Model/Choices.h"

namespace llvm {
class Module;
} // namespace llvm

namespace poset {

/// An object that has this in it was compiled with the header.
constexpr llvm::StringLiteral ChoicesMarker = "poset-choices";

/// Adds the choices of the unoptimised \p M to \p Known. Fails if a call is
/// malformed, or contradicts another.
llvm::Error findChoices(llvm::Module &M, std::vector<Choice> &Known);

/// Replaces the calls of each choice in \p Settings with a constant, or for a
/// selector with comparisons. Leaves those that their setting does not fit, and
/// says so in the error.
llvm::Error foldChoices(llvm::Module &M, const llvm::json::Object &Settings);

/// Replaces the calls with loads from a table of \p All the program's choices,
/// so that other values take no new build.
llvm::Error tabulateChoices(llvm::Module &M, llvm::ArrayRef<Choice> All);

/// Fills in that table, wherever it is in the file \p Binary.
void patchChoices(std::string &Binary, llvm::ArrayRef<Setting> Settings);

} // namespace poset

#endif // POSET_PIPELINE_CHOICECALLS_H
