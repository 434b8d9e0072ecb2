#include "doctor/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const cJSON *findings;

int enter_prefix(void **state) {
  if (enter_folder(state) != 0) return -1;
  expect(0, "mkdir -p p/bin p/lib/wherry icd; cp \"$TOOL_DIR/wherry\" p/bin;"
            "cp -P \"$LIB_DIR\"/libwherry.so* p/lib");
  char here[4096];
  return !getcwd(here, sizeof here) || setenv("XDG_CACHE_HOME", here, 1) ||
         setenv("OCL_ICD_VENDORS", "icd/", 1);
}

void examine_with(int code, const char *setup, const char *options) {
  char command[2048];
  (void)snprintf(command, sizeof command, "PATH=${PATH#*:}; %s p/bin/wherry doctor --json %s",
                 setup, options);
  const cJSON *root = expect_json(code, command);
  assert_string_equal(json_at(root, "ok"), code ? "false" : "true");
  assert_string_equal(complained, "");
  findings = cJSON_GetObjectItem(root, "findings");
}

void examine(int code, const char *setup) { examine_with(code, setup, ""); }

static const char *field(const cJSON *finding, const char *key) {
  const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(finding, key));
  return text ? text : "";
}

void assert_finding(const char *level, const char *check, const char *text, const char *fix) {
  const cJSON *each;
  cJSON_ArrayForEach(each, findings) {
    if (!strcmp(field(each, "level"), level) && !strcmp(field(each, "check"), check) &&
        strstr(field(each, "text"), text) && strstr(field(each, "fix"), fix))
      return;
  }
  (void)fputs(printed, stderr);
  fail_msg("there is no %s %s with '%s' and '%s'", level, check, text, fix);
}

void assert_no_finding(const char *check) {
  const cJSON *each;
  cJSON_ArrayForEach(each, findings) {
    if (!strcmp(field(each, "check"), check)) fail_msg("%s: %s", check, field(each, "text"));
  }
}
