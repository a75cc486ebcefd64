//===- Protocol.h - Messages to and from a worker ---------------*- C++ -*-===//
//
// A message is a JSON object after its length in four little-endian bytes. Each
// request names an action under "do" and gets one reply, which has "error" if
// the worker could not carry it out. The exception is "cancel": it has no
// reply, and ends the request in progress, if any.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_LIB_EVALUATE_PROTOCOL_H
#define POSET_LIB_EVALUATE_PROTOCOL_H

#include "llvm/Support/JSON.h"

namespace poset {

constexpr int64_t ProtocolVersion = 1;

llvm::Error sendMessage(int FD, const llvm::json::Value &Message);

/// Blocks for one message. Fails if the other end has gone.
llvm::Expected<llvm::json::Value> receiveMessage(int FD);

} // namespace poset

#endif // POSET_LIB_EVALUATE_PROTOCOL_H
