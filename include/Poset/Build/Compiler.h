//===- Compiler.h - Compile candidates in process ---------------*- C++ -*-===//

#ifndef POSET_BUILD_COMPILER_H
#define POSET_BUILD_COMPILER_H

#include "Poset/Capture/Program.h"
#include "Poset/Image/Compare.h"
#include "Poset/Measure/FunctionIndex.h"
#include "Poset/Model/Choices.h"
#include "Poset/Pipeline/Host.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "llvm/ADT/StringSet.h"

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
struct LinkRequest;

struct BuildScope {
  Extent Builds = Extent::Whole;
  PartsQuery Parts = {};
  /// In a program of many units, a crash may cost only the parts of its own.
  bool ToleratesCrashes = false;
};

/// Knows a program's functions, and builds it. Building sets LLVM's global
/// options and may abort, so each build belongs in a fork.
class Compiler {
public:
  /// \p Scratch is a directory that all the workers of this machine share.
  static llvm::Expected<std::unique_ptr<Compiler>>
  load(Program P, BuildQueries Queries, llvm::StringRef Scratch);

  const FunctionTable &functions() const { return Table.functions(); }
  const std::vector<Choice> &choices() const { return Choices; }

  /// Has the next build look its choices up in a table.
  void tabulateChoices() { WithTable = true; }

  /// Builds as much as \p Scope asks for into \p Directory. A unit is compiled
  /// only if its part of the plan is new. A whole build has the harms that \p
  /// Against shows.
  llvm::Expected<Artifact> build(const ResolvedPlan &R,
                                 llvm::StringRef Directory,
                                 const BuildScope &Scope = {},
                                 const Yardstick &Against = {});

  /// Compiles \p Units ahead of such a build, which may be another worker's.
  llvm::Error precompile(const ResolvedPlan &R, const BuildScope &Scope,
                         llvm::ArrayRef<unsigned> Units);

  /// What the units that were not compiled again had taken.
  double secondsSaved() const { return SecondsSaved; }

  /// Describes the build in \p Directory. To see which parts of its objects
  /// stay, it links them into \p Output, with \p LinkOptions under LTO. The
  /// size is that of the binaries in \p Directory, whichever linker made them.
  llvm::Expected<Artifact> inspect(llvm::StringRef Directory,
                                   llvm::StringRef Output,
                                   llvm::ArrayRef<std::string> LinkOptions,
                                   bool ListsParts = false) const;

private:
  Compiler(Program P, BuildQueries Queries, llvm::StringRef Scratch)
      : P(std::move(P)), Queries(std::move(Queries)), Scratch(Scratch) {}
  llvm::Expected<std::unique_ptr<llvm::Module>>
  read(size_t UnitIndex, llvm::LLVMContext &Context) const;
  llvm::Expected<ResolvedPlan> planFor(size_t UnitIndex,
                                       const ResolvedPlan &R) const;
  /// What \p Compile gives, unless \p Step has been taken before for that unit
  /// and plan.
  llvm::Expected<CompiledUnit>
  cached(llvm::StringRef Step, size_t UnitIndex, const ResolvedPlan &Own,
         llvm::function_ref<llvm::Expected<CompiledUnit>()> Compile);
  llvm::Expected<CompiledUnit> compileUnit(size_t UnitIndex,
                                           const ResolvedPlan &R);
  llvm::Expected<Artifact> buildWhole(const ResolvedPlan &R,
                                      llvm::StringRef Directory,
                                      const Yardstick &Against,
                                      bool ListsParts);

  // In CompilerSample.cpp.
  llvm::Expected<Artifact> buildSample(const ResolvedPlan &R);

  // In CompilerMidpoint.cpp.
  /// Whether the end of inlining is one point in the build of \p R.
  bool hasMidpoint(const ResolvedPlan &R) const;
  /// How many modules are optimised on their own: all the units, or under LTO
  /// the merged one, which stands in for the first.
  size_t numModules() const { return P.usesLTO() ? 1 : P.Units.size(); }
  Unit unitOfModule(size_t Index) const;
  llvm::Expected<ResolvedPlan> planForModule(size_t Index,
                                             const ResolvedPlan &R) const;
  /// Each function of the result carries its key.
  llvm::Expected<std::unique_ptr<llvm::Module>>
  readWithKeys(size_t UnitIndex, llvm::LLVMContext &Context) const;
  llvm::Expected<std::unique_ptr<llvm::Module>>
  merge(const ResolvedPlan &R, llvm::StringRef Directory,
        llvm::LLVMContext &Context);

  /// The bitcode of a module where inlining is over, and its parts, without
  /// their sizes. If \p Linkable, it is ready to be patched.
  llvm::Expected<CompiledUnit> runEarlyHalf(size_t Index,
                                            const ResolvedPlan &Own,
                                            llvm::StringRef Directory,
                                            bool Linkable);

  // In CompilerSizes.cpp.
  llvm::Expected<CompiledUnit> measureModule(size_t Index,
                                             const ResolvedPlan &R,
                                             llvm::StringRef Directory,
                                             bool MayCrash);
  llvm::Error measureParts(const ResolvedPlan &R, llvm::StringRef Directory,
                           llvm::ArrayRef<unsigned> Modules,
                           bool ToleratesCrashes, Artifact &Built);

  // In CompilerPatch.cpp.
  llvm::Expected<CompiledUnit>
  finishModule(size_t Index, ResolvedPlan Own, const CompiledUnit &Midpoint,
               const llvm::StringSet<> *Only) const;
  llvm::Error patchModule(size_t Index, const ResolvedPlan &R,
                          LinkRequest &Request, std::vector<Part> &Parts);
  llvm::Expected<Artifact> buildPatched(const ResolvedPlan &R,
                                        llvm::StringRef Directory);

  Program P;
  BuildQueries Queries;
  std::string Scratch;
  FunctionIndex Table;
  SourceFacts Source;

  std::vector<Choice> Choices;
  bool WithTable = false;

  double SecondsSaved = 0;
};

} // namespace poset

#endif // POSET_BUILD_COMPILER_H
