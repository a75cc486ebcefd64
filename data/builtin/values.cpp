// PicoJSON: parses a document into standard containers, and copies it.

#include "document.h"

#include <picojson.h>

extern "C" uint64_t values() {
  char *Text = makeDocument(300);
  for (int I = 0; I != 7; ++I) {
    picojson::value Parsed;
    picojson::parse(Parsed, Text, Text + strlen(Text), nullptr);
    picojson::array Copy = Parsed.get<picojson::array>();
    mix(Copy.size() + (picojson::value(Copy) == Parsed));
  }
  free(Text);
  return Checksum;
}
