//===- Slice.h - A small part of a module that stands for it ----*- C++ -*-===//

#ifndef POSET_LIB_BUILD_SLICE_H
#define POSET_LIB_BUILD_SLICE_H

#include <cstdint>
#include <memory>

namespace llvm {
class Module;
} // namespace llvm

namespace poset {

/// Functions of \p M with about \p Instructions in all, among them those that
/// they are likely to inline. Which they are depends only on their names. The
/// other callers of those are missing, so a slice cannot tell what inlining
/// pays.
std::unique_ptr<llvm::Module> takeSlice(const llvm::Module &M,
                                        uint64_t Instructions);

} // namespace poset

#endif // POSET_LIB_BUILD_SLICE_H
