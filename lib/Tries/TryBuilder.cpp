//===- TryBuilder.cpp - Build candidates in the compiler ------------------===//

#include "TryBuilder.h"
#include "Poset/Measure/PartMeter.h"
#include "Poset/Pipeline/Catalogue.h"
#include "Poset/Pipeline/Holds.h"
#include "Poset/Pipeline/Optimize.h"
#include "Poset/Support/Files.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/IR/Verifier.h"

#define GET_COMPAT_BACKEND
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

template <typename T> static T decodeField(StringRef Text) {
  return cantFail(decodeAs<T>(json::parse(Text), "reply"));
}

void TryBuilder::shareStockInlining(ResolvedPlan &R) const {
  if (StockInlining)
    R.Recall = [Answer = *StockInlining](
                   StringRef, function_ref<std::string()>) { return Answer; };
}

Expected<Reply>
TryBuilder::rehearse(ResolvedPlan R,
                     function_ref<Expected<Reply>(Diagnostics &)> Finish) {
  enum Field : uint8_t { Bitcode, Parts, Inlining, NumFields };
  Phase EarlyPart = earlyPartOf(R).Orderings;
  auto Work = [&]() -> Expected<Reply> {
    Diagnostics Reported;
    collectDiagnostics(Stage.M.getContext(), Reported);
    if (StripDebugInfo(Stage.M))
      Stage.AM.invalidate(Stage.M, PreservedAnalyses::none());
    Reply Fields(NumFields);
    R.Recall = [&](StringRef, function_ref<std::string()> Answer) {
      return Fields[Inlining] = Answer();
    };
    shareStockInlining(R);
    R.AtMidpoint = [&, IsStock = R.isStock()](Module &M) {
      Fields[Bitcode] = bitcodeOf(M);
      Fields[Parts] = toText(Table.listParts(M));
      if (IsStock)
        clearHolds(M);
    };
    if (Error E = Stage.Run(std::move(R)))
      return E;
    Expected<Reply> More = Finish ? Finish(Reported) : Reply();
    if (!More)
      return More;
    append_range(Fields, *More);
    return Fields;
  };
  Expected<Reply> Fields = runInFork(Work, MaxSeconds);
  if (!Fields)
    return Fields;
  LastEarlyPart = std::move(EarlyPart);
  Last = {std::move((*Fields)[Bitcode]),
          decodeField<std::vector<Part>>((*Fields)[Parts])};
  if (!(*Fields)[Inlining].empty())
    StockInlining = (*Fields)[Inlining];
  Fields->erase(Fields->begin(), Fields->begin() + NumFields);
  return Fields;
}

Expected<std::string> TryBuilder::emit(Module &M,
                                       const Diagnostics &Reported) const {
  TargetMachine &TM = *Stage.TM;
  TM.Options.StackUsageOutput.clear();
  if (!HostEmitsCode) {
    M.getContext().setOptPassGate(getGlobalPassGate());
    TM.setOptLevel(compat::CodeGenOptLevel::Default);
  }
  Expected<std::string> Object =
      emitObject(M, TM, TargetLibraryInfoImpl(TM.getTargetTriple()));
  if (Object && !Reported.Errors.empty())
    return createStringError(StringRef(Reported.Errors).split('\n').first);
  return Object;
}

Expected<WholeObject> TryBuilder::buildWhole(ResolvedPlan R) {
  double Began = secondsInForks();
  Expected<Reply> Fields =
      rehearse(std::move(R), [&](Diagnostics &Reported) -> Expected<Reply> {
        if (verifyModule(Stage.M))
          return createStringError("the IR is not valid");
        Expected<std::string> Object = emit(Stage.M, Reported);
        if (!Object)
          return Object.takeError();
        return Reply{std::move(*Object),
                     toText(Reported.NumWarnings + Reported.Frames.size())};
      });
  if (!Fields)
    return Fields.takeError();
  // Only a pass that never ends meets this limit, so the clock decides nothing.
  if (!MaxSeconds)
    MaxSeconds = unsigned(60 + 100 * (1 + secondsInForks() - Began));

  MemoryBufferRef Object(Fields->front(), "");
  WholeObject Built{{}, {}, decodeField<unsigned>(Fields->back())};
  if (Error E = joinErrors(summarize(Object).moveInto(Built.Summary),
                           describeObjects(Object, Stage.TM->getTargetTriple(),
                                           isBareMetal(Stage.M))
                               .moveInto(Built.Described)))
    return E;
  markStartUp(Source, Built.Described);
  return Built;
}

Expected<Reply> TryBuilder::measureLateHalf(ResolvedPlan R) const {
  LLVMContext Context;
  Diagnostics Reported;
  collectDiagnostics(Context, Reported);
  Context.setDiscardValueNames(Stage.M.getContext().shouldDiscardValueNames());
  auto M = parseBitcodeFile({Last.Bitcode, ""}, Context);
  if (!M)
    return M.takeError();

  const HostOptions &Host = Stage.Host;
  OptimizerSetup Setup{TargetLibraryInfoImpl(Stage.TM->getTargetTriple())};
  Setup.Tuning.LoopUnrolling = Setup.Tuning.LoopInterleaving = Host.Unroll;
  Setup.Tuning.LoopVectorization = Host.Vectorize;
  Setup.Tuning.SLPVectorization = Host.SLP;
  Setup.TM = Stage.TM;
  Setup.Phase = Host.Phase;
  // A function's code must not depend on where its neighbours are.
  Stage.TM->Options.FunctionSections = true;
  R.Runs = Half::Late;
  R.Chosen = nullptr;
  if (Host.isLink() &&
      valueOf(Mechanism::LinkPasses, R.Vocab, R.Orderings.Module) == "stock")
    R.Orderings.clearSlots();
  if (Error E = optimizeModule(**M, std::make_shared<ResolvedPlan>(R), Setup))
    return E;

  PartMeter Meter(Last.Parts, KnownForms);
  Meter.prepare(**M, R);
  Expected<std::string> Object = emit(**M, Reported);
  Expected<MeasuredParts> Measured =
      Object ? Meter.read(*Object, Reported.Frames, /*IsLinked=*/true)
             : Object.takeError();
  if (!Measured)
    return Measured.takeError();
  return Reply{toText(*Measured)};
}

Expected<std::vector<Part>> TryBuilder::buildParts(ResolvedPlan R) {
  if (ResolvedPlan Early = earlyPartOf(R); LastEarlyPart != Early.Orderings) {
    Early.Runs = Half::Early;
    if (Error E = rehearse(std::move(Early), nullptr).takeError())
      return E;
  }
  Expected<Reply> Fields =
      runInFork([&] { return measureLateHalf(std::move(R)); }, MaxSeconds);
  if (!Fields)
    return Fields.takeError();
  auto Measured = decodeField<MeasuredParts>(Fields->front());
  append_range(KnownForms, Measured.Forms);
  return std::move(Measured.Parts);
}
