//===- LinkPlan.h - Carry a plan to an LTO link -----------------*- C++ -*-===//
//
// The plan travels as metadata, and not as a path on the linker's command line.
// So it reaches only the links that its own files are in.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_LIB_PIPELINE_LINKPLAN_H
#define POSET_LIB_PIPELINE_LINKPLAN_H

#include "Poset/Pipeline/Host.h"
#include "Poset/Pipeline/ResolvedPlan.h"

namespace poset {

/// What a linker is to do.
struct LinkPlan {
  ResolvedPlan Own;
  HostOptions Host;
  /// Its own passes run, and the plan only steers the code generator.
  bool KeepsStockPasses = false;
  /// The files were compiled with next to no passes.
  bool IsUnoptimized = false;
  /// It has a say only in a link of nothing but the files that it covers.
  bool OnlySources = false;
  unsigned Tries = 0;
};

/// Leaves in \p R what is for the compiler in \p Host, and returns the rest.
std::optional<LinkPlan> splitForLTO(ResolvedPlan &R, const HostOptions &Host);

/// Has \p M carry \p P. Its functions keep their overrides under any new name.
void attachLinkPlan(llvm::Module &M, const LinkPlan &P);

struct CarriedPlans {
  /// Unset unless the files agree, and the link is one that they are for.
  std::optional<LinkPlan> Agreed;
  bool AnyUnoptimized = false, AnyTries = false;
};

/// Reads what the files that were merged into \p M carry.
llvm::Expected<CarriedPlans> readLinkPlans(const llvm::Module &M);

} // namespace poset

#endif // POSET_LIB_PIPELINE_LINKPLAN_H
