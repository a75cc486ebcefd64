//===- JSON.cpp - Parse JSON that is not trusted --------------------------===//

#include "Poset/Support/JSON.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

static constexpr int MaxDepth = 64;

/// LLVM's parser recurses without a limit, so the depth is checked first.
static Error checkBrackets(StringRef Text) {
  int Depth = 0;
  bool InString = false;
  for (size_t I = 0; I < Text.size(); ++I) {
    char C = Text[I];
    if (InString && C == '\\')
      ++I;
    else if (C == '"')
      InString = !InString;
    else if (!InString)
      Depth += (C == '[' || C == '{') - (C == ']' || C == '}');
    if (Depth > MaxDepth)
      return createStringError(
          formatv("nested too deeply: the limit is {0} levels", MaxDepth));
  }
  if (Depth > 0 && Text.ltrim().starts_with("{"))
    return createStringError("cut short: the JSON ends before it is closed");
  return Error::success();
}

Expected<json::Value> poset::parseBoundedJSON(StringRef Text) {
  Text.consume_front("\xEF\xBB\xBF");
  if (Text.trim().empty())
    return createStringError("the file is empty");
  if (Error E = checkBrackets(Text))
    return E;
  Expected<json::Value> JSON = json::parse(Text);
  if (!JSON)
    return createStringError("not valid JSON: " + toString(JSON.takeError()));
  return JSON;
}

std::string poset::writeJSON(function_ref<void(json::OStream &)> Write) {
  std::string Text;
  raw_string_ostream OS(Text);
  // Strings are written a character at a time.
  OS.SetBuffered();
  json::OStream J(OS);
  Write(J);
  OS.flush();
  return Text;
}
