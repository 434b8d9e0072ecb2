// Sub-groups, group functions and algorithms, work-group variables and SYCL 1.2.1's atomics.
#include "../mirrored_array.hpp"
#include "../overlap.hpp"
#include "group_checks.hpp"

#include "../test.hpp"

using namespace sycl;
namespace oneapi = sycl::ext::oneapi;

/// x -> scale * x + shift. To compose two is associative, and does not commute.
struct affine {
  std::uint64_t scale;
  std::uint8_t shift;

  bool operator==(const affine &other) const {
    return scale == other.scale && shift == other.shift;
  }
  static affine at(size_t i) { return {2 * i + 1, static_cast<std::uint8_t>(i * i + 1)}; }
};
struct compose {
  affine operator()(const affine &a, const affine &b) const {
    return {a.scale * b.scale, static_cast<std::uint8_t>(a.shift * b.scale + b.shift)};
  }
};

static int uneven(size_t i) { return static_cast<int>(i * 37 % 101) - 50; }

/// More work-items than the scratch has slots, in rows that no sub-group size divides.
static const range<3> shape(2, 3, 47);

/// Runs `check(verdict, nd_item)` in two groups.
template <class Check> static void run(queue &q, const range<3> &local, Check check) {
  mirrored_array<int> failed_line(q, 1);
  q.parallel_for(nd_range<3>(local * range(2, 1, 1), local), [=, line = failed_line.get()](
                                                                 nd_item<3> it) {
     check(verdict{line}, it);
   }).wait();
  assert_int_equal(failed_line[0], 0);
}

static void sub_groups_divide_their_work_group(void **) {
  struct place {
    unsigned group, groups, lane, size, max_size;
  };
  queue q;
  mirrored_array<place> places(q, shape.size());
  q.parallel_for(nd_range<3>(shape, shape), [out = places.get()](nd_item<3> it) {
     sub_group g = it.get_sub_group();
     out[it.get_local_linear_id()] = {g.get_group_linear_id(), g.get_group_linear_range(),
                                      g.get_local_linear_id(), g.get_local_linear_range(),
                                      static_cast<unsigned>(g.get_max_local_range()[0])};
   }).wait();
  std::vector<unsigned> members(places[0].groups);
  for (size_t i = 0; i < shape.size(); i++)
    assert_int_equal(places[i].lane, members.at(places[i].group)++);
  for (size_t i = 0; i < shape.size(); i++) {
    assert_int_equal(places[i].size, members[places[i].group]);
    assert_in_range(places[i].size, 1, places[i].max_size);
  }
  assert_int_equal(std::count(members.begin(), members.end(), 0), 0);
}

static void work_items_exchange_any_type(void **) {
  queue q;
  run(q, shape, [](verdict expect, nd_item<3> it) {
    sub_group g = it.get_sub_group();
    unsigned lane = g.get_local_linear_id(), size = g.get_local_linear_range();
    auto of = [&](unsigned other) { return affine::at(other < size ? other : lane); };
    expect(shift_group_left(g, of(lane), 3) == of(lane + 3));
    expect(shift_group_right(g, of(lane)) == of(lane - 1));
    expect(permute_group_by_xor(g, of(lane), 5) == of(lane ^ 5));
    expect(select_from_group(g, lane % 3 == 0, lane / 2) == (lane / 2 % 3 == 0));
    expect(group_broadcast(g, of(lane), size - 1) == of(size - 1));
    affine own = affine::at(it.get_local_linear_id());
    expect(group_broadcast(it.get_group(), own, id(1, 0, 2)) == affine::at(3 * 47 + 2));
    expect(group_broadcast(it.get_group(), own) == affine::at(0));
  });
}

template <class Group> static void check_votes_and_sums(verdict expect, Group g) {
  size_t self = g.get_local_linear_id(), size = g.get_local_linear_range();
  expect(any_of_group(g, self == size - 1));
  expect(!all_of_group(g, self, [](size_t i) { return i != 0; }));
  expect(exclusive_scan_over_group(g, 1.0F, oneapi::plus<>()) == static_cast<float>(self));
  auto small = [](size_t i) { return static_cast<signed char>(uneven(i + 1)); };
  check_over_group(expect, g, small(7), small, minimum<>());
  check_over_group(expect, g, affine::at(9), [](size_t i) { return affine::at(i); }, compose());
}

static void work_groups_reduce_and_scan_in_order(void **) {
  queue q;
  run(q, shape,
      [](verdict expect, nd_item<3> it) { check_votes_and_sums(expect, it.get_group()); });
}

static void sub_groups_reduce_and_scan_in_order(void **) {
  queue q;
  run(q, shape,
      [](verdict expect, nd_item<3> it) { check_votes_and_sums(expect, it.get_sub_group()); });
}

// NOLINTBEGIN(clang-diagnostic-unknown-attributes): wherry-c++ knows it
template <unsigned Size> static void check_partial_sub_group(queue &q) {
  constexpr size_t whole = 2 * Size, items = whole + 5;
  mirrored_array<unsigned> sums(q, items), counts(q, items);
  q.parallel_for(nd_range<1>(items, items), [sum = sums.get(), count = counts.get()](
                                                nd_item<1> it) [[sycl::reqd_sub_group_size(Size)]] {
     sub_group g = it.get_sub_group();
     sum[it.get_local_id(0)] = reduce_over_group(g, 2U, plus<>());
     count[it.get_local_id(0)] = g.get_group_linear_range();
   }).wait();
  for (size_t i = 0; i < items; i++) {
    assert_int_equal(sums[i], i < whole ? whole : 10);
    assert_int_equal(counts[i], 3);
  }
}

