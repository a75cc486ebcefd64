//===- Memory.cpp - Regions, sections and stack ---------------------------===//

#include "Figures.h"
#include "Poset/Report/Outcome.h"
#include "Sections.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poset;

using SizeChanges = MapVector<StringRef, std::pair<uint64_t, uint64_t>>;

static SizeChanges sectionSizes(const MemoryUse &Memory) {
  SizeChanges Sizes;
  for (const SectionExtent &S : Memory.Baseline.Sections)
    Sizes[S.Name].first += S.Size;
  for (const SectionExtent &S : Memory.Tuned.Sections)
    Sizes[S.Name].second += S.Size;
  return Sizes;
}

/// Such as "now fits, with 12 to spare".
static std::string describeFit(uint64_t Before, uint64_t After,
                               uint64_t Budget) {
  if (After > Budget)
    return formatv("{0} not fit, by {1}",
                   Before > Budget ? "still does" : "does", After - Budget);
  return formatv("{0}fits, with {1} to spare", Before > Budget ? "now " : "",
                 Budget - After);
}

/// If that is wider than \p Width, only its two ends.
static std::string describeChain(const StackUse &Stack,
                                 size_t Width = SIZE_MAX) {
  std::string Whole = join(map_range(Stack.Chain, functionName), " > ");
  return Whole.size() <= Width || Stack.Chain.size() < 3
             ? Whole
             : functionName(Stack.Chain.front()) + " > ... > " +
                   functionName(Stack.Chain.back());
}

/// What the figure for the deepest chain leaves out, if anything.
static std::string describeUncounted(const StackUse &Stack, size_t Width) {
  SmallVector<std::string> Parts;
  for (auto [What, Names] :
       {std::pair("the frames of ", &Stack.Unknown),
        std::pair("calls through pointers in ", &Stack.Indirect),
        std::pair("recursion in ", &Stack.Recursive)})
    if (!Names->empty())
      Parts.push_back(
          What + listSome(to_vector(map_range(*Names, functionName)), Width));
  return join(Parts, "; ");
}

std::vector<std::string> poset::memoryLines(const MemoryUse &Memory) {
  std::vector<std::string> Lines;
  if (!Memory.isOfFirmware())
    return Lines;
  for (const MemoryRegion &R : Memory.Regions) {
    uint64_t Before = Memory.Baseline.bytesIn(R),
             After = Memory.Tuned.bytesIn(R);
    if (Before || After)
      Lines.push_back(formatv("{0}: {1} -> {2} of {3} bytes; {4}", R.Name,
                              Before, After, R.Budget,
                              describeFit(Before, After, R.Budget)));
  }

  const std::optional<StackUse> &Old = Memory.Baseline.Stack,
                                &New = Memory.Tuned.Stack;
  if (!Old || !New)
    return Lines;
  Lines.push_back(formatv("stack: {0} -> {1} bytes{2}, in {3}", Old->Bytes,
                          New->Bytes, New->isLowerBound() ? " at least" : "",
                          describeChain(*New, /*Width=*/50)));
  if (uint64_t Budget = Memory.StackBudget)
    Lines.back() +=
        New->isLowerBound() && New->Bytes <= Budget
            ? formatv("; that leaves {0} for what it does not count",
                      Budget - New->Bytes)
                  .str()
            : "; " + describeFit(Old->Bytes, New->Bytes, Budget);
  if (std::string Left = describeUncounted(*New, /*Width=*/0); !Left.empty())
    Lines.push_back("that does not count " + Left);
  return Lines;
}

/// Such as "printf, in logReading".
static std::string describeCause(const LibraryMember &Member) {
  return Member.Caller.empty() ? ""
                               : functionName(Member.Callee) + ", in " +
                                     functionName(Member.Caller);
}

