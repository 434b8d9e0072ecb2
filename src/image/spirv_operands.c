// The operands of SPIR-V's instructions, by the grammar of SPIRV-Headers.
#include "image/spirv_module.h"

#include <stdlib.h>

whr_spirv_form whr_spirv_form_of(uint32_t op) {
  switch (op) {
  case WHR_OP_TYPE_UNTYPED_POINTER: return (whr_spirv_form){"OpTypeUntypedPointerKHR", "rn"};
  case WHR_OP_UNTYPED_VARIABLE: return (whr_spirv_form){"OpUntypedVariableKHR", "trni?i?"};
  case WHR_OP_UNTYPED_ACCESS_CHAIN:
  case WHR_OP_UNTYPED_IN_BOUNDS_ACCESS_CHAIN:
  case WHR_OP_UNTYPED_PTR_ACCESS_CHAIN:
  case WHR_OP_UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN:
    return (whr_spirv_form){"an untyped access chain", "triii*"};
  // Here the grammar's ids may be literals, by the instruction set.
  case SpvOpExtInst: return (whr_spirv_form){"OpExtInst", "trine*"};
  // This has gained an optional operand since older headers.
  case SpvOpTypeFloat: return (whr_spirv_form){"OpTypeFloat", "rnn?"};
  default: break;
  }
  switch (op) {
#define INSTRUCTION(opcode, name, operands)                                                        \
  case opcode: return (whr_spirv_form){name, operands};
#include "spirv_grammar.inc"
  default: return (whr_spirv_form){0};
  }
}

whr_spirv_cursor whr_spirv_operands(const uint32_t *words) {
  const char *form = whr_spirv_form_of(whr_spirv_op(words)).operands;
  return (whr_spirv_cursor){.words = words, .form = form ? form : "e*", .next = 1};
}

char *whr_spirv_string(const uint32_t *words) {
  size_t length = 0;
  while (whr_spirv_char(words, length)) length++;
  char *text = malloc(length + 1);
  for (size_t i = 0; text && i <= length; i++) text[i] = whr_spirv_char(words, i);
  return text;
}

static bool has_nul(uint32_t word) { return ((word - 0x01010101U) & ~word & 0x80808080U) != 0; }

bool whr_spirv_next_id(whr_spirv_cursor *cursor, uint32_t *out_id) {
  uint32_t length = whr_spirv_length(cursor->words);
  while (*cursor->form) {
    char letter = cursor->form[0], mark = cursor->form[1];
    if (cursor->next == length) {
      if (mark != '?' && mark != '*') cursor->fault = "has too few operands";
      return false;
    }
    if (letter == 'e') return false;
    if (mark != '*') cursor->form += mark == '?' ? 2 : 1;

    uint32_t word = cursor->words[cursor->next++];
    if (letter == 't' || letter == 'i') {
      *out_id = word;
      return true;
    }
    for (; letter == 's' && !has_nul(word); word = cursor->words[cursor->next++]) {
      if (cursor->next < length) continue;
      cursor->fault = "has a string without an end";
      return false;
    }
  }
  if (cursor->next < length) cursor->fault = "has too many operands";
  return false;
}
