//===- ReproducerScript.cpp - A shell script that shows a failure ---------===//
//
// It needs clang and the plugin, but not the trainer, and can be read as a list
// of steps. Its exit status is zero once the failure is gone.
//
//===----------------------------------------------------------------------===//

#include "Poset/Capture/Driver.h"
#include "Poset/Pipeline/ResolvedPlan.h"
#include "Poset/Run/Benchmarks.h"
#include "Steps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#define GET_COMPAT_BACKEND
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

static std::string timeLimit(double Seconds) {
  return formatv("timeout {0:f1} ", Seconds);
}

static void printLink(const Link &L, StringRef Directory,
                      ArrayRef<std::string> Extra, raw_ostream &OS) {
  if (L.isStaged())
    for (const auto &[Path, Target] : L.stagedPaths(Directory, Directory))
      OS << shellLine(Target.empty() ? Command{"mkdir", "-p", Path}
                                     : Command{"ln", "-sfn", Target, Path})
         << '\n';
  OS << shellLine(linkCommand(L, Directory, Extra)) << '\n';
}

static void printBuild(const Project &P, double Seconds, StringRef Directory,
                       ArrayRef<std::string> Extra, raw_ostream &OS) {
  OS << "mkdir -p " << shellLine(buildDirectories(P, Directory)) << '\n';
  for (const Command &Line : compileCommands(P, Directory, Extra))
    OS << timeLimit(Seconds) << shellLine(Line) << '\n';
  for (const Intermediate &Part : P.Intermediates) {
    if (!Part.isArchive()) {
      printLink(Part.Partial, Directory, Extra, OS);
    } else if (StringRef(Part.Path).starts_with(InBuild)) {
      std::string Path = shellQuote(within(Directory, Part.Path));
      OS << "rm -f " << Path << "\nar qcs " << Path;
      for (StringRef Member : Part.Members)
        OS << ' ' << shellQuote(within(Directory, Member));
      OS << '\n';
    }
  }
  for (const Link &L : P.Links)
    printLink(L, Directory, Extra, OS);
}

/// Prints a function that prints all that the trainer compares of a binary.
static void printObserver(const TunableProgram &Code, const Baseline &Base,
                          StringRef Stage, raw_ostream &OS) {
  double Seconds = Base.Runs->candidateLimits(0, Base.generousGrace()).Seconds;
  auto Shell = [&](StringRef Script) {
    return timeLimit(Seconds) + "sh -c " +
           shellQuote(replaceAll(withBinary(Script, Stage), "{port}", "$port"));
  };
  OS << "observe() {\n  cp \"$1\" " << shellQuote(Stage) << '\n';
  StringRef Home = sys::path::parent_path(Stage);
  if (Code.Captured.Links.size() > 1)
    OS << "  cp \"" << companionDirectory("$1") << "\"/* " << shellQuote(Home)
       << '\n';
  if (Code.Captured.Links.size() > 1 || Code.Captured.isSharedLibrary())
    OS << "  " << searchLibrariesIn(Home);
  for (auto [Index, W] : enumerate(Base.Runs->workloads())) {
    if (!W.CheckFiles.empty())
      OS << "  rm -f -- " << shellLine(W.CheckFiles) << '\n';
    if (!W.Prepare.empty())
      OS << "  " << Shell(W.Prepare) << " >/dev/null\n";
    std::string Output = shellQuote((Stage + ".stdout").str());
    if (!W.Serve.empty())
      OS << "  export port=$((20000 + $$ % 10000))\n  " << Shell(W.Serve)
         << " >&2 &\n  "
         << (W.Ready.empty() ? "sleep 1"
                             : "until ! kill -0 $! || " + Shell(W.Ready) +
                                   " >&2; do sleep 0.1; done")
         << '\n';
    OS << "  { "
       << Shell(W.Benchmark ? selectBenchmark(W.Run, *W.Benchmark) : W.Run)
       << " <" << shellQuote(W.Input)
       << "; echo \"exit status $?\" >&3; } |\n    head -c "
       << Base.Runs->candidateLimits(Index, 0).OutputBytes << " >" << Output
       << '\n';
    if (!W.Serve.empty())
      OS << "  kill $! && wait\n";
    if (W.Verify.empty())
      OS << (W.Benchmark ? "  grep -a '^[^ ]\\|error_message' " : "  cat ")
         << Output << '\n';
    else
      OS << "  " << Shell(W.Verify) << " <" << Output
         << " >&2\n  echo \"--verify status $?\"\n";
    if (!W.CheckFiles.empty())
      OS << "  cksum -- " << shellLine(W.CheckFiles) << " 2>&1\n";
  }
  OS << "} 3>&1\n";
}

std::string poset::reproducerScript(const Trial &Failure, StringRef Directory,
                                    const SetupOptions &Setup,
                                    const HarnessOptions &Measuring,
                                    const TunableProgram &Code,
                                    const Baseline &Base, double BuildSeconds) {
  std::string Text, Tuned = (Directory + "/tuned").str(),
                    Stock = (Directory + "/baseline").str();
  raw_string_ostream OS(Text);

  OS << "#!/bin/sh\n# Shows what failure.txt describes, with the passes in "
        "model.poset.\n";

  const Phase &P = Failure.Candidate.Compile;
  const Vocabulary &Vocab = Code.Vocab;
  if (Failure.Result.failedToBuild() && P.Functions.empty() &&
      Vocab.settings(P.Module).empty())
    OS << "# To try the same passes without the plugin, on each unit-N.bc:\n#  "
          " opt -passes="
       << shellQuote(pipelineText(Vocab, P.Module, /*ForOpt=*/true))
       << " unit-0.bc | llc -o /dev/null\n";

  OS << "set -e\ncd " << shellQuote(absolutePath(".")) << '\n';
  if (Failure.Result.Status == Fault::OutOfMemory)
    OS << "ulimit -d " << (Measuring.MemoryLimit >> 10) << '\n';
  ResolvedPlan R{{}, Vocab, P};
  if (Code.Captured.usesLTO())
    R.LinkOptions = optionsOf(
        Vocab, linkPart(Vocab, P.Module, Code.Captured.usesThinLTO()));
  Command Flags =
      strictFlags(Code, Setup.Plugin, (Directory + "/model.poset").str(),
                  digest(modelText(Code.modelWith(Failure.Candidate))), R);
  append_range(Flags, compat::verifyFlags());
  printBuild(Code.Commands, BuildSeconds, Tuned, Flags, OS);
  if (Failure.Result.failedToBuild())
    return Text;

  printBuild(Code.Commands, BuildSeconds, Stock, {}, OS);
  OS << "\nset +e\n";
  printObserver(
      Code, Base,
      (Directory + "/" +
       (Code.Captured.isSharedLibrary() ? Code.Captured.Name : "program"))
          .str(),
      OS);
  for (const std::string &Build : {Stock, Tuned})
    OS << "observe " << shellQuote(binaryPath(Build)) << " >"
       << shellQuote(Build + ".txt") << '\n';
  OS << "diff -u " << shellLine({Stock + ".txt", Tuned + ".txt"}) << '\n';
  return Text;
}
