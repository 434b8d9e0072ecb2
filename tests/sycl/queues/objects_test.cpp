// Platforms, devices, contexts, queues and USM, against the mock's known figures.
#include "thrown.hpp"

#include <sycl.hpp>
#include <unordered_set>

#include "sycl/test.hpp"

using namespace sycl;
namespace about = info::device;

static_assert(is_property_v<property::queue::in_order> && !is_property_v<int>);
static_assert(is_property_of_v<property::queue::in_order, queue>);
static_assert(!is_property_of_v<property::queue::in_order, context>);
static_assert(any_device_has_v<aspect::fp64> && !all_devices_have_v<aspect::fp64>);
static_assert(!any_device_has_v<aspect::image>);
static_assert(!std::is_default_constructible_v<handler> && !std::is_move_constructible_v<handler>);
static_assert(!std::is_constructible_v<device, int> && !std::is_constructible_v<queue, int>);
static_assert(std::is_same_v<vector_class<string_class>, std::vector<std::string>>);
static_assert(std::is_nothrow_copy_constructible_v<sycl::exception>);

static void selectors_choose_the_highest_score(void **) {
  device gpu(gpu_selector_v), cpu(cpu_selector_v);
  assert_true(gpu.is_gpu() && cpu.is_cpu() && gpu != cpu);
  assert_true(device() == gpu && device(default_selector_v) == gpu &&
              device(aspect_selector()) == gpu);
  assert_true(device(cpu_selector()) == cpu && gpu_selector().select_device() == gpu);
  assert_true(device(aspect_selector(aspect::fp16)) == cpu);
  assert_true(device(aspect_selector<aspect::gpu, aspect::fp64>()) == gpu);
  assert_true(device(aspect_selector({aspect::atomic64}, {aspect::gpu, aspect::accelerator})) ==
              cpu);
  assert_true(queue([](auto &each) { return each.is_cpu() ? 0 : -1; }).get_device() == cpu);
  assert_throws(runtime, "Mock CPU", device(aspect_selector(aspect::fp16, aspect::fp64)));

  struct by_name : device_selector {
    int operator()(const device &each) const override {
      return each.get_info<about::name>() == "Mock CPU";
    }
  };
  const device_selector &erased = by_name();
  assert_true(queue(erased).get_device() == cpu && platform(erased) == cpu.get_platform());
}

static void platforms_list_their_own_devices(void **) {
  std::vector<platform> all = platform::get_platforms();
  assert_int_equal(all.size(), 2);
  assert_int_equal(all[0].get_devices().size(), 2);
  assert_int_equal(device::get_devices().size(), 3);
  assert_int_equal(all[0].get_devices(info::device_type::cpu).size(), 1);
  assert_int_equal(all[0].get_devices(info::device_type::host).size(), 0);
  assert_true(all[1].get_devices(info::device_type::automatic) == all[1].get_devices());
  assert_true(all[0].has(aspect::atomic64) && !all[0].has(aspect::fp64));
  assert_true(all[0].has_extension("mock_two") && !all[0].has_extension("cl_khr_fp64"));
  assert_int_equal(all[0].get_info<info::platform::extensions>().size(), 4);
  assert_true(all[0].get_backend() == backend::ext_wherry_other);
}

static void spellings_of_dpcpp_are_taken(void **) {
  namespace oneapi = ext::oneapi;
  device gpu(gpu_selector_v);
  queue q(gpu, {oneapi::property::queue::discard_events(), property::queue::in_order()});
  assert_true(q.is_in_order() && q.has_property<oneapi::property::queue::discard_events>());
  assert_false(q.has_property<ext::intel::property::queue::immediate_command_list>());
  oneapi::accessor_property_list listed{oneapi::no_alias, noinit};
  assert_true(listed.has_property<property::no_init>());
  assert_true(gpu.get_info<oneapi::experimental::info::device::max_work_groups<3>>() ==
              id<3>(65535, 65535, INT32_MAX));
  assert_true(gpu.get_info<about::usm_device_allocations>() &&
              !gpu.get_info<about::usm_system_allocations>());

  static_assert(is_backend_active_v<backend::opencl> &&
                !is_backend_active_v<backend::ext_oneapi_hip>);
  std::ostringstream names; // the SYCL header brings it in
  names << backend::opencl << ' ' << backend::ext_oneapi_hip << ' ' << gpu.get_backend();
  assert_true(names.str() == "opencl ext_oneapi_hip ext_wherry_other");
}

