#include "runtime/options.h"

#include "image/reader.h"
#include "image/source/includes.h"
#include "runtime/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r\n\f\v"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum {
  CL = 1 << 0,     ///< clang takes it for OpenCL C
  SYCL = 1 << 1,   ///< and for SYCL
  DIRECT = 1 << 2, ///< a driver takes it for OpenCL C
  DRIVER = 1 << 3, ///< and for compiled code
  EVERY = 1 << 4   ///< it is accepted in every language, and where nobody takes it has no effect
};

/// A '*' at the end of a name stands for any letters, digits and "_+-.=".
static const struct rule {
  const char *name;
  unsigned uses;
} rules[] = {
    {"-cl-std=CL1.0", CL | DIRECT},
    {"-cl-std=CL1.1", CL | DIRECT},
    {"-cl-std=CL1.2", CL | DIRECT},
    {"-cl-std=CL2.0", CL | DIRECT},
    {"-cl-std=CL3.0", CL | DIRECT},
    {"-cl-single-precision-constant", CL | DIRECT},
    {"-cl-strict-aliasing", CL | DIRECT},
    {"-cl-kernel-arg-info", DIRECT},
    {"-cl-opt-disable", DIRECT | DRIVER},
    {"-cl-no-subgroup-ifp", DIRECT | DRIVER},
    {"-cl-denorms-are-zero", CL | DIRECT | DRIVER},
    {"-cl-fast-relaxed-math", CL | DIRECT | DRIVER},
    {"-cl-finite-math-only", CL | DIRECT | DRIVER},
    {"-cl-fp32-correctly-rounded-divide-sqrt", CL | DIRECT | DRIVER},
    {"-cl-mad-enable", CL | DIRECT | DRIVER},
    {"-cl-no-signed-zeros", CL | DIRECT | DRIVER},
    {"-cl-uniform-work-group-size", CL | DIRECT | DRIVER},
    {"-cl-unsafe-math-optimizations", CL | DIRECT | DRIVER},
    {"-cl-intel-*", DIRECT | DRIVER},
    {"-cl-nv-*", DIRECT | DRIVER},
    {"-ze-*", DRIVER},
    {"-w", CL | SYCL | DIRECT | EVERY},
    {"-Werror", CL | SYCL | DIRECT | EVERY},
    {"-W*", CL | SYCL},
    {"-pedantic", CL | SYCL},
    {"-pedantic-errors", CL | SYCL},
    {"-ferror-limit=*", CL | SYCL},
    {"-g", DIRECT | EVERY},
    {"-g0", EVERY},
    {"-gline-tables-only", EVERY},
    {"-O0", EVERY},
    {"-O1", EVERY},
    {"-O2", EVERY},
    {"-O3", EVERY},
    {"-Os", EVERY},
    {"-std=c++17", SYCL},
    {"-std=c++2*", SYCL},
    {"-std=gnu++17", SYCL},
    {"-std=gnu++2*", SYCL},
    {"-ffast-math", SYCL},
    {"-fno-fast-math", SYCL},
    {"-ffinite-math-only", SYCL},
    {"-fno-finite-math-only", SYCL},
    {"-ffp-contract=*", SYCL},
    {"-ffp-model=*", SYCL},
    {"-fstrict-aliasing", SYCL},
    {"-fno-strict-aliasing", SYCL},
    {"-fwrapv", SYCL},
    {"-funroll-loops", SYCL},
    {"-fno-unroll-loops", SYCL},
    {"-fconstexpr-depth=*", SYCL},
    {"-fconstexpr-steps=*", SYCL},
    {"-ftemplate-depth=*", SYCL},
    {"-ftemplate-backtrace-limit=*", SYCL},
    {"-fsycl", EVERY},
    {"-fsycl-device-code-split=auto", SYCL},
    {"-fsycl-device-code-split=off", SYCL},
    {"-fsycl-device-code-split=per_kernel", SYCL},
    {"-fsycl-device-code-split=per_source", SYCL},
    {"-fsycl-instrument-device-code", EVERY},
    {"-fsycl-allow-device-image-dependencies", EVERY},
};

