//===- Outcome.cpp - A result in a few lines, or as JSON ------------------===//

#include "Poset/Report/Outcome.h"
#include "Figures.h"
#include "Poset/Model/Describe.h"
#include "Poset/Model/Switches.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "Poset/Report/Printable.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

/// Says what vouches for the tuned build's behaviour, unless a workload does.
static void addChecksLine(const Verdict &V, Command &Lines) {
  if (V.Tested)
    Lines.emplace_back("the project's tests pass with it");
  else if (!V.Checked)
    Lines.emplace_back("behaviour was not checked: that takes a --run with "
                       "output to compare, or --test");
}

static std::string figures(const Verdict &V, StringRef Baseline) {
  std::string Text = formatv("{0} {1} -> {2}, {3:f3} of {4}", V.Objective,
                             quantity(V.Baseline, V.Objective),
                             quantity(V.Tuned, V.Objective), V.Ratio, Baseline);
  if (V.Low != V.High)
    Text +=
        formatv(" ({0:P0} interval {1:f3} to {2:f3}, {3} {4})",
                VerdictConfidence, V.Low, V.High, V.Layouts > 1 ? "over" : "in",
                counted(V.Layouts, "layout"));
  return Text;
}

/// Says which compiler makes which files, if clang stands in for another.
static Command compilerLines(const Model &M) {
  StringRef Other = M.otherCompiler();
  if (Other.empty())
    return {};
  Command Lines{
      formatv("the result is compiled by clang, in place of {0}", Other)};
  std::map<StringRef, Command> ByReason;
  for (const auto &[File, Why] : M.Program->Left)
    ByReason[Why].push_back(File);
  for (const auto &[Why, Files] : ByReason)
    Lines.push_back(formatv("{0} {1} with {2}: {3}", listSome(Files, 40),
                            Files.size() == 1 ? "stays" : "stay", Other,
                            withSourceNames(Why)));
  return Lines;
}

static std::string describeShares(const Model &M) {
  const Verdict &V = *M.Outcome;
  SwitchSet All{M.Switches};
  std::string Names = join(All.without(CompilerSwitch).Names, ", ");
  if (!All.changesCompiler() && V.SwitchRatio == 1)
    return "it has the switches " + Names;
  Command Shares;
  if (All.changesCompiler())
    Shares.push_back(formatv("{0:f3} is from the compiler", V.CompilerRatio));
  if (!Names.empty())
    Shares.push_back(formatv("{0:f3} {1}from the switches ({2})", V.SwitchRatio,
                             Shares.empty() ? "is " : "", Names));
  return formatv("of that, {0}, and {1:f3} from the passes", join(Shares, ", "),
                 V.Ratio / V.CompilerRatio / V.SwitchRatio);
}

static std::vector<std::string> outcomeLines(const Model &M) {
  if (!M.Outcome)
    return {"not verified: the model has no measurements"};
  const Verdict &V = *M.Outcome;
  std::vector<std::string> Lines;
  if (V.Improved)
    Lines.push_back("improved: " + figures(V, baselineName(M)));
  else
    Lines = {formatv("no-gain: the model keeps {0} ({1} {2})", baselineName(M),
                     V.Objective, quantity(V.Baseline, V.Objective)),
             withSourceNames(V.Reason)};
  if (!M.Switches.empty()) {
    append_range(Lines, compilerLines(M));
    Lines.push_back(describeShares(M));
  }
  if (V.VersionRatio > 0)
    Lines.push_back(
        formatv("second versions for x86-64-v3 give {0:f3}; without "
                "them, as on an older processor, it measures {1:f3}",
                V.VersionRatio, V.Ratio / V.VersionRatio));
  if (V.Improved && V.PortableRatio > 0)
    Lines.push_back(formatv(
        "without the plugin, 'flags --portable' keeps {0:P0} of the gain",
        std::clamp((1 - V.PortableRatio) / (1 - V.Ratio), 0.0, 1.0)));
  if (V.Slowdown > 0)
    Lines.push_back(formatv("its workloads take {0:f3} of the baseline's time",
                            V.Slowdown));
  addChecksLine(V, Lines);
  return Lines;
}

