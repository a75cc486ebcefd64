//===- Help.cpp - Describe the options to the user ------------------------===//

#include "Help.h"
#include "Commands.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poset;

namespace {
struct OptionInfo {
  Topic Is = Topic::Program;
  std::vector<cl::OptionEnumValue> Values;
};

/// A term and its meaning or, without a meaning, a line to show as it is.
struct HelpEntry {
  std::string Term, Meaning = "";
};

struct HelpSection {
  std::string Title;
  std::vector<HelpEntry> Entries;
};
} // namespace

static constexpr StringLiteral Summary =
    "choose and order LLVM's passes for one program";

static constexpr StringLiteral Titles[] = {"The program",
                                           "Running it",
                                           "What to improve",
                                           "What must not change",
                                           "How long to take",
                                           "Results",
                                           "Other machines",
                                           "Steering the search",
                                           "Research: the evolutions",
                                           "Research: the thesis's method"};

static constexpr StringLiteral Examples[] = {
    "# Make a program faster, and build it with the result.",
    "llvm-poset-train codec.c --run '{exe} in.bin' -o codec.poset -- -O3 -lm",
    "clang -O3 $(llvm-poset-train flags codec.poset) codec.c -lm",
    "# Make smaller what an existing build makes.",
    "llvm-poset-train --build 'make -B' --exe app --time-limit=3m -o app.poset",
    "# See whether a model still helps after the source has changed.",
    "llvm-poset-train check app.poset --build 'make -B' --exe app"};

/// In the order of their declarations.
static MapVector<cl::Option *, OptionInfo> &declaredOptions() {
  static MapVector<cl::Option *, OptionInfo> Options;
  return Options;
}

cl::OptionCategory &poset::toolOptions() {
  static cl::OptionCategory Category("llvm-poset-train options");
  return Category;
}

void poset::setTopic(cl::Option &Option, Topic Is) {
  Option.addCategory(toolOptions());
  declaredOptions()[&Option].Is = Is;
}

void poset::addValue(cl::Option &Option, const cl::OptionEnumValue &Value) {
  declaredOptions()[&Option].Values.push_back(Value);
}

std::string poset::spelling(const cl::Option &Option) {
  return (Option.ArgStr.size() == 1 ? "-" : "--") + Option.ArgStr.str();
}

/// Those for users, the most used first.
static std::vector<cl::SubCommand *> subcommands() {
  return {&FlagsCommand, &applyCommand(), &ShowCommand,  &ReportCommand,
          &DiffCommand,  &checkCommand(), &SuiteCommand, &ExportCommand,
          &fitCommand(), &swapCommand()};
}

static bool takes(cl::SubCommand &Sub, const cl::Option *Option) {
  return Option->hasArgStr() && Sub.OptionsMap.lookup(Option->ArgStr) == Option;
}

static std::string usage(cl::SubCommand &Sub) {
  std::string Line = "llvm-poset-train ";
  if (!Sub.getName().empty())
    Line += Sub.getName().str() + " ";
  Line += "[OPTION...]";
  for (const cl::Option *Positional : Sub.PositionalOpts)
    Line += " " + Positional->HelpStr.str();
  return Line;
}

static void describe(const cl::Option &Option, const OptionInfo &Info,
                     std::vector<HelpEntry> &Entries) {
  std::string Term = spelling(Option);
  if (Option.getValueExpectedFlag() == cl::ValueRequired)
    Term += (Option.ArgStr.size() == 1 ? " " : "=") +
            (!Option.ValueStr.empty() ? Option.ValueStr.upper()
             : Info.Values.empty()    ? "N"
                                      : "NAME");
  Entries.push_back({Term, Option.HelpStr.str()});
  for (const cl::OptionEnumValue &V : Info.Values)
    Entries.push_back({"  =" + V.Name.str(), V.Description.str()});
}

static std::vector<HelpSection> sectionsOf(cl::SubCommand &Sub) {
  std::vector<HelpSection> Sections;
  for (StringRef Title : Titles)
    Sections.push_back({Title.str(), {}});
  for (const auto &[Option, Info] : declaredOptions())
    if (takes(Sub, Option))
      describe(*Option, Info, Sections[static_cast<size_t>(Info.Is)].Entries);
  erase_if(Sections, [](const HelpSection &S) { return S.Entries.empty(); });
  return Sections;
}

static std::vector<HelpSection> overview() {
  cl::SubCommand &Training = cl::SubCommand::getTopLevel();
  HelpSection Shown{"Examples", {}}, Commands{"Subcommands", {}};
  for (StringRef Line : Examples)
    Shown.Entries.push_back({Line.str()});
  for (const cl::SubCommand *Sub : subcommands())
    Commands.Entries.push_back(
        {Sub->getName().str(), Sub->getDescription().str()});
  std::vector<HelpSection> Sections{{"Synopsis",
                                     {{usage(Training)},
                                      {"llvm-poset-train [SUBCOMMAND] --help"},
                                      {"llvm-poset-train --version"}}},
                                    Shown,
                                    Commands};
  append_range(Sections, sectionsOf(Training));
  return Sections;
}

