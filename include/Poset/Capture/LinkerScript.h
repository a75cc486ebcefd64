//===- LinkerScript.h - The words of a linker script ------------*- C++ -*-===//

#ifndef POSET_CAPTURE_LINKERSCRIPT_H
#define POSET_CAPTURE_LINKERSCRIPT_H

#include "Poset/Capture/Link.h"
#include "llvm/ADT/StringSet.h"

namespace poset {

/// The script at \p Path without its comments. Empty unless the file is text.
std::string readScript(llvm::StringRef Path);

/// Has lld read the scripts of \p L as GNU ld does, with copies that this
/// writes beside them. The comparison of images catches what still differs.
llvm::Error adaptScriptsToLld(Link &L);

/// What the scripts of a link say that its output does not show.
struct ScriptFacts {
  explicit ScriptFacts(const Link &L);

  /// Whether they take the place of the linker's own layout.
  bool laysOutImage() const {
    return Words.contains("SECTIONS") && !Words.contains("INSERT");
  }

  /// Every keyword, name and pattern.
  llvm::StringSet<> Words;
  /// The symbols that they set from the current address. Each has whether the
  /// input sections that follow, up to the next such symbol, are all picked out
  /// by their file or by a name of their own.
  std::map<std::string, bool> Symbols;
};

} // namespace poset

#endif // POSET_CAPTURE_LINKERSCRIPT_H
