//===- Learnt.cpp - Sections on what a model holds ------------------------===//

#include "Figures.h"
#include "Poset/Model/Describe.h"
#include "Poset/Model/Facts.h"
#include "Sections.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

/// A unified diff with a line of context, and then the parameters.
static Listing diff(const Vocabulary &Vocab, const Point &From,
                    const Point &To) {
  std::vector<std::string> All;
  auto Add = [&](const char *Mark, SlotIndex Slot) {
    All.push_back(Mark + Vocab.Slots[Slot].Id);
  };
  Positions Dropped(difference(From.Slots, To.Slots).Drop);
  auto Next = To.Slots.begin();
  for (SlotIndex Slot : From.Slots) {
    for (; !Dropped.has(Slot) && *Next != Slot; ++Next)
      Add("+ ", *Next);
    Add(Dropped.has(Slot) ? "- " : "  ", Slot);
    Next += !Dropped.has(Slot);
  }
  for (SlotIndex Slot : make_range(Next, To.Slots.end()))
    Add("+ ", Slot);

  Listing L{{}, /*IsDiff=*/true};
  auto Differs = [&](size_t I) { return I < All.size() && All[I][0] != ' '; };
  for (size_t I = 0; I != All.size(); ++I)
    if (Differs(I - 1) || Differs(I) || Differs(I + 1))
      L.Lines.push_back(All[I]);
    else if (From.Slots != To.Slots &&
             (L.Lines.empty() || L.Lines.back() != "  ..."))
      L.Lines.emplace_back("  ...");

  std::vector<std::string> Old = describeSettings(Vocab, From),
                           New = describeSettings(Vocab, To);
  for (auto [Mark, Own, Other] :
       {std::tuple("- ", &Old, &New), std::tuple("+ ", &New, &Old)})
    for (const std::string &Setting : *Own)
      if (!is_contained(*Other, Setting))
        L.Lines.push_back(Mark + Setting);
  return L;
}

static void addOverrides(const Vocabulary &Vocab, const Phase &P, Section &S) {
  constexpr size_t MaxNames = 8;
  std::vector<std::string> Names;
  for (const FunctionKey &Key : make_first_range(P.Functions))
    if (Names.size() != MaxNames)
      Names.push_back(functionName(Key.Symbol));
  std::string List =
      join(Names, ", ") + (P.Functions.size() > MaxNames ? " and others" : "");
  if (!overridesAgree(P))
    return S.say(formatv("{0} functions each have their own ordering, which "
                         "the page of 'report' lists: {1}.",
                         P.Functions.size(), List));
  S.say("Further, in " + List + ":");
  S.Blocks.emplace_back(diff(Vocab, P.Module, P.Functions.begin()->second));
}

Section poset::pipelineDiff(const Model &M) {
  Section S{"Difference from the baseline"};
  if (!M.Verified)
    return S;
  const Phase &P = M.Verified->Compile;
  if (P.Module == M.Vocab.reference())
    S.say("The module's pipeline is the baseline's.");
  else
    S.Blocks.emplace_back(diff(M.Vocab, M.Vocab.reference(), P.Module));
  if (!P.Functions.empty())
    addOverrides(M.Vocab, P, S);
  return S;
}

/// The indices of the terms, strongest first.
static std::vector<size_t> byStrength(ArrayRef<Term> Terms) {
  std::vector<size_t> Order;
  append_range(Order, seq<size_t>(0, Terms.size()));
  sort(Order, [&](size_t A, size_t B) {
    return std::pair(-std::abs(Terms[A].Weight), A) <
           std::pair(-std::abs(Terms[B].Weight), B);
  });
  return Order;
}

Section poset::rules(const Model &M) {
  constexpr size_t MaxRows = 20;
  Section S{M.Sources.empty() ? "Rules"
                              : "Rules for new and changed functions"};
  if (M.Rules.empty())
    return S;
  // A rule with facts corrects the one without, so the two are shown added up.
  std::vector<Term> Totals;
  for (const Rule &R : M.Rules) {
    Term &Total = Totals.emplace_back(R.Effect);
    for (const Rule &Other : M.Rules)
      if (!R.When.isAlways() && Other.When.isAlways() &&
          Other.Effect.Atoms == Total.Atoms)
        Total.Weight += Other.Effect.Weight;
  }
  Table T{{"Rule", "Change in its cost"}};
  for (size_t Index : byStrength(Totals)) {
    const Condition &When = M.Rules[Index].When;
    double Change = Totals[Index].Weight;
    if (T.Rows.size() != MaxRows)
      T.Rows.push_back(
          {{describe(M.Vocab, Totals[Index].Atoms) +
                (When.isAlways() ? ", on average"
                                 : ", in a function with " + describe(When)),
            percent(Change)},
           Estimate{Change, Change, Change}});
  }
  S.say(formatv(
      "The strongest {0} of {1}. Once inlining is over, each "
      "function gets the edits that "
      "these predict to make its size or time least. -Rpass=poset says which.",
      T.Rows.size(), counted(M.Rules.size(), "rule")));
  S.Blocks.emplace_back(std::move(T));
  return S;
}

