//===- RecordedBuild.h - One run of the user's build ------------*- C++ -*-===//

#ifndef POSET_LIB_TRAIN_RECORDEDBUILD_H
#define POSET_LIB_TRAIN_RECORDEDBUILD_H

#include "Poset/Build/MixCompilers.h"
#include "Poset/Train/Options.h"

namespace poset {

/// Gives \p Options a directory for recordings, which lasts as long as \p
/// Keeper does.
llvm::Error keepRecordings(TrainOptions &Options, BuildClient &Keeper);

struct RecordedBuild {
  /// Runs the build with the switches of \p Source and then \p ModelFlags,
  /// unless there is a recording of that.
  static llvm::Expected<RecordedBuild> make(const SourceOptions &Source,
                                            const SetupOptions &Setup,
                                            BuildClient &Client,
                                            const Command &ModelFlags = {});

  BuildWrapping Request;
  std::string Directory;
  /// What the build said, if it failed.
  std::string Failure = "";
};

/// Chooses the files that stay with the compiler that the build names, under \p
/// Switches and \p ModelFlags.
llvm::Expected<Mix> chooseLeftFiles(const SwitchSet &Switches,
                                    const Command &ModelFlags,
                                    const MixOptions &How,
                                    const TrainOptions &Options,
                                    BuildClient &Client);

} // namespace poset

#endif // POSET_LIB_TRAIN_RECORDEDBUILD_H
