//===- InProcessBuilder.cpp - Build in the workers, with lld --------------===//

#include "Poset/Evaluate/InProcessBuilder.h"
#include "Poset/Model/PlanCodec.h"
#include "Poset/Order/Difference.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/ChoiceCalls.h"

using namespace llvm;
using namespace poset;

BuildRequest InProcessBuilder::request(const Plan &Candidate,
                                       StringRef Directory,
                                       double Seconds) const {
  BuildRequest Request{PlanCodec(Code.Vocab).encodeAsText(Candidate),
                       Directory.str(),
                       {Seconds, MemoryLimit, /*OutputBytes=*/64 << 20}};
  Request.WithTable = WithTable && !Candidate.Choices.empty();
  Request.Parts = Parts;
  return Request;
}

void InProcessBuilder::submitWhole(const BuildRequest &Request,
                                   std::function<Error(BuildResult)> OnBuilt) {
  auto Result = std::make_shared<BuildResult>();
  auto Finish = [Result, Directory = Request.Directory,

                 OnBuilt = std::move(OnBuilt)](StringRef WhySetAside) {
    if (!WhySetAside.empty())
      *Result = {Fault::SetAside, WhySetAside.str()};

    Result->Directory = Directory;
    return OnBuilt(std::move(*Result));
  };
  Client.pool().submit(
      {askInto(Request, *Result), Finish, /*IsCandidate=*/true});
}

Error InProcessBuilder::submit(const Plan &Candidate, double Seconds,
                               std::function<Error(BuildResult)> OnBuilt) {
  Expected<std::string> Directory = Client.makeDirectory();
  if (!Directory)
    return Directory.takeError();
  BuildRequest Request = request(Candidate, *Directory, Seconds);
  // With more shares than workers, none waits long for the last.
  constexpr unsigned SharesPerWorker = 3;
  std::vector<std::vector<unsigned>> Shares;
  if (Code.isLarge() && Candidate.Builds != Extent::Sample &&
      Client.numWorkers() > 1)
    Shares = Code.splitUnits(SharesPerWorker * Client.numWorkers());
  if (Shares.size() < 2) {
    submitWhole(Request, std::move(OnBuilt));
    return Error::success();
  }

  // The shares fill the cache, and the whole then has only to link.
  struct Progress {
    size_t Outstanding;
    std::optional<BuildResult> Failure;
  };
  auto State =
      std::make_shared<Progress>(Progress{Shares.size(), std::nullopt});
  auto OnShare = [this, State, Request, OnBuilt](BuildResult Share) -> Error {
    if (!Share.succeeded() &&
        (!State->Failure || Share.Status == Fault::Cancelled))
      State->Failure = std::move(Share);
    if (--State->Outstanding)
      return Error::success();
    if (State->Failure)
      return OnBuilt(std::move(*State->Failure));
    submitWhole(Request, OnBuilt);
    return Error::success();
  };
  for (std::vector<unsigned> &Units : Shares) {
    Request.Units = std::move(Units);
    submitWhole(Request, OnShare);
  }
  return Error::success();
}

Error InProcessBuilder::prepareToPatch() {
  Plan Plain = Code.reference();
  Plain.Builds = Extent::Parts;
  if (auto Once = settingOf(Mechanism::LinkPasses, "instead", Code.Vocab);
      Once && Code.Captured.usesLTO())
    setAtom(*Once, true, Plain.Compile.Module);
  Expected<std::string> Directory = Client.makeDirectory();
  if (!Directory)
    return Directory.takeError();
  BuildRequest Request = request(Plain, *Directory, /*Seconds=*/0);
  Request.Parts = {/*Estimates=*/true, /*Runs=*/true};
  submitWhole(Request, [](const BuildResult &) { return Error::success(); });
  return Error::success();
}

Expected<BuildResult> InProcessBuilder::adopt(const BuildResult &External) {
  Expected<std::string> Directory = Client.makeDirectory();
  if (!Directory)
    return Directory.takeError();
  for (const Unit &U : Code.Captured.Units)
    if (Error E = copyFile(within(External.Directory, U.Object),
                           within(*Directory, U.Object)))
      return E;
  Expected<BuildResult> Result =
      Client.pool().fetch(InspectRequest{*Directory, {}, /*Links=*/true});
  if (Result)
    Result->Directory = *Directory;
  return Result;
}

Error InProcessBuilder::build(ArrayRef<Plan> Plans, double Seconds,
                              Callback OnBuilt) {
  for (size_t I = 0; I != Plans.size(); ++I)
    if (Error E = submit(Plans[I], Seconds, [OnBuilt, I](BuildResult Built) {
          return OnBuilt(I, std::move(Built));
        }))
      return E;
  return Client.pool().wait();
}

Expected<HotFunctions> InProcessBuilder::profile(StringRef Directory,
                                                 const Harness &Runs) {
  auto Samples = Client.takeSamples(Runs.workloads(), binaryPath(Directory),
                                    Runs.baselineLimits());
  return Samples ? findHotFunctions(Directory, *Samples) : Samples.takeError();
}

Expected<BuildResult> ChoiceTableBuilder::fillIn(BuildResult Table,
                                                 const Plan &Candidate) {
  std::string From = Table.Directory;
  if (Error E = Client.makeDirectory().moveInto(Table.Directory))
    return E;
  if (!Table.succeeded())
    return Table;
  std::vector<Setting> Settings;
  for (const Choice &C : Code.Choices)
    if (const json::Value *Value = Candidate.Choices.get(C.Name))
      Settings.push_back(cantFail(decode(C, *Value)));
  for (const Link &L : Code.Captured.Links) {
    Expected<std::string> Binary = readFile(within(From, L.Output));
    if (!Binary)
      return Binary.takeError();
    patchChoices(*Binary, Settings);
    std::string Path = within(Table.Directory, L.Output);
    if (Error E = makeParent(Path))
      return E;
    if (Error E = writeScratchFile(Path, *Binary))
      return E;
  }
  return Table;
}

Error ChoiceTableBuilder::build(ArrayRef<Plan> Plans, double Seconds,
                                Callback OnBuilt) {
  constexpr size_t MaxKept = 64;
  for (; Cache.size() > MaxKept; Cache.pop_front())
    discardDirectory(Cache.front().second.Directory);

  std::vector<const BuildResult *> Tables;
  for (const Plan &P : Plans) {
    auto It = find_if(Cache, [&](const auto &Entry) {
      return Entry.first == P.Compile.Module;
    });
    if (It == Cache.end()) {
      It = Cache.insert(It, {P.Compile.Module, {}});
      if (Error E = submit(P, Seconds, [It](BuildResult Built) {
            It->second = std::move(Built);
            return Error::success();
          }))
        return E;
    }
    Cache.splice(Cache.end(), Cache, It);
    Tables.push_back(&It->second);
  }
  if (Error E = Client.pool().wait())
    return E;
  for (size_t I = 0; I != Plans.size(); ++I) {
    Expected<BuildResult> Filled = fillIn(*Tables[I], Plans[I]);
    if (Error E = Filled ? OnBuilt(I, std::move(*Filled)) : Filled.takeError())
      return E;
  }
  return Error::success();
}
