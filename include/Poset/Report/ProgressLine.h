//===- ProgressLine.h - Show how training is going --------------*- C++ -*-===//

#ifndef POSET_REPORT_PROGRESSLINE_H
#define POSET_REPORT_PROGRESSLINE_H

#include "Poset/Trial/Progress.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/raw_ostream.h"

namespace poset {

/// On a terminal, keeps one line up to date. Elsewhere, prints a plain line for
/// each activity and then every ten seconds.
class ProgressLine : public TrainObserver {
public:
  ProgressLine(llvm::raw_ostream &OS, bool Live) : OS(OS), Live(Live) {}
  ProgressLine(const ProgressLine &) = delete;
  ProgressLine &operator=(const ProgressLine &) = delete;
  ~ProgressLine() override { erase(); }

  void progress(const Progress &Now) override;
  void note(const llvm::Twine &Message) override;
  void warning(const llvm::Twine &Message) override;

private:
  void erase();
  void say(llvm::function_ref<void()> PrintLabel, const llvm::Twine &Message);

  llvm::raw_ostream &OS;
  bool Live, Showing = false;
  std::string LastActivity;
  double LastShown = 0;
};

} // namespace poset

#endif // POSET_REPORT_PROGRESSLINE_H
