// Accessors of every kind, and the commands that copy and fill through them.
#include "support.hpp"

using namespace sycl;

namespace {

constexpr auto ro = access_mode::read, wo = access_mode::write, rw = access_mode::read_write;

static_assert(std::is_trivially_copyable_v<accessor<int, 3>> && sizeof(accessor<int>) == 40);
static_assert(std::is_trivially_copyable_v<local_accessor<int>> &&
              sizeof(local_accessor<int>) == 16);
static_assert(std::is_same_v<accessor<int, 1, ro>::reference, const int &>);
static_assert(std::is_same_v<accessor<const int>, accessor<const int, 1, ro>>);
static_assert(std::is_convertible_v<accessor<int>, accessor<const int>> &&
              std::is_convertible_v<accessor<const int>, accessor<int, 1, ro>> &&
              std::is_convertible_v<local_accessor<int>, local_accessor<const int>>);
static_assert(!std::is_convertible_v<accessor<const int>, accessor<int>> &&
              !std::is_convertible_v<accessor<int, 1, wo>, accessor<const int>> &&
              !std::is_convertible_v<host_accessor<const int>, host_accessor<int>> &&
              !std::is_convertible_v<local_accessor<const int>, local_accessor<int>>);
static_assert(!std::is_constructible_v<accessor<int>, buffer<int> &, decltype(read_only)> &&
              !std::is_constructible_v<accessor<int, 0>, buffer<int> &, range<1>> &&
              !std::is_constructible_v<accessor<float>, buffer<int> &>);
static_assert(std::is_assignable_v<const accessor<int, 0>, int> &&
              !std::is_assignable_v<const accessor<int, 0, ro>, int> &&
              !std::is_assignable_v<const accessor<int>, int>);
#if __cplusplus >= 202002L
static_assert(std::random_access_iterator<accessor<int, 2>::iterator>);
#endif

[[maybe_unused]] void deduces(buffer<int, 2> &b, buffer<const int> &fixed, handler &h, range<2> r,
                              id<2> at, accessor<int, 2, ro> a) {
  HAS_TYPE(accessor(b), accessor<int, 2>);
  HAS_TYPE(accessor(a), accessor<int, 2, ro>);
  HAS_TYPE(accessor(fixed, h), accessor<const int>);
  HAS_TYPE(accessor(b, h, no_init), accessor<int, 2>);
  HAS_TYPE(accessor(b, r, read_only), accessor<int, 2, ro>);
  HAS_TYPE(accessor(b, h, r, at, write_only, no_init), accessor<int, 2, wo>);
  HAS_TYPE(accessor(b, h, {1, 2}, {0, 0}, write_only, {no_init}), accessor<int, 2, wo>);
  HAS_TYPE(accessor(b, h, read_only_host_task), accessor<int, 2, ro, target::host_task>);
  HAS_TYPE(host_accessor(b, r, at, write_only, {no_init}), host_accessor<int, 2, wo>);
  HAS_TYPE(b.get_access(), accessor<int, 2>);
  HAS_TYPE(b.get_access(h, r), accessor<int, 2>);
  HAS_TYPE(b.get_access(h, r, at, read_only), accessor<int, 2, ro>);
  HAS_TYPE(b.get_access<wo>(h, {1, 1}, {1, 1}), accessor<int, 2, wo>);
  HAS_TYPE(b.get_access<ro>(), accessor<int, 2, ro, target::host_buffer>);
  HAS_TYPE(b.get_access<rw>(r, at), accessor<int, 2, rw, target::host_buffer>);
  HAS_TYPE(b.get_host_access(r, read_only), host_accessor<int, 2, ro>);
  HAS_TYPE(a.get_pointer(), global_ptr<const int>);
  HAS_TYPE(a.get_multi_ptr<access::decorated::no>(), raw_global_ptr<const int>);
  HAS_TYPE(accessor(b, read_write_host_task).get_pointer(), int *);
}

ints counting(size_t count) {
  ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Every way to an element of a box of {2, 2, 3} at {1, 1, 2}, in a cube of {3, 4, 5} that counts.
template <class Box, class Out> void read_box(const Box &box, const Out &out) {
  const int *origin = box.get_pointer();
  int walked = 0, backwards = *box.crbegin();
  for (int each : box) walked += each;
  int found[] = {
      box[{0, 0, 0}], box[1][0][2], box[id(1, 1, 1)], box.begin()[7],
      backwards,      walked,       origin[1],        static_cast<int>(box.end() - box.cbegin())};
  for (size_t i = 0; i < std::size(found); i++) out[i] = found[i];
}

void ranged_accessors_reach_their_box_everywhere(void **) {
  ints data = counting(60), on_host(8);
  const ints expected{27, 49, 53, 48, 54, 486, 1, 12};
  buffer cube(data.data(), range(3, 4, 5));
  buffer<int> out(8);
  const range part(2, 2, 3);
  const id at(1, 1, 2);

  host_accessor mapped(cube, part, at, read_only);
  read_box(mapped, on_host.data());
  assert_true(on_host == expected && mapped.get_offset() == at && mapped.get_range() == part);
  assert_int_equal(mapped.byte_size(), 48);

  accessor later(cube, part, at, read_only);
  q->submit([&](handler &group) {
    accessor to(out, group, write_only, no_init);
    group.single_task([=] { read_box(later, to); });
    group.require(later);
    group.require(later);
  });
  assert_true(contents(out) == expected);

  // The task reaches this one by reference, where no search of its captures can.
  accessor for_task(cube, part, at, read_only_host_task);
  out.get_host_access()[0] = 0;
  q->submit([&](handler &group) {
    group.require(for_task);
    accessor to(out, group, write_only_host_task);
    group.host_task([to, &for_task] { read_box(for_task, to); });
  });
  assert_true(contents(out) == expected);
}

void kernel_takes_scalars_items_and_old_spellings(void **) {
  ints data = counting(6), scale{10}, sums(2);
  {
    buffer grid(data.data(), range(2, 3));
    buffer factor(scale), total(sums);
    q->submit([&](handler &group) {
      auto cells = grid.get_access<access::mode::read_write, access::target::global_buffer>(group);
      accessor<int, 0, ro, target::constant_buffer> times(factor, group);
      accessor<int, 0> first(total, group);
      accessor<int, 1, access::mode::discard_write> second(total, group, 1, 1);
      accessor<const int, 2> same = cells;
      accessor<int> none;
      group.parallel_for(range(2), [=](item<1> i) {
        for (int column = 0; column < 3; column++) cells[i][column] = same[i][column] * times;
        if (i[0]) return;
        first = *times.get_pointer() + 1;
        second[i] = none.empty() && same == accessor<const int, 2>(cells) && none.size() == 0;
      });
    });
    assert_int_equal(grid.get_access<ro>()[1][2], 50);
  }
  EQUALS(data, {0, 10, 20, 30, 40, 50});
  EQUALS(sums, {11, 1});
}

void host_task_gets_the_hosts_copy_however_it_asks(void **) {
  ints data{1, 2};
  buffer source(data);
  q->fill(accessor(source), 5);
  q->submit([&](handler &group) {
    accessor for_device(source, group, range(1), id(1));
    group.host_task([=, &data] { for_device[0] += &for_device[0] == &data[1]; });
  });
  q->submit([&](handler &group) {
    auto early_spelling = source.get_access<rw, target::host_buffer>(group);
    group.host_task([=] { early_spelling[0] *= 2; });
  });
  EQUALS(contents(source), {10, 6});
}

void no_init_discards_only_what_nothing_else_needs(void **) {
  ints data{1, 2, 3, 4};
  buffer source(data);
  q->fill(accessor(source, range(2), id(1), write_only, no_init), 9);
  EQUALS(contents(source), {1, 9, 9, 4});
  q->fill(accessor(source), 5);
  host_accessor(source, range(1), write_only, no_init)[0] = 6;
  q->submit([&](handler &group) {
    accessor unused(source, group, write_only, no_init);
    accessor from(source, group, range(1), read_only);
    group.copy(from, accessor(source, group, range(1), id(3), write_only));
  });
  EQUALS(contents(source), {6, 5, 5, 6});
}

void accessors_know_their_identity_and_properties(void **) {
  buffer<int> source(4);
  accessor a(source, no_init), b(source), copy = a;
  assert_true(a == copy && a != b && a.is_placeholder() && !accessor<int>().is_placeholder());
  assert_int_equal(std::hash<accessor<int>>()(a), std::hash<accessor<int>>()(copy));
  a.swap(b);
  assert_true(b == copy && b.has_property<property::no_init>());
  b.get_property<property::no_init>();
  assert_throws(invalid, "property", a.get_property<property::no_init>());

  host_accessor<int, 0> scalar(source), other;
  scalar = 3;
  other.swap(scalar);
  assert_true(scalar.empty() && other.size() == 1 && other + 1 == 4 && scalar != other);
}

void bad_accessors_are_refused(void **) {
  buffer<int, 2> grid(range(2, 3));
  assert_throws(invalid, "{2, 4} at {0, 0} exceeds", accessor(grid, range(2, 4)));
  assert_throws(invalid, "exceeds", host_accessor(grid, range(1, 1), id(SIZE_MAX, 0)));
  assert_throws(invalid, "no_init", accessor(grid, read_only, no_init));
  assert_throws(invalid, "no_init", host_accessor(grid, read_only, no_init));
  assert_throws(invalid, "only 4", q->copy(accessor(grid), accessor(grid, range(1, 1))));

  assert_throws(accessor, "not on both", q->submit([&](handler &group) {
    grid.get_access(group);
    grid.get_access(group, write_only_host_task);
  }));

  accessor forgotten(grid), other(grid);
  accessor for_task(grid, read_write_host_task);
  auto run = [&](bool with_other, bool with_local, bool with_required) {
    q->submit([&](handler &group) {
      local_accessor<int> unused(1, group), shared = with_local ? unused : local_accessor<int>();
      if (with_other) group.require(other);
      if (with_required) group.require(forgotten);
      group.single_task([=] { forgotten[0][0] = static_cast<int>(shared.size()) + 7; });
    });
  };
  assert_throws(kernel_argument, "handler::require", run(false, false, false));
  assert_throws(kernel_argument, "handler::require", run(true, false, false));
  assert_throws(kernel_argument, "nd_range", run(false, true, true));
  assert_throws(kernel_argument, "handler::require",
                q->submit([&](handler &group) { group.host_task([=] { for_task[0][0] = 1; }); }));
  assert_throws(memory_allocation, "too large",
                q->submit([](handler &group) { local_accessor<int>(SIZE_MAX / 2, group); }));
  run(true, false, true);
  assert_int_equal(grid.get_host_access()[0][0], 7);
}

struct alignas(64) aligned {
  int value;
};
struct alignas(512) very_aligned {
  int value;
};

void local_accessors_are_apart_aligned_and_shared_by_a_group(void **) {
  ints data(8);
  {
    buffer out(data);
    q->submit([&](handler &group) {
      accessor to(out, group, write_only);
      local_accessor<char> odd(3, group);
      local_accessor<aligned, 0> one(group);
      local_accessor<int, 2> tile({2, 2}, group);
      local_accessor<very_aligned> far(1, group);
      accessor<int, 3, rw, target::local> old(range(1, 2, 2), group);
      assert_true(odd != local_accessor<char>(3, group) && tile.byte_size() == 16);
      group.parallel_for(nd_range<1>(8, 4), [=](nd_item<1> it) {
        size_t i = it.get_local_id(0);
        int self = static_cast<int>(it.get_global_id(0));
        tile[i / 2][i % 2] = self;
        old[id(0, i % 2, i / 2)] = 10 * self;
        if (i < 3) odd[i] = 1;
        if (i == 0) one = aligned{100};
        if (i == 1) far[0].value = 1000;
        it.barrier();
        local_accessor<const int, 2> fixed = tile;
        auto address = [](auto pointer) { return reinterpret_cast<uintptr_t>(pointer.get()); };
        uintptr_t off = address(one.get_pointer()) % 64 + address(far.get_pointer()) % 512;
        to[it.get_global_id()] = fixed.rbegin()[static_cast<long>(i)] + old.get_pointer()[i] +
                                 static_cast<aligned &>(one).value * odd[2] + far[0].value +
                                 static_cast<int>(off);
      });
    });
  }
  EQUALS(data, {1103, 1122, 1111, 1130, 1147, 1166, 1155, 1174});
}

void copies_and_fills_follow_both_shapes(void **) {
  ints data = counting(24), out(6);
  buffer cube(data.data(), range(2, 3, 4));
  buffer<int, 2> grid(range(3, 4));
  buffer<int> line(8);
  q->fill(accessor(grid), -1);
  q->fill(accessor(line), -1);

  q->copy(accessor(cube, range(2, 1, 3), id(0, 2, 1), read_only), out.data()).wait();
  EQUALS(out, {9, 10, 11, 21, 22, 23});
  q->copy(out.data(), accessor(grid, range(3, 2), id(0, 1), write_only));
  q->fill(accessor(grid, range(2, 1), id(1, 3)), 7);
  EQUALS(contents(grid), {-1, 9, 10, -1, -1, 11, 21, 7, -1, 22, 23, 7});

  // The destination may be larger, and of another shape.
  q->submit([&](handler &group) {
    group.copy(accessor(cube, group, range(1, 2, 2), id(1, 0, 2), read_only),
               accessor(grid, group, range(2, 3), write_only));
  });
  q->copy(accessor(grid, range(1, 4)), accessor(line, range(5), id(1)));
  q->copy(accessor(grid, range(2, 1), id(1, 0)), accessor(line, range(2), id(6)));
  EQUALS(contents(line), {-1, 14, 15, 18, -1, -1, 19, -1});

  q->copy(accessor(grid, range(0, 2)), out.data());
  q->copy(accessor<int>(), accessor<int>()).wait_and_throw();
  assert_int_equal(out[0], 9);
}

void copy_keeps_its_shared_pointer_alive(void **) {
  buffer<int> line(2);
  std::shared_ptr<int[]> from(new int[2]{4, 5}), to(new int[2]());
  std::weak_ptr<int[]> watch = from;
  {
    host_accessor held(line);
    q->copy(std::exchange(from, nullptr), accessor(line));
    assert_false(watch.expired());
  }
  q->copy(accessor(line), to).wait();
  assert_int_equal(to[1], 5);
}

void update_host_refreshes_the_memory_that_the_buffer_was_given(void **) {
  ints data(2);
  buffer source(data);
  q->fill(accessor(source), 3);
  q->submit([&](handler &group) { group.update_host(accessor(source, group)); }).wait();
  EQUALS(data, {3, 3});
  q->fill(accessor(source), 4);
  q->update_host(accessor(source, read_only)).wait();
  EQUALS(data, {4, 4});
}

} // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(ranged_accessors_reach_their_box_everywhere),
      cmocka_unit_test(kernel_takes_scalars_items_and_old_spellings),
      cmocka_unit_test(host_task_gets_the_hosts_copy_however_it_asks),
      cmocka_unit_test(no_init_discards_only_what_nothing_else_needs),
      cmocka_unit_test(accessors_know_their_identity_and_properties),
      cmocka_unit_test(bad_accessors_are_refused),
      cmocka_unit_test(local_accessors_are_apart_aligned_and_shared_by_a_group),
      cmocka_unit_test(copies_and_fills_follow_both_shapes),
      cmocka_unit_test(copy_keeps_its_shared_pointer_alive),
      cmocka_unit_test(update_host_refreshes_the_memory_that_the_buffer_was_given),
  };
  return run_with_queue(tests);
}
