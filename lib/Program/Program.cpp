//===- Program.cpp - The user's program, captured -------------------------===//

#include "Poset/Program/Program.h"
#include "Poset/Support/Files.h"
#include "Poset/Support/JSON.h"

using namespace llvm;

namespace poset {

static json::Value toJSON(const Unit &U) {
  return json::Object{{"source", U.Source},       {"file", U.File},
                      {"bitcode", U.Bitcode},     {"frontend", U.Frontend},
                      {"directory", U.Directory}, {"object", U.Object}};
}

static bool fromJSON(const json::Value &JSON, Unit &U, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("source", U.Source) &&
         Fields.map("file", U.File) && Fields.map("bitcode", U.Bitcode) &&
         Fields.map("frontend", U.Frontend) &&
         Fields.map("directory", U.Directory) && Fields.map("object", U.Object);
}

static json::Value toJSON(const Archive &A) {
  return json::Object{{"path", A.Path}, {"members", A.Members}};
}

static bool fromJSON(const json::Value &JSON, Archive &A, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("path", A.Path) &&
         Fields.map("members", A.Members);
}

static json::Value toJSON(const Link &L) {
  return json::Object{
      {"directory", L.Directory}, {"line", L.Line}, {"output", L.Output}};
}

static bool fromJSON(const json::Value &JSON, Link &L, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("directory", L.Directory) &&
         Fields.map("line", L.Line) && Fields.map("output", L.Output);
}

json::Value toJSON(const Program &P) {
  return json::Object{{"units", P.Units},
                      {"level", P.Level},
                      {"archives", P.Archives},
                      {"links", P.Links},
                      {"name", P.Name}};
}

bool fromJSON(const json::Value &JSON, Program &P, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("units", P.Units) &&
         Fields.map("level", P.Level) && Fields.map("archives", P.Archives) &&
         Fields.map("links", P.Links) && Fields.map("name", P.Name);
}

std::string within(StringRef Directory, StringRef Word) {
  return Word.consume_front(InBuild) ? (Directory + Word).str() : Word.str();
}

std::string binaryPath(StringRef Directory) {
  return (Directory + "/poset-binary").str();
}

std::string libraryDirectory(StringRef Directory) {
  return companionDirectory(binaryPath(Directory));
}

bool Unit::hasFlag(StringRef Prefix) const {
  return any_of(Frontend, [&](StringRef F) { return F.starts_with(Prefix); });
}

Command Unit::profiles() const {
  Command Paths;
  for (StringRef Word : Frontend)
    if (auto [Flag, Path] = Word.split('=');
        is_contained({"-fprofile-instrument-use-path", "-fprofile-sample-use",
                      "-fprofile-remapping-file"},
                     Flag))
      Paths.push_back(absolutePath(Path, Directory));
  return Paths;
}

bool Program::hasFlag(StringRef Prefix) const {
  return any_of(Units, [&](const Unit &U) { return U.hasFlag(Prefix); });
}

bool Program::isSharedLibrary() const {
  return isLinked() && is_contained(Links.front().Line, "-shared");
}

StringRef Program::triple() const {
  return *std::next(find(Units.front().Frontend, "-triple"));
}

json::Value toJSON(const FunctionInfo &F) {
  return json::Object{
      {"symbol", F.Key.Symbol}, {"file", F.Key.File},
      {"callers", F.Callers},   {"instructions", F.Instructions},
      {"optnone", F.OptNone},   {"unit", F.Unit},
      {"hash", F.Hash},         {"inline", F.IsInline}};
}

bool fromJSON(const json::Value &JSON, FunctionInfo &F, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("symbol", F.Key.Symbol) &&
         Fields.map("file", F.Key.File) && Fields.map("callers", F.Callers) &&
         Fields.map("instructions", F.Instructions) &&
         Fields.map("optnone", F.OptNone) && Fields.map("unit", F.Unit) &&
         Fields.map("hash", F.Hash) && Fields.map("inline", F.IsInline);
}

} // namespace poset
