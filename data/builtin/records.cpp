// RapidJSON: parses a document, and writes it again.

#include "document.h"

#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

extern "C" uint64_t records() {
  char *Text = makeDocument(500);
  for (int I = 0; I != 18; ++I) {
    rapidjson::StringStream Input(Text);
    rapidjson::StringBuffer Written;
    rapidjson::Writer<rapidjson::StringBuffer> Writer(Written);
    rapidjson::Reader().Parse(Input, Writer);
    mixBytes(Written.GetString(), Written.GetSize());
  }
  free(Text);
  return Checksum;
}
