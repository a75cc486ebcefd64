//===- Protocol.cpp - Messages to and from a worker -----------------------===//

#include "Protocol.h"
#include "Poset/Support/Files.h"
#include "Poset/Support/JSON.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/TargetParser/Host.h"
#include <sys/utsname.h>

using namespace llvm;
using namespace poset;

std::string poset::messageLine(const json::Value &Message) {
  return toText(Message) + "\n";
}

static Error notAMessage(StringRef Text) {
  std::string Shown;
  raw_string_ostream OS(Shown);
  OS.write_escaped(Text.split('\n').first.take_front(60));
  return createStringError("it printed '" + Shown + "', which is no message");
}

Error poset::checkMessageStart(StringRef Text) {
  return Text.empty() || Text.front() == '{' ? Error::success()
                                             : notAMessage(Text);
}

Expected<json::Object> poset::parseMessage(StringRef Line) {
  std::optional<json::Value> Message =
      expectedToOptional(parseBoundedJSON(Line));
  if (!Message || !Message->getAsObject())
    return notAMessage(Line);
  return std::move(*Message->getAsObject());
}

/// LLVM's name for it says what code suits it, and the vendor's how fast it is.
static std::string processorName() {
  std::string Name = sys::getHostCPUName().str(),
              Facts =
                  expectedToOptional(readFile("/proc/cpuinfo")).value_or("");
  StringRef Model = StringRef(Facts)
                        .split("model name")
                        .second.split('\n')
                        .first.ltrim(" \t:");
  return Model.empty() || !json::isUTF8(Model) ? Name
                                               : (Name + ", " + Model).str();
}

Greeting Greeting::ofThisProcess() {
  utsname System{};
  uname(&System);
  return {ProtocolVersion, LLVM_VERSION_STRING, processorName(),
          System.nodename};
}

json::Value poset::toJSON(const Greeting &G) {
  return json::Object{{"protocol", G.Protocol},
                      {"llvm", G.LLVM},
                      {"cpu", G.CPU},
                      {"host", G.Host}};
}

bool poset::fromJSON(const json::Value &JSON, Greeting &G, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("protocol", G.Protocol) &&
         Fields.map("llvm", G.LLVM) && Fields.map("cpu", G.CPU) &&
         Fields.map("host", G.Host);
}

json::Object poset::runRequest(const Workload &W, StringRef Binary,
                               const Stage &Where, const Limits &L) {
  return json::Object{{"do", "run"},
                      {"workload", W},
                      {"binary", Binary.str()},
                      {"name", Where.Name},
                      {"library", Where.IsLibrary},
                      {"limits", L}};
}

json::Value poset::encodeFile(StringRef Path, StringRef Contents, bool Append) {
  return json::Object{{"path", Path.str()},
                      {"data", encodeBase64(Contents)},
                      {"append", Append}};
}

Error poset::storeFile(const json::Value &File, StringRef Scratch) {
  json::Path::Root Root("file");
  json::ObjectMapper Fields(File, Root);
  std::string Path, Data;
  bool Append = false;
  if (!Fields || !Fields.map("path", Path) || !Fields.map("data", Data) ||
      !Fields.map("append", Append))
    return Root.getError();
  if (!StringRef(absolutePath(Path)).starts_with(absolutePath(Scratch) + "/"))
    return createStringError("'" + Path +
                             "' is outside the worker's directory");
  std::vector<char> Bytes;
  if (Error E = decodeBase64(Data, Bytes))
    return E;
  if (Error E = makeParent(Path))
    return E;
  // A path that ends in a slash asks only for its directory.
  if (StringRef(Path).ends_with("/"))
    return Error::success();
  return writeScratchFile(Path, {Bytes.data(), Bytes.size()},
                          /*Executable=*/true, Append);
}
