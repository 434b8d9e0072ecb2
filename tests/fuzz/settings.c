// The input is what a person typed: a setting's value or a selector, and with NULs between them
// the options of a build.
#include "fuzz.h"

#include "base/settings.h"
#include "runtime/options.h"
#include "runtime/selector.h"
#include "runtime/source.h"

// The same text in the other letter case, with blanks around it and around each separator.
static char *retype(const char *text) {
  char *copy = malloc(3 * strlen(text) + 4), *to = copy;
  REQUIRE(copy);
  *to++ = '\t';
  for (; *text; text++) {
    bool letter = (*text | 0x20) >= 'a' && (*text | 0x20) <= 'z', separator = strchr(";:,", *text);
    if (separator) *to++ = ' ';
    *to++ = (char)(letter ? *text ^ 0x20 : *text);
    if (separator) *to++ = ' ';
  }
  stpcpy(to, " \r");
  return copy;
}

static void check_setting(whr_setting_id id, const char *text, const char *retyped) {
  size_t number, again;
  bool accepted = ACCEPTS(whr_setting_parse(id, "NAME", text, &number));
  REQUIRE(accepted || (strstr(whr_error_message(), "NAME") && strstr(whr_error_message(), text)));
  REQUIRE(accepted == ACCEPTS(whr_setting_parse(id, "NAME", retyped, &again)));
  if (!accepted) return;
  char digits[24];
  REQUIRE(number == again && snprintf(digits, sizeof digits, "%zu", number) > 0);
  REQUIRE(ACCEPTS(whr_setting_parse(id, "NAME", digits, &again)) && number == again);
}

static void compare_selectors(const whr_selector *a, const whr_selector *b) {
  static const char *const backends[] = {"opencl", "level_zero", "cuda"};
  REQUIRE(a->term_count == b->term_count);
  for (size_t i = 0; i < 3 * COUNT(backends); i++) {
    const whr_device_info device = {.backend = backends[i / 3],
                                    .type = i % 2 ? WHR_DEVICE_CPU : WHR_DEVICE_GPU,
                                    .index = i % 3};
    bool accepted = whr_selector_accepts(a, &device);
    REQUIRE(accepted == whr_selector_accepts(b, &device));
    REQUIRE(!accepted || whr_selector_may_accept(a, device.backend));
  }
}

static void check_selector(const char *text, const char *retyped) {
  whr_selector a, b;
  bool accepted = ACCEPTS(whr_selector_parse(text, WHR_ERROR_INVALID_SETTING, &a));
  REQUIRE(accepted == ACCEPTS(whr_selector_parse(retyped, WHR_ERROR_INVALID_SETTING, &b)));
  if (accepted) compare_selectors(&a, &b);
  whr_selector_free(&a);
  whr_selector_free(&b);
}

// Nothing that a driver would split or unquote in its own way reaches it.
static void check_options(const fuzz_fields *fields) {
  const char *const *words = (const char *const *)fields->text;
  const whr_build_desc build = {.option_count = fields->count,
                                .options = words,
                                .registered_name_count = 1,
                                .registered_names = words};
  char *text;
  if (ACCEPTS(whr_options_join(&build, &text))) {
    REQUIRE(!strpbrk(text, "\"'\\\t\r\n"));
    for (const char *blank = text; (blank = strchr(blank, ' '));) REQUIRE(*++blank == '-');
    free(text);
  }
  if (ACCEPTS(whr_names_check(&build, WHR_LANGUAGE_SYCL))) REQUIRE(!strpbrk(*words, ";#\"\\\n"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_fields fields = fuzz_split(data, size);
  char *retyped = retype(*fields.text);
  for (whr_setting_id id = 0; id < WHR_SETTING_COUNT; id++)
    check_setting(id, *fields.text, retyped);
  check_selector(*fields.text, retyped);
  check_options(&fields);
  free(retyped);
  fuzz_fields_free(&fields);
  return 0;
}
