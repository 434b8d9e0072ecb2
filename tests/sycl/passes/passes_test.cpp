// What needs a pass of wherry-c++'s own. It is one source, since each costs seconds to compile.
#undef NDEBUG
#include "attribute_cases.hpp"
#include "hierarchy_cases.hpp"
#include "index_cases.hpp"
#include "library_cases.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): that too ends the test
int main(int count, char **words) {
  if (count > 1) {
    run_asserting_kernel(*words[1] == 'b', 6);
    return 0;
  }
  const CMUnitTest tests[] = {
      cmocka_unit_test(group_code_runs_once_and_shares_its_variables),
      cmocka_unit_test(a_logical_range_is_spread_over_a_real_group),
      cmocka_unit_test(tests_of_an_id_see_its_offset),
      cmocka_unit_test(a_guard_keeps_out_the_right_work_items),
      cmocka_unit_test(narrowed_ids_reach_the_right_elements),
      cmocka_unit_test(a_required_group_size_is_kept_to),
      cmocka_unit_test(what_a_device_lacks_stops_only_the_kernels_that_demand_it),
      cmocka_unit_test(printf_takes_the_formats_of_c),
      cmocka_unit_test(a_failed_assertion_is_told_and_ends_the_program),
      cmocka_unit_test(complex_functions_agree_with_the_host_s),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
