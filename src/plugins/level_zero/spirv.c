#include "spirv.h"

#include <search.h>
#include <spirv/unified1/spirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_WORDS = 5, OPERANDS_AT = 3 };

// A walk over a module's decorations of one kind. `operands` are the current one's.
typedef struct walk {
  const whr_plugin_module *module;
  uint32_t decoration;
  size_t at;
  const uint32_t *operands;
  size_t operand_count;
} walk;

static walk start(const whr_plugin_module *module, SpvDecoration decoration) {
  return (walk){.module = module, .decoration = decoration, .at = HEADER_WORDS};
}

static bool step(walk *w) {
  size_t count = w->module->format == WHR_FORMAT_SPIRV ? w->module->size / sizeof(uint32_t) : 0;
  while (w->at < count) {
    const uint32_t *words = (const uint32_t *)w->module->data + w->at;
    uint32_t opcode = words[0] & SpvOpCodeMask;
    size_t length = words[0] >> SpvWordCountShift;
    // Decorations come before the first function.
    if (length == 0 || length > count - w->at || opcode == SpvOpFunction) break;
    w->at += length;
    if (opcode != SpvOpDecorate || length <= OPERANDS_AT || words[2] != w->decoration) continue;
    w->operands = words + OPERANDS_AT;
    w->operand_count = length - OPERANDS_AT;
    return true;
  }
  return false;
}

// A linkage decoration is a name and then a type. NULL unless it is of the kind asked for.
static const char *linked_name(const walk *w, bool import) {
  size_t last = w->operand_count - 1;
  if ((w->operands[last] == SpvLinkageTypeImport) != import) return NULL;
  return memchr(w->operands, 0, last * sizeof(uint32_t)) ? (const char *)w->operands : NULL;
}

static int by_name(const void *a, const void *b) { return strcmp(a, b); }

static void keep_name(void *name) { (void)name; }

// False if host memory ran out.
static bool list_exports(const whr_plugin_build *build, void **tree) {
  for (size_t i = 0; i < build->module_count; i++) {
    for (walk w = start(&build->modules[i], SpvDecorationLinkageAttributes); step(&w);) {
      const char *name = linked_name(&w, false);
      if (name && !tsearch(name, tree, by_name)) return false;
    }
  }
  return true;
}

char *lz_spirv_missing_imports(const whr_plugin_build *build) {
  static const char built_in[] = "__spirv_BuiltIn";
  char *text = NULL;
  size_t length = 0;
  FILE *list = open_memstream(&text, &length);
  if (!list) return NULL;
  void *exports = NULL;
  bool listed = list_exports(build, &exports);
  const char *before = "no module exports ";
  for (size_t i = 0; listed && i < build->module_count; i++) {
    for (walk w = start(&build->modules[i], SpvDecorationLinkageAttributes); step(&w);) {
      const char *name = linked_name(&w, true);
      if (!name || strncmp(name, built_in, sizeof built_in - 1) == 0) continue;
      if (tfind(name, &exports, by_name)) continue;
      fprintf(list, "%s'%s'", before, name);
      before = ", ";
    }
  }
  tdestroy(exports, keep_name);
  if (fclose(list) == 0 && length > 0) return text;
  free(text);
  return NULL;
}
