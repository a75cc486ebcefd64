//===- StandIn.h - Link clang's objects in place of others ------*- C++ -*-===//

#ifndef POSET_LIB_CAPTURE_STANDIN_H
#define POSET_LIB_CAPTURE_STANDIN_H

#include "RecordedRun.h"

namespace poset {

/// Settles which compiler's object each compilation of \p P has, and gives the
/// switches to the links that no wrapper ran. \p Recorded has what each
/// compilation was made from.
llvm::Error settleCompilers(Project &P,
                            llvm::ArrayRef<const RecordedObject *> Recorded,
                            const BuildWrapping &Request, llvm::StringRef Kept);

} // namespace poset

#endif // POSET_LIB_CAPTURE_STANDIN_H
