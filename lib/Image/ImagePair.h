//===- ImagePair.h - Two builds side by side --------------------*- C++ -*-===//

#ifndef POSET_IMAGE_IMAGEPAIR_H
#define POSET_IMAGE_IMAGEPAIR_H

#include "Poset/Image/Compare.h"
#include "llvm/ADT/SetVector.h"

namespace poset {

/// Where a symbol lies, in terms that mean the same in two builds.
struct Place {
  /// The output section. It is empty for all that a linker's default layout
  /// puts where it likes.
  std::string Section;
  /// The script's symbols in that section that come before it, by address.
  std::vector<llvm::StringRef> After = {};

  bool operator==(const Place &Other) const;
  bool operator!=(const Place &Other) const { return !(*this == Other); }
  /// Such as "section '.data', after '_sdata'".
  std::string describe() const;
};

/// One of two images that are being compared.
class Side {
public:
  Side(const Image &Built, const Image &Baseline, const Image &Tuned,
       const SourceFacts &Source);

  const ImageSymbol *target(const ImageCall &Call) const {
    return Call.Target == NoSymbol ? nullptr : &Built.Symbols[Call.Target];
  }
  int indexOf(const ImageSymbol &Own) const {
    return int(&Own - Built.Symbols.data());
  }

  /// What this side has for \p Foreign, a symbol of the other. There are
  /// several if local symbols of one name cannot be told apart.
  llvm::SmallVector<const ImageSymbol *, 1>
  matches(const ImageSymbol &Foreign) const;
  /// The same, or null unless there is just one.
  const ImageSymbol *match(const ImageSymbol &Foreign) const;

  Place placeOf(const ImageSymbol &Own) const;
  /// Where most of its code is.
  Place findMainPlace() const;

  using Functions = llvm::SetVector<const ImageSymbol *>;
  /// \p F, and what it reaches by way of the functions that \p Enter accepts.
  Functions reach(const ImageSymbol &F,
                  llvm::function_ref<bool(const ImageSymbol &)> Enter) const;

  const Image &Built;

private:
  const SourceFacts &Source;
  llvm::StringMap<llvm::SmallVector<const ImageSymbol *, 1>> ByStem;
  /// For each output section, the script's symbols in it that both images have.
  llvm::StringMap<std::vector<llvm::StringRef>> Marks;
};

/// The calls of \p F and, if it may call by address, the addresses that it
/// takes.
inline auto usesOf(const ImageSymbol &F) {
  return llvm::concat<const ImageCall>(F.Code->Calls, F.Code->Mentions);
}

struct ImagePair {
  ImagePair(const Image &Baseline, const Image &Tuned,
            const SourceFacts &Source, const Allowances &Allowed,
            std::vector<Harm> &Harms)
      : Old(Baseline, Baseline, Tuned, Source),
        New(Tuned, Baseline, Tuned, Source), Source(Source), Allowed(Allowed),
        Harms(Harms) {}

  /// Notes that \p Symbol does \p What, unless that is empty.
  void report(const ImageSymbol &Symbol, const llvm::Twine &What);

  Side Old, New;
  const SourceFacts &Source;
  const Allowances &Allowed;
  std::vector<Harm> &Harms;
};

// Each of these checks some rows of the table in docs/safety.md.

void comparePlacement(ImagePair &Pair);

void compareReferences(ImagePair &Pair);
void compareStartUp(ImagePair &Pair);
void compareBranches(ImagePair &Pair);
void compareStack(ImagePair &Pair);
void comparePromises(ImagePair &Pair);

} // namespace poset

#endif // POSET_IMAGE_IMAGEPAIR_H
