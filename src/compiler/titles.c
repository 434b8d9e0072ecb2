#include "compiler/titles.h"

#include "compiler/externals.h"

#include <stdio.h>
#include <string.h>

static const char lambda_mark[] = "(lambda at ";

// Clang spells a type without a name "(lambda at PATH:LINE:COLUMN)" or "(unnamed struct at ...)".
// Gives the length of such a place, up to its parenthesis, and `*out_short` "FILE:LINE"; else 0.
static size_t read_place(const char *place, const char **out_short) {
  for (const char *colon = place; (colon = strchr(colon, ':')); colon++) {
    const char *column = colon + 1 + strspn(colon + 1, "0123456789");
    if (column == colon + 1 || *column != ':') continue;
    const char *end = column + 1 + strspn(column + 1, "0123456789");
    if (*end != ')') continue;
    *out_short = file_name(format("%.*s", (int)(column - place), place));
    return (size_t)(end - place);
  }
  return 0;
}

// An object must not depend on the folder that it was built in.
static const char *without_folders(const char *type) {
  const char *done = "", *place = NULL;
  for (const char *at; (at = strstr(type, " at "));) {
    at += strlen(" at ");
    size_t size = read_place(at, &place);
    done = format("%s%.*s%s", done, (int)(at - type), type, size ? place : "");
    type = at + size;
  }
  return format("%s%s", done, type);
}

// From "named<ns::f<int>(int) const::{lambda(handler&)#1}::operator()...>" it gives "ns::f<int>".
static const char *enclosing_function(const char *mangled) {
  const char *start = strchr(demangle(mangled), '<'), *end = NULL;
  if (!start) return NULL;
  int depth = 0;
  for (const char *at = ++start; *at; at++) {
    if (!depth && (starts_with(at, "::{lambda") || starts_with(at, "::'lambda")))
      return format("%.*s", (int)((end ? end : at) - start), start);
    if (starts_with(at, "operator")) {
      at += strlen("operator");
      at += starts_with(at, "()") ? 2 : strspn(at, "<>-=");
      if (!*at) break;
    }
    if (!depth && *at == '(' && !starts_with(at, "(anonymous namespace)")) end = at;
    depth += (strchr("<({", *at) != NULL) - (strchr(">)}", *at) != NULL);
  }
  return NULL;
}

static const char *title_of_symbol(const char *symbol) {
  return demangle(symbol + (starts_with(symbol, EXTERNAL_PREFIX) ? strlen(EXTERNAL_PREFIX) : 0));
}

static const char *title_of(const kernel *of) {
  if (!of->spelling) return title_of_symbol(of->symbol);
  const char *type = spelled_name(of), *place = NULL;
  // The arguments of the header's own kernels run to lines, and mean nothing to a user.
  if (starts_with(type, "sycl::detail::")) return format("%.*s", (int)strcspn(type, "<"), type);
  if (!starts_with(type, lambda_mark) || !read_place(type + strlen(lambda_mark), &place))
    return without_folders(type);
  const char *function = enclosing_function(of->user);
  return function ? format("lambda in %s at %s", function, place) : format("lambda at %s", place);
}

static void put_line(FILE *table, const char *name, const char *title) {
  enum { MAX_TITLE = 400 };
  if (equal(name, title) || strpbrk(name, "\t\n")) return;
  size_t size = strcspn(title, "\t\n");
  if (size > MAX_TITLE)
    for (size = MAX_TITLE; size && (title[size] & 0xc0) == 0x80;) size--; // not inside a character
  (void)fprintf(table, "%s\t%.*s%s\n", name, (int)size, title, title[size] ? "..." : "");
}

const char *list_titles(LLVMModuleRef device, const list *kernels) {
  char *text;
  size_t size;
  FILE *table = open_text(&text, &size);
  LIST_EACH (const kernel *, each, kernels) put_line(table, each->symbol, title_of(each));
  list functions = ir_functions(device);
  LIST_EACH (LLVMValueRef, function, &functions) {
    const char *name = ir_name(function);
    if (LLVMIsDeclaration(function) && starts_with(name, EXTERNAL_PREFIX))
      put_line(table, name, title_of_symbol(name));
  }
  close_text(table);
  return text;
}
