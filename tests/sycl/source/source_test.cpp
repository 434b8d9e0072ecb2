// oneAPI's kernel_compiler extension.
#include "sycl/queues/thrown.hpp"

#include <cstdio>

#include "sycl/test.hpp"

namespace syclex = sycl::ext::oneapi::experimental;
using syclex::source_language;
using source_bundle = sycl::kernel_bundle<sycl::bundle_state::ext_oneapi_source>;
using executable = sycl::kernel_bundle<sycl::bundle_state::executable>;

static_assert(SYCL_EXT_ONEAPI_KERNEL_COMPILER && SYCL_EXT_ONEAPI_KERNEL_COMPILER_OPENCL &&
              SYCL_EXT_ONEAPI_KERNEL_COMPILER_SPIRV);

template <class Bundle, class = void> constexpr bool can_join = false;
template <class Bundle>
constexpr bool can_join<Bundle, std::void_t<decltype(sycl::join(std::vector<Bundle>()))>> = true;
static_assert(can_join<executable> && !can_join<source_bundle>);

template <class Property, class = void> constexpr bool build_takes = false;
template <class Property>
constexpr bool build_takes<
    Property, std::void_t<decltype(syclex::build(std::declval<source_bundle>(),
                                                 std::declval<syclex::properties<Property>>()))>> =
    true;
static_assert(build_takes<syclex::save_log> && !build_takes<syclex::include_files>);

SYCL_EXTERNAL int from_the_program(int x);
SYCL_EXTERNAL int from_the_program(int x) { return x + 1000; }

namespace {

struct rig {
  sycl::device device;
  sycl::context context{device};
  sycl::queue queue{context, device, sycl::property::queue::in_order()};
  int *words = sycl::malloc_device<int>(8, queue);

  ~rig() { sycl::free(words, queue); }

