//===- Archives.cpp - Static libraries of a build -------------------------===//

#include "Poset/Capture/Program.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/TargetSelect.h"

#define GET_COMPAT_BACKEND
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

void poset::initializeTargets() {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  InitializeAllAsmParsers();
}

Error poset::writeArchive(const Intermediate &Library, StringRef Directory) {
  // The index of a bitcode member has the symbols of its inline assembly.
  initializeTargets();
  std::vector<NewArchiveMember> Members;
  for (StringRef Member : Library.Members) {
    std::string Path = within(Directory, Member);
    if (Error E = NewArchiveMember::getFile(Path, /*Deterministic=*/true)
                      .moveInto(Members.emplace_back()))
      return createFileError(Path, std::move(E));
    Members.back().MemberName = sys::path::filename(Member);
  }
  std::string Path = within(Directory, Library.Path);
  if (Error E = makeParent(Path))
    return E;
  // LLVM aborts if it cannot write the file itself.
  auto Bytes =
      writeArchiveToBuffer(Members, compat::WithSymbolTable,
                           object::Archive::K_GNU, /*Deterministic=*/true,
                           /*Thin=*/false);
  return Bytes ? writeScratchFile(Path, (*Bytes)->getBuffer())
               : Bytes.takeError();
}