static void a_required_size_may_leave_a_partial_sub_group(void **) {
  queue q;
  if (q.get_device().get_info<info::device::sub_group_sizes>().at(0) <= 8)
    check_partial_sub_group<8>(q);
  else
    check_partial_sub_group<32>(q);
}
// NOLINTEND(clang-diagnostic-unknown-attributes)

static void private_vectors_stay_whole_across_barriers(void **) {
  queue q;
  auto value = [](size_t i) {
    int3 result;
    for (int lane = 0; lane < 3; lane++) result[lane] = uneven(i + lane);
    return result;
  };
  auto add = [](const int3 &a, const int3 &b) { return a + b; };
  mirrored_array<int3> results(q, 2 * shape.size());
  q.parallel_for(nd_range<3>(shape, shape), [=, out = results.get()](nd_item<3> it) {
     size_t self = it.get_local_linear_id();
     int3 all = reduce_over_group(it.get_group(), value(self), value(1), add);
     int3 through = inclusive_scan_over_group(it.get_group(), value(self), add, value(1));
     out[2 * self] = all;
     out[2 * self + 1] = through;
   }).wait();
  for (size_t i = 0; i < shape.size(); i++) {
    assert_true(all(results[2 * i] == fold(value(1), value, shape.size(), add)));
    assert_true(all(results[2 * i + 1] == fold(value(1), value, i + 1, add)));
  }
}

static void joint_algorithms_take_ranges_of_any_length(void **) {
  queue q;
  mirrored_array<int> room(q, 200);
  for (size_t count : {0, 4, 100})
    run(q, {1, 2, 7}, [=, start = room.get()](verdict expect, nd_item<3> it) {
      int *own = start + 100 * it.get_group_linear_id();
      check_joint(
          expect, it.get_group(), own, count, 5, [](size_t i) { return uneven(i); }, plus<>());
      int last = count ? own[count - 1] : 0;
      expect(joint_any_of(it.get_group(), own, own + count, [=](int x) { return x == last; }) ==
             (count != 0));
    });
}

static void each_group_local_memory_is_an_object_of_its_own(void **) {
  queue q;
  run(q, {1, 1, 8}, [](verdict expect, nd_item<3> it) {
    group<3> g = oneapi::this_work_item::get_work_group<3>();
    auto &given = *oneapi::group_local_memory<size_t[8]>(g, size_t{5}, g[0]);
    auto &up = *oneapi::group_local_memory_for_overwrite<size_t[8]>(g);
    auto &down = *oneapi::group_local_memory_for_overwrite<size_t[8]>(g);
    size_t self = it.get_local_linear_id();
    up[self] = self + g[0];
    down[7 - self] = self;
    group_barrier(g);
    expect(up[7 - self] == 7 - self + g[0] && down[self] == 7 - self);
    expect(given[0] == 5 && given[1] == it.get_group(0) && given[7] == 0);
  });
}

static void groups_that_run_at_once_share_no_variable(void **) {
  queue q;
  mirrored_array<int> arrived(q, 1), kept(q, 6);
  q.parallel_for(nd_range<1>(6, 3), [count = arrived.get(), out = kept.get()](nd_item<1> it) {
     out[it.get_global_id(0)] = group_keeps_its_variables(it, count);
   }).wait();
  for (size_t i = 0; i < 6; i++) assert_int_equal(kept[i], 1);
}

static void atomic_accessors_lose_no_update(void **) {
  int totals[2][2] = {{0, 0}, {1000, 0}};
  {
    buffer<int, 2> out(&totals[0][0], range(2, 2));
    queue().submit([&](handler &cgh) {
      auto global = out.get_access<access_mode::atomic>(cgh);
      accessor<int, 0, access_mode::atomic, target::local> local(cgh);
      cgh.parallel_for(nd_range<1>(4096, 64), [=](nd_item<1> it) {
        atomic<int, access::address_space::local_space> count = local;
        if (it.get_local_id(0) == 0) count.store(0);
        it.barrier();
        atomic_fetch_add(count, 2);
        it.barrier();
        global[0][0].fetch_add(count.load());
        global[{0, 1}].fetch_max(static_cast<int>(it.get_global_id(0)));
        atomic_fetch_sub(global[id(1, 0)], 1);
      });
    });
  }
  assert_int_equal(totals[0][0], 4096 * 128);
  assert_int_equal(totals[0][1], 4095);
  assert_int_equal(-totals[1][0], 3096);
}

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(sub_groups_divide_their_work_group),
      cmocka_unit_test(work_items_exchange_any_type),
      cmocka_unit_test(work_groups_reduce_and_scan_in_order),
      cmocka_unit_test(sub_groups_reduce_and_scan_in_order),
      cmocka_unit_test(a_required_size_may_leave_a_partial_sub_group),
      cmocka_unit_test(private_vectors_stay_whole_across_barriers),
      cmocka_unit_test(joint_algorithms_take_ranges_of_any_length),
      cmocka_unit_test(each_group_local_memory_is_an_object_of_its_own),
      cmocka_unit_test(groups_that_run_at_once_share_no_variable),
      cmocka_unit_test(atomic_accessors_lose_no_update),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
