//===- Catalogue.cpp - The passes that a model may use --------------------===//

#include "Poset/Pipeline/Catalogue.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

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
  StringLiteral Options;
};

struct SlotInfo {
  /// The name of a site, which has no pass, or of an extra.
  StringLiteral Name;
  unsigned Levels;
  Nesting Nest;
  StringLiteral Pass, Parameters;
};

struct ParameterInfo {
  StringLiteral Name;
  Scope Reach;
  unsigned Levels;
  StringLiteral Values;
};

} // namespace

static constexpr AllowedPass Passes[] = {
#define PASS(Name, Nest, Options) {Name, Nesting::Nest, Options},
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
#define PARAMETER(Name, Reach, Levels, Values)                                 \
  {Name, Scope::Reach, Levels, Values},
#include "passes/llvm.def"
};

template <typename Info, size_t N>
static const Info *lookup(const Info (&Table)[N], StringRef Name) {
  const Info *It =
      find_if(Table, [&](const Info &I) { return I.Name == Name; });
  return It == std::end(Table) ? nullptr : It;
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
  Vocabulary Words;
  auto Add = [&](const Twine &Id, const SlotInfo &Info) {
    Words.Slots.push_back({Id.str(), Info.Pass.str(), Info.Parameters.str(),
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
      Words.Parameters.push_back({Info.Name.str(), valuesOf(Info)});
  if (ForThesis)
    Words.Parameters.push_back({AddSROA.str(), {false}});
  return Words;
}

static Error checkSlot(const Slot &S) {
  const AllowedPass *Info = lookup(Passes, S.Pass);
  if (!Info)
    return createStringError("pass '" + S.Pass + "' is not on the allow-list");
  // LICM is the one pass that cannot do without MemorySSA.
  bool EitherLoop = Info->Nest == Nesting::LoopMSSA && S.Pass != "licm";
  if (S.Nest != Info->Nest && !(EitherLoop && S.Nest == Nesting::Loop))
    return createStringError("pass '" + S.Pass + "' needs nesting '" +
                             nestingName(Info->Nest) + "'");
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

Error poset::checkAllowed(const Vocabulary &Words) {
  for (const Slot &S : Words.Slots)
    if (Error E = checkSlot(S))
      return E;
  for (const Parameter &P : Words.Parameters)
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

Scope poset::scopeOf(const Parameter &P) {
  return lookup(Parameters, P.Name)->Reach;
}
