// A kernel that reads a static constant of a host function has clang emit all that function for the
// device.
#include "launch.hpp"

#include <sycl/test.hpp>

namespace {

int at_start() noexcept {
  volatile int unseen = 2;
  return unseen;
}

} // namespace

// With external linkage, its initializer is tied to it in the list of constructors.
template <class T> struct made_at_start {
  static inline T value = at_start();
};

namespace {

void a_kernel_reads_a_static_constant_of_its_host_function(void **) {
  static const int squares[] = {0, 1, 4, 9};
  int index = made_at_start<int>::value;
  assert_int_equal(rig().value_of([index] { return squares[index]; }), 4);
}

} // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(a_kernel_reads_a_static_constant_of_its_host_function),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
