// Addresses and tests that follow from ids, which wherry-c++ rewrites for vectorisers.
#pragma once

#include "support.hpp"

/// Groups that are no power of two, and wider than a vector.
constexpr size_t index_group = 21, index_items = 3 * index_group;

static sycl::nd_range<1> shifted_by(size_t offset) { return {index_items, index_group, offset}; }

/// A bit for each relation.
template <class T> static unsigned relations(T a, T b) {
  return unsigned{a < b} | unsigned{a <= b} << 1 | unsigned{b < a} << 2 | unsigned{b <= a} << 3 |
         unsigned{a == b} << 4;
}

static unsigned all_relations(size_t id, size_t bound) {
  return relations(id, bound) | relations(static_cast<int>(id), static_cast<int>(bound)) << 5 |
         relations(static_cast<unsigned>(id), static_cast<unsigned>(bound)) << 10;
}

static void tests_of_an_id_see_its_offset(void **) {
  sycl::queue q;
  mirrored_array<unsigned> results(q, index_items);
  for (size_t offset : {size_t{0}, size_t{7}, size_t{INT32_MAX} - 30, size_t{UINT32_MAX} - 30}) {
    for (size_t bound : {size_t{0}, offset - 1, offset, offset + 40, size_t{SIZE_MAX}}) {
      q.parallel_for(shifted_by(offset), [=, out = results.get()](sycl::nd_item<1> it) {
         out[it.get_global_linear_id()] = all_relations(it.get_global_id(0), bound);
       }).wait();
      for (size_t i = 0; i < index_items; i++)
        assert_int_equal(results[i], all_relations(offset + i, bound));
    }
  }
}

// A driver may run only the work-items that pass a test at the kernel's start.
template <class T> static void check_guard() {
  sycl::queue q;
  for (size_t offset : {0, 7, 60}) {
    mirrored_array<int> reached(q, offset + index_items);
    T first = 5, end = 50;
    q.parallel_for(shifted_by(offset), [=, out = reached.get()](sycl::nd_item<1> it) {
       auto i = static_cast<T>(it.get_global_id(0));
       if (i > first && i < end) out[i] = 1;
     }).wait();
    for (size_t i = 0; i < offset + index_items; i++)
      assert_int_equal(reached[i], i >= offset && i > 5 && i < 50);
  }
}

static void a_guard_keeps_out_the_right_work_items(void **) {
  check_guard<size_t>();
  check_guard<int>();
}

static void narrowed_ids_reach_the_right_elements(void **) {
  constexpr int items = index_items, rows = 6;
  sycl::queue q;
  // The second offset is lost in the narrowing.
  for (size_t offset : {size_t{0}, size_t{1} << 32}) {
    mirrored_array<int> table(q, size_t{rows} * items, -1);
    q.parallel_for(shifted_by(offset), [out = table.get(), end = 2 * items](sycl::nd_item<1> it) {
       int i = static_cast<int>(it.get_global_id(0));
       for (int at = i; at < end; at += items) out[at] = i;
       int *third = out + end;
       third[items - 1 - i] = items - 1 - i;
       // These two are below zero in the first work-item.
       auto before = static_cast<unsigned>(it.get_global_id(0) - 1);
       if (before < items) (third + items + 1)[before] = i;
       (out + 4 * items + 1)[static_cast<int>(it.get_global_id(0) - 1)] = i;
       out[5 * items + static_cast<int>(it.get_group(0) * index_group + it.get_local_id(0))] = i;
     }).wait();
    for (int i = 0; i < rows * items; i++)
      assert_int_equal(table[i], i == 3 * items ? -1 : i % items);
  }
}
