// The `wherry` tool: finds the command, and sees that what it printed arrived.
#include "tools/tool.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

static const tool_command *const commands[] = {&tool_cache, &tool_devices, &tool_inspect,
                                               &tool_pack, NULL};
static const tool_command *running;

static void complain(const char *format, va_list arguments) {
  (void)fprintf(stderr, "wherry%s%s: ", running ? " " : "", running ? running->name : "");
  (void)vfprintf(stderr, format, arguments);
  (void)fputc('\n', stderr);
}

int tool_fail(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  complain(format, arguments);
  va_end(arguments);
  return TOOL_FAILED;
}

int tool_usage(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  complain(format, arguments);
  va_end(arguments);
  (void)fprintf(stderr, "Try 'wherry %s%s--help'.\n", running ? running->name : "",
                running ? " " : "");
  return TOOL_USAGE;
}

int tool_next_option(int argc, char **argv, const char *short_options, const struct option *options,
                     int *out_exit) {
  int option = getopt_long(argc, argv, short_options, options, NULL);
  if (option == 'h') {
    (void)fputs(running->help, stdout);
    *out_exit = TOOL_OK;
  } else if (option == ':') {
    *out_exit = tool_usage("option '%s' needs a value", argv[optind - 1]);
  } else if (option != '?') {
    return option;
  } else if (optopt && strncmp(argv[optind - 1], "--", 2) != 0) {
    *out_exit = tool_usage("unknown option '-%c'", optopt);
  } else {
    *out_exit = tool_usage("unknown option '%s'", argv[optind - 1]);
  }
  return 0;
}

whr_status tool_from_library(whr_status status) {
  return status == WHR_OK ? WHR_OK : whr_fail(status, "%s", whr_last_error());
}

void tool_print_text(FILE *stream, const char *text) {
  for (const unsigned char *at = (const unsigned char *)text; *at; at++)
    (void)fprintf(stream, iscntrl(*at) ? "\\x%02x" : "%c", *at);
}

tool_version_text tool_spirv_version(uint32_t version) {
  tool_version_text result;
  (void)snprintf(result.text, sizeof result.text, "%u.%u", version >> 16 & 255, version >> 8 & 255);
  return result;
}

static int print_help(void) {
  puts("Usage: wherry COMMAND [OPTION]... [FILE]...\n"
       "       wherry --help | --version\n\nCommands:");
  for (const tool_command *const *command = commands; *command; command++)
    printf("  %-10s%s\n", (*command)->name, (*command)->summary);
  puts("\n'wherry COMMAND --help' describes a command.\n"
       "The exit code is 0 for success, 1 for a failure and 2 for a wrong command line.\n\n"
       "Examples:\n"
       "  wherry devices\n"
       "  wherry pack -o saxpy.fatbin saxpy.cl saxpy.spv\n"
       "  wherry inspect saxpy.fatbin");
  return TOOL_OK;
}

static int dispatch(int argc, char **argv) {
  if (argc < 2) return tool_usage("no command was given");
  const char *word = argv[1];
  if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help")) return print_help();
  if (!strcmp(word, "--version")) {
    printf("wherry %s\n", whr_version());
    return TOOL_OK;
  }
  for (const tool_command *const *command = commands; *command; command++) {
    if (strcmp(word, (*command)->name) != 0) continue;
    running = *command;
    return running->run(argc - 1, argv + 1);
  }
  return tool_usage("unknown %s '%s'", word[0] == '-' ? "option" : "command", word);
}

int main(int argc, char **argv) {
  int code = dispatch(argc, argv);
  if (fflush(stdout) != 0) return tool_fail("cannot write to standard output: %m");
  if (ferror(stdout)) return tool_fail("cannot write to standard output");
  return code;
}
