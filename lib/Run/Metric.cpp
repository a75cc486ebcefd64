//===- Metric.cpp - Read a number as its tool prints it -------------------===//

#include "Poset/Run/Metric.h"
#include "Poset/Support/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/JSON.h"
#include <cmath>

using namespace llvm;
using namespace poset;

Expected<Regex> poset::compileMetricPattern(StringRef Pattern) {
  std::string Posix;
  for (bool InBrackets = false; !Pattern.empty();) {
    size_t Length = 1;
    if (Pattern.size() > 1 && Pattern[0] == '\\' && isAlpha(Pattern[1])) {
      StringRef Class = StringSwitch<StringRef>(Pattern.substr(1, 1))
                            .CaseLower("d", "0-9")
                            .CaseLower("s", "[:space:]")
                            .CaseLower("w", "[:alnum:]_")
                            .Case("t", "\t")
                            .Default("");
      bool IsNegated = toLower(Pattern[1]) != Pattern[1];
      if (Class.empty() || (IsNegated && InBrackets))
        return createStringError("'" + Pattern.take_front(2) +
                                 "' is not supported here");
      Posix += InBrackets ? Class.str()
                          : ((IsNegated ? "[^" : "[") + Class + "]").str();
      Pattern = Pattern.drop_front(2);
      continue;
    }
    if (InBrackets && Pattern.starts_with("[:"))
      Length = std::min(Pattern.find(']'), Pattern.size() - 1) + 1;
    else if (InBrackets)
      InBrackets = Pattern[0] != ']';
    else if (Pattern[0] == '\\')
      Length = 2;
    else if (Pattern[0] == '[') {
      InBrackets = true;
      Length += Pattern.substr(1).starts_with("^");
      Length += Pattern.substr(Length).starts_with("]");
    }
    Posix += Pattern.take_front(Length);
    Pattern = Pattern.substr(Length);
  }
  Regex Compiled(Posix);
  if (std::string Trouble; !Compiled.isValid(Trouble))
    return createStringError(Trouble);
  return Compiled;
}

/// Zero if \p Unit is not one of time.
static double secondsIn(StringRef Unit) {
  static constexpr std::pair<StringLiteral, double> Units[] = {
      {"ps psec picoseconds", 1e-12},
      {"ns nsec nsecs nanoseconds", 1e-9},
      {"us \u00b5s \u03bcs usec usecs microseconds", 1e-6},
      {"ms msec msecs milliseconds", 1e-3},
      {"s sec secs second seconds", 1},
      {"min mins minute minutes", 60},
      {"h hour hours", 3600}};
  for (const auto &[Names, Seconds] : Units)
    if (is_contained(split(Names, ' '), Unit))
      return Seconds;
  return 0;
}

std::optional<double> poset::conversionFactor(StringRef From, StringRef To) {
  if (From == To)
    return 1;
  auto [Own, OwnPer] = From.split('/');
  auto [Other, OtherPer] = To.split('/');
  if (OwnPer != OtherPer || secondsIn(Own) == 0 || secondsIn(Other) == 0)
    return std::nullopt;
  return secondsIn(Own) / secondsIn(Other);
}

namespace {
/// A line, and the parts of it that the pattern and its group match.
struct Match {
  StringRef Line, Whole, Group;
};
} // namespace

/// Those of \p Text, or with \p OnlyLast those of its last line that has any.
static std::vector<Match> findMatches(const Regex &Pattern, StringRef Text,
                                      bool OnlyLast) {
  std::vector<Match> Found;
  while (!Text.empty() && (Found.empty() || !OnlyLast)) {
    size_t Break = Text.rfind('\n');
    StringRef Line = Text.substr(Break + 1);
    Text = Text.take_front(Break == StringRef::npos ? 0 : Break);
    Line.consume_back("\r");
    StringRef Rest = Line;
    for (SmallVector<StringRef> Groups;
         Pattern.match(Rest, &Groups) && !Groups[0].empty();
         Rest = Rest.substr(Groups[0].end() - Rest.begin())) {
      // What is left of a line is not the start of one.
      if (Rest.begin() != Line.begin() && Groups[0].begin() == Rest.begin() &&
          !Pattern.match("\n" + Rest.str()))
        break;
      if (StringRef Group = Groups[Groups.size() > 1]; any_of(Group, isDigit))
        Found.push_back({Line, Groups[0], Group});
    }
  }
  return Found;
}

/// What a tool may put between thousands.
static constexpr StringLiteral Separators[] = {
    ",", "'", "_", "\u00a0", "\u2009", "\u202f", "\u2019"};

