// Reductions.
#include "../mirrored_array.hpp"
#include "../queues/thrown.hpp"

#include "../test.hpp"

using namespace sycl;

static property_list afresh() { return property::reduction::initialize_to_identity(); }

static void every_item_of_any_range_counts_once(void **) {
  queue q;
  mirrored_array<size_t> sum(q, 1), count(q, 1);
  for (range<3> extent : {range(0, 5, 5), range(1, 1, 1), range(3, 1, 5), range(1009, 7, 1),
                          range(1, 1, 1000003), range(37, 41, 43)}) {
    sum[0] = count[0] = 100;
    q.parallel_for(extent, reduction(sum.get(), std::plus<>()),
                   reduction(count.get(), plus<size_t>(), afresh()),
                   [=](item<3> it, auto &total, auto &items) {
                     total += it.get_linear_id();
                     if (it.get_range() == extent && it[1] < extent[1] && it[2] < extent[2])
                       ++items;
                   })
        .wait();
    size_t n = extent.size();
    assert_int_equal(sum[0], 100 + n * (n - 1) / 2);
    assert_int_equal(count[0], n);
  }
}

static void each_built_in_operation_starts_from_its_identity(void **) {
  struct results {
    double product = 9;
    float least = -9, greatest = 9;
    unsigned char both = 0;
    short either = -1;
    long differing = -1;
    bool all = false, any = true;
  };
  queue q;
  mirrored_array<results> r(q, 1);
  results *to = r.get();
  event nothing = q.memset(&to->product, 0, sizeof(double));
  q.parallel_for(1001, nothing, reduction(&to->product, multiplies<>(), afresh()),
                 reduction(&to->least, minimum<>(), afresh()),
                 reduction(&to->greatest, maximum<>(), afresh()),
                 reduction(&to->both, bit_and<>(), afresh()),
                 reduction(&to->either, bit_or<>(), afresh()),
                 reduction(&to->differing, bit_xor<>(), afresh()),
                 reduction(&to->all, logical_and<>(), afresh()),
                 reduction(&to->any, logical_or<>(), afresh()),
                 [](int i, auto &product, auto &least, auto &greatest, auto &both, auto &either,
                    auto &differing, auto &all, auto &any) {
                   product *= i % 100 ? product.identity() : 2;
                   least.combine(static_cast<float>(i + 3)).combine(2000);
                   greatest.combine(static_cast<float>(-3 - i));
                   both &= i == 500 ? 0x7e : 0xfb;
                   either |= static_cast<short>(1 << i % 5);
                   differing ^= i;
                   all.combine(i >= 0);
                   any.combine(i < 0);
                 })
      .wait();
  assert_true(r->product == 2048 && r->least == 3 && r->greatest == -3);
  assert_int_equal(r->both, 0x7a);
  assert_int_equal(r->either, 31);
  assert_int_equal(r->differing, 1000);
  assert_true(r->all && !r->any);
}

/// Has no identity and no default constructor.
struct interval {
  interval(int from, int to) : low(from), high(to) {}
  int low, high;
};

/// Too large for local memory to hold one for each work-item.
struct histogram {
  int bins[64];

  friend histogram operator+(histogram a, const histogram &b) {
    for (int i = 0; i < 64; i++) a.bins[i] += b.bins[i];
    return a;
  }
};

