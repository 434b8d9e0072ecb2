// Hierarchical kernels.
#pragma once

#include "support.hpp"

/// Its array and its counter are the group's, though the kernel does not declare them.
template <class Group> static int sum_of_squares(Group g, size_t size) {
  int squares[16];
  g.parallel_for_work_item([&](sycl::h_item<1> it) {
    int own[4]; // each work-item's, and indexed so that it stays in memory
    for (size_t i = 0; i < 4; i++) own[(i + it.get_local_id(0)) % 4] = int(it.get_local_id(0));
    squares[it.get_local_id(0)] = own[size % 4] * own[(size + 1) % 4];
  });
  for (size_t half = size / 2; half; half /= 2)
    g.parallel_for_work_item(sycl::range<1>(half), [&](sycl::h_item<1> it) {
      squares[it.get_local_id(0)] += squares[it.get_local_id(0) + half];
    });
  return squares[0];
}

struct seeded {
  int value = 100;
};

static void group_code_runs_once_and_shares_its_variables(void **) {
  struct result {
    int runs, sum, last, rounds, kept[16], copied, mirrored[16];
  };
  sycl::queue q;
  mirrored_array<result> results(q, 3);
  q.submit([&, out = results.get()](sycl::handler &cgh) {
     sycl::local_accessor<int> local(16, cgh);
     cgh.parallel_for_work_group(sycl::range<1>(3), sycl::range<1>(16), [=](sycl::group<1> g) {
       result &mine = out[g.get_group_id(0)];
       int ticket =
           sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>(mine.runs)
               .fetch_add(1);
       mine.sum = sum_of_squares(g, g.get_local_range(0));

       int last = -1;
       bool odd = g.get_group_id(0) % 2;
       sycl::private_memory<seeded> kept(g);
       // The work-items end this loop, and only some rounds reach the first of them.
       for (bool more = true; more; mine.rounds++) {
         if (mine.rounds % 2)
           g.parallel_for_work_item([&](sycl::h_item<1> it) { kept(it).value += 1000; });
         g.parallel_for_work_item([&](sycl::h_item<1> it) {
           kept(it).value += int(it.get_local_id(0)) + ticket + odd;
           if (it.get_local_id(0) == 15) {
             last = int(it.get_global_id(0));
             more = mine.rounds < 2;
           }
         });
       }
       mine.last = last;
       g.parallel_for_work_item(
           [=, &kept, &mine](auto it) { mine.kept[it.get_local_id(0)] = kept(it).value; });

       sycl::group_barrier(g);
       g.async_work_group_copy(sycl::local_ptr<int>(local), sycl::global_ptr<int>(mine.kept), 16)
           .wait();
       mine.copied = local[9];
       g.parallel_for_work_item([&](sycl::h_item<1> it) { local[it.get_local_id()] += 7; });
       g.parallel_for_work_item([&](sycl::h_item<1> it) {
         mine.mirrored[it.get_local_id(0)] = local[15 - it.get_local_id(0)];
       });
     });
   }).wait();
  for (int g = 0; g < 3; g++) {
    assert_int_equal(results[g].runs, 1);
    assert_int_equal(results[g].sum, 1240);
    assert_int_equal(results[g].last, 16 * g + 15);
    assert_int_equal(results[g].rounds, 3);
    for (int i = 0; i < 16; i++) assert_int_equal(results[g].kept[i], 1100 + 3 * (i + g % 2));
    assert_int_equal(results[g].copied, results[g].kept[9]);
    for (int i = 0; i < 16; i++)
      assert_int_equal(results[g].mirrored[i], results[g].kept[15 - i] + 7);
  }
}

struct logical_visitor {
  int *visits;
  bool sized;            ///< the launch gives the size of a group
  mutable size_t corner; ///< one for the group, like any other variable of its scope

  void operator()(sycl::group<2> g) const {
    g.parallel_for_work_item({11, 3 + 9 * g[1]}, [&](sycl::h_item<2> it) {
      sycl::range<2> size = sized ? g.get_local_range() : it.get_logical_local_range();
      sycl::id<2> place = sized ? it.get_physical_local_id() : it.get_logical_local_id();
      bool right = it.get_logical_local_id() % g.get_local_range() == it.get_physical_local_id() &&
                   it.get_local() == it.get_logical_local() && it.get_local_range(0) == 11 &&
                   it.get_global_id() == g.get_group_id() * size + place &&
                   it.get_global_range() == g.get_group_range() * size;
      visits[g[1] * 200 + it.get_local().get_linear_id()] += right ? 1 : 100;
      if (it.get_local_id() == sycl::id<2>(10, 2)) corner += it.get_physical_local_range().size();
    });
    visits[g[1] * 200 + 199] = int(corner);
  }
};

static void a_logical_range_is_spread_over_a_real_group(void **) {
  sycl::queue q;
  mirrored_array<int> visits(q, 400);
  auto launch = [&](auto... shape) {
    return q.submit([&](sycl::handler &cgh) {
      cgh.parallel_for_work_group(shape...,
                                  logical_visitor{visits.get(), sizeof...(shape) == 2, 1000});
    });
  };
  launch(sycl::range<2>(1, 2)).wait();
  assert_true(visits[199] == 1064 && visits[399] == 1064);
  launch(sycl::range<2>(1, 2), sycl::range<2>(4, 5)).wait();
  assert_true(visits[199] == 1020 && visits[399] == 1020);
  for (int i = 0; i < 199; i++) {
    assert_int_equal(visits[i], i < 11 * 3 ? 2 : 0);
    assert_int_equal(visits[200 + i], i < 11 * 12 ? 2 : 0);
  }
  assert_throws(nd_range, "size of 0", launch(sycl::range<2>(1, 2), sycl::range<2>(0, 1)));
  assert_throws(nd_range, "overflows", launch(sycl::range<2>(SIZE_MAX, 1), sycl::range<2>(2, 1)));
}
