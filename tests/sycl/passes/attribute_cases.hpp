// Kernel attributes. They are in a header and in macros, where no look at the source finds them.
#pragma once

#include "support.hpp"

// NOLINTBEGIN(clang-diagnostic-unknown-attributes): only wherry-c++ knows them

#define REQUIRE_GROUP(...) sycl::reqd_work_group_size(__VA_ARGS__)
#define SQUARE(side) [[using sycl: reqd_work_group_size(side, side), work_group_size_hint(2, 2)]]

template <size_t... Sizes> struct sized_functor {
  size_t *seen;
  void operator() [[REQUIRE_GROUP(Sizes...)]] (sycl::nd_item<2> it) const noexcept {
    *seen = it.get_local_range(0) * 100 + it.get_local_range(1);
  }
  [[REQUIRE_GROUP(Sizes...), sycl::vec_type_hint(sycl::float4)]] void
  operator()(sycl::group<2> g) const {
    *seen = g.get_local_range(0) * 1000 + g.get_local_range(1);
  }
};

static void a_required_group_size_is_kept_to(void **) {
  sycl::queue q;
  mirrored_array<size_t> seen(q, 1);
  using functor = sized_functor<2, 3>;
  q.parallel_for(sycl::nd_range<2>({2, 3}, {2, 3}), functor{seen.get()}).wait();
  assert_int_equal(seen[0], 203);
  assert_throws(nd_range, "requires groups",
                q.parallel_for(sycl::nd_range<2>({6, 6}, {3, 2}), functor{seen.get()}));
  q.submit([&](sycl::handler &cgh) {
     cgh.parallel_for_work_group(sycl::range<2>(1, 1), functor{seen.get()});
   }).wait();
  assert_int_equal(seen[0], 2003);

  // Only the attribute names `side`, which must neither be captured nor be called unused.
  constexpr int side = 3; // NOLINT(clang-diagnostic-unused-variable): see above
  mirrored_array<int> visits(q, 5 * 7 + 1);
  int *out = visits.get();
  q.parallel_for(sycl::range<2>(5, 7), [=](sycl::item<2> it) noexcept SQUARE(side) -> void {
     out[it.get_linear_id()] += int(sycl::detail::local_range<2>().size());
   }).wait();
  for (int i = 0; i <= 5 * 7; i++) assert_int_equal(visits[i], i < 5 * 7 ? 9 : 0);
  q.parallel_for(sycl::range<2>(5, 7), sycl::reduction(visits.get() + 35, sycl::plus<>()),
                 [=](sycl::item<2>, auto &sum)
                     SQUARE(side) { sum += int(sycl::detail::local_range<3>().size()); })
      .wait();
  assert_int_equal(visits[35], 35 * 9);
}

template <unsigned Size> static void check_sub_group_size(sycl::queue &q) {
  mirrored_array<size_t> seen(q, 1);
  auto launch = [&, out = seen.get()] {
    q.parallel_for(sycl::nd_range<1>(64, 64),
                   [=](sycl::nd_item<1> it)[[intel::reqd_sub_group_size(Size > 0 ? Size : 1)]] {
                     if (it.get_global_id(0) == 0) *out = it.get_sub_group().get_local_range()[0];
                   })
        .wait();
  };
  auto sizes = q.get_device().get_info<sycl::info::device::sub_group_sizes>();
  if (std::count(sizes.begin(), sizes.end(), Size)) {
    launch();
    assert_int_equal(seen[0], Size);
  } else {
    assert_throws(kernel_not_supported, "sub-groups of", launch());
  }
}

template <sycl::aspect Aspect> [[sycl::device_has(Aspect)]] static int one() { return 1; }

static void what_a_device_lacks_stops_only_the_kernels_that_demand_it(void **) {
  sycl::queue q;
  check_sub_group_size<4099>(q);
  check_sub_group_size<4>(q);
  mirrored_array<int> seen(q, 1);
  int *out = seen.get();
  assert_throws(kernel_not_supported, "too large",
                q.parallel_for(1, [](sycl::id<1>) [[cl::reqd_work_group_size(1ULL << 32)]] {}));
  assert_throws(kernel_not_supported, "aspect::accelerator, which its device_has",
                q.single_task([=] { *out = one<sycl::aspect::accelerator>(); }));
  q.single_task([=]() [[sycl::device_has(sycl::aspect::online_compiler)]] {
     *out += one<sycl::aspect::usm_device_allocations>();
   }).wait();
  assert_int_equal(seen[0], 1);
}

// NOLINTEND(clang-diagnostic-unknown-attributes)
