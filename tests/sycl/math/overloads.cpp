// Which function a call picks, and with what result. Compiling this file is the test.
#include <sycl/builtins.hpp>
#include <sycl/ext/oneapi/experimental/bfloat16_math.hpp>

#include <algorithm>

#define GIVES(Type, ...) static_assert(std::is_same_v<decltype(__VA_ARGS__), Type>)

struct reference {
  operator float() const;
};
using sycl::ext::oneapi::bfloat16;
using pair = sycl::vec<double, 2>;
using long_pair = sycl::vec<std::int64_t, 2>;

GIVES(float, sycl::sqrt(1.0F));
GIVES(float, sycl::sqrt(reference{}));
GIVES(float, sycl::pow(1.0F, 2));
GIVES(double, sycl::pow(1.0F, 2.0));
GIVES(float, sycl::native::exp(1.0));
GIVES(float, sycl::min<float>(1, 2.0F));
GIVES(int, sycl::abs(-1));
GIVES(short, sycl::abs_diff(short{}, short{}));
GIVES(long long, sycl::popcount(1LL));
GIVES(bool, sycl::isnan(1.0));
GIVES(long_pair, sycl::isnan(pair{}));
GIVES(pair, sycl::sin(sycl::vec<double, 4>{}.lo()));
GIVES(std::uint16_t, sycl::upsample(std::uint8_t{}, std::uint8_t{}));
GIVES(sycl::half, sycl::pow(sycl::half{}, 2));
GIVES(float, sycl::pow(sycl::half{}, 2.0F));
GIVES(sycl::half, sycl::nan(std::uint16_t{}));
GIVES(sycl::half, sycl::half{} * 2);
GIVES(double, sycl::half{} * 2.0);
GIVES(bfloat16, 2.0F * bfloat16{});
GIVES(float, sycl::sqrt(bfloat16{}));
GIVES(bfloat16, sycl::ext::oneapi::experimental::sqrt(bfloat16{}));
GIVES(pair, sycl::step<pair>(1, pair{}));
GIVES(float, sycl::frexp<int *>(1.0F, nullptr));
GIVES(pair, sycl::modf<pair, pair *>(pair{}, nullptr));
static_assert(static_cast<float (*)(float)>(sycl::exp) != nullptr);

template <class... A> auto smaller(A... a) -> decltype(sycl::min(a...));
void smaller(...);
GIVES(void, smaller(1, 2U));
GIVES(void, smaller(1, 2, 3));
GIVES(void, smaller(pair{}, long_pair{}));

namespace beside_c {
using namespace sycl;
GIVES(double, sqrt(2.0));
GIVES(double, sqrt(2));
GIVES(float, sqrt(2.0F));
GIVES(double, pow(2.0, 3));
GIVES(int, abs(-1));
GIVES(float, abs(-1.5F));
GIVES(double, frexp(1.0, static_cast<int *>(nullptr)));
GIVES(double, nan(""));
GIVES(int, min(1, 2));
GIVES(half, sqrt(half{}));
GIVES(bfloat16, fmax(bfloat16{}, bfloat16{}));
} // namespace beside_c

namespace beside_std {
using namespace std;
using namespace sycl;
GIVES(float, sqrt(2.0F));
GIVES(double, sqrt(2));
GIVES(long double, sqrt(2.0L));
GIVES(double, pow(2.0F, 3.0));
GIVES(double, ldexp(1, 2));
GIVES(int, ilogb(1));
GIVES(bool, isnan(1.0F));
GIVES(const int &, min(1, 2));
GIVES(const float &, clamp(1.0F, 2.0F, 3.0F));
GIVES(float, rsqrt(2.0F));
using triple = marray<int, 3>;
GIVES(triple, max(triple{}, triple{}));
GIVES(::pair, min(::pair{}, ::pair{}));
GIVES(::pair, clamp(::pair{}, ::pair{}, ::pair{}));
} // namespace beside_std

// A program may bring its own copy of a function that the device gets from the header.
inline float fdimf(float x, float y) noexcept { return x > y ? x - y : 0; }
