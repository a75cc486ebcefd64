//===- Host.h - The pipeline that a plan goes into --------------*- C++ -*-===//

#ifndef POSET_PIPELINE_HOST_H
#define POSET_PIPELINE_HOST_H

#include "Poset/Model/Plan.h"
#include "llvm/Pass.h"

namespace poset {

/// What the user's flags make of the stock pipeline.
struct HostOptions {
  enum ProfileKind : uint8_t { NoProfile, Generate, UseCounts, UseSamples };

  bool Unroll = true, Vectorize = true, SLP = true, Matrix = false;
  ProfileKind Profile = NoProfile;
  llvm::ThinOrFullLTOPhase Phase = llvm::ThinOrFullLTOPhase::None;

  bool isPreLink() const {
    return isThin() || Phase == llvm::ThinOrFullLTOPhase::FullLTOPreLink;
  }
  bool isThin() const {
    return Phase == llvm::ThinOrFullLTOPhase::ThinLTOPreLink;
  }
  bool isThinLink() const {
    return Phase == llvm::ThinOrFullLTOPhase::ThinLTOPostLink;
  }
  bool isLink() const {
    return isThinLink() || Phase == llvm::ThinOrFullLTOPhase::FullLTOPostLink;
  }

  /// The first slot of \p Vocab that is the model's to choose, and the one past
  /// the last. A profile fits only the code that the stock passes leave before
  /// inlining, and ThinLTO runs the late passes in the linker.
  std::pair<SlotIndex, SlotIndex> span(const Vocabulary &Vocab) const;
};

} // namespace poset

#endif // POSET_PIPELINE_HOST_H
