//===- Catalogue.cpp - The passes that a model may use --------------------===//

#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Order/Difference.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Triple.h"
#include <set>

using namespace llvm;
using namespace poset;
using namespace poset::risk;

namespace {

enum LevelSet : uint8_t {
  None = 0,
  O2 = 1,
  O3 = 2,
  Os = 4,
  Oz = 8,
  Speed = O2 | O3,
  Size = Os | Oz,
  All = Speed | Size,
};

struct AllowedPass {
  StringLiteral Name;
  Nesting Nest;
  uint8_t Risks;
  StringLiteral Options;
};

struct SlotInfo {
  /// The name of a site, which has no pass, or of an extra.
  StringLiteral Name;
  unsigned Levels;
  Nesting Nest;
  StringLiteral Pass, Parameters;
};

} // namespace

static constexpr AllowedPass Passes[] = {
#define PASS(Name, Nest, Risks, Options) {Name, Nesting::Nest, Risks, Options},
#include "passes/llvm.def"
};

static constexpr SlotInfo StockSlots[] = {
#define SLOT(Levels, Nest, Pass, Text) {"", Levels, Nesting::Nest, Pass, Text},
#define SITE(Name) {Name, None, Nesting::Function, "", ""},
#include "passes/llvm.def"
};

static constexpr SlotInfo Extras[] = {
#define EXTRA(Name, Nest, Pass, Text) {Name, None, Nesting::Nest, Pass, Text},
#include "passes/llvm.def"
};

static constexpr ParameterInfo Parameters[] = {
#define PARAMETER(Name, Means, Site, Stage, Targets, Levels, Risks, ...)       \
  {Name,                                                                       \
   Mechanism::Means,                                                           \
   ParameterInfo::SiteKind::Site,                                              \
   ParameterInfo::StageKind::Stage,                                            \
   ParameterInfo::TargetSet::Targets,                                          \
   Levels,                                                                     \
   Risks,                                                                      \
   __VA_ARGS__},
#include "passes/llvm.def"
};

template <typename Info, size_t N>
static const Info *lookup(const Info (&Table)[N], StringRef Name) {
  static const StringMap<const Info *> ByName = [&] {
    StringMap<const Info *> Index;
    for (const Info &Entry : Table)
      Index[Entry.Name] = &Entry;
    return Index;
  }();
  return ByName.lookup(Name);
}

Expected<OptimizationLevel> poset::parseLevel(StringRef Name) {
  for (OptimizationLevel Level : {OptimizationLevel::O2, OptimizationLevel::O3,
                                  OptimizationLevel::Os, OptimizationLevel::Oz})
    if (levelName(Level) == Name)
      return Level;
  return createStringError("optimisation level '" + Name +
                           "' is not one of O2, O3, Os and Oz");
}

std::string poset::levelName(OptimizationLevel Level) {
  if (Level.isOptimizingForSize())
    return Level == OptimizationLevel::Os ? "Os" : "Oz";
  return "O" + utostr(Level.getSpeedupLevel());
}

static std::vector<json::Value> valuesOf(const ParameterInfo &Info) {
  std::vector<json::Value> Values;
  for (StringRef Word : split(Info.Values, ' ')) {
    if (int64_t Number = 0; to_integer(Word, Number, 10))
      Values.emplace_back(Number);
    else if (Word == "true" || Word == "false")
      Values.emplace_back(Word == "true");
    else
      Values.emplace_back(Word);
  }
  return Values;
}

Vocabulary poset::stockVocabulary(OptimizationLevel Level, bool ForThesis) {
  unsigned Wanted = Level == OptimizationLevel::O2   ? O2
                    : Level == OptimizationLevel::O3 ? O3
                    : Level == OptimizationLevel::Os ? Os
                                                     : Oz;
  Vocabulary Vocab;
  auto Add = [&](const Twine &Id, const SlotInfo &Info) {
    Vocab.Slots.push_back({Id.str(), Info.Pass.str(), Info.Parameters.str(),
                           Info.Nest, !(Info.Levels & Wanted)});
  };
  StringMap<unsigned> Uses;
  for (const SlotInfo &Info : StockSlots) {
    if (!Info.Pass.empty())
      Add(Info.Pass + "." + Twine(++Uses[Info.Pass]), Info);
    else
      for (const SlotInfo &Extra : Extras)
        Add(Extra.Name + "@" + Info.Name, Extra);
  }
  for (const ParameterInfo &Info : Parameters)
    if (Info.Levels & Wanted)
      Vocab.Parameters.push_back({Info.Name.str(), valuesOf(Info)});
  for (const ParameterInfo &Info : Parameters)
    if (ForThesis && Info.Means == Mechanism::AddSROA)
      Vocab.Parameters.push_back({Info.Name.str(), valuesOf(Info)});
  return Vocab;
}

