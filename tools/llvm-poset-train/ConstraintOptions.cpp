//===- ConstraintOptions.cpp - Limits that a winner must keep -------------===//

#include "ProgramOptions.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poset;

static Text MaxSize("max-size", Topic::Constraints, cl::value_desc("bytes"),
                    ForVerdicts,
                    cl::desc("A limit on the bytes of the program's own "
                             "objects, such as 65536 or +5%"));
static cl::opt<unsigned>
    MaxFrame("max-stack-frame", Topic::Constraints, cl::value_desc("bytes"),
             ForVerdicts, cl::desc("No stack frame may grow past this"));
static Text
    MaxStack("max-stack", Topic::Constraints, cl::value_desc("bytes"),
             ForVerdicts,
             cl::desc("A budget for the deepest chain of calls, such as 2K"));
static Texts MaxRegions("max-region", Topic::Constraints,
                        cl::value_desc("name=bytes"), ForVerdicts,
                        cl::desc("A budget for a memory region of the linker "
                                 "script, such as FLASH=60K. Repeatable"));
static Text MaxSlowdown(
    "max-slowdown", Topic::Constraints, cl::value_desc("percent"), ForVerdicts,
    cl::desc("When tuning size, how much slower the workloads may get"));

bool poset::limitsSlowdown() { return !MaxSlowdown.empty(); }

/// As in a linker script: 4096, 0x1000 or 4K. Zero if \p Text is no such thing.
static uint64_t parseBytes(StringRef Text) {
  unsigned Shift = Text.consume_back_insensitive("k")   ? 10
                   : Text.consume_back_insensitive("m") ? 20
                                                        : 0;
  uint32_t Number = 0;
  return to_integer(Text, Number, Text.starts_with_insensitive("0x") ? 0 : 10)
             ? uint64_t(Number) << Shift
             : 0;
}

static Error addMemoryBudgets(Constraints &Keep) {
  Keep.MaxStack = parseBytes(MaxStack);
  if (MaxStack.getNumOccurrences() && !Keep.MaxStack)
    return createStringError(
        "--max-stack takes bytes, such as 2048 or 2K, not '" + MaxStack + "'");
  for (StringRef Given : MaxRegions) {
    auto [Name, Bytes] = Given.split('=');
    if (Name.empty() || !parseBytes(Bytes))
      return createStringError(
          "--max-region takes a name and bytes, such as FLASH=60K, not '" +
          Given + "'");
    Keep.Regions[Name.str()] = parseBytes(Bytes);
  }
  return Error::success();
}

static Error addMaxSlowdown(TrainOptions &Options) {
  if (!MaxSlowdown.getNumOccurrences())
    return Error::success();
  StringRef Number = MaxSlowdown;
  Number.consume_back("%");
  double Percent = 0;
  if (!to_float(Number, Percent) || !(Percent >= 0 && Percent < 1e6))
    return createStringError(
        "--max-slowdown takes a percentage, such as 5, not '" + MaxSlowdown +
        "'");
  if (!isStatic(Options.Measuring.Goal) || Options.Work.Workloads.empty())
    return createStringError(
        "--max-slowdown needs --objective=size and a workload to time");
  Options.Keep.MaxSlowdown = 1 + Percent / 100;
  return Error::success();
}

static Error addLimits(Objective Measured, Constraints &Keep) {
  if (MaxFrame.getNumOccurrences() && !MaxFrame)
    return createStringError("--max-stack-frame takes a positive number");
  Keep.MaxFrame = MaxFrame;
  if (!MaxSize.getNumOccurrences())
    return Error::success();
  if (Measured == Objective::IRSize)
    return createStringError(
        "--max-size is in bytes, which the ir-size objective does not count");
  StringRef Number = MaxSize;
  Keep.SizeIsRelative = Number.starts_with("+") && Number.consume_back("%");
  bool Valid = to_float(Number, Keep.MaxSize);
  if (Keep.SizeIsRelative)
    Keep.MaxSize = 1 + Keep.MaxSize / 100;
  if (!Valid || !(Keep.MaxSize >= 1 && Keep.MaxSize < 1e12))
    return createStringError(
        "--max-size takes bytes, or a growth such as +5%, not '" + MaxSize +
        "'");
  return Error::success();
}

Error poset::addConstraintOptions(TrainOptions &Options) {
  if (Error E = addLimits(Options.Measuring.Goal, Options.Keep))
    return E;
  if (Error E = addMemoryBudgets(Options.Keep))
    return E;
  return addMaxSlowdown(Options);
}
