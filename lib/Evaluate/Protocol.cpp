//===- Protocol.cpp - Messages to and from a worker -----------------------===//

#include "Protocol.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

static constexpr uint32_t MaxMessageBytes = 256 << 20;

Error poset::sendMessage(int FD, const json::Value &Message) {
  std::string Text = formatv("{0}", Message);
  char Length[4];
  support::endian::write32le(Length, Text.size());
  raw_fd_ostream OS(FD, /*shouldClose=*/false, /*unbuffered=*/true);
  OS << StringRef(Length, sizeof(Length)) << Text;
  std::error_code EC = OS.error();
  OS.clear_error();
  return errorCodeToError(EC);
}

static Error readExactly(int FD, MutableArrayRef<char> Buffer) {
  while (!Buffer.empty()) {
    Expected<size_t> Count = sys::fs::readNativeFile(FD, Buffer);
    if (!Count)
      return Count.takeError();
    if (!*Count)
      return createStringError("the connection closed");
    Buffer = Buffer.drop_front(*Count);
  }
  return Error::success();
}

Expected<json::Value> poset::receiveMessage(int FD) {
  char Header[4];
  if (Error E = readExactly(FD, Header))
    return E;
  uint32_t Length = support::endian::read32le(Header);
  if (Length > MaxMessageBytes)
    return createStringError("a message is too long");
  std::string Text(Length, '\0');
  if (Error E = readExactly(FD, {Text.data(), Length}))
    return E;
  Expected<json::Value> Message = json::parse(Text);
  if (Message && !Message->getAsObject())
    return createStringError("a message is not an object");
  return Message;
}
