//===- FunctionReader.cpp - What a function's instructions do -------------===//

#include "FunctionReader.h"
#include "llvm/ADT/StringExtras.h"
#include <deque>

using namespace llvm;
using namespace poset;

namespace {

class FunctionReader {
public:
  FunctionReader(ArrayRef<Step> Steps, const Triple &Target,
                 const CodeContext &Context, FunctionCode &Code)
      : Steps(Steps), Target(Target), Context(Context), Code(Code),
        Depths(Steps.size()), IsJoin(Steps.size()),
        IsThumb(Context.isThumbAt(Steps.front().Address)) {}

  void followPaths();

private:
  struct Path {
    size_t Index;
    Registers State;
  };

  /// The index of the instruction at \p Address, if it is one of this function.
  std::optional<size_t> indexOf(std::optional<uint64_t> Address) const;
  void follow(Path P);
  /// These two return whether the path goes on to the next instruction.
  bool transfer(Path &P);
  bool leave(ImageCall Callee, Path &P);

  ArrayRef<Step> Steps;
  const Triple &Target;
  const CodeContext &Context;
  FunctionCode &Code;
  /// On reaching each instruction. Unset until a path has.
  std::vector<std::optional<int64_t>> Depths;
  std::vector<bool> IsJoin;
  bool IsThumb;
  /// Paths that go on after a call come last, since the call may never return.
  std::deque<Path> Waiting;
  /// The state at each call and indirect jump, by its index.
  std::map<size_t, Registers> AtCalls, AtTables;
  /// Indirect jumps that hold no stack, and so may be tail calls.
  unsigned BareJumps = 0;
};

} // namespace

std::optional<size_t>
FunctionReader::indexOf(std::optional<uint64_t> Address) const {
  const Step *It = partition_point(
      Steps, [&](const Step &S) { return Address && S.Address < *Address; });
  return It != Steps.end() && It->Address == Address
             ? std::optional(It - Steps.begin())
             : std::nullopt;
}

bool FunctionReader::leave(ImageCall Callee, Path &P) {
  const Step &S = Steps[P.Index];
  Callee.Returns = S.Does == Step::Call;
  // The callee counts the return address as its own.
  Callee.Depth =
      std::max<int64_t>(0, P.State.depth().value_or(Code.Frame) -
                               (Callee.Returns ? 0 : P.State.depthAtEntry()));
  // A veneer for Thumb-1 has no register to spare, and pushes two.
  constexpr unsigned VeneerBytes = 8;
  if (S.HasVeneer && IsThumb)
    Code.Frame = std::max(Code.Frame, Callee.Depth + VeneerBytes);
  // Such a routine saves registers on its caller's behalf.
  if (unsigned Saved = 0;
      StringRef(Callee.Name).starts_with("__riscv_save_") &&
      to_integer(StringRef(Callee.Name).rsplit('_').second, Saved))
    P.State.reserve(
        int64_t(alignTo((Saved + 1) * (Target.isArch64Bit() ? 8 : 4), 16)));
  // Outlined code may be part of its caller's prologue or epilogue.
  for (const Step &Own : Context.outlinedSteps(Callee))
    if (Callee.Returns && Own.Does == Step::Plain)
      P.State.execute(Own, IsThumb,
                      [&](uint64_t At) { return Context.wordAt(At); });
  if (!P.State.depth())
    Code.Traits |= trait::DynamicFrame;
  if (Callee.Name.empty())
    Code.Traits |=
        Callee.Returns ? trait::CallsIndirectly : trait::JumpsIndirectly;
  else
    Code.Calls.push_back(std::move(Callee));
  return S.Does == Step::Call || S.IsConditional;
}

