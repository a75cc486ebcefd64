//===- Regions.cpp - A linker script's MEMORY command ---------------------===//

#include "Poset/Capture/Regions.h"
#include "Poset/Capture/LinkerScript.h"
#include "llvm/ADT/StringExtras.h"

#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace poset;

/// What a relaxed region gains.
static constexpr StringLiteral ExtraLength = "0x4000000";
static constexpr StringLiteral OriginPrefix = "poset_origin_",
                               LengthPrefix = "poset_length_";

/// Splits \p Text where \p Pattern matches. \p Visit gets what comes before
/// each match, and the match with its groups. Returns what follows the last.
static StringRef
forEachMatch(const Regex &Pattern, StringRef Text,
             function_ref<void(StringRef, ArrayRef<StringRef>)> Visit) {
  for (SmallVector<StringRef> Groups; Pattern.match(Text, &Groups);) {
    Visit(Text.take_front(Groups[0].begin() - Text.begin()), Groups);
    Text = Text.drop_front(Groups[0].end() - Text.begin());
  }
  return Text;
}

/// Lengthens each region that \p Script defines, and adds its name to \p Names.
/// A file that a MEMORY command includes has nothing but such definitions.
static std::string lengthenRegions(StringRef Script, Command &Names) {
  static const Regex Head(
      "\"?([A-Za-z_][-A-Za-z0-9_.]*)\"?[[:space:]]*(\\([^()]*\\))?[[:space:]]*:"
      "[[:space:]]*(ORIGIN|org|o)[[:space:]]*=");
  static const Regex Length("[[:<:]](LENGTH|len|l)[[:space:]]*=");
  std::string Result;
  bool FollowsHead = false;
  auto Lengthen = [&](StringRef Text) {
    SmallVector<StringRef> Match;
    if (std::exchange(FollowsHead, true) && Length.match(Text, &Match)) {
      size_t Begin = Match[0].end() - Text.begin(),
             End = std::min(Text.find('}', Begin), Text.find("INCLUDE", Begin));
      Result += formatv("{0} ({1}) + {2}\n", Text.take_front(Begin),
                        Text.slice(Begin, End).rtrim(", \t\r\n"), ExtraLength);
      Text = Text.substr(End);
    }
    Result += Text;
  };
  Lengthen(forEachMatch(Head, Script,
                        [&](StringRef Before, ArrayRef<StringRef> Groups) {
                          Lengthen(Before);
                          Result += Groups[0];
                          Names.push_back(Groups[1].str());
                        }));
  return Result;
}

static std::string relaxScript(StringRef Script, Command &Names) {
  std::string Longer = lengthenRegions(Script, Names), Result;
  // Whatever is reckoned from a length, such as the top of the stack, stays.
  static const Regex Use("[[:<:]]LENGTH[[:space:]]*\\([^()]*\\)");
  StringRef Rest = forEachMatch(
      Use, Longer, [&](StringRef Before, ArrayRef<StringRef> Groups) {
        Result += formatv("{0}({1} - {2})", Before, Groups[0], ExtraLength);
      });
  return Result + Rest.str();
}

bool poset::definesRegions(const Link &L) {
  return ScriptFacts(L).Words.contains("MEMORY");
}

/// Returns the names of the regions.
static Expected<Command> rewriteScripts(Link &L) {
  Command Names;
  for (std::string &Path : make_second_range(L.Inputs)) {
    std::string Script = readScript(Path), Relaxed = relaxScript(Script, Names);
    if (Relaxed == Script)
      continue;
    Path += "." + digest(Relaxed);
    if (Error E = writeScratchFile(Path, Relaxed))
      return E;
  }
  // What overflows may run into the next region.
  L.Line.emplace_back("--no-check-sections");
  return Names;
}

Error poset::relaxRegions(Link &L) { return rewriteScripts(L).takeError(); }

Error poset::probeRegions(Link &L) {
  L.keepSymbols();
  Expected<Command> Names = rewriteScripts(L);
  if (!Names)
    return Names.takeError();
  std::string Probes;
  for (StringRef Name : *Names)
    Probes += formatv("\"{1}{0}\" = ABSOLUTE(ORIGIN({0}));\n"
                      "\"{2}{0}\" = ABSOLUTE(LENGTH({0}) - {3});\n",
                      Name, OriginPrefix, LengthPrefix, ExtraLength);
  // A linker reads any input that is no object as a script.
  auto Script = find_if(make_second_range(L.Inputs), [](StringRef Path) {
    return !readScript(Path).empty();
  });
  L.Line.push_back(*Script + ".probes");
  return writeScratchFile(L.Line.back(), Probes);
}

std::map<std::string, uint64_t> poset::readOverflows(StringRef Messages) {
  static const Regex Overflow(
      "region [`']([^']*)':? overflowed by ([0-9]+) byte");
  std::map<std::string, uint64_t> ByRegion;
  forEachMatch(Overflow, Messages, [&](StringRef, ArrayRef<StringRef> Groups) {
    uint64_t Bytes = 0, &Most = ByRegion[Groups[1].str()];
    to_integer(Groups[2], Bytes, 10);
    Most = std::max(Most, Bytes);
  });
  return ByRegion;
}

Expected<std::vector<MemoryRegion>> poset::readRegions(StringRef Binary) {
  auto File = object::ObjectFile::createObjectFile(Binary);
  if (!File)
    return createFileError(Binary, File.takeError());
  std::map<StringRef, MemoryRegion> ByName;
  for (object::SymbolRef Symbol : File->getBinary()->symbols()) {
    StringRef Name = expectedToOptional(Symbol.getName()).value_or("");
    uint64_t Value = expectedToOptional(Symbol.getValue()).value_or(0);
    if (Name.consume_front(OriginPrefix))
      ByName[Name].Origin = Value;
    else if (Name.consume_front(LengthPrefix))
      ByName[Name].Length = Value;
  }
  std::vector<MemoryRegion> Regions;
  Regions.reserve(ByName.size());
  for (const auto &[Name, R] : ByName)
    Regions.push_back({Name.str(), R.Origin, R.Length, R.Length});
  sort(Regions, [](const MemoryRegion &A, const MemoryRegion &B) {
    return std::tie(A.Origin, A.Name) < std::tie(B.Origin, B.Name);
  });
  return Regions;
}
