//===- Program.cpp - The user's program, captured -------------------------===//

#include "Poset/Program/Program.h"
#include "Poset/Support/JSON.h"

using namespace llvm;

namespace poset {

static json::Value toJSON(const Unit &U) {
  return json::Object{{"source", U.Source},
                      {"file", U.File},
                      {"bitcode", U.Bitcode},
                      {"frontend", U.Frontend}};
}

static bool fromJSON(const json::Value &JSON, Unit &U, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("source", U.Source) &&
         Fields.map("file", U.File) && Fields.map("bitcode", U.Bitcode) &&
         Fields.map("frontend", U.Frontend);
}

json::Value toJSON(const Program &P) {
  return json::Object{
      {"units", P.Units}, {"level", P.Level}, {"link", P.LinkLine}};
}

bool fromJSON(const json::Value &JSON, Program &P, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("units", P.Units) &&
         Fields.map("level", P.Level) && Fields.map("link", P.LinkLine);
}

std::string objectPath(StringRef Directory, size_t UnitIndex) {
  return (Directory + "/poset-unit-" + Twine(UnitIndex) + ".o").str();
}

std::string binaryPath(StringRef Directory) {
  return (Directory + "/poset-binary").str();
}

json::Value toJSON(const FunctionInfo &F) {
  return json::Object{{"symbol", F.Key.Symbol},
                      {"file", F.Key.File},
                      {"callers", F.Callers},
                      {"instructions", F.Instructions},
                      {"optnone", F.OptNone}};
}

bool fromJSON(const json::Value &JSON, FunctionInfo &F, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("symbol", F.Key.Symbol) &&
         Fields.map("file", F.Key.File) && Fields.map("callers", F.Callers) &&
         Fields.map("instructions", F.Instructions) &&
         Fields.map("optnone", F.OptNone);
}

} // namespace poset