static unsigned uses_of(const char *word) {
  for (size_t i = 0; i < WHR_COUNT(rules); i++) {
    size_t fixed = strcspn(rules[i].name, "*");
    if (strncmp(word, rules[i].name, fixed) != 0) continue;
    const char *rest = word + fixed;
    if (rules[i].name[fixed] ? *rest && !rest[strspn(rest, LETTERS "+-.=")] : !*rest)
      return rules[i].uses;
  }
  return 0;
}

static whr_status push(whr_list *list, const char *prefix, const char *text) {
  WHR_TRY(whr_list_reserve(list, 1));
  char *copy;
  if (asprintf(&copy, "%s%s", prefix, text) < 0) return whr_fail_no_memory();
  list->items[list->count++] = copy;
  return WHR_OK;
}

static whr_status add_flag(whr_options *options, whr_language language, const char *word) {
  unsigned uses = uses_of(word);
  unsigned clang = language == WHR_LANGUAGE_SYCL       ? SYCL
                   : language == WHR_LANGUAGE_OPENCL_C ? CL
                                                       : 0;
  unsigned direct = language == WHR_LANGUAGE_OPENCL_C || !language ? DIRECT : 0;
  if (!(uses & (clang | direct | DRIVER | EVERY)))
    return whr_fail(WHR_ERROR_INVALID_VALUE, "the option '%s' is not supported%s", word,
                    uses ? " for this kind of code" : "");
  if (uses & clang) WHR_TRY(push(&options->clang, "", word));
  if (uses & direct) WHR_TRY(push(&options->direct, "", word));
  return uses & DRIVER ? push(&options->driver, "", word) : WHR_OK;
}

// No flag holds a blank, so an option that does can only be a row of them.
static whr_status add_flags(whr_options *options, whr_language language, const char *row) {
  char *copy = strdup(row), *rest = NULL;
  if (!copy) return whr_fail_no_memory();
  whr_status status = WHR_OK;
  for (char *word = strtok_r(copy, BLANKS, &rest); word && status == WHR_OK;
       word = strtok_r(NULL, BLANKS, &rest))
    status = add_flag(options, language, word);
  free(copy);
  return status;
}

static whr_status add_macro(whr_options *options, bool defines, const char *text) {
  WHR_TRY(whr_macro_check((whr_macro){text, !defines}));
  return push(&options->macros, defines ? "-D" : "-U", text);
}

whr_status whr_options_read(const whr_build_desc *build, whr_language language,
                            whr_options *out_options) {
  *out_options = (whr_options){0};
  for (size_t i = 0; i < build->option_count; i++) {
    const char *option = build->options[i] + strspn(build->options[i], BLANKS);
    bool backend = strncmp(option, "-Xs", 3) == 0;
    if (!backend && !(option[0] == '-' && option[1] && strchr("DUI", option[1]))) {
      WHR_TRY(add_flags(out_options, language, option));
      continue;
    }
    const char *value = option + 2 + backend;
    value += strspn(value, BLANKS);
    if (!*value && i + 1 < build->option_count) value = build->options[++i];
    if (!*value) return whr_fail(WHR_ERROR_INVALID_VALUE, "the option '%s' needs a value", option);
    if (backend)
      WHR_TRY(add_flags(out_options, WHR_LANGUAGE_SPIRV, value));
    else if (language == WHR_LANGUAGE_SPIRV)
      return whr_fail(WHR_ERROR_INVALID_VALUE, "the option '%s' is not supported for SPIR-V",
                      option);
    else if (option[1] == 'I')
      WHR_TRY(push(&out_options->folders, "", value));
    else
      WHR_TRY(add_macro(out_options, option[1] == 'D', value));
  }
  return WHR_OK;
}

void whr_options_free(whr_options *options) {
  whr_list *lists[] = {&options->macros, &options->folders, &options->clang, &options->driver,
                       &options->direct};
  for (size_t i = 0; i < WHR_COUNT(lists); i++) {
    for (size_t k = 0; k < lists[i]->count; k++) free(lists[i]->items[k]);
    whr_list_free(lists[i]);
  }
}

