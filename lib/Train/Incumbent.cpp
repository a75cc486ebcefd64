//===- Incumbent.cpp - The model that a new one would replace -------------===//

#include "Poset/Model/PlanCodec.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "UsersBuild.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include <utime.h>

using namespace llvm;
using namespace poset;

bool poset::claimsToBeModel(StringRef Text) {
  std::optional<json::Value> JSON = expectedToOptional(parseBoundedJSON(Text));
  return JSON && JSON->getAsObject() &&
         JSON->getAsObject()->getString("format") == "llvm-poset-model";
}

Expected<Incumbent> poset::readIncumbent(StringRef Path) {
  Expected<ConfigurationFiles> Files = ConfigurationFiles::read(Path);
  if (Files && (Files->ModelText.empty() || claimsToBeModel(Files->ModelText)))
    return Incumbent{Path.str(), *Files,
                     expectedToOptional(parseModel(Files->ModelText))};
  return joinErrors(createStringError("'" + Path +
                                      "' is not a model, and would be "
                                      "overwritten; move it, or name another "
                                      "file with -o"),
                    Files.takeError());
}

static bool editsNothing(const Phase &P, const Vocabulary &Vocab) {
  return P.Module.Slots == Vocab.reference().Slots && P.Functions.empty() &&
         Vocab.settings(P.Module).empty();
}

static bool onlyKeepsBaseline(const Model &M) {
  return M.Outcome && !M.Outcome->Improved && M.Verified &&
         M.Switches.empty() && M.Verified->Choices.empty() &&
         editsNothing(M.Verified->Compile, M.Vocab);
}

Expected<std::string>
poset::installModel(StringRef Path, const ConfigurationFiles &New,
                    ArrayRef<std::string> Outputs,
                    const ConfigurationFiles &Expendable) {
  // It may have changed while training went on.
  Expected<ConfigurationFiles> Old = ConfigurationFiles::read(Path);
  if (!Old)
    return Old.takeError();
  std::optional<Model> Parsed = expectedToOptional(parseModel(Old->ModelText));
  // A profile that no model names is the user's.
  bool OwnsProfile = !Old->ModelText.empty() &&
                     (!Parsed || SwitchSet{Parsed->Switches}.hasProfile());
  bool LosesProfile = !Old->Profile.empty() && Old->Profile != New.Profile &&
                      (OwnsProfile || !New.Profile.empty());
  // Make must still see that it is up to date.
  if (Old->ModelText == New.ModelText &&
      (New.Profile.empty() || Old->Profile == New.Profile) &&
      !utime(Path.str().c_str(), nullptr))
    return "";
  std::string Copy;
  if (LosesProfile ||
      (!Old->ModelText.empty() && Old->ModelText != Expendable.ModelText &&
       !(Parsed && onlyKeepsBaseline(*Parsed)))) {
    do
      if (Error E =
              createUnusedFile(Path.str() + ".old", Outputs).moveInto(Copy))
        return E;
    while (sys::fs::exists(profilePath(Copy)));
    if (!OwnsProfile && !LosesProfile)
      Old->Profile.clear();
    if (Error E = Old->write(Copy))
      return E;
  }
  if (Error E = New.write(Path))
    return E;
  if (LosesProfile && New.Profile.empty())
    if (std::error_code EC = sys::fs::remove(profilePath(Path)))
      return createFileError(profilePath(Path), EC);
  return Copy;
}

std::string poset::whyIncumbentIsOut(const TrainOptions &Options) {
  const std::optional<Model> &Old = Options.Results.Existing.Parsed;
  if (Options.Results.Existing.Files.ModelText.empty())
    return "there was none when training began";
  if (!Old)
    return toString(
        parseModel(Options.Results.Existing.Files.ModelText).takeError());
  if (onlyKeepsBaseline(*Old))
    return "it only keeps the baseline";
  if (Options.Search.MaxTrials == 0U)
    return "--trials=0 asks for the baseline";
  if (Options.Results.Fresh)
    return "--fresh starts again";
  if (Old->Kind != (Options.Source.Gcc.empty() ? PipelineKind : GccKind))
    return "it is of kind '" + Old->Kind + "'";
  if (Old->Outcome &&
      (Old->Outcome->Objective != nameOf(Options.Measuring.Goal) ||
       Old->Outcome->Maximize != Options.Measuring.Maximize))
    return "it is for another objective";
  if (StringRef Bar = Options.findBarToSwitches();
      !Bar.empty() && !Old->Switches.empty())
    return "it has build switches, which do not go with " + Bar.str();
  if (Options.Source.borrowsBuild() && !Old->OnlySources)
    return "it does not say which files of the build it is for";
  return "";
}

