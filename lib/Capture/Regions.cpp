//===- Regions.cpp - A linker script's MEMORY command ---------------------===//

#include "Poset/Capture/Regions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace poset;

/// What a relaxed region gains.
static constexpr StringLiteral ExtraLength = "0x4000000";
static constexpr StringLiteral OriginPrefix = "poset_origin_",
                               LengthPrefix = "poset_length_";

/// Empty unless the file at \p Path is text.
static std::string readWithoutComments(StringRef Path) {
  file_magic Kind;
  if (Path.empty() || identify_magic(Path, Kind) || Kind != file_magic::unknown)
    return "";
  std::string Whole = expectedToOptional(readFile(Path)).value_or(""), Text;
  if (StringRef(Whole).contains('\0'))
    return "";
  for (StringRef Rest = Whole; !Rest.empty();) {
    auto [Code, Comment] = Rest.split("/*");
    Text += Code;
    // As in dir/*.o, where it is part of a pattern.
    bool IsInWord =
        Code.size() != Rest.size() && !Code.empty() && isAlnum(Code.back()) &&
        Comment.find_first_of(".(") < Comment.find_first_of(" \t\r\n*");
    Text += IsInWord ? "/*" : " ";
    Rest = IsInWord ? Comment : Comment.split("*/").second;
  }
  return Text;
}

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

static const Regex &memoryCommand() {
  static const Regex Pattern("[[:<:]]MEMORY[[:space:]]*\\{([^}]*)\\}");
  return Pattern;
}

/// \p Body is what a MEMORY command has between its braces.
static std::string lengthenRegions(StringRef Body, Command &Names) {
  static const Regex Head(
      "([A-Za-z_][A-Za-z0-9_.]*)[[:space:]]*(\\([^()]*\\))?[[:space:]]*:"
      "[[:space:]]*(ORIGIN|org|o)[[:space:]]*=");
  static const Regex Length("[[:<:]](LENGTH|len|l)[[:space:]]*=");
  std::string Result;
  auto Lengthen = [&](StringRef Fields) {
    SmallVector<StringRef> Match;
    if (!Length.match(Fields, &Match)) {
      Result += Fields;
      return;
    }
    size_t End = Match[0].end() - Fields.begin();
    Result += formatv("{0} ({1}) + {2}\n", Fields.take_front(End),
                      Fields.drop_front(End).rtrim(", \t\r\n"), ExtraLength);
  };
  Lengthen(forEachMatch(Head, Body,
                        [&](StringRef Before, ArrayRef<StringRef> Groups) {
                          Lengthen(Before);
                          Result += Groups[0];
                          Names.push_back(Groups[1].str());
                        }));
  return Result;
}

static std::string relaxScript(StringRef Script, bool AddsSymbols) {
  std::string Longer, Result;
  Command Names;
  StringRef Rest =
      forEachMatch(memoryCommand(), Script,
                   [&](StringRef Before, ArrayRef<StringRef> Groups) {
                     Longer += Before.str() + "MEMORY {" +
                               lengthenRegions(Groups[1], Names) + "}";
                   });
  Longer += Rest;
  if (AddsSymbols)
    for (StringRef Name : Names)
      Longer += formatv("\n{1}{0} = ABSOLUTE(ORIGIN({0}));\n{2}{0} = "
                        "ABSOLUTE(LENGTH({0}));\n",
                        Name, OriginPrefix, LengthPrefix);

  // Whatever is reckoned from a length, such as the top of the stack, stays.
  static const Regex Use("[[:<:]]LENGTH[[:space:]]*\\([^()]*\\)");
  Rest = forEachMatch(
      Use, Longer, [&](StringRef Before, ArrayRef<StringRef> Groups) {
        Result += formatv("{0}({1} - {2})", Before, Groups[0], ExtraLength);
      });
  return Result + Rest.str();
}

bool poset::definesRegions(const Link &L) {
  return any_of(make_second_range(L.Inputs), [](StringRef Path) {
    std::string Script = readWithoutComments(Path);
    return StringRef(Script).contains("MEMORY") &&
           memoryCommand().match(Script);
  });
}

static Error rewriteScripts(Link &L, bool AddsSymbols) {
  for (std::string &Path : make_second_range(L.Inputs)) {
    std::string Script = readWithoutComments(Path);
    if (!StringRef(Script).contains("MEMORY") &&
        !StringRef(Script).contains("LENGTH"))
      continue;
    std::string Relaxed = relaxScript(Script, AddsSymbols);
    if (Relaxed == Script)
      continue;
    Path += "." + digest(Relaxed);
    if (Error E = writeScratchFile(Path, Relaxed))
      return E;
  }
  // What overflows may run into the next region.
  L.Line.emplace_back("--no-check-sections");
  return Error::success();
}

Error poset::relaxRegions(Link &L) {
  return rewriteScripts(L, /*AddsSymbols=*/false);
}

Error poset::probeRegions(Link &L) {
  erase_if(L.Line, [](StringRef Word) {
    return Word == "-s" || Word == "--strip-all";
  });
  return rewriteScripts(L, /*AddsSymbols=*/true);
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
