//===- Artifact.h - What is known of a build --------------------*- C++ -*-===//

#ifndef POSET_TRIAL_ARTIFACT_H
#define POSET_TRIAL_ARTIFACT_H

#include "Poset/Model/Plan.h"
#include "Poset/Trial/Memory.h"

namespace poset {

/// A function that the unoptimised program defines.
struct FunctionInfo {
  FunctionKey Key;
  /// Indices of the functions that call it directly.
  std::vector<unsigned> Callers;
  unsigned Instructions = 0;
  bool OptNone = false;
  /// The first unit that defines it, and its hash there.
  unsigned Unit = 0;
  std::string Hash = "";
  /// It is a template or an inline function, which other units may have too.
  bool IsInline = false;
  /// For each of its calls of another in the table, the number of that call and
  /// the callee's index.
  std::vector<unsigned> CallNumbers = {}, Callees = {};
  /// The numbers of the calls that have a constant for an argument.
  std::vector<unsigned> CallsWithConstants = {};
  /// It goes once all its calls are inlined.
  bool IsRemovable = false;
  /// Its source or its linkage decides whether it is inlined.
  bool InliningIsFixed = false;
  bool IsLeaf = false;

  template <typename IO> void mapFields(IO &Map) {
    Map("symbol", Key.Symbol)("file", Key.File)("callers", Callers);
    Map("instructions", Instructions)("optnone", OptNone)("unit", Unit);
    Map("hash", Hash)("inline", IsInline);
    Map("call-numbers", CallNumbers)("callees", Callees);
    Map("constants", CallsWithConstants)("removable", IsRemovable);
    Map("fixed", InliningIsFixed)("leaf", IsLeaf);
  }
};

/// All of a program's functions. Others refer to them by index.
using FunctionTable = std::vector<FunctionInfo>;

/// What to find out about each build, besides its code and size.
struct BuildQueries {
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
  /// List the main binary's sections.
  bool ListSections = false;
  /// Parts and samples leave out the bytes that a link would save, though there
  /// is no link.
  bool AsIfLinked = false;

  template <typename IO> void mapFields(IO &Map) {
    Map("count-ir", CountIR)("frame-limit", FrameLimit)("watched", Watched);
    Map("imports", ListImports)("thesis", ForThesis);
    Map("sections", ListSections)("as-if-linked", AsIfLinked);
  }
};

/// What one function of the table comes to in a build.
struct Part {
  unsigned Function = 0;
  /// Its code and tables, and its stack frame.
  unsigned Bytes = 0, Frame = 0;
  /// A hash of its machine code.
  uint32_t Code = 0;
  /// The callee of each call that it still makes, sorted.
  std::vector<unsigned> Calls = {};
  /// Its time, as a share of the baseline's whole, and the standard error of
  /// that. The error is zero if the build was not sampled.
  double Time = 0, Error = 0;
  /// Its name in the binary, until that has been sampled.
  std::string Symbol = "";

  bool operator==(const Part &Other) const {
    return Function == Other.Function && Code == Other.Code &&
           Time == Other.Time;
  }
};

/// As a list, since a trial has one for every function.
llvm::json::Value toJSON(const Part &Own);
bool fromJSON(const llvm::json::Value &JSON, Part &Own, llvm::json::Path Path);

/// How the parts of a build are found.
struct PartsQuery {
  /// By compiling only what has changed, where the program allows that.
  /// Otherwise they are read from a whole build.
  bool Estimates = false;
  /// The build will be run and sampled.
  bool Runs = false;

  template <typename IO> void mapFields(IO &Map) {
    Map("estimates", Estimates)("runs", Runs);
  }
};

/// One way in which a build is not the same program as the user's own.
struct Harm {
  /// Such as "'erase' has left section '.ram'".
  std::string What;
  /// The symbols of the functions whose code is the likely cause, if any is.
  std::vector<std::string> Functions = {};
  /// It is only that the stack has grown, for which the user can give room.
  bool IsOfStack = false;
  /// The functions that take more stack because parts of them were outlined.
  std::vector<std::string> Outlined = {};

  bool operator==(const Harm &Other) const { return What == Other.What; }

  template <typename IO> void mapFields(IO &Map) {
    Map("what", What)("functions", Functions)("stack", IsOfStack);
    Map.optional("outlined", Outlined);
  }
};

/// What a build turned out to be.
struct Artifact {
  /// Equal for equal machine code and data, whatever the debug information.
  std::string CodeHash;
  /// The loaded bytes of the binaries or, if nothing is linked, of the objects.
  uint64_t Size = 0;
  /// The share of Size of each function in the table; zero if it is gone.
  std::vector<unsigned> FunctionSizes;
  /// The answers to the other BuildQueries.
  std::map<std::string, unsigned> LargeFrames;
  std::string WatchedCode;
  std::vector<std::string> Imports;
  /// The bytes that come from the program's own objects, without libraries,
  /// padding or the linker's tables. Like Size, it counts IR instructions
  /// instead if those were asked for.
  uint64_t OwnBytes = 0;
  std::vector<SectionExtent> Sections = {};
  /// Zero if it is not known.
  uint64_t StackBytes = 0;
  std::vector<Harm> Harms = {};
  /// What the user's linker says of a build that it refuses.
  Overflows Overflowed = {};
  /// If they were asked for. A function that was inlined away has none.
  std::vector<Part> Parts = {};
  /// The units that have no parts because the compiler crashed on them.
  std::vector<unsigned> CrashedUnits = {};
  /// For a sample, the bytes of each of its files.
  std::vector<uint64_t> FileSizes = {};
  /// It is not the program that clang would make, and its size is rough.
  bool IsEstimate = false;

  /// Makes this the estimate that \p All add up to. Like the linker, it keeps
  /// only the first copy of an inline function.
  void addUp(std::vector<Part> All);
  /// Whether the parts speak only of a table with this many functions.
  bool partsFit(size_t NumFunctions) const;

  template <typename IO> void mapFields(IO &Map) {
    Map("code", CodeHash)("size", OwnBytes)("functions", FunctionSizes);
    Map.optional("image", Size, OwnBytes).optional("frames", LargeFrames);
    Map.optional("watched", WatchedCode).optional("imports", Imports);
    Map.optional("sections", Sections).optional("stack", StackBytes);
    Map.optional("harms", Harms).optional("parts", Parts);
    Map.optional("crashed", CrashedUnits).optional("files", FileSizes);
  }
};

/// How often a program was found at one instruction.
struct Hit {
  /// The file name of a shared library, or empty for the main binary.
  std::string Library;
  /// Where the instruction is in that file.
  uint64_t Offset = 0;
  uint64_t Count = 0;

  template <typename IO> void mapFields(IO &Map) {
    Map("library", Library)("offset", Offset)("count", Count);
  }
};

} // namespace poset

#endif // POSET_TRIAL_ARTIFACT_H
