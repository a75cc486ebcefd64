//===- Gcc.cpp - Build with GCC, and its on/off flags ---------------------===//

#include "Poset/Capture/Gcc.h"
#include "CommandLine.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poset;

/// GCC lists these beside flags that change the language or the ABI, so the
/// ones that are only optimisations have to be named.
static constexpr StringLiteral OffAtEveryLevel[] = {"gcse-las",
                                                    "gcse-sm",
                                                    "ipa-pta",
                                                    "ira-loop-pressure",
                                                    "limit-function-alignment",
                                                    "live-range-shrinkage",
                                                    "modulo-sched",
                                                    "rename-registers",
                                                    "sched-pressure",
                                                    "sched-spec-load",
                                                    "sched2-use-superblocks",
                                                    "schedule-insns",
                                                    "split-wide-types-early",
                                                    "tracer",
                                                    "tree-lrs",
                                                    "unroll-all-loops",
                                                    "unroll-loops",
                                                    "web"};

Error poset::switchToGcc(Project &P, StringRef Gcc) {
  auto Rewrite = [&](Command &Line) {
    Line.front() = Gcc.str();
    erase(Line, "-Qunused-arguments");
    if (!is_contained(Line, "--driver-mode=g++"))
      return;
    erase(Line, "--driver-mode=g++");
    Line.insert(Line.end(), {"-lstdc++", "-lm"});
  };
  for (Compilation &C : P.Compilations) {
    if (languageOf(C.Source) == Language::IR)
      return createStringError("GCC cannot compile '" + C.Source + "'");
    Rewrite(C.Line);
  }
  for (Link &L : P.Links)
    Rewrite(L.Line);
  return Error::success();
}

/// Reads lines such as "  -fdce   [enabled]".
static std::map<StringRef, bool> parseSwitches(StringRef Help) {
  std::map<StringRef, bool> Switches;
  for (StringRef Line : split(Help, '\n')) {
    auto [Name, State] = getToken(Line);
    if (Name.consume_front("-f") && !Name.contains('=') &&
        is_contained({"[enabled]", "[disabled]"}, State.trim()))
      Switches[Name] = State.trim() == "[enabled]";
  }
  return Switches;
}

Expected<Vocabulary> poset::findGccFlags(const Compilation &C,
                                         CommandRunner Run) {
  std::vector<Command> Queries;
  for (const std::string &Level : {C.level(), std::string("O0")})
    Queries.push_back({"sh", "-c", "LC_ALL=C \"$0\" \"$@\" >&2", C.Line.front(),
                       "-" + Level, "-Q", "--help=optimizers"});
  Expected<Command> Answers = Run(Queries);
  if (!Answers)
    return createStringError(
        "'" + C.Line.front() +
        "' does not answer as GCC does: " + toString(Answers.takeError()));
  std::map<StringRef, bool> Unoptimized = parseSwitches(Answers->back());
  Vocabulary Vocab;
  for (auto [Name, IsOn] : parseSwitches(Answers->front())) {
    std::string On = Name.str(), Off = "no-" + On;
    if ((IsOn ? !Unoptimized[Name] : is_contained(OffAtEveryLevel, Name)) &&
        !is_contained(C.Line, "-f" + On) && !is_contained(C.Line, "-f" + Off))
      Vocab.Slots.push_back({IsOn ? Off : On, IsOn ? Off : On, "",
                             Nesting::Module, /*Optional=*/true});
  }
  if (Vocab.Slots.empty())
    return createStringError("'" + C.Line.front() + "' lists no flag to tune");
  return Vocab;
}

Command poset::gccFlags(const Vocabulary &Vocab, ArrayRef<SlotIndex> Slots) {
  Command Flags;
  for (SlotIndex Index : Slots)
    Flags.push_back("-f" + Vocab.Slots[Index].Pass);
  return Flags;
}
