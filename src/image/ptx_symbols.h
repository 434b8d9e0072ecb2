// The statements of a PTX module outside its functions, and what they declare.
#ifndef WHR_IMAGE_PTX_SYMBOLS_H
#define WHR_IMAGE_PTX_SYMBOLS_H

#include "image/ptx_scanner.h"
#include "image/reader.h"

/// A directive, declaration or definition.
typedef struct whr_ptx_statement {
  const char *begin, *end;
  const char *name; ///< NULL if it declares nothing
  size_t name_length;
  whr_symbol_kind kind;
  const char *signature_end; ///< of a `.func`: after its last parenthesis, or its name
  bool is_header, is_function, has_body, is_shared;
  bool is_debug; ///< a `.file` or a `.section`
} whr_ptx_statement;

/// Reads the statement at `in`. False at the end of the text.
bool whr_ptx_next_statement(scanner *in, whr_ptx_statement *out_statement);

/// If `in` is at a `.loc`, which has no end mark, this moves past it and gives true.
bool whr_ptx_skip_location(scanner *in);

/// These two fill in a variant whose structure has been checked.
whr_status whr_ptx_read_symbols(whr_variant *variant);
whr_status whr_ptx_read_constants(whr_variant *variant);

#endif