std::optional<std::string> poset::describeLeftOut(const Model &M) {
  std::vector<std::string> Levers = leversLeftOut(M);
  if (Levers.empty())
    return std::nullopt;
  return "the plugin leaves out " + join(Levers, ", ") +
         ", which could make wrong code or change other programs, so the gain "
         "may differ; retrain with --from";
}

std::vector<std::string> poset::verdictLines(const Model &M) {
  std::vector<std::string> Lines = outcomeLines(M);
  if (M.Kind != PipelineKind || !M.Verified)
    return Lines;
  if (std::optional<std::string> Line = describeLeftOut(M))
    Lines.push_back(std::move(*Line));
  return Lines;
}

std::vector<std::string> poset::comparisonLines(const Model &M,
                                                const Evidence &Seen) {
  std::vector<std::string> Lines, Steps;
  const Verdict &V = *M.Outcome;
  Steps.reserve(Seen.Steps.size());
  for (const SwitchStep &Step : Seen.Steps)
    Steps.push_back(formatv("{0} {1:f3}", Step.Name, Step.Ratio));
  if (!Steps.empty())
    Lines.push_back("each switch, on top of those before it: " +
                    join(Steps, ", "));
  if (auto [Before, After] = Seen.Bytes.value_or(BeforeAndAfter());
      V.Improved && After > Before &&
      (After - Before) / Before > tolerableGrowth(Before))
    Lines.push_back(formatv("the program is {0:P0} larger, at {1}; --max-size "
                            "sets a limit",
                            After / Before - 1, quantity(After, "size")));
  if (V.Improved && V.Low != V.High && Seen.Runs.Workloads.size() == 1 &&
      Seen.Validation.Workloads.empty())
    Lines.emplace_back("this speaks of one input only; --validate measures the "
                       "winner on another");
  for (const Rival &Theirs : Seen.Rivals) {
    std::string &Line = Lines.emplace_back(
        formatv("{0} has {1} bytes", Theirs.Label, Theirs.Bytes));
    if (V.Objective == "size")
      Line += formatv("; the tuned build has {0:f3} of that",
                      V.Tuned / double(Theirs.Bytes));
    else if (Theirs.Ratio)
      Line += formatv(
          "; the tuned build measured {0:f3} of its {1} ({2:f3} to {3:f3})",
          *Theirs.Ratio, V.Objective, Theirs.Low, Theirs.High);
    else if (!Theirs.Trouble.empty())
      Line += ", and cannot be measured: " + Theirs.Trouble;
  }
  return Lines;
}

std::vector<std::string> poset::evidenceLines(const Model &M,
                                              const Evidence &Seen) {
  std::vector<std::string> Lines = comparisonLines(M, Seen);
  if (Seen.Memory && Seen.Memory->isOfFirmware()) {
    append_range(Lines, memoryLines(*Seen.Memory));
    append_range(Lines, libraryLines(Seen.Memory->Tuned));
  }
  // Which level, or which kind of LTO, is better cannot be said in advance.
  Command Missing = Seen.MissingSwitches;
  erase_if(Missing, [](StringRef Name) {
    const BuildSwitch *S = findSwitch(Name);
    return !S || S->Group == "level" || Name == "thin-lto";
  });
  if (!Missing.empty())
    Lines.push_back("the build has no " + join(Missing, ", ") +
                    "; --explore tries " +
                    (Missing.size() == 1 ? "it" : "them"));
  return Lines;
}

std::string poset::trialsLine(const Evidence &Seen) {
  SmallVector<std::string> Kinds;
  if (Seen.ResumedTrials)
    Kinds.push_back(formatv("{0} resumed", Seen.ResumedTrials));
  if (Seen.Duplicates)
    Kinds.push_back(formatv("{0} duplicate", Seen.Duplicates));
  for (auto [Status, Count] : Seen.Faults)
    Kinds.push_back(formatv("{0} {1}", Count, nameOf(Status)));
  return counted(Seen.Trials, "trial") +
         (Kinds.empty() ? "" : " (" + join(Kinds, ", ") + ")") +
         (Seen.SampleTrials
              ? ", " + utostr(Seen.SampleTrials) + " of them on a sample"
              : "");
}

