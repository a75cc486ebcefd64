//===- Facts.cpp - What a rule can ask of a function ----------------------===//

#include "Poset/Model/Facts.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poset;

ArrayRef<FactInfo> poset::knownFacts() {
  static constexpr FactInfo All[] = {
      {"20-instructions", "20 or more instructions", "under 20 instructions"},
      {"60-instructions", "60 or more instructions", "under 60 instructions"},
      {"200-instructions", "200 or more instructions",
       "under 200 instructions"},
      {"600-instructions", "600 or more instructions",
       "under 600 instructions"},
      {"loop", "a loop", "no loop"},
      {"3-loops", "3 or more loops", "under 3 loops"},
      {"nested-loop", "a nested loop", "no nested loop"},
      {"call", "a call", "no call"},
      {"6-calls", "6 or more calls", "under 6 calls"},
      {"call-in-loop", "a call in a loop", "no call in a loop"},
      {"invoke", "a call that is caught or cleaned up after",
       "no call that is caught or cleaned up after"},
      {"switch", "a switch", "no switch"},
      {"select", "a select", "no select"},
      {"2-branches", "2 or more branches", "under 2 branches"},
      {"10-branches", "10 or more branches", "under 10 branches"},
      {"10-phis", "10 or more phis", "under 10 phis"},
      {"stack-object", "an object on the stack", "no object on the stack"},
      {"memory-heavy", "many loads and stores", "few loads and stores"},
      {"wide", "arithmetic wider than a pointer",
       "no arithmetic wider than a pointer"},
      {"floating-point", "floating-point arithmetic",
       "no floating-point arithmetic"},
      {"hot", "a hot profile", "no hot profile"},
      {"cold", "a cold profile", "no cold profile"}};
  static_assert(std::size(All) == fact::Count);
  return All;
}

ArrayRef<FactInfo> poset::calleeFacts() {
  static constexpr FactInfo All[] = {
      {"10-bytes"},          {"20-bytes"},
      {"40-bytes"},          {"80-bytes"},
      {"160-bytes"},         {"20-instructions"},
      {"40-instructions"},   {"80-instructions"},
      {"200-instructions"},  {"600-instructions"},
      {"2-calls"},           {"3-calls"},
      {"5-calls"},           {"10-calls"},
      {"removable"},         {"leaf"},
      {"constant-argument"}, {"emitted"},
      {"large-host"}};
  static_assert(std::size(All) == callee::Count);
  return All;
}

std::string poset::describe(const Condition &When) {
  SmallVector<StringRef> Parts;
  for (auto [Bit, Info] : enumerate(knownFacts())) {
    if (When.Has >> Bit & 1)
      Parts.push_back(Info.Has);
    if (When.Lacks >> Bit & 1)
      Parts.push_back(Info.Lacks);
  }
  if (Parts.size() < 2)
    return join(Parts, "");
  return join(drop_end(Parts), ", ") + " and " + Parts.back().str();
}
