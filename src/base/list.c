#include "base/list.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

// `out_list` may be `list`.
static whr_status copy(const whr_list *list, size_t capacity, whr_list *out_list) {
  void **items = calloc(capacity, sizeof *items);
  if (!items) return whr_fail_no_memory();
  if (list->count) memcpy(items, list->items, list->count * sizeof *items);
  if (out_list->on_heap) free(out_list->items);
  *out_list = (whr_list){items, list->count, capacity, true};
  return WHR_OK;
}

whr_status whr_list_reserve(whr_list *list, size_t more) {
  if (more <= list->capacity - list->count) return WHR_OK;
  if (more > SIZE_MAX / 2 - list->count) return whr_fail_no_memory();
  return copy(list, 2 * (list->count + more), list);
}

whr_status whr_list_clone(const whr_list *list, whr_list *out_clone) {
  *out_clone = (whr_list){0};
  return list->capacity ? copy(list, list->capacity, out_clone) : WHR_OK;
}

whr_status whr_list_push(whr_list *list, void *item) {
  WHR_TRY(whr_list_reserve(list, 1));
  list->items[list->count++] = item;
  return WHR_OK;
}

bool whr_list_has(const whr_list *list, const void *item) {
  for (size_t i = 0; i < list->count; i++)
    if (list->items[i] == item) return true;
  return false;
}

void whr_list_free(whr_list *list) {
  if (list->on_heap) free(list->items);
  *list = (whr_list){0};
}