bool FunctionReader::transfer(Path &P) {
  const Step &S = Steps[P.Index];
  if (!S.Callee.empty())
    return leave({S.Callee}, P);
  std::optional<uint64_t> To = S.Target;
  if (!To)
    To = P.State.targetOf(S, IsThumb,
                          [&](uint64_t At) { return Context.wordAt(At); });
  if (To && (Target.isARM() || Target.isThumb()))
    *To &= ~uint64_t(1);

  // Thumb-1 makes its longest jumps with a call.
  if (std::optional<size_t> Inside = indexOf(To);
      Inside && (*Inside || S.Does == Step::Jump)) {
    if (S.Does == Step::Call && Target.isX86())
      P.State.reserve(P.State.depthAtEntry());
    // A loop that takes more stack each time round probes a large frame.
    if (*Inside <= P.Index && Depths[*Inside] &&
        Depths[*Inside] < P.State.depth())
      Code.Traits |= trait::DynamicFrame;
    Waiting.push_front({*Inside, P.State});
    return S.IsConditional;
  }
  if (To || S.Does == Step::Call)
    return leave(To ? Context.functionAt(*To) : ImageCall(), P);
  if (P.State.returnsBy(S))
    return S.IsConditional;

  bool IsTable = P.State.depth() != P.State.depthAtEntry() ||
                 S.is({"tbb", "tbh"}) || S.operand(0) == "pc";
  if (S.is({"bx"}) && !IsTable)
    return leave({}, P);
  BareJumps += !IsTable;
  AtTables.emplace(P.Index, P.State);
  return S.IsConditional;
}

void FunctionReader::follow(Path P) {
  auto Read = [&](uint64_t At) { return Context.wordAt(At); };
  for (; P.Index != Steps.size() && !Depths[P.Index]; ++P.Index) {
    const Step &S = Steps[P.Index];
    Depths[P.Index] = P.State.depth().value_or(Code.Frame);
    if (IsJoin[P.Index])
      P.State.forgetConstants();

    bool GoesOn = true;
    if (S.Does == Step::Return || S.Does == Step::Trap) {
      GoesOn = S.IsConditional;
    } else if (S.Does != Step::Plain) {
      GoesOn = transfer(P);
    } else {
      Registers Before = P.State;
      Code.Frame =
          std::max<int64_t>(Code.Frame, P.State.execute(S, IsThumb, Read));
      if (!P.State.depth())
        Code.Traits |= trait::DynamicFrame;
      // A conditional epilogue belongs to the conditional return that follows.
      if (S.IsConditional && P.State.depth() < Before.depth())
        P.State = std::move(Before);
    }
    Code.Frame = std::max<int64_t>(Code.Frame, P.State.depth().value_or(0));

    bool HasNext =
        P.Index + 1 != Steps.size() && Steps[P.Index + 1].Address == S.end();
    if (S.Does == Step::Call) {
      P.State.forgetConstants();
      AtCalls.emplace(P.Index, P.State);
    }
    if (!GoesOn || !HasNext)
      return;
    if (S.Does == Step::Call)
      return Waiting.push_back({P.Index + 1, std::move(P.State)});
  }
}

static bool isPadding(const Step &S) {
  return StringRef(S.Mnemonic).starts_with("nop") || S.Does == Step::Trap ||
         S.Mnemonic.empty() ||
         (S.is({"mov", "movs", "xchg"}) && S.operand(0) == S.operand(1));
}

void FunctionReader::followPaths() {
  for (const Step &S : Steps)
    if (std::optional<size_t> Index = indexOf(S.Target))
      IsJoin[*Index] = true;

  // What no direct jump reaches is a case of a switch, or a landing pad.
  bool HasCases = false;
  for (size_t Index = 0; Index != Steps.size(); ++Index) {
    if (Depths[Index] || (Index && isPadding(Steps[Index])))
      continue;
    HasCases |= Index != 0;
    const auto &From = AtTables.empty() ? AtCalls : AtTables;
    auto It = From.upper_bound(Index);
    Registers State(Target);
    if (!From.empty()) {
      State = (It == From.begin() ? It : std::prev(It))->second;
      State.forgetConstants();
    }
    for (Waiting.push_back({Index, std::move(State)}); !Waiting.empty();) {
      Path Next = std::move(Waiting.front());
      Waiting.pop_front();
      follow(std::move(Next));
    }
  }

  // One table explains those cases. Any other bare jump may be a tail call.
  if (BareJumps > (HasCases && AtTables.size() == 1 ? 1U : 0U))
    Code.Traits |= trait::JumpsIndirectly;
  Code.Branches =
      (HasCases ? AtTables.size() : 0) + count_if(Steps, [](const Step &S) {
        return S.IsConditional && S.Does != Step::Plain;
      });
}