/// Why \p M does not suit this program and its constraints, as far as that
/// shows without a build, or the empty string.
static std::string findMisfit(const Model &M, const TrainOptions &Options,
                              const TunableProgram &Code,
                              const Baseline &Base) {
  if (Code.Kind == GccKind) {
    if (!M.Verified)
      return "it has no plan";
    // A model is not trusted to name flags of its own.
    for (SlotIndex Index : M.Verified->Compile.Module.Slots)
      if (const std::string &Flag = M.Vocab.Slots[Index].Pass;
          none_of(Code.Vocab.Slots,
                  [&](const Slot &Known) { return Known.Pass == Flag; }))
        return "-f" + Flag + " is not among the flags to tune";
    return "";
  }
  if (M.otherCompiler().empty() == Code.Commands.Trained.StandsIn)
    return "it is for a build by another compiler";
  Phase Own = orderingsOf(M);
  if (Options.Search.ModuleOnly && !Own.Functions.empty())
    return "it has orderings for functions, which --module-only forbids";
  if (Options.Search.FreezeOrdering && !editsNothing(Own, M.Vocab))
    return "it edits the pipeline, which --freeze-ordering forbids";
  Phase Whole = carryOver(Own, M.Vocab, M.Vocab);
  // What only --explore tries is no misfit.
  TrainOptions Open = Options;
  Open.Search.Explore = Open.Search.TriesSaveRestore = true;
  for (const std::string &Name : describeProblem(Open, Code, Base).Excluded)
    if (Phase Without = carryOver(Own, M.Vocab, M.Vocab, Name);
        Without.Module != Whole.Module ||
        Without.Functions != Whole.Functions ||
        carryOver(M.Rules, M.Vocab, M.Vocab, Name).size() != M.Rules.size())
      return "it edits '" + Name + "', which is excluded";
  return "";
}

static bool haveEqualPlans(const Model &A, const Model &B) {
  auto Left = [](const Model &M) {
    return M.Program ? M.Program->Left : LeftFiles();
  };
  return A.Switches == B.Switches && Left(A) == Left(B) &&
         A.ProfileDigest == B.ProfileDigest && A.Level == B.Level &&
         A.Verified && B.Verified &&
         PlanCodec(A.Vocab).encode(*A.Verified) ==
             PlanCodec(B.Vocab).encode(*B.Verified);
}

/// Whether \p New comes of the same training as \p Old, taken as far or
/// further.
static bool continuesTraining(const Model &New, const Model &Old) {
  json::Object Before = Old.Provenance, After = New.Provenance;
  bool IsLonger = After.getInteger("trials") >= Before.getInteger("trials");
  Before.erase("trials");
  After.erase("trials");
  return IsLonger && toText(std::move(Before)) == toText(std::move(After));
}

/// If it cannot be built, the result's breach says why.
static Expected<TunedBuild>
buildIncumbent(const TrainOptions &Options, Toolchain &Tools,
               const Baseline &Base, const UsersBuild *Own, Budget &Time) {
  const Incumbent &Existing = Options.Results.Existing;
  Configuration Old{*Existing.Parsed, absolutePath(Existing.Path)};
  auto RuleOut = [](std::string Why) { return TunedBuild{{}, std::move(Why)}; };
  SwitchSet Switches;
  if (Error E = joinErrors(Old.switches().moveInto(Switches),
                           Tools.external().jobFor(Old).takeError()))
    return RuleOut(toString(std::move(E)));
  bool IsPlain = !Own && Switches.empty();
  SwitchedBuild Other;
  if (!IsPlain)
    if (Error E = Other.make(Options, Switches, &Old.Tuning, Time))
      return RuleOut(toString(std::move(E)));
  if (Old.Tuning.Level !=
      (IsPlain ? Tools : Other.tools()).program().Captured.Level)
    return RuleOut("it is for -" + Old.Tuning.Level);
  if (IsPlain)
    return buildWithPlan(Old, Options, Tools, Base);

  Expected<UsersBuild> Described =
      Own ? *Own : UsersBuild::describe(Options, Tools, Base);
  if (!Described)
    return Described.takeError();
  for (StringRef Name : Switches.Names)
    if (std::string Why = findContraryFlag(Described->ExplicitFlags, Name);
        !Why.empty())
      return RuleOut(Why);
  return Other.withPlan(Old, *Described, Tools, Base.Runs->isNoisy());
}

