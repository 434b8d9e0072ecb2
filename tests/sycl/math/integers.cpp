// The integer functions of each width, on the device and the host, against 128-bit arithmetic.
#include "suite.hpp"

namespace {

constexpr size_t functions = 19, edges = 9;

template <class T> std::array<T, functions> evaluate(T x, T y, T z) {
  std::array<T, functions> out{sycl::abs(x),
                               sycl::abs_diff(x, y),
                               sycl::add_sat(x, y),
                               sycl::sub_sat(x, y),
                               sycl::hadd(x, y),
                               sycl::rhadd(x, y),
                               sycl::mul_hi(x, y),
                               sycl::mad_hi(x, y, z),
                               sycl::mad_sat(x, y, z),
                               sycl::clz(x),
                               sycl::ctz(x),
                               sycl::popcount(x),
                               sycl::rotate(x, y),
                               sycl::min(x, y),
                               sycl::max(x, y),
                               sycl::clamp(x, T{1}, T{100}),
                               sycl::bitselect(x, y, z),
                               sycl::select(x, y, z > 1)};
  if constexpr (sizeof(T) == 4)
    out.back() = sycl::mad24(x >> 20, y >> 20, T{3}) + sycl::mul24(x >> 20, T{2});
  return out;
}

template <class T> std::array<T, functions> expected(T a, T b, T c) {
  using wide = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
  constexpr int bits = 8 * sizeof(T);
  const wide x = +a, y = +b, z = +c, low = +std::numeric_limits<T>::min(),
             high = +std::numeric_limits<T>::max();
  wide leading = 0, trailing = 0, ones = 0, rotated = 0;
  for (int i = 0; i < bits; ++i) {
    const wide bit = x >> i & 1;
    leading = bit ? 0 : leading + 1;
    ones += bit;
    trailing += ones == 0;
    rotated |= bit << ((i + y) & (bits - 1));
  }
  const wide all[functions] = {x < 0 ? -x : x,
                               x < y ? y - x : x - y,
                               std::clamp(x + y, low, high),
                               low == 0 && x < y ? 0 : std::clamp(x - y, low, high),
                               (x + y) >> 1,
                               (x + y + 1) >> 1,
                               x * y >> bits,
                               (x * y >> bits) + z,
                               std::clamp(x * y + z, low, high),
                               leading,
                               trailing,
                               ones,
                               rotated,
                               std::min(x, y),
                               std::max(x, y),
                               std::clamp<wide>(x, 1, 100),
                               x ^ ((x ^ y) & z),
                               z > 1 ? y : x,
                               bits == 32 ? (x >> 20) * ((y >> 20) + 2) + 3 : 0};
  std::array<T, functions> out{};
  for (size_t i = 0; i < functions; ++i) out[i] = static_cast<T>(all[i]);
  return out;
}

template <class T> T edge(size_t index) {
  constexpr std::uint64_t top = std::uint64_t{1} << (8 * sizeof(T) - 1);
  const std::uint64_t values[edges] = {
      0, 1, 2, 37, top - 1, top, top + 1, 0x9e3779b97f4a7c58, ~std::uint64_t{0}};
  return static_cast<T>(values[index % edges]);
}

template <class T> struct sample {
  T x, y, z;
  std::array<T, functions> results;

  void choose(size_t i) { x = edge<T>(i), y = edge<T>(i / edges), z = edge<T>(i / edges / edges); }
  void run() { results = evaluate(x, y, z); }
  void verify() const {
    const auto want = expected(x, y, z), on_host = evaluate(x, y, z);
    for (size_t i = 0; i < functions; ++i)
      if (results[i] != want[i] || on_host[i] != want[i])
        print_error("function %zu of %zu-byte (%lld, %lld, %lld): %lld on the device, %lld on the "
                    "host, not %lld\n",
                    i, sizeof(T), (long long)x, (long long)y, (long long)z, (long long)results[i],
                    (long long)on_host[i], (long long)want[i]);
    assert_true(results == want && on_host == want);
  }
};

template <class... T> struct samples : sample<T>... {
  void choose(size_t i) { (sample<T>::choose(i), ...); }
  void run() { (sample<T>::run(), ...); }
  void verify() const { (sample<T>::verify(), ...); }
};

} // namespace

void integer_functions_are_exact_at_every_width(void **) {
  using every_width =
      samples<int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t>;
  constexpr size_t count = edges * edges * edges;
  sycl::queue queue;
  const mirrored_array<every_width> all(queue, count);
  for (size_t i = 0; i < count; ++i) all[i].choose(i);
  queue.parallel_for(count, [data = all.get()](size_t i) { data[i].run(); }).wait();
  for (size_t i = 0; i < count; ++i) all[i].verify();
}
