//===- Spawn.cpp - Start a process in its own session ---------------------===//

#include "Poset/Run/Spawn.h"
#include "Poset/Support/Files.h"
#include <csignal>
#include <spawn.h>
#include <unistd.h>

using namespace llvm;

Expected<pid_t> poset::spawnDetached(ArrayRef<std::string> Arguments,
                                     ArrayRef<int> Streams) {
  std::vector<char *> Words;
  for (const std::string &Word : Arguments)
    Words.push_back(const_cast<char *>(Word.c_str()));
  Words.push_back(nullptr);

  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  for (auto [Target, Stream] : enumerate(Streams))
    posix_spawn_file_actions_adddup2(&Actions, Stream,
                                     static_cast<int>(Target));

  sigset_t Restored;
  sigemptyset(&Restored);
  sigaddset(&Restored, SIGPIPE);
  sigaddset(&Restored, SIGXFSZ);
  posix_spawnattr_t Attributes;
  posix_spawnattr_init(&Attributes);
  posix_spawnattr_setsigdefault(&Attributes, &Restored);
  posix_spawnattr_setflags(&Attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

  pid_t Child = 0;
  int Failure = posix_spawnp(&Child, Arguments.front().c_str(), &Actions,
                             &Attributes, Words.data(), environ);
  posix_spawnattr_destroy(&Attributes);
  posix_spawn_file_actions_destroy(&Actions);
  if (!Failure)
    return Child;
  errno = Failure;
  return systemError("cannot run '" + Arguments.front() + "'");
}
