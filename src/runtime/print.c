// Turns a kernel's log of records into text.
#include "base/error.h"
#include "runtime/handle.h"

#include <wherry/print.h>

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// A double has no more digits than this, and a stray width must not flood the output.
enum { LONGEST_FIELD = 2048 };

typedef struct format {
  int16_t width, precision; // a precision of -1 is printf's default
  uint8_t base;
  char notation;
  bool show_base, show_sign;
} format;

static const format default_format = {.precision = -1, .base = 10, .notation = 'g'};

typedef struct entry {
  size_t position; // in the log
  uint64_t order;  // first its work-item, then the place of its piece among all
  format format;
} entry;

static whr_print_kind kind_of(const whr_print_record *record) {
  return (whr_print_kind)(record->tag & 0xff);
}

static int compare_entries(const void *left, const void *right) {
  const entry *a = left, *b = right;
  if (a->order != b->order) return a->order < b->order ? -1 : 1;
  return (a->position > b->position) - (a->position < b->position);
}

static int16_t field_size(uint64_t value, int16_t if_negative) {
  if ((int64_t)value < 0) return if_negative;
  return (int16_t)(value < LONGEST_FIELD ? value : LONGEST_FIELD);
}

// Gives each of one work-item's entries the format that was in force.
static void follow_formats(const whr_print_record *records, entry *entries, size_t count) {
  format now = default_format;
  bool used = false;
  for (size_t i = 0; i < count; i++) {
    const whr_print_record *record = &records[entries[i].position];
    whr_print_kind kind = kind_of(record);
    uint64_t value = record->value;
    switch (kind) {
    case WHR_PRINT_SHOW_BASE: now.show_base = value; break;
    case WHR_PRINT_SHOW_SIGN: now.show_sign = value; break;
    case WHR_PRINT_BASE: now.base = (uint8_t)value; break;
    case WHR_PRINT_NOTATION: now.notation = (char)value; break;
    case WHR_PRINT_WIDTH: now.width = field_size(value, 0); break;
    case WHR_PRINT_PRECISION: now.precision = field_size(value, -1); break;
    case WHR_PRINT_END_STATEMENT:
      if (used) {
        format before = now;
        now = default_format;
        now.show_base = before.show_base;
        now.show_sign = before.show_sign;
      }
      break;
    default: used = true;
    }
    if (kind >= WHR_PRINT_BASE) used = false;
    entries[i].format = now;
  }
}

// Gives each of one work-item's entries the position of the flush that ends its piece.
static void find_flushes(const whr_print_record *records, entry *entries, size_t count,
                         size_t unflushed) {
  size_t flush = unflushed;
  while (count--) {
    if (kind_of(&records[entries[count].position]) == WHR_PRINT_FLUSH)
      flush = entries[count].position;
    entries[count].order = flush;
  }
}

static int print_integer(FILE *file, uint64_t magnitude, bool negative, format how) {
  const char *sign = negative ? "-" : how.show_sign ? "+" : "";
  char text[32];
  if (how.base == 16)
    snprintf(text, sizeof text, "%s%s%" PRIx64, sign, how.show_base ? "0x" : "", magnitude);
  else if (how.base == 8)
    snprintf(text, sizeof text, how.show_base ? "%s%#" PRIo64 : "%s%" PRIo64, sign, magnitude);
  else
    snprintf(text, sizeof text, "%s%" PRIu64, sign, magnitude);
  return fprintf(file, "%*s", how.width, text);
}

static int print_real(FILE *file, double value, format how) {
  int width = how.width, digits = how.precision;
  bool sign = how.show_sign;
  switch (how.notation) {
  case 'f': return fprintf(file, sign ? "%+*.*f" : "%*.*f", width, digits, value);
  case 'e': return fprintf(file, sign ? "%+*.*e" : "%*.*e", width, digits, value);
  case 'a': return fprintf(file, sign ? "%+*a" : "%*a", width, value);
  default: return fprintf(file, sign ? "%+*.*g" : "%*.*g", width, digits, value);
  }
}

// Returns what fprintf would.
static int print_record(FILE *file, const whr_print_record *record, format how) {
  uint64_t value = record->value;
  union {
    uint64_t wide_bits;
    uint32_t bits;
    double wide;
    float narrow;
  } real = {.wide_bits = value};
  char text[9] = {0};
  switch (kind_of(record)) {
  case WHR_PRINT_TEXT:
  case WHR_PRINT_FLUSH:
    for (int i = 0; value; i++, value >>= 8) text[i] = (char)value;
    return fprintf(file, "%s", text);
  case WHR_PRINT_SIGNED:
    return print_integer(file, (int64_t)value < 0 ? -value : value, (int64_t)value < 0, how);
  case WHR_PRINT_UNSIGNED: return print_integer(file, value, false, how);
  case WHR_PRINT_FLOAT: real.bits = (uint32_t)value; return print_real(file, real.narrow, how);
  case WHR_PRINT_DOUBLE: return print_real(file, real.wide, how);
  case WHR_PRINT_POINTER:
    return print_integer(file, value, false,
                         (format){.width = how.width, .base = 16, .show_base = true});
  default: return 0;
  }
}

static void arrange(const whr_print_record *records, entry *entries, size_t count) {
  for (size_t i = 0; i < count; i++)
    entries[i] = (entry){.position = i, .order = records[i].tag >> 8};
  qsort(entries, count, sizeof *entries, compare_entries);
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && entries[end].order == entries[first].order) end++;
    follow_formats(records, entries + first, end - first);
    find_flushes(records, entries + first, end - first, count + first);
  }
  qsort(entries, count, sizeof *entries, compare_entries);
}

whr_status whr_print_log(const whr_print_record *records, size_t length, FILE *file,
                         size_t *out_characters) {
  if (out_characters) *out_characters = 0;
  WHR_CHECK_POINTER(records);
  WHR_CHECK_POINTER(file);
  if (!length) return whr_fail(WHR_ERROR_INVALID_VALUE, "the log lacks its first record");
  size_t count = records->value < length ? records->value : length - 1;
  records++;
  for (size_t i = 0; i < count; i++)
    if (kind_of(&records[i]) < WHR_PRINT_TEXT || kind_of(&records[i]) > WHR_PRINT_END_STATEMENT)
      return whr_fail(WHR_ERROR_INVALID_VALUE, "record %zu of the log is of unknown kind %d", i + 1,
                      (int)kind_of(&records[i]));
  if (!count) return WHR_OK;

  entry *entries = calloc(count, sizeof *entries);
  if (!entries) return whr_fail_no_memory();
  arrange(records, entries, count);

  int written = 0;
  flockfile(file);
  for (size_t i = 0; i < count && written >= 0; i++) {
    written = print_record(file, &records[entries[i].position], entries[i].format);
    if (out_characters && written > 0) *out_characters += (size_t)written;
  }
  int cause = written < 0 || fflush(file) ? errno : 0;
  funlockfile(file);
  free(entries);
  if (cause) return whr_fail(WHR_ERROR_IO, "cannot write a kernel's text: %s", strerror(cause));
  return WHR_OK;
}
