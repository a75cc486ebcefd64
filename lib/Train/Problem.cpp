//===- Problem.cpp - What a search is told of a session -------------------===//

#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Program/Compiler.h"
#include "Session.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace poset;

/// The excluded functions, and all that could be inlined into them.
static std::vector<bool> findFrozen(const Outline &Functions,
                                    ArrayRef<std::string> Excluded) {
  std::vector<bool> Frozen(Functions.size());
  for (bool Changed = !Excluded.empty(); std::exchange(Changed, false);)
    for (auto [Index, F] : enumerate(Functions))
      if (!Frozen[Index] &&
          (is_contained(Excluded, F.Key.Symbol) ||
           any_of(F.Callers, [&](unsigned Caller) { return Frozen[Caller]; })))
        Frozen[Index] = Changed = true;
  return Frozen;
}

/// The parameters that would do nothing here, or that the user's link sets.
static Command findIdleParameters(const Session &S, const HostOptions &Host) {
  Command Names;
  const Program &P = S.Captured;
  bool LinkTakesOptions =
      !S.Options.borrowsBuild() || !(Host.isThin() || S.Commands.IsPartlyTuned);
  for (const Parameter &Setting : S.vocabulary().Parameters) {
    auto Sets = [&](StringRef Word) {
      return Word.contains("-" + Setting.Name);
    };
    const ParameterInfo &Info = infoOf(Setting);
    // ThinLTO leaves the late passes to the linker, which takes only options.
    bool IsLost =
        Info.isOption() ? P.usesLTO() && !LinkTakesOptions : Host.isThin();
    if (!Info.suits(Triple(P.triple())) || (Info.isLate() && IsLost) ||
        (P.usesLTO() &&
         (!Info.worksUnderLTO() || any_of(P.Links.front().Line, Sets))))
      Names.push_back(Setting.Name);
  }
  return Names;
}

/// What is left of \p Earlier in this program and these options.
static Phase adapt(const Phase &Earlier, const Vocabulary &Words,
                   const SearchProblem &Problem) {
  Phase Old = carryOver(Earlier, Words, Problem.Words, Problem.Excluded);
  Phase New{Problem.Frozen.empty() ? Old.Module : Problem.Words.reference(),
            {}};
  if (!Problem.ModuleOnly && Problem.Frozen.empty())
    for (const FunctionInfo &F : Problem.Functions)
      if (auto It = Old.Functions.find(F.Key); It != Old.Functions.end())
        New.Functions.insert(*It);
  return New;
}

SearchProblem poset::describeProblem(const Session &S) {
  SearchProblem Problem;
  Problem.Level = S.Captured.Level;
  Problem.Target = S.Captured.triple().str();
  Problem.Words = S.vocabulary();
  Problem.Functions = S.Functions;
  Problem.BaselineSizes = S.Reference.Built.FunctionSizes;

  Problem.CostsByFunction = isStatic(S.Options.Measuring.Goal);
  if (Problem.CostsByFunction)
    Problem.OwnShare = static_cast<double>(S.Reference.Built.OwnBytes) /
                       static_cast<double>(S.Reference.Built.Size);
  Problem.Noisy = S.Runs->isNoisy();
  Problem.Timed = isTimed(S.Options.Measuring.Goal);
  HostOptions Host = hostOf(S.Captured.Units.front());
  Problem.Span = Host.span(Problem.Words);
  Problem.Excluded = S.Options.Keep.Passes;
  append_range(Problem.Excluded, findIdleParameters(S, Host));
  unsigned Risks = risk::Retired;
  if (S.Options.Workloads.empty())
    Risks |= risk::NeedsWorkload;
  if (S.Options.Keep.ConstantTime)
    Risks |= risk::Branches;
  append_range(Problem.Excluded, leversWith(Risks, Problem.Words));
  if (!S.Options.Keep.Functions.empty())
    Problem.Frozen = findFrozen(S.Functions, S.Options.Keep.Functions);
  Problem.ModuleOnly = S.Options.ModuleOnly;
  Problem.UsePrior = S.Options.UsePrior;
  Problem.MayFocus = Problem.Timed && !Problem.ModuleOnly &&
                     !S.Options.Keep.needWholeBuilds() &&
                     !S.Captured.usesLTO() &&
                     S.Reference.Seconds >= S.Options.FocusAbove;
  if (S.StoredBest)
    Problem.Earlier = adapt(S.StoredBest->Compile, Problem.Words, Problem);
  else if (const std::optional<Model> &Old = S.Options.Earlier)
    Problem.Earlier = adapt(orderingsOf(*Old), Old->Words, Problem);
  return Problem;
}

EvaluatorOptions poset::describeEvaluation(const Session &S) {
  const TrainOptions &Options = S.Options;
  double Unit = Options.Keep.SizeIsRelative
                    ? static_cast<double>(S.Reference.Built.OwnBytes)
                    : 1;
  return {Options.Measuring.Goal,
          S.Reference,
          S.Reference.binary(),
          Options.Measuring.MemoryLimit,
          Options.Overlap,
          static_cast<uint64_t>(Options.Keep.MaxSize * Unit),
          std::min(1.0, S.Reference.Seconds / S.Stock.seconds())};
}
