#include "runtime/build_key.h"

#include "image/source/tokens.h"

#include <stdlib.h>
#include <string.h>

static const char spaces[] = " \t\n\v\f\r";

static whr_status fail_unknown(const char *what, size_t length, const char *text) {
  return whr_fail(WHR_ERROR_UNSUPPORTED, "its code depends on %s'%.*s'", what, (int)length, text);
}

static bool follows_hash(whr_tokens tokens, size_t index) {
  whr_token last = whr_tokens_at(tokens, index - 1), before = whr_tokens_at(tokens, index - 2);
  // It also has a digraph, and a trigraph.
  return whr_token_is(last, "#") || (whr_token_is(before, "% ?") && whr_token_is(last, ": ="));
}

// Branches that are not taken count too: only the driver knows which those are.
static whr_status check_tokens(whr_tokens tokens) {
  for (size_t i = 0; i < tokens.count; i++) {
    whr_token token = tokens.items[i];
    if (token.kind != WHR_TOKEN_NAME) continue;
    if (whr_token_is(token, "include include_next import embed") && follows_hash(tokens, i))
      return fail_unknown("the file of an ", token.length, token.text);
    if (whr_token_is(token, "__DATE__ __TIME__ __TIMESTAMP__ __has_include __has_include_next "
                            "__has_embed"))
      return fail_unknown("", token.length, token.text);
  }
  return WHR_OK;
}

static whr_status check_source(const char *source) {
  char *copy = strdup(source);
  whr_tokens tokens = {0};
  whr_status status = copy ? whr_tokenize(copy, &tokens) : whr_fail_no_memory();
  if (status == WHR_OK) status = check_tokens(tokens);
  free(tokens.items);
  free(copy);
  return status;
}

// Any of these makes a compiler read a file, or may.
static bool names_a_file(const char *option) {
  static const char *const prefixes[] = {"@",     "-i",       "--i",       "-X",
                                         "-Wp,",  "-mllvm",   "-fplugin",  "-fpass-plugin",
                                         "-load", "-fmodule", "-fprofile", "--config"};
  option += strspn(option, "\"'");
  for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
    if (strncmp(option, prefixes[i], strlen(prefixes[i])) == 0) return true;
  return false;
}

static whr_status add_options(whr_disk_key *key, const char *options) {
  if (strstr(options, "__DATE__") || strstr(options, "__TIME") || strstr(options, "__has_"))
    return fail_unknown("the options ", strlen(options), options);
  // Drivers split quoted text in different ways, so then every character counts.
  bool quoted = strpbrk(options, "\"'\\"), is_folder = false;
  whr_disk_key_add_text(key, quoted ? options : "");
  for (size_t length = 0; *(options += strspn(options, spaces)); options += length) {
    length = strcspn(options, spaces);
    if (names_a_file(options)) return fail_unknown("the option ", length, options);
    // No #include is left, so the folders to search make no difference.
    bool searches = strncmp(options, "-I", 2) == 0;
    if (!searches && !is_folder) whr_disk_key_add(key, options, length);
    is_folder = searches && length == 2;
  }
  return WHR_OK;
}

whr_status whr_build_key_add(whr_disk_key *key, const whr_plugin_build *build) {
  whr_disk_key_add_number(key, build->flags);
  whr_disk_key_add_number(key, build->module_count);
  for (size_t i = 0; i < build->module_count; i++) {
    const whr_plugin_module *module = &build->modules[i];
    if (module->format == WHR_FORMAT_OPENCL_C) WHR_TRY(check_source(module->data));
    whr_disk_key_add_number(key, module->format);
    whr_disk_key_add(key, module->data, module->size);
  }
  return add_options(key, build->options);
}
