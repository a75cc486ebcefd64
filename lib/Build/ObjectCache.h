//===- ObjectCache.h - Objects, by all that they are made from --*- C++ -*-===//

#ifndef POSET_LIB_BUILD_OBJECTCACHE_H
#define POSET_LIB_BUILD_OBJECTCACHE_H

#include "Poset/Trial/Artifact.h"

namespace poset {

/// What compiling a unit gives, or a half of that.
struct CompiledUnit {
  std::string Object;
  /// What it took when it was compiled.
  double Seconds = 0;
  /// The answers to the BuildQueries that need the IR.
  std::map<std::string, unsigned> Instructions = {}, LargeFrames = {};
  std::string Watched = "";
  std::vector<Part> Parts = {};
  /// Of the IR of each function and variable, by its name.
  std::map<std::string, std::string> Digests = {};
  bool Crashed = false;

  template <typename IO> void mapFields(IO &Map) {
    Map("seconds", Seconds)("instructions", Instructions);
    Map("frames", LargeFrames)("watched", Watched);
    Map("parts", Parts)("digests", Digests)("crashed", Crashed);
  }
};

/// A directory that the workers of one machine share.
class ObjectCache {
public:
  explicit ObjectCache(llvm::StringRef Directory) : Directory(Directory) {}

  std::optional<CompiledUnit> find(llvm::StringRef Key) const;
  llvm::Error add(llvm::StringRef Key, const CompiledUnit &Compiled) const;
  /// Forgets all but the \p Count that were used last.
  void prune(size_t Count) const;

private:
  /// LLVM prunes only files that are named so.
  std::string pathOf(llvm::StringRef Key) const {
    return Directory + "/llvmcache-" + Key.str();
  }

  std::string Directory;
};

} // namespace poset

#endif // POSET_LIB_BUILD_OBJECTCACHE_H
