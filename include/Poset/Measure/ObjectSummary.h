//===- ObjectSummary.h - What an object file loads --------------*- C++ -*-===//

#ifndef POSET_MEASURE_OBJECTSUMMARY_H
#define POSET_MEASURE_OBJECTSUMMARY_H

#include "Poset/Image/ObjectReader.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Object/ELFObjectFile.h"

namespace poset {

struct ObjectSummary {
  /// A hash of the loaded sections and their relocations.
  std::string Digest;
  /// Code, constants, initialised data and unwind tables.
  uint64_t LoadedBytes = 0;
  /// The part of those that the linker may merge with other objects' constants.
  uint64_t MergeableBytes = 0;
  /// Each function's code and unwind information.
  llvm::StringMap<unsigned> FunctionBytes;
  /// Its code alone.
  llvm::StringMap<unsigned> CodeBytes;
  /// A hash of that, without what is relocated.
  llvm::StringMap<uint32_t> CodeHashes;
  /// With a section for each function: its tables for jumps and exceptions, and
  /// those of its bytes that a linker is likely to save.
  llvm::StringMap<unsigned> TableBytes, BytesSavedByLink;
  /// The symbols that it uses and does not define.
  std::vector<std::string> Imports;
};

llvm::Expected<ObjectSummary> summarize(llvm::StringRef Path);
llvm::Expected<ObjectSummary> summarize(llvm::MemoryBufferRef File);

} // namespace poset

#endif // POSET_MEASURE_OBJECTSUMMARY_H
