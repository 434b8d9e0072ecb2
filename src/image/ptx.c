// Reads a PTX module's target and entries. Of the bodies it notes only the special registers.
#include "base/text.h"
#include "image/ptx_symbols.h"
#include "image/text.h"

typedef struct parser {
  scanner in;
  whr_variant *variant;
  bool marks_pointers; ///< so that 8 bytes without a mark are a value
  bool reads_grid, reads_environment;
} parser;

static whr_status fail_expecting(const scanner *in, const char *wanted) {
  if (!in->length) return whr_fail_image("it is cut short: it ends before %s", wanted);
  size_t line = 1;
  for (const char *at = in->begin; at < in->token; at++) line += *at == '\n';
  return whr_fail_image("line %zu: expected %s, found '%.*s'", line, wanted,
                        in->length < 40 ? (int)in->length : 40, in->token);
}

// The digits of the token from `skip` on; the count of them goes to `*out_used`.
static uint64_t digits(const scanner *in, size_t skip, unsigned base, size_t *out_used) {
  uint64_t value = 0;
  size_t i = skip;
  for (; i < in->length && value <= UINT32_MAX; i++) {
    char c = in->token[i];
    unsigned digit = is_digit(c) ? (unsigned)(c - '0') : (unsigned)((c | 0x20) - 'a') + 10;
    if (!is_word(c) || digit >= base) break;
    value = value * base + digit;
  }
  *out_used = i - skip;
  return value;
}

static whr_status read_number(scanner *in, uint32_t *out_value) {
  bool hex = starts(in, "0x") || starts(in, "0X"), binary = starts(in, "0b") || starts(in, "0B");
  size_t skip = hex || binary ? 2 : 0, used;
  uint64_t value = digits(in, skip, hex ? 16 : binary ? 2 : starts(in, "0") ? 8 : 10, &used);
  size_t rest = in->length - skip - used;
  if (!used || value > UINT32_MAX || rest > 1 || (rest && in->token[in->length - 1] != 'U'))
    return fail_expecting(in, "a number");
  *out_value = (uint32_t)value;
  advance(in);
  return WHR_OK;
}

whr_status whr_ptx_make_ascii(char *code, size_t size) {
  unsigned char all = 0;
  for (size_t i = 0; i < size; i++) all |= (unsigned char)code[i];
  if (all < 0x80) return WHR_OK;
  for (scanner in = scan(code, size); in.length; advance(&in)) {
    if ((unsigned char)*in.token < 0x80) continue;
    in.length = strcspn(in.token, " \t\n");
    return fail_expecting(&in, "ASCII outside comments");
  }
  for (size_t i = 0; i < size; i++)
    if ((unsigned char)code[i] >= 0x80) code[i] = '?';
  return WHR_OK;
}

// For a file as it was saved.
static scanner scan_after_mark(const char *code, size_t size) {
  size_t mark = whr_text_mark_length(code, size);
  return scan(code + mark, size - mark);
}

bool whr_ptx_detect(const void *code, size_t size) {
  scanner in = scan_after_mark(code, size);
  return is(&in, ".version");
}

// Reads .version and .target, which begin every module.
static whr_target read_target(scanner *in) {
  whr_target target = {0};
  if (!accept(in, ".version")) return target;
  advance(in); // the major version
  advance(in); // the dot and the minor one
  if (!accept(in, ".target")) return target;
  do {
    size_t skip = starts(in, "sm_") ? 3 : starts(in, "compute_") ? 8 : 0;
    if (skip && in->length > skip && in->length - skip <= 5 && is_digit(in->token[skip])) {
      memset(target.arch, 0, sizeof target.arch);
      memcpy(target.arch, "sm_", sizeof "sm_");
      memcpy(target.arch + 3, in->token + skip, in->length - skip);
    }
    target.opencl |= is(in, "texmode_independent");
    advance(in);
  } while (accept(in, ","));
  return target;
}

