//===- Workload.cpp - Run a binary and see what it does -------------------===//

#include "Poset/Run/Workload.h"
#include "Poset/Run/Profiler.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <cstring>
#include <sched.h>

using namespace llvm;
using namespace poset;

/// Replaces each number in \p Text that has a point or an exponent with a mark.
/// Integers may be counts or hashes, which must stay exact.
static std::vector<double> takeNumbers(std::string &Text) {
  std::vector<double> Numbers;
  std::string Rest;
  for (const char *At = Text.c_str(), *Last = At + Text.size(); At != Last;) {
    size_t Length = std::strspn(At, "0123456789.eE+-");
    StringRef Word(At, std::max<size_t>(Length, 1));
    double Value = 0;
    if (Word.find_first_of(".eE") != StringRef::npos && to_float(Word, Value) &&
        std::isfinite(Value)) {
      Numbers.push_back(Value);
      // The padding before a number varies with its sign.
      Rest.resize(StringRef(Rest).rtrim(' ').size());
      Rest += '#';
    } else {
      Rest += Word;
    }
    At += Word.size();
  }
  Text = std::move(Rest);
  return Numbers;
}

Workload poset::withSize(Workload W, uint64_t Size) {
  for (std::string *Script : {&W.Run, &W.Prepare, &W.Verify})
    *Script = replaceAll(*Script, "{size}", utostr(Size));
  return W;
}

std::string poset::withBinary(StringRef Script, StringRef Path) {
  return replaceAll(Script, "{exe}", shellQuote(Path));
}

std::string poset::searchLibrariesIn(StringRef Directory) {
  return "export LD_LIBRARY_PATH=" + shellQuote(Directory) +
         "\"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"\n";
}

namespace {
/// The steps of one run of a workload.
class Visit {
public:
  Visit(Machine &Host, const Workload &W, const RunDirectory &Where,
        const Limits &L)
      : Host(Host), W(W), Where(Where), L(L),
        Directory(Where.root() + Where.Home),
        Path(Directory + "/" + Where.Name) {}

  Error install(StringRef Binary);
  Expected<Observation> run();

private:
  Expected<Observation> examine(const Finished &Run);

  Machine &Host;
  const Workload &W;
  const RunDirectory &Where;
  const Limits &L;
  std::string Directory, Path;
  /// Shell commands that come before the workload's.
  std::string Preamble;
  Profiler::Binaries Staged;
};
} // namespace

Error Visit::install(StringRef Binary) {
  std::vector<std::string> Files = listDirectory(companionDirectory(Binary));
  if (Where.IsLibrary || !Files.empty())
    Preamble = searchLibrariesIn(Directory);
  Files.push_back(Binary.str());
  for (StringRef File : Files) {
    Expected<std::string> Contents = readFile(File);
    if (!Contents)
      return Contents.takeError();
    StringRef Library = File == Binary ? "" : sys::path::filename(File);
    std::string Copy =
        Library.empty() ? Path : absolutePath(Library, Directory);
    if (Error E = Host.write(Copy, *Contents))
      return E;
    Staged[Library.str()] = Copy;
  }
  return Error::success();
}

Expected<Observation> Visit::examine(const Finished &Run) {
  Observation Seen{Fault::None, "", Run.WallSeconds, Run.CPUSeconds};
  Seen.OutputBytes = Run.Output.size() + Run.Errors.size();
  if (Error E = Host.digests().moveInto(Seen.Digests))
    return E;
  if (!W.Verify.empty()) {
    std::string Saved = Path + ".stdout";
    if (Error E = Host.write(Saved, Run.Output))
      return E;
    Expected<Finished> Check =
        Host.shell(withBinary(W.Verify, Path), L, Saved, {}, nullptr);
    if (!Check)
      return Check.takeError();
    if (Check->Status != Fault::None)
      return Observation{Check->Status == Fault::Failed ? Fault::WrongOutput
                                                        : Check->Status,
                         "--verify " + Check->explain()};
  }

  // These differ from one training to the next, and the digest must not.
  std::string Output =
      replaceAll(replaceAll(Run.Output, Directory, ""), Where.Scratch, "");
  bool HasOutput = !StringRef(Output).trim().empty();
  if (!W.MetricPattern.empty()) {
    Expected<Metric> Found = takeMetric(W.MetricPattern, Output, Run.Errors);
    if (!Found) {
      std::string Why = toString(Found.takeError());
      return Observation{Fault::WrongOutput,
                         json::isUTF8(Why) ? Why : json::fixUTF8(Why)};
    }
    Seen.Metric = Found->Value;
    Seen.Unit = Found->Unit;
    HasOutput = Found->HasOtherOutput;
  }
  Seen.IsCompared =
      HasOutput || !W.Verify.empty() ||
      any_of(Seen.Digests, [](StringRef Hash) { return !Hash.empty(); });
  if (W.Tolerance > 0 && W.Verify.empty())
    Seen.Numbers = takeNumbers(Output);
  Seen.Digests.insert(Seen.Digests.begin(),
                      W.Verify.empty() ? digest(Output) : "");
  return Seen;
}

Expected<Observation> Visit::run() {
  if (!W.Prepare.empty()) {
    Expected<Finished> Prepared =
        Host.shell(withBinary(W.Prepare, Path), L, "/dev/null", {}, nullptr);
    if (!Prepared)
      return Prepared.takeError();
    if (Prepared->Status != Fault::None)
      return Observation{Prepared->Status, "--prepare " + Prepared->explain()};
  }
  if (W.Probed) {
    Observation Seen;
    if (Error E =
            Host.isSerial(Preamble + withBinary(W.Run, Path), Path, L, W.Input)
                .moveInto(Seen.IsSerial))
      return E;
    return Seen;
  }
  std::vector<unsigned> Processors = W.Processors;
  if (W.OnOneProcessor)
    Processors = {static_cast<unsigned>(sched_getcpu())};
  std::unique_ptr<Profiler> Sampler;
  if (W.Sampled)
    if (Error E = Profiler::start(Staged).moveInto(Sampler))
      return Observation::unsampled(toString(std::move(E)));
  Expected<Finished> Run = Host.shell(Preamble + withBinary(W.Run, Path), L,
                                      W.Input, Processors, [&] {
                                        if (Sampler)
                                          Sampler->drain();
                                      });
  if (!Run)
    return Run.takeError();
  if (Run->Status != Fault::None)
    return Observation{Run->Status, "it " + Run->explain()};
  std::vector<Hit> Samples = Sampler ? Sampler->finish() : std::vector<Hit>();
  Expected<Observation> Seen = examine(*Run);
  if (Seen && Sampler) {
    Seen->Samples = std::move(Samples);
    Seen->NumSamples = Sampler->numSamples();
  }
  return Seen;
}

Expected<Observation> poset::observe(Machine &Host, const Workload &W,
                                     StringRef Binary,
                                     const RunDirectory &Where,
                                     const Limits &L) {
  double Began = steadySeconds();
  auto Release = make_scope_exit([&] { Host.release(); });
  if (Error E = Host.claim(W.CheckFiles))
    return E;
  Visit Steps(Host, W, Where, L);
  if (Error E = Steps.install(Binary))
    return E;
  Expected<Observation> Seen = Steps.run();
  if (Seen)
    Seen->TotalSeconds = steadySeconds() - Began;
  return Seen;
}
