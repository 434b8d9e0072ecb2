#include "runtime/selector.h"

#include "base/error.h"
#include "base/names.h"

#include <stdlib.h>

static bool parse_device(whr_text word, whr_selector_term *term) {
  term->type = 0;
  term->index = SIZE_MAX;
  // oneAPI's word for an accelerator.
  if (whr_text_is(word, "fpga")) word = whr_text_of("accelerator");
  for (whr_device_type type = WHR_DEVICE_CPU; type <= WHR_DEVICE_ACCELERATOR; type++)
    if (whr_text_is(word, whr_device_type_name(type))) term->type = type;
  return term->type || whr_text_is(word, "*") ||
         (whr_text_take_number(&word, &term->index) && !word.size && term->index != SIZE_MAX);
}

static bool parse_term(whr_text text, whr_selector *selector) {
  whr_selector_term term = {.discards = text.data[0] == '!'};
  whr_text devices = whr_text_skip(text, term.discards), word;
  if (!whr_text_cut(&devices, ':', &term.backend) || !term.backend.size) {
    whr_error_set("'%.*s' is not of the form backend:device, such as opencl:gpu or *:cpu",
                  text.size, text.data);
    return false;
  }
  for (bool more = true; more;) {
    more = whr_text_cut(&devices, ',', &word);
    if (!parse_device(word, &term)) {
      whr_error_set("'%.*s' is no device: expected *, cpu, gpu, accelerator or an index", word.size,
                    word.data);
      return false;
    }
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): there is room for one at each separator
    selector->terms[selector->term_count++] = term;
  }
  return true;
}

whr_status whr_selector_parse(const char *string, whr_status bad_status,
                              whr_selector *out_selector) {
  whr_text rest = whr_text_of(string), text;
  size_t capacity = 1;
  for (int i = 0; i < rest.size; i++) capacity += rest.data[i] == ';' || rest.data[i] == ',';
  *out_selector = (whr_selector){.terms = calloc(capacity, sizeof *out_selector->terms)};
  if (!out_selector->terms) return whr_fail_no_memory();
  while (rest.size) {
    whr_text_cut(&rest, ';', &text);
    if (text.size && !parse_term(text, out_selector)) {
      whr_selector_free(out_selector);
      return bad_status;
    }
  }
  return WHR_OK;
}

void whr_selector_free(whr_selector *selector) {
  free(selector->terms);
  *selector = (whr_selector){0};
}

// With no `device`, answers for the most favourable one.
static bool accepts(const whr_selector *selector, const char *backend,
                    const whr_device_info *device) {
  bool any_keeps = false, kept = false;
  for (size_t i = 0; i < selector->term_count; i++) {
    const whr_selector_term *term = &selector->terms[i];
    any_keeps |= !term->discards;
    if (!whr_text_is(term->backend, "*") && !whr_text_is(term->backend, backend)) continue;
    bool matches =
        (!term->type && term->index == SIZE_MAX) ||
        (device ? term->type == device->type || term->index == device->index : !term->discards);
    if (matches && term->discards) return false;
    kept |= matches;
  }
  // Discards alone leave everything else.
  return kept || !any_keeps;
}

bool whr_selector_accepts(const whr_selector *selector, const whr_device_info *device) {
  return accepts(selector, device->backend, device);
}

bool whr_selector_may_accept(const whr_selector *selector, const char *backend) {
  return accepts(selector, backend, NULL);
}
