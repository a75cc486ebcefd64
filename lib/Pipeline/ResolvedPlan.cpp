//===- ResolvedPlan.cpp - A plan that is ready to be built ----------------===//

#include "Poset/Pipeline/ResolvedPlan.h"
#include "ApplyRules.h"
#include "LinkPlan.h"
#include "Poset/Model/Builtin.h"
#include "Poset/Model/Describe.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/Drift.h"
#include "Poset/Pipeline/Optimize.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"

#define GET_COMPAT_PASSES
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

char NotApplicableError::ID;

const Point &ResolvedPlan::overrideFor(const Function &F) const {
  const auto &Overrides = Orderings.Functions;
  if (std::optional<FunctionKey> Key = carriedKey(F))
    return Orderings.pointFor(*Key);
  FunctionKey Global{F.getName().str(), ""};
  if (!F.hasLocalLinkage())
    return Orderings.pointFor(Global);

  // The sources' root is wherever the checkout is, so a key's file matches the
  // end of the path. The longest match is the most specific.
  const Point *Best = &Orderings.Module;
  size_t Longest = 0;
  for (auto It = Overrides.upper_bound(Global);
       It != Overrides.end() && It->first.Symbol == Global.Symbol; ++It) {
    const std::string &File = It->first.File;
    if (File.size() > Longest &&
        matchesFile(sourcePath(*F.getParent()), File)) {
      Best = &It->second;
      Longest = File.size();
    }
  }
  return *Best;
}

Expected<ResolvedPlan>
ResolvedPlan::forFile(OptimizationLevel Own,
                      function_ref<bool(StringRef)> Defines) const {
  ResolvedPlan R{Own, Vocab, {Orderings.Module, {}}, Choices};
  for (const auto &Override : Orderings.Functions)
    if (Defines(Override.first.Symbol))
      R.Orderings.Functions.insert(Override);
  if (Deferred)
    if (Error E = Deferred->addTo(Vocab, R.Orderings, Defines))
      return E;

  R.Learnt = Learnt;
  R.Runs = Runs;
  R.Recall = Recall;
  R.Roles = Roles;
  if (Own == Level) {
    R.Rules = Rules;
    R.PreLink = PreLink;
    R.Link = Link;
  } else {
    R.Vocab = stockVocabulary(Own);
    R.Rules = carryOver(Rules, Vocab, R.Vocab);
    R.Orderings = carryOver(R.Orderings, Vocab, R.Vocab);
  }
  return R;
}

Error ResolvedPlan::allowTries(unsigned Count) {
  if (Count > MaxTries)
    return createStringError("there can be at most " + Twine(MaxTries) +
                             " tries");
  if (Count && !Level.isOptimizingForSize())
    return createStringError("tries measure size, and the model is for -" +
                             levelName(Level));
  Tries = Count;
  // Tries start from the stock pipeline of each file.
  if (Tries && !Builtin.empty())
    OtherLevels = {OptimizationLevel::Os};
  return Error::success();
}

bool ResolvedPlan::reachesLinker() const {
  return Link ||
         valueOf(Mechanism::LinkPasses, Vocab, Orderings.Module) != nullptr;
}

bool ResolvedPlan::onlyHasSwitches() const {
  return HasSwitches && !Tries && isStock() && Choices.empty() &&
         (!Deferred || Deferred->empty()) && LinkOptions.empty() && !PreLink &&
         !reachesLinker();
}

bool ResolvedPlan::isForAnotherTarget(const Module &M) const {
  return !isSameArchitecture(Target, compat::tripleOf(M).str());
}

bool ResolvedPlan::covers(const Module &M) const {
  // Tries measure for themselves, on any target.
  if (!Builtin.empty() && !Tries &&
      !builtinFor(Builtin, compat::tripleOf(M).str()))
    return false;
  return !OnlySources ||
         any_of(Sources, [Path = sourcePath(M)](const SourceFile &S) {
           return S.matches(Path);
         });
}

ResolvedPlan poset::stockPlan(OptimizationLevel Level) {
  ResolvedPlan R{Level, stockVocabulary(Level), {}};
  R.Orderings.Module = R.Vocab.reference();
  return R;
}

Phase poset::orderingsOf(const Model &M, bool Minimize) {
  if (M.Verified && !Minimize)
    return M.Verified->Compile;
  return {minimize(M.Predictor, M.Vocab.reference()).Where, {}};
}

std::vector<std::string> poset::optionsOf(const Vocabulary &Vocab,
                                          const Point &X) {
  std::vector<std::string> Options;
  for (auto [P, Number] : zip(Vocab.Parameters, X.Values))
    if (Number && infoOf(P).isOption() && !(infoOf(P).Risks & risk::Retired))
      Options.push_back("-" + P.Name + "=" + plainText(P.Values[Number - 1]));
  return Options;
}

