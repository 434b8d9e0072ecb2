// An index of the units' catalogs. It is made when an id is first asked for, so a program that asks
// for none pays nothing.
#include "base/text.h"
#include "runtime/image.h"
#include "runtime/units.h"

#include <stdlib.h>

struct whr_kernel_id {
  whr_tag tag;
  whr_refs refs;
  whr_kernel_id *next; ///< in a chain to release
  char *name;
  size_t kernel_count;
  whr_kernel *kernels[]; ///< retained
};

/// A line of a catalog, into which it points.
typedef struct mention {
  const whr_unit *unit;
  whr_site *site;
  bool shared; ///< by the units of the library
  const char *key, *name;
  size_t key_size, name_size;
  struct mention *next;
} mention;

/// One kernel of the source.
typedef struct record {
  mention *mentions; ///< never empty
  whr_kernel_id *id; ///< NULL until it is asked for
  struct record *next;
} record;

/// The records that have one key.
typedef struct bucket {
  record *records;
  UT_hash_handle hh;
  char key[];
} bucket;

// Guarded by whr_units_lock.
static bucket *buckets;
static bool stale;                ///< whether some line of a catalog may be missing from them
static whr_kernel_id *superseded; ///< released at the next unload

static void drop_id(record *of) {
  if (of->id) LL_PREPEND(superseded, of->id);
  of->id = NULL;
}

static bucket *bucket_for(const mention *line) {
  bucket *found;
  HASH_FIND(hh, buckets, line->key, line->key_size, found);
  if (found) return found;
  found = calloc(1, sizeof *found + line->key_size);
  if (!found) return NULL;
  memcpy(found->key, line->key, line->key_size);
  HASH_ADD_KEYPTR(hh, buckets, found->key, line->key_size, found);
  if (found->hh.tbl) return found;
  free(found);
  return NULL;
}

static bool is_same_kernel(const mention *a, const mention *b) {
  return a->unit == b->unit || (a->shared && b->shared && a->unit->library == b->unit->library);
}

// Does nothing for a line that the index has.
static whr_status index_line(const mention *line) {
  bucket *home = bucket_for(line);
  if (!home) return whr_fail_no_memory();
  record **owner = &home->records;
  while (*owner && !is_same_kernel((*owner)->mentions, line)) owner = &(*owner)->next;
  for (mention *each = *owner ? (*owner)->mentions : NULL; each; each = each->next)
    if (each->site == line->site && each->unit == line->unit) return WHR_OK;

  mention *added = malloc(sizeof *added);
  if (added && !*owner) *owner = calloc(1, sizeof **owner);
  if (!added || !*owner) {
    free(added);
    return whr_fail_no_memory();
  }
  *added = *line;
  LL_APPEND((*owner)->mentions, added);
  drop_id(*owner);
  return WHR_OK;
}

static whr_status index_unit(const whr_unit *unit) {
  whr_site *const *site = unit->sites;
  for (const char *text = unit->catalog, *end; (end = strchr(text, '\n')); text = end + 1) {
    const char *gap = end - text > 2 ? memchr(text + 2, ' ', (size_t)(end - text - 2)) : NULL;
    if (!gap)
      return whr_fail(WHR_ERROR_INVALID_VALUE, "the catalog of '%s' has a damaged line: '%.*s'",
                      unit->name ? unit->name : "a unit", (int)(end - text), text);
    WHR_TRY(index_line(&(mention){.unit = unit,
                                  .site = *site++,
                                  .shared = *text == 'L',
                                  .key = text + 2,
                                  .key_size = (size_t)(gap - text - 2),
                                  .name = gap + 1,
                                  .name_size = (size_t)(end - gap - 1)}));
  }
  return WHR_OK;
}

static whr_status update_index(void) {
  for (const whr_unit *unit = stale ? whr_units : NULL; unit; unit = unit->next)
    if (unit->catalog) WHR_TRY(index_unit(unit));
  stale = false;
  return WHR_OK;
}

void whr_kernel_ids_outdate(void) { stale = true; }

static void free_record(record *gone) {
  drop_id(gone);
  mention *each, *after;
  LL_FOREACH_SAFE (gone->mentions, each, after) free(each);
  free(gone);
}

whr_kernel_id *whr_kernel_ids_forget(const void *library) {
  bucket *each, *after;
  HASH_ITER (hh, buckets, each, after) {
    for (record **link = &each->records, *at; (at = *link);) {
      if (at->mentions->unit->library != library) {
        link = &at->next;
        continue;
      }
      *link = at->next;
      free_record(at);
    }
    if (each->records) continue;
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): uthash frees its table with the last item only
    HASH_DELETE(hh, buckets, each);
    free(each);
  }
  stale = true;
  whr_kernel_id *chain = superseded;
  superseded = NULL;
  return chain;
}

void whr_kernel_ids_release(whr_kernel_id *chain) {
  whr_kernel_id *each, *after;
  LL_FOREACH_SAFE (chain, each, after) whr_kernel_id_release(each);
}

