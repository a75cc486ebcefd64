//===- LinkerScript.cpp - The words of a linker script --------------------===//

#include "Poset/Capture/LinkerScript.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace poset;

std::string poset::readScript(StringRef Path) {
  file_magic Kind;
  if (Path.empty() || identify_magic(Path, Kind) || Kind != file_magic::unknown)
    return "";
  std::string Whole = expectedToOptional(readFile(Path)).value_or(""), Text;
  if (StringRef(Whole).contains('\0'))
    return "";
  for (StringRef Rest = Whole; !Rest.empty();) {
    // As in dir/*.o, where it is part of a pattern.
    bool IsInWord =
        !Text.empty() && isAlnum(Text.back()) &&
        Rest.find_first_of(".(", 2) < Rest.find_first_of(" \t\r\n*", 2);
    if (Rest.starts_with("/*") && !IsInWord) {
      Text += ' ';
      Rest = Rest.drop_front(2).split("*/").second;
    } else if (Rest.starts_with("#")) {
      Rest = Rest.drop_until([](char C) { return C == '\n'; });
    } else {
      size_t Length = Rest.front() == '"' ? Rest.find('"', 1) : 0;
      StringRef Part =
          Rest.take_front(Length == StringRef::npos ? 1 : Length + 1);
      Text += Part;
      Rest = Rest.drop_front(Part.size());
    }
  }
  return Text;
}

static std::vector<StringRef> splitScript(StringRef Text) {
  constexpr StringLiteral Marks = "(){};,:=<>&|";
  std::vector<StringRef> Tokens;
  while (!(Text = Text.ltrim(" \t\r\n\"")).empty()) {
    size_t Length = std::max<size_t>(1, Text.take_until([&](char C) {
                                              return isSpace(C) || C == '"' ||
                                                     Marks.contains(C);
                                            })
                                            .size());
    Tokens.push_back(Text.take_front(Length));
    Text = Text.drop_front(Length);
  }
  return Tokens;
}

/// Whether \p Tokens, some statements, take ordinary code or data from every
/// file, as *(.data*) does.
static bool takesOrdinarySections(ArrayRef<StringRef> Tokens) {
  static const Regex Ordinary(
      "^(\\*|COMMON|\\.(text|s?rodata|[st]?data|[st]?bss)\\.?\\*?)$");
  bool IsForAllFiles = false;
  for (auto [Token, Next] : zip(Tokens, Tokens.drop_front(!Tokens.empty()))) {
    if (Next == "(" && !Token.starts_with("SORT") && Token != "EXCLUDE_FILE")
      IsForAllFiles = Token == "*";
    else if (IsForAllFiles && Next != "(" && Ordinary.match(Token))
      return true;
  }
  return false;
}

ScriptFacts::ScriptFacts(const Link &L) {
  for (StringRef Path : make_second_range(L.Inputs)) {
    std::string Text = readScript(Path);
    std::vector<StringRef> Tokens = splitScript(Text);
    Words.insert(Tokens.begin(), Tokens.end());

    // The symbols that were set last, and the first token after them.
    SmallVector<StringRef> Open;
    size_t Since = 0;
    for (size_t I = 1; I < Tokens.size(); ++I) {
      if (Tokens[I] == "}")
        Open.clear();
      if (Tokens[I] != "=" || Tokens[I - 1] == ".")
        continue;
      ArrayRef<StringRef> Value = ArrayRef(Tokens).drop_front(I).take_until(
          [](StringRef Token) { return Token == ";" || Token == "}"; });
      if (none_of(Value, [](StringRef Token) {
            return Token == "." || Token == "ALIGN" ||
                   Token.starts_with(".+") || Token.starts_with(".-");
          }))
        continue;

      ArrayRef<StringRef> Between = ArrayRef(Tokens).slice(Since, I - Since);
      if (any_of(Between, [](StringRef Token) {
            return Token.contains('*') || Token.ends_with(".o");
          }))
        for (StringRef Name : std::exchange(Open, {}))
          Symbols[Name.str()] = !takesOrdinarySections(Between);
      Symbols[Tokens[I - 1].str()] = false;
      Open.push_back(Tokens[I - 1]);
      Since = I;
    }
  }
}

static void replaceEach(const Twine &Pattern, StringRef Replacement,
                        std::string &Text) {
  Regex Wanted(Pattern.str());
  while (Wanted.match(Text))
    Text = Wanted.sub(Replacement, Text);
}

Error poset::adaptScriptsToLld(Link &L) {
  for (std::string &Path : make_second_range(L.Inputs)) {
    const std::string Given = readScript(Path);
    std::string Text = Given;
    // lld lacks these, and does without.
    replaceEach("ALIGN_WITH_INPUT|FORCE_COMMON_ALLOCATION|\\([[:space:]]*"
                "READONLY[[:space:]]*\\)",
                " ", Text);
    // It would store zeros for a section that only reserves room, as for a
    // stack.
    for (const auto &[Name, HasContents] : L.Sections)
      if (!HasContents && !Name.empty())
        replaceEach("([[:space:]{};]" + Regex::escape(Name) + ")[[:space:]]*:",
                    "\\1 (NOLOAD) :", Text);
    // It knows a region only from where that is defined.
    static const Regex Memory("MEMORY[[:space:]]*\\{[^}]*\\}"),
        UsesRegion("(ORIGIN|LENGTH)[[:space:]]*\\(");
    if (SmallVector<StringRef> Found;
        Memory.match(Text, &Found) &&
        UsesRegion.match(StringRef(Text.data(), Found[0].data() - Text.data())))
      Text = Found[0].str() + "\n" + Memory.sub("", Text);
    if (Text == Given)
      continue;
    Path += ".for-lld";
    if (Error E = replaceFile(Path, Text))
      return E;
  }
  return Error::success();
}
