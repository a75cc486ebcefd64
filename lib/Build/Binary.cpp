//===- Binary.cpp - What is in a linked binary ----------------------------===//

#include "Poset/Build/Binary.h"
#include "Poset/Build/LinkMap.h"
#include "Poset/Measure/ObjectSummary.h"
#include "llvm/Object/Wasm.h"

using namespace llvm;
using namespace poset;

using namespace llvm::object;

static uint64_t loadedBytes(const ObjectFile &Binary) {
  const auto *Wasm = dyn_cast<WasmObjectFile>(&Binary);
  uint64_t Bytes = 0;
  for (SectionRef Section : Binary.sections())
    if (Wasm ? Wasm->getWasmSection(Section).Type != wasm::WASM_SEC_CUSTOM
             : isLoaded(Section))
      Bytes += Section.getSize();
  return Bytes;
}

/// Without a soname, lld names a binary's base version after its path, which
/// differs from build to build.
static uint64_t bytesNaming(StringRef Directory, const ObjectFile &Binary) {
  for (SectionRef Section : Binary.sections())
    if (expectedToOptional(Section.getName()) == ".dynstr")
      return (Directory.size() + 1) * expectedToOptional(Section.getContents())
                                          .value_or("")
                                          .count((Directory + "/").str());
  return 0;
}

Expected<uint64_t> poset::imageBytes(StringRef Path, StringRef Directory) {
  auto File = ObjectFile::createObjectFile(Path);
  if (!File)
    return createFileError(Path, File.takeError());
  const ObjectFile &Binary = *File->getBinary();
  if ((!Binary.isELF() && !Binary.isWasm()) || Binary.sections().empty())
    return createStringError("cannot tell the size of '" + Path +
                             "': it has no ELF or WebAssembly sections");
  return loadedBytes(Binary) -
         (Directory.empty() ? 0 : bytesNaming(Directory, Binary));
}

Expected<uint64_t> poset::imageBytes(ArrayRef<Link> Links,
                                     StringRef Directory) {
  uint64_t Total = 0;
  for (const Link &L : Links) {
    Expected<uint64_t> Bytes =
        imageBytes(within(Directory, L.Output), Directory);
    if (!Bytes)
      return Bytes;
    Total += *Bytes;
  }
  return Total;
}

Expected<uint64_t> poset::objectBytes(ArrayRef<std::string> Paths) {
  uint64_t Total = 0;
  for (StringRef Path : Paths) {
    Expected<ObjectSummary> Summary = summarize(Path);
    if (!Summary)
      return Summary.takeError();
    Total += Summary->LoadedBytes;
  }
  return Total;
}

Expected<std::string> poset::digestCode(StringRef Path) {
  Expected<OwningBinary<ObjectFile>> File = ObjectFile::createObjectFile(Path);
  if (!File)
    return createFileError(Path, File.takeError());
  std::string Code;
  for (SectionRef Section : File->getBinary()->sections())
    if (Section.isText())
      Code += expectedToOptional(Section.getContents()).value_or("");
  return digest(Code);
}

Expected<Artifact> poset::measureImages(const Program &P, StringRef Directory) {
  Artifact Built;
  if (!P.isLinked()) {
    Command Objects;
    for (const Unit &U : P.Units)
      Objects.push_back(within(Directory, U.Object));
    if (Error E = joinErrors(objectBytes(Objects).moveInto(Built.OwnBytes),
                             objectBytes(P.OtherObjects).moveInto(Built.Size)))
      return E;
    Built.Size += Built.OwnBytes;
    return Built;
  }
  for (const Link &L : P.Links) {
    auto Placed = findPlacements(P, L, Directory, Directory);
    if (!Placed)
      return Placed.takeError();
    for (const Placement &Part : *Placed)
      Built.OwnBytes += Part.isOwn() ? Part.Size : 0;
  }
  if (Error E = joinErrors(
          imageBytes(P.Links, Directory).moveInto(Built.Size),
          digestCode(binaryPath(Directory)).moveInto(Built.CodeHash)))
    return E;
  if (Error E = readSections(binaryPath(Directory)).moveInto(Built.Sections))
    return E;
  return Built;
}

Expected<Artifact> poset::describeObjects(const Project &P,
                                          StringRef Directory) {
  Artifact Built;
  for (const Compilation &C : P.Compilations) {
    Expected<ObjectSummary> Summary = summarize(within(Directory, C.Object));
    if (!Summary)
      return Summary.takeError();
    Built.CodeHash = digest(Built.CodeHash + Summary->Digest);
    Built.OwnBytes += Summary->LoadedBytes;
    if (is_contained(P.Flags, "-ffreestanding"))
      append_range(Built.Imports, Summary->Imports);
  }
  Built.Size = Built.OwnBytes;
  if (!P.Links.empty())
    if (Error E = imageBytes(P.Links, Directory).moveInto(Built.Size))
      return E;
  return Built;
}
