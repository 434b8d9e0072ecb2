// SYCL_EXTERNAL, and libraries that come and go.
#pragma once

#include "support.hpp"

extern "C" SYCL_EXTERNAL int from_opencl(int x);

class needs_double;
class needs_late;
class needs_opencl;

static void functions_come_from_archives_and_libraries(void **) {
  bench b;
  b.run([&, out = b.out](sycl::handler &cgh) {
    sycl::local_accessor<int> unused(3, cgh), tile(4, cgh);
    cgh.parallel_for(sycl::nd_range<1>(8, 4), [=](sycl::nd_item<1> item) {
      out[8 + item.get_global_id(0)] = opposite(item, tile);
      if (item.get_global_id(0)) return;
      triple before{1, 1L << 40, 2.5F}, after = bumped(before);
      counter count(7);
      count.next() += 10;
      out[0] = relay(1);
      out[1] = before.small + 10 * after.small;
      out[2] = after.large == (1L << 40) + 1 && after.real == 3.5F;
      out[3] = count.next();
      out[4] = static_cast<int>(dot(9.0F, 2.0F));
    });
  });
  const int expected[] = {2002, 21, 1, 19, 7, 0, 0, 0, 3, 2, 1, 0, 7, 6, 5, 4};
  assert_memory_equal(b.out, expected, sizeof expected);
  assert_int_equal(b.stats().programs, 1);
}

static void each_group_has_its_own_variables_in_a_function_too(void **) {
  bench b;
  b.run([out = b.out](sycl::handler &cgh) {
    cgh.parallel_for(sycl::nd_range<1>(6, 3), [=](sycl::nd_item<1> item) {
      out[item.get_global_id(0)] = keeps_its_variables(item, out + 6);
    });
  });
  const int expected[] = {1, 1, 1, 1, 1, 1};
  assert_memory_equal(b.out, expected, sizeof expected);
}

static void a_function_comes_from_a_bundle_of_opencl_c(void **) {
  namespace online = sycl::ext::oneapi::experimental;
  bench b;
  auto source = online::create_kernel_bundle_from_source(
      b.context, online::source_language::opencl, "int from_opencl(int x) { return 3 * x; }");
  auto linked = sycl::link({sycl::get_kernel_bundle<needs_opencl, bundle_state::object>(b.context),
                            online::compile(source)});
  b.run([&, out = b.out](sycl::handler &cgh) {
    cgh.use_kernel_bundle(linked);
    cgh.single_task<needs_opencl>([=] { *out = from_opencl(4); });
  });
  assert_int_equal(*b.out, 12);
}

static void a_kernel_needs_what_its_imports_need(void **) {
  bench b;
  auto launch = [&, out = b.out](sycl::handler &cgh) {
    cgh.single_task<needs_double>([=] { *out = through_double(1) > 0; });
  };
  bool able = b.device.has(sycl::aspect::fp64);
  assert_int_equal(sycl::is_compatible<needs_double>(b.device), able);
  if (able)
    assert_int_equal(b.run(launch), 1);
  else
    assert_throws(kernel_not_supported, "fp64", b.run(launch));
}

static void a_missing_or_conflicting_symbol_is_named_with_its_images(void **) {
  bench b;
  auto launch = [&, out = b.out](sycl::handler &cgh) {
    cgh.single_task<needs_late>([=] { *out = comes_late(twice(5)); });
  };
  assert_throws(build, "comes_late", b.run(launch));
  assert_throws(build, "bundles_test.cpp",
                sycl::get_kernel_bundle<needs_late, bundle_state::executable>(b.context));

  library first("late_", 1), second("late_", 2);
  assert_throws(build, "two different definitions, in 'far.cpp' and in 'far.cpp'", b.run(launch));
  second.close();
  assert_int_equal(b.run(launch), 11);
  first.close();
  assert_int_equal(b.stats().programs, 0);
  assert_throws(build, "comes_late", b.run(launch));

  library again("late_", 2);
  assert_int_equal(b.run(launch), 12);
  again.close();
}

static int run_in(const library &plugin, bench &b) {
  plugin.find<decltype(run_plugin)>("run_plugin")(b.queue, b.out);
  return *b.out;
}

static void libraries_run_their_own_kernel_of_one_name(void **) {
  bench b;
  assert_throws(invalid, "plugin_kernel", sycl::get_kernel_id<plugin_kernel>());
  library first("plugin_", 1);
  assert_string_equal(sycl::get_kernel_id<plugin_kernel>().get_name(), "plugin_kernel");
  library second("plugin_", 2);
  assert_int_equal(run_in(first, b), 1);
  assert_int_equal(run_in(second, b), 2);
  assert_throws(invalid, "'plugin.cpp'; 'plugin.cpp'", sycl::get_kernel_id<plugin_kernel>());
  assert_int_equal(cache::evict(b.context, "plugin_kernel"), 2);
  // In this order, as the second has bound its inline functions to those of the first.
  second.close();
  assert_int_equal(run_in(first, b), 1);
  first.close();
}

// Each takes the addresses, and the driver's handles, that the other has just given up.
static void libraries_take_turns_a_hundred_times(void **) {
  bench b;
  std::size_t kernels = sycl::get_kernel_ids().size();
  for (int turn = 0; turn < 100; turn++) {
    library plugin("plugin_", 1 + turn % 2);
    assert_int_equal(run_in(plugin, b), 1 + turn % 2);
    assert_int_equal(sycl::get_kernel_ids().size(), kernels + 1);
    plugin.close();
    assert_int_equal(b.stats().programs, 0);
  }
  assert_int_equal(b.stats().bytes, 0);
  assert_int_equal(sycl::get_kernel_ids().size(), kernels);
}

static void what_a_library_made_outlives_it(void **) {
  bench b;
  std::promise<void> closed;
  sycl::event gate = b.queue.submit([&](sycl::handler &cgh) {
    cgh.host_task([later = closed.get_future().share()] { later.wait(); });
  });
  // The other is there to be mistaken for it.
  library other("plugin_", 1), plugin("plugin_", 2);
  std::unique_ptr<keepsakes> kept(
      plugin.find<decltype(start_plugin)>("start_plugin")(b.context, gate, b.out));
  plugin.close();
  other.close();
  assert_int_equal(*b.out, 0);
  closed.set_value();
  kept->launch.wait_and_throw();
  assert_int_equal(*b.out, 2);

  kept->of_dead_queue.wait_and_throw();
  kept->queue.submit([&](sycl::handler &cgh) { cgh.host_task([&] { *b.out = 3; }); });
  kept->queue.wait_and_throw();
  assert_int_equal(*b.out, 3);
  assert_string_equal(kept->id.get_name(), "plugin_kernel");
  assert_true(kept->bundle.get_kernel_ids() == std::vector{kept->id});
  assert_true(kept->bundle.get_kernel(kept->id) == kept->kernel);
  using sycl::info::kernel_device_specific::work_group_size;
  assert_true(kept->kernel.get_info<work_group_size>(b.device) >= 1);
}
