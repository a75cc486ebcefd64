//===- SharedOverrides.cpp - Many overrides in little space ---------------===//

#include "Poset/Model/SharedOverrides.h"
#include "Poset/Model/Describe.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

/// These bound the memory and the time that a file can ask for.
static constexpr size_t MaxSharedOverrides = 1 << 18, MaxNumbers = 4 * MaxSlots;

Error poset::addOverride(const Vocabulary &Vocab, const FunctionKey &Key,
                         std::optional<Point> X, Phase &P) {
  auto Refuse = [&](StringRef Cause) {
    return createStringError("the override of '" + Key.Symbol + "' " + Cause);
  };
  if (!X)
    return Refuse("does not fit the module's ordering");
  auto IsSkeleton = [&](SlotIndex S) { return Vocab.Slots[S].isSkeleton(); };
  if (!equal(make_filter_range(X->Slots, IsSkeleton),
             make_filter_range(P.Module.Slots, IsSkeleton)))
    return Refuse("changes module or CGSCC passes");
  return P.Functions.try_emplace(Key, std::move(*X)).second
             ? Error::success()
             : Refuse("is given twice");
}

void SharedOverrides::write(const Vocabulary &Vocab, const Phase &P,
                            json::OStream &J) {
  auto Rank = [](const PointEdit &E) {
    return std::tuple(E.Does, E.Index, E.After, E.Value);
  };
  auto Precedes = [&](const PointEdit &A, const PointEdit &B) {
    return Rank(A) < Rank(B);
  };
  struct Use {
    size_t Count = 0, Number = 0;
  };
  std::map<PointEdit, Use, decltype(Precedes)> Uses(Precedes);
  std::map<StringRef,
           std::vector<std::pair<StringRef, std::vector<const Use *>>>>
      ByFile;
  for (const auto &[Key, X] : P.Functions) {
    std::vector<const Use *> Own;
    for (const PointEdit &Edit : listEdits(P.Module, X)) {
      Own.push_back(&Uses[Edit]);
      ++Uses[Edit].Count;
    }
    ByFile[Key.File].emplace_back(Key.Symbol, std::move(Own));
  }

  // The commonest get the shortest numbers.
  auto Ranked = to_vector(make_pointer_range(Uses));
  sort(Ranked, [&](const auto *A, const auto *B) {
    return std::pair(B->second.Count, Rank(A->first)) <
           std::pair(A->second.Count, Rank(B->first));
  });
  J.attributeArray("edits", [&] {
    for (auto [Number, Entry] : enumerate(Ranked)) {
      Entry->second.Number = Number;
      J.value(describe(Vocab, Entry->first));
    }
  });
  J.attributeObject("overrides", [&] {
    for (const auto &File : ByFile)
      J.attributeObject(File.first, [&] {
        for (const auto &[Symbol, Own] : File.second)
          J.attribute(Symbol, join(map_range(Own,
                                             [](const Use *U) {
                                               return utostr(U->Number);
                                             }),
                                   " "));
      });
  });
}

/// The inverse of describe(), given what that says of each drop and setting.
static std::optional<PointEdit> parseEdit(StringRef Text,
                                          const StringMap<PointEdit> &Simple) {
  if (auto It = Simple.find(Text); It != Simple.end())
    return It->second;
  bool Moves = Text.consume_front("move ");
  if (!Moves && !Text.consume_front("add "))
    return std::nullopt;
  auto [Id, After] = Text.consume_back(" first") ? std::pair(Text, StringRef())
                                                 : Text.split(" after ");
  auto Slot = Simple.find(("drop " + Id).str()),
       Anchor = Simple.find(("drop " + After).str());
  if (Slot == Simple.end() || (Id != Text && Anchor == Simple.end()))
    return std::nullopt;
  return PointEdit{Moves ? PointEdit::Move : PointEdit::Add, Slot->second.Index,
                   Id == Text ? std::nullopt
                              : std::optional(Anchor->second.Index)};
}

Expected<SharedOverrides> SharedOverrides::read(const Vocabulary &Vocab,
                                                const json::Object &Fields) {
  SharedOverrides Result;
  if (!Fields.get("overrides"))
    return Result;
  const json::Array *Texts = Fields.getArray("edits");
  const json::Object *Files = Fields.getObject("overrides");
  if (!Texts || !Files)
    return createStringError(
        "expected a list of 'edits' and an object of 'overrides'");

  StringMap<PointEdit> Simple;
  auto Add = [&](const PointEdit &Edit) {
    Simple.try_emplace(describe(Vocab, Edit), Edit);
  };
  for (size_t Index = 0; Index != Vocab.Slots.size(); ++Index)
    Add({PointEdit::Drop, SlotIndex(Index)});
  for (auto [Index, P] : enumerate(Vocab.Parameters))
    for (size_t Value = 0; Value <= P.Values.size(); ++Value)
      Add({PointEdit::Set, uint16_t(Index), std::nullopt, uint8_t(Value)});
  for (const json::Value &Text : *Texts) {
    std::optional<PointEdit> Edit =
        parseEdit(Text.getAsString().value_or(""), Simple);
    if (!Edit)
      return createStringError(
          formatv("{0} is no edit of the vocabulary", Text));
    Result.Edits.push_back(*Edit);
  }

  for (const auto &[File, Symbols] : *Files) {
    if (!Symbols.getAsObject() ||
        Result.Functions.size() + Symbols.getAsObject()->size() >
            MaxSharedOverrides)
      return createStringError(
          formatv("expected objects of at most {0} overrides in all",
                  MaxSharedOverrides));
    for (const auto &[Symbol, Numbers] : *Symbols.getAsObject()) {
      std::optional<StringRef> Text = Numbers.getAsString();
      if (!Text || Text->count(' ') > MaxNumbers)
        return createStringError(
            formatv("the override of '{0}' needs a text of at most {1} numbers",
                    Symbol.str(), MaxNumbers));
      Result.Functions.push_back({{Symbol.str(), File.str()}, Text->str()});
    }
  }
  return Result;
}

Error SharedOverrides::addTo(const Vocabulary &Vocab, Phase &P,
                             function_ref<bool(StringRef)> IsWanted) const {
  for (const auto &[Key, Numbers] : Functions) {
    if (!IsWanted(Key.Symbol))
      continue;
    Point X{{}, P.Module.Values};
    Difference Made;
    SmallVector<StringRef> Words;
    SplitString(Numbers, Words);
    for (StringRef Word : Words) {
      size_t Number = 0;
      if (!to_integer(Word, Number, 10) || Number >= Edits.size())
        return createStringError("the override of '" + Key.Symbol + "' has '" +
                                 Word +
                                 "', which is not the number of an edit");
      const PointEdit &Edit = Edits[Number];
      if (Edit.Does == PointEdit::Set)
        X.Values[Edit.Index] = Edit.Value;
      if (Edit.Does == PointEdit::Drop || Edit.Does == PointEdit::Move)
        Made.Drop.push_back(Edit.Index);
      if (Edit.Does == PointEdit::Add || Edit.Does == PointEdit::Move)
        Made.Insert.push_back({Edit.Index, Edit.After});
    }
    std::optional<Ordering> Slots = patch(P.Module.Slots, Made);
    X.Slots = Slots.value_or(Ordering());
    if (Error E = addOverride(
            Vocab, Key, Slots ? std::optional(std::move(X)) : std::nullopt, P))
      return E;
  }
  return Error::success();
}
