// Types in declarations. Whatever is not understood makes a type, or its size, unknown.
#include "image/source/pass.h"

#include <string.h>

enum { POINTER_SIZE = 8 };

/// What attributes do to a layout.
typedef struct layout_hints {
  bool packed, unknown;
  uint32_t alignment;
} layout_hints;

typedef struct specifiers {
  whr_type type;
  bool is_typedef;
  bool altered; ///< by an attribute, which may have made it any other type
} specifiers;

static specifiers read_specifiers(whr_pass *pass, whr_tokens *tokens);

bool whr_take_attributes(whr_tokens *tokens, whr_tokens *out_list) {
  if (!whr_tokens_accept(tokens, "__attribute__ __attribute")) return false;
  *out_list = whr_tokens_accept(tokens, "(") ? whr_tokens_take_until(tokens, ")") : (whr_tokens){0};
  if (whr_tokens_accept(out_list, "(")) *out_list = whr_tokens_take_until(out_list, ")");
  return true;
}

whr_token whr_take_attribute(whr_tokens *list, whr_tokens *out_arguments) {
  whr_tokens one = whr_tokens_take_until(list, ",");
  whr_token name = whr_tokens_at(whr_tokens_take(&one, 1), 0);
  *out_arguments = whr_tokens_accept(&one, "(") ? whr_tokens_take_until(&one, ")") : one;
  if (name.length > 4 && memcmp(name.text, "__", 2) == 0) {
    name.text += 2;
    name.length -= 4;
  }
  return name;
}

static bool read_hints(whr_tokens *tokens, layout_hints *hints) {
  bool found = false;
  for (whr_tokens list, arguments; whr_take_attributes(tokens, &list); found = true) {
    while (list.count) {
      whr_token name = whr_take_attribute(&list, &arguments);
      int32_t value;
      if (whr_token_is(name, "packed"))
        hints->packed = true;
      else if (whr_token_is(name, "aligned") && whr_evaluate(arguments, &value) && value > 0)
        hints->alignment = (uint32_t)value > hints->alignment ? (uint32_t)value : hints->alignment;
      else if (!whr_token_is(name, "unused nosvm noescape nonnull"))
        hints->unknown = true;
    }
  }
  return found;
}

// Attributes anywhere but on a struct itself.
static bool skip_attributes(whr_tokens *tokens, bool *altered) {
  layout_hints hints = {0};
  bool found = read_hints(tokens, &hints);
  *altered |= hints.packed || hints.unknown || hints.alignment;
  return found;
}

static bool has_doubt(whr_tokens tokens) {
  for (size_t i = 0; i < tokens.count; i++)
    if (tokens.items[i].doubtful) return true;
  return false;
}

static whr_type value_type(uint64_t size, uint64_t alignment) {
  if (size > UINT32_MAX || !size) return (whr_type){.class = WHR_TYPE_VALUE};
  return (whr_type){WHR_TYPE_VALUE, (uint32_t)size, (uint32_t)alignment, 0, 0, NULL};
}

static bool find_builtin(whr_token name, whr_type *out_type) {
  static const char *const scalars[] = {"char uchar", "short ushort half", "int uint float",
                                        "long ulong double"};
  static const struct {
    const char *suffix;
    uint32_t lanes;
  } vectors[] = {{"", 1}, {"2", 2}, {"3", 4}, {"4", 4}, {"8", 8}, {"16", 16}};

  for (size_t v = 0; v < WHR_COUNT(vectors); v++) {
    size_t length = strlen(vectors[v].suffix);
    if (name.length <= length) continue;
    whr_token stem = whr_token_make(name.text, name.length - length);
    if (memcmp(name.text + stem.length, vectors[v].suffix, length) != 0) continue;
    for (size_t s = 0; s < WHR_COUNT(scalars); s++) {
      if (!whr_token_is(stem, scalars[s])) continue;
      *out_type = value_type(vectors[v].lanes << s, vectors[v].lanes << s);
      return true;
    }
  }
  if (whr_token_is(name, "bool size_t ptrdiff_t intptr_t uintptr_t"))
    *out_type = value_type(0, 0); // the device decides
  else if (whr_token_is(name, "image1d_t image1d_array_t image1d_buffer_t image2d_t image3d_t "
                              "image2d_array_t image2d_depth_t image2d_array_depth_t sampler_t "
                              "queue_t"))
    *out_type = (whr_type){.class = WHR_TYPE_OPAQUE};
  else
    return false;
  return true;
}

