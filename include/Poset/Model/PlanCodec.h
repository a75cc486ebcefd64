//===- PlanCodec.h - Plans and atoms as JSON --------------------*- C++ -*-===//

#ifndef POSET_MODEL_PLANCODEC_H
#define POSET_MODEL_PLANCODEC_H

#include "Poset/Model/Facts.h"
#include "Poset/Model/Plan.h"
#include "Poset/Model/SharedOverrides.h"
#include "Poset/Spectrum/Effects.h"
#include "llvm/ADT/StringMap.h"

namespace poset {

/// Keeps every sum of weights finite.
constexpr double MaxWeight = 1e100;

llvm::json::Value toJSON(const Vocabulary &Vocab);
bool fromJSON(const llvm::json::Value &JSON, Vocabulary &Vocab,
              llvm::json::Path Path);

/// Translates between the numbers of a vocabulary, which must outlive this, and
/// the names that files and messages use.
class PlanCodec {
public:
  /// With \p Shares, it writes overrides as SharedOverrides. It reads both
  /// forms.
  explicit PlanCodec(const Vocabulary &Vocab, bool Shares = true);

  /// As text, since a tree of it would take longer to make than a search has.
  std::string encodeAsText(const Plan &P) const;
  llvm::json::Value encode(const Plan &P) const;
  llvm::json::Value encode(const Atom &Fact) const;
  llvm::json::Value encode(const Rule &R) const;
  llvm::json::Value encode(const Effects &Learnt) const;
  /// \p Deferred, if given, gets the shared overrides of the compile phase,
  /// which the plan then lacks.
  llvm::Expected<Plan> decodePlan(const llvm::json::Value &JSON,
                                  SharedOverrides *Deferred = nullptr) const;
  llvm::Expected<Plan>
  decodePlanText(llvm::StringRef Text,
                 SharedOverrides *Deferred = nullptr) const;
  llvm::Expected<Atom> decodeAtom(const llvm::json::Value &JSON) const;
  /// If \p When is given, it gets those of the atoms that are facts.
  llvm::Expected<Term> decodeTerm(const llvm::json::Value &JSON,
                                  Condition *When = nullptr) const;
  /// Those that \p Owner has, if any.
  llvm::Expected<std::vector<Rule>>
  decodeRules(const llvm::json::Object &Owner) const;

  llvm::Expected<Effects> decodeEffects(const llvm::json::Value &JSON) const;

private:
  llvm::json::Array encode(llvm::ArrayRef<Atom> Atoms, const Condition &When,
                           llvm::ArrayRef<FactInfo> Facts) const;
  llvm::Expected<std::vector<Atom>>
  decodeAtoms(const llvm::json::Value &Owner, Condition *When,
              llvm::ArrayRef<FactInfo> Facts) const;
  void writeSlots(llvm::json::OStream &J, llvm::StringRef Key,
                  llvm::ArrayRef<SlotIndex> Slots) const;
  void writePhase(llvm::json::OStream &J, llvm::StringRef Key,
                  const Phase &P) const;
  void writeOverride(llvm::json::OStream &J, const FunctionKey &Key,
                     const Point &X, const Point &Module) const;
  llvm::Expected<SlotIndex> decodeSlot(llvm::StringRef Id) const;
  llvm::Expected<Ordering> decodeSlots(llvm::ArrayRef<std::string> Ids) const;
  llvm::Expected<Atom> decodeValue(llvm::StringRef Name,
                                   const llvm::json::Value &Value) const;
  llvm::Error decodeSettings(const llvm::json::Object &Owner, Point &X) const;
  llvm::Expected<Phase> decodePhase(const llvm::json::Value &JSON,
                                    SharedOverrides *Deferred = nullptr) const;
  llvm::Error decodeOverride(const llvm::json::Value &JSON, Phase &P) const;

  const Vocabulary &Vocab;
  bool Shares;
  llvm::StringMap<uint16_t> SlotIndices, ParameterIndices;
};

} // namespace poset

#endif // POSET_MODEL_PLANCODEC_H
