//===- Compare.h - How two builds may differ --------------------*- C++ -*-===//
//
// A tuned build may have other instructions, may inline differently, and may
// lack ordinary code and data that nothing reaches. In all that docs/safety.md
// lists it must be the user's own build. Candidates, winners, build switches
// and checks all go through this one comparison.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_IMAGE_COMPARE_H
#define POSET_IMAGE_COMPARE_H

#include "Poset/Image/Image.h"
#include "Poset/Trial/Artifact.h"

namespace poset {

/// What the user allows beyond the defaults.
struct Allowances {
  /// If not zero, any chain of calls may take this much stack, and any frame
  /// that much.
  uint64_t Stack = 0, Frame = 0;
  /// The baseline is optimised at another level, so its loops have other
  /// shapes.
  bool OtherLevel = false;
  /// Those of the main binary's linker script.
  std::vector<MemoryRegion> Regions = {};
  /// The image is one file of a program whose other calls are not known, so any
  /// of its chains may be part of the deepest.
  bool IsFragment = false;

  template <typename IO> void mapFields(IO &Map) {
    Map("stack", Stack)("frame", Frame)("other-level", OtherLevel);
    Map("regions", Regions).optional("fragment", IsFragment);
  }
};

/// What every other build of a program is held to.
struct Yardstick {
  /// The user's own build. If it is empty, nothing is compared.
  Images Baseline;
  Allowances Allowed = {};

  template <typename IO> void mapFields(IO &Map) {
    Map("images", Baseline)("allowed", Allowed);
  }
};

/// Each way in which \p Tuned is not the program that \p Against has.
std::vector<Harm> compareImages(const Yardstick &Against, const Images &Tuned,
                                const SourceFacts &Source);

/// For each function of \p Built whose frame matters, by its name, how far that
/// frame alone could grow without a harm.
llvm::StringMap<uint64_t> findRoomInFrames(const Image &Built,
                                           const Allowances &Allowed);

/// Notes in \p Built its stack and its harms. Frames are listed if they are
/// over \p FrameLimit, unless that is zero.
void noteImages(const Images &Tuned, const Yardstick &Against,
                const SourceFacts &Source, unsigned FrameLimit,
                Artifact &Built);

} // namespace poset

#endif // POSET_IMAGE_COMPARE_H