static void descriptors_give_the_plugins_figures(void **) {
  device gpu(gpu_selector_v);
  assert_true(gpu.get_info<about::device_type>() == info::device_type::gpu);
  assert_true(gpu.get_info<about::max_work_item_sizes<>>() == range<3>(64, 256, 256));
  assert_true(gpu.get_info<about::max_work_item_sizes<1>>() == range<1>(256));
  assert_true(gpu.get_info<about::sub_group_sizes>() == (std::vector<size_t>{8, 16}));
  assert_int_equal(gpu.get_info<about::local_mem_size>(), 32768);
  assert_int_equal(gpu.get_info<about::native_vector_width_double>(), 4);
  assert_int_equal(gpu.get_info<about::preferred_vector_width_half>(), 0);
  assert_true(gpu.get_info<about::local_mem_type>() == info::local_mem_type::local);
  assert_true(gpu.get_info<about::global_mem_cache_type>() == info::global_mem_cache_type::none);
  assert_true(gpu.get_info<about::half_fp_config>().empty());
  assert_true(gpu.get_info<about::double_fp_config>() ==
              (std::vector{info::fp_config::inf_nan, info::fp_config::round_to_nearest}));
  assert_true(
      gpu.get_info<about::atomic_memory_scope_capabilities>() ==
      (std::vector{memory_scope::sub_group, memory_scope::work_group, memory_scope::device}));
  assert_int_equal(gpu.get_info<about::atomic_memory_order_capabilities>().size(), 1);
  assert_int_equal(context(gpu).get_info<info::context::atomic_fence_order_capabilities>().size(),
                   4);
  assert_true(gpu.get_info<about::aspects>().front() == aspect::gpu);
  assert_true(gpu.has_extension("cl_khr_fp64") && gpu.has_extension("mock_one"));
  assert_false(gpu.has_extension("mock") || gpu.has_extension("mock_one mock_two"));
  assert_throws(invalid, "sub-device", gpu.get_info<about::parent_device>());
  assert_throws(invalid, "OpenCL", gpu.get_info<about::execution_capabilities>());
  assert_throws(feature_not_supported, "split",
                gpu.create_sub_devices<info::partition_property::partition_equally>(2));
}

static void copies_are_equal_and_queues_share_the_default_context(void **) {
  queue first, second(cpu_selector_v, property::queue::in_order()), copy = first;
  assert_int_equal((std::unordered_set<queue>{first, second, copy}).size(), 2);
  context own(first.get_device());
  assert_int_equal(
      (std::unordered_set<context>{first.get_context(), second.get_context(), own}).size(), 2);
  assert_true(first.get_context().get_devices() == platform().get_devices());
  assert_true(second.is_in_order() && !first.is_in_order());
  assert_true(second.get_info<info::queue::device>().is_cpu());
  assert_throws(invalid, "property", first.get_property<property::queue::in_order>());
  assert_throws(invalid, "Mock CPU", queue(own, cpu_selector_v));
  assert_throws(invalid, "at least one", context(std::vector<device>()));
  assert_throws(invalid, "platform", context(device::get_devices()));
  assert_int_equal(context(std::vector{device(), device()}).get_devices().size(), 1);
}

static void a_queue_keeps_its_first_user_data(void **) {
  queue q;
  int other = 0;
  void *data = &other;
  assert_int_equal(whr_queue_set_user_data(detail::handles::of(q), data, nullptr),
                   WHR_ERROR_INVALID_VALUE);
  assert_int_equal(whr_queue_get_user_data(detail::handles::of(q), &data), WHR_OK);
  assert_true(data && data != &other);
}

static void an_exception_keeps_its_code_text_and_context(void **) {
  context own;
  sycl::exception with(own, errc::build, "why"), without(EDOM, std::generic_category());
  assert_true(with.code() == errc::build && with.get_context() == own);
  assert_string_equal(with.what(), "why");
  assert_string_equal(with.category().name(), "sycl");
  assert_true(without.code() == std::errc::argument_out_of_domain && !without.has_context());
  assert_throws(invalid, "no context", without.get_context());
}

