//===- Evolution.cpp - The program's choices, and their history -----------===//

#include "Poset/Model/Choices.h"
#include "Sections.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

Section poset::ownChoices(const Model &M) {
  Section S{"The program's own choices"};
  if (!M.Verified || M.Verified->Choices.empty())
    return S;
  S.Blocks.emplace_back(Listing{describeChoices(M.Verified->Choices)});
  S.say("A number between two algorithms is the size at which the second takes "
        "over.");
  return S;
}

static Listing listLeaders(ArrayRef<Leader> Leaders) {
  Listing Lines;
  for (auto [Index, L] : enumerate(Leaders))
    if (Index == 0 || L.Size != Leaders[Index - 1].Size ||
        L.Choices != Leaders[Index - 1].Choices)
      Lines.Lines.push_back(
          formatv("{0,9} {1,7:f1} s  {2}", L.Size, L.Seconds,
                  join(describeChoices(*L.Choices.getAsObject()), "; ")));
  return Lines;
}

Section poset::evolution(const Record &R) {
  const Evidence &Seen = *R.Seen;
  Section S{"The evolution"};
  if (!Seen.Leaders.empty() &&
      !Seen.Leaders.front().Choices.getAsObject()->empty()) {
    S.say("The best choices, by input size and time spent:");
    S.Blocks.emplace_back(listLeaders(Seen.Leaders));
  }
  Table Mutations{{"Mutation", "Tried", "Better", "Worse", "Neither"}};
  for (const auto &[Kind, Counts] : Seen.Mutations) {
    uint64_t Tried = Counts.Better + Counts.Worse + Counts.Neither;
    Row &Own = Mutations.Rows.emplace_back(Row{{Kind, utostr(Tried)}});
    for (uint64_t Count : {Counts.Better, Counts.Worse, Counts.Neither})
      Own.Cells.push_back(formatv(
          "{0:P1}", double(Count) / double(std::max<uint64_t>(Tried, 1))));
  }
  if (!Mutations.Rows.empty())
    S.Blocks.emplace_back(std::move(Mutations));
  Table Generations{{"Generation", "Size", "Population", "Runs", "Timeouts"},
                    {},
                    "Generations"};
  for (auto [Index, G] : enumerate(Seen.Generations))
    Generations.Rows.push_back(
        {{utostr(Index + 1), utostr(G.Size), utostr(G.Population),
          utostr(G.Runs), utostr(G.Timeouts)}});
  if (!Generations.Rows.empty())
    S.Blocks.emplace_back(std::move(Generations));
  return S;
}
