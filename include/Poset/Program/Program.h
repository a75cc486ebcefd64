//===- Program.h - The user's program, captured -----------------*- C++ -*-===//

#ifndef POSET_PROGRAM_PROGRAM_H
#define POSET_PROGRAM_PROGRAM_H

#include "Poset/Model/Plan.h"

namespace poset {

using Command = std::vector<std::string>;

/// One input file, which stays a module of its own.
struct Unit {
  /// The path as the user gave it.
  std::string Source;
  /// The path from the sources' root, which keys its local functions.
  std::string File;
  /// Where its unoptimised IR is.
  std::string Bitcode;
  /// What the driver would pass to clang -cc1.
  Command Frontend;
};

struct Program {
  std::vector<Unit> Units;
  /// Such as "O3".
  std::string Level;
  /// The linker's arguments for the objects and binary of the directory "". It
  /// is empty if the program is not linked.
  Command LinkLine;

  bool isLinked() const { return !LinkLine.empty(); }
};

llvm::json::Value toJSON(const Program &P);
bool fromJSON(const llvm::json::Value &JSON, Program &P, llvm::json::Path Path);

/// Each build has a directory of its own, with these files in it.
std::string objectPath(llvm::StringRef Directory, size_t UnitIndex);
std::string binaryPath(llvm::StringRef Directory);

/// A function that the unoptimised program defines.
struct FunctionInfo {
  FunctionKey Key;
  /// Indices of the functions that call it directly.
  std::vector<unsigned> Callers;
  unsigned Instructions = 0;
  bool OptNone = false;
};

llvm::json::Value toJSON(const FunctionInfo &F);
bool fromJSON(const llvm::json::Value &JSON, FunctionInfo &F,
              llvm::json::Path Path);

/// All of a program's functions. Others refer to them by index.
using Outline = std::vector<FunctionInfo>;

} // namespace poset

#endif // POSET_PROGRAM_PROGRAM_H