static void allocations_are_aligned_and_know_their_kind(void **) {
  queue q(cpu_selector_v);
  context ctx = q.get_context();
  struct alignas(1024) wide {
    char byte;
  };
  const struct {
    void *block;
    usm::alloc kind;
    size_t alignment;
  } made[] = {
      {malloc_device(8, q), usm::alloc::device, 16},
      {malloc_host<wide>(1, ctx), usm::alloc::host, 1024},
      {malloc_shared<wide>(1, q.get_device(), ctx), usm::alloc::shared, 1024},
      {aligned_alloc_device<wide>(8, 1, q), usm::alloc::device, 1024},
      {aligned_alloc_shared<int>(4096, 2, q), usm::alloc::shared, 4096},
      {sycl::aligned_alloc(8192, 8, q, usm::alloc::host), usm::alloc::host, 8192},
      {sycl::malloc<int>(2, q.get_device(), ctx, usm::alloc::shared), usm::alloc::shared, 4}};
  for (const auto &each : made) {
    const char *inside = static_cast<char *>(each.block) + 7;
    assert_int_equal(reinterpret_cast<uintptr_t>(each.block) % each.alignment, 0);
    assert_true(get_pointer_type(inside, ctx) == each.kind);
    assert_true(get_pointer_type(inside, context(q.get_device())) == usm::alloc::unknown);
    assert_int_equal(get_pointer_device(inside, ctx).is_cpu(), each.kind != usm::alloc::host);
    sycl::free(each.block, q);
    assert_throws(invalid, "not into USM", get_pointer_device(inside, ctx));
  }
  sycl::free(nullptr, ctx);
}

static void an_allocation_that_cannot_be_had_is_null(void **) {
  queue q;
  assert_null(malloc_device(size_t{1} << 60, q));
  assert_null(malloc_shared<int>(SIZE_MAX / 4 + 2, q));
  assert_null(aligned_alloc_host(24, 8, q));
  assert_null(aligned_alloc_host<double>(3, 8, q));
  assert_null(sycl::malloc(8, q, usm::alloc::unknown));
  assert_throws(invalid, "Mock CPU", malloc_device(8, device(cpu_selector_v), context()));
}

static void containers_take_a_usm_allocator(void **) {
  queue q;
  using shared = usm_allocator<int, usm::alloc::shared, 512>;
  std::vector<int, shared> first(3, 7, q), second = std::move(first);
  first = {1, 2};
  assert_true(get_pointer_type(first.data(), q.get_context()) == usm::alloc::shared);
  assert_int_equal(reinterpret_cast<uintptr_t>(second.data()) % 512, 0);
  assert_true(first.get_allocator() == (usm_allocator<char, usm::alloc::shared, 512>(q)));
  assert_true(first.get_allocator() != (usm_allocator<int, usm::alloc::host, 512>(q)));
  assert_throws(memory_allocation, "elements", shared(q).allocate(size_t{1} << 50));
  assert_throws(invalid, "Mock CPU", shared(context(), device(cpu_selector_v)));
}

static void default_device_is_one_that_can_run_kernels(void **) {
  assert_true(device().is_cpu() && device(gpu_selector_v).is_gpu());
}

int main(int argc, char **) {
  const CMUnitTest without_spirv[] = {cmocka_unit_test(default_device_is_one_that_can_run_kernels)};
  if (argc > 1) return cmocka_run_group_tests(without_spirv, nullptr, nullptr);
  const CMUnitTest tests[] = {
      cmocka_unit_test(selectors_choose_the_highest_score),
      cmocka_unit_test(platforms_list_their_own_devices),
      cmocka_unit_test(spellings_of_dpcpp_are_taken),
      cmocka_unit_test(descriptors_give_the_plugins_figures),
      cmocka_unit_test(copies_are_equal_and_queues_share_the_default_context),
      cmocka_unit_test(a_queue_keeps_its_first_user_data),
      cmocka_unit_test(an_exception_keeps_its_code_text_and_context),
      cmocka_unit_test(allocations_are_aligned_and_know_their_kind),
      cmocka_unit_test(an_allocation_that_cannot_be_had_is_null),
      cmocka_unit_test(containers_take_a_usm_allocator)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
