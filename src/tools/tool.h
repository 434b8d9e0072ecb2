// What the commands of `wherry` share.
#ifndef WHR_TOOLS_TOOL_H
#define WHR_TOOLS_TOOL_H

#include "base/error.h"

#include <getopt.h>
#include <stdio.h>

enum { TOOL_OK = 0, TOOL_FAILED = 1, TOOL_USAGE = 2 };

typedef struct tool_command {
  const char *name;
  const char *summary;
  const char *help; ///< also its part of the manual page: man/make-page has the layout
  int (*run)(int argc, char **argv); ///< `argv[0]` is the command's name; gives the exit code
} tool_command;

extern const tool_command tool_cache, tool_devices, tool_doctor, tool_inspect, tool_pack;

void tool_print_settings_help(void);

/// Ends each command's table of options.
#define TOOL_COMMON_OPTIONS                                                                        \
  {"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'V'}, {0}

/// Both print one message on stderr, under the running command's name, and give its exit code.
int tool_fail(const char *format, ...) WHR_PRINTF(1);
int tool_usage(const char *format, ...) WHR_PRINTF(1);

/// `getopt_long` for a command. `short_options` starts with ":h". Gives the next option or -1; or
/// 0, having printed the help, the version or a mistake and set `*out_exit`.
int tool_next_option(int argc, char **argv, const char *short_options, const struct option *options,
                     int *out_exit);

/// The tool has its own copy of src/base for the image reader, and so its own message. This makes
/// the library's message the tool's.
whr_status tool_from_library(whr_status status);

/// The usable devices, in a list that the caller frees. The library's message becomes the tool's.
whr_status tool_list_devices(whr_device ***out_devices, size_t *out_count);

/// Writes text from a file or a driver with its control characters escaped, so it keeps to a line.
void tool_print_text(FILE *stream, const char *text);

/// "1.4" for a SPIR-V header's 0x00010400.
typedef struct tool_version_text {
  char text[8];
} tool_version_text;
tool_version_text tool_spirv_version(uint32_t version);

#endif