  source_bundle source(source_language language, const std::string &text) const {
    return syclex::create_kernel_bundle_from_source(context, language, text);
  }
  int word(int index) {
    int value = 0;
    queue.memcpy(&value, words + index, sizeof value).wait();
    return value;
  }
  template <class... Args> int run(const executable &bundle, const char *name, Args... args) {
    queue.submit([&](sycl::handler &handler) {
      handler.set_args(words, args...);
      handler.single_task(bundle.ext_oneapi_get_kernel(name));
    });
    return word(0);
  }
};

void opencl_c_takes_accessors_and_keeps_its_names_apart(void **) {
  rig r;
  source_bundle source = syclex::create_kernel_bundle_from_source(
      r.context, source_language::opencl, R"(#include "helper.h"
        #warning heed
        kernel void k(global int *out, global const int *in, local int *shared) {
          shared[get_local_id(0)] = in[get_global_id(0)];
          barrier(CLK_LOCAL_MEM_FENCE);
          out[get_global_id(0)] = helper(shared[1 - get_local_id(0)]);
        })",
      syclex::properties{syclex::include_files{"helper.h", "int helper(int x) { return x * N; }"}});
  std::string log;
  executable first =
      syclex::build(source, syclex::properties{syclex::build_options{{"-DN=10", "-cl-mad-enable"}},
                                               syclex::save_log{&log}});
  executable second = syclex::build(r.source(source_language::opencl, R"(
    int helper(void) { return 5; }
    kernel void k(global int *p) { *p = helper(); })"));
  assert_non_null(std::strstr(log.c_str(), "heed"));
  assert_true(first.get_kernel_ids().empty() && !first.ext_oneapi_has_kernel("helper"));
  assert_throws(invalid, "'helper'", first.ext_oneapi_get_kernel("helper"));

  const std::vector<int> values = {1, 2, 3, 4};
  sycl::buffer<int> input(values.data(), values.size());
  r.queue.submit([&](sycl::handler &handler) {
    handler.set_args(r.words, sycl::accessor(input, handler, sycl::read_only),
                     sycl::local_accessor<int>(2, handler));
    handler.parallel_for(sycl::nd_range<1>(4, 2), first.ext_oneapi_get_kernel("k"));
  });
  assert_int_equal(r.word(0), 20);
  assert_int_equal(r.word(3), 30);
  assert_int_equal(r.run(second, "k"), 5);
}

void spirv_is_given_as_bytes(void **) {
  if (!sycl::device().ext_oneapi_can_build(source_language::spirv)) {
    print_message("the device takes no SPIR-V\n");
    skip();
  }
  rig r;
  std::vector<std::byte> bytes(4096);
  std::FILE *file = std::fopen(READY_SPV, "rbe");
  bytes.resize(file ? std::fread(bytes.data(), 1, bytes.size(), file) : 0);
  assert_true(file && std::fclose(file) == 0);
  source_bundle source =
      syclex::create_kernel_bundle_from_source(r.context, source_language::spirv, bytes);
  assert_int_equal(r.run(sycl::link(syclex::compile(source)), "ready"), 77);
  assert_throws(invalid, "as bytes", r.source(source_language::spirv, ""));
}

struct mixed {
  char small;
  int *place;
};

void free_functions_are_kernels_by_their_registered_names(void **) {
  rig r;
  source_bundle source = r.source(source_language::sycl, R"(#include <sycl/sycl.hpp>
    namespace syclex = sycl::ext::oneapi::experimental;
    struct mixed { char small; int *place; };
    extern "C" SYCL_EXTERNAL SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((syclex::single_task_kernel))
    void plain(int *out, bool flag, mixed m, float x) { *out = flag ? m.small + m.place[1] + int(x) : 0; }
    namespace ns {
    template <class T, int N> SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((syclex::nd_range_kernel<2>))
    SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((syclex::work_group_size<1, N>))
    void sum(T *out, T __attribute__((opencl_local)) *shared) {
      auto item = sycl::ext::oneapi::this_work_item::get_nd_item<2>();
      shared[item.get_local_id(1)] = item.get_global_linear_id(); T id = shared[item.get_local_id(1)];
      out[id] = 10 * item.get_global_id(0) + sycl::reduce_over_group(item.get_group(), id, sycl::plus<>());
    }
    }
    SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(syclex::single_task_kernel) void over(int *p) { *p = 1; }
    SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(syclex::single_task_kernel) void over(int *p, int unused) { *p = 2; })");
  const char *overload = "(void (*)(int *, int))over";
  std::string log;
  executable built = syclex::build(
      source, {r.device},
      syclex::properties{syclex::registered_names{{"ns::sum<int, 4>", overload}},
                         syclex::build_options{"-Wunused-parameter"}, syclex::save_log{&log}});
  assert_non_null(std::strstr(log.c_str(), "source:16:"));
  assert_string_equal(built.ext_oneapi_get_raw_kernel_name(overload).c_str(), "_Z4overPii");
  assert_true(built.ext_oneapi_has_kernel("_Z4overPi") && !built.ext_oneapi_has_kernel("over"));
  assert_int_equal(r.run(built, overload, 0), 2);

  auto sum_in_groups_of = [&](std::size_t size) {
    r.queue.submit([&](sycl::handler &handler) {
      handler.set_args(r.words, sycl::local_accessor<int>(size, handler));
      handler.parallel_for(sycl::nd_range<2>({2, 4}, {1, size}),
                           built.ext_oneapi_get_kernel("ns::sum<int, 4>"));
    });
  };
  sum_in_groups_of(4);
  assert_int_equal(r.word(7), 10 + 4 + 5 + 6 + 7);
  assert_throws(nd_range, "requires groups", sum_in_groups_of(2));
  assert_int_equal(r.run(built, "plain", true, mixed{20, r.words}, 300.5F), 326);
}

void sycl_objects_link_with_each_other_and_with_the_program(void **) {
  rig r;
  const std::string start = "#include <sycl/detail/config.hpp>\n"
                            "#include <sycl/ext/oneapi/free_function_kernels.hpp>\n";
  auto user = syclex::compile(r.source(source_language::sycl, start + R"(
    SYCL_EXTERNAL int from_the_program(int);
    SYCL_EXTERNAL void store(int *, int);
    template <int N> SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(sycl::ext::oneapi::experimental::single_task_kernel)
    void k(int *p) { store(p, from_the_program(N)); })"),
                              syclex::properties{syclex::registered_names{"k<7>"}});
  auto library = syclex::compile(r.source(
      source_language::sycl, start + "SYCL_EXTERNAL void store(int *p, int x) { *p = 2 * x; }"));
  assert_true(user.ext_oneapi_has_kernel("k<7>"));
  assert_int_equal(r.run(sycl::link({user, library}), "k<7>"), 2014);
  assert_throws(build, "store", sycl::link(user));
  assert_false(syclex::build(r.source(source_language::sycl, "")).ext_oneapi_has_kernel("k"));
}

void mistakes_are_invalid_and_rejected_code_is_a_build_error(void **) {
  rig r;
  for (source_language language : {source_language::opencl, source_language::sycl}) {
    assert_true(r.device.ext_oneapi_can_build(language) &&
                r.device.ext_oneapi_can_compile(language));
    source_bundle source = r.source(language, "\n\nvoid f() { oops; }");
    // NVIDIA's OpenCL heeds no #line.
    bool placed = language == source_language::sycl ||
                  r.device.get_backend() != sycl::backend::opencl ||
                  r.device.get_info<sycl::info::device::vendor_id>() != 0x10DE;
    assert_throws(build, placed ? "source:3:" : "oops", syclex::build(source));
    assert_throws(invalid, "'-fplugin=x'",
                  syclex::build(source, syclex::properties{syclex::build_options{"-fplugin=x"}}));
    assert_throws(
        invalid, "registered name",
        syclex::build(source, syclex::properties{syclex::registered_names{"f); int x = (1"}}));
    assert_throws(invalid, "one device", syclex::build(source, std::vector<sycl::device>()));
  }
  assert_throws(invalid, "twice", syclex::include_files("a", "").add("a", ""));
}

void the_device_tells_what_opencl_c_has(void **) {
  sycl::device device;
  syclex::cl_version version = {};
  assert_true(device.ext_oneapi_supports_cl_c_version(syclex::opencl_c_1_2));
  assert_false(device.ext_oneapi_supports_cl_c_version({1, 3, 0}));
  assert_int_equal(device.ext_oneapi_supports_cl_c_feature("__opencl_c_fp64"),
                   device.has(sycl::aspect::fp64));
  assert_false(device.ext_oneapi_supports_cl_c_feature("cl_khr_byte_addressable_store"));
  assert_true(device.ext_oneapi_supports_cl_extension("cl_khr_byte_addressable_store", &version));
  assert_int_equal(version.major, 1);
  assert_string_equal(device.ext_oneapi_cl_profile().c_str(), "FULL_PROFILE");
}

} // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(opencl_c_takes_accessors_and_keeps_its_names_apart),
      cmocka_unit_test(spirv_is_given_as_bytes),
      cmocka_unit_test(free_functions_are_kernels_by_their_registered_names),
      cmocka_unit_test(sycl_objects_link_with_each_other_and_with_the_program),
      cmocka_unit_test(mistakes_are_invalid_and_rejected_code_is_a_build_error),
      cmocka_unit_test(the_device_tells_what_opencl_c_has),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
