//===- ObjectReader.h - Add a file to an image ------------------*- C++ -*-===//

#ifndef POSET_IMAGE_OBJECTREADER_H
#define POSET_IMAGE_OBJECTREADER_H

#include "Poset/Image/Image.h"
#include "llvm/Object/ELFObjectFile.h"

namespace poset {

/// Whether \p Section takes up room both in the file and in memory.
inline bool isLoaded(llvm::object::ELFSectionRef Section) {
  return (Section.getFlags() & llvm::ELF::SHF_ALLOC) &&
         Section.getType() != llvm::ELF::SHT_NOBITS;
}

/// A function's address in a table, or in code that is no call of it.
struct FunctionPointer {
  /// Where the pointer is, and where it points.
  uint64_t Place, Target;
};

/// Adds the sections and symbols of the object or binary \p File to \p
/// Built. Of the names in Built.ScriptSymbols it keeps those that the file has,
/// with their addresses. The sections of an object get addresses that no other
/// has.
llvm::Expected<std::vector<FunctionPointer>>
readObject(llvm::MemoryBufferRef File, const llvm::Triple &Target,
           Image &Built);

/// Describes \p Objects, which are not linked, as one image.
llvm::Expected<Image>
describeObjects(llvm::ArrayRef<llvm::MemoryBufferRef> Objects,
                const llvm::Triple &Target, bool IsBareMetal);

/// Marks the functions of \p Built that \p Source shows to be start-up code.
void markStartUp(const SourceFacts &Source, Image &Built);

} // namespace poset

#endif // POSET_IMAGE_OBJECTREADER_H
