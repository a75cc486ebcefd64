//===- Fingerprint.cpp - What makes stored trials apply -------------------===//

#include "Poset/Build/StableDigest.h"
#include "Poset/Model/Describe.h"
#include "Poset/Pipeline/CarryOver.h"
#include "Steps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MD5.h"
#include "llvm/Support/Path.h"
#include <set>

using namespace llvm;
using namespace poset;

/// The files that the workloads read, as far as that shows. One that changed
/// while the baseline ran is one of its outputs.
static Command workloadFiles(const WorkloadOptions &Work,
                             sys::TimePoint<> RunsBegan) {
  Command Files;
  for (const Workload &W : Work.Workloads)
    Files.push_back(W.Input);
  for (const std::string &Path : filesNamedByWorkloads(Work))
    if (sys::fs::file_status Status;
        !sys::fs::status(Path, Status) &&
        Status.getLastModificationTime() < RunsBegan)
      Files.push_back(Path);
  return Files;
}

static json::Array firstOptions(const TrainOptions &Options) {
  return json::Array{nameOf(Options.Measuring.Goal),
                     Options.Measuring.Maximize,
                     Options.Search.StrategyName,
                     Options.Seed,
                     Options.Search.ModuleOnly,
                     Options.Search.UsePrior,
                     {Options.Keep.MaxSize, Options.Keep.SizeIsRelative,
                      Options.Keep.MaxFrame, Options.Keep.Functions,
                      Options.Keep.Passes}};
}

/// Only ever grows, and only where a new option is used.
static json::Array laterOptions(const TrainOptions &Options) {
  json::Array All;
  // Times from here say little about times elsewhere.
  if (Options.Setup.Remote && !isStatic(Options.Measuring.Goal))
    All.push_back("elsewhere");
  for (const Workload &W : Options.Work.Workloads)
    if (W.Tolerance > 0)
      All.push_back(W.Tolerance);
  if (!Options.Work.Workloads.empty())
    if (const Workload &W = Options.Work.Workloads.front(); !W.Serve.empty())
      All.push_back({W.Serve, W.Ready});
  if (!Options.Work.Sizes.empty())
    All.push_back(Options.Work.Sizes);
  if (Options.Search.Earlier)
    All.push_back(modelText(*Options.Search.Earlier));
  if (Options.Keep.ConstantTime)
    All.push_back("constant-time");
  for (const auto &[Name, Bytes] : Options.Keep.Regions)
    All.push_back({Name, Bytes});
  if (Options.Keep.MaxStack || Options.Keep.MaxSlowdown > 0)
    All.push_back({Options.Keep.MaxStack, Options.Keep.MaxSlowdown});
  return All;
}

/// What the first release had for listed inputs, and its stores still have.
static Expected<Fingerprint> releasedFingerprint(const TrainOptions &Options,
                                                 const TunableProgram &Code,
                                                 const Baseline &Base,
                                                 ArrayRef<std::string> Read) {
  Command Files;
  for (const Link &L : Code.Captured.Links)
    for (StringRef Word : drop_begin(L.Line))
      if (!L.standInFor(Word).starts_with(InBuild))
        Files.push_back(Word.consume_front(StagedRoot) || Word.starts_with("/")
                            ? Word.str()
                            : absolutePath(Word, L.Directory));
  for (const Unit &U : Code.Captured.Units) {
    Files.push_back(U.Bitcode.empty()
                        ? within(Base.External.Directory, U.Object)
                        : U.Bitcode);
    append_range(Files, U.profiles());
  }
  append_range(Files, Read);

  json::Array Contents, Workloads;
  for (const std::string &Path : Files) {
    if (!sys::fs::is_regular_file(Path))
      continue;
    ErrorOr<MD5::MD5Result> Hash = sys::fs::md5_contents(Path);
    if (!Hash)
      return createFileError(Path, Hash.getError());
    Contents.push_back(Hash->digest().str().str());
  }
  for (auto [W, Seen] : zip(Base.Runs->workloads(), Base.Runs->expected()))
    Workloads.push_back({W.Run, W.Prepare, W.Verify, W.CheckFiles,
                         W.MetricPattern, W.Processors, Seen.Digests});

  json::Array All{LLVM_VERSION_STRING, Code.Commands.Flags, std::move(Contents),
                  std::move(Workloads)};
  append_range(All, firstOptions(Options));
  Fingerprint Result{StringRef(toText(std::move(All))).drop_back().str() + ",",
                     ""};
  for (const json::Value &Part : laterOptions(Options))
    Result.After += "," + toText(Part);
  Result.After += "]";
  return Result;
}