static whr_type completed(whr_type type) {
  if (type.tag) {
    type.size = type.tag->tagged.size;
    type.alignment = type.tag->tagged.alignment;
  }
  return type;
}

static bool read_space(whr_tokens *tokens, uint32_t *space) {
  if (whr_tokens_accept(tokens, "global __global constant __constant"))
    *space = WHR_ARG_POINTER;
  else if (whr_tokens_accept(tokens, "local __local"))
    *space = WHR_ARG_LOCAL;
  else
    return whr_tokens_accept(tokens, "const __const volatile __volatile__ restrict __restrict "
                                     "__restrict__ private __private read_only __read_only "
                                     "write_only __write_only read_write __read_write static "
                                     "extern register __extension__");
  return true;
}

// Applies one declarator to `type`, and gives its name. An abstract one has the end as its name.
static whr_token read_declarator(whr_pass *pass, whr_tokens *tokens, whr_type *type,
                                 bool *altered) {
  while (whr_tokens_accept(tokens, "*")) {
    *type = (whr_type){WHR_TYPE_POINTER, POINTER_SIZE, POINTER_SIZE, 0, type->space, NULL};
    while (read_space(tokens, &type->space) || skip_attributes(tokens, altered)) continue;
  }
  whr_tokens inner = {0};
  bool named = whr_tokens_at(*tokens, 0).kind == WHR_TOKEN_NAME;
  whr_token name = whr_tokens_at(whr_tokens_take(tokens, named), 0);
  if (!named && whr_tokens_accept(tokens, "(")) inner = whr_tokens_take_until(tokens, ")");

  while (whr_tokens_accept(tokens, "[")) {
    int32_t count;
    if (!whr_evaluate(whr_tokens_take_until(tokens, "]"), &count) || count < 0) count = 0;
    whr_type element = completed(*type);
    *type = value_type((uint64_t)element.size * (uint32_t)count, element.alignment);
    type->class = WHR_TYPE_ARRAY;
    type->space = element.space;
  }
  skip_attributes(tokens, altered);
  if (inner.count && pass->depth < WHR_MAX_TYPE_NESTING) {
    pass->depth++;
    name = read_declarator(pass, &inner, type, altered);
    pass->depth--;
  }
  *altered |= inner.count != 0;
  return name;
}

// The type that all of `tokens` declare. Gives the name, or the end if they are no declarator.
static whr_token declare(whr_pass *pass, specifiers base, whr_tokens tokens, whr_type *out_type) {
  *out_type = base.type;
  whr_token name = read_declarator(pass, &tokens, out_type, &base.altered);
  if (tokens.count || base.altered) *out_type = (whr_type){0};
  return whr_tokens_at((whr_tokens){&name, !tokens.count}, 0);
}

static whr_type lay_out(whr_pass *pass, whr_tokens body, bool is_union, layout_hints hints) {
  uint64_t size = 0, alignment = hints.alignment ? hints.alignment : 1;
  bool known = !hints.unknown && !pass->packs && !pass->includes;
  while (body.count) {
    whr_tokens members = whr_tokens_take_until(&body, ";");
    if (!members.count) continue;
    specifiers base = read_specifiers(pass, &members);
    do {
      whr_type type;
      whr_token name = declare(pass, base, whr_tokens_take_until(&members, ","), &type);
      type = completed(type);
      known = known && name.length && type.size && size <= UINT32_MAX;
      if (!known) break;
      uint64_t step = hints.packed ? 1 : type.alignment;
      uint64_t end = (is_union ? 0 : whr_round_up(size, step)) + type.size;
      if (end > size) size = end;
      if (step > alignment) alignment = step;
    } while (members.count);
  }
  return value_type(known ? whr_round_up(size, alignment) : 0, alignment);
}

// An enumeration is an int unless a value or an attribute says otherwise.
static whr_type lay_out_enum(whr_tokens body, layout_hints hints) {
  bool known = !hints.packed && !hints.unknown && !hints.alignment;
  for (int32_t value = 0; known && body.count;) {
    whr_tokens item = whr_tokens_take_until(&body, ",");
    whr_tokens_take(&item, 1);
    known = !item.count ||
            (whr_tokens_accept(&item, "=") && whr_evaluate(item, &value) && value < INT32_MAX / 2);
  }
  return value_type(known ? 4 : 0, 4);
}

