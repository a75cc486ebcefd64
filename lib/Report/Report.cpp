//===- Report.cpp - A result, for people and for scripts ------------------===//

#include "Poset/Report/Report.h"
#include "Poset/Order/Difference.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

std::string poset::printable(StringRef Text) {
  std::string Result;
  for (unsigned char C : Text)
    if ((C < ' ' && C != '\n' && C != '\t') || C == 0x7f)
      Result += formatv("\\x{0:x-2}", unsigned(C));
    else
      Result += static_cast<char>(C);
  return Result;
}

static std::string quantity(double Value, StringRef Objective) {
  if (Objective == "size")
    return formatv("{0:f0} bytes", Value);
  if (Objective == "ir-size")
    return formatv("{0:f0} instructions", Value);
  if (Objective == "metric")
    return formatv("{0}", format("%.6g", Value));
  return Value < 1 ? formatv("{0:f2} ms", Value * 1000).str()
                   : formatv("{0:f3} s", Value).str();
}

void poset::printVerdict(const Model &M, raw_ostream &OS) {
  if (!M.Outcome) {
    OS << "not verified: the model has no measurements\n";
    return;
  }
  const Verdict &V = *M.Outcome;
  std::string Before = quantity(V.Baseline, V.Objective);
  std::string Text;
  if (!V.Improved) {
    Text = formatv("no-gain: the model keeps clang -{0} ({1} {2}); {3}",
                   M.Level, V.Objective, Before, V.Reason);
  } else {
    Text =
        formatv("improved: {0} {1} -> {2}, {3:f3} of clang -{4}", V.Objective,
                Before, quantity(V.Tuned, V.Objective), V.Ratio, M.Level);
    if (V.Low != V.High)
      Text += formatv(" ({0:P0} interval {1:f3} to {2:f3})", VerdictConfidence,
                      V.Low, V.High);
  }
  OS << printable(Text) << '\n';
  if (!V.Checked)
    OS << "behaviour was not checked: without --run, no candidate was run\n";
}

void poset::printTrials(const TrainResult &Result, raw_ostream &OS) {
  SmallVector<std::string> Kinds;
  if (Result.ResumedTrials)
    Kinds.push_back(formatv("{0} resumed", Result.ResumedTrials));
  if (Result.Duplicates)
    Kinds.push_back(formatv("{0} duplicate", Result.Duplicates));
  for (auto [How, Count] : Result.Faults)
    Kinds.push_back(formatv("{0} {1}", Count, faultName(How)));
  OS << Result.Trials << " trials";
  if (!Kinds.empty())
    OS << " (" << join(Kinds, ", ") << ')';
  OS << '\n';
}

static std::string plain(const json::Value &Value) {
  if (const json::Array *Items = Value.getAsArray())
    return join(map_range(*Items, plain), " ");
  if (std::optional<StringRef> Text = Value.getAsString())
    return Text->str();
  return formatv("{0}", Value);
}

static std::string describeValue(const Parameter &P, unsigned Value) {
  return Value ? P.Name + "=" + plain(P.Values[Value - 1]) : "no " + P.Name;
}

static std::vector<std::string>
describeEdits(const Vocabulary &Words, const Point &From, const Point &To) {
  std::vector<std::string> Lines;
  Difference Edits = difference(From.Slots, To.Slots);
  for (SlotIndex Slot : Edits.Drop)
    if (!is_contained(To.Slots, Slot))
      Lines.push_back("drop " + Words.Slots[Slot].Id);
  for (auto [Slot, After] : Edits.Insert)
    Lines.push_back((is_contained(From.Slots, Slot) ? "move " : "add ") +
                    Words.Slots[Slot].Id +
                    (After ? " after " + Words.Slots[*After].Id : " first"));
  for (auto [P, Old, New] : zip(Words.Parameters, From.Values, To.Values))
    if (Old != New)
      Lines.push_back("set " + describeValue(P, New));
  return Lines;
}

static std::string describeAtom(const Vocabulary &Words, const Atom &Fact) {
  switch (Fact.Is) {
  case Atom::Present:
    return "with " + Words.Slots[Fact.A].Id;
  case Atom::Dropped:
    return "without " + Words.Slots[Fact.A].Id;
  case Atom::Inverted:
    return Words.Slots[Fact.A].Id + " before " + Words.Slots[Fact.B].Id;
  case Atom::Value:
    return describeValue(Words.Parameters[Fact.A], Fact.B);
  }
  llvm_unreachable("covered switch");
}

static void printSection(raw_ostream &OS, StringRef Title,
                         ArrayRef<std::string> Lines,
                         size_t Limit = ~size_t(0)) {
  if (Lines.empty())
    return;
  OS << '\n' << Title << ":\n";
  for (const std::string &Line : Lines.take_front(Limit))
    OS << "  " << printable(Line) << '\n';
  if (Lines.size() > Limit)
    OS << "  and " << Lines.size() - Limit << " more\n";
}

void poset::printSummary(const Model &M, raw_ostream &OS) {
  constexpr size_t MaxLines = 10;
  printVerdict(M, OS);

  std::vector<std::string> Lines;
  for (const auto &[Key, Value] : M.Provenance)
    Lines.push_back(formatv("{0,-10} {1}", StringRef(Key), plain(Value)));
  sort(Lines);
  printSection(OS, "Provenance", Lines);

  if (M.Verified) {
    const Phase &P = M.Verified->Compile;
    Lines = describeEdits(M.Words, M.Words.reference(), P.Module);
    if (Lines.empty())
      Lines.emplace_back("none");
    printSection(OS, "Difference from the baseline", Lines);
    Lines.clear();
    for (const auto &[Key, X] : P.Functions)
      Lines.push_back(formatv("{0}: {1} edit(s)", demangle(Key.Symbol),
                              distance(P.Module, X)));
    printSection(OS, "Functions with their own ordering", Lines, MaxLines);
  }

  std::vector<Term> Terms = M.Predictor.Terms;
  sortByStrength(Terms);
  Lines.clear();
  auto Describe = [&](const Atom &Fact) { return describeAtom(M.Words, Fact); };
  for (const Term &T : Terms)
    Lines.push_back(formatv("{0}  {1}",
                            format("%+6.2f%%", 100 * std::expm1(T.Weight)),
                            join(map_range(T.Atoms, Describe), " and ")));
  printSection(OS, "Strongest terms (predicted change in cost)", Lines,
               MaxLines);
}

json::Value poset::exportResult(const TrainResult &Result) {
  json::Value JSON = Result.Trained.Outcome.value_or(Verdict());
  json::Object &Fields = *JSON.getAsObject();
  json::Object Faults;
  for (auto [How, Count] : Result.Faults)
    Faults[faultName(How)] = Count;
  json::Array Curve;
  for (auto [Seconds, Ratio] : Result.Curve)
    Curve.push_back({Seconds, Ratio});
  Fields["level"] = Result.Trained.Level;
  Fields["trials"] = Result.Trials;
  Fields["resumed_trials"] = Result.ResumedTrials;
  Fields["duplicate_trials"] = Result.Duplicates;
  Fields["failed_trials"] = std::move(Faults);
  Fields["code_matches"] = Result.CodeMatches;
  Fields["curve"] = std::move(Curve);
  Fields["samples"] = json::Object{{"baseline", Result.Samples.Baseline},
                                   {"tuned", Result.Samples.Challenger}};
  return JSON;
}
