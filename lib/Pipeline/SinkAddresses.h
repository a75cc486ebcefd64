//===- SinkAddresses.h - Compute a field's address at its use ---*- C++ -*-===//

#ifndef POSET_LIB_PIPELINE_SINKADDRESSES_H
#define POSET_LIB_PIPELINE_SINKADDRESSES_H

namespace llvm {
class Function;
} // namespace llvm

namespace poset {

/// LLVM computes the address of a field once, outside any loop. With few
/// registers it then spills that address, which costs more bytes than the
/// addition would, and a slot of the stack. This has each block of \p F compute
/// the addresses that it uses.
void sinkFieldAddresses(llvm::Function &F);

} // namespace poset

#endif // POSET_LIB_PIPELINE_SINKADDRESSES_H
