// Specialization constants.
#pragma once

#include "support.hpp"

struct tuning {
  constexpr tuning(char letter, long count, float weight) : parts{letter, count, weight} {}
  triple parts;
  short table[3] = {1, 2, 3};
};

constexpr sycl::specialization_id<bool> flag(true);
constexpr sycl::specialization_id<tuning> tuned('a', 1L << 33, 0.5F);
constexpr sycl::specialization_id<int> unread;

class reads_all;

static void launch_reader(sycl::handler &cgh, int *out) {
  cgh.parallel_for<reads_all>(1, [=](sycl::id<1> index, sycl::kernel_handler constants) {
    tuning value = constants.get_specialization_constant<tuned>();
    out[0] = constants.get_specialization_constant<flag>();
    out[1] = static_cast<unsigned char>(value.parts.small);
    out[2] = static_cast<int>(value.parts.large >> 32);
    out[3] = static_cast<int>(value.parts.real * 10);
    out[4] = value.table[index + 2];
    out[5] = constants.get_specialization_constant<per_source>();
    out[6] = read_constants(constants);
  });
}

static const int default_values[] = {1, 'a', 2, 5, 3, 6, 506};
// The archive's `per_source` is another variable, so it keeps its default.
static const int chosen_values[] = {0, 'z', 7, 25, 9, 60, 5006};

template <class Target> static void choose_values(Target &target) {
  tuning value('z', 7L << 32, 2.5F);
  value.table[2] = 9;
  target.template set_specialization_constant<flag>(false);
  target.template set_specialization_constant<tuned>(value);
  target.template set_specialization_constant<per_source>(1);
  target.template set_specialization_constant<per_source>(60);
  target.template set_specialization_constant<everywhere>(50);
  target.template set_specialization_constant<unread>(4);
}

static void a_handler_sets_constants_for_its_own_launch(void **) {
  bench b;
  for (int round = 0; round < 2; round++) {
    b.run([&](sycl::handler &cgh) {
      assert_int_equal(cgh.get_specialization_constant<everywhere>(), 5);
      choose_values(cgh);
      assert_int_equal(cgh.get_specialization_constant<per_source>(), 60);
      launch_reader(cgh, b.out);
    });
    assert_memory_equal(b.out, chosen_values, sizeof chosen_values);
    b.run([&](sycl::handler &cgh) { launch_reader(cgh, b.out); });
    assert_memory_equal(b.out, default_values, sizeof default_values);
  }
  assert_int_equal(b.stats().misses, 2);
  assert_int_equal(cache::evict<reads_all>(b.context), 2);
}

static void padding_is_no_part_of_a_constants_value(void **) {
  bench b;
  for (int fill = 1; fill < 4; fill++) {
    alignas(tuning) unsigned char room[sizeof(tuning)];
    std::memset(room, fill, sizeof room);
    const tuning *value = new (room) tuning('z', 7L << 32, 2.5F);
    b.run([&](sycl::handler &cgh) {
      cgh.set_specialization_constant<tuned>(*value);
      launch_reader(cgh, b.out);
    });
    assert_int_equal(b.out[1], 'z');
  }
  assert_int_equal(b.stats().misses, 1);
}

static void a_bundle_keeps_the_constants_it_was_built_with(void **) {
  bench b;
  auto input = sycl::get_kernel_bundle<reads_all, bundle_state::input>(b.context);
  assert_true(input.contains_specialization_constants() && input.native_specialization_constant());
  assert_true(input.has_specialization_constant<tuned>());
  assert_false(input.has_specialization_constant<unread>());
  assert_int_equal(input.get_specialization_constant<tuned>().parts.large, 1L << 33);
  choose_values(input);
  assert_true(input != (sycl::get_kernel_bundle<reads_all, bundle_state::input>(b.context)));
  auto built = sycl::link(sycl::compile(input));
  input.set_specialization_constant<per_source>(0);
  assert_int_equal(built.get_specialization_constant<per_source>(), 60);
  assert_int_equal(built.get_specialization_constant<unread>(), 4);

  b.run([&](sycl::handler &cgh) {
    cgh.use_kernel_bundle(built);
    assert_throws(invalid, "bundle", cgh.set_specialization_constant<flag>(true));
    assert_throws(invalid, "bundle", cgh.get_specialization_constant<flag>());
    launch_reader(cgh, b.out);
  });
  assert_memory_equal(b.out, chosen_values, sizeof chosen_values);
  b.run([&](sycl::handler &cgh) {
    cgh.set_specialization_constant<flag>(true);
    assert_throws(invalid, "constant", cgh.use_kernel_bundle(built));
  });
}

static void every_form_of_launch_has_a_kernel_handler(void **) {
  bench b;
  int *out = b.out;
  auto with_value = [&](auto launch) {
    b.run([&](sycl::handler &cgh) {
      cgh.set_specialization_constant<everywhere>(7);
      launch(cgh);
    });
  };
  with_value([=](sycl::handler &cgh) {
    cgh.parallel_for(sycl::nd_range<1>(1, 1), [=](auto, sycl::kernel_handler constants) {
      out[0] = constants.get_specialization_constant<everywhere>();
    });
  });
  with_value([=](sycl::handler &cgh) {
    cgh.parallel_for(sycl::range(2, 3), sycl::reduction(out + 1, sycl::plus<>()),
                     [=](sycl::item<2>, auto &sum, sycl::kernel_handler constants) {
                       sum += constants.get_specialization_constant<everywhere>();
                     });
  });
  with_value([=](sycl::handler &cgh) {
    cgh.parallel_for_work_group(sycl::range(1), sycl::range(1),
                                [=](sycl::group<1>, sycl::kernel_handler constants) {
                                  out[2] = constants.get_specialization_constant<everywhere>();
                                });
  });
  const int expected[] = {7, 42, 7};
  assert_memory_equal(out, expected, sizeof expected);
}

// The linker keeps one copy of the kernel, and each source sets its own variable.
static void an_inline_kernel_takes_the_constant_of_either_source(void **) {
  bench b;
  assert_int_equal(b.run([&](sycl::handler &cgh) { set_and_launch_inline(cgh, 8, b.out); }), 8);
  auto here = [&](sycl::handler &cgh) {
    cgh.set_specialization_constant<per_source>(8);
    launch_inline(cgh, b.out + 1);
  };
  b.run(here);
  assert_int_equal(b.out[1], 8);
}
