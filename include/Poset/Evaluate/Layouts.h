//===- Layouts.h - The same code at other addresses -------------*- C++ -*-===//
//
// Where a loop falls in a cache line or a page can change its time by several
// per cent, and any edit of the program draws that lot again. So a verdict on
// time links both builds anew, with padding of many sizes before their code.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_EVALUATE_LAYOUTS_H
#define POSET_EVALUATE_LAYOUTS_H

#include "Poset/Remote/BuildClient.h"

namespace poset {

/// With the binary that ships.
constexpr unsigned NumLayouts = 16;

/// Has a build for each layout of the build in \p Directory.
inline std::string layoutsDirectory(llvm::StringRef Directory) {
  return Directory.str() + "/layouts";
}

/// The binaries of the other layouts of the build of \p P in \p Directory,
/// which this links unless they are there. There is none if the user's script
/// lays out the image, or if the linker cannot insert into its own.
llvm::Expected<Command> findLayouts(const Program &P, llvm::StringRef Directory,
                                    BuildClient &Client);

} // namespace poset

#endif // POSET_EVALUATE_LAYOUTS_H
