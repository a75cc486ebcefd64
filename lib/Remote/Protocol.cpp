//===- Protocol.cpp - Messages to and from a worker -----------------------===//

#include "Poset/Remote/Protocol.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"
#include <sys/utsname.h>

using namespace llvm;
using namespace poset;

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
