//===- Slice.h - A small part of a module that stands for it ----*- C++ -*-===//

#ifndef POSET_LIB_BUILD_SLICE_H
#define POSET_LIB_BUILD_SLICE_H

#include "llvm/ADT/StringMap.h"
#include <memory>

namespace llvm {
class Module;
} // namespace llvm

namespace poset {

/// Functions of \p M with about \p Instructions in all, and those that they may
/// inline. Which they are depends only on their names, and a larger slice has
/// all of a smaller one.
std::unique_ptr<llvm::Module> takeSlice(const llvm::Module &M,
                                        uint64_t Instructions);

/// For each function of \p Slice that others use too, the share of its bytes
/// that are not the slice's.
llvm::StringMap<double> sharesOfOthers(const llvm::Module &Slice);

} // namespace poset

#endif // POSET_LIB_BUILD_SLICE_H
