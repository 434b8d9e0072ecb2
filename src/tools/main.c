// The `wherry` tool: finds the command, and sees that what it printed arrived.
#include "tools/json.h"
#include "tools/tool.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

static const tool_command *const commands[] = {&tool_cache,   &tool_devices, &tool_doctor,
                                               &tool_inspect, &tool_pack,    NULL};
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

static int print_help(const tool_command *of) {
  if (of) {
    (void)fputs(of->help, stdout);
    return TOOL_OK;
  }
  puts(
      "Usage: wherry COMMAND [OPTION]... [FILE]...\n"
      "       wherry help [COMMAND | settings]\n"
      "       wherry --version [--json]\n"
      "Wherry runs kernels through OpenCL, Level Zero and CUDA, from C and from SYCL. This tool "
      "looks\n"
      "at its devices, fat binaries and caches. Every command takes --help, --version and --json.\n"
      "Errors go to standard error as text, with --json too.\n\nCommands:");
  for (const tool_command *const *command = commands; *command; command++)
    printf("  %-10s%s\n", (*command)->name, (*command)->summary);
  puts("\nExit status:\n"
       "  0   success\n"
       "  1   a failure, or output that could not be written\n"
       "  2   a wrong command line\n\n"
       "Examples:\n"
       "  wherry doctor\n"
       "  wherry devices\n"
       "  wherry pack -o saxpy.fatbin saxpy.cl saxpy.spv\n"
       "  wherry inspect saxpy.fatbin");
  return TOOL_OK;
}

static int print_version(int argc, char **argv) {
  bool json = false;
  for (int i = 1; i < argc; i++) json |= strcmp(argv[i], "--json") == 0;
  if (!json) {
    printf("wherry %s\n", whr_version());
    return TOOL_OK;
  }
  json_open(NULL, '{');
  json_string("name", "wherry");
  json_string("version", whr_version());
  json_close('}');
  return TOOL_OK;
}

int tool_next_option(int argc, char **argv, const char *short_options, const struct option *options,
                     int *out_exit) {
  int option = getopt_long(argc, argv, short_options, options, NULL);
  if (option == 'h') {
    *out_exit = print_help(running);
  } else if (option == 'V') {
    *out_exit = print_version(argc, argv);
  } else if (option == ':') {
    *out_exit = tool_usage("option '%s' needs a value", argv[optind - 1]);
  } else if (option != '?') {
    return option;
  } else if (optopt && strncmp(argv[optind - 1], "--", 2) != 0) {
    *out_exit = tool_usage("unknown option '-%c'", optopt);
  } else if (optopt) {
    *out_exit = tool_usage("option '%s' takes no value", argv[optind - 1]);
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

static const tool_command *find_command(const char *name) {
  const tool_command *const *command = commands;
  while (*command && strcmp(name, (*command)->name) != 0) command++;
  return *command;
}

static int help(int argc, char **argv) {
  if (argc > 2) return tool_usage("unexpected argument '%s'", argv[2]);
  if (argc < 2 || find_command(argv[1])) return print_help(argc < 2 ? NULL : find_command(argv[1]));
  if (strcmp(argv[1], "settings") != 0) return tool_usage("there is no help on '%s'", argv[1]);
  tool_print_settings_help();
  return TOOL_OK;
}

static int dispatch(int argc, char **argv) {
  static const struct option options[] = {{"json", no_argument, NULL, 'j'}, TOOL_COMMON_OPTIONS};
  if (argc < 2) return tool_usage("no command was given");
  const char *word = argv[1];
  if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help"))
    return help(argc - 1, argv + 1);
  running = find_command(word);
  if (running) return running->run(argc - 1, argv + 1);
  if (*word != '-') return tool_usage("unknown command '%s'", word);
  int code = TOOL_OK, option;
  while ((option = tool_next_option(argc, argv, "+:h", options, &code)) == 'j') continue;
  return option ? tool_usage("the command must come first") : code;
}

// Else a file that is opened later would get the stream's number, and what is printed to it.
static void fill_closed_streams(void) {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
    if (fcntl(stream, F_GETFD) < 0) (void)open("/dev/null", stream ? O_RDONLY : O_WRONLY);
}

int main(int argc, char **argv) {
  fill_closed_streams();
  int code = dispatch(argc, argv);
  if (fflush(stdout) != 0) return tool_fail("cannot write to standard output: %m");
  if (ferror(stdout)) return tool_fail("cannot write to standard output");
  return code;
}
