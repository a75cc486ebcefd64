//===- GccTranslation.cpp - From GCC's flags to clang's -------------------===//
//
// GCC is asked what it compiles for, and clang is told the same. Then clang is
// asked too, and the two must agree. There is no table of toolchains.
//
//===----------------------------------------------------------------------===//

#include "CommandLine.h"
#include "GccJob.h"
#include "RecordedRun.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Regex.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace poset;

static bool startsWithAny(StringRef Flag, ArrayRef<StringLiteral> Prefixes) {
  return any_of(Prefixes, [&](StringRef P) { return Flag.starts_with(P); });
}

/// Whether \p Flag only steers what GCC reports, or how it goes about its work.
static bool leavesProgramAlone(StringRef Flag) {
  static constexpr StringLiteral Prefixes[] = {"--param",
                                               "-M",
                                               "-W",
                                               "-fanalyzer",
                                               "-fcallgraph-info",
                                               "-fcyclomatic-complexity",
                                               "-fdiagnostics-",
                                               "-fdump-",
                                               "-ffat-lto-objects",
                                               "-flto",
                                               "-fmax-errors",
                                               "-fmessage-length",
                                               "-fno-diagnostics-",
                                               "-fno-fat-lto-objects",
                                               "-fno-lto",
                                               "-fopt-info",
                                               "-fpch-",
                                               "-fpermissive",
                                               "-frandom-seed",
                                               "-fstack-usage",
                                               "-ftime-report",
                                               "-ftrack-macro-expansion",
                                               "-fuse-ld",
                                               "-fuse-linker-plugin",
                                               "-fverbose-asm",
                                               "-g",
                                               "-pedantic"};
  return startsWithAny(Flag, Prefixes) ||
         is_contained({"-H", "-quiet", "-v", "-version", "-w"}, Flag);
}

/// Whether clang takes \p Flag without doing what GCC does, or GCC lists it as
/// an optimisation though it changes what code means.
static bool hasMeaningThatClangLacks(StringRef Flag) {
  static constexpr StringLiteral Prefixes[] = {"-fcx-",
                                               "-fexcess-precision",
                                               "-ffloat-store",
                                               "-fharden-",
                                               "-fno-toplevel-reorder",
                                               "-fnon-call-exceptions",
                                               "-fopenmp",
                                               "-fplugin",
                                               "-fprofile-",
                                               "-fsanitize",
                                               "-fsignaling-nans",
                                               "-fsingle-precision-constant",
                                               "-fstack-check",
                                               "-fstack-reuse",
                                               "-ftest-coverage",
                                               "-fwhole-program"};
  return startsWithAny(Flag, Prefixes) || Flag == "-p";
}

/// Whether \p Flag, for some processor, changes neither the ABI nor the set of
/// instructions.
static bool onlyTunes(StringRef Flag) {
  static constexpr StringLiteral Stems[] = {"apcs",
                                            "branch-cost",
                                            "explicit-relocs",
                                            "fix-cortex-m3-ldrd",
                                            "isa-spec",
                                            "libarch",
                                            "riscv-attribute",
                                            "sched-prolog",
                                            "shorten-memrefs",
                                            "slow-flash-data",
                                            "thumb-interwork",
                                            "tune"};
  return (Flag.consume_front("-mno-") || Flag.consume_front("-m")) &&
         startsWithAny(Flag, Stems);
}

namespace {
class Translator {
public:
  Translator(const GccJob &Job, const GccFacts &Gcc, StringRef Clang,
             StringRef Scratch)
      : Job(Job), Gcc(Gcc), Clang(Clang), Scratch(Scratch),
        Target(Triple::normalize(Gcc.Triple)) {}

  /// \p Given are the job's options, with those that GCC was not asked under.
  Expected<Translation> run(ArrayRef<std::string> Given);

private:
  void add(std::initializer_list<std::string> More) {
    append_range(Flags, More);
  }
  Expected<std::string> askClang(const Command &More) const;
  bool isTaken(const Command &More) const;
  bool isOptimization(StringRef Flag) const;

  void addArmTarget();
  void addDefaults(ArrayRef<std::string> Given);
  void addLanguage();
  Error addHeaders();
  /// These return why clang cannot stand in, or the empty string.
  std::string addOptions();
  Expected<std::string> compareTargets() const;