static void user_types_reduce_beside_the_users_local_memory(void **) {
  queue q;
  for (nd_range<2> extent : {nd_range<2>({0, 4}, {1, 4}), nd_range<2>({3, 7}, {3, 7}),
                             nd_range<2>({26, 57}, {13, 19}), nd_range<2>({130, 130}, {1, 1})}) {
    interval span_of_ids{50, 60};
    histogram counts{{7}};
    {
      buffer<interval> bounds(&span_of_ids, 1);
      buffer<histogram> bins(&counts, 1);
      q.submit([&](handler &cgh) {
        size_t size = extent.get_local_range().size();
        local_accessor<int> ids(size, cgh);
        auto cover = [](interval a, interval b) {
          return interval(std::min(a.low, b.low), std::max(a.high, b.high));
        };
        cgh.parallel_for(extent, reduction(bounds, cgh, cover),
                         reduction(bins, cgh, histogram{}, plus<>(), afresh()),
                         [=](nd_item<2> it, auto &covered, auto &counted) {
                           size_t self = it.get_local_linear_id();
                           ids[self] = static_cast<int>(it.get_global_linear_id());
                           group_barrier(it.get_group());
                           int other = ids[size - 1 - self];
                           histogram one{};
                           one.bins[other % 64] = 1;
                           counted += one;
                           if (other >= 10) covered.combine({other, other});
                         });
      });
    }
    int n = static_cast<int>(extent.get_global_range().size());
    assert_int_equal(span_of_ids.low, n ? 10 : 50);
    assert_int_equal(span_of_ids.high, std::max(n - 1, 60));
    for (int i = 0; i < 64; i++) assert_int_equal(counts.bins[i], (n + 63 - i) / 64);
  }
}

// The short spans are copied for each work-item, and the long ones are updated in place.
static void spans_of_any_length_reduce_element_by_element(void **) {
  constexpr size_t few = 5, many = 100000, count = 3 * many;
  queue q;
  mirrored_array<int> bins(q, few, 7), tally(q, many, 7);
  mirrored_array<float> highest(q, many, 100.0F);
  mirrored_array<short> lowest(q, few, 3);
  mirrored_array<int2> bounds(q, 1, int2(-1, -1));
  q.parallel_for(range(count), reduction(span<int, few>(bins.get(), few), plus<>()),
                 reduction(span<int, many>(tally.get(), many), 0, plus<>(), afresh()),
                 reduction(span<float, many>(highest.get(), many), maximum<>()),
                 reduction(span<short, few>(lowest.get(), few),
                           [](short a, short b) { return a < b ? a : b; }),
                 reduction(bounds.get(), minimum<>(), afresh()),
                 [](size_t i, auto &bin, auto &total, auto &high, auto &low, auto &least) {
                   ++bin[i % few];
                   total[i % many] += 2;
                   high[i / 3].combine(static_cast<float>(i));
                   if (i % few != 0) low[i % few].combine(static_cast<short>(i % 1000));
                   least.combine(int2(static_cast<int>(i) + 4, -static_cast<int>(i)));
                 })
      .wait();
  for (size_t i = 0; i < few; i++) {
    assert_int_equal(bins[i], 7 + count / few);
    assert_int_equal(lowest[i], i == 1 || i == 2 ? i : 3);
  }
  for (size_t i = 0; i < many; i++) {
    assert_int_equal(tally[i], 6);
    assert_int_equal(highest[i], std::max<size_t>(100, 3 * i + 2));
  }
  assert_int_equal(bounds[0].x(), 4);
  assert_int_equal(-bounds[0].y(), count - 1);
}

static void bad_reductions_are_refused(void **) {
  queue q;
  buffer<int> pair(2);
  mirrored_array<int> sum(q, 1, 5);
  assert_throws(invalid, "one element",
                q.submit([&](handler &cgh) { reduction(pair, cgh, plus<>()); }));
  assert_throws(invalid, "needs an identity", reduction(sum.get(), std::minus<>(), afresh()));
  assert_throws(invalid, "null", reduction(static_cast<int *>(nullptr), plus<>()));
  for (nd_range<1> extent : {nd_range<1>(10, 4), nd_range<1>(2, 4), nd_range<1>(4, 0)})
    assert_throws(nd_range, extent.get_local_range()[0] ? "divide" : "size of 0",
                  q.parallel_for(extent, reduction(sum.get(), 0, plus<>(), afresh()),
                                 [](nd_item<1>, auto &total) { total++; }));
  q.wait();
  assert_int_equal(sum[0], 5);
}

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(every_item_of_any_range_counts_once),
      cmocka_unit_test(each_built_in_operation_starts_from_its_identity),
      cmocka_unit_test(user_types_reduce_beside_the_users_local_memory),
      cmocka_unit_test(spans_of_any_length_reduce_element_by_element),
      cmocka_unit_test(bad_reductions_are_refused),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
