//===- ObjectCache.cpp - Objects, by all that they are made from ----------===//

#include "ObjectCache.h"
#include "Poset/Support/Files.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include <fcntl.h>
#include <sys/stat.h>

using namespace llvm;
using namespace poset;

std::optional<CompiledUnit> ObjectCache::find(StringRef Key) const {
  std::string Path = pathOf(Key);
  std::string Entry = expectedToOptional(readFile(Path)).value_or("");
  auto [Facts, Object] = StringRef(Entry).split('\n');
  auto Found =
      expectedToOptional(decodeAs<CompiledUnit>(json::parse(Facts), "unit"));
  if (!Found)
    return std::nullopt;
  Found->Object = Object;
  // Few file systems note a read by themselves.
  utimensat(AT_FDCWD, Path.c_str(), nullptr, 0);
  return Found;
}

Error ObjectCache::add(StringRef Key, const CompiledUnit &Compiled) const {
  // Another worker must find all of it or nothing.
  std::string Draft =
      Directory + "/draft-" + std::to_string(sys::Process::getProcessId());
  if (Error E = makeParent(Draft))
    return E;
  if (Error E =
          writeScratchFile(Draft, toText(Compiled) + "\n" + Compiled.Object))
    return E;
  std::error_code EC = sys::fs::rename(Draft, pathOf(Key));
  return EC ? createFileError(Draft, EC) : Error::success();
}

void ObjectCache::prune(size_t Count) const {
  CachePruningPolicy Policy;
  Policy.Interval = std::chrono::seconds(1);
  Policy.MaxSizeFiles = Count;
  Policy.MaxSizeBytes = uint64_t(2) << 30;
  pruneCache(Directory, Policy);
}
