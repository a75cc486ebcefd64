//===- Drift.cpp - Has the code changed since training? -------------------===//

#include "Poset/Pipeline/Drift.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace poset;

std::string poset::sourcePath(const Module &M) {
  // A C++ module may be compiled from a temporary file, named after its source.
  static const Regex Temporary("-[0-9a-f]{6}\\.pcm$");
  return Temporary.sub(".pcm", absolutePath(M.getSourceFileName()));
}

std::string poset::hashFunction(const Function &F) {
  std::string Text = F.getName().str();
  raw_string_ostream OS(Text);
  for (const Instruction &I : instructions(F)) {
    // Debug information brings intrinsics, and stack slots for them.
    if (isa<IntrinsicInst, AllocaInst>(I))
      continue;
    OS << '\n' << I.getOpcodeName();
    if (const auto *Comparison = dyn_cast<CmpInst>(&I))
      OS << ' ' << static_cast<unsigned>(Comparison->getPredicate());
    for (const Value *Operand : I.operand_values()) {
      if (const auto *Integer = dyn_cast<ConstantInt>(Operand))
        OS << ' ' << Integer->getValue();
      else if (const auto *Real = dyn_cast<ConstantFP>(Operand))
        OS << ' ' << Real->getValueAPF().bitcastToAPInt();
      else if (isa<Function>(Operand))
        OS << ' ' << Operand->getName();
    }
  }
  return digest(Text).substr(0, 8);
}

void Drift::count(const SourceFile &Source, const StringSet<> &Hashes,
                  const StringSet<> &Unused) {
  SmallVector<StringRef> Trained, Idle;
  SplitString(Source.Functions, Trained);
  SplitString(Source.Unused, Idle);
  DenseSet<StringRef> WereUnused(Idle.begin(), Idle.end());
  for (StringRef Hash : Trained)
    if (!WereUnused.contains(Hash) && !Unused.contains(Hash)) {
      ++Total;
      Changed += !Hashes.contains(Hash);
    }
}

static bool isInstrumented(const Module &M) {
  auto IsCheck = [](const Instruction &I) {
    return I.hasMetadata(LLVMContext::MD_nosanitize);
  };
  auto IsSanitized = [&](const Function &F) {
    return F.getName().starts_with("llvm.instrprof") ||
           StringRef(F.getAttributes().getFnAttrs().getAsString())
               .contains("sanitize_") ||
           any_of(instructions(F), IsCheck);
  };
  return any_of(M, IsSanitized);
}

Drift poset::measureDrift(const Module &M, ArrayRef<SourceFile> Sources) {
  std::string Path = sourcePath(M);
  auto Matching = make_filter_range(
      Sources, [&](const SourceFile &S) { return S.matches(Path); });
  if (Matching.empty())
    return {};
  StringSet<> Hashes;
  for (const Function &F : M)
    if (!F.isDeclaration())
      Hashes.insert(hashFunction(F));
  // A file may have been compiled twice, and two may have one name.
  Drift Least;
  for (const SourceFile &Source : Matching) {
    Drift Own;
    Own.count(Source, Hashes);
    if (!Own.Changed)
      return Own;
    if (!Least.Changed || Own.Changed < Least.Changed)
      Least = Own;
  }
  return isInstrumented(M) ? Drift() : Least;
}
