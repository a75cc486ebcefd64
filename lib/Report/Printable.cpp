//===- Printable.cpp - Keep the user's text from acting -------------------===//

#include "Poset/Report/Printable.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Unicode.h"

using namespace llvm;

static std::string escape(StringRef Text, StringRef Kept) {
  std::string Result;
  while (!Text.empty()) {
    const UTF8 *Next = Text.bytes_begin();
    UTF32 Character = 0;
    bool Valid = convertUTF8Sequence(&Next, Text.bytes_end(), &Character,
                                     strictConversion) == conversionOK;
    size_t Length = Valid ? Next - Text.bytes_begin() : 1;
    if (Kept.contains(Text.front()) ||
        (Valid && sys::unicode::isPrintable(static_cast<int>(Character))))
      Result += Text.take_front(Length);
    else
      for (unsigned Byte : Text.take_front(Length).bytes())
        Result += formatv("\\x{0:x-2}", Byte);
    Text = Text.drop_front(Length);
  }
  return Result;
}

std::string poset::printableLine(StringRef Text) { return escape(Text, ""); }

std::string poset::printable(StringRef Text) { return escape(Text, "\n\t"); }
