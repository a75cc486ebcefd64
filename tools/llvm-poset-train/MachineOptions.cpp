//===- MachineOptions.cpp - Where to build and measure --------------------===//

#include "ProgramOptions.h"

using namespace llvm;
using namespace poset;

static Text
    Launcher("launcher", Topic::Machines, cl::value_desc("command"),
             ForPrograms,
             cl::desc("Build and measure on workers that this starts, such as "
                      "'ssh host' or 'srun --exclusive -N1 -n1'"));
static cl::opt<unsigned>
    NumWorkers("workers", Topic::Machines, cl::value_desc("n"), cl::init(1),
               ForPrograms,
               cl::desc("How many workers to launch (default: 1)"));
static Text WorkerPath(
    "worker-path", Topic::Machines, cl::value_desc("path"), ForPrograms,
    cl::desc(
        "Where this program is on the workers' machines (default: as here)"));
static Text BoardLauncher(
    "board", Topic::Machines, cl::value_desc("command"), ForPrograms,
    cl::desc(
        "Build here, and run in a shell that this starts, such as 'ssh pi'"));
static Texts Sent("send", Topic::Machines, cl::value_desc("path"), ForPrograms,
                  cl::desc("A file or directory that remote workloads need and "
                           "do not name. Repeatable"));
static Time WorkerTimeout(
    "worker-timeout", Topic::Machines, cl::value_desc("time"),
    cl::init(RemoteOptions().SilenceSeconds), ForPrograms,
    cl::desc(
        "Give up on a worker or board that is silent this long (default: 1m)"));
static Time LaunchTimeout(
    "launch-timeout", Topic::Machines, cl::value_desc("time"),
    cl::init(RemoteOptions().LaunchSeconds), ForPrograms,
    cl::desc("Give up when there has been no worker this long (default: 10m)"));

Error poset::addMachineOptions(TrainOptions &Options) {
  constexpr unsigned MaxWorkers = 4096;
  if (!Launcher.empty() && !BoardLauncher.empty())
    return createStringError("--launcher and --board do not go together");
  if (Launcher.empty() &&
      (NumWorkers.getNumOccurrences() || !WorkerPath.empty()))
    return createStringError("--workers and --worker-path need --launcher; for "
                             "this machine, use -j");
  if (NumWorkers < 1 || NumWorkers > MaxWorkers)
    return createStringError("--workers takes a number from 1 to " +
                             Twine(MaxWorkers));
  if (!BoardLauncher.empty() && Options.Measuring.Goal == Objective::CPUTime)
    return createStringError(
        "a board's shell cannot measure cpu-time closely; use time");
  if (!BoardLauncher.empty() &&
      any_of(concat<Workload>(Options.Work.Workloads, Options.Work.Validations),
             [](const Workload &W) { return !W.Serve.empty(); }))
    return createStringError("--serve and --board do not go together");
  RemoteOptions There{Launcher,
                      BoardLauncher,
                      WorkerPath.empty() ? executablePath() : WorkerPath,
                      NumWorkers,
                      WorkerTimeout,
                      LaunchTimeout};
  if (!There && !Sent.empty())
    return createStringError("--send needs --launcher or --board");
  warnIfIdle({&WorkerTimeout}, !There, "without --launcher or --board");
  warnIfIdle({&LaunchTimeout}, Launcher.empty(), "without --launcher");
  Options.Setup.Remote = std::move(There);
  Options.Setup.Sent = Sent;
  return Error::success();
}