static whr_type read_tagged(whr_pass *pass, whr_tokens *tokens) {
  whr_token keyword = whr_tokens_at(whr_tokens_take(tokens, 1), 0);
  layout_hints hints = {0};
  read_hints(tokens, &hints);
  whr_identifier *tag = whr_pass_declare(pass, whr_tokens_at(*tokens, 0));
  whr_tokens_take(tokens, tag != NULL);

  whr_type type = {.class = WHR_TYPE_VALUE, .tag = tag};
  if (!whr_tokens_accept(tokens, "{")) {
    // An attribute here may reach the definition.
    pass->packs |= hints.packed || hints.unknown || hints.alignment;
    return type;
  }
  whr_tokens body = whr_tokens_take_until(tokens, "}");
  read_hints(tokens, &hints);
  if (pass->depth >= WHR_MAX_TYPE_NESTING) return type;
  pass->depth++;
  type = whr_token_is(keyword, "enum") ? lay_out_enum(body, hints)
                                       : lay_out(pass, body, whr_token_is(keyword, "union"), hints);
  pass->depth--;
  if (has_doubt(body)) type = value_type(0, 0);
  if (tag) tag->tagged = type;
  return type;
}

static specifiers read_specifiers(whr_pass *pass, whr_tokens *tokens) {
  specifiers all = {0};
  uint32_t space = 0;
  size_t words = 0, longs = 0, width = 4; // of "unsigned long int" and its like
  bool named = false, is_pipe = false;
  for (;;) {
    whr_token token = whr_tokens_at(*tokens, 0);
    if (read_space(tokens, &space) || skip_attributes(tokens, &all.altered)) continue;
    if (whr_token_is(token, "struct union enum") && !named) {
      all.type = read_tagged(pass, tokens);
      named = true;
      continue;
    }
    if (whr_token_is(token, "typedef")) {
      all.is_typedef = true;
    } else if (whr_token_is(token, "pipe") && !named && !words) {
      is_pipe = true;
    } else if (whr_token_is(token, "signed unsigned char short int long")) {
      words++;
      longs += whr_token_is(token, "long");
      if (whr_token_is(token, "char short")) width = *token.text == 'c' ? 1 : 2;
    } else if (token.kind == WHR_TOKEN_NAME && !named && !words) {
      const whr_identifier *symbol = whr_pass_find(pass, token);
      if (symbol && symbol->is_typedef)
        all.type = symbol->type;
      else
        find_builtin(token, &all.type);
      named = true;
    } else {
      break;
    }
    whr_tokens_take(tokens, 1);
  }
  if (longs) width = longs == 1 ? 8 : 0;
  if (words) all.type = value_type(width, width);
  all.altered |= words && named;
  if (is_pipe) all.type = (whr_type){.class = WHR_TYPE_OPAQUE};
  if (space) all.type.space = space;
  return all;
}

void whr_pass_declare_types(whr_pass *pass, whr_tokens declaration) {
  bool doubtful = has_doubt(declaration);
  specifiers base = read_specifiers(pass, &declaration);
  base.altered |= doubtful;
  while (base.is_typedef && declaration.count) {
    whr_type type;
    whr_token name = declare(pass, base, whr_tokens_take_until(&declaration, ","), &type);
    whr_identifier *symbol = whr_pass_declare(pass, name);
    if (!symbol) continue;
    symbol->is_typedef = true;
    symbol->type = type;
  }
}

bool whr_pass_read_param(whr_pass *pass, whr_tokens tokens, whr_param *out_param) {
  *out_param = (whr_param){0};
  if (has_doubt(tokens)) return false;
  whr_type type;
  specifiers base = read_specifiers(pass, &tokens);
  if (!declare(pass, base, tokens, &type).length) return false;
  switch (type.class) {
  case WHR_TYPE_VALUE: *out_param = (whr_param){WHR_ARG_VALUE, completed(type).size}; break;
  case WHR_TYPE_POINTER: out_param->kind = type.target; break;
  case WHR_TYPE_ARRAY: out_param->kind = type.space; break;
  case WHR_TYPE_OPAQUE: out_param->kind = WHR_PARAM_OPAQUE; break;
  case WHR_TYPE_UNKNOWN: break;
  }
  return true;
}
