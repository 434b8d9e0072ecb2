// Kernel attributes in the source's text.
#include "compiler/attributes.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const struct {
  const char *spelled, *meaning; ///< no meaning: a hint that says nothing to our back ends
} names[] = {
    {"reqd_work_group_size", "reqd_work_group_size"},
    {"reqd_sub_group_size", "reqd_sub_group_size"},
    {"intel_reqd_sub_group_size", "reqd_sub_group_size"},
    {"work_group_size_hint", "work_group_size_hint"},
    {"device_has", "device_has"},
    {"vec_type_hint", NULL},
};

static const char trap[] = "wherry-kernel-attribute";

// The arguments go by value, so that naming a constant does not make a lambda capture it.
static const char prelude[] =
    "struct __whr_values { unsigned long long count, first, second, third, bits, largest; };\n"
    "template <class... T> constexpr __whr_values __whr_gather(T... given) {\n"
    "  static_assert((!__is_floating_point(T) && ...), \"a kernel attribute takes integers\");\n"
    "  using word = unsigned long long;\n"
    "  word all[] = {word(given)..., 0, 0, 0}, bits = 0, largest = 0;\n"
    "  bool negative[] = {__is_signed(T) && (long long)(given) < 0 ..., false};\n"
    "  for (word i = 0; i < sizeof...(T); i++) {\n"
    "    bits |= 1ULL << all[i] % 64;\n"
    "    if (all[i] > largest) largest = all[i];\n"
    "    if (negative[i]) all[i] = 0;\n"
    "  }\n"
    "  return {sizeof...(T), all[0], all[1], all[2], bits, largest};\n"
    "}\n";

bool spells_attributes(const char *text) {
  for (size_t i = 0; i < COUNT(names); i++)
    if (strstr(text, format("::%s", names[i].spelled))) return true;
  return false;
}

// A missing dependency is a fatal error, which no pragma or option silences.
void add_attribute_traps(list *command) {
  for (size_t i = 0; i < COUNT(names); i++)
    list_add(command,
             format("-D%s=_Pragma(\"GCC dependency \\\"%s\\\"\")", names[i].spelled, trap));
}

bool fell_into_attribute_trap(const char *log) {
  return strstr(log, trap) || strstr(log, "from macro 'SYCL_EXTERNAL'");
}

void excuse_attributes(list *command) {
  list_add_each(command, "-Wno-unknown-attributes", "-Wno-unused-variable",
                "-Wno-unused-const-variable", "-Wno-unused-local-typedef", "-Wno-unused-function",
                "-Wno-unused-template", "-Wno-unneeded-internal-declaration");
}

typedef struct token {
  const char *text;
  size_t size;
  const char *inserted; ///< before it, or NULL
  bool erased;
} token;

static bool is_name_part(char c) {
  return isalnum((unsigned char)c) || c == '_' || c == '$' || !isascii(c);
}

static const char *skip_quoted(const char *at) {
  char quote = *at++;
  while (*at && *at != quote && *at != '\n') at += at[0] == '\\' && at[1] ? 2 : 1;
  return at + (*at == quote);
}

static const char *skip_raw(const char *quote) {
  int size = (int)strcspn(quote + 1, "(");
  const char *closing = format(")%.*s\"", size, quote + 1), *end = strstr(quote, closing);
  return end ? end + strlen(closing) : quote + 1;
}

// Punctuation comes a character at a time.
static const char *skip_token(const char *at) {
  if (*at == '"' || *at == '\'') return skip_quoted(at);
  if (!is_name_part(*at)) return at + 1;
  const char *start = at;
  bool number = isdigit((unsigned char)*at);
  while (is_name_part(*at) || (number && (*at == '.' || (*at == '\'' && is_name_part(at[1])))))
    at++;
  bool raw = *at == '"' && matches(format("%.*s", (int)(at - start), start), "R [uUL]R u8R");
  return raw ? skip_raw(at) : at;
}

// An empty token stands at each end. Line markers and pragmas count as space.
static token *split_tokens(const char *text, size_t *out_count) {
  token *tokens = allocate(strlen(text) + 2, sizeof *tokens);
  size_t count = 0;
  tokens[count++].text = text;
  const char *at = text;
  while (*at) {
    if (*at == '#') {
      at += strcspn(at, "\n");
    } else if (isspace((unsigned char)*at)) {
      at++;
    } else {
      const char *end = skip_token(at);
      tokens[count++] = (token){.text = at, .size = (size_t)(end - at)};
      at = end;
    }
  }
  tokens[count++].text = at;
  *out_count = count;
  return tokens;
}

static bool is(const token *at, const char *text) {
  return at->size == strlen(text) && memcmp(at->text, text, at->size) == 0;
}

static bool is_any(const token *at, const char *words) {
  return matches(format("%.*s", (int)at->size, at->text), words);
}

