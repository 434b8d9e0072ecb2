// What a SPIR-V module imports and exports, and renaming it.
#include "image/spirv_module.h"
#include "image/symbols.h"

#include <stdlib.h>
#include <string.h>

static bool is_linkage(const uint32_t *at) {
  return whr_spirv_op(at) == SpvOpDecorate && at[2] == SpvDecorationLinkageAttributes;
}

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

// Compilers leave these as imports, for the driver's own to fill in.
static bool is_the_drivers(const char *name) {
  return strstr(name, "__spirv_") || starts_with(name, "llvm.") ||
         starts_with(name, "__builtin_") || starts_with(name, "__translate_");
}

static void mark_uses(whr_spirv_module *module) {
  WHR_SPIRV_EACH(module, at) {
    uint32_t id, op = whr_spirv_op(at);
    if (op == SpvOpDecorate && at[2] == SpvDecorationBuiltIn)
      whr_spirv_find(module, at[1])->built_in = true;
    if (op == SpvOpName || op == SpvOpDecorate || op == SpvOpEntryPoint) continue;
    whr_spirv_cursor cursor = whr_spirv_operands(at);
    while (whr_spirv_next_id(&cursor, &id)) whr_spirv_find(module, id)->used = true;
    // Of the words that the grammar does not explain, these may be ids.
    if (op != SpvOpExtInst && op != SpvOpSpecConstantOp && whr_spirv_form_of(op).name) continue;
    for (uint32_t i = cursor.next; i < whr_spirv_length(at); i++) {
      whr_spirv_def *def = whr_spirv_find(module, at[i]);
      if (def) def->used = true;
    }
  }
}

static whr_status read_linkage(const whr_spirv_module *module, const uint32_t *at,
                               whr_variant *variant) {
  uint32_t length = whr_spirv_length(at);
  // The name must end in the word before the kind, and no earlier.
  if (length < 5 || strnlen((const char *)(at + 3), 4 * (size_t)(length - 3)) / 4 != length - 5)
    return whr_fail_image("the linkage of id %u is not a name and a kind", at[1]);
  char *name = whr_spirv_string(at + 3);
  if (!name) return whr_fail_no_memory();
  whr_symbol_kind kind = at[length - 1] == SpvLinkageTypeExport   ? WHR_SYMBOL_STRONG
                         : at[length - 1] == SpvLinkageTypeImport ? WHR_SYMBOL_IMPORT
                                                                  : WHR_SYMBOL_WEAK;
  // clang exports a kernel's body under a second name.
  if (kind != WHR_SYMBOL_IMPORT && starts_with(name, "__clang_ocl_kern_imp_"))
    kind = WHR_SYMBOL_KERNEL;
  const whr_spirv_def *def = whr_spirv_find(module, at[1]);
  if (!def->built_in && (kind != WHR_SYMBOL_IMPORT || (def->used && !is_the_drivers(name))))
    return whr_symbols_add(variant, name, kind, def->id);
  free(name);
  return WHR_OK;
}

whr_status whr_spirv_read_symbols(whr_spirv_module *module, whr_variant *variant) {
  mark_uses(module);
  WHR_SPIRV_EACH(module, at) {
    if (is_linkage(at)) WHR_TRY(read_linkage(module, at, variant));
    if (whr_spirv_op(at) == SpvOpEntryPoint)
      WHR_TRY(whr_symbols_add(variant, whr_spirv_string(at + 3), WHR_SYMBOL_PRIVATE, at[2]));
  }
  return WHR_OK;
}

// Writes the instruction with `suffix` after `name`, which is its string at word `first`. A weak
// symbol becomes a strong one.
static whr_status write_renamed(const uint32_t *at, uint32_t first, const char *name,
                                const char *suffix, FILE *out) {
  size_t length = strlen(name), total = length + strlen(suffix);
  size_t after = first + length / 4 + 1, rest = whr_spirv_length(at) - after;
  size_t words = first + total / 4 + 1 + rest;
  if (words > UINT16_MAX) return whr_fail_image("the name of a symbol is too long to change");
  uint32_t head = (uint32_t)words << SpvWordCountShift | whr_spirv_op(at);
  (void)fwrite(&head, sizeof head, 1, out);
  (void)fwrite(at + 1, sizeof *at, first - 1, out);
  for (size_t i = 0; i <= total; i += 4) {
    uint32_t word = 0;
    for (size_t c = i; c < i + 4 && c < total; c++)
      word |= (uint32_t)(unsigned char)(c < length ? name[c] : suffix[c - length]) << (c % 4 * 8);
    (void)fwrite(&word, sizeof word, 1, out);
  }
  if (is_linkage(at) && at[after] == SpvLinkageTypeLinkOnceODR)
    (void)fwrite(&(uint32_t){SpvLinkageTypeExport}, sizeof *at, 1, out);
  else
    (void)fwrite(at + after, sizeof *at, rest, out);
  return WHR_OK;
}

whr_status whr_spirv_rename(const whr_variant *variant, const void *code, const bool *chosen,
                            const char *suffix, FILE *out) {
  const uint32_t *words = code;
  const whr_spirv_module module = {.words = words, .end = words + variant->size / 4};
  (void)fwrite(words, sizeof *words, WHR_SPIRV_HEADER_WORDS, out);
  WHR_SPIRV_EACH(&module, at) {
    uint32_t op = whr_spirv_op(at);
    uint32_t first = op == SpvOpName ? 2 : op == SpvOpEntryPoint || is_linkage(at) ? 3 : 0;
    char *name = first ? whr_spirv_string(at + first) : NULL;
    if (first && !name) return whr_fail_no_memory();
    const whr_symbol *symbol = name ? whr_symbol_find(variant, name, strlen(name)) : NULL;
    free(name);
    if (symbol && chosen[symbol - variant->symbols])
      WHR_TRY(write_renamed(at, first, symbol->name, suffix, out));
    else if (symbol && symbol->kind == WHR_SYMBOL_WEAK)
      WHR_TRY(write_renamed(at, first, symbol->name, "", out));
    else if (op != SpvOpExtension || strncmp((const char *)(at + 1), "SPV_KHR_linkonce_odr",
                                             4 * (size_t)(whr_spirv_length(at) - 1)) != 0)
      (void)fwrite(at, sizeof *at, whr_spirv_length(at), out);
  }
  return WHR_OK;
}
