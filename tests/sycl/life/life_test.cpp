// Usage: life_test [PATTERN | without-spirv]
//
// The process's life and the known failures of other runtimes, through SYCL. The same object is
// also a library that is its process's only user of Wherry.
#include "cache_cases.hpp"
#include "process_cases.hpp"

extern "C" __attribute__((visibility("default"))) int run_alone() {
  mock = mock_open();
  static station at{sycl::queue().get_context()};
  add(at.queue, at.slots, 5);
  return at.holds(0, 5);
}

int main(int argc, char **argv) {
  // These fork, so they come before this process's first use.
  const CMUnitTest in_children[] = {
      cmocka_unit_test(objects_are_released_by_a_librarys_destructor),
      cmocka_unit_test(static_objects_are_destroyed_in_any_order),
      cmocka_unit_test(exit_lets_a_task_and_the_commands_behind_it_end),
      cmocka_unit_test(child_works_before_the_first_use_and_is_refused_after_it),
      cmocka_unit_test(damaged_disk_entry_is_a_miss_and_is_healed),
      cmocka_unit_test(cold_and_warm_starts_see_the_same_kernels),
      cmocka_unit_test(processes_share_the_disk_cache_while_it_is_purged),
  };
  const CMUnitTest on_the_mock[] = {
      cmocka_unit_test(another_compiler_is_a_miss_and_another_folder_a_hit),
      cmocka_unit_test(bad_plugin_spares_the_others_and_its_reason_is_told),
      cmocka_unit_test(device_without_spirv_is_named_with_both_lists),
  };
  const CMUnitTest in_this_process[] = {
      cmocka_unit_test(each_context_builds_its_own_programs),
      cmocka_unit_test(cold_programs_stay_within_budget_and_spare_the_hot_kernel),
      cmocka_unit_test(eviction_race_is_always_right),
      cmocka_unit_test(build_race_builds_once_and_refused_launches_leak_nothing),
      cmocka_unit_test(two_devices_of_one_context_miss_once_each),
      cmocka_unit_test(contexts_that_come_and_go_leave_nothing),
      cmocka_unit_test(threads_take_their_objects_along),
      cmocka_unit_test(tasks_and_handlers_call_back_into_the_runtime),
  };
  bool lacks_spirv = argc > 1 && std::strcmp(argv[1], "without-spirv") == 0;
  if (argc > 1) cmocka_set_test_filter(lacks_spirv ? "device_without_*" : argv[1]);
  mock = mock_open();
  int failed = cmocka_run_group_tests(in_children, nullptr, nullptr);
  if (mock || lacks_spirv) failed += cmocka_run_group_tests(on_the_mock, nullptr, nullptr);
  return failed + cmocka_run_group_tests(in_this_process, nullptr, nullptr);
}