static Error checkSlot(const Slot &S) {
  const AllowedPass *Info = lookup(Passes, S.Pass);
  if (!Info)
    return createStringError("pass '" + S.Pass + "' is not on the allow-list");
  // LICM is the one pass that cannot do without MemorySSA.
  bool EitherLoop = Info->Nest == Nesting::LoopMSSA && S.Pass != "licm";
  if (S.Nest != Info->Nest && !(EitherLoop && S.Nest == Nesting::Loop))
    return createStringError("pass '" + S.Pass + "' needs nesting '" +
                             nameOf(Info->Nest) + "'");
  if (S.Parameters.empty())
    return Error::success();
  for (StringRef Option : split(S.Parameters, ';')) {
    StringRef Stem = Option;
    Stem.consume_front("no-");
    if (Stem.empty() || !is_contained(split(Info->Options, ' '), Stem))
      return createStringError("option '" + Option + "' of pass '" + S.Pass +
                               "' is not on the allow-list");
  }
  return Error::success();
}

static Error checkParameter(const Parameter &P) {
  const ParameterInfo *Info = lookup(Parameters, P.Name);
  if (!Info)
    return createStringError("parameter '" + P.Name +
                             "' is not on the allow-list");
  std::vector<json::Value> Allowed = valuesOf(*Info);
  for (const json::Value &Value : P.Values)
    if (!is_contained(Allowed, Value))
      return createStringError(
          formatv("value {0} of parameter '{1}' is not on the allow-list",
                  Value, P.Name));
  return Error::success();
}

Error poset::checkAllowed(const Vocabulary &Vocab) {
  for (const Slot &S : Vocab.Slots)
    if (Error E = checkSlot(S))
      return E;
  for (const Parameter &P : Vocab.Parameters)
    if (Error E = checkParameter(P))
      return E;
  return Error::success();
}

std::optional<Nesting> poset::nestingOf(StringRef Pass) {
  const AllowedPass *Info = lookup(Passes, Pass);
  return Info ? std::optional(Info->Nest) : std::nullopt;
}

bool poset::isPinned(const Slot &S) {
  static constexpr StringLiteral Pinned[] = {
      "always-inline",    "coro-split",
      "coro-cleanup",     "lower-constant-intrinsics",
      "loop-distribute",  "lower-matrix-intrinsics",
      "loop-vectorize",   "loop-unroll",
      "transform-warning"};
  return StringRef(S.Pass).starts_with("ep-") || is_contained(Pinned, S.Pass);
}

bool poset::optimizes(const Slot &S) {
  return !isPinned(S) || StringRef(S.Pass).starts_with("loop-");
}

unsigned poset::risksOf(StringRef Lever) {
  if (const AllowedPass *Info = lookup(Passes, Lever))
    return Info->Risks;
  const ParameterInfo *Info = lookup(Parameters, Lever);
  return Info ? Info->Risks : 0;
}

unsigned poset::risksOf(const Slot &S) {
  static constexpr std::pair<StringLiteral, StringLiteral> Unusual[] = {
#define UNUSUAL(Pass, Parameters) {Pass, Parameters},
#include "passes/llvm.def"
  };
  bool IsUnusual = any_of(Unusual, [&](const auto &Form) {
    return S.Pass == Form.first && S.Parameters == Form.second;
  });
  return risksOf(S.Pass) | (IsUnusual ? unsigned(NeedsWorkload) : 0);
}

StringRef poset::leverOf(const Atom &Fact, const Vocabulary &Vocab) {
  return Fact.Is == Atom::Value ? Vocab.Parameters[Fact.A].Name
                                : Vocab.Slots[Fact.A].Pass;
}

SlotIndex poset::midpointOf(const Vocabulary &Vocab) {
  return find_if(Vocab.Slots,
                 [](const Slot &S) { return S.Pass == "ep-optimizer-early"; }) -
         Vocab.Slots.begin();
}

bool poset::followsInlining(const Atom &Fact, const Vocabulary &Vocab) {
  if (Fact.Is != Atom::Value)
    return leverIndex(Fact) > midpointOf(Vocab);
  return !infoOf(Vocab.Parameters[Fact.A]).precedesInlining();
}

