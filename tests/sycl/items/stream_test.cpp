// Text from kernels.
#include <sycl/sycl.hpp>

#include <sstream>

#include "capture.hpp"

using namespace sycl;

template <class Launch> static std::string output_of(size_t size, Launch launch) {
  queue q([](const exception_list &errors) { assert_int_equal(errors.size(), 0); });
  return capture(stdout, [&] {
    q.submit([&](handler &cgh) { launch(cgh, stream(size, 256, cgh)); }).wait_and_throw();
  });
}

static void operands_and_manipulators_are_formatted(void **) {
  std::string text = output_of(1024, [](handler &cgh, const stream &out) {
    assert_true(out.size() == 1024 && out.get_work_item_buffer_size() == 256);
    cgh.parallel_for(nd_range<2>({1, 1}, {1, 1}, {3, 4}), [=](nd_item<2> it) {
      out << "100% of a long text" << ' ' << true << ' ' << short{-3} << ' ' << std::uint8_t{200}
          << ' ' << INT64_MIN << ' ' << UINT64_MAX << endl;
      out << hex << 255 << ' ' << showbase << 255 << endl
          << oct << 8 << ' ' << dec << 9 << hex << endl;
      out << 16 << ' ' << showpos << 1 << ' ' << 1.5F << noshowpos << noshowbase << endl;
      out << 0.1 << ' ' << setprecision(2) << 3.14159F << ' ' << fixed << 2.0 << ' ' << scientific
          << 1234.5 << ' ' << hexfloat << 0.5 << ' ' << defaultfloat << setw(6) << 1e10 << -7
          << endl;
      out << setprecision(3);
      out << 1.23456 << ' ';
      out << 1.23456 << ' ' << reinterpret_cast<int *>(0xab0) << ' ' << global_ptr<char>() << endl;
      float4 v{1, 2.5, 3, 4};
      out << v << "; " << v.swizzle<3, 1>() << "; " << v.y() << "; " << char2{1, -2} << endl;
      out << id(1) << range(2, 3) << it << endl << it.get_nd_range() << endl << it.get_group();
    });
  });
  assert_string_equal(
      text.c_str(),
      "100% of a long text true -3 200 -9223372036854775808 18446744073709551615\n"
      "ff 0xff\n010 9\n"
      "16 +1 +1.5\n"
      "0.1 3.1 2.00 1.23e+03 0x1p-1  1e+10    -7\n"
      "1.23 1.23 0xab0 0x0\n"
      "1, 2.5, 3, 4; 4, 2.5; 2.5; 1, -2\n"
      "{1}{2, 3}nd_item(global_id: {3, 4}, local_id: {0, 0})\n"
      "nd_range(global_range: {1, 1}, local_range: {1, 1}, offset: {3, 4})\n"
      "group(id: {0, 0}, global_range: {1, 1}, local_range: {1, 1}, group_range: {1, 1})");
}

static void hierarchical_items_and_short_reals_are_formatted(void **) {
  std::string text = output_of(1024, [](handler &cgh, const stream &out) {
    cgh.parallel_for_work_group(range(1), range(1), [=](group<1> whole) {
      whole.parallel_for_work_item(
          [&](h_item<1> it) { out << ext::oneapi::bfloat16(2.5) << ' ' << it; });
    });
  });
  assert_string_equal(text.c_str(),
                      "2.5 h_item(global_id: {0}, logical_local_id: {0}, physical_local_id: {0})");
}

static void work_items_do_not_mix_between_flushes(void **) {
  constexpr size_t count = 512;
  std::istringstream text(output_of(count * 16, [](handler &cgh, const stream &out) {
    cgh.parallel_for(nd_range<1>(count, 32), [=](nd_item<1> it) {
      out << it.get_global_id(0) << ' ';
      it.barrier();
      out << it.get_global_id(0) << ' ' << flush;
      out << it.get_global_id(0) + count << ' ';
      it.barrier();
      out << it.get_global_id(0) + count << ' ';
    });
  }));
  std::vector<int> seen(2 * count);
  for (size_t first = 0, second = 0; text >> first >> second; seen.at(first)++)
    assert_int_equal(first, second);
  assert_int_equal(std::count(seen.begin(), seen.end(), 1), 2 * count);
}

static std::string print_dots(size_t size, size_t count, int flushes) {
  return output_of(size, [=](handler &cgh, const stream &out) {
    cgh.parallel_for(range(count), [=](item<1> it) {
      for (int i = 0; i < flushes; i++) out << flush;
      if (count == 1) out << it;
      out << '.';
    });
  });
}

static void the_whole_buffer_can_be_used_and_overrun(void **) {
  assert_true(print_dots(8, 1, 0) == "item(range: {1}, id: {0}, offset: {0}).");
  assert_true(print_dots(5000, 5000, 1) == std::string(5000, '.'));
  std::string some = print_dots(100, 100000, 0);
  assert_true(some.size() >= 100 && some == std::string(some.size(), '.'));
  std::string warning = capture(stderr, [] { print_dots(100, 1, 5000); });
  assert_non_null(std::strstr(warning.c_str(), "some output was lost"));
}

static void a_damaged_log_is_refused(void **) {
  whr_print_record log[] = {{0, 2}, {WHR_PRINT_TEXT, 'a'}, {99, 0}};
  whr_status status = WHR_OK;
  assert_true(capture(stdout, [&] { status = whr_print_log(log, 3, stdout, nullptr); }).empty());
  assert_int_equal(status, WHR_ERROR_INVALID_VALUE);
  assert_string_equal(whr_last_error(), "record 2 of the log is of unknown kind 99");
  assert_int_equal(whr_print_log(log, 0, stdout, nullptr), WHR_ERROR_INVALID_VALUE);
}

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(operands_and_manipulators_are_formatted),
      cmocka_unit_test(hierarchical_items_and_short_reals_are_formatted),
      cmocka_unit_test(work_items_do_not_mix_between_flushes),
      cmocka_unit_test(the_whole_buffer_can_be_used_and_overrun),
      cmocka_unit_test(a_damaged_log_is_refused),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