Section poset::corpusEffects(const Model &M) {
  constexpr size_t MaxRows = 15;
  Section S{"What the corpus has shown"};
  std::multimap<double, Row, std::greater<>> ByGain;
  for (const auto &[Atoms, Gain, Loss, When] : M.Learnt.Function) {
    double AllOdds = 1 + Gain.Odds + Loss.Odds;
    ByGain.emplace(
        Gain.Odds * Gain.Size / AllOdds,
        Row{{describe(M.Vocab, Atoms), formatv("{0:P1}", Gain.Odds / AllOdds),
             percent(-Gain.Size), formatv("{0:P1}", Loss.Odds / AllOdds),
             percent(Loss.Size)}});
  }
  if (ByGain.empty())
    return S;
  Table T{{"Term", "Shrinks", "By", "Grows", "By"}};
  for (Row &Own : make_second_range(ByGain))
    if (T.Rows.size() != MaxRows)
      T.Rows.push_back(std::move(Own));
  S.say(formatv(
      "The {0} most useful of {1}. Each row says how often a function of "
      "200 bytes shrinks or grows, and by how much on average. A search "
      "starts from these figures.",
      T.Rows.size(), counted(M.Learnt.Function.size(), "term")));
  S.Blocks.emplace_back(std::move(T));
  return S;
}

Section poset::predictedEffects(const Record &R) {
  constexpr size_t MaxRows = 15;
  const Model &M = R.Trained;
  const std::vector<Term> &Terms = M.Predictor.Terms;
  Section S{"Predicted effects"};
  if (Terms.empty())
    return S;
  bool HasRanges = R.Seen && R.Seen->Terms.size() == Terms.size();
  Table T{{"Term", "Change in " + costName(M)}};
  if (HasRanges)
    T.Header.insert(T.Header.end(), {"Range in refits", "Trials"});
  for (size_t Index : byStrength(Terms)) {
    if (T.Rows.size() == MaxRows)
      break;
    double Weight = Terms[Index].Weight;
    if (M.Kind == TableKind) {
      T.Rows.push_back({{describe(M.Vocab, Terms[Index].Atoms),
                         quantity(Weight, "metric")}});
      continue;
    }
    double Change = M.IsLinear ? Weight : std::expm1(Weight);
    Row &Own = T.Rows.emplace_back(
        Row{{describe(M.Vocab, Terms[Index].Atoms), percent(Change)},
            Estimate{Change, Change, Change}});
    if (!HasRanges)
      continue;
    auto [Low, High, Support] = R.Seen->Terms[Index];
    Own.Bar = {Change, std::expm1(Low), std::expm1(High)};
    Own.Cells.insert(Own.Cells.end(),
                     {Low == 0 && High == 0 ? "not found again"
                                            : percent(Own.Bar->Low) + " to " +
                                                  percent(Own.Bar->High),
                      utostr(Support)});
  }

  std::string Text =
      formatv("The strongest {0} of the spectrum's {1}. These are fitted to "
              "the trials, and were not measured one by one: edits that were "
              "always tried together cannot be told apart.",
              T.Rows.size(), counted(Terms.size(), "term"));
  Text += HasRanges ? " A range covers 90% of refits to resampled trials; one "
                      "that reaches zero may be chance."
                    : " Their uncertainty is not known.";
  if (M.Outcome && !M.IsLinear &&
      isTimed(parseEnum<Objective>(M.Outcome->Objective)
                  .value_or(Objective::Metric)))
    Text += " They include the search's penalty on code growth.";
  S.say(Text);
  S.Blocks.emplace_back(std::move(T));
  return S;
}

Section poset::pairEffects(const Model &M) {
  constexpr size_t MaxAtoms = 8;
  const std::vector<Term> &Terms = M.Predictor.Terms;
  std::vector<Atom> Shown;
  // Pairs that interact come first, since only they are more than a sum.
  for (size_t Size : {2, 1})
    for (size_t Index : byStrength(Terms))
      if (Terms[Index].Atoms.size() == Size && Shown.size() + Size <= MaxAtoms)
        for (const Atom &Fact : Terms[Index].Atoms)
          if (!is_contained(Shown, Fact))
            Shown.push_back(Fact);

  Section S{"Predicted effects of pairs"};
  if (Shown.size() < 2 || M.IsLinear)
    return S;
  HeatMap Map{"The predicted change in " + costName(M) +
              ", in per cent, from making two edits together, or on the "
              "diagonal one alone. "
              "A star marks a pair that interacts; the others only add up."};
  for (auto [Down, First] : enumerate(Shown)) {
    Map.Labels.push_back(describe(M.Vocab, First));
    std::vector<HeatMap::Cell> &Cells = Map.Cells.emplace_back();
    for (const Atom &Second : ArrayRef(Shown).take_front(Down + 1)) {
      std::array Both{First, Second};
      double Sum = 0;
      bool Interacts = false;
      for (const Term &T : Terms)
        if (all_of(T.Atoms, [&](const Atom &Fact) {
              return is_contained(Both, Fact);
            })) {
          Sum += T.Weight;
          Interacts |= T.Atoms.size() > 1;
        }
      // A parameter has one value at a time.
      bool Excludes = First.Is == Atom::Value && Second.Is == Atom::Value &&
                      First.A == Second.A && First.B != Second.B;
      Cells.push_back({Excludes ? std::nullopt : std::optional(std::expm1(Sum)),
                       Interacts});
    }
  }
  S.Blocks.emplace_back(std::move(Map));
  return S;
}