Point poset::earlyPart(const Vocabulary &Vocab, Point X) {
  SlotIndex Midpoint = midpointOf(Vocab);
  X.Slots.erase(find(X.Slots, Midpoint), X.Slots.end());
  Positions Early(X.Slots);
  for (SlotIndex Slot : Vocab.reference().Slots)
    if (Slot >= Midpoint && !Early.has(Slot))
      X.Slots.push_back(Slot);
  for (size_t I = 0; I != X.Values.size(); ++I)
    if (X.Values[I] && followsInlining({Atom::Value, uint16_t(I)}, Vocab))
      X.Values[I] = 0;
  return X;
}

static std::vector<std::string> keepRisky(const std::set<std::string> &Levers,
                                          unsigned Risks) {
  std::vector<std::string> Risky;
  copy_if(Levers, std::back_inserter(Risky),
          [&](StringRef Lever) { return risksOf(Lever) & Risks; });
  return Risky;
}

std::vector<std::string> poset::leversWith(unsigned Risks,
                                           const Vocabulary &Vocab) {
  std::set<std::string> Levers;
  std::vector<std::string> Slots;
  for (const Slot &S : Vocab.Slots) {
    Levers.insert(S.Pass);
    if (risksOf(S) & ~risksOf(S.Pass) & Risks)
      Slots.push_back(S.Id);
  }
  for (const Parameter &P : Vocab.Parameters)
    Levers.insert(P.Name);
  append_range(Slots, keepRisky(Levers, Risks));
  return Slots;
}

std::vector<std::string>
poset::leversWith(unsigned Risks, const Vocabulary &Vocab, const Phase &P) {
  std::set<std::string> Levers;
  auto Compare = [&](const Point &From, const Point &To) {
    for (const PointEdit &Edit : listEdits(From, To))
      Levers.insert(Edit.Does == PointEdit::Set
                        ? Vocab.Parameters[Edit.Index].Name
                        : Vocab.Slots[Edit.Index].Pass);
  };
  Compare(Vocab.reference(), P.Module);
  for (const Point &Own : make_second_range(P.Functions))
    Compare(P.Module, Own);
  return keepRisky(Levers, Risks);
}

bool ParameterInfo::suits(const Triple &Target) const {
  switch (Targets) {
  case TargetSet::Any:
  case TargetSet::AnyButArmState:
    return true;
  case TargetSet::X86:
    return Target.isX86();
  case TargetSet::ARM:
    return Target.isARM() || Target.isThumb();
  case TargetSet::Thumb:
  case TargetSet::ThumbButM3:
    return Target.isThumb();
  case TargetSet::AArch64:
    return Target.isAArch64();
  case TargetSet::RISCV:
    return Target.isRISCV();
  }
  llvm_unreachable("covered switch");
}

std::string poset::callParameter(unsigned Index) {
  return "call-" + utostr(Index % NumCallParameters + 1);
}

const ParameterInfo &poset::infoOf(const Parameter &P) {
  return *lookup(Parameters, P.Name);
}

size_t poset::firstWith(Mechanism Means, const Vocabulary &Vocab) {
  return find_if(Vocab.Parameters,
                 [&](const Parameter &P) { return infoOf(P).Means == Means; }) -
         Vocab.Parameters.begin();
}

static std::optional<Atom> settingOf(size_t Index, const json::Value &Value,
                                     const Vocabulary &Vocab) {
  if (Index != Vocab.Parameters.size())
    for (auto [Number, Listed] : enumerate(Vocab.Parameters[Index].Values))
      if (Listed == Value)
        return Atom{Atom::Value, uint16_t(Index), uint16_t(Number + 1)};
  return std::nullopt;
}

std::optional<Atom> poset::settingOf(Mechanism Means, const json::Value &Value,
                                     const Vocabulary &Vocab) {
  return ::settingOf(firstWith(Means, Vocab), Value, Vocab);
}

std::vector<Atom> poset::settingsForHotCode(const Vocabulary &Vocab) {
  static constexpr std::pair<StringLiteral, int64_t> Listed[] = {
#define FOR_HOT_CODE(Name, Value) {Name, Value},
#include "passes/llvm.def"
  };
  std::vector<Atom> Settings;
  for (auto [Index, P] : enumerate(Vocab.Parameters))
    for (auto [Name, Value] : Listed)
      if (P.Name == Name)
        if (std::optional<Atom> Setting = ::settingOf(Index, Value, Vocab))
          Settings.push_back(*Setting);
  return Settings;
}

const json::Value &poset::valueOf(Mechanism Means, const Vocabulary &Vocab,
                                  const Point &X) {
  static const json::Value Unset = nullptr;
  for (auto [P, Number] : zip(Vocab.Parameters, X.Values))
    if (Number && infoOf(P).Means == Means)
      return P.Values[Number - 1];
  return Unset;
}
