//===- Compiler.h - Compile candidates in process ---------------*- C++ -*-===//

#ifndef POSET_BUILD_COMPILER_H
#define POSET_BUILD_COMPILER_H

#include "Poset/Capture/Program.h"
#include "Poset/Image/Compare.h"
#include "Poset/Model/Choices.h"
#include "Poset/Pipeline/Host.h"
#include "Poset/Pipeline/ResolvedPlan.h"

namespace llvm {
class LLVMContext;
} // namespace llvm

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

struct CompiledUnit;

/// Knows a program's functions, and builds it. Building sets LLVM's global
/// options and may abort, so each build belongs in a fork.
class Compiler {
public:
  /// \p Scratch is a directory that all the workers of this machine share.
  static llvm::Expected<std::unique_ptr<Compiler>>
  load(Program P, BuildQueries Queries, llvm::StringRef Scratch);

  const FunctionTable &functions() const { return Functions; }
  const std::vector<Choice> &choices() const { return Choices; }

  /// Has the next build look its choices up in a table.
  void tabulateChoices() { WithTable = true; }
  /// Has the next build describe the functions \p Symbols.
  void follow(llvm::ArrayRef<std::string> Symbols) { Hot = Symbols; }

  /// Optimises, verifies, emits and links into \p Directory. A unit is compiled
  /// only if its part of the plan is new. The result has the harms that \p
  /// Against shows.
  llvm::Expected<Artifact> build(const ResolvedPlan &R,
                                 llvm::StringRef Directory,
                                 const Yardstick &Against = {});

  /// Compiles \p Units ahead of a build, which may be another worker's.
  llvm::Error precompile(const ResolvedPlan &R, llvm::ArrayRef<unsigned> Units);

  /// What the units that were not compiled again had taken.
  double secondsSaved() const { return SecondsSaved; }

  /// Compiles about \p Share of the program, the same part each time. The
  /// result has only its size.
  llvm::Expected<Artifact> buildSample(const ResolvedPlan &R,
                                       llvm::StringRef Directory,
                                       double Share) const;

  /// Like build, but saves each module where inlining is over. Under LTO that
  /// is the merged one, which \p R must leave to the linker. The result has
  /// only its size.
  llvm::Expected<Artifact> checkpoint(const ResolvedPlan &R,
                                      llvm::StringRef Directory);

  /// Like build, but only for the functions that it follows, and only from
  /// where the checkpoint in \p Saved left off. The result has only a rough
  /// size.
  llvm::Expected<Artifact> rebuild(const ResolvedPlan &R,
                                   llvm::StringRef Directory,
                                   llvm::StringRef Saved,
                                   uint64_t SavedBytes) const;

  /// Describes the build in \p Directory. To see which parts of its objects
  /// stay, it links them into \p Output, with \p LinkOptions under LTO. The
  /// size is that of the binaries in \p Directory, whichever linker made them.
  llvm::Expected<Artifact>
  inspect(llvm::StringRef Directory, llvm::StringRef Output,
          llvm::ArrayRef<std::string> LinkOptions) const;

private:
  Compiler(Program P, BuildQueries Queries, llvm::StringRef Scratch)
      : P(std::move(P)), Queries(std::move(Queries)), Scratch(Scratch) {}
  /// A call by the function at index Caller, which Number counts.
  struct CallSite {
    unsigned Caller, Number;
    FunctionKey Callee;
  };
  void addFunctions(llvm::Module &M, std::map<FunctionKey, unsigned> &ByKey,
                    std::vector<CallSite> &Calls);
  llvm::Expected<std::unique_ptr<llvm::Module>>
  read(size_t UnitIndex, llvm::LLVMContext &Context) const;
  llvm::Expected<ResolvedPlan> planFor(size_t UnitIndex,
                                       const ResolvedPlan &R) const;
  llvm::Expected<CompiledUnit> compileUnit(size_t UnitIndex,
                                           const ResolvedPlan &R);
  llvm::Expected<std::unique_ptr<llvm::Module>>
  readSlice(size_t UnitIndex, uint64_t Instructions,
            llvm::LLVMContext &Context) const;

  /// Those that are optimised and emitted on their own.
  std::vector<Unit> separateUnits() const;
  llvm::Expected<std::unique_ptr<llvm::Module>>
  merge(const ResolvedPlan &R, llvm::StringRef Directory,
        llvm::LLVMContext &Context);
  /// The key of the function that a checkpoint calls \p Symbol, if that is
  /// clear.
  std::optional<FunctionKey> originalKey(llvm::StringRef Symbol) const;

  Program P;
  BuildQueries Queries;
  std::string Scratch;
  /// For each unit, the table's index of each function that it defines.
  std::vector<llvm::StringMap<unsigned>> Indices;
  FunctionTable Functions;
  SourceFacts Source;

  std::vector<Choice> Choices;
  bool WithTable = false;
  std::vector<std::string> Hot;
  double SecondsSaved = 0;
};

} // namespace poset

#endif // POSET_BUILD_COMPILER_H