std::string poset::buildCommand(const Model &M, StringRef Path,
                                StringRef Tool) {
  std::optional<StringRef> Script = M.Provenance.getString("build");
  if (!Script)
    return formatv("clang-{0} {1} $({2} flags {3}) ...", LLVM_VERSION_MAJOR,
                   shellQuote("-" + M.Level), Tool, shellQuote(Path));
  Command Words{"apply", Path.str(), "--build", Script->str()};
  if (const json::Array *Flags = M.Provenance.getArray("flags");
      Flags && !Flags->empty()) {
    Words.emplace_back("--");
    append_range(Words, map_range(*Flags, plainText));
  }
  return Tool.str() + " " + shellLine(Words);
}

static StringRef statusName(const CheckResult &Result) {
  static constexpr StringLiteral Names[] = {"ok", "worse", "wrong"};
  return Names[Result.Is];
}

std::vector<std::string> poset::checkLines(const Model &M,
                                           const CheckResult &Result) {
  const Verdict &V = Result.Figures;
  if (Result.Is == CheckResult::Wrong)
    return {"wrong: " + withSourceNames(V.Reason)};
  std::vector<std::string> Lines{
      (statusName(Result) + ": " + figures(V, baselineName(M))).str()};
  if (!V.Reason.empty())
    Lines.push_back(withSourceNames(V.Reason) +
                    "; train again, or stop using the model");
  if (M.Outcome && M.Outcome->Objective == V.Objective)
    Lines.push_back(
        formatv("when trained, it measured {0:f3}", M.Outcome->Ratio));
  if (Result.Memory)
    append_range(Lines, memoryLines(*Result.Memory));
  if (!Result.Unprofiled.empty())
    Lines.push_back(
        formatv("the profile is stale for {0}, with {1:P0} of its counts; {2}",
                listSome(Result.Unprofiled), Result.StaleCounts,
                SwitchSet{M.Switches}.hasProfile()
                    ? "--refresh-profile collects it anew"
                    : "collect it anew"));
  if (!Result.Changed.empty())
    Lines.push_back("changed or new since training: " +
                    listSome(Result.Changed));
  if (!Result.Uncovered.empty())
    Lines.push_back("not covered by the model: " + listSome(Result.Uncovered));
  addChecksLine(V, Lines);
  return Lines;
}

/// Markdown takes a backslash before any punctuation.
static std::string escapeMarkdown(StringRef Text) {
  std::string Escaped;
  for (char C : printableLine(Text)) {
    if (StringRef("!#$&*<>@[\\]_`|~").contains(C))
      Escaped += '\\';
    Escaped += C;
  }
  return Escaped;
}

std::string poset::checkSummary(const Model &M, StringRef Path,
                                const CheckResult &Result) {
  std::string Text = formatv("### llvm-poset: {0} is {1}\n\n",
                             escapeMarkdown(Path), statusName(Result));
  for (const std::string &Line : checkLines(M, Result))
    Text += "- " + escapeMarkdown(Line) + "\n";
  return Text +
         formatv("- {0} of the {1} that it was trained on no longer match\n",
                 Result.Stale, counted(Result.Functions, "function"))
             .str();
}

json::Value poset::exportResult(const TrainResult &Result) {
  json::Value JSON = Result.Seen,
              Outcome = Result.Trained.Outcome.value_or(Verdict());
  json::Object &Fields = *JSON.getAsObject();
  for (auto &[Key, Value] : *Outcome.getAsObject())
    Fields[Key] = std::move(Value);
  Fields["level"] = Result.Trained.Level;
  Fields["switches"] = Result.Trained.Switches;
  Fields["inputs"] = json::Array(make_filter_range(
      Result.Inputs, [](StringRef Path) { return json::isUTF8(Path); }));
  return JSON;
}

json::Value poset::exportResult(const CheckResult &Result) {
  json::Value JSON = Result.Figures;
  json::Object &Fields = *JSON.getAsObject();
  Fields["verdict"] = statusName(Result);
  Fields["trained_functions"] = static_cast<int64_t>(Result.Functions);
  Fields["stale_functions"] = static_cast<int64_t>(Result.Stale);
  Fields["changed_functions"] = Result.Changed;
  Fields["stale_profile_functions"] = Result.Unprofiled;
  Fields["stale_profile_share"] = Result.StaleCounts;
  Fields["uncovered_files"] = Result.Uncovered;
  Fields["memory"] = Result.Memory;
  if (Result.Is == CheckResult::Wrong)
    for (StringRef Key : {"tuned", "ratio", "interval"})
      Fields[Key] = nullptr;
  return JSON;
}