/// The whole number, of which \p M may have caught only a part. Where the
/// pattern goes on past its group, it says where the number ends.
static StringRef widen(const Match &M) {
  static const std::string Joint =
      "(\\.|" + join(ArrayRef(Separators), "|") + ")";
  static const Regex Left("[0-9](" + Joint + "?[0-9])*" + Joint + "?$"),
      Right("^(" + Joint + "?[0-9])+");
  const char *Begin = M.Group.begin(), *End = M.Group.end();
  SmallVector<StringRef> Groups;
  if (Begin == M.Whole.begin() && !M.Group.starts_with("-") &&
      !M.Group.starts_with("+") &&
      Left.match(
          StringRef(M.Line.begin(), Begin - M.Line.begin()).take_back(64),
          &Groups))
    Begin = Groups[0].begin();
  if (End == M.Whole.end() &&
      Right.match(StringRef(End, M.Line.end() - End), &Groups))
    End = Groups[0].end();
  return StringRef(Begin, End - Begin).trim();
}

static Expected<double> readNumber(StringRef Text, StringRef Before,
                                   bool MayHaveMore) {
  static const Regex Grouped("^[-+]?[1-9][0-9]?[0-9]?((" +
                             join(ArrayRef(Separators), "|") +
                             ")[0-9]{3})+(\\.[0-9]*)?$"),
      // Two numbers with a space between are more likely two.
      Spaced("(^|[[:space:]=:])[1-9][0-9]?[0-9]? (0[0-9]{2}|[0-9]{3} "
             "[0-9]{3})(\\.[0-9]*)?$"),
      Clock("[0-9]:$"), Minutes("([0-9]+)m$");
  std::string Digits = Text.str();
  if (Grouped.match(Text))
    for (StringRef Separator : Separators)
      Digits = replaceAll(Digits, Separator, "");
  double Value = 0;
  if (!to_float(Digits, Value) ||
      (MayHaveMore &&
       (Spaced.match((Before + Text).str()) || Clock.match(Before))))
    return createStringError(
        "the metric in '" + Before.take_back(12).ltrim() + Text +
        "' could be read in more than one way; print it with LC_ALL=C, or give "
        "a --metric-regex that shows where the number begins and ends");
  // As the shell's time prints 1m2.5s.
  SmallVector<StringRef> Groups;
  if (unsigned Count = 0;
      Minutes.match(Before, &Groups) && to_integer(Groups[1], Count, 10))
    Value += 60.0 * Count;
  return Value;
}

Expected<Metric> poset::takeMetric(StringRef Pattern, std::string &Output,
                                   StringRef Errors) {
  Expected<Regex> Compiled = compileMetricPattern(Pattern);
  if (!Compiled)
    return Compiled.takeError();
  bool TakesLast = Pattern == AnyNumber;
  std::vector<Match> Found = findMatches(*Compiled, Output, TakesLast);
  bool IsInOutput = !Found.empty();
  if (!IsInOutput)
    Found = findMatches(*Compiled, Errors, TakesLast);
  if (Found.empty())
    return createStringError(
        TakesLast ? "it printed no positive number to take as the metric"
                  : "--metric-regex matches no number in what it printed");
  const Match &M = Found.back();
  StringRef Number = widen(M);
  for (const Match &Other : Found)
    if (!TakesLast && widen(Other).end() != Number.end())
      return createStringError("--metric-regex matches both '" +
                               M.Line.trim().take_front(80) + "' and '" +
                               Other.Line.trim().take_front(80) +
                               "'; make it match one number, or give each "
                               "benchmark a --run of its own");

  StringRef Before(M.Line.begin(), Number.begin() - M.Line.begin()),
      After = M.Line.substr(Number.end() - M.Line.begin());
  Metric Result;
  if (Error E = readNumber(Number, Before.take_back(32),
                           M.Group.begin() == M.Whole.begin())
                    .moveInto(Result.Value))
    return E;
  if (!std::isfinite(Result.Value) || Result.Value <= 0)
    return createStringError(
        "it printed no positive number to take as the metric");
  StringRef Unit = After.ltrim(' ').take_while(
      [](char C) { return isAlpha(C) || C == '/' || !isASCII(C); });
  Result.Unit = json::isUTF8(Unit) ? Unit.str() : json::fixUTF8(Unit);
  Result.HasOtherOutput = !StringRef(Output).trim().empty();
  if (!IsInOutput)
    return Result;

  Result.HasOtherOutput = StringRef(Output).trim() != M.Line.trim() ||
                          any_of(Before.rtrim("0123456789m"), isDigit) ||
                          any_of(After, isDigit);
  // The padding before a number varies with its width, and a unit of time with
  // its size.
  size_t Begin = (Before.ends_with("m") && Unit == "s"
                      ? Before.drop_back().rtrim("0123456789")
                      : Before)
                     .rtrim(' ')
                     .end() -
                 Output.data();
  size_t End = (secondsIn(Unit.split('/').first) > 0 ? Unit : Number).end() -
               Output.data();
  Output.erase(Begin, End - Begin);
  return Result;
}
