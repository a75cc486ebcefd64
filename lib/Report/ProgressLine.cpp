//===- ProgressLine.cpp - Show how training is going ----------------------===//

#include "Poset/Report/ProgressLine.h"
#include "Figures.h"
#include "Poset/Report/Printable.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"
#include <climits>

using namespace llvm;
using namespace poset;

void ProgressLine::erase() {
  if (std::exchange(Showing, false))
    OS << "\r\033[K";
}

void ProgressLine::progress(const Progress &Now) {
  if (Now.Activity == LastActivity &&
      Now.SecondsSpent - LastShown < (Live ? 0.25 : 10))
    return;
  LastActivity = Now.Activity;
  LastShown = Now.SecondsSpent;

  std::string Line = Now.Activity;
  if (Now.Trials) {
    Line += formatv(": {0}", Now.Trials);
    if (Now.MaxTrials)
      Line += formatv("/{0}", *Now.MaxTrials);
    Line += formatv(" trials, best {0:f3} of baseline", Now.BestRatio);
  }
  if (Now.SecondsLeft) {
    auto Seconds = static_cast<uint64_t>(std::ceil(*Now.SecondsLeft));
    Line += formatv(", {0}:{1,0+2} left", Seconds / 60, Seconds % 60);
  }
  erase();
  OS << (Live ? Line : Line + "\n");
  Showing = Live;
}

void ProgressLine::say(function_ref<void()> PrintLabel, const Twine &Message) {
  erase();
  // Launchers share the stream, so the label and its text go in one write.
  OS.SetBufferSize(PIPE_BUF);
  PrintLabel();
  OS << printable(withSourceNames(Message.str())) << '\n';
  OS.SetUnbuffered();
}

void ProgressLine::note(const Twine &Message) {
  say([&] { WithColor::note(OS); }, Message);
}

void ProgressLine::warning(const Twine &Message) {
  say([&] { WithColor::warning(OS); }, Message);
}