namespace {
/// A hash of each thing that trials depend on, by what a message calls it. None
/// depends on where the checkout is, or on when it was built.
using Parts = std::map<std::string, std::string>;

class PartHasher {
public:
  void add(const std::string &Name, StringRef Text) {
    Hashes[Name] = digest(Hashes[Name] + Text.str());
  }
  Error addFiles(const std::string &Name, ArrayRef<std::string> Paths);

  Parts Hashes;
  bool HasVaryingText = false;
};
} // namespace

static constexpr const char
    *FlagsPart = "the flags",
    *OptionsPart = "the level, the objective or the search options";

Error PartHasher::addFiles(const std::string &Name,
                           ArrayRef<std::string> Paths) {
  Command Digests;
  for (StringRef Path : Paths) {
    if (!sys::fs::is_regular_file(Path))
      continue;
    Expected<StableDigest> Own = takeStableDigest(Path);
    if (!Own)
      return Own.takeError();
    Digests.push_back(Own->Digest);
    HasVaryingText |= Own->HasVaryingText;
  }
  // Their order is that of their paths.
  sort(Digests);
  add(Name, join(Digests, " "));
  return Error::success();
}

/// All that is linked, other than what candidates make.
static Command linkedFiles(const TunableProgram &Code) {
  const Program &P = Code.Captured;
  std::set<std::string> Files;
  auto AddInputs = [&](const Link &L) {
    for (const auto &[Name, File] : L.Inputs)
      if (none_of(drop_begin(Code.Commands.Binaries,
                             !Code.Commands.Binaries.empty()),
                  [&, &Name = Name](StringRef Own) {
                    return sys::fs::equivalent(Own, Name);
                  }))
        Files.insert(File);
  };
  for_each(P.Links, AddInputs);
  for (const Intermediate &Part : P.Intermediates) {
    AddInputs(Part.Partial);
    Files.insert(Part.Members.begin(), Part.Members.end());
  }
  for (const Intermediate &Part : P.Intermediates)
    Files.erase(Part.Path);
  return {Files.begin(), Files.end()};
}

static Expected<Parts> hashParts(const TrainOptions &Options,
                                 const TunableProgram &Code,
                                 const Baseline &Base,
                                 ArrayRef<std::string> Read) {
  PartHasher Hasher;
  Hasher.add("the version of LLVM", LLVM_VERSION_STRING);
  Hasher.add(OptionsPart, toText({firstOptions(Options), laterOptions(Options),
                                  Code.Captured.Level, Code.isLarge()}));
  if (mayAddVersions(Options))
    Hasher.add(OptionsPart, "second versions");
  if (mayAddSaveRestore(Options.Search))
    Hasher.add(OptionsPart, "save-restore");
  auto AddFlags = [&](ArrayRef<std::string> Words) {
    for (StringRef Word : Words)
      if (!Word.contains('/') && Word.starts_with("-"))
        Hasher.add(FlagsPart, Word);
  };
  Hasher.add(FlagsPart,
             Code.Kind == PipelineKind ? Code.Captured.triple() : "");
  AddFlags(Code.Commands.Flags);
  AddFlags(Options.Source.Switches.flags());
  for (const Link &L : Code.Captured.Links)
    AddFlags(L.Line);
  std::set<Command> Jobs;
  const std::vector<Unit> &Units = Code.Captured.Units;
  for (const Unit &U : Units) {
    Command Flags = U.Frontend;
    erase_if(Flags, [](StringRef Word) {
      return Word.contains('/') || !Word.starts_with("-");
    });
    Jobs.insert(std::move(Flags));
    if (Error E = joinErrors(
            Hasher.addFiles("'" + U.File + "'",
                            within(Base.External.Directory, U.Object)),
            Hasher.addFiles("the profile", U.profiles())))
      return E;
  }
  for_each(Jobs, AddFlags);
  // Two sources can have the same object, and yet other candidates.
  for (const FunctionInfo &F : Code.Functions)
    Hasher.add("'" + Units[F.Unit].File + "'", F.Hash);
  if (Error E =
          Hasher.addFiles("a library or an untuned file", linkedFiles(Code)))
    return E;

  bool OutputMayVary = Hasher.HasVaryingText;
  for (auto [W, Seen] : zip(Base.Runs->workloads(), Base.Runs->expected())) {
    Hasher.add("the workloads",
               replaceAll(toText({W.Run, W.Prepare, W.Verify, W.CheckFiles,
                                  W.MetricPattern, W.Processors}),
                          absolutePath(".") + "/", ""));
    if (W.Benchmark)
      Hasher.add("the workloads", *W.Benchmark);
    Hasher.add("what the workloads print",
               OutputMayVary ? "" : toText(Seen.Digests));
  }
  if (Error E = Hasher.addFiles("a file that the workloads read", Read))
    return E;
  return std::move(Hasher.Hashes);
}

