//===- ExternalBuilder.cpp - Build as the user does -----------------------===//

#include "Poset/Evaluate/ExternalBuilder.h"
#include "Poset/Build/Binary.h"
#include "Poset/Capture/Gcc.h"
#include "Poset/Model/Builtin.h"
#include "Poset/Pipeline/ResolvedPlan.h"

using namespace llvm;
using namespace poset;

Expected<ExternalBuilder::Job>
ExternalBuilder::jobFor(const Plan &Candidate) const {
  Expected<std::string> Directory = Client.makeDirectory();
  if (!Directory)
    return Directory.takeError();
  std::string Path = *Directory + "/model.poset";
  Model M = Code.modelWith(Candidate);
  if (Error E = writeScratchFile(Path, modelText(M)))
    return E;
  return jobFor(M, Path);
}

Error ExternalBuilder::execute(ArrayRef<Command> Lines,
                               ArrayRef<BuildResult *> Owners) {
  Expected<std::vector<Execution>> Ends = Client.execute(Lines);
  if (!Ends)
    return Ends.takeError();
  for (auto [End, Owner] : zip(*Ends, Owners)) {
    Owner->Seconds += End.Seconds;
    if (Owner->succeeded() && End.Status != Fault::None) {
      Owner->Status = End.Status;
      Owner->Detail = Compiler.str() + " " + End.Messages;
    }
  }
  return Error::success();
}

Error ExternalBuilder::prepare(Job::Step Step, const Job &Own,
                               BuildResult &Result,
                               std::vector<Command> &Lines) {
  std::string &Directory = Result.Directory;
  const Project &P = Code.Commands;
  if (Step == Job::Compile) {
    if (Error E = Client.makeDirectory().moveInto(Directory))
      return E;
    if (!Own.Flags.empty() || Own.Last == Job::Compile ||
        !Code.borrowsBuild() || P.Links.empty()) {
      append_range(Lines, compileCommands(P, Directory, Own.Flags));
      return makeBuildDirectories(P, Directory);
    }
    // The baseline has been compiled already.
    for (const Compilation &C : P.Compilations) {
      if (Error E = copyFile(within(Code.Kept, C.Object),
                             within(Directory, C.Object)))
        return E;
      Result.Seconds += C.Seconds;
    }
    return Error::success();
  }

  auto LinkNow = [&](const Link &L) -> Error {
    if (Error E = L.makeStage(Directory, Directory))
      return E;
    return execute(linkCommand(L, Directory, Own.Flags), &Result);
  };
  if (Error E = makeIntermediates(P.Intermediates, Directory, LinkNow))
    return E;
  for (const Link &L : Code.Captured.Links) {
    if (Error E = L.makeStage(Directory, Directory))
      return E;
    Lines.push_back(linkCommand(L, Directory, Own.Flags));
  }
  return Error::success();
}

Expected<std::vector<BuildResult>> ExternalBuilder::run(ArrayRef<Job> Jobs) {
  std::vector<BuildResult> Results(Jobs.size());
  for (Job::Step Step : {Job::Compile, Job::Link}) {
    std::vector<Command> Lines;
    std::vector<BuildResult *> Owners;
    for (auto [Own, Result] : zip(Jobs, Results)) {
      if (Step <= Own.Last && Result.succeeded())
        if (Error E = prepare(Step, Own, Result, Lines))
          return E;
      Owners.resize(Lines.size(), &Result);
    }
    if (Error E = execute(Lines, Owners))
      return E;
  }

  for (auto [Own, Result] : zip(Jobs, Results)) {
    if (Own.Last != Job::Inspect || !Result.succeeded())
      continue;
    Expected<BuildResult> Found = inspect(Result.Directory, Own);
    if (!Found)
      return Found.takeError();
    Found->Seconds = Result.Seconds;
    Found->Directory = Result.Directory;
    Result = std::move(*Found);
  }
  return Results;
}

Error ExternalBuilder::build(ArrayRef<Plan> Plans, double, Callback OnBuilt) {
  std::vector<Job> Jobs(Plans.size());
  for (auto [P, Own] : zip(Plans, Jobs))
    if (Error E = jobFor(P).moveInto(Own))
      return E;
  Expected<std::vector<BuildResult>> Results = run(Jobs);
  for (size_t I = 0; Results && I != Plans.size(); ++I)
    if (Error E = OnBuilt(I, std::move((*Results)[I])))
      return E;
  return Results.takeError();
}

Command poset::strictFlags(const TunableProgram &Code, StringRef Plugin,
                           StringRef Path, StringRef Digest, ResolvedPlan R) {
  R.OnlySources = Code.borrowsBuild();
  Command Flags = pluginFlags(Plugin, Path, Digest, R);
  Flags.insert(Flags.end(), {"-Xclang", "-mllvm", "-Xclang", "-poset-strict"});
  return Flags;
}

namespace {
class ClangBuilder : public ExternalBuilder {
public:
  ClangBuilder(BuildClient &Client, const TunableProgram &Code,
               StringRef Plugin)
      : ExternalBuilder(Client, Code, "clang"), Plugin(Plugin) {}

  Expected<Job> jobFor(const Model &, StringRef Path) const override {
    std::string Digest;
    Expected<ResolvedPlan> R =
        readResolvedPlan(Path, /*Minimize=*/false, &Digest);
    if (!R)
      return R.takeError();
    std::string Name =
        Path.starts_with(BuiltinPrefix) ? Path.str() : absolutePath(Path);
    return Job{strictFlags(Code, Plugin, Name, Digest, *R), R->LinkOptions};
  }

  Expected<BuildResult> inspect(StringRef Directory,
                                const Job &Done) const override {
    Expected<BuildResult> Result =
        Client.pool().fetch(InspectRequest{Directory.str(), Done.LinkOptions});
    if (!Result || !Result->succeeded() || Baseline.empty())
      return Result;
    if (Error E = findBrokenPromise(Code.Captured, Baseline, Directory)
                      .moveInto(Result->Detail))
      return E;
    Result->Status = Result->Detail.empty() ? Fault::None : Fault::Failed;
    return Result;
  }

private:
  std::string Plugin;
};

class GccBuilder : public ExternalBuilder {
public:
  GccBuilder(BuildClient &Client, const TunableProgram &Code)
      : ExternalBuilder(Client, Code, "gcc") {}

  Expected<Job> jobFor(const Model &M, StringRef) const override {
    return Job{gccFlags(M.Vocab, M.Verified->Compile.Module.Slots)};
  }

  Expected<BuildResult> inspect(StringRef Directory,
                                const Job &) const override {
    BuildResult Result;
    if (Error E =
            describeObjects(Code.Commands, Directory).moveInto(Result.Built))
      return E;
    return Result;
  }
};
} // namespace

std::unique_ptr<ExternalBuilder>
poset::createClangBuilder(BuildClient &Client, const TunableProgram &Code,
                          StringRef Plugin) {
  return std::make_unique<ClangBuilder>(Client, Code, Plugin);
}

std::unique_ptr<ExternalBuilder>
poset::createGccBuilder(BuildClient &Client, const TunableProgram &Code) {
  return std::make_unique<GccBuilder>(Client, Code);
}