Point poset::linkPart(const Vocabulary &Vocab, Point X, bool IsThin) {
  X.Slots.clear();
  // The plugin then sets them, in step with its guards.
  bool AreCarried =
      !IsThin && valueOf(Mechanism::LinkPasses, Vocab, X) != nullptr;
  for (auto [P, Number] : zip(Vocab.Parameters, X.Values))
    if (const ParameterInfo &Info = infoOf(P); AreCarried || !Info.isOption() ||
                                               !Info.isLate() ||
                                               !Info.worksUnderLTO())
      Number = 0;
  return X;
}

std::vector<std::string> poset::leversLeftOut(const Model &M) {
  if (!M.Verified || errorToBool(checkAllowed(M.Vocab)))
    return {};
  std::vector<std::string> Levers =
      leversWith(risk::Retired, M.Vocab, M.Verified->Compile);
  if (!M.Verified->Link || !M.Verified->Link->Module.Slots.empty())
    return Levers;
  bool TakesOptions = !M.OnlySources || M.Provenance.getString("lto") != "thin";
  for (auto [P, Number] :
       zip(M.Vocab.Parameters, M.Verified->Link->Module.Values))
    if (Number && !(TakesOptions && infoOf(P).worksUnderLTO()))
      Levers.push_back(P.Name);
  return Levers;
}

static Expected<ResolvedPlan> resolve(Model M, bool Minimize, StringRef Path) {
  if (M.Kind != PipelineKind)
    return createStringError("a model of kind '" + M.Kind +
                             "' does not describe an LLVM pipeline");
  Expected<OptimizationLevel> Level = parseLevel(M.Level);
  if (!Level)
    return Level.takeError();
  std::string Target = M.Provenance.getString("target").value_or("").str();
  // It promises nothing about any one program, so it serves any LLVM.
  if (Path.starts_with(BuiltinPrefix)) {
    Vocabulary Vocab = stockVocabulary(*Level);
    Command Unchecked = leversWith(risk::NeedsWorkload, Vocab);
    Phase Orderings =
        carryOver(orderingsOf(M, Minimize), M.Vocab, Vocab, Unchecked);
    ResolvedPlan R{*Level, std::move(Vocab), std::move(Orderings)};
    R.Target = Target;
    R.Builtin = Path.str();
    if (!Minimize)
      R.Rules = carryOver(M.Rules, M.Vocab, R.Vocab, Unchecked);
    return R;
  }
  StringRef Major =
      M.Provenance.getString("llvm").value_or("").split('.').first;
  if (!Major.empty() && Major != utostr(LLVM_VERSION_MAJOR))
    return make_error<NotApplicableError>("it was trained with LLVM " + Major +
                                          ", not " + Twine(LLVM_VERSION_MAJOR) +
                                          " (retrain with --from)");
  if (Error E = checkAllowed(M.Vocab))
    return E;
  ResolvedPlan R{*Level,
                 M.Vocab,
                 orderingsOf(M, Minimize),
                 M.Verified.value_or(Plan()).Choices,
                 std::move(M.Sources),
                 M.OnlySources,
                 Target};
  for (StringRef Other : M.OtherLevels)
    if (Error E = parseLevel(Other).moveInto(R.OtherLevels.emplace_back()))
      return E;
  R.HasSwitches = !M.Switches.empty();
  R.Roles = std::move(M.Roles);
  if (!M.Learnt.empty())
    R.Learnt = std::make_shared<Effects>(
        carryOver(M.Learnt, M.Vocab, stockVocabulary(*Level)));
  if (!Minimize)
    R.Rules = std::move(M.Rules);
  if (!M.Verified || Minimize)
    return R;
  R.PreLink = M.Verified->PreLink;
  if (const std::optional<Phase> &Link = M.Verified->Link) {
    if (!Link->Module.Slots.empty())
      R.Link = Link;
    if (!R.Link || M.Provenance.getString("lto") == "thin")
      R.LinkOptions =
          optionsOf(M.Vocab, linkPart(M.Vocab, Link->Module, /*IsThin=*/true));
  }
  return R;
}

Expected<ResolvedPlan> poset::readResolvedPlan(StringRef Path, bool Minimize,
                                               std::string *Digest) {
  auto Deferred = std::make_shared<SharedOverrides>();
  Expected<Model> M = readModel(Path, Digest, Deferred.get());
  if (!M)
    return M.takeError();
  Expected<ResolvedPlan> R = resolve(std::move(*M), Minimize, Path);
  if (!R && !R.errorIsA<NotApplicableError>())
    return createFileError(Path, R.takeError());
  if (R && !Minimize)
    R->Deferred = std::move(Deferred);
  return R;
}
