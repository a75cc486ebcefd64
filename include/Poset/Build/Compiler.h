//===- Compiler.h - Compile candidates in process ---------------*- C++ -*-===//

#ifndef POSET_BUILD_COMPILER_H
#define POSET_BUILD_COMPILER_H

#include "Poset/Capture/Program.h"
#include "Poset/Model/Choices.h"
#include "Poset/Pipeline/Host.h"
#include "Poset/Pipeline/ResolvedPlan.h"

namespace poset {

/// The candidate is at fault, not the machine or the user.
class CandidateError : public llvm::ErrorInfo<CandidateError> {
public:
  static char ID;
  CandidateError(bool InvalidIR, const llvm::Twine &Detail)
      : InvalidIR(InvalidIR), Detail(Detail.str()) {}
  void log(llvm::raw_ostream &OS) const override { OS << Detail; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  bool InvalidIR;
  std::string Detail;
};

/// The profile and the LTO phase that the flags of \p U ask for.
HostOptions hostOf(const Unit &U);

/// Holds a program's unoptimised modules. Building uses them up, sets LLVM's
/// global options and may abort, so each build belongs in a fork.
class Compiler {
public:
  static llvm::Expected<std::unique_ptr<Compiler>> load(Program P,
                                                        BuildQueries Queries);
  ~Compiler();

  const FunctionTable &functions() const { return Functions; }

  const std::vector<Choice> &choices() const { return Choices; }

  /// Has the next build look its choices up in a table.
  llvm::Error tabulateChoices();

  /// Optimises, verifies, emits and links into \p Directory.
  llvm::Expected<Artifact> build(std::shared_ptr<const ResolvedPlan> R,
                                 llvm::StringRef Directory);

  /// Like build, but saves each module where inlining is over, and describes
  /// nothing.
  llvm::Expected<Artifact> checkpoint(std::shared_ptr<const ResolvedPlan> R,
                                      llvm::StringRef Directory);

  /// Like build, but only for the functions \p Symbols, and only from where the
  /// checkpoint in \p Saved left off. The result has only a rough size.
  llvm::Expected<Artifact> rebuild(ResolvedPlan R, llvm::StringRef Directory,
                                   llvm::StringRef Saved,
                                   llvm::ArrayRef<std::string> Symbols);

  /// Describes the build in \p Directory. To see which parts of its objects
  /// stay, it links them into \p Output, with \p LinkOptions under LTO. The
  /// size is that of the binaries in \p Directory, whichever linker made them.
  llvm::Expected<Artifact>
  inspect(llvm::StringRef Directory, llvm::StringRef Output,
          llvm::ArrayRef<std::string> LinkOptions) const;

private:
  struct LoadedUnit;
  Compiler(Program P, BuildQueries Queries);
  void makeFunctionTable();
  llvm::Error enter(size_t UnitIndex) const;

  Program P;
  BuildQueries Queries;
  std::vector<LoadedUnit> Units;
  FunctionTable Functions;
  std::vector<Choice> Choices;
};

} // namespace poset

#endif // POSET_BUILD_COMPILER_H
