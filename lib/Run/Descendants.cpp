//===- Descendants.cpp - The processes below this one ---------------------===//
//
// proc(5) describes the files that are read here.
//
//===----------------------------------------------------------------------===//

#include "Descendants.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Process.h"
#include <csignal>
#include <ctime>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace poset;

static std::string pathOf(pid_t Process, StringRef Name) {
  return ("/proc/" + Twine(Process) + "/" + Name).str();
}

/// Empty if the file's process has gone.
static std::string readProcFile(StringRef Path) {
  return expectedToOptional(readFile(Path)).value_or("");
}

static SmallVector<StringRef> wordsOf(StringRef Text) {
  SmallVector<StringRef> Words;
  SplitString(Text, Words);
  return Words;
}

/// Zero if there is no such word.
static uint64_t numberAt(size_t Index, StringRef Text) {
  SmallVector<StringRef> Words = wordsOf(Text);
  uint64_t Number = 0;
  return Index < Words.size() && to_integer(Words[Index], Number, 10) ? Number
                                                                      : 0;
}

static void addChildren(pid_t Process, SmallVectorImpl<pid_t> &Children) {
  for (const std::string &Thread : listDirectory(pathOf(Process, "task"))) {
    std::string Text = readProcFile(Thread + "/children");
    for (StringRef Word : wordsOf(Text))
      if (pid_t Child = 0; to_integer(Word, Child, 10))
        Children.push_back(Child);
  }
}

SmallVector<pid_t> poset::listDescendants() {
  SmallVector<pid_t> All;
  addChildren(getpid(), All);
  for (size_t I = 0; I != All.size(); ++I)
    addChildren(All[I], All);
  return All;
}

uint64_t poset::descendantsResidentBytes() {
  uint64_t Pages = 0;
  for (pid_t Process : listDescendants())
    Pages += numberAt(1, readProcFile(pathOf(Process, "statm")));
  return Pages * sys::Process::getPageSizeEstimate();
}

double poset::descendantsCPUSeconds() {
  double Seconds = 0;
  for (pid_t Process : listDescendants()) {
    clockid_t Clock{};
    if (timespec Own{};
        !clock_getcpuclockid(Process, &Clock) && !clock_gettime(Clock, &Own))
      Seconds += double(Own.tv_sec) + double(Own.tv_nsec) / 1e9;
    // These are cutime and cstime, counted from the end of the command's name.
    std::string Status = readProcFile(pathOf(Process, "stat"));
    for (size_t Index : {13, 14})
      Seconds += double(numberAt(Index, StringRef(Status).rsplit(')').second)) /
                 double(sysconf(_SC_CLK_TCK));
  }
  return Seconds;
}

bool poset::anyDescendantListens() {
  StringSet<> Sockets;
  for (pid_t Process : listDescendants())
    for (const std::string &Open : listDirectory(pathOf(Process, "fd"))) {
      char Buffer[64];
      ssize_t Length = readlink(Open.c_str(), Buffer, sizeof(Buffer));
      if (StringRef Target(Buffer, std::max<ssize_t>(Length, 0));
          Target.consume_front("socket:[") && Target.consume_back("]"))
        Sockets.insert(Target);
    }

  struct Table {
    /// What its fourth column says of a socket that waits.
    StringLiteral Name, State;
    size_t InodeColumn;
  };
  static constexpr Table Tables[] = {{"tcp", "0A", 9},
                                     {"tcp6", "0A", 9},
                                     {"udp", "07", 9},
                                     {"udp6", "07", 9},
                                     {"unix", "00010000", 6}};
  return !Sockets.empty() && any_of(Tables, [&](const Table &Own) {
    std::string Text = readProcFile(("/proc/net/" + Own.Name).str());
    return any_of(split(Text, '\n'), [&](StringRef Line) {
      SmallVector<StringRef> Columns = wordsOf(Line);
      return Columns.size() > Own.InodeColumn && Columns[3] == Own.State &&
             Sockets.contains(Columns[Own.InodeColumn]);
    });
  });
}

void poset::killDescendants() {
  // The orphans of each child that dies become children in their turn.
  while (waitpid(-1, nullptr, WNOHANG) >= 0) {
    SmallVector<pid_t> Children;
    addChildren(getpid(), Children);
    if (Children.empty())
      return;
    for (pid_t Child : Children)
      kill(Child, SIGKILL);
    for (pid_t Child : Children)
      waitpid(Child, nullptr, 0);
  }
}
