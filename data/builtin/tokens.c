// jsmn: splits a document into tokens.

#include "document.h"

#define JSMN_PARENT_LINKS
#include <jsmn.h>

uint64_t tokens(void) {
  enum { Records = 500, MaxTokens = 10 * Records };
  static jsmntok_t Tokens[MaxTokens];
  char *Text = makeDocument(Records);
  for (int I = 0; I != 60; ++I) {
    jsmn_parser Parser;
    jsmn_init(&Parser);
    mix(jsmn_parse(&Parser, Text, strlen(Text), Tokens, MaxTokens));
  }
  mixBytes(Tokens, sizeof(Tokens));
  free(Text);
  return Checksum;
}
