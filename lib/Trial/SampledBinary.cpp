//===- SampledBinary.cpp - A binary, and where it was found ---------------===//

#include "Poset/Trial/SampledBinary.h"
#include "Poset/Model/Versions.h"
#include "Poset/Support/Files.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

Expected<SampledBinary> SampledBinary::open(StringRef Path, StringRef Library,
                                            ArrayRef<Hit> Samples) {
  SampledBinary Binary;
  if (Error E =
          object::ObjectFile::createObjectFile(Path).moveInto(Binary.File))
    return createFileError(Path, std::move(E));
  if (!Binary.File.getBinary()->isELF())
    return Binary;
  for (object::ELFSectionRef Section : Binary.File.getBinary()->sections())
    if (Section.isText())
      for (const Hit &H : Samples)
        if (uint64_t Within = H.Offset - Section.getOffset();
            Within < Section.getSize() && H.Library == Library)
          Binary.ByAddress[Section.getAddress() + Within] += H.Count;
  return Binary;
}

uint64_t SampledBinary::samplesIn(uint64_t Begin, uint64_t Size) const {
  uint64_t Total = 0;
  for (const auto &Entry : make_range(ByAddress.lower_bound(Begin),
                                      ByAddress.lower_bound(Begin + Size)))
    Total += Entry.second;
  return Total;
}

void SampledBinary::countByFunction(SamplesByFunction &Counts) const {
  if (ByAddress.empty())
    return;
  // Aliases count once.
  std::map<uint64_t, std::pair<object::ELFSymbolRef, StringRef>> Functions;
  StringRef Source;
  for (object::ELFSymbolRef Symbol : File.getBinary()->symbols()) {
    if (Symbol.getELFType() == ELF::STT_FILE)
      Source = cantFail(Symbol.getName());
    if (Symbol.getELFType() == ELF::STT_FUNC && Symbol.getSize())
      Functions.insert_or_assign(
          cantFail(Symbol.getValue()),
          std::pair(Symbol,
                    Symbol.getBinding() == ELF::STB_LOCAL ? Source : ""));
  }
  for (const auto &[Address, Function] : Functions) {
    // ThinLTO appends a hash to the name of a local that it exports.
    StringRef Name = withoutVersion(cantFail(Function.first.getName()))
                         .split(".llvm.")
                         .first;
    uint64_t Count = samplesIn(Address, Function.first.getSize());
    if (!Count || !json::isUTF8(Name))
      continue;
    FunctionSamples &Own = Counts[Name.str()];
    if (Count > Own.Count)
      Own.File = sys::path::filename(Function.second);
    Own.Count += Count;
  }
}

Expected<SamplesByFunction> poset::countByFunction(StringRef Path,
                                                   ArrayRef<Hit> Samples) {
  SamplesByFunction Counts;
  std::vector<std::string> Files = listDirectory(companionDirectory(Path));
  Files.push_back(Path.str());
  for (StringRef File : Files) {
    StringRef Library = File == Path ? "" : sys::path::filename(File);
    if (none_of(Samples, [&](const Hit &H) { return H.Library == Library; }))
      continue;
    auto Binary = SampledBinary::open(File, Library, Samples);
    if (!Binary)
      return Binary.takeError();
    Binary->countByFunction(Counts);
  }
  return Counts;
}
