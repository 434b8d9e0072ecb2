// One pass over OpenCL C: the preprocessor, and the declarations that it yields.
//
// What only the driver knows, such as whether cl_khr_fp64 is defined, is a question. A pass assumes
// one answer to each, and the source is passed over once for every set of answers.
#ifndef WHR_IMAGE_SOURCE_PASS_H
#define WHR_IMAGE_SOURCE_PASS_H

#include "base/hash.h"
#include "image/source/tokens.h"

enum { WHR_MAX_QUESTIONS = 64 };

#define WHR_KERNEL_WORDS "kernel __kernel"

typedef struct whr_answers {
  size_t count;
  uint64_t questions[WHR_MAX_QUESTIONS]; ///< hashes of their tokens, in the order of asking
  bool answers[WHR_MAX_QUESTIONS];
  bool fallback;   ///< the answer to a new question
  bool incomplete; ///< some possibility was not looked at, so no signature is certain
} whr_answers;

typedef enum whr_type_class {
  WHR_TYPE_UNKNOWN,
  WHR_TYPE_VALUE,
  WHR_TYPE_POINTER,
  WHR_TYPE_ARRAY,
  WHR_TYPE_OPAQUE
} whr_type_class;

typedef struct whr_type {
  whr_type_class class;
  uint32_t size, alignment; ///< 0 if unknown
  uint32_t space, target;   ///< the `whr_arg_kind` of a pointer to it, and of itself as a pointer
  const struct whr_identifier *tag; ///< of a struct whose members were not yet known
} whr_type;

/// All that a name means. C keeps macros, tags and other names apart, so it can be each at once.
typedef struct whr_identifier {
  UT_hash_handle hh;

  bool mentioned; ///< by a #define or an #undef
  bool is_macro, takes_arguments, variadic, expanding;
  bool structural;   ///< its own body has the word "kernel", or a brace without its partner
  bool may_end_body; ///< it, or a macro that it uses, is structural
  size_t judged_at;  ///< the pass's `definitions` when that was worked out
  size_t includes_before;
  whr_tokens params, body; ///< parts of the source; `params` has a comma after each name

  bool is_typedef, is_kernel;
  whr_type type, tagged;
  size_t required_local[3];
  uint32_t required_sub_group;
} whr_identifier;

typedef struct whr_pass {
  whr_status status; ///< after a failure the tokens end
  whr_budget *budget;
  whr_answers *answers;
  whr_identifier *symbols;
  struct whr_block *blocks;

  whr_tokens source;  ///< what is left of it
  whr_tokens pending; ///< expansions to be read first, from the back
  size_t depth;       ///< of macro arguments, or of nested declarations
  size_t definitions; ///< of macros, so far
  size_t includes;    ///< so far; none is read
  bool in_body;       ///< of a function
  bool hides_braces;  ///< some macro opens or closes a block, without the other
  bool packs;         ///< a pragma may have changed the layout of structs
} whr_pass;

// These record a failure in `status`, and then give false or NULL.
bool whr_pass_check(whr_pass *pass, whr_status status);
bool whr_pass_add(whr_pass *pass, whr_tokens *tokens, whr_token token);
void *whr_pass_alloc(whr_pass *pass, size_t size); ///< zeroed; lasts as long as the pass
whr_identifier *whr_pass_declare(whr_pass *pass, whr_token name);

whr_identifier *whr_pass_find(const whr_pass *pass, whr_token name);
void whr_pass_free(whr_pass *pass);

/// The directives that `options` stand for, which the caller frees; NULL if out of memory.
char *whr_source_prelude(const char *options);

/// The next token of the source, with directives obeyed and macros left alone.
whr_token whr_pass_next_in_source(whr_pass *pass);
/// The next token with macros expanded.
whr_token whr_pass_next(whr_pass *pass);
/// Appends the expansion of `tokens` to `out`.
void whr_pass_expand(whr_pass *pass, whr_tokens tokens, whr_tokens *out);

/// Notes the types that a declaration outside functions defines.
void whr_pass_declare_types(whr_pass *pass, whr_tokens declaration);
/// False if `tokens` are not one parameter with a name.
bool whr_pass_read_param(whr_pass *pass, whr_tokens tokens, whr_param *out_param);

/// If `tokens` begin with __attribute__((...)), removes it and gives the list within.
bool whr_take_attributes(whr_tokens *tokens, whr_tokens *out_list);
/// Removes one attribute from such a list; gives its name, without underscores around it.
whr_token whr_take_attribute(whr_tokens *list, whr_tokens *out_arguments);

#endif
