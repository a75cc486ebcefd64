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

  template <typename IO> void mapFields(IO &Map) {
    Map("symbol", Key.Symbol)("file", Key.File)("callers", Callers);
    Map("instructions", Instructions)("optnone", OptNone)("unit", Unit);
    Map("hash", Hash)("inline", IsInline);
    Map("call-numbers", CallNumbers)("callees", Callees);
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
  /// List the facts of each function.
  bool ListFacts = false;

  template <typename IO> void mapFields(IO &Map) {
    Map("count-ir", CountIR)("frame-limit", FrameLimit)("watched", Watched);
    Map("imports", ListImports)("thesis", ForThesis);
    Map("sections", ListSections);
    Map("facts", ListFacts);
  }
};

/// One of the functions that a search for speed follows.
struct HotFunction {
  /// Its name in the binary. If that is empty, it stands for all other code.
  std::string Name;
  FunctionKey Key = {};
  /// A hash of its machine code.
  std::string Code = "";
  unsigned Bytes = 0;
  /// Its time, as a share of the baseline's whole, and the standard error of
  /// that. The latter is zero if this build was not sampled.
  double Time = 0, Error = 0;

  template <typename IO> void mapFields(IO &Map) {
    Map("name", Name)("symbol", Key.Symbol)("file", Key.File)("code", Code);
    Map("bytes", Bytes)("time", Time)("error", Error);
  }
  bool operator==(const HotFunction &Other) const {
    return Name == Other.Name && Code == Other.Code && Time == Other.Time;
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

  bool operator==(const Harm &Other) const { return What == Other.What; }

  template <typename IO> void mapFields(IO &Map) {
    Map("what", What)("functions", Functions)("stack", IsOfStack);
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
  std::vector<HotFunction> Hot = {};
  /// Those of each function in the table, once inlining is over.
  std::vector<FactSet> Facts = {};
  std::vector<Harm> Harms = {};
  /// What the user's linker says of a build that it refuses.
  Overflows Overflowed = {};

  template <typename IO> void mapFields(IO &Map) {
    Map("code", CodeHash)("size", OwnBytes)("functions", FunctionSizes);
    Map.optional("image", Size, OwnBytes).optional("frames", LargeFrames);
    Map.optional("watched", WatchedCode).optional("imports", Imports);
    Map.optional("sections", Sections).optional("stack", StackBytes);
    Map.optional("hot", Hot).optional("facts", Facts).optional("harms", Harms);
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
