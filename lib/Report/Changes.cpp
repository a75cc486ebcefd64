//===- Changes.cpp - What a retraining changed ----------------------------===//

#include "Figures.h"
#include "Poset/Model/Describe.h"
#include "Poset/Model/Switches.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "Poset/Report/Outcome.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include <set>

using namespace llvm;
using namespace poset;

/// The edits that \p M makes to every function, and to each of its own.
static std::map<FunctionKey, std::set<std::string>>
describeEdits(const Model &M) {
  Phase P = orderingsOf(M);
  std::map<FunctionKey, std::set<std::string>> Edits{{{}, {}}};
  for (const PointEdit &Edit : listEdits(M.Vocab.reference(), P.Module))
    Edits[{}].insert(describe(M.Vocab, Edit));
  for (const auto &[Name, Value] : M.Verified.value_or(Plan()).Choices)
    Edits[{}].insert("choose " + Name.str() + "=" + plainText(Value));
  for (const auto &[Key, X] : P.Functions)
    for (const PointEdit &Edit : listEdits(P.Module, X))
      Edits[Key].insert(describe(M.Vocab, Edit));
  return Edits;
}

/// Adds a line with what only \p Some has, if there is anything.
static void addOnlyIn(StringRef Label, const std::set<std::string> &Some,
                      const std::set<std::string> &Other, Command &Lines) {
  Command Only;
  std::set_difference(Some.begin(), Some.end(), Other.begin(), Other.end(),
                      std::back_inserter(Only));
  if (!Only.empty())
    Lines.push_back(
        formatv("{0} ({1}): {2}", Label, Only.size(), listSome(Only, 160)));
}

Command poset::differenceLines(const Model &Old, const Model &New) {
  Command Lines{"old: " + verdictLines(Old).front(),
                "new: " + verdictLines(New).front()};
  auto Compare = [&](StringRef Name, StringRef Before, StringRef After) {
    if (Before != After)
      Lines.push_back(formatv("{0}: {1} -> {2}", Name, Before, After));
  };
  auto Compiler = [](const Model &M) {
    return M.otherCompiler().empty() ? "clang" : M.otherCompiler();
  };
  Compare("the build's compiler", Compiler(Old), Compiler(New));
  Compare("level", Old.Level, New.Level);
  auto Switches = [](const Model &M) {
    return M.Switches.empty() ? "none" : join(M.Switches, ", ");
  };
  Compare("switches", Switches(Old), Switches(New));
  if (SwitchSet{Old.Switches}.hasProfile() &&
      SwitchSet{New.Switches}.hasProfile() &&
      Old.ProfileDigest != New.ProfileDigest)
    Lines.emplace_back("the profile was collected anew");
  Compare("rules", utostr(Old.Rules.size()), utostr(New.Rules.size()));
  Compare("effects", utostr(Old.Learnt.size()), utostr(New.Learnt.size()));
  for (StringRef Key :
       {"llvm", "target", "flags", "build", "workloads", "trials"}) {
    auto Fact = [&](const Model &M) {
      const json::Value *Value = M.Provenance.get(Key);
      return Value ? "'" + plainText(*Value) + "'" : "none";
    };
    Compare(Key, Fact(Old), Fact(New));
  }

  auto Before = describeEdits(Old), After = describeEdits(New);
  size_t Unchanged = Lines.size();
  addOnlyIn("module-wide edits added", After[{}], Before[{}], Lines);
  addOnlyIn("module-wide edits removed", Before[{}], After[{}], Lines);
  std::set<std::string> Overridden[2], Edited, Files[2];
  for (const auto &[Key, Edits] : drop_begin(Before))
    Overridden[0].insert(Key.Symbol);
  for (const auto &[Key, Edits] : drop_begin(After)) {
    Overridden[1].insert(Key.Symbol);
    if (auto It = Before.find(Key); It != Before.end() && It->second != Edits)
      Edited.insert(Key.Symbol);
  }
  addOnlyIn("functions that gain their own edits", Overridden[1], Overridden[0],
            Lines);
  addOnlyIn("functions that lose them", Overridden[0], Overridden[1], Lines);
  addOnlyIn("functions with other edits", Edited, {}, Lines);
  if (Lines.size() == Unchanged)
    Lines.emplace_back("the plans are the same");
  for (auto [M, Own] : zip(std::array{&Old, &New}, Files))
    for (const SourceFile &Source : M->Sources)
      Own.insert(Source.File);
  std::set<std::string> Left[2];
  for (auto [M, Own] : zip(std::array{&Old, &New}, Left))
    if (M->Program && !M->Switches.empty())
      for (const std::string &File : make_first_range(M->Program->Left))
        Own.insert(File);
  addOnlyIn("files added", Files[1], Files[0], Lines);
  addOnlyIn("files removed", Files[0], Files[1], Lines);
  addOnlyIn("files that now stay with the build's compiler", Left[1], Left[0],
            Lines);
  addOnlyIn("files that no longer do", Left[0], Left[1], Lines);

  constexpr size_t MaxFunctions = 5;
  for (const FunctionChange &F :
       ArrayRef(New.MainFunctions).take_front(MaxFunctions)) {
    auto Earlier = find_if(Old.MainFunctions, [&](const FunctionChange &Other) {
      return Other.Symbol == F.Symbol;
    });
    Lines.push_back(formatv("size of {0}: {1:f0} -> {2:f0}", F.Symbol,
                            F.Size.Baseline, F.Size.Tuned));
    if (Earlier != Old.MainFunctions.end())
      Lines.back() += formatv(" (was {0:f0} -> {1:f0})", Earlier->Size.Baseline,
                              Earlier->Size.Tuned);
  }
  return Lines;
}