static void printText(ArrayRef<HelpSection> Sections, raw_ostream &OS) {
  constexpr size_t Indent = 28, Width = 80;
  for (const HelpSection &S : Sections) {
    OS << '\n' << S.Title << ":\n";
    for (const HelpEntry &E : S.Entries) {
      OS << "  " << E.Term;
      size_t Column =
          2 + E.Term.size() < Indent - 1 ? 2 + E.Term.size() : Width;
      for (StringRef Word : split(E.Meaning, ' ')) {
        if (Word.empty())
          continue;
        if (Column + 1 + Word.size() > Width) {
          OS << '\n';
          Column = 0;
        }
        size_t Gap = Column < Indent ? Indent - Column : 1;
        OS.indent(Gap) << Word;
        Column += Gap + Word.size();
      }
      OS << '\n';
    }
  }
}

static std::string escapeRoff(StringRef Text) {
  std::string Escaped = "\\&";
  for (char C : Text)
    Escaped += C == '-'    ? "\\-"
               : C == '\'' ? "\\(aq"
               : C == '\\' ? "\\e"
                           : std::string(1, C);
  return Escaped;
}

static void printManPage(raw_ostream &OS) {
  std::vector<HelpSection> Sections = overview();
  for (cl::SubCommand *Sub : subcommands()) {
    HelpSection Own{"Subcommand " + Sub->getName().str(), {{usage(*Sub)}}};
    for (const HelpSection &S : sectionsOf(*Sub))
      append_range(Own.Entries, S.Entries);
    Sections.push_back(std::move(Own));
  }
  Sections.push_back(
      {"Exit status",
       {{"0", "Success, with or without a gain"},
        {"1", "An error"},
        {"2", "check found the model worse, over a limit or wrong"},
        {"130", "A second Ctrl-C"}}});
  Sections.push_back(
      {"See also", {{"clang(1), and the manual in share/doc/llvm-poset"}}});

  OS << ".TH LLVM-POSET-TRAIN 1 \"\" \"llvm-poset " POSET_VERSION "\"\n"
     << ".SH NAME\nllvm-poset-train \\- " << Summary << '\n';
  for (const HelpSection &S : Sections) {
    OS << ".SH " << StringRef(S.Title).upper() << '\n';
    for (const HelpEntry &E : S.Entries)
      if (E.Meaning.empty())
        OS << ".nf\n" << escapeRoff(E.Term) << "\n.fi\n";
      else
        OS << ".TP\n\\fB" << escapeRoff(E.Term) << "\\fR\n"
           << escapeRoff(E.Meaning) << '\n';
  }
}

static void printCompletion(raw_ostream &OS) {
  OS << R"(# shellcheck shell=bash
_llvm_poset_train() {
  local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} words=
  COMPREPLY=()
  # What follows "--" is the compiler's.
  [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]] && return
  # Bash makes a word of the "=" in an option.
  [[ $word == = ]] && word=
  [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}
  case $option:$word:${COMP_WORDS[1]} in
)";
  for (const auto &[Option, Info] : declaredOptions()) {
    if (Info.Values.empty())
      continue;
    OS << "  " << spelling(*Option) << ":*) words='";
    for (const cl::OptionEnumValue &V : Info.Values)
      OS << V.Name << ' ';
    OS << "' ;;\n";
  }
  std::vector<cl::SubCommand *> All = subcommands();
  All.push_back(&cl::SubCommand::getTopLevel());
  for (cl::SubCommand *Sub : All) {
    OS << "  *:-*:" << (Sub == All.back() ? "*" : Sub->getName())
       << ") words='";
    for (const cl::Option *Option : make_first_range(declaredOptions()))
      if (takes(*Sub, Option))
        OS << spelling(*Option) << ' ';
    OS << "--help' ;;\n";
  }
  OS << "  *) ((COMP_CWORD == 1)) && words='";
  for (const cl::SubCommand *Sub : subcommands())
    OS << Sub->getName() << ' ';
  OS << R"(' ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _llvm_poset_train llvm-poset-train
)";
}

bool poset::printHelpIfAsked(ArrayRef<const char *> Arguments,
                             raw_ostream &OS) {
  StringRef First = Arguments.empty() ? "" : Arguments.front();
  if (First == "--print-man-page" || First == "--print-completion") {
    (First == "--print-man-page" ? printManPage : printCompletion)(OS);
    return true;
  }
  if (none_of(Arguments, [](StringRef Word) {
        return Word == "--help" || Word == "-help" || Word == "-h";
      }))
    return false;
  for (cl::SubCommand *Sub : subcommands())
    if (Sub->getName() == First) {
      OS << usage(*Sub) << "\n\n" << Sub->getDescription() << ".\n";
      printText(sectionsOf(*Sub), OS);
      return true;
    }
  OS << "llvm-poset-train: " << Summary << '\n';
  printText(overview(), OS);
  return true;
}
