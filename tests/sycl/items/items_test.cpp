// Index spaces, work-items, groups, pointers, atomics and traits.
#include "../mirrored_array.hpp"

#include <numeric>

#include "../test.hpp"

// The values of these operators are under test.
// NOLINTBEGIN(bugprone-inc-dec-in-conditions,bugprone-assignment-in-if-condition)

using namespace sycl;
using space = access::address_space;

/// In code that runs on host and device alike: returns the line of the first check that fails.
#define REQUIRE(...)                                                                               \
  if (!(__VA_ARGS__)) return __LINE__

static_assert(id(7, 9) + id(1, 2) == id(8, 11) && id(7, 9) - range(1, 2) == id(6, 7));
static_assert(range(6, 9) * 2 / 3 % 5 == range(4, 1) && 20 - range(6, 9) == range(14, 11));
static_assert((id(1, 2, 3) << 2 >> 1) == id(2, 4, 6) && (((id(12) & 6) | 1) ^ 2) == 7);
static_assert((id(1, 5) < id(2, 5)) == id(1, 0) && (id(1, 5) >= 5) == id(0, 1));
static_assert((id(0, 5) && 1) == id(0, 1) && (id(0, 0) || id(3, 0)) == id(1, 0));
static_assert(-id(1) == SIZE_MAX && +id(4) != 5U && range(2, 3, 4).size() == 24);
static_assert(range<2>() == range(0, 0) && id<3>() == id(0, 0, 0));
static_assert([] {
  id<2> i{4, 6};
  id<2> before = i++;
  (i *= 2) -= id(1, 2);
  return before == id(4, 6) && i-- == id(9, 12) && --i == id(7, 10);
}());
static_assert(std::is_convertible_v<id<1>, int> && std::is_convertible_v<item<1>, size_t>);
static_assert(!std::is_convertible_v<id<2>, size_t> && !std::is_convertible_v<item<3>, size_t>);
static_assert(!std::is_constructible_v<range<2>, size_t> && !std::is_convertible_v<range<1>, int>);
static_assert(std::is_convertible_v<item<2, false>, item<2>> &&
              !std::is_convertible_v<item<2>, item<2, false>>);
static_assert(nd_range<2>({8, 6}, {4, 2}).get_group_range() == range(2, 3));
static_assert(is_group_v<group<2>> && !is_group_v<nd_item<2>>);

static_assert(std::is_convertible_v<int *, global_ptr<int>> &&
              !std::is_convertible_v<int *, raw_global_ptr<int>>);
static_assert(std::is_convertible_v<raw_local_ptr<int>, decorated_local_ptr<const void>>);
static_assert(std::is_convertible_v<raw_local_ptr<int>, raw_generic_ptr<int>>);
static_assert(!std::is_convertible_v<raw_generic_ptr<int>, raw_local_ptr<int>> &&
              std::is_constructible_v<raw_local_ptr<int>, raw_generic_ptr<int>>);
static_assert(!std::is_constructible_v<raw_global_ptr<int>, raw_global_ptr<const void>>);
static_assert(!std::is_convertible_v<raw_global_ptr<int>, raw_local_ptr<int>>);
static_assert(!std::is_convertible_v<accessor<int, 1, access_mode::read>, raw_global_ptr<int>>);
static_assert(
    std::is_same_v<decltype(multi_ptr(std::declval<local_accessor<int>>())), raw_local_ptr<int>>);

static_assert(known_identity_v<plus<>, float> == 0 &&
              known_identity_v<std::multiplies<>, int> == 1);
static_assert(known_identity_v<bit_and<>, unsigned char> == 255 &&
              known_identity_v<logical_and<>, bool>);
static_assert(known_identity_v<minimum<int>, const int> == INT32_MAX);
static_assert(known_identity_v<maximum<>, double> == -std::numeric_limits<double>::infinity());
static_assert(!has_known_identity_v<bit_or<>, float> && !has_known_identity_v<logical_or<>, int>);
static_assert(minimum<>()(2, 1.5) == 1.5 && maximum<short>()(2, 3) == 3 && bit_xor()(5, 1) == 4);

struct declared_copyable {
  declared_copyable(const declared_copyable &);
};
template <> struct sycl::is_device_copyable<declared_copyable> : std::true_type {};
static_assert(is_device_copyable_v<const std::tuple<int, std::optional<declared_copyable>>[2]>);
static_assert(!is_device_copyable_v<std::pair<int, std::string>> &&
              is_device_copyable_v<std::array<std::string, 0>>);