  const GccJob &Job;
  const GccFacts &Gcc;
  StringRef Clang, Scratch;
  Triple Target;
  Command Flags;
};
} // namespace

Expected<std::string> Translator::askClang(const Command &More) const {
  Command Line{Clang.str()};
  append_range(Line, concat<const std::string>(Flags, More));
  Line.insert(Line.end(), {"-x", Job.isForCXX() ? "c++" : "c", "/dev/null"});
  return askProgram(Line, Scratch);
}

bool Translator::isTaken(const Command &More) const {
  Command Query = More;
  Query.insert(Query.end(), {"-###", "-c"});
  std::optional<std::string> Answer = expectedToOptional(askClang(Query));
  return Answer && !StringRef(*Answer).contains("error: ") &&
         !StringRef(*Answer).contains("warning: ");
}

bool Translator::isOptimization(StringRef Flag) const {
  return (Flag.consume_front("-fno-") || Flag.consume_front("-f")) &&
         is_contained(Gcc.Optimizations, Flag.split('=').first);
}

/// The two compilers read different things into an extension such as "+fp", and
/// have different defaults.
void Translator::addArmTarget() {
  StringRef CPU, Architecture;
  for (StringRef Flag : Job.Options)
    if (Flag.starts_with("-mcpu="))
      CPU = Flag;
    else if (Flag.starts_with("-march="))
      Architecture = Flag;
  static const Regex OfFPU("^(no)?(fp|neon|simd|vfp)");
  SmallVector<StringRef> Parts;
  SplitString(CPU.empty() ? Architecture : CPU, Parts, "+");
  erase_if(Parts, [](StringRef Part) { return OfFPU.match(Part); });
  if (!Parts.empty())
    add({join(Parts, "+")});

  if (Gcc.defines("__SOFTFP__"))
    add({"-mfloat-abi=soft"});
  else
    add({Gcc.defines("__ARM_PCS_VFP") ? "-mfloat-abi=hard"
                                      : "-mfloat-abi=softfp",
         "-mfpu=" + Gcc.FPU});
  add({Gcc.defines("__thumb__") ? "-mthumb" : "-marm",
       Gcc.defines("__ARM_FEATURE_UNALIGNED") ? "-munaligned-access"
                                              : "-mno-unaligned-access",
       Gcc.Defined.lookup("__ARM_SIZEOF_MINIMAL_ENUM") == "1"
           ? "-fshort-enums"
           : "-fno-short-enums",
       // GCC calls memcpy, and a program may have no __aeabi_memcpy.
       "-meabi", "gnu"});
}

/// Adds what GCC does without being told. The job's own options come later.
void Translator::addDefaults(ArrayRef<std::string> Given) {
  add({Gcc.defines("__CHAR_UNSIGNED__") ? "-funsigned-char" : "-fsigned-char",
       // Clang would remove a loop that waits for ever.
       "-fno-finite-loops"});
  bool IsLarge = Gcc.Defined.lookup("__PIC__") == "2";
  add({Gcc.defines("__PIE__")   ? (IsLarge ? "-fPIE" : "-fpie")
       : Gcc.defines("__PIC__") ? (IsLarge ? "-fPIC" : "-fpic")
                                : "-fno-pic"});
  if (Gcc.defines("__SSP_STRONG__"))
    add({"-fstack-protector-strong"});
  if (Gcc.Defined.lookup("__CET__") == "3")
    add({"-fcf-protection=full"});
  if (Gcc.defines("_FORTIFY_SOURCE"))
    add({"-D_FORTIFY_SOURCE=" + Gcc.Defined.lookup("_FORTIFY_SOURCE")});
  if (!Target.isAArch64())
    add({"-fomit-frame-pointer"});
  if (Target.isRISCV() && !Gcc.defines("__PIC__"))
    add({"-msmall-data-limit=8"});
  if (Gcc.defines("__STRICT_ANSI__"))
    add({"-ffp-contract=off"});

  bool Debugs = false, LinksLater = false;
  for (StringRef Flag : Given) {
    if (Flag.starts_with("-g") && !Flag.starts_with("-gno-"))
      Debugs = Flag != "-g0";
    if (Flag.split('=').first == "-flto" || Flag == "-fno-lto")
      LinksLater = Flag != "-fno-lto";
  }
  // For RISC-V, version 5 has relocations that older linkers do not know.
  if (Debugs)
    add({Target.isRISCV() ? "-gdwarf-4" : "-g"});
  if (LinksLater)
    add({"-flto"});
  else if (is_contained(Given, "-fno-lto"))
    add({"-fno-lto"});
}