static whr_status make_id(record *of) {
  if (of->id) return WHR_OK;
  size_t count = 0;
  for (const mention *each = of->mentions; each; each = each->next, count++)
    WHR_TRY(whr_site_resolve(each->site));
  whr_kernel_id *id = malloc(sizeof *id + count * sizeof(whr_kernel *));
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a record has a mention
  char *name = strndup(of->mentions->name, of->mentions->name_size);
  if (!id || !name) {
    free(id);
    free(name);
    return whr_fail_no_memory();
  }
  *id = (whr_kernel_id){.tag = WHR_TAG_KERNEL_ID, .refs = 1, .name = name};
  for (const mention *each = of->mentions; each; each = each->next) {
    size_t at = 0;
    while (at < id->kernel_count && id->kernels[at] != each->site->kernel) at++;
    if (at < id->kernel_count) continue;
    id->kernels[id->kernel_count++] = each->site->kernel;
    whr_kernel_retain(each->site->kernel);
  }
  of->id = id;
  return WHR_OK;
}

static int nearness(const record *candidate, const whr_unit *caller) {
  if (!caller) return 0;
  for (const mention *each = candidate->mentions; each; each = each->next)
    if (each->unit == caller) return 2;
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a record has a mention
  return candidate->mentions->unit->library == caller->library;
}

// Only a C++ program asks by a mangled key, and it has brought this.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the C++ ABI's name
__attribute__((weak)) char *__cxa_demangle(const char *name, char *to, size_t *size, int *status);

static whr_status fail_unknown(const char *key) {
  static const char wrapper[] = "sycl::detail::named<";
  char *type = __cxa_demangle ? __cxa_demangle(key, NULL, NULL, NULL) : NULL;
  whr_text name = whr_text_of(key);
  if (type && strncmp(type, wrapper, strlen(wrapper)) == 0) {
    type[strlen(type) - 1] = '\0';
    name = whr_text_of(type + strlen(wrapper));
  }
  whr_error_set("no kernel is called '%.*s': its launch must be in a function that is compiled "
                "by wherry-c++ and linked into the program",
                name.size, name.data);
  free(type);
  return WHR_ERROR_NO_KERNEL;
}

static whr_status find(const whr_unit *caller, const char *key, record **out_record) {
  WHR_TRY(update_index());
  bucket *home;
  HASH_FIND_STR(buckets, key, home);
  if (!home || !home->records) return fail_unknown(key);
  record *best = home->records;
  bool tied = false;
  for (record *each = best->next; each; each = each->next) {
    int lead = nearness(each, caller) - nearness(best, caller);
    if (lead > 0) best = each;
    if (lead >= 0) tied = lead == 0;
  }
  *out_record = best;
  if (!tied) return make_id(best);
  whr_error_set("several files have a kernel called '%.*s':", (int)best->mentions->name_size,
                best->mentions->name);
  for (const record *each = best; each; each = each->next) {
    const char *file = each->mentions->unit->name;
    if (nearness(each, caller) == nearness(best, caller))
      whr_error_append(" '%s';", file ? file : "a unit");
  }
  whr_error_append(" ask for it in the one that is meant");
  return WHR_ERROR_AMBIGUOUS_KERNEL;
}

whr_status whr_kernel_id_find(const whr_unit *caller, const char *key, whr_kernel_id **out_id) {
  WHR_CLEAR_OUT(out_id);
  WHR_CHECK_PROCESS();
  WHR_CHECK_POINTER(key);
  record *found = NULL;
  whr_lock_take(&whr_units_lock);
  whr_status status = find(caller, key, &found);
  if (status == WHR_OK) whr_kernel_id_retain(*out_id = found->id);
  whr_lock_drop(&whr_units_lock);
  return status;
}

static bool is_called(const mention *line, const char *name) {
  return strncmp(line->name, name, line->name_size) == 0 && !name[line->name_size];
}

static whr_status list(const char *name, size_t capacity, whr_kernel_id **ids, size_t *out_count) {
  WHR_TRY(update_index());
  size_t count = 0;
  for (const bucket *home = buckets; home; home = home->hh.next)
    for (record *each = home->records; each; each = each->next) {
      if (name && !is_called(each->mentions, name)) continue;
      if (count++ >= capacity) continue;
      WHR_TRY(make_id(each));
      ids[count - 1] = each->id;
    }
  for (size_t i = 0; i < count && i < capacity; i++) whr_kernel_id_retain(ids[i]);
  *out_count = count;
  return WHR_OK;
}

whr_status whr_kernel_id_list(const char *name, size_t capacity, whr_kernel_id **out_ids,
                              size_t *out_count) {
  WHR_CHECK_LIST(capacity, out_ids, out_count);
  WHR_CHECK_PROCESS();
  whr_lock_take(&whr_units_lock);
  whr_status status = list(name, capacity, out_ids, out_count);
  whr_lock_drop(&whr_units_lock);
  for (size_t i = 0; status != WHR_OK && i < capacity; i++) out_ids[i] = NULL;
  return status;
}

void whr_kernel_id_retain(whr_kernel_id *id) {
  if (whr_is(id, WHR_TAG_KERNEL_ID)) whr_refs_add(&id->refs);
}

void whr_kernel_id_release(whr_kernel_id *id) {
  if (!whr_is(id, WHR_TAG_KERNEL_ID) || !whr_refs_drop(&id->refs)) return;
  id->tag = WHR_TAG_DEAD;
  for (size_t i = 0; i < id->kernel_count; i++) whr_kernel_release(id->kernels[i]);
  free(id->name);
  free(id);
}

whr_status whr_kernel_id_get_info(whr_kernel_id *id, whr_kernel_id_info *out_info) {
  WHR_CHECK_TAG(id, KERNEL_ID);
  whr_kernel_id_info info = {
      .name = id->name, .kernel_count = id->kernel_count, .kernels = id->kernels};
  return whr_write_struct(out_info, info);
}
