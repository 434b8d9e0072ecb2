#include "mock/tests/fixture.h"

const mock_control *control;
fixture the;

static whr_plugin_program *build_basic(lane *on) {
  return build_code(on, (code){WHR_FORMAT_SPIRV, test_basic, test_basic_size}, 0);
}

instance *basic_kernel(lane *on, const char *name) {
  return instance_create(on->scope, build_basic(on), name);
}

void add_one(lane *on, whr_plugin_event **out_event) {
  launch(on, the.add, ITEMS(1), ARGS(POINTER(the.memory), VALUE(int, 1), VALUE(int, 0)), out_event);
}

int before_test(void **state) {
  (void)state;
  the.other = scope_create(1, plugin->devices);
  the.foreign = lane_create(the.other, plugin->devices[0], 0);
  the.both = scope_create(2, plugin->devices);
  the.context = scope_context(the.both);
  the.gpu = lane_create(the.both, plugin->devices[0], 0);
  the.cpu = lane_create(the.both, plugin->devices[1], 0);
  the.program = build_basic(the.gpu);
  the.add = instance_create(the.both, the.program, "add");
  the.memory = zeroed(the.gpu, 256);
  list_allocations(the.gpu, the.add);
  control->reset();
  return 0;
}

int after_test(void **state) {
  (void)state;
  size_t violations = control->violations();
  control->reset();
  scope_destroy(the.both);
  scope_destroy(the.other);
  assert_int_equal(violations + control->violations(), 0);
  assert_int_equal(control->live(MOCK_TYPE_COUNT), 0);
  assert_int_equal(control->bytes(WHR_MEMORY_UNKNOWN), 0);
  assert_int_equal(control->pending(), 0);
  return 0;
}

static void *run_errand(void *argument) {
  errand *self = argument;
  self->status = self->call(self->argument);
  return NULL;
}

void errand_start(errand *out_errand, whr_status (*call)(void *argument), void *argument) {
  *out_errand = (errand){.call = call, .argument = argument};
  assert_int_equal(pthread_create(&out_errand->thread, NULL, run_errand, out_errand), 0);
}

whr_status errand_join(errand *started) {
  assert_int_equal(pthread_join(started->thread, NULL), 0);
  return started->status;
}

whr_status wait_for(void *event) { return plugin->event_wait(event); }
whr_status flush_stream(void *stream) { return plugin->stream_flush(stream); }

static int start_mock(void) {
  setenv("WHERRY_MOCK", "unusable,two-platforms", 1);
  control = mock_open();
  const char *path = getenv("WHERRY_TEST_PLUGIN");
  if (!path || !control) return -1;
  return plugin_start(path, WHR_PLUGIN_ABI_VERSION) == WHR_OK ? 0 : -1;
}

int main(void) {
  if (start_mock() == 0) return test_violations() + test_controls() != 0;
  print_error("WHERRY_TEST_PLUGIN does not give the mock. %s\n", plugin_message());
  return 1;
}
