// SYCL beside a real driver. tests/interop covers the order and the ownership underneath.
#include <CL/sycl.hpp>
#include <sycl/backend/opencl.hpp>
#include <sycl/ext/oneapi/backend/level_zero.hpp>

#include "interop/raw.h"
#include "thrown.hpp"

#include <level_zero/ze_api.h>

#include "sycl/test.hpp"

namespace {

using sycl::backend;
namespace info = sycl::info;
using ownership = sycl::ext::oneapi::level_zero::ownership;
constexpr backend opencl = backend::opencl, level_zero = backend::ext_oneapi_level_zero;

static_assert(std::is_same_v<sycl::backend_return_t<opencl, sycl::event>, std::vector<cl_event>>);
static_assert(std::is_same_v<sycl::backend_input_t<opencl, sycl::buffer<int>>, cl_mem>);
static_assert(
    std::is_same_v<sycl::backend_return_t<level_zero, sycl::platform>, ze_driver_handle_t>);
static_assert(std::is_same_v<sycl::backend_input_t<backend::ext_oneapi_cuda, sycl::device>, int>);
static_assert(!sycl::any_device_has_v<sycl::aspect::image> &&
              sycl::any_device_has_v<sycl::aspect::online_linker>);

const raw_driver *raw;

template <class Handle> void *bare(Handle *handle) { return handle; }
template <class Handle> void *bare(const std::vector<Handle> &handles) { return handles.at(0); }
void *bare(const sycl::backend_return_t<level_zero, sycl::queue> &handle) {
  return std::get<ze_command_list_handle_t>(handle);
}

/// The handle, without the reference that OpenCL's comes with.
template <backend B, class T> void *lent(const T &object, whr_native_kind kind) {
  void *handle = bare(sycl::get_native<B>(object));
  if (B == opencl) raw->release(kind, handle, nullptr);
  return handle;
}

sycl::event increment(sycl::queue &q, sycl::buffer<int> &data) {
  return q.submit([&](sycl::handler &cgh) {
    sycl::accessor items(data, cgh);
    cgh.parallel_for(data.get_range(), [=](sycl::id<1> i) { items[i] += 1; });
  });
}

template <backend B> void handles_round_trip(void **) {
  sycl::queue q;
  assert_true(sycl::make_platform<B>(sycl::get_native<B>(q.get_device().get_platform())) ==
              q.get_device().get_platform());
  assert_true(sycl::make_device<B>(sycl::get_native<B>(q.get_device())) == q.get_device());
  constexpr backend other = B == opencl ? level_zero : opencl;
  assert_throws(backend_mismatch, "back end is", sycl::get_native<other>(q.get_device()));
  sycl::buffer<int> data(1);
  assert_throws(feature_not_supported, "get_native_mem", sycl::get_native<B>(data));
}

template <backend B> void a_host_task_works_on_the_devices_copy(void **) {
  sycl::queue q;
  std::vector<int> values(256, 1), seen(128), given(128, 20);
  void *context = nullptr;
  int stranger_code = 0;
  {
    sycl::buffer<int> whole(values), upper(whole, 128, 128), other(1);
    sycl::accessor stranger(other);
    increment(q, whole);
    q.submit([&](sycl::handler &cgh) {
      sycl::accessor items(upper, cgh, sycl::read_only);
      cgh.host_task([&, items](const sycl::interop_handle &driver) {
        context = driver.get_native_context<B>();
        raw->read(bare(driver.get_native_queue<B>()), seen.data(),
                  bare(driver.get_native_mem<B>(items)), items.byte_size());
        stranger_code = thrown_by([&] { driver.get_native_mem<B>(stranger); }, "command group");
      });
    });
    q.submit([&](sycl::handler &cgh) {
      cgh.set_arg(0, 1); // a choice for a kernel is no concern of the task's
      sycl::accessor items(upper, cgh);
      cgh.ext_codeplay_enqueue_native_command([&, items](sycl::interop_handle driver) {
        raw->write(bare(driver.get_native_queue<B>()), bare(driver.get_native_mem<B>(items)),
                   given.data(), items.byte_size());
      });
    });
    increment(q, whole);
    q.wait_and_throw();
  }
  assert_true(seen == std::vector<int>(128, 2));
  assert_int_equal(values[127], 3);
  assert_int_equal(values[128], 21);
  assert_int_equal(stranger_code, static_cast<int>(sycl::errc::invalid));
  assert_ptr_equal(context, lent<B>(q.get_context(), WHR_NATIVE_CONTEXT));
}

template <class T, backend B, class... Rest>
sycl::backend_input_t<B, T> input(void *handle, const Rest &...rest) {
  using Input = sycl::backend_input_t<B, T>;
  if constexpr (B == opencl && std::is_same_v<T, sycl::event>)
    return {static_cast<cl_event>(handle), static_cast<cl_event>(handle)};
  else if constexpr (B == opencl)
    return static_cast<Input>(handle);
  else if constexpr (std::is_same_v<T, sycl::queue>)
    return {static_cast<ze_command_list_handle_t>(handle), rest..., ownership::keep};
  else
    return {static_cast<decltype(Input::NativeHandle)>(handle), rest..., ownership::keep};
}

template <backend B> void objects_are_made_over_the_programs_handles(void **) {
  void *context = raw->new_context(), *queue = raw->new_queue(context);
  void *gate = raw->new_event(context), *memory = raw->new_memory(context, 4 * sizeof(int));
  int values[4] = {1, 2, 3, 4};
  {
    sycl::device target;
    auto owner = sycl::make_context<B>(input<sycl::context, B>(context, std::vector{target}));
    auto q = sycl::make_queue<B>(input<sycl::queue, B>(queue, target), owner);
    assert_true(q.get_device() == target && q.get_context() == owner && !q.is_in_order());
    assert_ptr_equal(lent<B>(q, WHR_NATIVE_QUEUE), queue);
    raw->write(queue, memory, values, sizeof values);
    sycl::event written = q.ext_oneapi_submit_barrier();
    {
      auto data = sycl::make_buffer<B, int>(input<sycl::buffer<int>, B>(memory), owner, written);
      assert_int_equal(data.size(), 4);
      assert_ptr_equal(lent<B>(data, WHR_NATIVE_MEMORY), memory);
      sycl::event opened = sycl::make_event<B>(input<sycl::event, B>(gate), owner);
      q.ext_oneapi_submit_barrier({opened});
      sycl::event done = increment(q, data);
      assert_false(q.khr_empty());
      raw->signal(gate);
      opened.wait_and_throw();
      done.wait();
      raw->wait(lent<B>(done, WHR_NATIVE_EVENT));
    }
    raw->read(queue, values, memory, sizeof values);
    q.wait();
    assert_true(q.khr_empty());
  }
  assert_int_equal(values[3], 5);
  raw->release(WHR_NATIVE_EVENT, gate, context);
  raw->release(WHR_NATIVE_MEMORY, memory, context);
  raw->release(WHR_NATIVE_QUEUE, queue, context);
  raw->release(WHR_NATIVE_CONTEXT, context, nullptr);
}

template <backend B> void a_bundle_gives_its_programs_and_kernels(void **) {
  sycl::queue q;
  auto bundle =
      sycl::get_kernel_bundle<sycl::bundle_state::executable>(q.get_context(), {q.get_device()});
  sycl::kernel first = bundle.get_kernel(bundle.get_kernel_ids().at(0));
  auto programs = sycl::get_native<B>(bundle);
  auto handle = sycl::get_native<B>(first), again = sycl::get_native<B>(first);
  assert_true(!programs.empty() && programs[0] && handle && handle == again);
  if constexpr (B == opencl) {
    assert_int_equal(sycl::opencl::get_reference_count(handle), 3);
    for (cl_kernel each : {handle, again}) clReleaseKernel(each);
    for (cl_program each : programs) clReleaseProgram(each);
  } else {
    assert_throws(feature_not_supported, "level_zero",
                  sycl::make_kernel<B>({bundle, handle, ownership::keep}, q.get_context()));
  }
}

void an_opencl_kernel_runs_with_its_own_options(void **) {
  sycl::queue q{sycl::context(), sycl::device()};
  const char *source =
      "kernel void scale(global int *p, int by) { p[get_global_id(0)] *= by + BIAS; }";
  auto context = static_cast<cl_context>(lent<opencl>(q.get_context(), WHR_NATIVE_CONTEXT));
  assert_true(sycl::make_context<opencl>(context) == q.get_context());
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  assert_int_equal(
      clBuildProgram(program, 0, nullptr, " -D BIAS=2  -cl-mad-enable", nullptr, nullptr),
      CL_SUCCESS);
  cl_kernel handle = clCreateKernel(program, "scale", nullptr);
  sycl::kernel scale = sycl::make_kernel<opencl>(handle, q.get_context());
  assert_ptr_equal(sycl::get_native<opencl>(scale), handle);
  clReleaseKernel(handle);
  auto bundle =
      sycl::make_kernel_bundle<opencl, sycl::bundle_state::executable>(program, q.get_context());
  assert_true(sycl::get_native<opencl>(bundle) == std::vector{program});
  clReleaseProgram(program);
  assert_throws(
      invalid, "past",
      sycl::make_kernel_bundle<opencl, sycl::bundle_state::input>(program, q.get_context()));
  assert_false(
      sycl::opencl::create_bundle(q.get_context(), {q.get_device()}, std::vector{handle}).empty());
  clReleaseKernel(handle);
  clReleaseProgram(program);

  int values[2] = {1, 2};
  {
    sycl::buffer<int> data(values, 2);
    q.submit([&](sycl::handler &cgh) {
      cgh.set_args(sycl::accessor(data, cgh), 3);
      cgh.parallel_for(data.get_range(), scale);
    });
  }
  assert_int_equal(values[1], 10);
  assert_true(sycl::opencl::has_extension(q.get_device().get_platform(), "cl_khr_icd"));
  sycl::exception failure(sycl::errc::build, "clBuildProgram failed with CL_INVALID_VALUE (-30)");
  assert_int_equal(sycl::opencl::get_error_code(failure), CL_INVALID_VALUE);
}

void a_queue_runs_on_a_sub_device(void **) {
  using way = info::partition_property;
  sycl::device whole;
  auto ways = whole.get_info<info::device::partition_properties>();
  if (!whole.get_info<info::device::partition_max_sub_devices>() || ways.empty()) {
    print_message("the device cannot be split\n");
    skip();
  }
  bool equally = ways.at(0) == way::partition_equally;
  auto parts = equally ? whole.create_sub_devices<way::partition_equally>(1)
                       : whole.create_sub_devices<way::partition_by_affinity_domain>(
                             info::partition_affinity_domain::next_partitionable);
  assert_int_equal(parts.size(), whole.get_info<info::device::partition_max_sub_devices>());
  assert_true(parts[1].get_info<info::device::parent_device>() == whole);
  assert_true(parts[1].get_info<info::device::partition_type_property>() == ways[0]);
  assert_true(parts[1].get_info<info::device::partition_type_affinity_domain>() ==
              (equally ? info::partition_affinity_domain::not_applicable
                       : info::partition_affinity_domain::numa));
  int value = 0;
  {
    sycl::buffer<int> data(&value, 1);
    sycl::queue own(parts[0]), inside(sycl::context(whole), parts[1]);
    assert_true(own.get_device() == parts[0] &&
                own.get_context() == sycl::queue(parts[0]).get_context());
    assert_true((own.get_context() == whole.get_platform().khr_get_default_context()) == !equally);
    increment(own, data);
    increment(inside, data);
  }
  assert_int_equal(value, 2);
}

void old_programs_catch_the_old_exceptions(void **) {
  int caught = 0;
  try {
    sycl::device().get_info<info::device::parent_device>();
  } catch (const sycl::runtime_error &) {
    caught = 1;
  } catch (const sycl::invalid_object_error &error) {
    caught = error.code() == sycl::errc::invalid ? 2 : 3;
  }
  assert_int_equal(caught, 2);
}

void events_of_no_command_differ_unless_copied(void **) {
  sycl::event first, second, copy = first;
  std::hash<sycl::event> hash;
  assert_true(first != second && hash(first) != hash(second));
  second = std::move(copy);
  assert_true(first == second && hash(first) == hash(second));
}

void extensions_descriptors_follow_their_aspects(void **) {
  namespace intel = sycl::ext::intel::info::device;
  sycl::device target;
  assert_throws(feature_not_supported, "free memory", target.get_info<intel::free_memory>());
  assert_true(target.get_info<sycl::khr::info::device::max_work_group_range<1>>()[0] >= INT32_MAX);
  if (target.get_backend() == opencl) {
    assert_throws(feature_not_supported, "aspect", target.get_info<intel::memory_bus_width>());
    assert_int_equal(target.get_info<info::device::opencl_c_version>().find("OpenCL C "), 0);
  } else {
    assert_int_equal(target.get_info<intel::memory_bus_width>(), 64);
    assert_int_equal(target.get_info<intel::device_id>(), 0xFFF0);
    assert_int_equal(target.get_info<intel::uuid>()[0], 'w');
  }
}

template <backend B> int run(const raw_driver &driver) {
  raw = &driver;
  raw->start(sycl::get_native<B>(sycl::platform()), sycl::get_native<B>(sycl::device()));
  const CMUnitTest tests[] = {cmocka_unit_test(handles_round_trip<B>),
                              cmocka_unit_test(a_host_task_works_on_the_devices_copy<B>),
                              cmocka_unit_test(objects_are_made_over_the_programs_handles<B>),
                              cmocka_unit_test(a_bundle_gives_its_programs_and_kernels<B>),
                              cmocka_unit_test(a_queue_runs_on_a_sub_device),
                              cmocka_unit_test(old_programs_catch_the_old_exceptions),
                              cmocka_unit_test(events_of_no_command_differ_unless_copied),
                              cmocka_unit_test(extensions_descriptors_follow_their_aspects)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}

} // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): with no device to test on, it should end so
int main() {
  if (sycl::device().get_backend() == level_zero) return run<level_zero>(raw_level_zero);
  const CMUnitTest own[] = {cmocka_unit_test(an_opencl_kernel_runs_with_its_own_options)};
  int failures = run<opencl>(raw_opencl);
  return failures + cmocka_run_group_tests(own, nullptr, nullptr);
}
