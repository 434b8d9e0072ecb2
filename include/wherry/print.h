/// Text from kernels. Work-items append records to a log in device memory, and the host turns a
/// copy of it into text, so that no kernel holds code to format a number.
///
/// A log is an array of records. The first one's `value`, zero at the start, counts the others: a
/// work-item adds to it atomically, and writes those records if the array is long enough.
#ifndef WHERRY_PRINT_H
#define WHERRY_PRINT_H

#include <wherry/status.h>

#include <stdio.h>

/// What a record's `value` is.
typedef enum whr_print_kind {
  WHR_PRINT_TEXT = 1, ///< up to 8 characters, the first in the lowest byte
  WHR_PRINT_SIGNED,
  WHR_PRINT_UNSIGNED,
  WHR_PRINT_FLOAT,  ///< its 32 bits
  WHR_PRINT_DOUBLE, ///< its 64 bits
  WHR_PRINT_POINTER,
  /// A character, or 0. It ends a piece of the work-item's text, within which no other's appears.
  WHR_PRINT_FLUSH,

  // These set the format of the work-item's later numbers.
  WHR_PRINT_SHOW_BASE, ///< 0 or 1
  WHR_PRINT_SHOW_SIGN, ///< 0 or 1
  WHR_PRINT_BASE,      ///< 8, 10 or 16
  WHR_PRINT_NOTATION,  ///< 'g', 'f', 'e' or 'a', as in printf
  WHR_PRINT_WIDTH,
  WHR_PRINT_PRECISION,
  /// Puts the last four back to their defaults, if anything was printed since one of them was set.
  WHR_PRINT_END_STATEMENT
} whr_print_kind;

typedef struct whr_print_record {
  uint64_t tag; ///< the work-item's linear id times 256, plus a `whr_print_kind`
  uint64_t value;
} whr_print_record;

/// Writes the text of a log of `length` records in host memory, in the order in which its pieces
/// were flushed; what was not flushed comes last. `out_characters`, which may be NULL, gets the
/// length of the text. Nothing is written if a record is of no known kind.
WHR_API whr_status whr_print_log(const whr_print_record *records, size_t length, FILE *file,
                                 size_t *out_characters);

#endif
