//===- Artifact.h - What is known of a build --------------------*- C++ -*-===//

#ifndef POSET_PROGRAM_ARTIFACT_H
#define POSET_PROGRAM_ARTIFACT_H

#include "Poset/Program/Program.h"
#include "llvm/Support/JSON.h"
#include <map>

namespace poset {

/// What to find out about each build, besides its code and size.
struct Questions {
  /// Give sizes as numbers of IR instructions.
  bool CountIR = false;
  /// If not zero, list the stack frames that are larger.
  unsigned FrameLimit = 0;
  /// Functions whose optimised form to hash.
  std::vector<std::string> Watched;
  /// List the symbols that the objects use and do not define.
  bool ListImports = false;
  /// Plans are in the vocabulary that the thesis's pipelines need.
  bool ForThesis = false;
};

llvm::json::Value toJSON(const Questions &Q);
bool fromJSON(const llvm::json::Value &JSON, Questions &Q,
              llvm::json::Path Path);

/// What a build turned out to be.
struct Artifact {
  /// Equal for equal machine code and data, whatever the debug information.
  std::string Code;
  /// The loaded bytes of the binaries or, if nothing is linked, of the objects.
  uint64_t Size = 0;
  /// The share of Size of each function in the outline; zero if it is gone.
  std::vector<unsigned> FunctionSizes;
  /// The answers to the other Questions.
  std::map<std::string, unsigned> LargeFrames;
  std::string WatchedCode;
  std::vector<std::string> Imports;
  /// The bytes that come from the program's own objects, without libraries,
  /// padding or the linker's tables. Like Size, it counts IR instructions
  /// instead if those were asked for.
  uint64_t OwnBytes = 0;
};

llvm::json::Value toJSON(const Artifact &A);
bool fromJSON(const llvm::json::Value &JSON, Artifact &A,
              llvm::json::Path Path);

/// A symbol that \p Built imports and \p Baseline does not, or the empty
/// string.
std::string findNewImport(const Artifact &Built, const Artifact &Baseline);

/// The bytes that are loaded from the binaries that \p Links made in \p
/// Directory. Gaps between sections and zeroed memory do not count.
llvm::Expected<uint64_t> imageBytes(llvm::ArrayRef<Link> Links,
                                    llvm::StringRef Directory);

/// A hash of the machine code in the binary at \p Path.
llvm::Expected<std::string> digestCode(llvm::StringRef Path);

} // namespace poset

#endif // POSET_PROGRAM_ARTIFACT_H
