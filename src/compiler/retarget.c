// The type of a value cannot be changed in place, so this goes by way of the module's text.
#include "compiler/retarget.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char space_word[] = " addrspace(";

static unsigned nvptx_space(unsigned space) {
  return space == SPACE_GENERIC ? 0 : space == SPACE_CONSTANT ? SPACE_GLOBAL : space;
}

// The new space of the first pointer type from `at` on.
static unsigned space_of_type(const char *at) {
  at = strstr(at, "ptr") + strlen("ptr");
  return starts_with(at, space_word) ? nvptx_space((unsigned)(at[strlen(space_word)] - '0')) : 0;
}

static bool is_name_part(char c) {
  return c && (isalnum((unsigned char)c) || strchr("_.$-@%!", c));
}

// A string, a word with its sigil, or one character. Quotes within strings are written in hex.
static size_t token_size(const char *at) {
  if (*at == '"') return strcspn(at + 1, "\"") + 2;
  if (*at == ';') return strcspn(at, "\n");
  size_t size = 0;
  while (is_name_part(at[size])) size++;
  return size ? size : 1;
}

static bool is_word(const char *at, const char *word) {
  return starts_with(at, word) && !is_name_part(at[strlen(word)]);
}

// `at` follows "addrspacecast", of an instruction or a constant.
static bool changes_space(const char *at) {
  at += strspn(at, " (");
  unsigned from = space_of_type(at);
  for (int depth = 0; depth || !is_word(at, "to"); at += token_size(at))
    depth += (*at == '(') - (*at == ')');
  return from != space_of_type(at);
}

static void rewrite(const char *at, FILE *out) {
  for (size_t size; *at; at += size) {
    size = token_size(at);
    if (starts_with(at, space_word)) {
      size = strlen(space_word) + strlen("0)");
      (void)fprintf(out, "%s%u)", space_word, nvptx_space((unsigned)(at[size - 2] - '0')));
    } else if (is_word(at, "addrspacecast") && !changes_space(at + size)) {
      (void)fputs("bitcast", out);
    } else if (is_word(at, "spir_kernel")) {
      (void)fputs("ptx_kernel", out);
    } else if (!is_word(at, "spir_func")) {
      (void)fwrite(at, 1, size, out);
    }
  }
}

LLVMModuleRef retarget_to_nvptx(LLVMModuleRef module) {
  // Unlike the one for OpenCL, this target marks linkage, and knows that arguments are global.
  LLVMSetTarget(module, "nvptx64-nvidia-cuda");
  LLVMSetDataLayout(module, "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64");
  char *text;
  size_t size;
  FILE *out = open_text(&text, &size);
  rewrite(LLVMPrintModuleToString(module), out);
  close_text(out);
  return ir_parse(text, size);
}
