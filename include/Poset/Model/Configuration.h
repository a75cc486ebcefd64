//===- Configuration.h - All that a model changes ---------------*- C++ -*-===//

#ifndef POSET_MODEL_CONFIGURATION_H
#define POSET_MODEL_CONFIGURATION_H

#include "Poset/Model/Model.h"
#include "Poset/Model/Switches.h"

namespace poset {

/// A model, which has the plan and names the switches, and the profile beside
/// it. Commands take the three together, so that none is forgotten.
struct Configuration {
  Model Tuning;
  std::string Path;
  /// How many candidates the plugin is to measure in each file.
  unsigned Tries = 0;

  static llvm::Expected<Configuration> read(llvm::StringRef Path);

  bool isBuiltin() const;
  /// Fails if the profile is missing.
  llvm::Expected<SwitchSet> switches() const;
  /// Whether the profile is another than the model was measured with.
  bool hasForeignProfile() const;
};

/// The files of a configuration.
struct ConfigurationFiles {
  std::string ModelText, Profile;

  bool operator==(const ConfigurationFiles &Other) const {
    return ModelText == Other.ModelText && Profile == Other.Profile;
  }
  /// What is not a regular file counts as empty.
  static llvm::Expected<ConfigurationFiles> read(llvm::StringRef Path);
  llvm::Error write(llvm::StringRef Path) const;
};

} // namespace poset

#endif // POSET_MODEL_CONFIGURATION_H
