//===- TunableProgram.h - A program, and what can be tuned ------*- C++ -*-===//

#ifndef POSET_EVALUATE_TUNABLEPROGRAM_H
#define POSET_EVALUATE_TUNABLEPROGRAM_H

#include "Poset/Capture/Project.h"
#include "Poset/Image/Compare.h"
#include "Poset/Model/Choices.h"
#include "Poset/Model/Model.h"
#include "llvm/ADT/StringSet.h"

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
  uint64_t LargeFrom = UINT64_MAX;
  /// Those of the main binary's linker script.
  std::vector<MemoryRegion> Regions = {};
  /// What the user's build said, if it failed. Only an overflow may be why.
  std::string BuildFailure = "";
  /// If the baseline overflows a region, the main link as the user has it.
  /// Captured then has one with longer regions.
  std::optional<Link> StrictLink = std::nullopt;
  SourceFacts Source = {};
  std::optional<ImageRoles> Roles = std::nullopt;
  /// If the baseline takes more stack than the user's own build, what that
  /// takes.
  uint64_t WantedStack = 0;

  /// The hashes of the functions of which the user's image has no code.
  llvm::StringSet<> Unused = {};

  /// Fills that in, given the images of the user's own build.
  void findUnused(const Images &Own);
  /// Before any pass, and with each inline function once.
  uint64_t numInstructions() const;
  /// Whether a whole build is too dear to ask every question of.
  bool isLarge() const { return numInstructions() >= LargeFrom; }
  /// The units in at most \p Count parts of about one size, the largest first.
  std::vector<std::vector<unsigned>> splitUnits(unsigned Count) const;
  /// How many of \p Jobs one build can keep busy.
  double parallelism(unsigned Jobs) const;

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
