// What needs a pass of wherry-c++'s own. It is one source, since each costs seconds to compile.
#include "hierarchy_cases.hpp"

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(group_code_runs_once_and_shares_its_variables),
      cmocka_unit_test(a_logical_range_is_spread_over_a_real_group),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
