//===- Reader.cpp - Read a model file -------------------------------------===//

#include "Poset/Model/Builtin.h"
#include "Poset/Model/Model.h"
#include "Poset/Model/PlanCodec.h"
#include "Poset/Model/Switches.h"
#include "Poset/Support/Files.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include <cmath>

using namespace llvm;
using namespace poset;

static Error checkHeader(const json::Object &File) {
  if (File.getString("format") != "llvm-poset-model")
    return createStringError("not an llvm-poset model");
  std::optional<int64_t> Version = File.getInteger("version");
  if (!Version || *Version < 1)
    return createStringError("the format version is missing or invalid");
  if (*Version > ModelVersion)
    return createStringError(
        formatv("format version {0} is newer than this release reads ({1}); "
                "upgrade llvm-poset",
                *Version, ModelVersion));
  const json::Value *Required = File.get("requires");
  auto IsKnown = [](const json::Value &Feature) {
    return is_contained({OnlySourcesFeature, ChoicesFeature, LevelsFeature,
                         SharingFeature, PhasesFeature, SwitchesFeature,
                         RulesFeature, RolesFeature, ProfileFeature,
                         NamesakesFeature},
                        Feature.getAsString().value_or(""));
  };
  if (Required &&
      !(Required->getAsArray() && all_of(*Required->getAsArray(), IsKnown)))
    return createStringError(
        formatv("requires {0}, which this release does not support; upgrade "
                "llvm-poset",
                *Required));
  return Error::success();
}

static Expected<Spectrum> decodeSpectrum(const json::Value &JSON,
                                         const PlanCodec &Codec) {
  const json::Object *Fields = JSON.getAsObject();
  const json::Array *Terms = Fields ? Fields->getArray("terms") : nullptr;
  if (!Terms || Terms->size() > MaxTerms)
    return createStringError(
        formatv("the spectrum needs a list of at most {0} terms", MaxTerms));
  Spectrum F{Fields->getNumber("intercept").value_or(0), {}};
  if (std::abs(F.Intercept) > MaxWeight)
    return createStringError("the spectrum needs a finite intercept");
  for (const json::Value &T : *Terms)
    if (Error E = Codec.decodeTerm(T).moveInto(F.Terms.emplace_back()))
      return E;
  return F;
}

namespace poset {
static bool fromJSON(const json::Value &JSON, Model &M, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("kind", M.Kind) &&
         Fields.mapOptional("level", M.Level) &&
         Fields.map("vocabulary", M.Vocab) && Fields.map("result", M.Outcome) &&
         Fields.mapOptional("sources", M.Sources) &&
         Fields.mapOptional("other-levels", M.OtherLevels) &&
         Fields.mapOptional("switches", M.Switches) &&
         Fields.mapOptional("profile", M.ProfileDigest) &&
         Fields.map("program", M.Program) && Fields.map("roles", M.Roles) &&
         Fields.mapOptional("main-functions", M.MainFunctions);
}
} // namespace poset

Expected<Model> poset::parseModel(StringRef Text, SharedOverrides *Deferred) {
  Expected<json::Value> JSON = parseBoundedJSON(Text);
  if (!JSON)
    return JSON.takeError();
  const json::Object *File = JSON->getAsObject();
  if (Error E = checkHeader(File ? *File : json::Object()))
    return E;

  Expected<Model> M = decodeAs<Model>(*JSON, "model");
  if (!M)
    return M;
  for (StringRef Name : M->Switches)
    if (!findSwitch(Name))
      return createStringError("build switch '" + Name +
                               "' is not on the allow-list");
  const json::Array *Required = File->getArray("requires");
  M->OnlySources = Required && is_contained(*Required, OnlySourcesFeature);
  M->SharesOverrides = Required && is_contained(*Required, SharingFeature);

  PlanCodec Codec(M->Vocab);
  if (const json::Value *Given = File->get("spectrum"))
    if (Error E = decodeSpectrum(*Given, Codec).moveInto(M->Predictor))
      return E;
  if (const json::Object *Given = File->getObject("spectrum"))
    M->IsLinear = Given->getString("scale") == "linear";
  if (const json::Value *Given = File->get("plan");
      Given && !Given->getAsNull())
    if (Error E = Codec.decodePlan(*Given, Deferred).moveInto(M->Verified))
      return E;
  if (Error E = Codec.decodeRules(*File).moveInto(M->Rules))
    return E;
  if (const json::Value *Given = File->get("effects"))
    if (Error E = Codec.decodeEffects(*Given).moveInto(M->Learnt))
      return E;
  if (const json::Object *Given = File->getObject("provenance"))
    M->Provenance = *Given;
  return M;
}

static Expected<std::string> loadText(StringRef Path) {
  if (std::optional<StringRef> Text = builtinModel(Path))
    return Text->str();
  if (Path.starts_with(BuiltinPrefix))
    return createStringError(
        "'" + Path + "': no such built-in model; there are " + builtinNames());
  if (sys::fs::exists(Path) && !sys::fs::is_regular_file(Path))
    return createStringError("'" + Path + "': not a regular file");
  return readFile(Path, /*MaxMebibytes=*/16);
}

Expected<Model> poset::readModel(StringRef Path, std::string *Digest,
                                 SharedOverrides *Deferred) {
  Expected<std::string> Text = loadText(Path);
  if (!Text)
    return Text.takeError();
  if (Digest)
    *Digest = digest(*Text);
  // Every compile reads the plan of a built-in model, but only a search needs
  // its effects, which are most of the text.
  if (size_t At = Text->find("\n  \"effects\":");
      Deferred && builtinModel(Path) && At != std::string::npos)
    Text->erase(At, Text->find("\n  \"vocabulary\":") - At);
  Expected<Model> M = parseModel(*Text, Deferred);
  if (!M)
    return createFileError(Path, M.takeError());
  return M;
}
