//===- Workload.cpp - Run a binary and see what it does -------------------===//

#include "Poset/Measure/Workload.h"
#include "CheckedFiles.h"
#include "Poset/Support/Files.h"
#include "Poset/Support/JSON.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include <cmath>
#include <sched.h>

using namespace llvm;
using namespace poset;

json::Value poset::toJSON(const Workload &W) {
  return json::Object{{"run", W.Run},        {"prepare", W.Prepare},
                      {"verify", W.Verify},  {"files", W.CheckFiles},
                      {"input", W.Input},    {"metric", W.MetricPattern},
                      {"pin", W.Processors}, {"sampled", W.Sampled}};
}

bool poset::fromJSON(const json::Value &JSON, Workload &W, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("run", W.Run) &&
         Fields.map("prepare", W.Prepare) && Fields.map("verify", W.Verify) &&
         Fields.map("files", W.CheckFiles) && Fields.map("input", W.Input) &&
         Fields.map("metric", W.MetricPattern) &&
         Fields.map("pin", W.Processors) && Fields.map("sampled", W.Sampled);
}

json::Value poset::toJSON(const Observation &O) {
  return json::Object{{"fault", O.How},        {"detail", O.Detail},
                      {"wall", O.WallSeconds}, {"cpu", O.CPUSeconds},
                      {"metric", O.Metric},    {"bytes", O.OutputBytes},
                      {"digests", O.Digests},  {"samples", O.Samples}};
}

bool poset::fromJSON(const json::Value &JSON, Observation &O, json::Path Path) {
  json::ObjectMapper Fields(JSON, Path);
  return Fields && Fields.map("fault", O.How) &&
         Fields.map("detail", O.Detail) && Fields.map("wall", O.WallSeconds) &&
         Fields.map("cpu", O.CPUSeconds) && Fields.map("metric", O.Metric) &&
         Fields.map("bytes", O.OutputBytes) &&
         Fields.map("digests", O.Digests) && Fields.map("samples", O.Samples);
}

/// Removes the last match of \p Pattern from \p Text, and returns its number.
static std::optional<double> takeMetric(std::string &Text,
                                        const Regex &Pattern) {
  for (StringRef Rest = Text; !Rest.empty();) {
    size_t Break = Rest.rfind('\n');
    StringRef Line = Rest.substr(Break + 1), Number;
    Rest = Rest.take_front(Break == StringRef::npos ? 0 : Break);
    for (SmallVector<StringRef> Groups;
         Pattern.match(Line, &Groups) && !Groups[0].empty();
         Line = Line.substr(Groups[0].end() - Line.begin()))
      Number = Groups[Groups.size() > 1];
    if (double Value = 0; !Number.empty() && to_float(Number, Value)) {
      // The padding before a number varies with its width.
      size_t End = Number.end() - Text.data();
      size_t Begin =
          StringRef(Text).take_front(End - Number.size()).rtrim(' ').size();
      Text.erase(Begin, End - Begin);
      return Value;
    }
  }
  return std::nullopt;
}

std::string poset::withBinary(StringRef Script, StringRef Path) {
  return replaceAll(Script, "{exe}", shellQuote(Path));
}

static Expected<Finished> runShell(Supervisor &Runner, StringRef Script,
                                   StringRef Stage, const Limits &L,
                                   StringRef Input = "/dev/null") {
  return Runner.spawn({"/bin/sh", "-c", withBinary(Script, Stage)}, L, Input);
}

static Expected<Finished> runPinned(Supervisor &Runner, const Workload &W,
                                    StringRef Stage, const Limits &L) {
  cpu_set_t Before, Wanted;
  sched_getaffinity(0, sizeof(Before), &Before);
  auto Unpin =
      make_scope_exit([&] { sched_setaffinity(0, sizeof(Before), &Before); });
  CPU_ZERO(&Wanted);
  for (unsigned Processor : W.Processors)
    CPU_SET(Processor, &Wanted);
  if (!W.Processors.empty() && sched_setaffinity(0, sizeof(Wanted), &Wanted))
    return systemError("cannot run on the processors that --pin names");
  return runShell(Runner, W.Run, Stage, L, W.Input);
}

