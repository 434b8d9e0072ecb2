// Every case must give on the device what it gives on the host, and leave the same memory.
#include "language_cases.hpp"
#include "launch.hpp"

#include <sycl/test.hpp>

namespace {

struct trial {
  int a, b;
  u64 result;
  i64 memory[8];
};

constexpr int firsts[] = {0, 1, 2, 5, -3, 1003, -40000, 14}, seconds[] = {0, 3, -7, 6, 77777, -1};

template <u64 (*Case)(int, int, i64 *)> void agrees_with_the_host(void **state) {
  rig *device = static_cast<rig *>(*state);
  trial *on_device = device->allocate<trial>();
  for (int a : firsts)
    for (int b : seconds) {
      trial on_host = {a, b, 0, {}}, got = {};
      device->copy(on_device, &on_host);
      device->run([t = on_device] { t->result = Case(t->a, t->b, t->memory); });
      device->copy(&got, on_device);
      assert_int_equal(got.result, Case(a, b, on_host.memory));
      assert_memory_equal(got.memory, on_host.memory, sizeof on_host.memory);
    }
  device->release(on_device);
}

} // namespace

int main() {
  rig device;
#define TEST(name) {#name "_as_on_the_host", agrees_with_the_host<name>, nullptr, nullptr, &device},
  const CMUnitTest tests[] = {LANGUAGE_CASES(TEST)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
