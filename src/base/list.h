// A growing array of pointers. Unlike utarray it reports a lack of memory, and it can begin in
// storage of the caller's. Zeroed is empty.
#ifndef WHR_BASE_LIST_H
#define WHR_BASE_LIST_H

#include <wherry/status.h>

typedef struct whr_list {
  void **items;
  size_t count, capacity;
  bool on_heap;
} whr_list;

#define WHR_LIST_IN(storage) ((whr_list){storage, 0, sizeof(storage) / sizeof *(storage), false})

/// Makes room for `more` items after the last.
whr_status whr_list_reserve(whr_list *list, size_t more);

/// The clone has the same items, and exactly the same room.
whr_status whr_list_clone(const whr_list *list, whr_list *out_clone);

whr_status whr_list_push(whr_list *list, void *item);
bool whr_list_has(const whr_list *list, const void *item);
void whr_list_free(whr_list *list);

#endif
