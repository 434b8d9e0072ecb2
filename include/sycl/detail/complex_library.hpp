// C's complex functions, where libstdc++'s <complex> ends up. Nothing includes this file:
// wherry-c++ compiles it for the device when a source's kernels call one of them.
#include <sycl/detail/libm.hpp>

#include <cmath>
#include <limits>

namespace sycl::detail::complex_library {

template <class T> struct number {
  T re, im;
};

template <class T> constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T> constexpr T largest = std::numeric_limits<T>::max();
template <class T> constexpr T ln2 = T(0.693147180559945309417L);

template <class T> number<T> times_i(number<T> z) { return {-z.im, z.re}; }
template <class T> number<T> over_i(number<T> z) { return {z.im, -z.re}; }
template <class T> T bigger(number<T> z) { return std::fmax(std::fabs(z.re), std::fabs(z.im)); }

/// An exact zero stays one, even against an infinity.
template <class T> T scaled(T factor, T by) {
  return factor == 0 ? factor * std::copysign(T(1), by) : factor * by;
}

template <class T> T abs(number<T> z) { return std::hypot(z.re, z.im); }
template <class T> T arg(number<T> z) { return std::atan2(z.im, z.re); }

template <class T> number<T> proj(number<T> z) {
  if (std::isinf(z.re) || std::isinf(z.im)) return {infinity<T>, std::copysign(T(0), z.im)};
  return z;
}

template <class T> number<T> exp(number<T> z) {
  if (z.re == -infinity<T> && !std::isfinite(z.im)) return {0, 0};
  // In halves where the modulus would overflow before its parts do.
  T half = z.re > 80 ? std::exp(z.re / 2) : 1, rest = z.re > 80 ? half : std::exp(z.re);
  return {std::cos(z.im) * half * rest, scaled(scaled(std::sin(z.im), half), rest)};
}

template <class T> number<T> log(number<T> z) {
  T big = bigger(z), small = std::fmin(std::fabs(z.re), std::fabs(z.im)), modulus = abs(z);
  if (modulus > T(0.75) && modulus < T(1.25))
    return {std::log1p(std::fma(small, small, (big - 1) * (big + 1))) / 2, arg(z)};
  if (big > largest<T> / 2) return {std::log(abs<T>({z.re / 2, z.im / 2})) + ln2<T>, arg(z)};
  return {std::log(modulus), arg(z)};
}

template <class T> number<T> sqrt(number<T> z) {
  if (std::isinf(z.im)) return {infinity<T>, z.im};
  if (z.re == 0 && z.im == 0) return {0, z.im};
  T scale = bigger(z) > largest<T> / 4 ? 2 : 1;
  number<T> safe{z.re / (scale * scale), z.im / (scale * scale)};
  T major = scale * std::sqrt((std::fabs(safe.re) + abs(safe)) / 2), minor = z.im / (2 * major);
  if (z.re >= 0) return {major, minor};
  return {std::fabs(minor), std::copysign(major, z.im)};
}

template <class T> number<T> pow(number<T> base, number<T> power) {
  if (power.re == 0 && power.im == 0) return {1, 0};
  if (base.re == 0 && base.im == 0 && power.re > 0) return {0, 0};
  number<T> l = log(base);
  return exp<T>({l.re * power.re - l.im * power.im, l.re * power.im + l.im * power.re});
}

template <class T> number<T> sinh(number<T> z) {
  return {std::sinh(z.re) * std::cos(z.im), scaled(std::sin(z.im), std::cosh(z.re))};
}
template <class T> number<T> cosh(number<T> z) {
  return {std::cosh(z.re) * std::cos(z.im), scaled(std::sin(z.im), std::sinh(z.re))};
}
template <class T> number<T> tanh(number<T> z) {
  T sine = std::sin(z.im), cosine = std::cos(z.im);
  if (std::fabs(z.re) > 20)
    return {std::copysign(T(1), z.re), 4 * sine * cosine * std::exp(-2 * std::fabs(z.re))};
  T sh = std::sinh(z.re), divisor = sh * sh + cosine * cosine;
  return {sh * std::cosh(z.re) / divisor, sine * cosine / divisor};
}
template <class T> number<T> sin(number<T> z) { return over_i(sinh(times_i(z))); }
template <class T> number<T> cos(number<T> z) { return cosh(times_i(z)); }
template <class T> number<T> tan(number<T> z) { return over_i(tanh(times_i(z))); }

// The inverses follow Kahan's formulas, which keep the sign of a zero on a branch cut. Far from the
// origin their products would overflow, and log(2z) is as good.
template <class T> bool is_far(number<T> z) { return bigger(z) > T(1e9); }

template <class T> number<T> acosh(number<T> z) {
  if (is_far(z)) return {log(z).re + ln2<T>, arg(z)};
  number<T> below = sqrt<T>({z.re - 1, z.im}), above = sqrt<T>({z.re + 1, z.im});
  return {std::asinh(below.re * above.re + below.im * above.im),
          2 * std::atan2(below.im, above.re)};
}
template <class T> number<T> acos(number<T> z) {
  number<T> w = acosh(z);
  return {std::fabs(w.im), std::copysign(w.re, -z.im)};
}
template <class T> number<T> asin(number<T> z) {
  if (is_far(z))
    return {std::atan2(z.re, std::fabs(z.im)), std::copysign(log(z).re + ln2<T>, z.im)};
  number<T> below = sqrt<T>({1 - z.re, -z.im}), above = sqrt<T>({1 + z.re, z.im});
  return {std::atan2(z.re, below.re * above.re - below.im * above.im),
          std::asinh(below.re * above.im - below.im * above.re)};
}
template <class T> number<T> atanh(number<T> z) {
  T x = std::fabs(z.re), y = z.im;
  if (is_far(z)) {
    T modulus = abs(z), quarter_turn = std::atan2(T(1), T(0));
    return {std::isinf(modulus) ? std::copysign(T(0), z.re) : z.re / modulus / modulus,
            std::copysign(quarter_turn, y)};
  }
  return {std::copysign(std::log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, z.re),
          std::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}
template <class T> number<T> asinh(number<T> z) { return over_i(asin(times_i(z))); }
template <class T> number<T> atan(number<T> z) { return over_i(atanh(times_i(z))); }

inline number<float> from_c(_Complex float z) { return {__real__ z, __imag__ z}; }
inline number<double> from_c(_Complex double z) { return {__real__ z, __imag__ z}; }
inline _Complex float to_c(number<float> z) { return {z.re, z.im}; }
inline _Complex double to_c(number<double> z) { return {z.re, z.im}; }

#define WHR_SYCL_EXPORT extern "C" [[clang::sycl_external]]
#define WHR_SYCL_COMPLEX(T, f, name)                                                               \
  WHR_SYCL_EXPORT _Complex T c##name##f(_Complex T z) noexcept { return to_c(name(from_c(z))); }
#define WHR_SYCL_ALL(T, f)                                                                         \
  WHR_SYCL_EXPORT T cabs##f(_Complex T z) noexcept { return abs(from_c(z)); }                      \
  WHR_SYCL_EXPORT T carg##f(_Complex T z) noexcept { return arg(from_c(z)); }                      \
  WHR_SYCL_EXPORT _Complex T cpow##f(_Complex T base, _Complex T power) noexcept {                 \
    return to_c(pow(from_c(base), from_c(power)));                                                 \
  }                                                                                                \
  WHR_SYCL_COMPLEX(T, f, proj)                                                                     \
  WHR_SYCL_COMPLEX(T, f, exp)                                                                      \
  WHR_SYCL_COMPLEX(T, f, log)                                                                      \
  WHR_SYCL_COMPLEX(T, f, sqrt)                                                                     \
  WHR_SYCL_CIRCULAR(T, f, sin)                                                                     \
  WHR_SYCL_CIRCULAR(T, f, cos)                                                                     \
  WHR_SYCL_CIRCULAR(T, f, tan)
#define WHR_SYCL_CIRCULAR(T, f, name)                                                              \
  WHR_SYCL_COMPLEX(T, f, name)                                                                     \
  WHR_SYCL_COMPLEX(T, f, name##h)                                                                  \
  WHR_SYCL_COMPLEX(T, f, a##name)                                                                  \
  WHR_SYCL_COMPLEX(T, f, a##name##h)
WHR_SYCL_ALL(float, f)
WHR_SYCL_ALL(double, )

} // namespace sycl::detail::complex_library
