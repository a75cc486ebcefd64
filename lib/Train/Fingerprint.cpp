//===- Fingerprint.cpp - All that stored trials depend on -----------------===//
//
// Stores that are already written have these hashes, so parts are only ever
// added, and only where a new option is used.
//
//===----------------------------------------------------------------------===//

#include "Steps.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace poset;

Expected<Fingerprint> poset::takeFingerprint(const TrainOptions &Options,
                                             const TunableProgram &Code,
                                             const Baseline &Base,
                                             sys::TimePoint<> RunsBegan) {
  // The copy of a source that the build deleted has a new path each time, so
  // the baseline's code stands in for it.
  auto NamesCopy = [&](StringRef Word) {
    return !Code.Kept.empty() && Word.contains(Code.Kept);
  };
  std::vector<std::string> Files;
  for (const Link &L : Code.Captured.Links)
    for (StringRef Word : drop_begin(L.Line))
      Files.push_back(Word.starts_with("/") ? Word.str()
                                            : absolutePath(Word, L.Directory));
  for (const Intermediate &A : Code.Captured.Intermediates)
    append_range(Files, A.Members);
  for (const Unit &U : Code.Captured.Units) {
    // GCC's object changes with its source, headers and compiler, as IR does.
    if (!NamesCopy(U.Source))
      Files.push_back(U.Bitcode.empty()
                          ? within(Base.External.Directory, U.Object)
                          : U.Bitcode);
    append_range(Files, U.profiles());
  }
  json::Array Workloads;
  for (auto [W, Seen] : zip(Base.Runs->workloads(), Base.Runs->expected())) {
    Workloads.push_back({W.Run, W.Prepare, W.Verify, W.CheckFiles,
                         W.MetricPattern, W.Processors, Seen.Digests});
    Files.push_back(W.Input);
  }
  // A file that changed while the baseline ran is one of its outputs.
  for (const std::string &Path : filesNamedByWorkloads(Options))
    if (sys::fs::file_status Status;
        !sys::fs::status(Path, Status) &&
        Status.getLastModificationTime() < RunsBegan)
      Files.push_back(Path);

  json::Array Contents;
  for (const std::string &Path : make_filter_range(Files, [](StringRef Path) {
         return sys::fs::is_regular_file(Path);
       })) {
    ErrorOr<MD5::MD5Result> Hash = sys::fs::md5_contents(Path);
    if (!Hash)
      return createFileError(Path, Hash.getError());
    Contents.push_back(Hash->digest().str().str());
  }
  json::Value All{LLVM_VERSION_STRING,
                  Code.Commands.Flags,
                  std::move(Contents),
                  std::move(Workloads),
                  nameOf(Options.Measuring.Goal),
                  Options.Measuring.Maximize,
                  Options.StrategyName,
                  Options.Seed,
                  Options.ModuleOnly,
                  Options.UsePrior,
                  {Options.Keep.MaxSize, Options.Keep.SizeIsRelative,
                   Options.Keep.MaxFrame, Options.Keep.Functions,
                   Options.Keep.Passes}};
  Fingerprint Result;
  Result.Before = StringRef(toText(All)).drop_back().str() + ",";
  All = json::Array();
  if (Options.borrowsBuild())
    for (Compilation C : Code.Commands.Compilations) {
      erase_if(C.Line, NamesCopy);
      All.getAsArray()->push_back({C.Line, Base.Reference.Built.CodeHash});
    }
  // Times from here say little about times elsewhere.
  if (Options.Remote && !isStatic(Options.Measuring.Goal))
    All.getAsArray()->push_back("elsewhere");
  for (const Workload &W : Options.Workloads)
    if (W.Tolerance > 0)
      All.getAsArray()->push_back(W.Tolerance);
  if (!Options.Sizes.empty())
    All.getAsArray()->push_back(Options.Sizes);
  if (Options.Earlier)
    All.getAsArray()->push_back(modelText(*Options.Earlier));
  if (Options.Keep.ConstantTime)
    All.getAsArray()->push_back("constant-time");
  for (const json::Value &Part : *All.getAsArray())
    Result.After += "," + toText(Part);
  Result.After += "]";
  return Result;
}
