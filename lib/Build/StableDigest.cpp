//===- StableDigest.cpp - Know an object wherever and whenever it is built
//-===//

#include "Poset/Build/StableDigest.h"
#include "Poset/Measure/ObjectSummary.h"
#include "Poset/Pipeline/Drift.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MD5.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace poset;

namespace {
class StableHasher {
public:
  Error addObject(MemoryBufferRef File);
  Error addBitcode(MemoryBufferRef File);
  StableDigest finish() { return {Hash.final().digest().str().str(), Varies}; }

private:
  void addData(StringRef Bytes);
  void addConstant(const Constant &Value);

  MD5 Hash;
  bool Varies = false;
};
} // namespace

void StableHasher::addData(StringRef Bytes) {
  static const Regex Varying("[A-Z][a-z]{2} [ 0-9][0-9] [0-9]{4}|"
                             "[0-9]{2}:[0-9]{2}:[0-9]{2}|"
                             "/.*\\.(c|cc|cpp|cxx|h|hh|hpp|inc)(:|$)");
  constexpr size_t LongestMessage = 1024;
  for (StringRef Text : split(Bytes, '\0')) {
    bool MayVary =
        Text.size() < LongestMessage &&
        (Text.find_first_of(":/") != StringRef::npos || Text.contains(" 20"));
    if (MayVary && Varying.match(Text))
      Varies = true;
    else
      Hash.update(Text);
  }
}

Error StableHasher::addObject(MemoryBufferRef File) {
  auto Object = object::ObjectFile::createObjectFile(File);
  if (!Object)
    return Object.takeError();
  for (object::SectionRef Section : (*Object)->sections()) {
    if ((*Object)->isELF() ? !isLoaded(Section)
                           : !Section.isText() && !Section.isData())
      continue;
    Expected<StringRef> Contents = Section.getContents();
    if (!Contents)
      return Contents.takeError();
    if (Section.isText())
      Hash.update(*Contents);
    else
      addData(*Contents);
  }
  return Error::success();
}

void StableHasher::addConstant(const Constant &Value) {
  if (const auto *Data = dyn_cast<ConstantDataSequential>(&Value))
    addData(Data->getRawDataValues());
  else if (const auto *Integer = dyn_cast<ConstantInt>(&Value))
    Hash.update(toString(Integer->getValue(), 16, /*Signed=*/false));
  else if (isa<ConstantAggregate>(Value))
    for (const llvm::Value *Part : Value.operand_values())
      addConstant(*cast<Constant>(Part));
}

Error StableHasher::addBitcode(MemoryBufferRef File) {
  LLVMContext Context;
  // For CFI and devirtualisation, a thin object has a second module.
  Expected<std::vector<BitcodeModule>> Parts = getBitcodeModuleList(File);
  if (!Parts)
    return Parts.takeError();
  for (BitcodeModule &Part : *Parts) {
    Expected<std::unique_ptr<Module>> M = Part.parseModule(Context);
    if (!M)
      return M.takeError();
    for (const Function &F : **M)
      if (!F.isDeclaration())
        Hash.update(hashFunction(F));
    for (const GlobalVariable &Variable : (*M)->globals())
      if (Variable.hasInitializer())
        addConstant(*Variable.getInitializer());
  }
  return Error::success();
}

Expected<StableDigest> poset::takeStableDigest(StringRef Path) {
  Expected<std::string> Contents = readFile(Path);
  if (!Contents)
    return Contents.takeError();
  file_magic Kind = identify_magic(*Contents);
  if (Kind != file_magic::bitcode && Kind != file_magic::elf_relocatable &&
      Kind != file_magic::wasm_object)
    return StableDigest{digest(*Contents)};
  StableHasher Hasher;
  if (Error E = Kind == file_magic::bitcode
                    ? Hasher.addBitcode({*Contents, Path})
                    : Hasher.addObject({*Contents, Path}))
    return createFileError(Path, std::move(E));
  return Hasher.finish();
}
