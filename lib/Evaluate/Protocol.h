//===- Protocol.h - Messages to and from a worker ---------------*- C++ -*-===//
//
// A message is a JSON object on one line, since srun passes output on a line at
// a time. Each request has an "id", names an action under "do", and may bring
// "files". It gets one reply with the same id, which has "error" if the worker
// could not carry it out. Until then, the worker sends "{}" now and then. The
// exception is "cancel": it has no reply, and ends the request in progress.
//
//===----------------------------------------------------------------------===//

#ifndef POSET_LIB_EVALUATE_PROTOCOL_H
#define POSET_LIB_EVALUATE_PROTOCOL_H

#include "Poset/Measure/Workload.h"
#include "llvm/Support/JSON.h"

namespace poset {

constexpr int64_t ProtocolVersion = 3;

/// With its newline.
std::string messageLine(const llvm::json::Value &Message);
llvm::Expected<llvm::json::Object> parseMessage(llvm::StringRef Line);

/// Fails if no message starts with \p Text.
llvm::Error checkMessageStart(llvm::StringRef Text);

/// What a worker says of itself when it starts.
struct Greeting {
  int64_t Protocol = 0;
  std::string LLVM, CPU, Host;

  static Greeting ofThisProcess();
};

llvm::json::Value toJSON(const Greeting &G);
bool fromJSON(const llvm::json::Value &JSON, Greeting &G,
              llvm::json::Path Path);

llvm::json::Object runRequest(const Workload &W, llvm::StringRef Binary,
                              const Stage &Where, const Limits &L);

/// One of a request's "files", or with \p Append a later part of one.
llvm::json::Value encodeFile(llvm::StringRef Path, llvm::StringRef Contents,
                             bool Append = false);
/// Writes such a file, which must be below \p Scratch.
llvm::Error storeFile(const llvm::json::Value &File, llvm::StringRef Scratch);

} // namespace poset

#endif // POSET_LIB_EVALUATE_PROTOCOL_H
