#include "tools/shell.h"

#include "base/file.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

char *printed, *complained;
static char folder[32];
static cJSON *parsed;

static int shell(const char *line) {
  // NOLINTNEXTLINE(bugprone-command-processor): the commands are the tests' own literals
  int status = system(line);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

int enter_folder(void **state) {
  (void)state;
  (void)snprintf(folder, sizeof folder, "a folder XXXXXX");
  return mkdtemp(folder) && chdir(folder) == 0 ? 0 : -1;
}

int leave_folder(void **state) {
  (void)state;
  free(printed);
  free(complained);
  cJSON_Delete(parsed);
  printed = complained = NULL;
  parsed = NULL;
  return chdir("..") || setenv("FOLDER", folder, 1) || shell("rm -r \"$FOLDER\"");
}

static void load(const char *path, char **text) {
  void *data = NULL;
  size_t size = 0;
  assert_int_equal(whr_file_read(path, &data, &size), WHR_OK);
  free(*text);
  *text = data;
}

void expect(int code, const char *command) {
  assert_int_equal(setenv("COMMAND", command, 1), 0);
  int got = shell("PATH=$TOOL_DIR:$PATH sh -ec \"$COMMAND\" >.out 2>.err");
  load(".out", &printed);
  load(".err", &complained);
  // A sanitizer's report exits with 1 too, and a pipe hides even that.
  if (strstr(complained, "Sanitizer") || strstr(complained, "runtime error:"))
    fail_msg("%s\n%s", command, complained);
  if (got != code)
    fail_msg("%s\nexited with %d, not %d:\n%s%s", command, got, code, printed, complained);
}

void assert_holds(const char *text, const char *part) {
  if (!strstr(text, part)) fail_msg("'%s' is not in:\n%s", part, text);
}

void expect_complaint(int code, const char *command, const char *text) {
  expect(code, command);
  assert_holds(complained, text);
}

const cJSON *expect_json(int code, const char *command) {
  expect(code, command);
  cJSON_Delete(parsed);
  parsed = cJSON_ParseWithOpts(printed, NULL, 1);
  if (!parsed) fail_msg("this is not JSON:\n%s", printed);
  return parsed;
}

const char *json_at(const cJSON *root, const char *path) {
  static char text[4096];
  (void)snprintf(text, sizeof text, "%s", path);
  for (char *rest = text, *step; root && (step = strsep(&rest, "."));)
    root = isdigit((unsigned char)*step) ? cJSON_GetArrayItem(root, (int)strtol(step, NULL, 10))
                                         : cJSON_GetObjectItemCaseSensitive(root, step);
  return root && cJSON_PrintPreallocated((cJSON *)root, text, sizeof text, 0) ? text : "absent";
}

void put_file(const char *path, const char *text) {
  assert_int_equal(whr_file_write(path, text, strlen(text)), WHR_OK);
}
