#include "sycl/test.hpp"

// clang-format off
#define TESTS(X) \
  X(vectors_work_on_the_host) X(vectors_work_on_the_device) \
  X(vectors_load_and_store_through_accessors) \
  X(integer_functions_are_exact_at_every_width) X(float_functions_need_no_fp64) \
  X(real_functions_give_known_values) X(float_functions_agree_with_the_host) \
  X(double_functions_agree_with_the_host) X(half_rounds_rightly_everywhere) \
  X(bfloat16_rounds_rightly_everywhere) X(half_works_where_the_device_has_fp16) \
  X(bfloat16_works_on_every_device) X(short_reals_are_read_written_and_hashed)
// clang-format on

#define DECLARE(name) void name(void **);
TESTS(DECLARE)

int main() {
#define ENTRY(name) cmocka_unit_test(name),
  const CMUnitTest tests[] = {TESTS(ENTRY)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
