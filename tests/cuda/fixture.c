#include "cuda/fixture.h"

scope *both;
lane *on;
seen_launch seen[8];
size_t seen_count;

const char probe_ptx[] =
    ".version 7.8\n.target sm_70, texmode_independent\n.address_size 64\n"
    ".const .align 4 .b8 table[4] = {1, 2, 3, 4};\n"
    ".func (.param .b32 result) first_item() {\n"
    "  .reg .b32 %r; mov.u32 %r, %envreg3; st.param.b32 [result], %r; ret; }\n"
    ".entry bare { ret; }\n"
    ".entry probe(.param .u64 .ptr .const .align 4 in, .param .u64 .ptr .shared .align 1 a,\n"
    "             .param .u32 value, .param .u64 .ptr .shared .align 16 b) {\n"
    "  .reg .b64 %rd<4>; .reg .b32 %r<4>;\n"
    "  ld.param.b64 %rd0, [in]; ld.param.b64 %rd1, [a]; ld.param.b32 %rd2, [b+0];\n"
    "  ld.const.b32 %r0, [%rd0]; ld.const.b32 %r1, [table]; mov.u32 %r2, %envreg9;\n"
    "  { .param .b32 got; call.uni (got), first_item, (); ld.param.b32 %r3, [got]; }\n"
    "  st.shared.v2.b32 [%rd1], {%r0, %r1}; st.shared.v2.b32 [%rd2], {%r2, %r3};\n"
    "  ret; }\n";

int open_fixture(void **state) {
  (void)state;
  both = scope_create(2, plugin->devices);
  on = lane_create(both, plugin->devices[1], 0);
  seen_count = 0;
  fake.pushes = fake.waits = 0;
  return 0;
}

int close_fixture(void **state) {
  (void)state;
  scope_destroy(both);
  fake_state left = fake;
  fake = (fake_state){.retains = {left.retains[0], left.retains[1]}};
  assert_null(left.failing);
  assert_int_equal(left.violations, 0);
  assert_int_equal(left.objects, 0);
  for (size_t i = 0; i < 2; i++) assert_int_equal(left.retains[i], !left.lost);
  CUcontext current;
  cuCtxGetCurrent(&current);
  assert_null(current);
  return 0;
}

whr_plugin_module ptx_module(const char *text) {
  return (whr_plugin_module){WHR_FORMAT_PTX, text, strlen(text)};
}

static void see_probe(const CUDA_KERNEL_NODE_PARAMS *launch) {
  seen_launch *to = &seen[seen_count++ % COUNT(seen)];
  void **params = launch->kernelParams;
  *to = (seen_launch){*launch,
                      *(uint64_t *)params[0],
                      {*(uint64_t *)params[1], *(uint64_t *)params[3]},
                      .value = *(int32_t *)params[2]};
  memcpy(to->grid, params[4], sizeof to->grid);
}

instance *probe_in(whr_plugin_program *program) {
  fake.on_launch = see_probe;
  return instance_create(both, program, "probe");
}

instance *new_probe(void) { return probe_in(build_module(on, ptx_module(probe_ptx))); }

void fail_call(const char *call, int successes, CUresult failure) {
  fake.failing = call;
  fake.successes = successes;
  fake.failure = failure;
}
