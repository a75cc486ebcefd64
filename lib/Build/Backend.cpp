//===- Backend.cpp - Clang's back end, from its -cc1 flags ----------------===//
//
// Most flags reach the back end as attributes in the IR. The ones here do not.
// The trainer compares its baseline with clang's, so one that is missing gets
// noticed.
//
//===----------------------------------------------------------------------===//

#include "Backend.h"
#include "Poset/Build/Compiler.h"
#include "Poset/Measure/Emit.h"
#include "llvm/ProfileData/InstrProfReader.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/StringSaver.h"

#define GET_COMPAT_BACKEND
#define GET_COMPAT_PASSES
#include "Poset/Compat.h"

using namespace llvm;
using namespace poset;

namespace {
class FrontendFlags {
public:
  explicit FrontendFlags(const Command &Words) : Words(Words) {}

  bool has(StringRef Flag) const { return is_contained(Words, Flag); }

  /// The values of \p Flag: joined to it if it ends in '=', else the next word.
  SmallVector<StringRef> all(StringRef Flag) const {
    SmallVector<StringRef> Values;
    for (size_t I = 0; I != Words.size(); ++I) {
      StringRef Word = Words[I];
      if (Flag.ends_with("=") && Word.consume_front(Flag))
        Values.push_back(Word);
      else if (Word == Flag && I + 1 != Words.size())
        Values.emplace_back(Words[++I]);
    }
    return Values;
  }

  StringRef last(StringRef Flag) const {
    SmallVector<StringRef> Values = all(Flag);
    return Values.empty() ? "" : Values.back();
  }

private:
  const Command &Words;
};
} // namespace

static TargetOptions targetOptions(const FrontendFlags &Flags) {
  TargetOptions Options;
  Options.AllowFPOpFusion = Flags.last("-ffp-contract=") == "fast"
                                ? FPOpFusion::Fast
                                : FPOpFusion::Standard;
  Options.BinutilsVersion =
      TargetMachine::parseBinutilsVersion(Flags.last("-fbinutils-version="));
  Options.DataSections = Flags.has("-fdata-sections");
  if (Flags.last("-meabi") == "gnu")
    Options.EABIVersion = EABI::GNU;
  Options.EmitAddrsig = Flags.has("-faddrsig");
  Options.EmitStackSizeSection = Flags.has("-fstack-size-section");
  Options.EmulatedTLS = Flags.has("-femulated-tls");
  compat::enableTLSDESC(Options, Flags.has("-enable-tlsdesc"));
  Options.FloatABIType =
      StringSwitch<FloatABI::ABIType>(Flags.last("-mfloat-abi"))
          .Cases("soft", "softfp", FloatABI::Soft)
          .Case("hard", FloatABI::Hard)
          .Default(FloatABI::Default);
  Options.FunctionSections = Flags.has("-ffunction-sections");
  to_integer(Flags.last("-falign-loops="), Options.LoopAlignment);
  Options.NoInfsFPMath = Flags.has("-menable-no-infs");
  Options.NoNaNsFPMath = Flags.has("-menable-no-nans");
  Options.NoZerosInBSS = Flags.has("-fno-zero-initialized-in-bss");
  if (Flags.last("-mthread-model") == "single")
    Options.ThreadModel = ThreadModel::Single;
  Options.UniqueSectionNames = !Flags.has("-fno-unique-section-names");
  Options.UseInitArray = !Flags.has("-fno-use-init-array");
  Options.MCOptions.ABIName = Flags.last("-target-abi").str();
  Options.MCOptions.MCRelaxAll = Flags.has("-mrelax-all");
  compat::relaxRelocations(Options, !Flags.has("-mrelax-relocations=no"));
  for (StringRef Directory : Flags.all("-I"))
    Options.MCOptions.IASSearchPaths.push_back(Directory.str());
  return Options;
}

static Reloc::Model relocationModel(const FrontendFlags &Flags) {
  return StringSwitch<Reloc::Model>(Flags.last("-mrelocation-model"))
      .Case("static", Reloc::Static)
      .Case("dynamic-no-pic", Reloc::DynamicNoPIC)
      .Case("ropi", Reloc::ROPI)
      .Case("rwpi", Reloc::RWPI)
      .Case("ropi-rwpi", Reloc::ROPI_RWPI)
      .Default(Reloc::PIC_);
}

static std::optional<CodeModel::Model> codeModel(const FrontendFlags &Flags) {
  return StringSwitch<std::optional<CodeModel::Model>>(Flags.last("-mcmodel="))
      .Case("tiny", CodeModel::Tiny)
      .Case("small", CodeModel::Small)
      .Case("kernel", CodeModel::Kernel)
      .Case("medium", CodeModel::Medium)
      .Case("large", CodeModel::Large)
      .Default(std::nullopt);
}

/// The front end applies a profile of its own kind itself.
static bool hasCountsForIR(const std::string &Path) {
  auto File = MemoryBuffer::getFile(Path);
  auto Reader =
      File
          ? expectedToOptional(IndexedInstrProfReader::create(std::move(*File)))
          : std::nullopt;
  return Reader && (*Reader)->isIRLevelProfile();
}