/// UsesFloat, UsesVectors or neither.
static unsigned registerKindOf(const Step &S, const Triple &Target) {
  auto Names = [&](StringRef Letters) {
    return any_of(S.Operands, [&](StringRef Operand) {
      Operand = Operand.ltrim("{ ");
      return Operand.size() > 1 && Letters.contains(Operand[0]) &&
             isDigit(Operand[1]);
    });
  };
  StringRef Name = S.Mnemonic;
  bool IsVector = false, IsFloat = false;
  if (Target.isX86()) {
    IsVector = any_of(S.Operands, [](StringRef Operand) {
      return Operand.take_front(3).ends_with("mm");
    });
    IsFloat = Name.starts_with("f");
  } else if (Target.isRISCV()) {
    IsVector = Name.starts_with("v");
    IsFloat = Name.starts_with("f") && !Name.starts_with("fence");
  } else {
    IsVector = Names("qvz");
    IsFloat = Names("bhsd");
  }
  return IsVector ? trait::UsesVectors : IsFloat ? trait::UsesFloat : 0;
}

static void noteRegisterKinds(ArrayRef<Step> Steps, const Triple &Target,
                              FunctionCode &Code) {
  bool IsFirst = true;
  for (const Step &S : Steps) {
    if (unsigned Kind = registerKindOf(S, Target))
      Code.Traits |= Kind | (IsFirst ? trait::UsesThemFirst : 0);
    bool UsesStack = StringRef(S.Mnemonic).contains("push") ||
                     any_of(S.Operands, [](StringRef Operand) {
                       return Operand.contains("sp");
                     });
    IsFirst &= S.Does != Step::Call && !(S.Stores && !UsesStack) &&
               !S.is({"msr", "mcr", "vmsr", "csrs", "csrw", "csrrs", "csrrw"});
  }
}

static void noteEntryAndReturn(ArrayRef<Step> Steps, const Triple &Target,
                               const CodeContext &Context, FunctionCode &Code) {
  bool AtEntry = true;
  for (const Step &S : Steps) {
    StringRef Name = S.Mnemonic;
    bool Signs = S.is({"pac", "pacbti", "paciasp", "pacibsp"}),
         IsPad = (Signs && Name != "pac") ||
                 S.is({"bti", "endbr32", "endbr64", "lpad"}),
         IsNop = Name.starts_with("nop");
    auto Note = [&](unsigned Trait, bool Holds) {
      Code.Traits |= Holds ? Trait : 0;
    };
    Note(trait::SignsReturn, Signs);
    Note(trait::LandingPad, IsPad && &S == Steps.begin());
    Note(trait::StartsWithFentry,
         AtEntry && S.Does == Step::Call &&
             (S.Target ? Context.functionAt(*S.Target).Name : S.Callee) ==
                 "__fentry__");
    Note(trait::PlainReturn,
         Name.starts_with("ret") || (Name == "bx" && S.operand(0) == "lr"));
    AtEntry &= IsPad || IsNop;
    if (AtEntry && IsNop)
      Code.Nops += Target.isX86() ? S.Size : 1;
    if (Name.starts_with("iret") || S.is({"bxns", "eret", "mret", "sret"}) ||
        (Name == "subs" && S.operand(0) == "pc"))
      Code.SpecialReturn = S.Mnemonic;
  }
}

void poset::readFunction(ArrayRef<Step> Steps, const Triple &Target,
                         const CodeContext &Context, FunctionCode &Code) {
  Code.Traits |= trait::Decoded;
  if (Steps.empty())
    return;
  FunctionReader(Steps, Target, Context, Code).followPaths();
  noteRegisterKinds(Steps, Target, Code);
  noteEntryAndReturn(Steps, Target, Context, Code);
}
