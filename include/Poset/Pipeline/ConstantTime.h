//===- ConstantTime.h - Know code that avoids branches ----------*- C++ -*-===//

#ifndef POSET_PIPELINE_CONSTANTTIME_H
#define POSET_PIPELINE_CONSTANTTIME_H

namespace llvm {
class Function;
} // namespace llvm

namespace poset {

/// Whether the unoptimised \p F makes or applies a mask in place of a branch,
/// hides a value from the optimiser, or compares buffers without stopping
/// early.
bool isWrittenForConstantTime(const llvm::Function &F);

} // namespace poset

#endif // POSET_PIPELINE_CONSTANTTIME_H