static std::optional<PGOOptions> profileOf(const Unit &U) {
  FrontendFlags Flags(U.Frontend);
  auto Path = [&](StringRef Flag) {
    StringRef Given = Flags.last(Flag);
    return Given.empty() ? "" : absolutePath(Given, U.Directory);
  };
  std::string Counts = Path("-fprofile-instrument-use-path="),
              Samples = Path("-fprofile-sample-use="),
              Remapping = Path("-fprofile-remapping-file=");
  if (hasCountsForIR(Counts))
    return compat::profileOptions(Counts, Remapping, PGOOptions::IRUse);
  if (!Samples.empty())
    return compat::profileOptions(Samples, Remapping, PGOOptions::SampleUse);
  return std::nullopt;
}

static ThinOrFullLTOPhase phaseOf(const Unit &U) {
  if (U.IsMerged)
    return ThinOrFullLTOPhase::FullLTOPostLink;
  if (U.hasFlag("-flto=thin"))
    return ThinOrFullLTOPhase::ThinLTOPreLink;
  return U.hasFlag("-flto=") ? ThinOrFullLTOPhase::FullLTOPreLink
                             : ThinOrFullLTOPhase::None;
}

HostOptions poset::hostOf(const Unit &U) {
  HostOptions Host;
  Host.Phase = phaseOf(U);
  if (std::optional<PGOOptions> Profile = profileOf(U))
    Host.Profile = Profile->Action == PGOOptions::IRUse
                       ? HostOptions::UseCounts
                       : HostOptions::UseSamples;
  return Host;
}

Expected<Backend> Backend::create(const Unit &U) {
  const Command &Frontend = U.Frontend;
  FrontendFlags Flags(Frontend);
  Triple Machine(Flags.last("-triple"));
  std::string Trouble;
  const Target *T =
      TargetRegistry::lookupTarget(compat::machineName(Machine), Trouble);
  if (!T)
    return createStringError(Trouble);
  if (!Machine.isOSBinFormatELF() && !Machine.isWasm())
    return createStringError(
        "only ELF and WebAssembly targets can be trained, and '" +
        Machine.str() + "' is not one");

  Backend B(Machine);

  // Clang keeps this one to itself, and LLVM would complain of it.
  auto Features = Flags.all("-target-feature");
  erase(Features, "+soft-float-abi");
  B.TM.reset(T->createTargetMachine(
      compat::machineName(Machine), Flags.last("-target-cpu"),
      join(Features, ","), targetOptions(Flags), relocationModel(Flags),
      codeModel(Flags),
      levelOf(Frontend) == "O3" ? compat::CodeGenOptLevel::Aggressive
                                : compat::CodeGenOptLevel::Default));
  if (uint64_t Bytes = 0;
      to_integer(Flags.last("-mlarge-data-threshold="), Bytes))
    compat::setLargeDataThreshold(*B.TM, Bytes);
  if (Flags.last("-fveclib=") == "libmvec")
    compat::addLibmvec(B.Setup.Libraries, Machine);

  B.Setup.Tuning.LoopUnrolling = !Flags.has("-fno-unroll-loops");
  B.Setup.Tuning.LoopInterleaving = B.Setup.Tuning.LoopUnrolling;
  B.Setup.Tuning.LoopVectorization = Flags.has("-vectorize-loops");
  B.Setup.Tuning.SLPVectorization = Flags.has("-vectorize-slp");
  B.Setup.Tuning.MergeFunctions = Flags.has("-fmerge-functions");
  B.Setup.TM = B.TM.get();
  B.Setup.Profile = profileOf(U);
  B.Setup.Phase = phaseOf(U);
  B.Setup.SplitLTOUnit = Flags.has("-fsplit-lto-unit");
  B.DiscardNames = Flags.has("-discard-value-names");
  return B;
}

Error Backend::applyGlobalOptions(const Command &Frontend) {
  FrontendFlags Flags(Frontend);
  BumpPtrAllocator Allocator;
  StringSaver Saver(Allocator);
  SmallVector<const char *> Arguments{"clang"};
  for (StringRef Option : Flags.all("-mllvm"))
    Arguments.push_back(Saver.save(Option).begin());
  if (Flags.has("-fenable-matrix"))
    Arguments.push_back("-enable-matrix");
  std::string Trouble;
  raw_string_ostream OS(Trouble);
  cl::ResetAllOptionOccurrences();
  if (!cl::ParseCommandLineOptions(static_cast<int>(Arguments.size()),
                                   Arguments.data(), "", &OS))
    return createStringError("cannot apply the -mllvm options: " + Trouble);
  return Error::success();
}

Error Backend::optimize(Module &M,
                        std::shared_ptr<const ResolvedPlan> R) const {
  M.getContext().setDiscardValueNames(DiscardNames);

  return optimizeModule(M, std::move(R), Setup);
}

Expected<std::string> Backend::emitObject(Module &M) const {
  if (Setup.Phase != ThinOrFullLTOPhase::None &&
      Setup.Phase != ThinOrFullLTOPhase::FullLTOPostLink)
    return writeForLTO(M, Setup);
  return poset::emitObject(M, *TM, Setup.Libraries);
}
