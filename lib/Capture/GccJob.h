//===- GccJob.h - One run of GCC's compiler proper --------------*- C++ -*-===//

#ifndef POSET_LIB_CAPTURE_GCCJOB_H
#define POSET_LIB_CAPTURE_GCCJOB_H

#include "Poset/Support/Files.h"
#include "llvm/ADT/StringMap.h"

namespace poset {

/// The jobs in what gcc -### printed.
std::vector<Command> parseGccJobs(llvm::StringRef Text);

/// A job of cc1 or cc1plus. The driver has already applied its specs to the
/// flags, and spelt each in one way.
struct GccJob {
  GccJob(llvm::StringRef Driver, llvm::ArrayRef<std::string> Job);

  bool isForCXX() const { return llvm::StringRef(Program).ends_with("plus"); }

  std::string Driver, Program, Source;
  /// Macros and directories, as clang takes them.
  Command Preprocessor;
  /// What tells cc1 where its own headers are.
  Command Layout;
  /// The rest, without those that only name outputs.
  Command Options;
};

using Macros = llvm::StringMap<std::string>;

/// The macros in what -dM printed. Those with parameters are left out.
Macros parseMacros(llvm::StringRef Text);

/// What GCC says of itself under the options of a job.
struct GccFacts {
  /// \p Scratch is a directory.
  static llvm::Expected<GccFacts> ask(const GccJob &Job,
                                      llvm::StringRef Scratch);

  bool defines(llvm::StringRef Macro) const { return Defined.count(Macro); }

  std::string Triple;
  Macros Defined;
  /// Where it looks for system headers, and the one of those directories that
  /// has its own, such as stddef.h.
  Command SystemHeaders;
  std::string OwnHeaders;
  /// On Arm, the unit for floating point that it names to the assembler.
  std::string FPU;
  /// The flags that it lists as optimisations, without "-f" or a value.
  Command Optimizations;
};

/// How clang compiles what GCC does.
struct Translation {
  /// All but the job's source, macros and directories.
  Command Flags;
  /// If not empty, why clang cannot.
  std::string Objection = "";

  template <typename IO> void mapFields(IO &Map) {
    Map("flags", Flags)("objection", Objection);
  }
};

/// \p Scratch is a directory.
llvm::Expected<Translation> translateForClang(GccJob Job, llvm::StringRef Clang,
                                              llvm::StringRef Scratch);

} // namespace poset

#endif // POSET_LIB_CAPTURE_GCCJOB_H