whr_target whr_ptx_target(const void *code, size_t size) {
  scanner in = scan_after_mark(code, size);
  return read_target(&in);
}

static whr_status read_header(parser *p) {
  whr_target target = read_target(&p->in);
  if (!target.arch[0]) return fail_expecting(&p->in, ".version and a .target such as sm_70");
  const char *suffix = target.arch + 3;
  for (; is_digit(*suffix); suffix++)
    p->variant->ptx_target = p->variant->ptx_target * 10 + (uint32_t)(*suffix - '0');
  p->variant->ptx_exact = *suffix != '\0';
  p->marks_pointers = target.opencl;

  uint32_t bits = 32;
  if (p->in.at == p->in.end) return fail_expecting(&p->in, ".address_size 64");
  if (accept(&p->in, ".address_size")) WHR_TRY(read_number(&p->in, &bits));
  if (bits != 64)
    return whr_fail(WHR_ERROR_UNSUPPORTED, "it has %u-bit addresses; compile it for nvptx64", bits);
  return WHR_OK;
}

// The size of a type such as .u32, .bf16 or .f16x2; 0 if the token is none.
static uint64_t type_size(const scanner *in) {
  if (in->length < 3 || !strchr("bsuf", in->token[1])) return 0;
  size_t skip = starts(in, ".bf") ? 3 : 2, used;
  uint64_t bits = digits(in, skip, 10, &used);
  return bits / 8 * (in->length - skip - used == 2 ? 2 : 1);
}

static whr_status read_param(parser *p, whr_param *out_param) {
  scanner *in = &p->in;
  if (!accept(in, ".param")) return fail_expecting(in, "a .param");
  uint32_t kind = 0, number;
  uint64_t size = 0, count = 1;
  while (starts(in, ".")) {
    if (accept(in, ".align")) {
      WHR_TRY(read_number(in, &number));
      continue;
    }
    p->marks_pointers |= is(in, ".ptr");
    if (is(in, ".ptr") && !kind) kind = WHR_ARG_POINTER;
    if (is(in, ".f64")) kind = WHR_ARG_VALUE;
    if (is(in, ".shared")) kind = WHR_ARG_LOCAL;
    if (IS_ANY(in, ".texref", ".samplerref", ".surfref")) kind = WHR_PARAM_OPAQUE;
    if (IS_ANY(in, ".v2", ".v4", ".v8")) count = (uint64_t)(in->token[2] - '0');
    if (!size) size = type_size(in);
    advance(in);
  }
  if (!is_name(in)) return fail_expecting(in, "a parameter's name");
  advance(in);

  if (!kind && (size != 8 || count != 1 || is(in, "["))) kind = WHR_ARG_VALUE;
  for (size *= count; size <= UINT32_MAX && accept(in, "["); size *= number) {
    WHR_TRY(read_number(in, &number));
    if (!accept(in, "]")) return fail_expecting(in, "']'");
  }
  if (size > UINT32_MAX) return whr_fail_image("a parameter is larger than 4 GiB");
  *out_param = (whr_param){kind, !kind || kind == WHR_ARG_VALUE ? (uint32_t)size : 0};
  return WHR_OK;
}

static whr_status read_signature(parser *p, whr_signature *kernel) {
  scanner *in = &p->in;
  if (accept(in, "(") && !accept(in, ")")) {
    do {
      whr_param param = {0};
      WHR_TRY(read_param(p, &param));
      WHR_TRY(whr_signature_add_param(kernel, param));
    } while (accept(in, ","));
    if (!accept(in, ")")) return fail_expecting(in, "')'");
  }
  while (!IS_ANY(in, "{", ";")) {
    if (!in->length || IS_ANY(in, "}", ".entry", ".func")) return fail_expecting(in, "its body");
    if (accept(in, ".pragma")) {
      while (starts(in, "\"") || is(in, ",")) advance(in);
      accept(in, ";");
    } else if (accept(in, ".reqntid")) {
      for (size_t i = 0; i < 3; i++) {
        uint32_t size = 1;
        if (i == 0 || accept(in, ",")) WHR_TRY(read_number(in, &size));
        if (!size) return whr_fail_image("its .reqntid has a zero");
        kernel->required_local[i] = size;
      }
    } else {
      advance(in);
    }
  }
  return WHR_OK;
}