static Fingerprint fingerprintOf(const Parts &Hashes) {
  std::string Text;
  for (const auto &[Name, Hash] : Hashes)
    Text += Name + Hash;
  return {digest(Text), ""};
}

/// Such as "'lex.c' and the flags".
static std::string describeChanges(const Parts &Before, Parts After) {
  constexpr size_t MaxNamed = 4;
  for (const auto &[Name, Hash] : Before)
    if (auto [It, IsGone] = After.try_emplace(Name); It->second == Hash)
      After.erase(It);
  Command Names;
  for (const std::string &Name : make_first_range(After))
    if (Names.size() != MaxNamed)
      Names.push_back(Name);
  if (After.size() > Names.size())
    Names.push_back(utostr(After.size() - Names.size()) + " more");
  std::string Last = Names.back();
  Names.pop_back();
  return Names.empty() ? Last : join(Names, ", ") + " and " + Last;
}

/// Takes the best plan of those trials of the first release that cannot resume.
static Error reviewReleasedStore(const SearchOptions &Search,
                                 const HarnessOptions &Measuring,
                                 const std::optional<Fingerprint> &Released,
                                 TrialStore &Store, Baseline &Base,
                                 TrainObserver &Observer) {
  StringRef Study = Search.Evolve ? StringRef(EvolutionStudy) : "";
  if (Error E = (Released ? Store.findBestPlan(*Released, Study)
                          : Store.findLatestBestPlan())
                    .moveInto(Base.StoredBest))
    return E;
  if (Released && !isStatic(Measuring.Goal))
    Base.StoredBest.reset();
  if (Base.StoredBest)
    Observer.note(Twine("the stored trials measured ") +
                  (isStatic(Measuring.Goal) ? "size" : "the build") +
                  " in another way, so only their best plan is used");
  return Error::success();
}

Error poset::openStudies(const TrainOptions &Options,
                         const TunableProgram &Code, TrialStore &Store,
                         Baseline &Base, TrainObserver &Observer) {
  Command Read = workloadFiles(Options.Work, Base.BuildsBegan);
  Expected<Parts> Now = hashParts(Options, Code, Base, Read);
  if (!Now)
    return Now.takeError();
  std::optional<Fingerprint> Released;
  if (!Options.Source.borrowsBuild())
    if (Error E =
            releasedFingerprint(Options, Code, Base, Read).moveInto(Released))
      return E;
  // That release's sizes are of the program's own objects, and of levers that
  // had no guards.
  Fingerprint Training = fingerprintOf(*Now);
  Store.setTraining(Training, Code.Vocab, Options.Results.Fresh,
                    isStatic(Options.Measuring.Goal) ? std::nullopt : Released);

  std::string KnownKey = "training " + Training.Before,
              LastKey = "last training";
  Expected<json::Value> Known = Store.decision(KnownKey),
                        Last = Store.decision(LastKey);
  json::Object Record;
  for (const auto &[Name, Hash] : *Now)
    Record[Name] = Hash;
  if (Error E =
          joinErrors(joinErrors(Known.takeError(), Last.takeError()),
                     joinErrors(Store.putDecision(KnownKey, true),
                                Store.putDecision(LastKey, std::move(Record)))))
    return E;
  if (Options.Results.Fresh || !Known->getAsNull())
    return Error::success();
  if (Released || Last->getAsNull())
    if (Error E = reviewReleasedStore(Options.Search, Options.Measuring,
                                      Released, Store, Base, Observer))
      return E;
  if (Base.StoredBest || Last->getAsNull())
    return Error::success();

  Expected<Parts> Before = decodeAs<Parts>(*Last, "stored training");
  if (!Before || *Before == *Now)
    return Before.takeError();
  auto IsSame = [&](const char *Part) {
    return (*Before)[Part] == (*Now)[Part];
  };
  // What suited the program before an edit is the best guess after it.
  if (!Options.Search.Earlier && Code.Kind == PipelineKind &&
      IsSame(OptionsPart) && IsSame(FlagsPart))
    if (Error E = Store.findBestPlan(fingerprintOf(*Before), "")
                      .moveInto(Base.StoredBest))
      return E;
  // Their model may have a plan that was never a trial.
  if (const std::optional<Model> &Old = Options.Results.Existing.Parsed;
      Base.StoredBest && whyIncumbentIsOut(Options).empty() &&
      Old->Level == Code.Captured.Level)
    Base.StoredBest = {carryOver(orderingsOf(*Old), Old->Vocab, Code.Vocab)};
  Observer.note("the stored trials do not apply, after a change to " +
                describeChanges(*Before, *Now) +
                (Base.StoredBest ? "; starting from their best plan" : ""));
  return Error::success();
}