constexpr int primes[] = {2, 3, 5, 7};
static_assert(span(primes).extent == 4 && span(primes).subspan<1>().extent == 3);
static_assert(span(primes).last<2>()[0] == 5 && span(primes, 3).subspan(1).back() == 5);
static_assert(*span(primes + 1, primes + 3).rbegin() == 5 && span<int>().empty());
static_assert(decltype(as_bytes(span(primes)))::extent == sizeof primes);
static_assert(std::is_convertible_v<std::vector<int> &, span<const int>> &&
              !std::is_convertible_v<std::vector<int>, span<int>>);
static_assert(!std::is_convertible_v<span<int>, span<int, 2>> &&
              std::is_constructible_v<span<int, 2>, span<int>> &&
              !std::is_constructible_v<span<int, 2>, span<int, 3>>);

static int check_work_item(const nd_item<3> &self, id<3> expected) {
  range<3> all{4, 6, 10}, local{2, 3, 5};
  id<3> offset{1, 0, 7}, inside = expected % local, which = expected / local;
  group<3> team = self.get_group();
  REQUIRE(self.get_global_id() == expected + offset && self.get_global_id(2) == expected[2] + 7);
  REQUIRE(self.get_nd_range() == nd_range<3>(all, local, offset));
  REQUIRE(self.get_local_id() == inside && team.get_local_id(1) == inside[1]);
  REQUIRE(self.get_local_linear_id() == inside[0] * 15 + inside[1] * 5 + inside[2]);
  REQUIRE(team.get_group_id() == which && self.get_group(0) == which[0] && team[2] == which[2]);
  REQUIRE(team.get_group_linear_id() == which[0] * 4 + which[1] * 2 + which[2]);
  REQUIRE(team.get_group_linear_range() == 8 && team.get_local_linear_range() == 30);
  REQUIRE(team.leader() == (inside == id<3>()));
  return 0;
}

static void work_items_know_their_place(void **) {
  queue q;
  mirrored_array<int> lines(q, 240, -1);
  q.parallel_for(nd_range<3>({4, 6, 10}, {2, 3, 5}, {1, 0, 7}), [out = lines.get()](nd_item<3> it) {
     size_t n = it.get_global_linear_id();
     out[n] = check_work_item(it, {n / 60, n / 10 % 6, n % 10});
   }).wait();
  for (size_t i = 0; i < 240; i++) assert_int_equal(lines[i], 0);
}

static int check_pointers(raw_global_ptr<int> p) {
  global_ptr<int> legacy = p.get();
  raw_global_ptr<const void> untyped = p;
  REQUIRE(legacy[1] == p[1] && *(p + 2) == p[2] && (2 + p) - p == 2 && legacy + 1U > legacy);
  REQUIRE(static_cast<raw_global_ptr<const int>>(untyped) == p && p != nullptr && p > nullptr);
  REQUIRE(legacy++ == p && --legacy == p && (legacy = nullptr) == nullptr);
  REQUIRE(address_space_cast<space::global_space, access::decorated::yes>(p.get()) == p);
  REQUIRE(make_ptr<int, space::global_space>(p.get()).get() == p.get_raw());
  return 0;
}

static void groups_share_local_memory_across_barriers(void **) {
  constexpr size_t size = 24, count = 3 * size;
  queue q;
  mirrored_array<int> values(q, count), line(q, 1, -1);
  std::iota(&values[0], &values[0] + count, 0);
  assert_int_equal(check_pointers(raw_global_ptr<int>(&values[0])), 0);
  q.submit([&](handler &cgh) {
     local_accessor<int> tile(size, cgh);
     cgh.parallel_for(
         nd_range<1>(count, size), [=, data = values.get(), out = line.get()](auto it) {
           size_t self = it.get_local_id(0);
           decorated_global_ptr<int> part(data + it.get_group(0) * size);
           decorated_local_ptr<int> shared = tile;
           it.wait_for(it.async_work_group_copy(shared, part, size));
           int mirrored = shared[size - 1 - self];
           it.barrier(access::fence_space::local_space);
           address_space_cast<space::local_space, access::decorated::no>(&tile[0])[self] = mirrored;
           it.mem_fence();
           group_barrier(it.get_group());
           part[self] = tile[(self + 1) % size];
           group_barrier(it.get_group(), memory_scope::device);
           if (it.get_global_id() == 0) *out = check_pointers(part);
         });
   }).wait();
  assert_int_equal(line[0], 0);
  for (size_t i = 0; i < count; i++)
    assert_int_equal(values[i], i / size * size + size - 1 - (i + 1) % size);
}