// From a bracket to its partner, forwards if `step` is 1. Stops at the ends of the text.
static token *partner(token *at, int step) {
  for (int depth = 0; at->size; at += step) {
    if (at->size == 1) depth += !!strchr("([{", *at->text) - !!strchr(")]}", *at->text);
    if (!depth) break;
  }
  return at;
}

static token *after(token *at) { return at + (at->size != 0); }
static token *before(token *at) { return at - (at->size != 0); }

static bool opens_attributes(const token *at) {
  return at->size == 1 && *at->text == '[' && is(at + 1, "[");
}

// After a parameter list, an attribute belongs to the function's type, where clang takes no
// annotation. Just before that list it belongs to the function, and to a lambda's too.
static token *place_for(token *opening) {
  token *next = opening;
  while (opens_attributes(next) || is(next, "__attribute__"))
    next = after(partner(next + !opens_attributes(next), 1));
  if (!is_any(next, "{ - ; = , requires override final try noexcept mutable")) return opening;

  for (token *at = before(opening); at->size; at = before(at)) {
    if (is(at, ")")) {
      token *left = partner(at, -1);
      if (!is_any(before(left), "noexcept throw __attribute__")) return left;
      at = before(left);
    } else if (is(at, "]") && opens_attributes(partner(at, -1))) {
      at = partner(at, -1);
    } else if (!is_any(at, "const volatile & mutable static constexpr consteval noexcept")) {
      return at + 1; // a lambda without parameters
    }
  }
  return opening;
}

static const char *join(const token *first, const token *end) {
  const char *text = "";
  for (const token *at = first; at < end; at++)
    text = format("%s%s%.*s", text, at[-1].text + at[-1].size == at->text ? "" : " ", (int)at->size,
                  at->text);
  return text;
}

// One attribute, from `first` to before `end`.
static void respell(token *opening, const token *space, token *first, token *end) {
  token *name = first;
  if (!space && end - first > 3 && is(first + 1, ":") && is(first + 2, ":")) {
    space = first;
    name = first + 3;
  }
  if (!space || !is_any(space, "sycl intel cl")) return;
  for (size_t i = 0; i < COUNT(names); i++) {
    if (!is(name, names[i].spelled)) continue;
    for (token *at = first; at < end; at++) at->erased = true;
    if (!names[i].meaning) return;
    token *place = place_for(opening);
    place->inserted =
        format("%s[[clang::annotate(\"" ANNOTATION_PREFIX "%s\", ::__whr_gather%s%s)]] ",
               place->inserted ? place->inserted : "", names[i].meaning,
               name + 1 < end ? join(name + 1, end) : "()",
               is(name, "device_has") ? ", +::sycl::detail::aspect_count" : "");
  }
}

static bool ends_what_precedes(const token *at) {
  if (is(at, ":")) return !is(at - 1, ":") && !is(at + 1, ":");
  return !at->size || strchr(";{}\"", *at->text);
}

// Programs write SYCL_EXTERNAL after `extern`, `inline` or the result's type too, and clang takes
// its attribute only before those.
static void hoist_external(token *opening) {
  token *start = opening, *end = after(partner(opening, 1));
  while (start->size && !ends_what_precedes(start - 1))
    start = is(start - 1, "]") ? partner(start - 1, -1) : start - 1;
  while (start < opening && is(start, "template")) {
    int depth = 0;
    for (start++; start < opening && (depth || is(start, "<")); start++)
      depth += is(start, "<") - is(start, ">");
  }
  if (start == opening) return;
  start->inserted = format("%s %s", join(opening, end), start->inserted ? start->inserted : "");
  for (token *at = opening; at < end; at++) at->erased = true;
}

static void respell_list(token *opening) {
  token *end = partner(opening + 1, 1), *first = opening + 2;
  if (end - first > 3 && is(first + 3, "sycl_external")) hoist_external(opening);
  const token *space = NULL;
  if (end - first > 3 && is(first, "using")) {
    space = first + 1;
    first += 3;
  }
  for (token *at = first; at <= end; at++) {
    if (is(at, "(")) {
      at = partner(at, 1);
    } else if (at == end || is(at, ",")) {
      if (first < at) respell(opening, space, first, at);
      first = at + 1;
    }
  }
}

const char *respell_attributes(const char *text) {
  size_t count, size;
  token *tokens = split_tokens(text, &count);
  for (size_t i = 0; i < count; i++)
    if (opens_attributes(&tokens[i])) respell_list(&tokens[i]);

  char *result;
  FILE *out = open_text(&result, &size);
  // clang takes the source's name from a line marker that comes first.
  size_t marker = *text == '#' ? strcspn(text, "\n") + 1 : 0;
  (void)fprintf(out, "%.*s%s", (int)marker, text, prelude);
  for (const token *at = tokens; at < tokens + count; at++) {
    if (!at->inserted && !at->erased) continue;
    (void)fwrite(text, 1, (size_t)(at->text - text), out);
    if (at->inserted) (void)fputs(at->inserted, out);
    text = at->text + (at->erased ? at->size : 0);
  }
  (void)fputs(text, out);
  close_text(out);
  return result;
}
