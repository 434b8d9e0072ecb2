// Reads kernels' signatures from plainly written OpenCL C. Macros are not expanded.
#include "image/reader.h"
#include "mock/compiler.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static size_t word_length(const char *at) {
  size_t length = 0;
  while (isalnum((unsigned char)at[length]) || at[length] == '_') length++;
  return length;
}

/// With or without two underscores before it.
static bool is_word(const char *at, const char *word) {
  if (strncmp(at, "__", 2) == 0) at += 2;
  return word_length(at) == strlen(word) && strncmp(at, word, strlen(word)) == 0;
}

/// The token after the one at `at`, past blanks and comments. Stays at the end of the text.
static const char *next_token(const char *at) {
  if (*at) at += word_length(at) ? word_length(at) : 1;
  for (;;) {
    at += strspn(at, " \t\r\n");
    const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at + 2, "*/") : NULL;
    if (end)
      at = end + 2;
    else if (strncmp(at, "//", 2) == 0)
      at += strcspn(at, "\n");
    else
      return at;
  }
}

static whr_status read_params(const char *at, whr_signature *kernel) {
  if (*next_token(at) == ')' || is_word(next_token(at), "void")) return WHR_OK;
  while (*at != ')') {
    bool local = false, pointer = false;
    for (at = next_token(at); *at != ',' && *at != ')'; at = next_token(at)) {
      if (!*at) return whr_fail(WHR_ERROR_BUILD, "'%s' lacks a ')'", kernel->name);
      local |= is_word(at, "local");
      pointer |= *at == '*';
    }
    whr_arg_kind kind = local ? WHR_ARG_LOCAL : pointer ? WHR_ARG_POINTER : WHR_ARG_VALUE;
    WHR_TRY(whr_signature_add_param(kernel, (whr_param){kind, 0}));
  }
  return WHR_OK;
}

static whr_status read_kernel(const char *at, whr_variant *variant) {
  size_t required[3] = {0};
  for (; *at && !is_word(at, "void"); at = next_token(at)) {
    if (!is_word(at, "reqd_work_group_size")) continue;
    for (size_t d = 0; d < 3; d++) {
      at = next_token(next_token(at));
      required[d] = strtoul(at, NULL, 0);
    }
  }
  const char *name = next_token(at);
  if (*next_token(name) != '(') return whr_fail(WHR_ERROR_BUILD, "a kernel cannot be read");
  whr_signature *kernel;
  WHR_TRY(whr_variant_add_kernel(variant, name, word_length(name), &kernel));
  memcpy(kernel->required_local, required, sizeof required);
  return read_params(next_token(name), kernel);
}

whr_status mock_source_read(const char *text, whr_fatbin *out_fatbin) {
  const char *error = strstr(text, "#error");
  if (error) return whr_fail(WHR_ERROR_BUILD, "%.*s", (int)strcspn(error, "\n"), error);
  whr_variant *variant = calloc(1, sizeof *variant);
  if (!variant) return whr_fail_no_memory();
  *out_fatbin = (whr_fatbin){.variant_count = 1, .variants = variant};
  variant->format = WHR_FORMAT_OPENCL_C;
  variant->code = strdup(text);
  whr_status status = variant->code ? WHR_OK : whr_fail_no_memory();
  for (const char *at = text; *at && status == WHR_OK; at = next_token(at)) {
    if (is_word(at, "double")) variant->features |= WHR_FEATURE_FP64;
    if (is_word(at, "cl_khr_fp16")) variant->features |= WHR_FEATURE_FP16;
    if (is_word(at, "kernel")) status = read_kernel(at, variant);
  }
  if (status != WHR_OK) whr_fatbin_free(out_fatbin);
  return status;
}
