//===- ChoiceCalls.cpp - A program's calls of poset-choices.h -------------===//

#include "Poset/Pipeline/ChoiceCalls.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Endian.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace poset;

static constexpr size_t MaxChoices = 1024;

/// The table starts with this. Then each choice has a row of little-endian
/// words: a value, and a cutoff and a value for each further interval.
static constexpr StringLiteral TableMagic = "\x89poset-table\x1a\x07\x03\x7f";
static constexpr size_t WordsPerRow = 2 * MaxIntervals - 1;

namespace {
enum class Declarer : uint8_t { Select, Tunable, OneOf };

struct ChoiceCall {
  CallBase *Call;
  Choice Declared;
};
} // namespace

static Expected<Choice> readDeclaration(const CallBase &Call, Declarer Kind) {
  bool AllConstant = Call.arg_size() == (Kind == Declarer::OneOf ? 3 : 4);
  auto Text = [&](unsigned Index) {
    StringRef Value;
    AllConstant = AllConstant &&
                  getConstantStringInfo(Call.getArgOperand(Index), Value) &&
                  json::isUTF8(Value);
    return Value;
  };
  auto Number = [&](unsigned Index) -> int64_t {
    const auto *Value = AllConstant
                            ? dyn_cast<ConstantInt>(Call.getArgOperand(Index))
                            : nullptr;
    AllConstant = Value;
    return Value ? Value->getSExtValue() : 0;
  };
  Choice C{Text(0).str()};
  C.Default = Number(Kind == Declarer::Select ? 2 : 1);
  SmallVector<StringRef> Vocab;
  if (Kind == Declarer::Tunable) {
    C.Low = Number(2);
    C.High = Number(3);
  } else {
    SplitString(Text(Kind == Declarer::Select ? 3 : 2), Vocab, " ,");
  }
  auto Refuse = [&](const Twine &Why) {
    return createStringError(
        "the choice " + (C.Name.empty() ? "" : "'" + C.Name + "' ") + "in '" +
        Call.getFunction()->getName() + "' " + Why);
  };
  if (!AllConstant)
    return Refuse("has an argument that is not a constant");
  StringSet<> Seen;
  for (StringRef Word : Vocab) {
    if (!Seen.insert(Word).second)
      return Refuse("lists '" + Word + "' twice");
    if (Kind == Declarer::Select)
      C.Algorithms.push_back(Word.str());
    else if (!to_integer(Word, C.Values.emplace_back(), 10))
      return Refuse("lists '" + Word + "', which is no integer");
  }
  if (Kind != Declarer::Tunable)
    C.High = static_cast<int64_t>(Vocab.size()) - 1;
  if (!C.allows(C.Default))
    return Refuse("has a default that is not among its values");
  return C;
}

static Expected<std::vector<ChoiceCall>> findCalls(Module &M) {
  std::vector<ChoiceCall> Calls;
  for (auto [Symbol, Kind] : {std::pair("__poset_select", Declarer::Select),
                              std::pair("__poset_tunable", Declarer::Tunable),
                              std::pair("__poset_one_of", Declarer::OneOf)}) {
    Function *Callee = M.getFunction(Symbol);
    if (!Callee)
      continue;
    for (User *U : Callee->users())
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && Call->getCalledFunction() == Callee)
        if (Error E =
                readDeclaration(*Call, Kind)
                    .moveInto(
                        Calls.emplace_back(ChoiceCall{Call, {}}).Declared))
          return E;
  }
  return Calls;
}

Error poset::findChoices(Module &M, std::vector<Choice> &Known) {
  Expected<std::vector<ChoiceCall>> Calls = findCalls(M);
  if (!Calls)
    return Calls.takeError();
  for (ChoiceCall &Own : *Calls) {
    const std::string &Name = Own.Declared.Name;
    auto It =
        partition_point(Known, [&](const Choice &C) { return C.Name < Name; });
    if (It == Known.end() || It->Name != Name)
      Known.insert(It, Own.Declared);
    else if (toJSON(*It) != toJSON(Own.Declared))
      return createStringError(
          "the choice '" + Name + "' in '" +
          Own.Call->getFunction()->getName() +
          "' conflicts with another of that name; give all its uses the same "
          "kind, default and values");
    if (Known.size() > MaxChoices)
      return createStringError("there are more than " + Twine(MaxChoices) +
                               " choices");
  }
  return Error::success();
}

