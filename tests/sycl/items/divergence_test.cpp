// Kernels in which the sub-groups of one work-group take different paths.
#include <sycl/sycl.hpp>

#include "../test.hpp"

using namespace sycl;

// NOLINTBEGIN(clang-diagnostic-unknown-attributes): wherry-c++ knows it
static void sub_groups_call_different_functions_different_times(void **) {
  constexpr unsigned lanes = 32, groups = 5, count = 2 * lanes * groups;
  std::vector<unsigned> out(count);
  {
    buffer results(out);
    queue().submit([&](handler &cgh) {
      accessor to(results, cgh);
      cgh.parallel_for(nd_range<1>(count, size_t{lanes} * groups),
                       [=](nd_item<1> it) [[sycl::reqd_sub_group_size(lanes)]] {
                         sub_group g = it.get_sub_group();
                         unsigned own = g.get_group_linear_id(), lane = g.get_local_linear_id(),
                                  steps[groups] = {};
                         for (unsigned i = 0; i < own; i++)
                           steps[i] = i % 2 ? group_broadcast(g, lane + own, i)
                                            : reduce_over_group(g, own, plus<>());
                         unsigned sum = 0;
                         for (unsigned i = 0; i < own; i++) sum += steps[i];
                         sum = inclusive_scan_over_group(it.get_group(), sum, maximum<>());
                         if (own == 0) return;
                         to[it.get_global_id()] = permute_group_by_xor(g, sum * 100 + lane, 1);
                       });
    });
  }
  const unsigned sums[groups] = {0, 32, 64 + 3, 96 + 4 + 96, 128 + 5 + 128 + 7};
  for (unsigned i = 0; i < count; i++) {
    unsigned own = i / lanes % groups;
    assert_int_equal(out[i], own ? sums[own] * 100 + (i % lanes ^ 1) : 0);
  }
}
// NOLINTEND(clang-diagnostic-unknown-attributes)

static void a_work_group_barrier_waits_for_the_slowest_sub_group(void **) {
  const range<2> shape(3, 32);
  std::vector<unsigned> out(shape.size());
  {
    buffer results(out);
    queue().submit([&](handler &cgh) {
      accessor to(results, cgh);
      local_accessor<unsigned> shared(shape.size(), cgh);
      cgh.parallel_for(nd_range<2>(shape, shape), [=](nd_item<2> it) {
        sub_group g = it.get_sub_group();
        size_t self = it.get_local_linear_id();
        shared[self] = 0;
        for (size_t round = 0; round < 2 * it.get_local_id(0); round++) {
          shared[self] += reduce_over_group(g, 3U, plus<>()) / g.get_local_linear_range();
          group_barrier(g);
        }
        group_barrier(it.get_group());
        to[self] = shared[shape.size() - 1 - self];
      });
    });
  }
  for (size_t i = 0; i < shape.size(); i++) assert_int_equal(out[i], 6 * (2 - i / 32));
}

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(sub_groups_call_different_functions_different_times),
      cmocka_unit_test(a_work_group_barrier_waits_for_the_slowest_sub_group),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
