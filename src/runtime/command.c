// Copies of a command, for those that outlive their submit.
#include "runtime/submit.h"

#include <stdlib.h>
#include <string.h>

static size_t padded(size_t size) {
  return (size + _Alignof(max_align_t) - 1) & ~(_Alignof(max_align_t) - 1);
}

static void *append(char **end, const void *data, size_t size) {
  void *copy = *end;
  if (size) memcpy(copy, data, size);
  *end += padded(size);
  return copy;
}

void *whr_command_clone(const whr_command *command, size_t head_size, size_t offset) {
  size_t args_size = command->arg_count * sizeof(whr_arg);
  size_t size = padded(head_size) + padded(args_size) + padded(command->data_size);
  for (size_t i = 0; i < command->arg_count; i++)
    if (command->args[i].kind == WHR_ARG_VALUE) size += padded(command->args[i].size);
  char *head = malloc(size);
  if (!head) return NULL;

  char *end = (char *)memset(head, 0, head_size) + padded(head_size);
  whr_command *copy = memcpy(head + offset, command, sizeof *command);
  copy->data = append(&end, command->data, command->data_size);
  whr_arg *args = append(&end, command->args, args_size);
  for (size_t i = 0; i < command->arg_count; i++)
    if (args[i].kind == WHR_ARG_VALUE) args[i].data = append(&end, args[i].data, args[i].size);
  copy->args = args;
  return head;
}