static Error install(StringRef Binary, StringRef Path) {
  Expected<std::string> Contents = readFile(Binary);
  if (!Contents)
    return Contents.takeError();
  unlink(Path.str().c_str());
  return writeScratchFile(Path, *Contents, /*Executable=*/true);
}

std::string poset::searchLibrariesIn(StringRef Directory) {
  return "export LD_LIBRARY_PATH=" + shellQuote(Directory) +
         "\"${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"\n";
}

Expected<Observation> poset::observe(Supervisor &Runner, const Workload &Given,
                                     StringRef Binary,
                                     const poset::Stage &Where,
                                     const Limits &L) {
  Workload W = Given;
  StringRef Stage = Where.Path, Directory = sys::path::parent_path(Stage);
  CheckedFiles Files;
  if (Error E = Files.claim(W.CheckFiles))
    return E;
  if (Error E = install(Binary, Stage))
    return E;
  std::vector<std::string> Libraries =
      listDirectory(companionDirectory(Binary));
  for (StringRef Library : Libraries)
    if (Error E = install(
            Library, absolutePath(sys::path::filename(Library), Directory)))
      return E;
  if (Where.IsLibrary || !Libraries.empty())
    W.Run.insert(0, searchLibrariesIn(Directory));
  std::string SamplesPath = (Stage + ".samples").str();
  if (W.Sampled) {
    W.Run.insert(0, "export POSET_SAMPLES=" + shellQuote(SamplesPath) + "\n");
    if (Error E = writeScratchFile(SamplesPath, ""))
      return E;
  }
  if (!W.Prepare.empty()) {
    Expected<Finished> Prepared = runShell(Runner, W.Prepare, Stage, L);
    if (!Prepared)
      return Prepared.takeError();
    if (Prepared->How != Fault::None)
      return Observation{Prepared->How, "--prepare " + Prepared->explain()};
  }

  Expected<Finished> Run = runPinned(Runner, W, Stage, L);
  if (!Run)
    return Run.takeError();
  if (Run->How != Fault::None)
    return Observation{Run->How, "it " + Run->explain()};
  Observation Seen{Fault::None, "", Run->WallSeconds, Run->CPUSeconds};
  Seen.OutputBytes = Run->Output.size() + Run->Errors.size();
  if (W.Sampled) {
    std::string Bytes = expectedToOptional(readFile(SamplesPath)).value_or("");
    Seen.Samples.resize(Bytes.size() / sizeof(uint64_t));
    std::memcpy(Seen.Samples.data(), Bytes.data(),
                Seen.Samples.size() * sizeof(uint64_t));
  }
  if (Error E = Files.digests().moveInto(Seen.Digests))
    return E;

  if (!W.Verify.empty()) {
    std::string Saved = (Stage + ".stdout").str();
    if (Error E = writeScratchFile(Saved, Run->Output))
      return E;
    Expected<Finished> Check = runShell(Runner, W.Verify, Stage, L, Saved);
    if (!Check)
      return Check.takeError();
    if (Check->How != Fault::None)
      return Observation{Check->How == Fault::Failed ? Fault::WrongOutput
                                                     : Check->How,
                         "--verify " + Check->explain()};
  }

  // The stage differs from one training to the next, and the digest must not.
  std::string Output =
      replaceAll(Run->Output, sys::path::parent_path(Stage), "");
  if (!W.MetricPattern.empty()) {
    Regex Pattern(W.MetricPattern);
    std::optional<double> Metric = takeMetric(Output, Pattern);
    if (!Metric)
      Metric = takeMetric(Run->Errors, Pattern);
    if (!Metric || !std::isfinite(*Metric) || *Metric <= 0)
      return Observation{Fault::WrongOutput,
                         "it printed no positive number to take as the metric"};
    Seen.Metric = *Metric;
  }
  Seen.Digests.insert(Seen.Digests.begin(),
                      W.Verify.empty() ? digest(Output) : "");
  return Seen;
}