whr_status whr_words_join(const whr_list *words, char **out_text) {
  size_t size = 1;
  for (size_t i = 0; i < words->count; i++) size += strlen(words->items[i]) + 1;
  char *end = *out_text = calloc(size, 1);
  if (!end) return whr_fail_no_memory();
  for (size_t i = 0; i < words->count; i++)
    end = stpcpy(stpcpy(end, i ? " " : ""), words->items[i]);
  return WHR_OK;
}

// Drivers disagree on quoting, so a macro must be one plain word. An image's includes are inlined.
static whr_status gather(whr_options *options) {
  if (options->folders.count)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "the option '-I' is supported for source only");
  for (size_t i = 0; i < options->direct.count; i++)
    if (!(uses_of(options->direct.items[i]) & DRIVER))
      WHR_TRY(push(&options->driver, "", options->direct.items[i]));
  for (size_t i = 0; i < options->macros.count; i++) {
    const char *macro = options->macros.items[i];
    if (strpbrk(macro, BLANKS "\"'\\"))
      return whr_fail(
          WHR_ERROR_INVALID_VALUE,
          "the option '%s' holds a blank or a quote, which is supported for source only", macro);
    WHR_TRY(push(&options->driver, "", macro));
  }
  return WHR_OK;
}

whr_status whr_options_join(const whr_build_desc *build, char **out_text) {
  *out_text = NULL;
  whr_options options;
  whr_status status = whr_options_read(build, 0, &options);
  if (status == WHR_OK) status = gather(&options);
  if (status == WHR_OK) status = whr_words_join(&options.driver, out_text);
  whr_options_free(&options);
  return status;
}

whr_status whr_options_for_opencl_c(whr_options *options, bool open, char **out_text) {
  // The plugin would choose the device's newest, and clang 1.2.
  bool has_version = false;
  for (size_t i = 0; i < options->direct.count; i++)
    has_version |= strncmp(options->direct.items[i], "-cl-std=", 8) == 0;
  if (!has_version) WHR_TRY(push(&options->direct, "", "-cl-std=CL1.2"));
  for (size_t i = 0; open && i < options->folders.count; i++) {
    const char *folder = options->folders.items[i];
    if (strpbrk(folder, BLANKS "\"'\\"))
      return whr_fail(WHR_ERROR_UNSUPPORTED,
                      "the folder '%s' holds a blank or a quote, so a driver cannot search it. "
                      "Spell out each #include",
                      folder);
    WHR_TRY(push(&options->direct, "-I", folder));
  }
  return whr_words_join(&options->direct, out_text);
}

static bool is_expression(const char *text) {
  static const char openers[] = "([{", closers[] = ")]}";
  static const char *const refused[] = {"//", "/*", "%:", "??", "_Pragma"};
  for (size_t i = 0; i < WHR_COUNT(refused); i++)
    if (strstr(text, refused[i])) return false;
  char expected[64];
  size_t depth = 0;
  for (const char *at = text; *at; at++) {
    if (at[0] == '\'' && at[1] && strchr(LETTERS, at[1]) && at[2] == '\'') {
      at += 2;
    } else if (strchr(openers, *at) && depth < sizeof expected) {
      expected[depth++] = closers[strchr(openers, *at) - openers];
    } else if (depth && *at == expected[depth - 1]) {
      depth--;
    } else if (!strchr(LETTERS " \t:<>,*&+-/%|^~!?=.$", *at) && (unsigned char)*at < 0x80) {
      return false;
    }
  }
  return !depth && text[strspn(text, BLANKS)];
}

whr_status whr_names_check(const whr_build_desc *build, whr_language language) {
  if (build->registered_name_count && language != WHR_LANGUAGE_SYCL)
    return whr_fail(WHR_ERROR_INVALID_VALUE, "only SYCL source can have registered names");
  for (size_t i = 0; i < build->registered_name_count; i++)
    if (!is_expression(build->registered_names[i]))
      return whr_fail(WHR_ERROR_INVALID_VALUE,
                      "the registered name '%s' is not one C++ expression on one line",
                      build->registered_names[i]);
  return WHR_OK;
}
