//===- Profile.cpp - Find hot functions by sampling -----------------------===//

#include "Poset/Build/Profile.h"
#include "Poset/Build/Linker.h"
#include "Separate.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

uint64_t poset::countSamples(ArrayRef<Hit> Samples) {
  uint64_t Total = 0;
  for (const Hit &H : Samples)
    Total += H.Count;
  return Total;
}

namespace {
/// One binary of a build, and the samples at each of its addresses.
class SampledBinary {
public:
  static Expected<SampledBinary> open(const Program &P, size_t Index,
                                      StringRef Directory,
                                      ArrayRef<Hit> Samples);

  const object::ObjectFile &object() const { return *File.getBinary(); }
  uint64_t samplesIn(uint64_t Begin, uint64_t Size) const {
    uint64_t Total = 0;
    for (const auto &Entry : make_range(ByAddress.lower_bound(Begin),
                                        ByAddress.lower_bound(Begin + Size)))
      Total += Entry.second;
    return Total;
  }

private:
  object::OwningBinary<object::ObjectFile> File;
  std::map<uint64_t, uint64_t> ByAddress;
};

struct SampledFunction {
  std::string Name;
  uint64_t Samples;
};
} // namespace

Expected<SampledBinary> SampledBinary::open(const Program &P, size_t Index,
                                            StringRef Directory,
                                            ArrayRef<Hit> Samples) {
  std::string Path = within(Directory, P.Links[Index].Output);
  SampledBinary Binary;
  if (Error E =
          object::ObjectFile::createObjectFile(Path).moveInto(Binary.File))
    return createFileError(Path, std::move(E));
  if (!Binary.object().isELF())
    return Binary;
  StringRef Library = Index ? sys::path::filename(Path) : "";
  for (object::ELFSectionRef Section : Binary.object().sections())
    if (Section.isText())
      for (const Hit &H : Samples)
        if (uint64_t Within = H.Offset - Section.getOffset();
            Within < Section.getSize() && H.Library == Library)
          Binary.ByAddress[Section.getAddress() + Within] += H.Count;
  return Binary;
}

Expected<HotFunctions> poset::findHotFunctions(const Program &P,
                                               StringRef Directory,
                                               ArrayRef<Hit> Samples) {
  if (Samples.empty())
    return HotFunctions();
  Expected<std::string> Listed = readFile(replaceablePath(Directory));
  if (!Listed)
    return Listed.takeError();
  StringSet<> Replaceable;
  for (StringRef Name : split(*Listed, '\n'))
    Replaceable.insert(Name);
  std::vector<SampledFunction> Ranked;
  uint64_t Total = 0;
  for (size_t Index = 0; Index != P.Links.size(); ++Index) {
    auto Binary = SampledBinary::open(P, Index, Directory, Samples);
    if (!Binary)
      return Binary.takeError();
    // Aliases count once.
    std::map<uint64_t, SampledFunction> ByAddress;
    for (object::ELFSymbolRef Symbol : Binary->object().symbols())
      if (Symbol.getELFType() == ELF::STT_FUNC && Symbol.getSize()) {
        uint64_t Address = cantFail(Symbol.getValue());
        ByAddress[Address] = {cantFail(Symbol.getName()).str(),
                              Binary->samplesIn(Address, Symbol.getSize())};
      }
    for (SampledFunction &F : make_second_range(ByAddress)) {
      Total += F.Samples;
      Ranked.push_back(std::move(F));
    }
  }
  sort(Ranked, [](const SampledFunction &A, const SampledFunction &B) {
    return std::tie(B.Samples, A.Name) < std::tie(A.Samples, B.Name);
  });

  constexpr double WantedShare = 0.93, MinShare = 0.6;
  HotFunctions Hot;
  double Share = 0;
  for (const SampledFunction &F : Ranked) {
    if (!F.Samples || Share >= WantedShare)
      break;
    if (!Replaceable.contains(F.Name) || !json::isUTF8(F.Name))
      continue;
    Share += static_cast<double>(F.Samples) / static_cast<double>(Total);
    Hot.Symbols.push_back(F.Name);
    Hot.Keys.push_back(originalKey(F.Name, P));
  }
  return Total >= MinSamples && Share >= MinShare ? Hot : HotFunctions();
}

Expected<StringMap<uint64_t>> poset::weighInputs(const Program &P,
                                                 StringRef Directory,
                                                 ArrayRef<Hit> Samples) {
  StringMap<uint64_t> Weights;
  for (auto [Index, L] : enumerate(P.Links)) {
    auto Placed = findPlacements(P, L, Directory, Directory);
    if (!Placed)
      return Placed.takeError();
    auto Binary = SampledBinary::open(P, Index, Directory, Samples);
    if (!Binary)
      return Binary.takeError();
    for (const Placement &Part : *Placed)
      Weights[Part.Origin] += Samples.empty()
                                  ? Part.Size
                                  : Binary->samplesIn(Part.Address, Part.Size);
  }
  return Weights;
}
