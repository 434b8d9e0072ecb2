#include "mock/twins.h"

#include <stdlib.h>
#include <string.h>

/// The work-item that is running.
static struct {
  const mock_unit *unit;
  const mock_launch *launch;
  size_t group[3], id[3];
  bool at_barrier, past_barrier;
} item;

// Just enough of OpenCL C.

typedef unsigned int uint;
typedef unsigned long ulong;
typedef _Float16 half;
typedef struct int4 {
  int x, y, z, w;
} int4;

static size_t get_global_size(int d) { return item.launch->global_size[d]; }
static size_t get_global_offset(int d) { return item.launch->offset[d]; }
static size_t get_local_size(int d) { return item.launch->local_size[d]; }
static size_t get_local_id(int d) { return item.id[d]; }
static size_t get_group_id(int d) { return item.group[d]; }
static size_t get_global_id(int d) {
  return get_global_offset(d) + item.group[d] * get_local_size(d) + item.id[d];
}

static uint as_uint(float value) {
  uint bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

// A group runs up to its one barrier, and then again in full, so what comes before the barrier must
// bear repeating.
#define barrier(flags)                                                                             \
  item.at_barrier = true;                                                                          \
  if (!item.past_barrier) return
#define HOST_TWIN
#define kernel static
#define global
#define local
#define constant const
#define reqd_work_group_size(x, y, z)

#include "kernels/basic.cl"
#include "kernels/fp16.cl"
#include "kernels/fp64.cl"
#include "kernels/mix.cl"

#define VALUE(type, index) (*(type *)memcpy(&(type){0}, args[index].bytes, sizeof(type)))
#define POINTER(index) ((void *)args[index].pointer)
#define WORDS(index) ((uint *)args[index].pointer)

static void run_add(const mock_value *args) { add(POINTER(0), VALUE(int, 1), VALUE(int, 2)); }
static void run_ids(const mock_value *args) { ids(POINTER(0)); }
static void run_reverse(const mock_value *args) { reverse(POINTER(0), POINTER(1)); }
static void run_fixed(const mock_value *args) { fixed(POINTER(0)); }
static void run_indirect(const mock_value *args) { indirect(VALUE(test_box, 0)); }
static void run_is_null(const mock_value *args) { is_null(POINTER(0), POINTER(1)); }
static void run_constants(const mock_value *args) { constants(POINTER(0), POINTER(1)); }
static void run_twice(const mock_value *args) { twice(POINTER(0)); }
static void run_twice_half(const mock_value *args) { twice_half(POINTER(0)); }
// Deferred work is slow enough already.
static void run_spin(const mock_value *args) { spin(POINTER(0), 1); }

static void run_mix(const mock_value *args) {
  mix_words(POINTER(0), POINTER(1), VALUE(uint, 2), VALUE(uint, 3));
}

static void run_values(const mock_value *args) {
  values(POINTER(0), VALUE(char, 1), VALUE(short, 2), VALUE(int, 3), VALUE(long, 4),
         VALUE(float, 5), VALUE(int4, 6), VALUE(test_pair, 7));
}

// These depend on constants in the module that was built.

static void run_stamp(const mock_value *args) { WORDS(0)[VALUE(uint, 1)] = item.unit->stamp; }

static void run_stamp_add(const mock_value *args) { WORDS(0)[VALUE(uint, 1)] += item.unit->stamp; }

static void run_stamp_other(const mock_value *args) {
  WORDS(1)[VALUE(uint, 0)] = item.unit->stamp + VALUE(uint, 2);
}

static void run_linked(const mock_value *args) { *WORDS(0) = item.unit->stamp; }

static void run_specialized(const mock_value *args) {
  memcpy(POINTER(0), item.unit->constants, sizeof item.unit->constants);
}

static const mock_twin twins[] = {
    {"add", "p44", run_add},
    {"ids", "p", run_ids},
    {"values", "p12484ww", run_values},
    {"reverse", "pl", run_reverse},
    {"fixed", "p", run_fixed},
    {"indirect", "b", run_indirect},
    {"is_null", "pn", run_is_null},
    {"spin", "p4", run_spin},
    {"constants", "pp", run_constants},
    {"twice", "p", run_twice},
    {"twice_half", "p", run_twice_half},
    {"mix_words", "pp44", run_mix},
    {"stamp", "p4", run_stamp},
    {"stamp_add", "p4", run_stamp_add},
    {"stamp", "4p4", run_stamp_other},
    {"importer", "p", run_linked},
    {"exporter", "p", run_linked},
    {"specialized", "p", run_specialized},
};

whr_param mock_twin_param(const mock_twin *twin, size_t index) {
  switch (twin->params[index]) {
  case 'p':
  case 'n': return (whr_param){WHR_ARG_POINTER, 0};
  case 'l': return (whr_param){WHR_ARG_LOCAL, 0};
  case 'b':
  case 'w': return (whr_param){WHR_ARG_VALUE, 16};
  default: return (whr_param){WHR_ARG_VALUE, (uint32_t)(twin->params[index] - '0')};
  }
}

static bool matches(const mock_twin *twin, const whr_signature *signature) {
  if (strcmp(twin->name, signature->name) != 0 || strlen(twin->params) != signature->param_count)
    return false;
  for (size_t i = 0; i < signature->param_count; i++) {
    whr_param ours = mock_twin_param(twin, i), theirs = signature->params[i];
    if (theirs.kind && (theirs.kind != ours.kind || (theirs.size && theirs.size != ours.size)))
      return false;
  }
  return true;
}

const mock_twin *mock_twin_find(const whr_signature *signature) {
  for (size_t i = 0; i < sizeof twins / sizeof *twins; i++)
    if (matches(&twins[i], signature)) return &twins[i];
  return NULL;
}

/// Counts in three dimensions; false when it is back at zero.
static bool step(size_t index[3], const size_t limit[3]) {
  for (int d = 0; d < 3; d++) {
    if (++index[d] < limit[d]) return true;
    index[d] = 0;
  }
  return false;
}

static void run_items(const mock_twin *twin, const mock_value *args, bool past_barrier) {
  item.at_barrier = false;
  item.past_barrier = past_barrier;
  do twin->run(args);
  while (step(item.id, item.launch->local_size));
}

bool mock_twin_run(const mock_twin *twin, const mock_unit *unit, const mock_launch *launch) {
  mock_value args[MOCK_TWIN_MAX_ARGS];
  memcpy(args, launch->args, sizeof args);
  for (size_t i = 0; twin->params[i]; i++)
    if ((twin->params[i] == 'p' || twin->params[i] == 'b') && !args[i].pointer) return false;

  char *tile = NULL;
  const char *tile_param = strchr(twin->params, 'l');
  if (tile_param) {
    mock_value *arg = &args[tile_param - twin->params];
    arg->pointer = tile = malloc(arg->local_size);
    if (!tile) return false;
  }

  item.unit = unit;
  item.launch = launch;
  size_t groups[3];
  for (int d = 0; d < 3; d++) groups[d] = launch->global_size[d] / launch->local_size[d];
  do {
    run_items(twin, args, false);
    if (item.at_barrier) run_items(twin, args, true);
  } while (step(item.group, groups));
  free(tile);
  return true;
}