void Translator::addLanguage() {
  StringRef Version =
      Job.isForCXX() ? "__cplusplus" : StringRef("__STDC_VERSION__");
  unsigned Year = 0, Major = 0;
  to_integer(Gcc.Defined.lookup(Version).substr(0, 4), Year);
  to_integer(Gcc.Defined.lookup("__GNUC__"), Major);
  if (Job.isForCXX())
    add({"--driver-mode=g++", Year < 2011 ? "-std=gnu++98"
                              : Year > 2020
                                  ? "-std=gnu++2b"
                                  : "-std=gnu++" + utostr(Year % 100)});
  else
    add({Year < 2011   ? "-std=gnu89"
         : Year > 2017 ? "-std=gnu2x"
                       : "-std=gnu" + utostr(Year % 100)});
  if (Gcc.defines("__cpp_sized_deallocation"))
    add({"-fsized-deallocation"});
  if (Major < 10 && !Job.isForCXX())
    add({"-fcommon"});
}

std::string Translator::addOptions() {
  Command Wanted;
  for (StringRef Flag : Job.Options) {
    bool IsOfArmTarget = startsWithAny(
        Flag, {"-march=", "-mcpu=", "-mfloat-abi=", "-mfpu=", "-msoft-float",
               "-mhard-float"});
    if (onlyTunes(Flag) || (Target.isARM() && IsOfArmTarget))
      continue;
    // It is how memcpy itself, and start-up code, keep from calling memcpy.
    if (Flag == "-fno-tree-loop-distribute-patterns")
      for (StringRef Name : {"memcpy", "memmove", "memset", "strlen"})
        Wanted.push_back(("-fno-builtin-" + Name).str());
    else
      Wanted.push_back(
          StringSwitch<StringRef>(Flag)
              // GCC's -Os gives up as much speed as this does.
              .Case("-Os", "-Oz")
              .Case("-fno-hosted", "-ffreestanding")
              .Case("-fstrict-volatile-bitfields", "-faapcs-bitfield-width")
              .Default(Flag)
              .str());
  }
  bool AreAllTaken = isTaken(Wanted);
  for (const std::string &Flag : Wanted)
    if (AreAllTaken || isTaken({Flag}))
      add({Flag});
    else if (!isOptimization(Flag))
      return "clang lacks " + Flag;
  return "";
}

/// Clang takes all of GCC's headers but those that need GCC's built-in
/// functions, of which it has its own.
Error Translator::addHeaders() {
  Expected<std::string> Resources =
      askProgram({Clang.str(), "-print-resource-dir"}, Scratch);
  if (!Resources)
    return Resources.takeError();
  std::string Own = StringRef(*Resources).trim().str() + "/include";
  add({"-nostdinc"});
  for (const std::string &Directory : Gcc.SystemHeaders) {
    if (sys::fs::equivalent(Directory, Gcc.OwnHeaders))
      add({"-Xclang", "-internal-isystem", "-Xclang", Own});
    add({"-Xclang", "-internal-isystem", "-Xclang", Directory});
  }

  // Whether int32_t is long shows in C++ symbols, and the size of int_fast8_t
  // in structures. Clang's stdint.h does not follow the macros for all of them.
  static const Regex OfInteger(
      "^__(U?INT(_LEAST|_FAST)?(8|16|32|64)|WINT)_(TYPE|MAX|MIN|WIDTH)__$");
  std::map<StringRef, StringRef> Sorted;
  for (const auto &Macro : Gcc.Defined)
    if (OfInteger.match(Macro.first()))
      Sorted[Macro.first()] = Macro.second;
  for (auto [Name, Value] : Sorted)
    add({("-U" + Name).str(), ("-D" + Name + "=" + Value).str()});
  for (StringRef Type : {"INT8", "INT16", "INT32", "INT64", "INTMAX", "UINT8",
                         "UINT16", "UINT32", "UINT64", "UINTMAX"}) {
    std::string Name = ("__" + Type + "_C").str(),
                Largest = Gcc.Defined.lookup(("__" + Type + "_MAX__").str());
    StringRef Suffix = StringRef(Largest).substr(Largest.find_first_of("UL"));
    add({"-U" + Name,
         "-D" + Name + "(c)=c" + (Suffix.empty() ? "" : "##" + Suffix.str())});
  }
  if (std::string Theirs = Gcc.OwnHeaders + "/stdint.h";
      sys::fs::exists(Theirs))
    add({"-Xclang", "-remap-file", "-Xclang", Own + "/stdint.h;" + Theirs});
  return Error::success();
}

