// Vectors, swizzles and the built-in functions on them: one list of facts, on the host and the
// device.
#define SYCL_SIMPLE_SWIZZLES
#include "suite.hpp"

using namespace sycl;

namespace {

struct colour : float4 {
  using float4::float4;
};

/// The vectors arrive as kernel arguments, at awkward offsets, so that nothing is folded away.
struct inputs {
  char before = 1;
  float4 f{1, 2, 3, 4};
  char3 c{-1, 100, 3};
  double8 d{float4(0.5F, 1.5F, -2.5F, -0.25F).convert<double>(), 1e300, 0.1, -1e-300, 16777217.0};
  int2 i{16777217, INT32_MAX};
};

/// Gives the line of a fact that does not hold, or 0. `memory` has room for 16 elements.
int first_untrue(const inputs &in, float *memory) {
  int line = 0;
  const float4 f = in.f;
  const int4 n = f.convert<int>();
  FACT(holds(float8(f.hi(), 9, f, vec<float, 1>(7)), 3, 4, 9, 1, 2, 3, 4, 7));
  FACT(holds(float16(f.y()).odd().hi(), 2, 2, 2, 2) && f.b() == 3 && f.s3() == 4 && in.d.s7() > 1);
  FACT(holds(2 * f - f / 2.0 + -f, 0.5, 1, 1.5, 2) && holds(in.c + in.c, -2, -56, 6));
  FACT(holds((n << 2 | 1) % 5, 0, 4, 3, 2) && holds(~n >> 1, -1, -2, -2, -3) &&
       holds((n ^ 1) & n, 0, 2, 2, 4));
  FACT(holds(f < 3, -1, -1, 0, 0) && holds(2 != f, -1, 0, -1, -1) && holds(!(n - 1), -1, 0, 0, 0));
  FACT(holds((n - 1) && (n - 2), 0, 0, -1, -1) && holds(in.c >= 3 || in.c == 0, 0, -1, -1));

  float4 v = f;
  const float4 before = v++, after = --v *= 2;
  FACT(holds(before, 1, 2, 3, 4) && holds(after, 2, 4, 6, 8) &&
       holds(v -= {1, 1, 2, 2}, 1, 3, 4, 6));
  v.wzyx() = v;
  FACT(holds(v, 6, 4, 3, 1));
  v.xy() = v.yx();
  v.even() += f.lo();
  v.hi().y() = 9;
  ++v.swizzle<elem::g>();
  FACT(holds(v, 5, 7, 5, 9) && holds(v.xxy() * f.bgr(), 15, 10, 7) && v.odd()[n.x()] == 9);
  v.odd() = 0;
  FACT(holds(v, 5, 0, 5, 0) && holds(v = 8, 8, 8, 8, 8));
  FACT(holds(v = {1}, 1, 1, 1, 1) && holds(v = {}, 0, 0, 0, 0));
  colour tint(f.lo(), f.lo());
  FACT(holds(tint *= tint + 1, 2, 6, 2, 6) && holds(sycl::fmin(tint, 3), 2, 3, 2, 3));
  const vec<int, 1> one = n.y();
  FACT(long{one} == 2 && one * 3 + one == 8 && holds(n * one, 2, 4, 6, 8));
  FACT(holds(~vec<std::byte, 2>(std::byte(n.x())), 254, 254) &&
       holds(vec<bool, 2>(n.x() == 1, false) == true, -1, 0) &&
       holds(~vec<bool, 2>(n.x() == 1, false), 1, 1));

  const auto global =
      address_space_cast<access::address_space::global_space, access::decorated::yes>(memory);
  f.store(0, memory);
  f.xyz().store(2, global);
  v.load(1, global);
  v.lo().load(1, memory);
  FACT(holds(v, 3, 4, 1, 2) && memory[8] == 3 && memory[9] == 0);
  FACT(f.as<uint4>().x() == 0x3f800000 && f.lo().as<vec<uint64_t, 1>>()[0] >> 32 == 0x40000000);

  using mode = rounding_mode;
  const double4 small = in.d.lo(), large = in.d.hi();
  FACT(holds(small.convert<int>(), 0, 2, -2, 0) &&
       holds(small.convert<int, mode::rtz>(), 0, 1, -2, 0) &&
       holds(small.convert<int, mode::rte>(), 0, 2, -2, 0));
  FACT(holds(small.convert<int, mode::rtp>(), 1, 2, -2, 0) &&
       holds(small.convert<long, mode::rtn>(), 0, 1, -3, -1));
  FACT(holds(large.convert<float, mode::rtz>(), 0x1.fffffep127, 0x1.999998p-4, 0, 16777216));
  FACT(holds(large.convert<float, mode::rtp>(), INFINITY, 0x1.99999ap-4, 0, 16777218));
  FACT(
      holds(large.convert<float, mode::rtn>(), 0x1.fffffep127, 0x1.999998p-4, -0x1p-149, 16777216));
  FACT(holds(in.i.convert<float, mode::rtz>(), 16777216, 2147483520) &&
       holds((-in.i).convert<float, mode::rtn>(), -16777218, -0x1p31));

  FACT(holds(sycl::fma(f, f.wzyx(), f), 5, 8, 9, 8) && holds(sycl::clamp(f, 2, 3), 2, 2, 3, 3) &&
       holds(sycl::max(n, 3), 3, 3, 3, 4));
  FACT(holds(sycl::ldexp(f, n), 2, 8, 24, 64) && holds(sycl::ldexp(f, 1), 2, 4, 6, 8) &&
       holds(sycl::ilogb(f), 0, 1, 1, 2));
  FACT(holds(step(3, f), 0, 0, 1, 1) && holds(mix(f, 3 * f, 0.5F), 2, 4, 6, 8) &&
       holds(sycl::abs(in.c), 1, 100, 3));
  int4 exponents;
  FACT(holds(sycl::frexp(f, &exponents), 0.5, 0.5, 0.75, 0.5) && holds(exponents, 1, 2, 2, 3));
  FACT(holds(fract(f / 2, &v), 0.5, 0, 0.5, 0) && holds(v, 0, 1, 1, 2));
  FACT(sycl::modf(f.z() / 2, global + 15) == 0.5F && memory[15] == 1);
  FACT(dot(f, f.wzyx()) == 20 && holds(cross(f, f.wzyx()), -5, 10, -5, 0));
  FACT(holds(sycl::isnan(sycl::nan(n.as<uint4>())), -1, -1, -1, -1) &&
       holds(sycl::signbit(small), 0, 0, -1, -1));
  FACT(holds(sycl::select(f, -f, (n - 3).as<uint4>()), -1, -2, 3, 4));
  FACT(any(f > 3) == 1 && any(n) == 0 && all(f > 1) == 0 && all(-n) == 1 && all(in.c.x()) &&
       !any(in.c.y()));
  FACT(holds(upsample(in.c, uchar3(255)), -1, 25855, 1023) && upsample(n.x(), ~0U) == 0x1ffffffff);

  mfloat3 m(f.x(), mfloat2(f.y(), f.z()));
  const marray<int, 5> k(marray{n.x(), n.y()}, 3, -4, n.w() + 1);
  FACT(holds(2 * m - m / 2.0 + -m, 0.5, 1, 1.5));
  const mfloat3 old = m++;
  --m *= old;
  FACT(holds(old, 1, 2, 3) && holds(m, 1, 4, 9));
  FACT(holds((k & 6) << 1 | 1, 1, 5, 5, 9, 9) && holds(~k % 3, -2, 0, -1, 0, 0));
  FACT(holds(m > 1 && m != 9, false, true, false) && holds(!(k - 2), 0, 1, 0, 0, 0));
  FACT(any(m > 8) && !all(m > 1) && any(k) && !all(k) && holds(select(m, -m, m > 3), 1, -4, -9));
  FACT(holds(sycl::sqrt(m), 1, 2, 3) && holds(sycl::clamp(k, 0, 2), 1, 2, 2, 0, 2));
  FACT(holds(cross(m, mfloat3(1, 0, 0)), 0, 9, -4) && distance(m, m + mfloat3(2, 3, 6)) == 7);
  const marray<float4, 2> rows(f, -f);
  FACT(holds((rows * f)[1], -1, -4, -9, -16) && holds((f + rows)[0], 2, 4, 6, 8));
  mint3 powers;
  FACT(holds(sycl::frexp(m, &powers), 0.5, 0.5, 0.5625) && holds(powers, 1, 3, 4));
  FACT(holds(m = 5, 5, 5, 5) && std::accumulate(k.begin(), k.end(), 0) == 7);
  return line;
}

template <class T, int N, size_t Size, size_t Alignment>
constexpr bool laid_out = sizeof(vec<T, N>) == Size && vec<T, N>::byte_size() == Size &&
                          alignof(vec<T, N>) == Alignment && std::is_trivial_v<vec<T, N>> &&
                          std::is_standard_layout_v<vec<T, N>>;
static_assert(laid_out<bool, 1, 1, 1> && laid_out<char, 3, 4, 4> && laid_out<short, 2, 4, 4>);
static_assert(laid_out<float, 3, 16, 16> && laid_out<int, 8, 32, 32> &&
              laid_out<double, 16, 128, 64>);

static_assert(std::is_same_v<decltype(vec{1.0, 2.0, 3.0}), double3>);
static_assert(std::is_same_v<decltype(vec{float4{}.lo()}), float2>);
static_assert(std::is_same_v<decltype(double2{} < 1), long2> &&
              std::is_same_v<decltype(!uchar2{}), char2>);
static_assert(std::is_same_v<sycl::cl_uint4, uint4> && std::is_same_v<opencl::cl_long, int64_t>);
static_assert((int2(1, 2) * 3).y() == 6 && sycl::bit_cast<int>(1.0F) == 0x3f800000);

static_assert(sizeof(mfloat3) == 12 && alignof(mdouble16) == 8 && sizeof(marray<float4, 2>) == 32);
static_assert(std::is_same_v<decltype(mhalf2{} < 1), mbool2> && long{marray<int, 1>(7)} == 7);
static_assert(!std::is_invocable_v<std::plus<>, mfloat2, float2> &&
              !std::is_invocable_v<std::bit_and<>, mhalf2, mhalf2> &&
              !std::is_constructible_v<mfloat4, float2, float2>);

static_assert(!std::is_constructible_v<float4, float2, float> &&
              !std::is_constructible_v<float4, int2, int2>);
static_assert(!std::is_convertible_v<float, float2> && !std::is_convertible_v<float2, float>);
static_assert(!std::is_invocable_v<std::modulus<>, float2, float2> &&
              !std::is_invocable_v<std::plus<>, float2, int2>);
static_assert(!std::is_assignable_v<decltype(float4{}.xx()), float2>);
static_assert(!std::is_assignable_v<decltype(std::declval<const float4 &>().xy()), float2>);

} // namespace

void vectors_work_on_the_host(void **) {
  float memory[16] = {};
  assert_int_equal(first_untrue({}, memory), 0);
}

void vectors_work_on_the_device(void **) {
  queue queue;
  const mirrored_array<float> memory(queue, 16);
  const mirrored_array<int> line(queue, 1);
  line[0] = -1;
  queue
      .single_task(
          [out = line.get(), in = inputs{}, data = memory.get()] { *out = first_untrue(in, data); })
      .wait();
  assert_int_equal(line[0], 0);
}

void vectors_load_and_store_through_accessors(void **) {
  std::array<int, 4> data{1, 2, 0, 0};
  {
    buffer<int> whole(data.data(), data.size());
    queue().submit([&](handler &cgh) {
      const accessor both(whole, cgh);
      cgh.single_task([=] {
        int2 pair;
        pair.load(0, both);
        pair.yx().store(1, both);
      });
    });
  }
  assert_true(data == (std::array{1, 2, 2, 1}));
}
