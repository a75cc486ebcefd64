//===- PartMeter.cpp - The size of each function --------------------------===//

#include "Poset/Measure/PartMeter.h"
#include "Poset/Measure/Emit.h"
#include "Poset/Measure/IRDigests.h"
#include "Poset/Measure/ObjectSummary.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace poset;

static void forEachVariable(const Function &F,
                            function_ref<void(const GlobalVariable &)> Visit) {
  SmallPtrSet<const GlobalVariable *, 8> Seen;
  for (const Instruction &I : instructions(F))
    for (const Value *Operand : I.operand_values())
      if (const auto *Variable =
              dyn_cast<GlobalVariable>(Operand->stripInBoundsConstantOffsets());
          Variable && Variable->hasInitializer() &&
          Seen.insert(Variable).second)
        Visit(*Variable);
}

/// The tables that its switches have become.
static unsigned lookupTableBytes(const Function &F) {
  unsigned Bytes = 0;
  forEachVariable(F, [&](const GlobalVariable &Table) {
    if (Table.getName().starts_with("switch.table."))
      Bytes +=
          F.getParent()->getDataLayout().getTypeAllocSize(Table.getValueType());
  });
  return Bytes;
}

/// Whether the code of \p F depends on nothing but its own IR and settings, and
/// the module can be emitted without it.
static bool standsAlone(const Function &F) {
  // Most targets merge variables, by how all the functions use them.
  bool UsesMergeable = false;
  if (!Triple(F.getParent()->getTargetTriple()).isX86())
    forEachVariable(F, [&](const GlobalVariable &Variable) {
      UsesMergeable |= !Variable.isConstant();
    });
  return !UsesMergeable && !F.hasPrivateLinkage() &&
         none_of(F, std::mem_fn(&BasicBlock::hasAddressTaken)) &&
         none_of(F.users(), [](const User *U) { return isa<GlobalValue>(U); });
}

/// The body stays, so that the rest of the module is compiled as before.
static void leaveOutOfObject(Function &F) {
  F.setComdat(nullptr);
  F.setLinkage(GlobalValue::AvailableExternallyLinkage);
  F.addFnAttr(Attribute::OptimizeNone);
}

/// The values of \p X that a code generator could read.
static std::string settingsOf(const Vocabulary &Vocab, const Point &X) {
  std::string Text;
  for (auto [P, Value] : zip(Vocab.Parameters, X.Values))
    if (Value && infoOf(P).Site != ParameterInfo::SiteKind::Function)
      Text += P.Name + "=" + utostr(Value) + " ";
  return Text;
}

PartMeter::PartMeter(std::vector<Part> Parts, ArrayRef<Part> KnownForms)
    : Parts(std::move(Parts)) {
  for (const Part &Form : KnownForms)
    Known[Form.Symbol] = &Form;
}

void PartMeter::prepare(Module &Optimized, const ResolvedPlan &R) {
  IRDigests OfIR(Optimized);
  std::string Shared = settingsOf(R.Vocab, R.Orderings.Module);
  SmallVector<Function *> Skipped;
  for (const Part &Own : Parts) {
    Function &F = *Optimized.getFunction(Own.Symbol);
    LookupTableBytes.push_back(lookupTableBytes(F));
    Digests.push_back(standsAlone(F)
                          ? digest(OfIR.of(F) + Shared +
                                   settingsOf(R.Vocab, R.overrideFor(F)))
                          : "");
    if (Known.count(Digests.back()))
      Skipped.push_back(&F);
  }
  for_each(make_pointee_range(Skipped), leaveOutOfObject);
  // The outliner would make each function's size depend on all the others.
  for (Function &F : Optimized) {
    F.addFnAttr("nooutline");
    reportFrame(F);
  }
}

Expected<MeasuredParts> PartMeter::read(StringRef Object,
                                        std::map<std::string, unsigned> Frames,
                                        bool IsLinked) const {
  Expected<ObjectSummary> Summary = summarize(MemoryBufferRef(Object, ""));
  if (!Summary)
    return Summary.takeError();
  MeasuredParts Result{Parts, {}};
  for (auto [Own, Digest, TableBytes] :
       zip(Result.Parts, Digests, LookupTableBytes)) {
    const std::string &Name = Own.Symbol;
    Part Form{0,
              Summary->FunctionBytes.lookup(Name) +
                  Summary->TableBytes.lookup(Name) -
                  (IsLinked ? Summary->BytesSavedByLink.lookup(Name) : 0),
              Frames[Name], Summary->CodeHashes.lookup(Name)};
    if (const Part *Before = Known.lookup(Digest))
      Form = *Before;
    Own.Bytes = Form.Bytes + TableBytes;
    Own.Frame = Form.Frame;
    Own.Code = Form.Code;
    Form.Symbol = Digest;
    if (!Digest.empty())
      Result.Forms.push_back(std::move(Form));
  }
  return Result;
}

ResolvedPlan poset::earlyPartOf(ResolvedPlan R) {
  Phase &Own = R.Orderings;
  Own.Module = earlyPart(R.Vocab, std::move(Own.Module));
  // A threshold for hot calls acts in each caller that has any override.
  bool KeepsAll = any_of(make_second_range(Own.Functions), [&](const Point &X) {
    return valueOf(Mechanism::HotInlineThreshold, R.Vocab, X) != nullptr;
  });
  for (auto It = Own.Functions.begin(); It != Own.Functions.end();) {
    It->second = earlyPart(R.Vocab, std::move(It->second));
    It = It->second == Own.Module && !KeepsAll ? Own.Functions.erase(It)
                                               : std::next(It);
  }
  return R;
}
