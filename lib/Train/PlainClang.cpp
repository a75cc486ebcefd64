//===- PlainClang.cpp - What a team can have without the plugin -----------===//

#include "Poset/Pipeline/CallSites.h"
#include "Poset/Pipeline/PlainForms.h"
#include "UsersBuild.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"
#include <set>

using namespace llvm;
using namespace poset;

Error poset::measurePortable(Model &Trained, Toolchain &Tools, Verifier &Judge,
                             Budget &Time) {
  Verdict &V = *Trained.Outcome;
  const TunableProgram &Code = Tools.program();
  Command Options = portableOptions(Trained);
  if (Options.empty() || Code.isLarge() || Time.interrupted() ||
      Time.secondsLeft() < Time.costs().Portable)
    return Error::success();

  Time.begin("measuring the portable flags");
  bool UsesLTO = Code.Captured.usesLTO();
  auto Builds = Tools.external().run(ExternalBuilder::Job{
      optionFlags(Options, UsesLTO), UsesLTO ? Options : Command()});
  if (!Builds)
    return Builds.takeError();
  Expected<std::string> Objection = Judge.vet(Builds->front());
  if (!Objection || !Objection->empty())
    return Objection.takeError();
  Expected<double> Cost = Judge.estimate(
      Builds->front(), std::min(Time.secondsToRace(), Time.secondsLeft()));
  if (!Cost)
    return Cost.takeError();
  double WithoutOptions = V.Maximize ? 1 / V.PortableRatio : V.PortableRatio;
  V.HasPortableOptions = *Cost < WithoutOptions * (1 - Judge.minGain());
  if (V.HasPortableOptions)
    V.PortableRatio = V.Maximize ? 1 / *Cost : *Cost;
  return Error::success();
}

/// Clang and lld put a remark's place before or after the word "remark".
static std::vector<SourceHint> readHints(StringRef Messages) {
  static const Regex Colour("\033\\[[0-9;]*m"),
      Remark("^(remark: )?(.*):([0-9]+):[0-9]+: (remark: )?'(.*)'" +
             SameAs.str() + "'(.*)'");
  std::set<SourceHint> Hints;
  for (StringRef Printed : split(Messages, '\n')) {
    if (!Printed.contains(SameAs))
      continue;
    std::string Line = Printed.str();
    while (Colour.match(Line))
      Line = Colour.sub("", Line);
    SmallVector<StringRef> Groups;
    if (unsigned Number = 0;
        Remark.match(Line, &Groups) && to_integer(Groups[3], Number) && Number)
      Hints.insert(
          {stemOf(Groups[5]).str(), Groups[2].str(), Number, Groups[6].str()});
  }
  return {Hints.begin(), Hints.end()};
}

Expected<std::vector<SourceHint>>
poset::findSourceHints(const Model &Trained, const TrainOptions &Options,
                       Toolchain &Tools, Budget &Time) {
  // Asking for remarks also has clang note where each instruction is from.
  std::string Remarks = "-Rpass=" + std::string(RemarkPass);
  // A recorded build is repeated from its IR, which must have those places.
  SwitchedBuild Located;
  bool RecordsAgain = !Options.Source.BuildScript.empty() &&
                      !Tools.program().Captured.hasFlag("-debug-info-kind=");
  if (RecordsAgain) {
    SwitchSet Switches = Options.Source.Switches;
    Switches.Instruments = {Remarks};
    if (Error E = Located.make(Options, Switches, &Trained, Time))
      return E;
  }
  Toolchain &Maker = RecordsAgain ? Located.tools() : Tools;

  Expected<std::string> Directory = Maker.client().makeDirectory();
  if (!Directory)
    return Directory.takeError();
  Configuration Applied{Trained, *Directory + "/model.poset"};
  if (Error E = writeScratchFile(Applied.Path, modelText(Trained)))
    return E;
  Expected<ExternalBuilder::Job> Job = Maker.external().jobFor(Applied);
  if (!Job)
    return Job.takeError();
  Job->Flags.push_back(Remarks);
  Job->Last = ExternalBuilder::Job::Compile;
  if (Maker.program().Captured.usesLTO()) {
    Job->Flags.push_back("-Wl,--plugin-opt=-pass-remarks=" +
                         std::string(RemarkPass));
    Job->Last = ExternalBuilder::Job::Link;
  }
  auto Builds = Maker.external().run(*Job);
  if (!Builds)
    return Builds.takeError();
  return readHints(Builds->front().Messages);
}
