//===- ProjectTests.cpp - Run the project's own tests ---------------------===//

#include "ProjectTests.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

Expected<Configuration> ProjectTests::save(Model Tuning,
                                           const SwitchSet &Switches,
                                           Toolchain &Tools) const {
  Expected<std::string> Directory = Tools.client().makeDirectory();
  if (!Directory)
    return Directory.takeError();
  Configuration Saved{std::move(Tuning), *Directory + "/model.poset"};
  Saved.Tuning.Switches = Switches.Names;
  if (Saved.Tuning.Provenance.empty())
    Saved.Tuning.Provenance =
        provenance(Options, Tools.program(), /*Trials=*/0);
  ConfigurationFiles Files;
  if (Switches.hasProfile()) {
    if (Error E = readFile(Switches.Profile).moveInto(Files.Profile))
      return E;
    Saved.Tuning.ProfileDigest = digest(Files.Profile);
  }
  Files.ModelText = modelText(Saved.Tuning);
  if (Error E = Files.write(Saved.Path))
    return E;
  return Saved;
}

/// The user's own 'apply' is what is tested, so this runs that very command.
Expected<Execution> ProjectTests::apply(const Configuration &Applied,
                                        bool WithTests, Toolchain &Tools) {
  const SourceOptions &Source = Options.Source;
  Command Line{Options.Setup.Worker,
               "apply",
               Applied.Path,
               "--build=" + Source.BuildScript,
               "--clang=" + Options.Setup.Clang,
               "--tries=" + utostr(Applied.Tries)};
  if (WithTests)
    Line.push_back("--test=" + withBinary(Options.Work.Test,
                                          absolutePath(Source.BuiltBinary)));
  Line.emplace_back("--");
  append_range(Line, Source.Flags);
  // Most test runners report on their standard output. Wrong code may hang.
  auto Ends = Tools.client().execute(
      Command{"/bin/sh", "-c",
              formatv("exec timeout --verbose {0:f0} {1} >&2",
                      WithTests ? LimitSeconds : 0, shellLine(Line))});
  if (!Ends)
    return Ends.takeError();
  return std::move(Ends->front());
}

static std::string outcomeKey(const BuildResult &Built,
                              ArrayRef<std::string> Switches) {
  return Built.Built.CodeHash + join(Switches, " ");
}

Expected<std::string> ProjectTests::run(const Configuration &Applied,
                                        const BuildResult &Built,
                                        Toolchain &Tools) {
  if (!areGiven())
    return "";
  auto [Known, IsNew] =
      Outcomes.try_emplace(outcomeKey(Built, Applied.Tuning.Switches));
  if (!IsNew)
    return Known->second;

  Time.begin("running the tests");
  Execution End;
  if (Options.Source.BuildScript.empty()) {
    Limits L = Options.Measuring.baselineLimits();
    L.Seconds = LimitSeconds;
    Expected<Observation> Seen = Tools.client().runner().run(
        {"exec >&2\n" + Options.Work.Test}, Built.binary(), L);
    if (!Seen)
      return Seen.takeError();
    End = {Seen->Status, StringRef(Seen->Detail).substr(strlen("it ")).str()};
  } else {
    TreeIsTuned = true;
    if (Error E = apply(Applied, /*WithTests=*/true, Tools).moveInto(End))
      return E;
  }
  if (End.Status != Fault::None)
    Known->second = "--test " + End.Messages;
  return Known->second;
}

Expected<std::string> ProjectTests::run(Model Tuning, const SwitchSet &Switches,
                                        const BuildResult &Built,
                                        Toolchain &Tools) {
  if (!areGiven())
    return "";
  if (auto Known = Outcomes.find(outcomeKey(Built, Switches.Names));
      Known != Outcomes.end())
    return Known->second;
  Expected<Configuration> Saved = save(std::move(Tuning), Switches, Tools);
  return Saved ? run(*Saved, Built, Tools) : Saved.takeError();
}

Error ProjectTests::checkBaseline(const BuildResult &Own, Toolchain &Tools) {
  if (!areGiven())
    return Error::success();
  const TunableProgram &Code = Tools.program();
  Stock = Code.modelWith(Code.reference());
  // The level of those files may be a switch's.
  Stock.OtherLevels = {"O2", "O3", "Os", "Oz"};
  double Began = Time.elapsed();
  Expected<std::string> Why = run(Stock, {}, Own, Tools);
  if (!Why)
    return Why.takeError();
  TreeIsTuned = false;
  if (!Why->empty())
    return createStringError("even without tuning, " + *Why);
  Seconds = Time.elapsed() - Began;
  LimitSeconds = Options.Measuring.RunTimeout + 20 + 10 * Seconds;
  return Error::success();
}

Error ProjectTests::restoreTree(Toolchain &Tools) {
  if (!std::exchange(TreeIsTuned, false))
    return Error::success();
  Time.begin("building your tree again");
  // Its own compiler may find nothing out of date in a binary that is clang's.
  if (!Stock.otherCompiler().empty())
    if (std::error_code EC =
            sys::fs::remove(followLinks(Options.Source.BuiltBinary)))
      return createFileError(Options.Source.BuiltBinary, EC);
  Expected<Configuration> Plain = save(Stock, {}, Tools);
  Expected<Execution> End =
      Plain ? apply(*Plain, /*WithTests=*/false, Tools) : Plain.takeError();
  if (!End || End->Status == Fault::None)
    return End.takeError();
  return createStringError("your tree may still have a tuned build, since "
                           "--build " +
                           End->Messages);
}
