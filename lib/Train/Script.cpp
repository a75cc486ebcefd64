//===- Script.cpp - A shell script that shows a failure -------------------===//
//
// It needs clang and the plugin, but not the trainer, and can be read as a list
// of steps. Its exit status is zero once the failure is gone.
//
//===----------------------------------------------------------------------===//

#include "Poset/Pipeline/Recipe.h"
#include "Poset/Support/Files.h"
#include "Session.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

static std::string shellLine(ArrayRef<std::string> Words) {
  return join(map_range(Words, shellQuote), " ");
}

static std::string timeLimit(double Seconds) {
  return formatv("timeout {0:f1} ", Seconds);
}

static void printBuild(const Session &S, StringRef Directory,
                       ArrayRef<std::string> Extra, raw_ostream &OS) {
  OS << "mkdir -p " << shellQuote(Directory) << '\n';
  for (const Command &Line : S.Clang.compile(Directory, Extra))
    OS << timeLimit(S.generousBuildSeconds() + S.Stock.seconds())
       << shellLine(Line) << '\n';
  if (S.Clang.links())
    OS << shellLine(S.Clang.link(Directory)) << '\n';
}

/// Prints a function that prints all that the trainer compares of a binary.
static void printObserver(const Session &S, StringRef Stage, raw_ostream &OS) {
  double Seconds = S.Options.Measuring.RunTimeout;
  if (Seconds == 0)
    Seconds = 1 + 10 * S.Runs->secondsPerRun() + S.generousGrace();
  auto Shell = [&](StringRef Script) {
    return timeLimit(Seconds) + "sh -c " +
           shellQuote(withBinary(Script, Stage));
  };
  OS << "observe() {\n  cp \"$1\" " << shellQuote(Stage) << '\n';
  for (auto [W, Right] : zip(S.Runs->workloads(), S.Runs->expected())) {
    if (!W.CheckFiles.empty())
      OS << "  rm -f -- " << shellLine(W.CheckFiles) << '\n';
    if (!W.Prepare.empty())
      OS << "  " << Shell(W.Prepare) << " >/dev/null\n";
    std::string Output = shellQuote((Stage + ".stdout").str());
    OS << "  { " << Shell(W.Run) << " <" << shellQuote(W.Input)
       << "; echo \"exit status $?\" >&3; } |\n    head -c "
       << 4 * Right.OutputBytes + (1 << 20) << " >" << Output << '\n';
    if (W.Verify.empty())
      OS << "  cat " << Output << '\n';
    else
      OS << "  " << Shell(W.Verify) << " <" << Output
         << " >&2\n  echo \"--verify status $?\"\n";
    if (!W.CheckFiles.empty())
      OS << "  cksum -- " << shellLine(W.CheckFiles) << " 2>&1\n";
  }
  OS << "} 3>&1\n";
}

std::string poset::reproducerScript(const Session &S, const Trial &Failure,
                                    StringRef Directory,
                                    StringRef WorkingDirectory) {
  std::string Text, Tuned = (Directory + "/tuned").str(),
                    Stock = (Directory + "/baseline").str();
  raw_string_ostream OS(Text);

  OS << "#!/bin/sh\n# Shows what failure.txt describes, with the passes in "
        "model.poset.\n";

  const Phase &P = Failure.Candidate.Compile;
  const Vocabulary &Words = S.Pool.vocabulary();
  if (Failure.Result.failedToBuild() && P.Functions.empty() &&
      Words.settings(P.Module).empty())
    OS << "# To try the same passes without the plugin, on each unit-N.bc:\n#  "
          " opt -passes="
       << shellQuote(pipelineText(Words, P.Module, /*ForOpt=*/true))
       << " unit-0.bc | llc -o /dev/null\n";

  OS << "set -e\ncd " << shellQuote(WorkingDirectory) << '\n';
  if (Failure.Result.How == Fault::OutOfMemory)
    OS << "ulimit -d " << (S.Options.Measuring.MemoryLimit >> 10) << '\n';
  Command Flags =
      pluginFlags(S.Options.Plugin, (Directory + "/model.poset").str(),
                  digest(modelText(S.modelWith(Failure.Candidate))));
  Flags.insert(Flags.end(),
               {"-mllvm", "-poset-strict", "-fverify-intermediate-code"});
  printBuild(S, Tuned, Flags, OS);
  if (Failure.Result.failedToBuild())
    return Text;

  printBuild(S, Stock, {}, OS);
  OS << "\nset +e\n";
  printObserver(S, (Directory + "/program").str(), OS);
  for (const std::string &Build : {Stock, Tuned})
    OS << "observe " << shellQuote(binaryPath(Build)) << " >"
       << shellQuote(Build + ".txt") << '\n';
  OS << "diff -u " << shellLine({Stock + ".txt", Tuned + ".txt"}) << '\n';
  return Text;
}
