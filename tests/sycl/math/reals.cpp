// Every function of real numbers: the device against the host, over all pairs of awkward values.
#include "suite.hpp"

namespace {

/// An error of up to `ulps` units in the last place, or of up to `absolute`.
struct tolerance {
  double ulps, absolute = 0;
};

// The bounds are OpenCL's for the full profile. A device never sees the first two arguments.
#define CHECK(ulps, ...) check(#__VA_ARGS__, tolerance{ulps}, static_cast<T>(__VA_ARGS__))
#define CHECK_NEAR(ulps, absolute, ...)                                                            \
  check(#__VA_ARGS__, tolerance{ulps, absolute}, static_cast<T>(__VA_ARGS__))
#define BOTH(ulps, ...) CHECK(ulps, sycl::__VA_ARGS__), CHECK(ulps, std::__VA_ARGS__)

template <class T, class Check> void evaluate(T x, T y, T z, int n, Check check) {
  constexpr bool single = sizeof(T) == 4;
  BOTH(0, ceil(x)), BOTH(0, floor(x)), BOTH(0, rint(x)), BOTH(0, round(x)), BOTH(0, trunc(x));
  BOTH(0, fabs(x)), BOTH(0, abs(x)), BOTH(0, copysign(x, y)), BOTH(0, fdim(x, y)),
      BOTH(0, fma(x, y, z));
  BOTH(0, fmod(x, y)), BOTH(0, remainder(x, y)), BOTH(0, nextafter(x, y));
  BOTH(0, ilogb(x)), BOTH(0, logb(x)), BOTH(0, ldexp(x, n));
  BOTH(2, cbrt(x)), BOTH(2, log1p(x)), BOTH(single ? 3 : 0, sqrt(x));
  BOTH(3, exp(x)), BOTH(3, exp2(x)), BOTH(3, expm1(x)), BOTH(3, log(x)), BOTH(3, log2(x)),
      BOTH(3, log10(x));
  BOTH(4, acos(x)), BOTH(4, acosh(x)), BOTH(4, asin(x)), BOTH(4, asinh(x)), BOTH(4, cos(x)),
      BOTH(4, cosh(x));
  BOTH(4, sin(x)), BOTH(4, sinh(x)), BOTH(4, hypot(x, y));
  BOTH(5, atan(x)), BOTH(5, atanh(x)), BOTH(5, tan(x)), BOTH(5, tanh(x)), BOTH(6, atan2(x, y));
  BOTH(16, erf(x)), BOTH(16, erfc(x)), BOTH(16, pow(x, y));
  // Where these underflow, drivers lose the sign of the zero.
  constexpr double least = std::numeric_limits<T>::denorm_min();
  CHECK_NEAR(16, least, sycl::tgamma(x)), CHECK_NEAR(16, least, std::tgamma(x)),
      CHECK_NEAR(16, least, sycl::pown(x, n));
  BOTH(64, lgamma(x)); // no bound is specified
  BOTH(0, isnan(x)), BOTH(0, isinf(x)), BOTH(0, isfinite(x)), BOTH(0, isnormal(x)),
      BOTH(0, signbit(x));
  BOTH(0, isless(x, y)), BOTH(0, islessequal(x, y)), BOTH(0, isgreater(x, y)),
      BOTH(0, isgreaterequal(x, y));
  BOTH(0, islessgreater(x, y)), BOTH(0, isunordered(x, y)), BOTH(0, min(x, y)), BOTH(0, max(x, y));

  // Which of two zeros is the larger is left open, so a zero is added to lose the sign.
  BOTH(0, fmax(x, y) + 0), BOTH(0, fmin(x, y) + 0), BOTH(0, clamp(x, T{-1}, T{2}));
  CHECK(0, sycl::maxmag(x, y) + 0), CHECK(0, sycl::minmag(x, y) + 0);

  CHECK(2, sycl::rsqrt(x)), CHECK(3, sycl::exp10(x)), CHECK(4, sycl::cospi(x)),
      CHECK(4, sycl::sinpi(x));
  CHECK(5, sycl::acospi(x)), CHECK(5, sycl::asinpi(x)), CHECK(5, sycl::atanpi(x)),
      CHECK(6, sycl::tanpi(x));
  CHECK(6, sycl::atan2pi(x, y)), CHECK(16, sycl::powr(x, y)), CHECK(16, sycl::rootn(x, n));
  CHECK(0, sycl::isequal(x, y)), CHECK(0, sycl::isnotequal(x, y)), CHECK(0, sycl::isordered(x, y));
  CHECK(2, sycl::degrees(x)), CHECK(2, sycl::radians(x)), CHECK(0, sycl::sign(x)),
      CHECK(0, sycl::step(x, y));
  CHECK(0, std::nearbyint(x)), CHECK(0, std::fpclassify(x)), CHECK(0, std::scalbn(x, n)),
      CHECK(0, std::scalbln(x, n * (1L << 32)));

  T part = 0;
  int count = 0;
  const bool finite = std::isfinite(x);
  CHECK(0, sycl::fract(x, &part)), CHECK(0, part), CHECK(4, sycl::sincos(x, &part)), CHECK(4, part);
  CHECK(0, sycl::modf(x, &part)), CHECK(0, part), CHECK(0, std::modf(y, &part)), CHECK(0, part);
  CHECK(0, sycl::frexp(x, &count)), CHECK(0, count), CHECK(0, std::frexp(y, &count)),
      CHECK(0, std::isfinite(y) ? count : 0);
  CHECK(0, sycl::remquo(x, y, &count)),
      CHECK(0, finite && y != 0 && !std::isnan(y) ? count % 128 : 0);
  CHECK(0, std::remquo(y, x, &count)),
      CHECK(0, std::isfinite(y) && x != 0 && !std::isnan(x) ? count % 8 : 0);
  CHECK(64, sycl::lgamma_r(x, &count)),
      CHECK(0, finite && (x > 0 || x != std::floor(x)) ? count : 0);
  if constexpr (single)
    ::sincosf(y, &part, &z);
  else
    ::sincos(y, &part, &z);
  CHECK(4, part), CHECK(4, z), CHECK(3, single ? ::exp10f(y) : 0),
      CHECK(3, single ? __builtin_exp10f(y) : 0);

  const sycl::vec<T, 3> point(x, y, 0);
  CHECK(4, sycl::length(point)), CHECK(6, sycl::normalize(point).x());

  // The rest is specified for moderate values only.
  const T a = std::fabs(x) < 100 && std::fabs(x) > T{0.0625} ? x : 3,
          b = std::fabs(y) < 100 && y > T{0.0625} ? y : 7;
  CHECK(0, std::lround(a)), CHECK(0, std::llround(a)), CHECK(0, std::lrint(a)),
      CHECK(0, std::llrint(a));
  CHECK(8, std::hypot(a, b, a)), CHECK(0, std::div(n, 3).rem), CHECK(0, std::abs(n));
  CHECK_NEAR(2, 1e-3, sycl::mad(a, b, a)), CHECK_NEAR(2, 1e-3, sycl::mix(a, b, T{0.25}));
  CHECK_NEAR(2, 1e-5, sycl::smoothstep(-b, b, a));
  if constexpr (single) {
#define FAST(...)                                                                                  \
  CHECK_NEAR(8192, 1e-3, sycl::native::__VA_ARGS__), CHECK(8192, sycl::half_precision::__VA_ARGS__)
    FAST(cos(a)), FAST(sin(a)), FAST(tan(a)), FAST(exp(a / 4)), FAST(exp2(a)), FAST(exp10(a / 4));
    FAST(log(b)), FAST(log2(b)), FAST(log10(b)), FAST(sqrt(b)), FAST(rsqrt(b)), FAST(recip(a));
    FAST(divide(a, b)), FAST(powr(b, a / 8));
    const sycl::float2 p(a, b);
    CHECK(8192, sycl::fast_length(p)), CHECK(8192, sycl::fast_normalize(p).y()),
        CHECK(8192, sycl::fast_distance(p, -p));
  }
}

template <class T> bool within(T got, T want, tolerance allowed) {
  if (std::isnan(got) || std::isnan(want)) return std::isnan(got) && std::isnan(want);
  if (got == want) return allowed.absolute > 0 || std::signbit(got) == std::signbit(want);
  using limits = std::numeric_limits<T>;
  if (std::isinf(got) || std::isinf(want) || allowed.ulps == 0) return false;
  const double ulp =
      std::ldexp(double{limits::epsilon()}, std::max(std::ilogb(want), limits::min_exponent - 1));
  // The host's result may itself be one unit off.
  return std::fabs(got - want) <= std::max((allowed.ulps + 1) * ulp, allowed.absolute);
}

constexpr size_t most_rows = 256;

template <class T> struct sample {
  T x, y, z;
  int n;
  T results[most_rows];
};

template <class T> struct evaluator {
  sample<T> *all;
  void operator()(size_t i) const {
    T *next = all[i].results;
    evaluate(all[i].x, all[i].y, all[i].z, all[i].n,
             [&](const char *, tolerance, T value) { *next++ = value; });
  }
};

template <class T> bool needs_fp64() {
  using namespace sycl::detail;
  whr_kernel *kernel;
  check(find_kernel<unnamed_kernel, evaluator<T>, range_body<evaluator<T>, 1>>(&kernel));
  whr_kernel_info info{};
  info.struct_size = sizeof info;
  check(whr_kernel_get_info(kernel, &info));
  return (info.features & WHR_FEATURE_FP64) != 0;
}

template <class T> void compare_with_host() {
  using limits = std::numeric_limits<T>;
  std::vector<T> values;
  for (double value : std::initializer_list<double>{0,
                                                    limits::denorm_min(),
                                                    limits::min(),
                                                    1e-20,
                                                    0.1,
                                                    0.25,
                                                    0.5,
                                                    0.999,
                                                    1,
                                                    1.5,
                                                    2,
                                                    2.5,
                                                    3,
                                                    7.3,
                                                    30.7,
                                                    88.5,
                                                    1001,
                                                    12345.678,
                                                    1e20,
                                                    limits::max(),
                                                    limits::infinity(),
                                                    limits::quiet_NaN()})
    values.insert(values.end(), {static_cast<T>(value), static_cast<T>(-value)});
  const std::array powers{0, 1, -1, 2, -2, 3, -3, 10, -31, 130, -150, 1100, -1070};

  sycl::queue queue;
  const size_t size = values.size(), count = size * size;
  const mirrored_array<sample<T>> samples(queue, count);
  for (size_t i = 0; i < count; ++i)
    samples[i] = {
        values[i / size], values[i % size], values[i * 7 % 41], powers[i % powers.size()], {}};
  queue.parallel_for(count, evaluator<T>{samples.get()}).wait();

  std::array<int, most_rows> wrong{};
  for (size_t i = 0; i < count; ++i) {
    const sample<T> &s = samples[i];
    size_t row = 0;
    evaluate(s.x, s.y, s.z, s.n, [&](const char *call, tolerance allowed, T want) {
      int &times = wrong.at(row);
      const T got = s.results[row++];
      if (!within(got, want, allowed) && times++ < 3)
        print_error("row %zu, %s with x = %g, y = %g, z = %g, n = %d: %.17g, on the host %.17g\n",
                    row, call, s.x, s.y, s.z, s.n, got, want);
    });
  }
  assert_int_equal(std::accumulate(wrong.begin(), wrong.end(), 0), 0);
}

} // namespace

void float_functions_agree_with_the_host(void **) { compare_with_host<float>(); }
void double_functions_agree_with_the_host(void **) { compare_with_host<double>(); }

void float_functions_need_no_fp64(void **) {
  assert_false(needs_fp64<float>());
  assert_true(needs_fp64<double>());
}

// These are our own on the host, and some on the device too, so agreement alone proves little.
void real_functions_give_known_values(void **) {
  const float inf = std::numeric_limits<float>::infinity(), nan = sycl::nan(5U);
#define KNOWN(want, ...) assert_true(within<float>(__VA_ARGS__, want, {1}))
  KNOWN(-0.0F, sycl::sinpi(-3.0F));
  KNOWN(0.0F, sycl::cospi(1.5F));
  KNOWN(-inf, sycl::tanpi(1.5F));
  KNOWN(-2, sycl::rootn(-8.0F, 3));
  KNOWN(nan, sycl::powr(0.0F, 0.0F));
  KNOWN(180, sycl::degrees(3.14159265F));
  KNOWN(3.14159265F, sycl::radians(180.0F));
  KNOWN(0, sycl::sign(nan));
  KNOWN(-1, sycl::sign(-inf));
  KNOWN(1, sycl::step(2.0F, 2.0F));
  KNOWN(3, sycl::mix(2.0F, 6.0F, 0.25F));
  KNOWN(0.15625F, sycl::smoothstep(1.0F, 5.0F, 2.0F));
  KNOWN(5e30F, sycl::length(sycl::float2(3e30F, 4e30F)));
  KNOWN(5e-30F, sycl::distance(sycl::float2(3e-30F, 0), sycl::float2(0, 4e-30F)));
  KNOWN(0.6F, sycl::normalize(sycl::float2(3e-30F, 4e-30F)).x());
  KNOWN(-1, sycl::normalize(sycl::float2(-inf, 4)).x());
  KNOWN(0, sycl::normalize(sycl::float4(0)).x());
  KNOWN(0.8F, sycl::fast_normalize(sycl::float2(3, 4)).y());
  KNOWN(-2, sycl::bitselect(2.0F, -1.0F, -0.0F));
  assert_true(std::isnan(nan));
  assert_true(std::isnan(sycl::nan(std::uint64_t{0})));
}
