// Breaks a rule on purpose, to show that the rigs would notice: leak, violation or stale.
#include "direct.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  direct_start(NULL);
  direct_open(NULL);
  // Static, so that it is the loader that sees the leak and not a sanitizer.
  static void *memory;
  memory = direct_alloc(direct.device, WHR_MEMORY_DEVICE, 64);
  if (strcmp(argv[1], "leak") == 0) return 0;

  if (strcmp(argv[1], "violation") == 0) {
    must(direct.plugin->stream_fill(direct.stream, memory, "", 1, 64, NULL));
    direct.plugin->memory_free(direct.context, memory);
    return 0;
  }

  ze_command_list_handle_t list = direct.stream->list;
  direct.plugin->stream_destroy(direct.stream);
  printf("a stale list gave %s\n", lz_result_name(lz.zeCommandListReset(list)));
  return 0;
}
