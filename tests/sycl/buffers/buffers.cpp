// Buffers: where their data comes from, where it goes in the end, and how it moves in between.
#include "support.hpp"

using namespace sycl;

namespace {

using view = accessor<int>;

void add_kernel(handler &group, view data, int amount) {
  group.parallel_for(data.get_range(), [=](id<1> i) { data[i] += amount; });
}

template <class Buffer> event add(Buffer &target, int amount, queue &where = *q) {
  return where.submit([&](handler &group) { add_kernel(group, view(target, group), amount); });
}

bool is_complete(const event &done) {
  return done.get_info<info::event::command_execution_status>() ==
         info::event_command_status::complete;
}

template <class T> struct counting_allocator {
  using value_type = T;

  explicit counting_allocator(long *counter) : live(counter) {}
  template <class U> counting_allocator(const counting_allocator<U> &other) : live(other.live) {}
  T *allocate(size_t count) {
    if (!live) return nullptr;
    *live += static_cast<long>(count);
    return std::allocator<T>().allocate(count);
  }
  void deallocate(T *data, size_t count) {
    *live -= static_cast<long>(count);
    std::allocator<T>().deallocate(data, count);
  }

  long *live;
};

[[maybe_unused]] void deduces(int *p, const int *fixed, ints &v, const ints &cv, int (&array)[4],
                              std::shared_ptr<int> &one, std::shared_ptr<int[]> &many,
                              std::unique_ptr<int[]> &own, const std::allocator<int> &a,
                              buffer<int, 2> &b) {
  using other = buffer<int, 1, std::allocator<int>>;
  const property::buffer::use_host_ptr direct;
  HAS_TYPE(buffer(p, range(2, 2)), buffer<int, 2>);
  HAS_TYPE(buffer(fixed, range(2)), buffer<int>);
  HAS_TYPE(buffer(array, range(4)), buffer<int>);
  HAS_TYPE(buffer(array), buffer<int>);
  HAS_TYPE(buffer(p, range(2), direct), buffer<int>);
  HAS_TYPE(buffer(p, range(2), {direct}), buffer<int>);
  HAS_TYPE(buffer(p, range(2), a), other);
  HAS_TYPE(buffer(fixed, range(2), a, {}), other);
  HAS_TYPE(buffer(v), buffer<int>);
  HAS_TYPE(buffer(cv, direct), buffer<int>);
  HAS_TYPE(buffer(v, a), other);
  HAS_TYPE(buffer(p, p), buffer<int>);
  HAS_TYPE(buffer(v.begin(), v.end(), a), other);
  HAS_TYPE(buffer(one, range(1)), buffer<int>);
  HAS_TYPE(buffer(many, range(1), a), other);
  HAS_TYPE(buffer(std::move(own), range(1, 1)), buffer<int, 2>);
  HAS_TYPE(buffer(b), buffer<int, 2>);
  HAS_TYPE(buffer(b, id(1, 0), range(1, 2)), buffer<int, 2>);
  HAS_TYPE(b.reinterpret<const float>(), buffer<const float, 2>);
  static_assert(!std::is_constructible_v<buffer<int, 2>, ints &>);
  static_assert(!std::is_constructible_v<buffer<float>, ints &>);
  static_assert(is_property_of_v<property::buffer::use_mutex, other>);
}

void only_writable_host_memory_gets_the_result(void **) {
  ints pointed{1, 2}, contained{1, 2}, fixed{1, 2}, iterated{1, 2};
  std::list<int> listed{1, 2};
  std::istringstream text("1 2");
  {
    buffer<int> all[] = {{pointed.data(), 2},
                         {contained},
                         {std::as_const(fixed).data(), 2},
                         {std::as_const(fixed)},
                         {iterated.data(), iterated.data() + 2},
                         {listed.begin(), listed.end()},
                         {std::istream_iterator<int>(text), std::istream_iterator<int>()},
                         {std::unique_ptr<int[]>(new int[2]{1, 2}), 2}};
    for (buffer<int> &each : all) {
      add(each, 10);
      EQUALS(contents(each), {11, 12});
      add(each, 10);
    }
  }
  EQUALS(pointed, {21, 22});
  EQUALS(contained, {21, 22});
  EQUALS(fixed, {1, 2});
  EQUALS(iterated, {1, 2});
}

void const_elements_are_read_in_place(void **) {
  static const int table[] = {3, 4};
  buffer<const int> source(table, 2);
  ints copied(2);
  q->submit([&](handler &group) { group.copy(source.get_access(group), copied.data()); }).wait();
  EQUALS(copied, {3, 4});
  assert_ptr_equal(source.get_host_access().get_pointer(), table);
}

void shared_memory_gets_the_result_while_the_user_has_it(void **) {
  std::shared_ptr<int[]> kept(new int[1]{1});
  int at_deletion = 0;
  std::shared_ptr<int> dropped(new int(1), [&](const int *last) {
    at_deletion = *last;
    delete last;
  });
  {
    buffer a(kept, range(1)), b(dropped, range(1));
    buffer<int> empty(std::shared_ptr<int>(), 1);
    dropped.reset();
    add(a, 5);
    add(b, 5);
    empty.get_host_access()[0] = 3;
    EQUALS(contents(empty), {3});
  }
  assert_int_equal(kept[0], 6);
  assert_int_equal(at_deletion, 1);
}

/// Gives what is left in the memory that the buffer began with.
template <class Setting> ints after_adding(const Setting &set) {
  ints data{1, 2};
  {
    buffer source(data);
    add(source, 10);
    set(source);
  }
  return data;
}

void final_data_goes_where_it_is_sent_and_nowhere_else(void **) {
  ints pointed(2), appended;
  std::vector<long> widened(2);
  std::shared_ptr<int[]> alive(new int[2]());
  std::weak_ptr<int> expired = std::make_shared<int>();
  using plain = buffer<int>;
  const std::function<void(plain &)> away[] = {
      [&](plain &b) { b.set_final_data(pointed.data()); },
      [&](plain &b) { b.set_final_data(std::back_inserter(appended)); },
      [&](plain &b) { b.set_final_data(widened.begin()); },
      [&](plain &b) { b.set_final_data(std::weak_ptr(alive)); },
      [&](plain &b) { b.set_final_data(expired); },
      [](plain &b) { b.set_final_data(); },
      [](plain &b) { b.set_final_data(static_cast<int *>(nullptr)); },
      [](plain &b) { b.set_write_back(false); },
      [&](plain &b) {
        b.set_final_data(std::back_inserter(appended));
        b.set_write_back(false);
      }};
  for (const auto &set : away) EQUALS(after_adding(set), {1, 2});
  EQUALS(pointed, {11, 12});
  EQUALS(appended, {11, 12});
  assert_int_equal(widened[1], 12);
  assert_int_equal(alive[1], 12);

  EQUALS(after_adding([](plain &b) {
           b.set_write_back(false);
           b.set_write_back();
         }),
         {11, 12});
}

void failed_write_back_goes_to_the_queues_handler(void **) {
  struct full {
    full &operator++() { return *this; }
    int &operator*() const { throw sycl::exception(errc::runtime, "no room"); }
  };
  after_adding([](buffer<int> &b) { b.set_final_data(full()); });
  assert_throws(runtime, "no room", q->throw_asynchronous());
}

void unwritten_buffer_is_delivered_only_when_forced(void **) {
  for (bool forced : {false, true}) {
    ints data{1, 2}, out;
    {
      buffer source(data);
      source.set_final_data(std::back_inserter(out));
      if (forced) source.set_write_back();
      EQUALS(contents(source), {1, 2});
    }
    assert_true(out == (forced ? data : ints()));
  }
}

void last_copy_host_accessor_or_command_group_ends_the_buffer(void **) {
  ints data{1}, out;
  host_accessor<int> held;
  {
    buffer first(data);
    first.set_final_data(std::back_inserter(out));
    buffer second = first;
    buffer<int> other(1);
    assert_true(first == second && first != other);
    assert_int_equal(std::hash<buffer<int>>()(first), std::hash<buffer<int>>()(second));
    first = other;
    add(second, 1);
    held = second.get_host_access();
  }
  assert_true(out.empty());
  held[0] *= 3;
  held = {};
  EQUALS(out, {6});

  q->submit([&](handler &group) {
    buffer brief(out);
    add_kernel(group, view(brief, group), 1);
  });
  EQUALS(out, {7});
}

void allocator_gives_the_host_copy(void **) {
  using counted = buffer<int, 1, counting_allocator<int>>;
  long live = 0;
  const ints data{1, 2, 3};
  {
    counted made(data, counting_allocator<int>(&live));
    assert_int_equal(live, 3);
    assert_ptr_equal(made.get_allocator().live, &live);
    add(made, 1);
    EQUALS(contents(made), {2, 3, 4});
  }
  assert_int_equal(live, 0);
  assert_throws(memory_allocation, "allocator", counted(1, counting_allocator<int>(nullptr)));
  assert_throws(memory_allocation, "too large", buffer<int, 2>(range(SIZE_MAX / 2, 2)));
}

void empty_buffer_takes_commands(void **) {
  ints none;
  buffer empty(none);
  add(empty, 1).wait_and_throw();
  q->fill(view(empty), 1).wait_and_throw();
  assert_true(contents(empty).empty());
  assert_true((host_accessor<int, 0>(empty).empty()));
}

size_t aligned_ints() {
  return q->get_device().get_info<info::device::mem_base_addr_align>() / 8 / sizeof(int);
}

void sub_buffers_wait_only_for_what_overlaps(void **) {
  const size_t n = aligned_ints();
  ints data(3 * n), middle_out;
  {
    buffer whole(data);
    buffer<int> left(whole, 0, n), middle(whole, n, n), both(whole, 0, 2 * n);
    assert_true(left.is_sub_buffer() && !whole.is_sub_buffer());
    middle.set_final_data(std::back_inserter(middle_out));
    host_accessor held(left);
    add(middle, 1).wait();
    event behind = add(both, 10);
    assert_false(is_complete(behind));
    held[0] = 100;
  }
  EQUALS(ints({data[0], data[1], data[n], data[2 * n - 1], data[2 * n]}), {110, 10, 11, 11, 0});
  assert_true(middle_out == ints(n, 11));
}

void bad_sub_buffers_are_refused(void **) {
  buffer<int, 2> whole(range(8, 8));
  buffer row(whole, id(2, 2), range(1, 6));
  assert_throws(invalid, "not contiguous", buffer(whole, id(2, 0), range(2, 2)));
  assert_throws(invalid, "{2, 8} at {2, 2} exceeds", buffer(whole, id(2, 2), range(2, 8)));
  assert_throws(invalid, "exceeds", buffer(whole, id(SIZE_MAX, 0), range(2, 8)));
  assert_throws(invalid, "itself a sub-buffer", buffer(row, id(0, 0), range(1, 1)));

  buffer odd(whole, id(0, 1), range(1, 1));
  accessor later(odd);
  assert_throws(invalid, "mem_base_addr_align", q->submit([&](handler &h) { odd.get_access(h); }));
  assert_throws(invalid, "mem_base_addr_align", q->submit([&](handler &h) { h.require(later); }));
  odd.get_host_access()[0][0] = 7;
  assert_int_equal(whole.get_host_access()[0][1], 7);
}

void reinterpreted_buffer_is_the_same_bytes(void **) {
  ints data{1, 2, 3, 4, 5, 6};
  {
    buffer grid(data.data(), range(2, 3));
    auto flat = grid.reinterpret<int, 1>();
    add(flat, 1);
    auto tail = buffer(grid, id(1, 0), range(1, 3)).reinterpret<unsigned char, 1>();
    assert_true(tail.is_sub_buffer());
    assert_int_equal(tail.size(), 12);
    tail.get_host_access()[5] = 1;
    assert_throws(invalid, "20 bytes", grid.reinterpret<int>(range(5)));
    assert_throws(invalid, "has 12", tail.reinterpret<double>());
  }
  EQUALS(data, {2, 3, 4, 5, 262, 7});
}

void data_follows_commands_between_devices_and_contexts(void **) {
  std::vector<device> devices = q->get_device().get_platform().get_devices();
  context apart(devices);
  queue front(apart, devices.front()), back(apart, devices.back());
  ints data{1, 2};
  {
    buffer moving(data);
    for (queue *each : {q, &front, &back, &front, q, &back}) add(moving, 10, *each);
  }
  EQUALS(data, {61, 62});

  buffer<int> bound(data, property::buffer::context_bound(apart));
  assert_true(bound.get_property<property::buffer::context_bound>().get_context() == apart);
  assert_false(bound.has_property<property::buffer::use_mutex>());
  assert_throws(invalid, "property", bound.get_property<property::buffer::use_host_ptr>());
  add(bound, 1, back);
  add(bound, 1);
  EQUALS(contents(bound), {63, 64});
}

void memory_under_a_mutex_is_current_whenever_that_is_free(void **) {
  std::mutex mutex;
  int shared = 1;
  buffer source(&shared, range(1), property::buffer::use_mutex(mutex));
  std::unique_lock lock(mutex);
  event done = add(source, 10);
  assert_false(is_complete(done));
  shared = 2;
  lock.unlock();
  done.wait();
  lock.lock();
  assert_int_equal(shared, 12);
  shared = 30;
  lock.unlock();
  EQUALS(contents(source), {30});
  add(source, 1);
  EQUALS(contents(source), {31});
}

void commands_wait_for_the_last_copy_of_a_host_accessor(void **) {
  int value = 0;
  buffer source(&value, range(1), property::buffer::use_host_ptr());
  host_accessor first(source);
  assert_ptr_equal(&first[0], &value);
  host_accessor<const int> copy = first;
  event done = add(source, 1);
  first[0] = 5;
  first = {};
  assert_false(is_complete(done));
  assert_int_equal(copy[0], 5);
  copy = {};
  EQUALS(contents(source), {6});
}

void host_accessors_wait_for_other_threads_but_not_their_own(void **) {
  ints data{0};
  buffer source(data);
  host_accessor reader(source, read_only);
  host_accessor writer(source);
  for (int i = 0; i < 3; i++) source.get_host_access()[0]++;
  writer = {};
  event done = add(source, 10);
  assert_false(is_complete(done));
  assert_int_equal(reader[0], 3);
  reader = {};

  writer = source.get_host_access();
  std::thread other([&] { source.get_host_access()[0] *= 2; });
  writer[0]++;
  writer = {};
  other.join();
  EQUALS(contents(source), {28});
}

} // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(only_writable_host_memory_gets_the_result),
      cmocka_unit_test(const_elements_are_read_in_place),
      cmocka_unit_test(shared_memory_gets_the_result_while_the_user_has_it),
      cmocka_unit_test(final_data_goes_where_it_is_sent_and_nowhere_else),
      cmocka_unit_test(failed_write_back_goes_to_the_queues_handler),
      cmocka_unit_test(unwritten_buffer_is_delivered_only_when_forced),
      cmocka_unit_test(last_copy_host_accessor_or_command_group_ends_the_buffer),
      cmocka_unit_test(allocator_gives_the_host_copy),
      cmocka_unit_test(empty_buffer_takes_commands),
      cmocka_unit_test(sub_buffers_wait_only_for_what_overlaps),
      cmocka_unit_test(bad_sub_buffers_are_refused),
      cmocka_unit_test(reinterpreted_buffer_is_the_same_bytes),
      cmocka_unit_test(data_follows_commands_between_devices_and_contexts),
      cmocka_unit_test(memory_under_a_mutex_is_current_whenever_that_is_free),
      cmocka_unit_test(commands_wait_for_the_last_copy_of_a_host_accessor),
      cmocka_unit_test(host_accessors_wait_for_other_threads_but_not_their_own),
  };
  return run_with_queue(tests);
}
