//===- Workers.cpp - What workers can be asked to do ----------------------===//

#include "Poset/Evaluate/Workers.h"
#include "Poset/Model/Names.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Support/JSON.h"
#include "Protocol.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace poset;

json::Value poset::toJSON(const Execution &E) {
  return json::Object{
      {"fault", E.How}, {"messages", E.Messages}, {"seconds", E.Seconds}};
}

bool poset::fromJSON(const json::Value &JSON, Execution &E, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("fault", E.How) &&
         Fields.map("messages", E.Messages) && Fields.map("seconds", E.Seconds);
}

json::Value poset::toJSON(const BuildResult &B) {
  return json::Object{{"fault", B.How},
                      {"detail", B.Detail},
                      {"artifact", B.Built},
                      {"seconds", B.Seconds}};
}

bool poset::fromJSON(const json::Value &JSON, BuildResult &B, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("fault", B.How) &&
         Fields.map("detail", B.Detail) && Fields.map("artifact", B.Built) &&
         Fields.map("seconds", B.Seconds);
}

void poset::discardDirectory(StringRef Directory) {
  if (!Directory.empty())
    consumeError(errorCodeToError(sys::fs::remove_directories(Directory)));
}

Workers::~Workers() { discardDirectory(Scratch); }

Error Workers::start(StringRef Executable, unsigned Count) {
  SmallString<128> Prefix, Directory;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Prefix);
  std::error_code EC = sys::fs::make_absolute(Prefix);
  if (!EC)
    EC = sys::fs::createUniqueDirectory(Prefix + "/llvm-poset", Directory);
  if (EC)
    return createStringError("cannot make a scratch directory in '" + Prefix +
                             "': " + EC.message());
  Scratch = Directory.str();
  if (Error E = Pool.launch({Executable.str(), "worker"}, Count))
    return E;
  return Pool
      .broadcast(json::Object{
          {"do", "start"}, {"version", ProtocolVersion}, {"scratch", Scratch}})
      .takeError();
}

Expected<std::string> Workers::makeDirectory() {
  std::string Directory = Scratch + "/" + std::to_string(NumDirectories++);
  if (std::error_code EC = sys::fs::create_directory(Directory))
    return createFileError(Directory, EC);
  return Directory;
}

void Workers::execute(const Command &Line, Execution &Result) {
  Pool.submit(json::Object{{"do", "execute"}, {"command", Line}},
              [&Result](const json::Value &Reply) {
                return decodeAs<Execution>(Reply, "reply").moveInto(Result);
              });
}

void Workers::expectBinariesOf(const Program &P) {
  BinaryName = P.Name;
  IsLibrary = P.isSharedLibrary();
}

Expected<BuildResult> Workers::link(const Program &P, StringRef Directory,
                                    StringRef Sampler) {
  return decodeAs<BuildResult>(Pool.call(json::Object{{"do", "link"},
                                                      {"program", P},
                                                      {"directory", Directory},
                                                      {"sampler", Sampler}}),
                               "reply");
}

Expected<Outline> Workers::load(const Program &P, const Questions &Asked) {
  Expected<OptimizationLevel> Level = parseLevel(P.Level);
  if (!Level)
    return Level.takeError();
  Words = stockVocabulary(*Level);
  expectBinariesOf(P);
  Expected<json::Value> Reply = Pool.broadcast(
      json::Object{{"do", "load"}, {"program", P}, {"questions", Asked}});
  if (!Reply)
    return Reply.takeError();
  return decodeAs<Outline>((*Reply->getAsObject())["outline"], "outline");
}

void Workers::build(const Plan &Candidate, StringRef Directory, const Limits &L,
                    const Checkpoint &From,
                    std::function<Error(BuildResult)> OnBuilt) {
  Pool.submit(json::Object{{"do", "build"},
                           {"plan", Names(Words).encode(Candidate)},
                           {"directory", Directory.str()},
                           {"checkpoint", From.Directory},
                           {"hot", From.Hot.Symbols},
                           {"limits", L}},
              [OnBuilt = std::move(OnBuilt)](const json::Value &Reply) {
                auto Result = decodeAs<BuildResult>(Reply, "reply");
                return Result ? OnBuilt(std::move(*Result))
                              : Result.takeError();
              });
}

Expected<BuildResult> Workers::checkpoint(const Plan &Base, StringRef Directory,
                                          StringRef Sampler, const Limits &L) {
  return decodeAs<BuildResult>(
      Pool.call(json::Object{{"do", "checkpoint"},
                             {"plan", Names(Words).encode(Base)},
                             {"directory", Directory},
                             {"sampler", Sampler},
                             {"limits", L}}),
      "reply");
}

Expected<BuildResult> Workers::inspect(StringRef Directory,
                                       const Command &LinkOptions) {
  return decodeAs<BuildResult>(
      Pool.call(json::Object{{"do", "inspect"},
                             {"directory", Directory},
                             {"options", LinkOptions}}),
      "reply");
}

Expected<Observation> Workers::run(const Workload &W, StringRef Binary,
                                   const Limits &L) {
  return decodeAs<Observation>(Pool.call(json::Object{{"do", "run"},
                                                      {"workload", W},
                                                      {"binary", Binary},
                                                      {"name", BinaryName},
                                                      {"library", IsLibrary},
                                                      {"limits", L}}),
                               "reply");
}