/// \p Word gives the words of a row of \p Length.
static void replaceCall(CallBase *Call, size_t Length,
                        function_ref<Value *(IRBuilder<> &, size_t)> Word) {
  if (auto *Invoke = dyn_cast<InvokeInst>(Call))
    Call = changeToCall(Invoke);
  IRBuilder<> B(Call);
  Value *Result = Word(B, 0);
  for (size_t I = 1; I < Length; I += 2) {
    Value *Reached = B.CreateICmpSGE(Call->getArgOperand(1), Word(B, I));
    Result = B.CreateSelect(Reached, Word(B, I + 1), Result);
  }
  Call->replaceAllUsesWith(B.CreateTrunc(Result, Call->getType()));
  Call->eraseFromParent();
}

static int64_t wordOf(const Setting &S, size_t Index) {
  size_t Interval = Index / 2;
  if (Index % 2)
    return Interval < S.Cutoffs.size() ? S.Cutoffs[Interval] : INT64_MAX;
  return S.Values[std::min(Interval, S.Cutoffs.size())];
}

Error poset::foldChoices(Module &M, const json::Object &Settings) {
  Expected<std::vector<ChoiceCall>> Calls = findCalls(M);
  if (!Calls)
    return Calls.takeError();
  Error Misfits = Error::success();
  for (const ChoiceCall &Own : *Calls) {
    const json::Value *Given = Settings.get(Own.Declared.Name);
    if (!Given)
      continue;
    Expected<Setting> S = decode(Own.Declared, *Given);
    if (!S)
      Misfits = joinErrors(std::move(Misfits), S.takeError());
    else
      replaceCall(
          Own.Call, 2 * S->Values.size() - 1,
          [&](IRBuilder<> &B, size_t I) { return B.getInt64(wordOf(*S, I)); });
  }
  return Misfits;
}

/// Every module has a copy, of which the linker keeps one.
static GlobalVariable *makeTable(Module &M, size_t Rows) {
  std::string Bytes = TableMagic.str();
  Bytes.resize(Bytes.size() + Rows * WordsPerRow * sizeof(int64_t));
  Constant *Contents =
      ConstantDataArray::getString(M.getContext(), Bytes, /*AddNull=*/false);
  auto *Table = cast<GlobalVariable>(
      M.getOrInsertGlobal("__poset_table", Contents->getType()));
  Table->setInitializer(Contents);
  Table->setLinkage(GlobalValue::WeakAnyLinkage);
  Table->setVisibility(GlobalValue::HiddenVisibility);
  Table->setExternallyInitialized(true);
  Table->setAlignment(Align(sizeof(int64_t)));
  appendToUsed(M, Table);
  return Table;
}

Error poset::tabulateChoices(Module &M, ArrayRef<Choice> All) {
  Expected<std::vector<ChoiceCall>> Calls = findCalls(M);
  if (!Calls || Calls->empty())
    return Calls.takeError();
  GlobalVariable *Table = makeTable(M, All.size());
  for (const ChoiceCall &Own : *Calls) {
    size_t Row =
        find_if(All,
                [&](const Choice &C) { return C.Name == Own.Declared.Name; }) -
        All.begin();
    replaceCall(Own.Call, Own.Declared.isSelector() ? WordsPerRow : 1,
                [&](IRBuilder<> &B, size_t I) -> Value * {
                  size_t Index = TableMagic.size() / sizeof(int64_t) +
                                 Row * WordsPerRow + I;
                  LoadInst *Word = B.CreateLoad(
                      B.getInt64Ty(),
                      B.CreateConstGEP1_64(B.getInt64Ty(), Table, Index));
                  Word->setMetadata(LLVMContext::MD_invariant_load,
                                    MDNode::get(M.getContext(), {}));
                  if (M.getDataLayout().isBigEndian())
                    return B.CreateUnaryIntrinsic(Intrinsic::bswap, Word);
                  return Word;
                });
  }
  return Error::success();
}

void poset::patchChoices(std::string &Binary, ArrayRef<Setting> Settings) {
  std::string Rows(Settings.size() * WordsPerRow * sizeof(int64_t), '\0');
  for (size_t I = 0; I != Settings.size() * WordsPerRow; ++I)
    support::endian::write64le(
        &Rows[I * sizeof(int64_t)],
        wordOf(Settings[I / WordsPerRow], I % WordsPerRow));
  for (size_t At = 0;
       (At = StringRef(Binary).find(TableMagic, At)) != StringRef::npos;) {
    At += TableMagic.size();
    Binary.replace(At, Rows.size(), Rows);
  }
}