std::vector<std::string> poset::libraryLines(const Footprint &Built) {
  constexpr size_t MaxMembers = 3;
  constexpr double MinShare = 0.02;
  uint64_t Image = 0, Total = 0;
  for (const SectionExtent &S : Built.Sections)
    Image += S.LoadAddress ? S.Size : 0;
  for (const LibraryMember &Member : Built.Libraries)
    Total += Member.Bytes;
  if (double(Total) <= MinShare * double(Image))
    return {};
  std::vector<std::string> Lines{formatv(
      "prebuilt libraries, which no model changes: {0} of the {1} bytes", Total,
      Image)};
  for (const LibraryMember &Member :
       ArrayRef(Built.Libraries).take_front(MaxMembers))
    Lines.push_back(formatv("  {0} in {1}{2}{3}", Member.Bytes, Member.Name,
                            Member.Caller.empty() ? "" : ", for ",
                            describeCause(Member)));
  return Lines;
}

static Table listLibraryMembers(ArrayRef<LibraryMember> Members) {
  constexpr size_t MaxMembers = 20;
  Table Largest{{"From a prebuilt library", "Bytes", "For the call of"}};
  for (const LibraryMember &Member : Members.take_front(MaxMembers))
    Largest.Rows.push_back(
        {{Member.Name, utostr(Member.Bytes), describeCause(Member)}});
  return Largest;
}

static Row changeRow(std::string Name, uint64_t Before, uint64_t After) {
  return {{std::move(Name), utostr(Before), utostr(After),
           (After > Before ? "+" : "") + itostr(int64_t(After - Before))}};
}

Section poset::memory(const Record &R) {
  Section S{"Memory"};
  if (!R.Seen->Memory)
    return S;
  const MemoryUse &Memory = *R.Seen->Memory;
  Table Regions{
      {"Bytes of region", "Baseline", "Tuned", "Change", "Allowed", ""}};
  for (const MemoryRegion &Own : Memory.Regions) {
    uint64_t Before = Memory.Baseline.bytesIn(Own),
             After = Memory.Tuned.bytesIn(Own);
    Row &Added = Regions.Rows.emplace_back(changeRow(Own.Name, Before, After));
    Added.Cells.insert(
        Added.Cells.end(),
        {utostr(Own.Budget), describeFit(Before, After, Own.Budget)});
  }
  if (!Regions.Rows.empty())
    S.Blocks.emplace_back(std::move(Regions));
  Table Sections{{"Bytes of section", "Baseline", "Tuned", "Change"},
                 {},
                 Memory.isOfFirmware() ? "" : "Sections"};
  for (const auto &[Name, Size] : sectionSizes(Memory))
    Sections.Rows.push_back(changeRow(Name.str(), Size.first, Size.second));
  if (!Sections.Rows.empty())
    S.Blocks.emplace_back(std::move(Sections));
  if (!Memory.Tuned.Libraries.empty())
    S.Blocks.emplace_back(listLibraryMembers(Memory.Tuned.Libraries));

  const std::optional<StackUse> &Old = Memory.Baseline.Stack,
                                &New = Memory.Tuned.Stack;
  if (!Old || !New)
    return S;
  S.say(formatv("The deepest chain of calls took {0} bytes of stack ({1}), and "
                "now takes {2} ({3}). "
                "An interrupt adds its own.",
                Old->Bytes, describeChain(*Old), New->Bytes,
                describeChain(*New)));
  if (std::string Left = describeUncounted(*New, /*Width=*/200); !Left.empty())
    S.say("That does not count " + Left + ".");
  SizeChanges Frames;
  for (const auto &[Name, Bytes] : Old->Frames)
    Frames[Name].first = Bytes;
  for (const auto &[Name, Bytes] : New->Frames)
    Frames[Name].second = Bytes;
  Table Changed{{"Bytes of frame", "Baseline", "Tuned", "Change"}};
  for (const auto &[Name, Size] : Frames)
    if (Size.first != Size.second)
      Changed.Rows.push_back(
          changeRow(functionName(Name), Size.first, Size.second));
  if (!Changed.Rows.empty())
    S.Blocks.emplace_back(std::move(Changed));
  return S;
}
