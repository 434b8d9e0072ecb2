#include "tools/doctor/report.h"

#include "base/list.h"
#include "image/reader.h"
#include "image/translation.h"
#include "tools/json.h"
#include "tools/tool.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const level_names[] = {"ok", "note", "warning", "problem"};
static const char step_mark[] = "step";

static whr_list texts;
static finding *all;
static size_t all_count;
static int parent = -1;

static _Noreturn void run_out(void) { _exit(tool_fail("the host is out of memory")); }

static char *keep_list(const char *format, va_list arguments) {
  char *text;
  if (vasprintf(&text, format, arguments) < 0 || whr_list_push(&texts, text) != WHR_OK) run_out();
  return text;
}

char *keep(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = keep_list(format, arguments);
  va_end(arguments);
  return text;
}

static void add(finding found) {
  if (whr_array_grow((void *)&all, all_count, sizeof found) != WHR_OK) run_out();
  all[all_count++] = found;
}

static void send(const char *kind, const char *check, const char *text, const char *fix) {
  (void)dprintf(parent, "%s%c%s%c%s%c%s%c", kind, 0, check, 0, text, 0, fix, 0);
}

void report(level how_bad, const char *check, const char *fix, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  finding found = {how_bad, check, keep_list(format, arguments), fix ? fix : ""};
  va_end(arguments);
  if (parent >= 0)
    send(level_names[how_bad], check, found.text, found.fix);
  else
    add(found);
}

finding *findings(size_t *out_count) {
  *out_count = all_count;
  return all;
}

void report_to(int pipe) { parent = pipe; }

void report_step(const char *step) { send(step_mark, "", step, ""); }

const char *report_receive(const char *data, size_t size) {
  const char *step = NULL;
  for (whr_fields rest = {data, size}; rest.size;) {
    const char *kind = whr_fields_take(&rest), *check = keep("%s", whr_fields_take(&rest));
    const char *text = keep("%s", whr_fields_take(&rest));
    const char *fix = keep("%s", whr_fields_take(&rest));
    if (strcmp(kind, step_mark) == 0) step = text;
    for (level each = LEVEL_OK; each <= LEVEL_PROBLEM; each++)
      if (strcmp(kind, level_names[each]) == 0) add((finding){each, check, text, fix});
  }
  return step;
}

static void print_lines(const char *label, const char *text) {
  char *rest = keep("%s", text);
  for (const char *line; (line = strsep(&rest, "\n"));) {
    if (!*line) continue;
    printf("  %-8s ", label);
    tool_print_text(stdout, line);
    putchar('\n');
    label = "";
  }
}

static void print_group(const char *group, const char *heading) {
  for (const finding *each = all; each < all + all_count; each++) {
    if (strncmp(each->check, group, strlen(group)) != 0) continue;
    if (heading) puts(heading);
    heading = NULL;
    print_lines(level_names[each->level], each->text);
    if (*each->fix) print_lines("", keep("-> %s", each->fix));
  }
}

static void print_text(const size_t *counts) {
  static const char *const groups[][2] = {
      {"install.", "Installation"},  {"setting.", "Settings"},  {"loader.", "Loaders"},
      {"driver.", "OpenCL drivers"}, {"backend.", "Back ends"}, {"device.", "Devices"},
      {"hardware.", "Hardware"},     {"compiler.", "Compiler"}, {"cache.", "Caches"}};
  for (size_t i = 0; i < WHR_COUNT(groups); i++) print_group(groups[i][0], groups[i][1]);
  size_t problems = counts[LEVEL_PROBLEM], warnings = counts[LEVEL_WARNING];
  printf("\n%zu problem%s, %zu warning%s\n", problems, problems == 1 ? "" : "s", warnings,
         warnings == 1 ? "" : "s");
}

static void print_json(const size_t *counts) {
  json_open(NULL, '{');
  json_bool("ok", !counts[LEVEL_PROBLEM]);
  json_number("problems", counts[LEVEL_PROBLEM]);
  json_number("warnings", counts[LEVEL_WARNING]);
  json_open("findings", '[');
  for (const finding *each = all; each < all + all_count; each++) {
    json_open(NULL, '{');
    json_string("check", each->check);
    json_string("level", level_names[each->level]);
    json_string("text", each->text);
    json_string("fix", *each->fix ? each->fix : NULL);
    json_close('}');
  }
  json_close(']');
  json_close('}');
}

size_t report_print(bool json) {
  size_t counts[LEVEL_PROBLEM + 1] = {0};
  for (size_t i = 0; i < all_count; i++) counts[all[i].level]++;
  (json ? print_json : print_text)(counts);
  return counts[LEVEL_PROBLEM];
}

const char *variable(const char *name) {
  const char *value = getenv(name);
  return value && *value ? value : NULL;
}
