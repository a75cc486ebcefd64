//===- GccJob.cpp - Take a job of GCC's apart, and question GCC -----------===//

#include "GccJob.h"
#include "CommandLine.h"
#include "RecordedRun.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poset;

std::vector<Command> poset::parseGccJobs(StringRef Text) {
  std::vector<Command> Jobs;
  for (StringRef Line : split(Text, '\n')) {
    // Under -pipe, a job names the next in this way.
    Line.consume_back(" |");
    if (Line.starts_with(" ") && !Line.trim().empty())
      Jobs.push_back(tokenize(Line));
  }
  return Jobs;
}

GccJob::GccJob(StringRef Driver, ArrayRef<std::string> Job)
    : Driver(Driver), Program(Job.front()) {
  static constexpr StringLiteral ForPreprocessor[] = {
      "-D", "-I", "-U", "-idirafter", "-iquote", "-isystem"};
  static constexpr StringLiteral ForLayout[] = {"-imultiarch", "-imultilib",
                                                "-iprefix", "-isysroot"};
  static constexpr StringLiteral NamingOutputs[] = {
      "-MD",       "-MF",      "-MMD",           "-MQ",      "-MT",
      "-aux-info", "-auxbase", "-auxbase-strip", "-dumpdir", "-dumpbase-ext",
      "-dumpbase", "-o",       "--param"};
  for (size_t I = 1; I < Job.size(); ++I) {
    StringRef Word = Job[I];
    auto TakePair = [&] { return Job.slice(I++).take_front(2); };
    if (is_contained(ForPreprocessor, Word))
      append_range(Preprocessor, TakePair());
    else if (is_contained(ForLayout, Word))
      append_range(Layout, TakePair());
    else if (is_contained(NamingOutputs, Word))
      ++I;
    else if ((Word == "-include" || Word == "-imacros") && I + 1 != Job.size())
      // Clang's driver would take up a header that GCC has precompiled.
      Preprocessor.insert(Preprocessor.end(),
                          {"-Xclang", Word.str(), "-Xclang", Job[++I]});
    else if (is_contained(ForPreprocessor, Word.take_front(2)))
      Preprocessor.push_back(Word.str());
    else if (Word.starts_with("-nostdinc"))
      Layout.push_back(Word.str());
    else if (Word.starts_with("-") && Word.size() > 1)
      Options.push_back(Word.str());
    else
      Source = Word;
  }
}

Macros poset::parseMacros(StringRef Text) {
  Macros Defined;
  for (StringRef Line : split(Text, '\n'))
    if (Line.consume_front("#define "))
      if (auto [Name, Value] = Line.split(' '); !Name.contains('('))
        Defined[Name] = Value.str();
  return Defined;
}

Expected<GccFacts> GccFacts::ask(const GccJob &Job, StringRef Scratch) {
  auto OfCompiler = [&](const Command &Question) {
    Command Line{Job.Program, "-quiet", "/dev/null"};
    append_range(Line,
                 concat<const std::string>(Job.Layout, Job.Options, Question));
    return Line;
  };
  std::string MacroFile = (Scratch + "/macros").str(), Machine, Headers, Search,
              Assembly, Help, Definitions;
  for (const auto &[Answer, Line] :
       {std::pair(&Machine, Command{Job.Driver, "-dumpmachine"}),
        std::pair(&Headers, Command{Job.Driver, "-print-file-name=include"}),
        std::pair(&Search, OfCompiler({"-E", "-dM", "-v", "-o", MacroFile})),
        std::pair(&Assembly, OfCompiler({"-o", "-"})),
        std::pair(&Help, Command{Job.Driver, "--help=optimizers"})})
    if (Error E = askProgram(Line, Scratch).moveInto(*Answer))
      return E;
  if (Error E = readFile(MacroFile).moveInto(Definitions))
    return E;

  GccFacts Facts{StringRef(Machine).trim().str(), parseMacros(Definitions)};
  Facts.OwnHeaders = absolutePath(StringRef(Headers).trim());
  StringRef List = StringRef(Search).split("<...> search starts here:").second;
  for (StringRef Line : split(List.split("End of search list.").first, '\n'))
    if (Line.consume_front(" "))
      Facts.SystemHeaders.push_back(Line.str());
  Facts.FPU = getToken(StringRef(Assembly).split("\t.fpu ").second).first;
  for (StringRef Line : split(Help, '\n'))
    if (Line.consume_front("  -f"))
      Facts.Optimizations.push_back(
          Line.take_front(Line.find_first_of(" =[<")).str());
  return Facts;
}
