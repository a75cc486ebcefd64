// Runs a script, which reads the globals "seed" and "repeats".

#include "driver.h"
#include <duktape.h>

int main(int Argc, char **Argv) {
  int Repeats = start(Argc, Argv), Size = 0;
  unsigned char *Script = readAll(Argv[3], &Size);
  duk_context *Context = duk_create_heap_default();
  duk_push_uint(Context, nextRandom());
  duk_put_global_string(Context, "seed");
  duk_push_int(Context, Repeats);
  duk_put_global_string(Context, "repeats");
  int Failed = duk_peval_lstring(Context, (const char *)Script, Size);
  const char *Result = duk_safe_to_string(Context, -1);
  require(!Failed, Result);
  mixBytes(Result, strlen(Result));
  duk_destroy_heap(Context);
  free(Script);
  return finish();
}