Expected<std::string> Translator::compareTargets() const {
  Expected<std::string> Answer = askClang({"-E", "-dM", "-w"});
  if (!Answer)
    return Answer.takeError();
  static const Regex OfABI(
      "^__(SIZEOF_(SHORT|INT|LONG|LONG_LONG|POINTER|DOUBLE|LONG_DOUBLE|WCHAR_T)"
      "__|BYTE_ORDER__|ARM_ARCH|ARM_PCS_VFP|ARM_SIZEOF_.*|riscv_xlen|"
      "riscv_abi_rve|riscv_float_abi_.*)$"),
      OfInstructions(
          "^__(ARM_FEATURE_(DSP|IDIV|MVE|UNALIGNED)|ARM_NEON|thumb2__|"
          "riscv_(atomic|compressed|div|flen)|(S?SSE|AVX).*__)$");
  Macros Ours = parseMacros(*Answer);
  Command Different;
  for (StringRef Name : Ours.keys())
    if (OfABI.match(Name) ? Ours[Name] != Gcc.Defined.lookup(Name)
                          : OfInstructions.match(Name) && !Gcc.defines(Name))
      Different.push_back(Name.str());
  for (StringRef Name : Gcc.Defined.keys())
    if (OfABI.match(Name) && !Ours.count(Name))
      Different.push_back(Name.str());
  return Different.empty() ? ""
                           : "clang would compile for another target, to go "
                             "by " +
                                 *min_element(Different);
}

Expected<Translation> Translator::run(ArrayRef<std::string> Given) {
  add({"--target=" + Gcc.Triple});
  if (Target.isARM())
    addArmTarget();
  else
    // The other flags are judged by the processor that these choose.
    for (const std::string &Flag : Job.Options)
      if (startsWithAny(Flag, {"-march=", "-mabi="}))
        add({Flag});
  if (!isTaken({}))
    return Translation{{}, "clang lacks " + join(Flags, " ")};
  addLanguage();
  addDefaults(Given);
  std::string Objection = addOptions();
  if (Objection.empty())
    if (Error E = compareTargets().moveInto(Objection))
      return E;
  if (Error E = addHeaders())
    return E;

  // Each of these means that clang reads the source otherwise than GCC does.
  add({"-Wno-everything", "-Wbackend-plugin"});
  for (StringRef Warning :
       {"ignored-attributes", "ignored-pragmas", "null-dereference", "section",
        "unknown-attributes", "unknown-pragmas", "unsequenced"})
    add({("-Werror=" + Warning).str()});
  // As where a local variable names a register, to read the stack pointer.
  add({"-Werror=uninitialized", "-Wno-sometimes-uninitialized",
       "-Wno-uninitialized-const-reference"});
  return Translation{std::move(Flags), std::move(Objection)};
}

Expected<Translation> poset::translateForClang(GccJob Job, StringRef Clang,
                                               StringRef Scratch) {
  Command Given = Job.Options;
  erase_if(Job.Options, leavesProgramAlone);
  if (auto It = find_if(Job.Options, hasMeaningThatClangLacks);
      It != Job.Options.end())
    return Translation{{}, "clang lacks " + *It};
  if (std::string Level = levelOf(Job.Options);
      !is_contained({"O2", "O3", "Os", "Oz"}, Level))
    return Translation{{}, "it is compiled at -" + Level};
  Expected<GccFacts> Gcc = GccFacts::ask(Job, Scratch);
  if (!Gcc)
    return Gcc.takeError();
  return Translator(Job, *Gcc, Clang, Scratch).run(Given);
}
