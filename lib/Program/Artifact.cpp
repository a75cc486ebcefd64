//===- Artifact.cpp - What is known of a build ----------------------------===//

#include "Poset/Program/Artifact.h"
#include "Poset/Support/JSON.h"

using namespace llvm;
using namespace poset;

json::Value poset::toJSON(const Questions &Q) {
  return json::Object{{"count-ir", Q.CountIR},
                      {"frame-limit", Q.FrameLimit},
                      {"watched", Q.Watched},
                      {"imports", Q.ListImports},
                      {"thesis", Q.ForThesis}};
}

bool poset::fromJSON(const json::Value &JSON, Questions &Q, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("count-ir", Q.CountIR) &&
         Fields.map("frame-limit", Q.FrameLimit) &&
         Fields.map("watched", Q.Watched) &&
         Fields.map("imports", Q.ListImports) &&
         Fields.map("thesis", Q.ForThesis);
}

json::Value poset::toJSON(const Artifact &A) {
  json::Object JSON{{"code", A.Code},
                    {"size", A.OwnBytes},
                    {"image", A.Size},
                    {"functions", A.FunctionSizes}};

  json::Object Frames;
  for (const auto &[Name, Size] : A.LargeFrames)
    Frames[Name] = Size;
  if (!Frames.empty())
    JSON["frames"] = std::move(Frames);
  if (!A.WatchedCode.empty())
    JSON["watched"] = A.WatchedCode;
  if (!A.Imports.empty())
    JSON["imports"] = A.Imports;
  return JSON;
}

bool poset::fromJSON(const json::Value &JSON, Artifact &A, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  if (!Fields || !Fields.map("size", A.OwnBytes))
    return false;
  A.Size = A.OwnBytes;
  return Fields.map("code", A.Code) && Fields.mapOptional("image", A.Size) &&
         Fields.map("functions", A.FunctionSizes) &&
         Fields.mapOptional("frames", A.LargeFrames) &&
         Fields.mapOptional("watched", A.WatchedCode) &&
         Fields.mapOptional("imports", A.Imports);
}

std::string poset::findNewImport(const Artifact &Built,
                                 const Artifact &Baseline) {
  for (const std::string &Symbol : Built.Imports)
    if (!is_contained(Baseline.Imports, Symbol))
      return Symbol;
  return "";
}
