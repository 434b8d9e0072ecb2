// half and bfloat16: rounding over every value, and one list of facts for the host and the device.
#include <sstream>

#include "suite.hpp"

using namespace sycl;
using ext::oneapi::bfloat16;

namespace {

template <class T> T of_bits(int bits) { return bit_cast<T>(static_cast<std::uint16_t>(bits)); }
template <class T> int bits_of(T x) { return bit_cast<std::uint16_t>(x); }

template <class T, rounding_mode Mode, class From> int rounded(From x) {
  return bits_of(vec<From, 1>(x).template convert<T, Mode>()[0]);
}

/// Whether the values between a finite `T` and the next larger in size go the way that they should.
template <class T> bool rounds_rightly(int bits) {
  using limits = std::numeric_limits<T>;
  const double low = of_bits<T>(bits);
  if (!std::isfinite(low)) return std::isnan(low) ? std::isnan(T(low)) : bits_of(T(low)) == bits;
  const int exponent = std::max(std::ilogb(low), limits::min_exponent - 1);
  const double gap = std::copysign(std::ldexp(1.0, exponent - limits::digits + 1), low);
  const double tie = low + gap / 2, next = of_bits<T>(bits + 1);
  const bool negative = bits >= 0x8000;
  return (next == low + gap || std::fabs(low) == limits::max()) && bits_of(T(low)) == bits &&
         bits_of(T(static_cast<float>(tie))) == bits + bits % 2 &&
         // Both of these become the tie if they go through the nearest float.
         bits_of(T(std::nextafter(tie, 0.0))) == bits &&
         bits_of(T(std::nextafter(tie, 2 * tie))) == bits + 1 &&
         rounded<T, rounding_mode::rtz>(tie) == bits &&
         rounded<T, rounding_mode::rtp>(tie) == bits + !negative &&
         rounded<T, rounding_mode::rtn>(tie) == bits + negative &&
         rounded<T, rounding_mode::rtp>(low) == bits;
}

/// The bits of the first value near which rounding goes wrong, or -1.
template <class T> int first_misrounded() {
  for (int bits = 0; bits <= 0xffff; ++bits)
    if (!rounds_rightly<T>(bits)) return bits;
  return -1;
}

/// Gives the line of a fact that does not hold, or 0. `one` is 1, which the compiler cannot know.
template <class T> int first_untrue(T one) {
  int line = 0;
  using limits = std::numeric_limits<T>;
  const T unit = limits::epsilon(), two = one + one;
  const int whole = static_cast<int>(two / unit); // the last integer before the gaps begin

  T x = one;
  const T sum = x += 2, product = x *= 0.5F, before = x++, after = --x;
  FACT(sum == 3 && product == 1.5F && before == 1.5F && after == 1.5F && -x / two == -0.75F);
  FACT((x -= vec<T, 1>(one)) == 0.5F && one < two && !(x - x) && one + unit / 2 == one);
  FACT(T(whole + 1) == whole && T(whole + 3) == whole + 4 &&
       limits::max() * two == limits::infinity());

  const vec<int, 2> odd(whole + 1, -whole - 1);
  FACT(holds(odd.convert<T, rounding_mode::rtp>(), whole + 2, -whole));
  FACT(holds(odd.convert<T, rounding_mode::rtz>(), whole, -whole));
  vec<T, 4> v(one, two, 2.5, -3.5F);
  FACT(holds(v.template convert<int, rounding_mode::rte>(), 1, 2, 2, -4));
  FACT(holds(v * v.x() + 1, 2, 3, 3.5, -2.5) && holds(v > 2, 0, 0, -1, 0));
  FACT(holds(v.lo() += v.hi(), 3.5, -1.5) && holds(sycl::fabs(v), 3.5, 1.5, 2.5, 3.5));
  FACT(holds(sycl::fract(vec<T, 4>(-limits::min() * one), &v).lo(), 1 - unit / 2, 1 - unit / 2) &&
       v.w() == -1);

  const marray<T, 2> m(one, limits::denorm_min() * one), zero;
  FACT(holds(sycl::nextafter(m, zero), 1 - unit / 2, 0) && holds(sycl::isnormal(m), true, false));
  FACT(holds(sycl::nextafter(zero, -m), -limits::denorm_min(), -limits::denorm_min()));
  FACT(holds(sycl::bitselect(m, -m, -zero), -1, -limits::denorm_min()));
  // The product is a tie, and the addend too small for a float to keep beside it.
  const marray<T, 2> factor(1 + 3 * unit), half_more(one * 1536),
      tiny(limits::denorm_min(), -limits::denorm_min());
  FACT(holds(sycl::fma(factor, half_more, tiny), 1536 + 5 * 1024 * unit, 1536 + 4 * 1024 * unit));
  const T third = one / 3;
  FACT(smoothstep(T(0), T(3), one) == third * third * (3 - 2 * third));
  // The squares are beyond a half.
  FACT(length(marray<T, 2>(768, 1024) * one) == 1280 && sycl::min(one, two) == 1);
  return line;
}

template <class T> int first_untrue_on(queue &queue) {
  const mirrored_array<int> line(queue, 1);
  line[0] = -1;
  queue.single_task([out = line.get(), one = T(1)] { *out = first_untrue(one); }).wait();
  return line[0];
}

template <class T>
constexpr bool is_plain =
    sizeof(T) == 2 && alignof(T) == 2 && std::is_trivial_v<T> && std::is_standard_layout_v<T>;
static_assert(is_plain<half> && is_plain<bfloat16> && sizeof(half3) == 8 && sizeof(mhalf3) == 6);

using half_limits = std::numeric_limits<half>;
static_assert(half_limits::max() == 65504 && half_limits::min() == 0x1p-14 &&
              half_limits::denorm_min() == 0x1p-24 && half_limits::epsilon() == 0x1p-10 &&
              half_limits::round_error() == 0.5 && half_limits::lowest() == -65504);
static_assert(half_limits::digits10 == 3 && half_limits::max_digits10 == 5 &&
              half_limits::min_exponent10 == -4 && half_limits::max_exponent10 == 4);
using brain_limits = std::numeric_limits<bfloat16>;
static_assert(brain_limits::max() == 0x1.fep127 && brain_limits::epsilon() == 0x1p-7 &&
              brain_limits::min_exponent10 == -37 && brain_limits::max_exponent10 == 38);
static_assert(known_identity_v<multiplies<>, half> == 1 &&
              known_identity_v<maximum<half>, half> == -half_limits::infinity() &&
              !has_known_identity_v<bit_or<>, half>);
// Through the nearest float this would be a tie, and go down.
static_assert(bfloat16((1 << 30) + (1 << 22) + 1) == 0x1.02p30);
static_assert(half(bfloat16(1.5)) == 1.5 && bfloat16(half(1025)) == 1024);

} // namespace