Error poset::judgeIncumbent(const TrainOptions &Options, Toolchain &Tools,
                            const Baseline &Base, const UsersBuild *Own,
                            Verifier &Judge, ProjectTests &Tests, Budget &Time,
                            std::optional<TunedBuild> &Winner,
                            TrainResult &Result) {
  std::string &Why = Result.WhyFate;
  if (Why = whyIncumbentIsOut(Options); !Why.empty())
    return Error::success();
  const Model &Existing = *Options.Results.Existing.Parsed;
  if (Why = findMisfit(Existing, Options, Tools.program(), Base); !Why.empty())
    return Error::success();
  if (Winner && haveEqualPlans(Result.Trained, Existing)) {
    Result.Fate = IncumbentFate::Replaced;
    Why = "the new one has the same plan";
    return Error::success();
  }

  Time.begin("measuring the existing model");
  Expected<TunedBuild> Old = buildIncumbent(Options, Tools, Base, Own, Time);
  if (!Old)
    return Old.takeError();
  if (Why = Old->Breach; !Why.empty())
    return Error::success();
  if (Error E = Judge.vet(Old->Shipped.Build).moveInto(Why); E || !Why.empty())
    return E;
  double Seconds = std::min(Time.secondsToRace(), Time.secondsLeft() - 0.2) /
                   (Winner ? 2 : 1);
  Expected<Assessment> A =
      Judge.assess(Old->Shipped, Seconds, /*IsIncumbent=*/true);
  if (!A)
    return A.takeError();
  // A minimum gain that the user asks for is a constraint like the others.
  const Verdict &V = A->Figures;
  double BestCost =
      Options.Measuring.displayed(Estimate{V.Ratio, V.Low, V.High}).Low;
  if (A->IsHarmful || (Options.MinGain && BestCost >= 1 - *Options.MinGain)) {
    Why = V.Reason;
    return Error::success();
  }

  // Resuming must end with the model that training in one go does.
  Expected<bool> IsBeaten =
      Winner ? Judge.beats(Winner->Shipped, Old->Shipped, Seconds,
                           continuesTraining(Result.Trained, Existing))
             : false;
  if (!IsBeaten)
    return IsBeaten.takeError();
  if (*IsBeaten) {
    Why = formatv("it measured {0:f3} of the baseline", V.Ratio);
    // To be beaten on one program says nothing of its worth for another.
    if (json::Object Before = Existing.Provenance;
        toText(Before["inputs"]) == toText(Result.Trained.Provenance["inputs"]))
      Result.Fate = IncumbentFate::Replaced;
    return Error::success();
  }

  Configuration Kept{Existing, absolutePath(Options.Results.Existing.Path)};
  if (Error E = Tests.run(Kept, Old->Shipped.Build, Tools).moveInto(Why);
      E || !Why.empty())
    return E;
  const Verdict &Lost = *Result.Trained.Outcome;
  Why = Winner ? formatv("the best candidate, at {0:f3} of the baseline, is "
                         "not {1}better",
                         Lost.Ratio, Base.Runs->isNoisy() ? "clearly " : "")
                     .str()
               : Lost.Reason;
  Result.Fate = IncumbentFate::Kept;
  Result.Trained = Existing;
  Result.Trained.Outcome = V;
  Result.Seen.Steps.clear();
  Result.Seen.Runs = std::move(A->Runs);
  Result.Seen.Validation = std::move(A->Validation);
  Winner = std::move(*Old);
  return Error::success();
}
