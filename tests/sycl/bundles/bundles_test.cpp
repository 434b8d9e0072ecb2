// Kernel ids, bundles and kernel objects. All cases share a source, as each costs seconds.
#include "constant_cases.hpp"
#include "linking_cases.hpp"

namespace {

class namesake;
class summing;

struct two_ways {
  int *out;
  void operator()() const { *out = 10; }
  void operator()(sycl::id<1>) const { *out = 20; }
};

void launch_sum(sycl::handler &cgh, int *out) {
  cgh.parallel_for<summing>(100000, sycl::reduction(out, sycl::plus<>()),
                            [](sycl::id<1>, auto &sum) { sum += 1; });
}

std::size_t ids_with(const char *part) {
  std::size_t count = 0;
  for (const sycl::kernel_id &id : sycl::get_kernel_ids())
    count += std::strstr(id.get_name(), part) != nullptr;
  return count;
}

void each_kernel_of_the_source_has_one_id(void **) {
  assert_int_equal(ids_with("two_ways"), 1);
  assert_int_equal(ids_with("inline_kernel"), 1);
  assert_int_equal(ids_with("namesake"), 2);
  assert_int_equal(ids_with("combining_body"), 0);
  std::vector<sycl::kernel_id> all = sycl::get_kernel_ids();
  assert_int_equal(std::unordered_set<sycl::kernel_id>(all.begin(), all.end()).size(), all.size());
  assert_int_equal(std::count(all.begin(), all.end(), sycl::get_kernel_id<two_ways>()), 1);
}

void a_reduction_s_second_pass_has_a_short_name(void **) {
  sycl::kernel_id id = sycl::get_kernel_id<summing>();
  whr_kernel *first = *sycl::detail::entries(id).begin(), *found = nullptr;
  whr_image *image = sycl::detail::describe(whr_kernel_get_info, first).image;
  assert_int_equal(whr_image_get_kernel(image, "sycl::detail::combining_body", &found), WHR_OK);
  whr_kernel_release(found);
}

void sources_find_and_run_their_own_kernel_of_one_name(void **) {
  bench b;
  sycl::kernel_id theirs = archives_namesake(b.queue, b.out);
  assert_int_equal(*b.out, 2);
  assert_true(theirs != sycl::get_kernel_id<namesake>());
  auto launch_from = [&, out = b.out](const sycl::kernel_id &id) {
    return b.run([&](sycl::handler &cgh) {
      cgh.use_kernel_bundle(sycl::get_kernel_bundle<bundle_state::executable>(b.context, {id}));
      cgh.single_task<namesake>([=] { *out = 1; });
    });
  };
  assert_int_equal(launch_from(sycl::get_kernel_id<namesake>()), 1);
  assert_throws(kernel_not_supported, "namesake", launch_from(theirs));
}

void a_linked_bundle_has_the_kernels_of_all_its_images(void **) {
  bench b;
  sycl::kernel_id theirs = archives_namesake(b.queue, b.out);
  library plugin("plugin_", 2);
  auto object_of = [&](const std::vector<sycl::kernel_id> &ids) {
    return sycl::get_kernel_bundle<bundle_state::object>(b.context, ids);
  };
  auto own = object_of({sycl::get_kernel_id<two_ways>(), sycl::get_kernel_id<summing>()});
  auto all = sycl::link(
      {own, object_of({theirs}), object_of({sycl::get_kernel_id<plugin_kernel>()}), own});
  plugin.close();
  assert_int_equal(all.get_kernel_ids().size(), 4);
  for (const sycl::kernel_id &id : all.get_kernel_ids())
    assert_true(all.get_kernel(id).get_kernel_bundle() == all);

  cache::evict_all(b.context);
  cache::cache_stats before = b.stats();
  auto from_bundle = [&](auto launch) {
    return b.run([&](sycl::handler &cgh) {
      cgh.use_kernel_bundle(all);
      launch(cgh);
    });
  };
  assert_int_equal(from_bundle([&](sycl::handler &cgh) { cgh.single_task(two_ways{b.out}); }), 10);
  assert_int_equal(from_bundle([&](sycl::handler &cgh) { cgh.parallel_for(1, two_ways{b.out}); }),
                   20);
  assert_int_equal(b.stats().builds + b.stats().disk_hits, before.builds + before.disk_hits);
  // Its second pass is no kernel of the bundle's.
  assert_int_equal(from_bundle([&](sycl::handler &cgh) { launch_sum(cgh, b.out); }), 100020);
}

void bundles_are_selected_joined_and_compared_by_content(void **) {
  bench b;
  using input = sycl::kernel_bundle<bundle_state::input>;
  input all = sycl::get_kernel_bundle<bundle_state::input>(b.context, {b.device, b.device});
  assert_true(all.get_devices() == std::vector{b.device} && all.get_context() == b.context);
  assert_true(all.has_kernel<summing>(b.device));
  auto select = [&](bool wanted) {
    return sycl::get_kernel_bundle<bundle_state::input>(b.context, [=](const auto &image) {
      return image.has_kernel(sycl::get_kernel_id<summing>()) == wanted;
    });
  };
  input one = select(true), rest = select(false);
  assert_true(one == (sycl::get_kernel_bundle<summing, bundle_state::input>(b.context)));
  assert_false(rest.has_kernel<summing>());
  input joined = sycl::join<bundle_state::input>({rest, one, one});
  assert_true(joined == all && joined != rest);
  assert_int_equal(std::hash<input>()(joined), std::hash<input>()(all));
  assert_true(sycl::join<bundle_state::executable>({}).empty());
  assert_true((sycl::has_kernel_bundle<summing, bundle_state::object>(b.context)));
  assert_int_equal(b.stats().misses, 0);
}

void misuse_of_a_bundle_is_invalid(void **) {
  bench b, other;
  auto input = sycl::get_kernel_bundle<two_ways, bundle_state::input>(b.context);
  auto foreign_input = sycl::get_kernel_bundle<two_ways, bundle_state::input>(other.context);
  std::vector<sycl::device> none;
  assert_throws(invalid, "one device",
                sycl::get_kernel_bundle<bundle_state::input>(b.context, none));
  assert_throws(invalid, "one device", sycl::compile(input, none));
  assert_throws(invalid, "contexts", sycl::join<bundle_state::input>({input, foreign_input}));
  assert_throws(invalid, "contexts",
                sycl::link({sycl::compile(input), sycl::compile(foreign_input)}));
  for (const sycl::device &each : b.device.get_platform().get_devices())
    if (each != b.device) assert_throws(invalid, "not one of", sycl::build(input, {each}));

  auto built = sycl::build(input);
  sycl::kernel kernel = built.get_kernel<two_ways>();
  assert_throws(invalid, "summing", built.get_kernel<summing>());
  assert_throws(invalid, "num_args", kernel.get_info<sycl::info::kernel::num_args>());
  assert_throws(invalid, "use_kernel_bundle", b.queue.single_task(kernel));
  assert_throws(invalid, "context",
                other.run([&](sycl::handler &cgh) { cgh.use_kernel_bundle(built); }));
}

sycl::kernel build_mirror(const sycl::context &context) {
  using sycl::detail::check;
  whr_kernel *kernel;
  whr_bundle *input, *built;
  check(whr_kernel_find("mirror", &kernel));
  whr_bundle_desc desc = {sizeof desc, 0, nullptr, 0, nullptr, 1, &kernel};
  check(whr_bundle_create(sycl::detail::handles::of(context), &desc, &input));
  check(whr_bundle_build(input, nullptr, &built));
  whr_bundle_release(input);
  whr_kernel_release(kernel);
  return sycl::detail::bundles::adopt<bundle_state::executable>(context, built)
      .ext_oneapi_get_kernel("mirror");
}

void a_kernel_object_takes_every_kind_of_argument(void **) {
  bench b;
  sycl::kernel mirror = build_mirror(b.context);
  assert_int_equal(mirror.get_info<sycl::info::kernel::num_args>(), 4);
  int data[] = {0, 1, 2, 3};
  {
    sycl::buffer<int> buffer(data, 4);
    b.run([&](sycl::handler &cgh) {
      cgh.set_args(sycl::accessor(buffer, cgh), sycl::local_accessor<int>(2, cgh), 0, b.out);
      cgh.set_arg(2, 10);
      cgh.parallel_for(sycl::nd_range<1>(4, 2), mirror);
    });
    sycl::accessor placeholder(buffer, sycl::range(1), sycl::id(3));
    b.run([&](sycl::handler &cgh) {
      cgh.set_args(placeholder, sycl::local_accessor<int>(1, cgh), 100, nullptr);
      cgh.single_task(mirror);
    });
  }
  const int expected[] = {111, 10, 13, 12};
  assert_memory_equal(data, expected, sizeof data);
  assert_int_equal(*b.out, 4);

  assert_throws(kernel_argument, "argument 0 was not set", b.run([&](sycl::handler &cgh) {
    cgh.set_arg(3, b.out);
    cgh.parallel_for(4, mirror);
  }));
  assert_throws(kernel_argument, "mirror", b.run([&](sycl::handler &cgh) {
    cgh.set_args(b.out, sycl::local_accessor<int>(1, cgh), 1L, nullptr);
    cgh.single_task(mirror);
  }));
}

void the_cache_is_steered_by_a_kernels_type_id_or_name(void **) {
  bench b;
  sycl::kernel_id id = sycl::get_kernel_id<two_ways>();
  cache::set_cache_limits(b.context, {3, cache::unlimited});
  assert_int_equal(cache::get_cache_limits(b.context).max_programs, 3);
  cache::pin<two_ways>(b.context);
  assert_int_equal(b.stats().pinned, 1);
  assert_int_equal(cache::evict(b.context, id), 0);
  cache::unpin(b.context, id.get_name());
  assert_int_equal(cache::evict(b.context, id.get_name()), 1);
  cache::warm(b.context, id);
  assert_int_equal(b.stats().programs, 1);
  assert_int_equal(cache::evict<two_ways>(b.context), 1);
  assert_throws(invalid, "no kernel called 'nothing'", cache::pin(b.context, "nothing"));
}

} // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(each_kernel_of_the_source_has_one_id),
      cmocka_unit_test(a_reduction_s_second_pass_has_a_short_name),
      cmocka_unit_test(sources_find_and_run_their_own_kernel_of_one_name),
      cmocka_unit_test(a_linked_bundle_has_the_kernels_of_all_its_images),
      cmocka_unit_test(bundles_are_selected_joined_and_compared_by_content),
      cmocka_unit_test(misuse_of_a_bundle_is_invalid),
      cmocka_unit_test(a_kernel_object_takes_every_kind_of_argument),
      cmocka_unit_test(the_cache_is_steered_by_a_kernels_type_id_or_name),
      cmocka_unit_test(a_handler_sets_constants_for_its_own_launch),
      cmocka_unit_test(padding_is_no_part_of_a_constants_value),
      cmocka_unit_test(a_bundle_keeps_the_constants_it_was_built_with),
      cmocka_unit_test(every_form_of_launch_has_a_kernel_handler),
      cmocka_unit_test(an_inline_kernel_takes_the_constant_of_either_source),
      cmocka_unit_test(functions_come_from_archives_and_libraries),
      cmocka_unit_test(each_group_has_its_own_variables_in_a_function_too),
      cmocka_unit_test(a_function_comes_from_a_bundle_of_opencl_c),
      cmocka_unit_test(a_kernel_needs_what_its_imports_need),
      cmocka_unit_test(a_missing_or_conflicting_symbol_is_named_with_its_images),
      cmocka_unit_test(libraries_run_their_own_kernel_of_one_name),
      cmocka_unit_test(libraries_take_turns_a_hundred_times),
      cmocka_unit_test(what_a_library_made_outlives_it),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
