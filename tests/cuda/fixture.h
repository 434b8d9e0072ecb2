// The CUDA plugin on the fake driver.
#ifndef WHR_TESTS_CUDA_FIXTURE_H
#define WHR_TESTS_CUDA_FIXTURE_H

#include "cuda/fake.h"
#include "opencl/harness.h"

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_setup_teardown(name, open_fixture, close_fixture)

#define PTX_HEADER ".version 7.8\n.target sm_70\n.address_size 64\n"

/// A context of both devices, and a stream on the second.
extern scope *both;
extern lane *on;

/// A launch of `probe`, as the driver got it.
typedef struct seen_launch {
  CUDA_KERNEL_NODE_PARAMS shape;
  uint64_t pointer, locals[2];
  int32_t value, grid[10];
} seen_launch;

extern seen_launch seen[8];
extern size_t seen_count;

/// OpenCL's conventions, all of them: a kernel `probe(constant *, local *, int, local *)`.
extern const char probe_ptx[];

int open_fixture(void **state);
/// Asserts that nothing is left, that no rule was broken, and that no context is current.
int close_fixture(void **state);

whr_plugin_module ptx_module(const char *text);
/// Its launches go to `seen`.
instance *probe_in(whr_plugin_program *program);
instance *new_probe(void);
#define PROBE_ARGS(value) ARGS(POINTER(NULL), LOCAL(4), VALUE(int32_t, value), LOCAL(4))

void fail_call(const char *call, int successes, CUresult failure);

int test_code(void);

#endif
