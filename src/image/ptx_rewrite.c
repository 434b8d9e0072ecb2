// Renames the symbols of a PTX module, and merges modules for a driver that links none.
#include "base/file.h"
#include "base/hash.h"
#include "image/ptx_symbols.h"
#include "image/symbols.h"

#include <stdlib.h>

static void write_span(const char *begin, const char *end, FILE *out) {
  (void)fwrite(begin, 1, (size_t)(end - begin), out);
}

// A function may be called `add` or `min`, so the first word of an instruction is left alone.
void whr_ptx_rename(const whr_variant *variant, const void *code, const bool *chosen,
                    const char *suffix, FILE *out) {
  scanner in = scan(code, variant->size);
  const char *written = code;
  bool at_opcode = false, in_guard = false, in_initializer = false;
  // Nor is a variable called `debug` meant by the header.
  while (in.length && !is(&in, ".address_size")) advance(&in);
  for (; in.length; advance(&in)) {
    while (whr_ptx_skip_location(&in)) continue;
    if (!in.length) break;
    char first = *in.token;
    const whr_symbol *symbol = at_opcode ? NULL : whr_symbol_find(variant, in.token, in.length);
    if (symbol && chosen[symbol - variant->symbols]) {
      write_span(written, in.at, out);
      (void)fputs(suffix, out);
      written = in.at;
    }
    in_initializer = first == '=' || (in_initializer && first != ';');
    at_opcode = in_guard || first == '@' || (!in_initializer && strchr(";{}:", first));
    in_guard = first == '@' || (in_guard && first == '!');
  }
  write_span(written, in.end, out);
}

typedef struct declared {
  whr_symbol_kind kind;
  bool written;
  UT_hash_handle hh;
} declared;

typedef struct merger {
  size_t count;
  const whr_ptx_text *modules;
  declared *names;
  FILE *out;
} merger;

static declared *find(const merger *m, const whr_ptx_statement *statement) {
  declared *found = NULL;
  if (statement->name) HASH_FIND(hh, m->names, statement->name, statement->name_length, found);
  return found;
}

static whr_status list_names(merger *m, const whr_ptx_text *module) {
  scanner in = scan(module->text, module->size);
  for (whr_ptx_statement each; whr_ptx_next_statement(&in, &each);) {
    declared *name = find(m, &each);
    if (name && each.kind < name->kind) name->kind = each.kind;
    if (name || !each.name) continue;
    name = calloc(1, sizeof *name);
    if (!name) return whr_fail_no_memory();
    name->kind = each.kind;
    HASH_ADD_KEYPTR(hh, m->names, each.name, each.name_length, name);
    if (name->hh.tbl) continue;
    free(name);
    return whr_fail_no_memory();
  }
  return WHR_OK;
}

// Each module numbers its own source files, so debug information cannot be merged.
static void write_without_debug(const whr_ptx_statement *statement, FILE *out) {
  const char *written = statement->begin;
  for (scanner in = scan(written, (size_t)(statement->end - written)); in.length;) {
    const char *start = in.token;
    bool is_comma = statement->is_header && accept(&in, ",");
    if (is_comma ? accept(&in, "debug") : whr_ptx_skip_location(&in)) {
      write_span(written, start, out);
      written = in.token;
    } else {
      advance(&in);
    }
  }
  write_span(written, statement->end, out);
}

// The newest .version and the highest .target, which all the modules' code is valid under.
static void write_header(const merger *m) {
  static const char *const directives[] = {".version", ".target", ".address_size"};
  for (size_t d = 0; d < WHR_COUNT(directives); d++) {
    whr_ptx_statement best = {0}, each;
    double highest = -1;
    for (size_t i = 0; i < m->count; i++) {
      scanner in = scan(m->modules[i].text, m->modules[i].size);
      while (whr_ptx_next_statement(&in, &each) && each.is_header) {
        if (strncmp(each.begin, directives[d], strlen(directives[d])) != 0) continue;
        char *rest;
        double rank = (double)strtoul(each.begin + strcspn(each.begin, "0123456789"), &rest, 10);
        rank += *rest == '.' ? (double)strtoul(rest + 1, NULL, 10) / 100 : is_word(*rest) * 0.5;
        if (rank <= highest) continue;
        highest = rank;
        best = each;
      }
    }
    if (best.begin) write_without_debug(&best, m->out);
    (void)fputc('\n', m->out);
  }
}

/// PTX wants each name declared before its use, so the modules are written in three passes.
typedef enum pass { PASS_PROTOTYPES, PASS_VARIABLES, PASS_FUNCTIONS, PASS_COUNT } pass;

static void write_declaration(const merger *m, whr_ptx_statement *each) {
  declared *name = find(m, each);
  bool resolved = each->kind == WHR_SYMBOL_IMPORT && name && name->kind != WHR_SYMBOL_IMPORT;
  if (name && (name->written || (resolved && !each->is_function))) return;
  if (name) name->written = true;
  if (resolved) {
    (void)fputs(name->kind == WHR_SYMBOL_WEAK ? ".weak" : ".visible", m->out);
    each->begin += strlen(".extern");
  }
  write_span(each->begin, each->has_body ? each->signature_end : each->end, m->out);
  (void)fputs(each->has_body ? ";\n" : "\n", m->out);
}

static void write_statement(const merger *m, whr_ptx_statement *each, pass now) {
  if (each->is_header || each->is_debug) return;
  if (now == PASS_FUNCTIONS) {
    if (!each->has_body) return;
    write_without_debug(each, m->out);
    (void)fputc('\n', m->out);
  } else if (now == PASS_PROTOTYPES ? each->is_function && (each->signature_end || !each->has_body)
                                    : !each->is_function && !each->has_body) {
    write_declaration(m, each);
  }
}

whr_status whr_ptx_merge(size_t count, const whr_ptx_text *modules, char **out_code,
                         size_t *out_size) {
  *out_code = NULL;
  merger m = {count, modules, NULL, open_memstream(out_code, out_size)};
  whr_status status = m.out ? WHR_OK : whr_fail_no_memory();
  for (size_t i = 0; i < count && status == WHR_OK; i++) status = list_names(&m, &modules[i]);
  if (status == WHR_OK) write_header(&m);
  for (pass now = 0; now < PASS_COUNT && status == WHR_OK; now++)
    for (size_t i = 0; i < count; i++) {
      scanner in = scan(modules[i].text, modules[i].size);
      for (whr_ptx_statement each; whr_ptx_next_statement(&in, &each);)
        write_statement(&m, &each, now);
    }
  WHR_HASH_FREE(m.names);
  return whr_memory_stream_close(m.out, status, out_code);
}
