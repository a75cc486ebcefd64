//===- Configuration.cpp - All that a model changes -----------------------===//

#include "Poset/Model/Configuration.h"
#include "Poset/Model/Builtin.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace poset;

Expected<Configuration> Configuration::read(StringRef Path) {
  Expected<Model> M = readModel(Path);
  if (!M)
    return M.takeError();
  return Configuration{std::move(*M), Path.str()};
}

bool Configuration::isBuiltin() const {
  return StringRef(Path).starts_with(BuiltinPrefix);
}

Expected<SwitchSet> Configuration::switches() const {
  SwitchSet Set{Tuning.Switches, absolutePath(profilePath(Path)),
                !Tuning.ProfileDigest.empty()};
  if (Tuning.Program)
    Set.Left = Tuning.Program->Left;
  if (Set.hasProfile() && !sys::fs::exists(Set.Profile))
    return createStringError("the model needs its profile, '" + Set.Profile +
                             "'; keep the two together");
  return Set;
}

bool Configuration::hasForeignProfile() const {
  if (Tuning.ProfileDigest.empty())
    return false;
  auto Profile = expectedToOptional(readFile(profilePath(Path)));
  return Profile && digest(*Profile) != Tuning.ProfileDigest;
}

Expected<ConfigurationFiles> ConfigurationFiles::read(StringRef Path) {
  ConfigurationFiles Files;
  if (sys::fs::is_regular_file(Path))
    if (Error E = readFile(Path, /*MaxMebibytes=*/64).moveInto(Files.ModelText))
      return E;
  if (sys::fs::is_regular_file(profilePath(Path)))
    if (Error E = readFile(profilePath(Path)).moveInto(Files.Profile))
      return E;
  return Files;
}

Error ConfigurationFiles::write(StringRef Path) const {
  // A build that sees the new model must find its profile.
  if (!Profile.empty())
    if (Error E = replaceFile(profilePath(Path), Profile))
      return E;
  return replaceFile(Path, ModelText);
}