static whr_status read_entry(parser *p) {
  whr_signature *kernel;
  if (!is_name(&p->in)) return fail_expecting(&p->in, "a kernel's name");
  WHR_TRY(whr_variant_add_kernel(p->variant, p->in.token, p->in.length, &kernel));
  advance(&p->in);
  whr_status status = read_signature(p, kernel);
  if (status != WHR_OK) return whr_fail_in(status, "kernel '%s'", kernel->name);
  if (is(&p->in, ";")) whr_variant_drop_kernel(p->variant); // only declared
  return WHR_OK;
}

static whr_status read_statements(parser *p) {
  scanner *in = &p->in;
  size_t depth = 0;
  bool open = false; // a statement outside all braces has begun and not ended
  while (in->length) {
    if (!depth && accept(in, ".entry")) WHR_TRY(read_entry(p));
    if (!depth && accept(in, ".file")) continue; // the one directive here that has no end mark
    if (*in->token == '%') {
      p->reads_grid |= IS_ANY(in, "%ctaid", "%nctaid");
      p->reads_environment |= starts(in, "%envreg");
    }
    if (*in->token == '}' && !depth--) return fail_expecting(in, "a statement");
    if (depth && is(in, ".entry")) return fail_expecting(in, "'}'");
    depth += *in->token == '{';
    if (*in->token == '.') open = true;
    if (*in->token == ';' || *in->token == '}') open = false;
    advance(in);
  }
  if (in->unterminated) return fail_expecting(in, "the end of a comment or a string");
  if (depth) return fail_expecting(in, "a closing brace");
  return open ? fail_expecting(in, "the end of a statement") : WHR_OK;
}

// What PTX has no way to say is in a comment on the first line. Drivers run such code whatever
// features they report, so only this keeps a kernel from a device that denies having them.
static whr_status read_needs(whr_variant *variant) {
  whr_text rest = whr_text_of(variant->code), line;
  static const char mark[] = "// whr.needs ";
  if (strncmp(variant->code, mark, strlen(mark)) != 0) return WHR_OK;
  (void)whr_text_cut(&rest, '\n', &line);
  line.data += strlen(mark);
  line.size -= (int)strlen(mark);
  size_t features, sub_group;
  if (!whr_text_take_number(&line, &features) || !whr_text_take_number(&line, &sub_group) ||
      line.size)
    return whr_fail_image("its first line is not '%s<features> <sub-group size>'", mark);
  variant->features = features;
  for (size_t k = 0; k < variant->kernel_count; k++)
    variant->kernels[k].required_sub_group =
        sub_group < UINT32_MAX ? (uint32_t)sub_group : UINT32_MAX;
  return WHR_OK;
}

whr_status whr_ptx_read(whr_variant *variant) {
  parser p = {.in = scan(variant->code, variant->size), .variant = variant};
  WHR_TRY(read_header(&p));
  WHR_TRY(read_statements(&p));
  variant->ignores_offset = p.reads_grid && !p.reads_environment;
  for (size_t k = 0; k < variant->kernel_count && p.marks_pointers; k++)
    for (size_t i = 0; i < variant->kernels[k].param_count; i++)
      if (!variant->kernels[k].params[i].kind) variant->kernels[k].params[i].kind = WHR_ARG_VALUE;
  WHR_TRY(read_needs(variant));
  WHR_TRY(whr_ptx_read_symbols(variant));
  return whr_ptx_read_constants(variant);
}
