//===- MixCompilers.h - Choose a compiler for each file ---------*- C++ -*-===//
//
// Where clang stands in for another compiler, each file has an object from
// both. A file stays with the other compiler if clang's object would make the
// image another program, or a larger one. Finding out takes only links.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_BUILD_MIXCOMPILERS_H
#define POSET_BUILD_MIXCOMPILERS_H

#include "Poset/Capture/Driver.h"
#include "Poset/Capture/Recording.h"
#include "Poset/Image/Compare.h"

namespace poset {

struct MixOptions {
  Allowances Allowed = {};
  /// Whether a file also stays if the other compiler's object is the smaller.
  bool BySize = false;
  /// Whether the image may overflow its regions, and may take too much stack.
  /// Tuning can mend both.
  bool MayOverflow = false, MayDeepen = false;
};

struct Mix {
  LeftFiles Left;
  /// If not empty, why no choice of files will do.
  std::string Objection = "";
  /// Whether the image is smaller than the user's own.
  bool IsSmaller = false;
};

/// Chooses among the objects that \p Request has recorded in \p Recording,
/// starting from the files that it leaves. \p Run links.
llvm::Expected<Mix> mixCompilers(const BuildWrapping &Request,
                                 llvm::StringRef Recording,
                                 const MixOptions &Options, CommandRunner Run);

/// A FileChooser for a build that has had no training. It keeps the user's own
/// binary unless another is smaller.
llvm::Expected<std::optional<LeftFiles>>
chooseSmallestMix(const BuildWrapping &Request, llvm::StringRef Recording);

} // namespace poset

#endif // POSET_BUILD_MIXCOMPILERS_H