template <memory_order Order, memory_scope Scope, space Space, class T>
static int check_atomic(T &object) {
  atomic_ref<T, Order, Scope, Space> ref(object);
  ref = 5;
  REQUIRE(ref.exchange(8) == 5 && ref == 8);
  T expected = 7;
  REQUIRE(!ref.compare_exchange_strong(expected, 1) && expected == 8);
  REQUIRE(ref.compare_exchange_strong(expected, 9, memory_order::release, memory_order::acquire));
  REQUIRE(ref.fetch_add(3) == 9 && ref.fetch_sub(2) == 12 && (ref += 4) == 14 && (ref -= 8) == 6);
  T minus_one = static_cast<T>(-1);
  REQUIRE(ref.fetch_min(minus_one) == 6 && ref.load() == (std::is_signed_v<T> ? minus_one : 6));
  REQUIRE(ref.fetch_max(minus_one) != 0 && ref.fetch_max(12) == minus_one);
  REQUIRE(ref.load() == (std::is_signed_v<T> ? 12 : minus_one));
  if constexpr (std::is_integral_v<T>) {
    ref.store(12);
    REQUIRE(ref.fetch_and(6) == 12 && ref.fetch_or(5) == 4 && ref.fetch_xor(3) == 5);
    REQUIRE((ref &= 3) == 2 && (ref |= 10) == 10 && (ref ^= 3) == 9);
    REQUIRE(ref++ == 9 && ++ref == 11 && ref-- == 11 && --ref == 9);
  }
  return 0;
}

struct atomic_objects {
  int i;
  unsigned u;
  long long l;
  unsigned long ul;
  float f;
  double d;
  double *p;
};

/// Each type has an order, scope and space of its own: drivers take long to build every mix.
static int check_atomics(atomic_objects &o, atomic_objects &local, memory_order order,
                         memory_scope scope) {
  atomic_ref<double *, memory_order::acq_rel, memory_scope::device> pointer(o.p);
  pointer.store(&o.d, order, scope);
  atomic_fence(order, scope);
  REQUIRE(pointer++ == &o.d && pointer.fetch_sub(1, order, scope) == &o.d + 1);
  REQUIRE(pointer.exchange(nullptr) == &o.d && !pointer.load(order, scope));
  return std::max(
      {check_atomic<memory_order::seq_cst, memory_scope::system, space::generic_space>(o.i),
       check_atomic<memory_order::relaxed, memory_scope::sub_group, space::local_space>(local.u),
       check_atomic<memory_order::acq_rel, memory_scope::device, space::global_space>(o.l),
       check_atomic<memory_order::seq_cst, memory_scope::work_group, space::generic_space>(
           local.ul),
       check_atomic<memory_order::acq_rel, memory_scope::work_group, space::local_space>(local.f),
       check_atomic<memory_order::relaxed, memory_scope::system, space::global_space>(o.d)});
}

static void atomic_operations_agree_on_host_and_device(void **) {
  atomic_objects on_host{};
  auto order = memory_order::seq_cst; // not constants to the kernel
  auto scope = memory_scope::work_item;
  assert_int_equal(check_atomics(on_host, on_host, order, scope), 0);

  queue q;
  mirrored_array<atomic_objects> objects(q, 1);
  mirrored_array<int> lines(q, 1, -1);
  q.submit([&](handler &cgh) {
     local_accessor<atomic_objects> local(1, cgh);
     cgh.parallel_for(nd_range<1>(1, 1), [=, o = objects.get(), out = lines.get()](nd_item<1>) {
       *out = check_atomics(*o, local[0], order, scope);
     });
   }).wait();
  assert_int_equal(lines[0], 0);
}

template <class T> static auto relaxed(T &object) {
  return atomic_ref<T, memory_order::relaxed, memory_scope::device>(object);
}

static void contended_atomics_lose_no_update(void **) {
  constexpr int count = 1 << 18;
  queue q;
  mirrored_array<atomic_objects> totals(q, 1);
  q.parallel_for(count, [o = totals.get()](id<1> i) {
     relaxed(o->i)++;
     relaxed(o->u).fetch_max(i);
     relaxed(o->l) -= 1LL << 32;
     relaxed(o->f) += 0.5F;
     relaxed(o->d) -= 0.25;
   }).wait();
  assert_int_equal(totals->i, count);
  assert_int_equal(totals->u, count - 1);
  assert_true(totals->l == -(1LL << 32) * count);
  assert_true(totals->f == count * 0.5F && totals->d == count * -0.25);
}

// NOLINTEND(bugprone-inc-dec-in-conditions,bugprone-assignment-in-if-condition)

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(work_items_know_their_place),
      cmocka_unit_test(groups_share_local_memory_across_barriers),
      cmocka_unit_test(atomic_operations_agree_on_host_and_device),
      cmocka_unit_test(contended_atomics_lose_no_update),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
