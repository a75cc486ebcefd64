//===- TunableProgram.h - A program, and what can be tuned ------*- C++ -*-===//

#ifndef POSET_EVALUATE_TUNABLEPROGRAM_H
#define POSET_EVALUATE_TUNABLEPROGRAM_H

#include "Poset/Capture/Project.h"
#include "Poset/Model/Choices.h"
#include "Poset/Model/Model.h"

namespace poset {

struct TunableProgram {
  Project Commands;
  Program Captured = {};
  /// That of its models, whose slots are LLVM's passes or GCC's flags.
  llvm::StringRef Kind = PipelineKind;
  Vocabulary Vocab = {};
  FunctionTable Functions = {};
  std::vector<Choice> Choices = {};
  /// If the build is the user's own, has the objects that no candidate changes.
  std::string Kept = "";

  /// Its other files that could have been tuned.
  Command Untuned = {};

  bool borrowsBuild() const { return !Kept.empty(); }
  /// Whether it has choices, and they can change \p Goal.
  bool tunesChoices(Objective Goal) const {
    return !Choices.empty() && !isStatic(Goal);
  }
  Plan reference() const { return {{Vocab.reference(), {}}}; }
  /// A model with \p P as its plan, and neither spectrum nor verdict.
  Model modelWith(Plan P) const;
};

} // namespace poset

#endif // POSET_EVALUATE_TUNABLEPROGRAM_H
