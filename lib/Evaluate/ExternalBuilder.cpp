//===- ExternalBuilder.cpp - Build as the user does -----------------------===//

#include "Poset/Evaluate/ExternalBuilder.h"
#include "Poset/Build/Binary.h"
#include "Poset/Build/DescribeImages.h"
#include "Poset/Build/Linker.h"
#include "Poset/Capture/Gcc.h"
#include "Poset/Capture/Regions.h"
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
  return jobFor(Configuration{std::move(M), Path});
}

Error ExternalBuilder::execute(ArrayRef<Command> Lines,
                               ArrayRef<BuildResult *> Owners) {
  Expected<std::vector<Execution>> Ends = Client.execute(Lines);
  if (!Ends)
    return Ends.takeError();
  for (auto [End, Owner] : zip(*Ends, Owners)) {
    Owner->Seconds += End.Seconds;
    Owner->Messages += End.Messages;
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
        !Code.borrowsBuild() || !P.keepsObjects()) {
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
    Found->Messages = std::move(Result.Messages);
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
  if (!Flags.empty())
    Flags.insert(Flags.end(),
                 {"-Xclang", "-mllvm", "-Xclang", "-poset-strict"});
  return Flags;
}

namespace {
/// Describes each build's images, and compares them with the baseline's.
class ImageBuilder : public ExternalBuilder {
public:
  ImageBuilder(BuildClient &Client, const TunableProgram &Code,
               StringRef Compiler, unsigned FrameLimit)
      : ExternalBuilder(Client, Code, Compiler), FrameLimit(FrameLimit) {}

  Expected<Images> describe(const BuildResult &Built) const override {
    return describeImages(Code.Captured, Code.Source, Built.Directory,
                          describedDirectory(Built.Directory));
  }

protected:
  /// Finds the code and sizes of the build in \p Directory.
  virtual Expected<BuildResult> measure(StringRef Directory,
                                        const Job &Done) const = 0;

private:
  Expected<BuildResult> inspect(StringRef Directory,
                                const Job &Done) const override;
  /// Runs the user's linker on the objects in \p Directory once more.
  Expected<Execution> linkAgain(const Link &L, StringRef Directory,
                                StringRef Output, const Job &Done) const;
  Error findOverflows(StringRef Directory, const Job &Done,
                      BuildResult &Result) const;

  /// Under LTO the linker is lld, and measuring the build has run it already.
  std::string describedDirectory(StringRef Directory) const {
    return Code.Captured.usesLTO() ? relinkedDirectory(Directory)
                                   : (Directory + "/described").str();
  }

  unsigned FrameLimit;
};

class ClangBuilder : public ImageBuilder {
public:
  ClangBuilder(BuildClient &Client, const TunableProgram &Code,
               StringRef Plugin, unsigned FrameLimit)
      : ImageBuilder(Client, Code, "clang", FrameLimit), Plugin(Plugin) {}

  Expected<Job> jobFor(const Configuration &Applied) const override {
    StringRef Path = Applied.Path;
    std::string Digest;
    Expected<ResolvedPlan> R =
        readResolvedPlan(Path, /*Minimize=*/false, &Digest);
    if (!R)
      return R.takeError();
    if (Error E = R->allowTries(Applied.Tries))
      return createFileError(Path, std::move(E));
    std::string Name =
        Path.starts_with(BuiltinPrefix) ? Path.str() : absolutePath(Path);
    return Job{strictFlags(Code, Plugin, Name, Digest, *R), R->LinkOptions};
  }

private:
  Expected<BuildResult> measure(StringRef Directory,
                                const Job &Done) const override {
    return Client.pool().fetch(
        InspectRequest{Directory.str(), Done.LinkOptions});
  }

  std::string Plugin;
};

class OtherCompilersBuilder : public ImageBuilder {
public:
  OtherCompilersBuilder(BuildClient &Client, const TunableProgram &Code,
                        unsigned FrameLimit)
      : ImageBuilder(Client, Code, Code.Commands.Trained.Compiler, FrameLimit) {
  }

  Expected<Job> jobFor(const Configuration &) const override { return Job(); }

private:
  Expected<BuildResult> measure(StringRef Directory,
                                const Job &) const override {
    BuildResult Result;
    if (Error E =
            measureImages(Code.Captured, Directory).moveInto(Result.Built))
      return E;
    Result.Built.FunctionSizes.resize(Code.Functions.size());
    return Result;
  }
};

class GccBuilder : public ExternalBuilder {
public:
  GccBuilder(BuildClient &Client, const TunableProgram &Code)
      : ExternalBuilder(Client, Code, "gcc") {}

  Expected<Job> jobFor(const Configuration &Applied) const override {
    const Model &M = Applied.Tuning;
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

Expected<Execution> ImageBuilder::linkAgain(const Link &L, StringRef Directory,
                                            StringRef Output,
                                            const Job &Done) const {
  if (Error E = L.makeStage(Directory, Output))
    return E;
  auto Ends = Client.execute(linkCommand(L, Output, Done.Flags));
  // Its link to its own root would trap whatever lists the build's files.
  discardDirectory(L.stage(Output));
  if (!Ends)
    return Ends.takeError();
  return std::move(Ends->front());
}

/// Only the linker knows which region a section is in once they run together.
Error ImageBuilder::findOverflows(StringRef Directory, const Job &Done,
                                  BuildResult &Result) const {
  Expected<Execution> End = linkAgain(*Code.StrictLink, Directory,
                                      (Directory + "/strict").str(), Done);
  if (!End)
    return End.takeError();
  Result.Built.Overflowed = readOverflows(End->Messages);
  if (End->Status != Fault::None && Result.Built.Overflowed.empty())
    Result = {End->Status, "the linker " + End->Messages};
  return Error::success();
}

Expected<BuildResult> ImageBuilder::inspect(StringRef Directory,
                                            const Job &Done) const {
  Expected<BuildResult> Result = measure(Directory, Done);
  if (Result && Result->succeeded() && Code.StrictLink)
    if (Error E = findOverflows(Directory, Done, *Result))
      return E;
  if (!Result || !Result->succeeded())
    return Result;

  for (Link L : Code.Captured.Links) {
    if (Code.Captured.usesLTO() || L.isForWasm())
      break;
    L.keepRelocations();
    Expected<Execution> End =
        linkAgain(L, Directory, describedDirectory(Directory), Done);
    if (!End)
      return End.takeError();
    if (End->Status != Fault::None)
      return BuildResult{End->Status, "the linker " + End->Messages};
  }
  Result->Directory = Directory;
  Expected<Images> Described = describe(*Result);
  if (!Described)
    return Described.takeError();
  noteImages(*Described, Baseline, Code.Source, FrameLimit, Result->Built);
  for (const Harm &Own : Result->Built.Harms)
    if (!Own.IsOfStack && Result->succeeded()) {
      Result->Status = Fault::Failed;
      Result->Detail = Own.What;
    }
  return Result;
}

std::unique_ptr<ExternalBuilder>
poset::createClangBuilder(BuildClient &Client, const TunableProgram &Code,
                          StringRef Plugin, unsigned FrameLimit) {
  return std::make_unique<ClangBuilder>(Client, Code, Plugin, FrameLimit);
}

std::unique_ptr<ExternalBuilder> poset::createOtherCompilersBuilder(
    BuildClient &Client, const TunableProgram &Code, unsigned FrameLimit) {
  return std::make_unique<OtherCompilersBuilder>(Client, Code, FrameLimit);
}

std::unique_ptr<ExternalBuilder>
poset::createGccBuilder(BuildClient &Client, const TunableProgram &Code) {
  return std::make_unique<GccBuilder>(Client, Code);
}
