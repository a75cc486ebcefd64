//===- Stack.cpp - The deepest chain of calls -----------------------------===//

#include "MachineCode.h"
#include "Poset/Build/Binary.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/DataExtractor.h"

using namespace llvm;
using namespace poset;

/// By the address of each function. One with a dynamic stack is not listed.
static std::map<uint64_t, unsigned>
readFrames(const object::ObjectFile &Binary) {
  std::map<uint64_t, unsigned> Frames;
  for (object::SectionRef Section : Binary.sections()) {
    if (expectedToOptional(Section.getName()) != ".stack_sizes")
      continue;
    DataExtractor Data(expectedToOptional(Section.getContents()).value_or(""),
                       Binary.isLittleEndian(), Binary.getBytesInAddress());
    DataExtractor::Cursor At(0);
    while (At && !Data.eof(At)) {
      uint64_t Address = Data.getAddress(At);
      // A Thumb function's address is odd.
      Address &= ~uint64_t(Binary.makeTriple().isARM() ||
                           Binary.makeTriple().isThumb());
      Frames[Address] = Data.getULEB128(At);
    }
    consumeError(At.takeError());
  }
  return Frames;
}

namespace {
class CallChains {
public:
  CallChains(std::map<uint64_t, unsigned> Frames, const Triple &Target)
      : Frames(std::move(Frames)), Target(Target) {}
  StackUse measure(ArrayRef<ObjectFunction> Functions);

private:
  struct Chain {
    uint64_t Bytes = 0;
    const ObjectFunction *Next = nullptr;
    bool IsComplete = false;
  };
  void visit(const ObjectFunction &Root);
  void complete(const ObjectFunction &F);

  std::map<uint64_t, unsigned> Frames;
  Triple Target;
  DenseMap<const ObjectFunction *, Chain> Deepest;
  StackUse Result;
};
} // namespace

/// All its callees are complete, other than those that lead back to it.
void CallChains::complete(const ObjectFunction &F) {
  auto Known = Frames.find(F.Address);
  uint64_t Frame = Known == Frames.end() ? 0 : Known->second;
  if (Known == Frames.end())
    Result.Unknown.push_back(F.Name);
  else
    Result.Frames[F.Name] = std::max<unsigned>(Result.Frames[F.Name], Frame);
  if (F.CallsIndirectly)
    Result.Indirect.push_back(F.Name);

  // Frames do not count a return address that a call pushes, or that is saved
  // around outlined code.
  unsigned Word = Target.isArch64Bit() ? 8 : 4;
  if (Target.isX86())
    Frame += Word;
  else if (!Target.isRISCV() &&
           StringRef(F.Name).starts_with("OUTLINED_FUNCTION_"))
    Frame += 2 * Word;

  Chain Own{Frame, nullptr, true};
  bool Recurses = F.CallsItself;
  for (const ObjectFunction::Use &U : F.Uses) {
    Chain Callee = Deepest.lookup(U.Target);
    Recurses |= !Callee.IsComplete;
    // A tail call gives up the frame first, unless it is to outlined code.
    bool KeepsFrame =
        U.Calls || StringRef(U.Name).starts_with("OUTLINED_FUNCTION_");
    if (uint64_t Bytes = Callee.Bytes + (KeepsFrame ? Frame : 0);
        Callee.IsComplete && Bytes > Own.Bytes)
      Own = {Bytes, U.Target, true};
  }
  if (Recurses)
    Result.Recursive.push_back(F.Name);
  Deepest[&F] = Own;
}

void CallChains::visit(const ObjectFunction &Root) {
  SmallVector<std::pair<const ObjectFunction *, size_t>> Path;
  if (Deepest.try_emplace(&Root).second)
    Path.emplace_back(&Root, 0);
  while (!Path.empty()) {
    auto &[F, Next] = Path.back();
    if (Next == F->Uses.size()) {
      complete(*F);
      Path.pop_back();
    } else if (const ObjectFunction *Callee = F->Uses[Next++].Target;
               Deepest.try_emplace(Callee).second) {
      Path.emplace_back(Callee, 0);
    }
  }
}

StackUse CallChains::measure(ArrayRef<ObjectFunction> Functions) {
  const ObjectFunction *Start = nullptr;
  for (const ObjectFunction &F : Functions) {
    if (!Frames.count(F.Address))
      continue;
    visit(F);
    if (!Start || Deepest[&F].Bytes > Result.Bytes) {
      Start = &F;
      Result.Bytes = Deepest[&F].Bytes;
    }
  }
  for (const ObjectFunction *F = Start; F; F = Deepest[F].Next)
    Result.Chain.push_back(F->Name);
  return std::move(Result);
}

Expected<std::optional<StackUse>> poset::measureStack(StringRef Path,
                                                      StringRef Target) {
  auto File = object::ObjectFile::createObjectFile(Path);
  if (!File)
    return createFileError(Path, File.takeError());
  std::map<uint64_t, unsigned> Frames = readFrames(*File->getBinary());
  if (Frames.empty())
    return std::nullopt;
  Expected<std::vector<ObjectFunction>> Functions =
      readMachineCode(Path, Target);
  if (!Functions)
    return Functions.takeError();
  if (Functions->empty() || !Functions->front().IsDecoded)
    return std::nullopt;
  for (ObjectFunction &F : *Functions) {
    erase_if(F.Uses, [](const ObjectFunction::Use &U) { return !U.Target; });
    if (!json::isUTF8(F.Name))
      F.Name = json::fixUTF8(F.Name);
  }
  return CallChains(std::move(Frames), Triple(Target)).measure(*Functions);
}