void half_rounds_rightly_everywhere(void **) { assert_int_equal(first_misrounded<half>(), -1); }
void bfloat16_rounds_rightly_everywhere(void **) {
  assert_int_equal(first_misrounded<bfloat16>(), -1);
}

void half_works_where_the_device_has_fp16(void **) {
  assert_int_equal(first_untrue<half>(1), 0);
  queue queue;
  bool refused = false;
  try {
    assert_int_equal(first_untrue_on<half>(queue), 0);
  } catch (const sycl::exception &error) {
    assert_true(error.code() == errc::kernel_not_supported);
    refused = true;
  }
  assert_int_equal(refused, !queue.get_device().has(aspect::fp16));
}

void bfloat16_works_on_every_device(void **) {
  assert_int_equal(first_untrue<bfloat16>(1), 0);
  queue queue;
  assert_int_equal(first_untrue_on<bfloat16>(queue), 0);
}

void short_reals_are_read_written_and_hashed(void **) {
  std::stringstream text;
  text << half(-2.5) << ' ' << bfloat16(3) << " x";
  assert_string_equal(text.str().c_str(), "-2.5 3 x");
  bfloat16 first = 0;
  half second = 0;
  assert_true(text >> first >> second && first == -2.5 && second == 3);
  assert_true(!(text >> second));

  const std::hash<half> hash;
  assert_int_equal(hash(-0.0F), hash(0));
  assert_int_not_equal(hash(1), hash(2));
}
