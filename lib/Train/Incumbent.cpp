//===- Incumbent.cpp - The model that a new one would replace -------------===//

#include "Poset/Model/Names.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Poset/Pipeline/Recipe.h"
#include "Poset/Program/Gcc.h"
#include "Poset/Support/Files.h"
#include "Poset/Support/JSON.h"
#include "Session.h"
#include "llvm/Support/FileSystem.h"
#include <utime.h>

using namespace llvm;
using namespace poset;

bool poset::claimsToBeModel(StringRef Text) {
  std::optional<json::Value> JSON = expectedToOptional(parseBoundedJSON(Text));
  return JSON && JSON->getAsObject() &&
         JSON->getAsObject()->getString("format") == "llvm-poset-model";
}

/// Empty for a device, which has nothing to lose.
static Expected<std::string> readIfRegular(StringRef Path) {
  return sys::fs::is_regular_file(Path) ? readFile(Path, /*MaxMebibytes=*/64)
                                        : std::string();
}

Expected<Incumbent> poset::readIncumbent(StringRef Path) {
  Expected<std::string> Text = readIfRegular(Path);
  if (Text && (Text->empty() || claimsToBeModel(*Text)))
    return Incumbent{Path.str(), *Text, expectedToOptional(parseModel(*Text))};
  return joinErrors(createStringError("'" + Path +
                                      "' is not a model, and would be "
                                      "overwritten; move it, or name another "
                                      "file with -o"),
                    Text.takeError());
}

static bool editsNothing(const Phase &P, const Vocabulary &Words) {
  return P.Module.Slots == Words.reference().Slots && P.Functions.empty() &&
         Words.settings(P.Module).empty();
}

static bool onlyKeepsBaseline(const Model &M) {
  return M.Outcome && !M.Outcome->Improved && M.Verified &&
         M.Verified->Choices.empty() &&
         editsNothing(M.Verified->Compile, M.Words);
}

Expected<std::string> poset::installModel(StringRef Path, StringRef Text,
                                          ArrayRef<std::string> Outputs,
                                          StringRef Expendable) {
  // It may have changed while training went on.
  Expected<std::string> Old = readIfRegular(Path);
  if (!Old)
    return Old;
  // Make must still see that it is up to date.
  if (*Old == Text && !utime(Path.str().c_str(), nullptr))
    return "";
  std::optional<Model> Parsed = expectedToOptional(parseModel(*Old));
  std::string Copy;
  if (!Old->empty() && *Old != Text && *Old != Expendable &&
      !(Parsed && onlyKeepsBaseline(*Parsed))) {
    if (Error E = createUnusedFile(Path.str() + ".old", Outputs).moveInto(Copy))
      return E;
    if (Error E = replaceFile(Copy, *Old))
      return E;
  }
  if (Error E = replaceFile(Path, Text))
    return E;
  return Copy;
}

std::string poset::whyIncumbentIsOut(const TrainOptions &Options) {
  const std::optional<Model> &Old = Options.Existing.Parsed;
  if (Options.Existing.Text.empty())
    return "there was none when training began";
  if (!Old)
    return toString(parseModel(Options.Existing.Text).takeError());
  if (onlyKeepsBaseline(*Old))
    return "it only keeps the baseline";
  if (Options.MaxTrials == 0U)
    return "--trials=0 asks for the baseline";
  if (Options.Fresh)
    return "--fresh starts again";
  if (Old->Kind != (Options.Gcc.empty() ? PipelineKind : GccKind))
    return "it is of kind '" + Old->Kind + "'";
  if (Old->Outcome &&
      (Old->Outcome->Objective != objectiveName(Options.Measuring.Goal) ||
       Old->Outcome->Maximize != Options.Measuring.Maximize))
    return "it is for another objective";
  if (Options.borrowsBuild() && !Old->OnlySources)
    return "it does not say which files of the build it is for";
  return "";
}

std::string poset::findMisfit(const Session &S, const Model &M) {
  if (M.Level != S.Captured.Level)
    return "it is for -" + M.Level;
  if (!S.buildsInProcess()) {
    if (!M.Verified)
      return "it has no plan";
    // A model is not trusted to name flags of its own.
    for (SlotIndex Index : M.Verified->Compile.Module.Slots)
      if (const std::string &Flag = M.Words.Slots[Index].Pass;
          none_of(S.vocabulary().Slots,
                  [&](const Slot &Known) { return Known.Pass == Flag; }))
        return "-f" + Flag + " is not among the flags to tune";
    return "";
  }
  Phase Own = orderingsOf(M);
  if (S.Options.ModuleOnly && !Own.Functions.empty())
    return "it has orderings for functions, which --module-only forbids";
  if (S.Options.FreezeOrdering && !editsNothing(Own, M.Words))
    return "it edits the pipeline, which --freeze-ordering forbids";
  Phase Whole = carryOver(Own, M.Words, M.Words);
  for (const std::string &Name : describeProblem(S).Excluded)
    if (Phase Without = carryOver(Own, M.Words, M.Words, Name);
        Without.Module != Whole.Module || Without.Functions != Whole.Functions)
      return "it edits '" + Name + "', which is excluded";
  return "";
}

Error poset::startIncumbentBuild(Session &S, RealBuild &Build) {
  const Incumbent &Old = S.Options.Existing;
  if (!S.buildsInProcess())
    return S.startBuild(Build,
                        gccFlags(Old.Parsed->Words,
                                 Old.Parsed->Verified->Compile.Module.Slots));
  return S.startTunedBuild(Build, absolutePath(Old.Path));
}

bool poset::haveEqualPlans(const Model &A, const Model &B) {
  return A.Verified && B.Verified &&
         Names(A.Words).encode(*A.Verified) ==
             Names(B.Words).encode(*B.Verified);
}

bool poset::continuesTraining(const Model &New, const Model &Old) {
  json::Object Before = Old.Provenance, After = New.Provenance;
  bool IsLonger = After.getInteger("trials") >= Before.getInteger("trials");
  Before.erase("trials");
  After.erase("trials");
  return IsLonger && toText(std::move(Before)) == toText(std::move(After));
}

Expected<BuildResult> poset::completeArtifact(Session &S, const Model &M,
                                              Artifact Built) {
  bool CountsIR = S.Options.Measuring.Goal == Objective::IRSize;
  if (!CountsIR && !S.Options.Keep.MaxFrame && S.Options.Keep.Functions.empty())
    return BuildResult{Fault::None, "", std::move(Built)};
  Plan P{carryOver(orderingsOf(M), M.Words, S.vocabulary()),
         {},
         {},
         M.Verified.value_or(Plan()).Choices};
  OwnBuild Own;
  if (Error E = S.startBuild(P, S.generousBuildSeconds(), Own))
    return E;
  if (Error E = S.Pool.wait())
    return E;
  if (CountsIR)
    return Own;
  Built.LargeFrames = std::move(Own.Built.LargeFrames);
  Built.WatchedCode = std::move(Own.Built.WatchedCode);
  return BuildResult{Own.How, Own.Detail, std::move(Built)};
}
