// Ordinary C++ that LLVM's SPIR-V back end, or a driver behind it, needs help with. Each case is a
// function of two numbers that the compiler cannot see, and of memory that it may use.
#pragma once

#include <sycl/detail/config.hpp>

#include <algorithm>
#include <array>
#include <bitset>
#include <complex>
#include <cstdint>
#include <cstring>
#include <limits>
#include <new>
#include <numeric>
#include <optional>
#include <random>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>

using i64 = int64_t;
using u64 = uint64_t;

struct record {
  char tag;
  i64 wide;
  short parts[3];
  float weight;
};

inline constexpr int primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
inline constexpr record records[] = {{'a', 1, {1, 2, 3}, 0.5F}, {'b', -9, {4, 5, 6}, 2.0F}};
inline constexpr const char *words[] = {"zero", "one", "two", "three"};
inline constexpr int grid[3][40] = {{1, 2}, {3}, {}};
inline constexpr const int *middle = &primes[3];

SYCL_EXTERNAL inline int exported(int x) { return x + 1; }
[[gnu::noinline]] inline record make_record(int x) { return {'r', x, {1, 2, short(x)}, 1.5F}; }

template <class T> u64 overflows(T x, T y) {
  T sum, difference, product;
  u64 flags = __builtin_add_overflow(x, y, &sum) + 2 * __builtin_sub_overflow(x, y, &difference) +
              4 * __builtin_mul_overflow(x, y, &product);
  return flags + 8 * (u64(sum) ^ u64(difference) * 3 ^ u64(product) * 5);
}

#define CASE(name)                                                                                 \
  inline u64 name([[maybe_unused]] int a, [[maybe_unused]] int b, [[maybe_unused]] i64 *memory)

CASE(sum_of_squares) {
  i64 sum = 0;
  for (i64 i = 0; i < a; i++) sum += i * i;
  return sum;
}

CASE(booleans) {
  bool flags[4] = {a > 3, b > 3, a == b, a != 0};
  bool odd = flags[a & 3] ^ flags[b & 3], less = flags[0] < flags[1];
  return odd + 2 * less + u64(4 * float(flags[3])) + 8 * (odd == less) - (a > b) + 64 * bool(a & 2);
}

CASE(switches) {
  switch (a & 7) {
  case 0: return 11;
  case 1: return 47;
  case 2:
  case 3: b += 5; [[fallthrough]];
  case 5: return b * 9L;
  default: break;
  }
  switch (i64(b) * (i64(1) << 33)) {
  case i64(3) << 33: return 1;
  case -(i64(7) << 33): return 2;
  case 0: return 4;
  default: return 3;
  }
}

CASE(unreachable_default) {
  switch (a & 3) {
  case 0: return b;
  case 1: return b * 3L;
  case 2: return 7;
  case 3: return b ^ 5;
  default: __builtin_unreachable();
  }
}

CASE(constant_tables) {
  static constexpr std::array<short, 4> local = {9, 8, 7, 6};
  const record &chosen = records[a & 1];
  return primes[a & 7] + local[b & 3] + chosen.wide + chosen.parts[unsigned(b) % 3] + primes[5] +
         grid[unsigned(a) % 3][b & 1] + middle[a & 1] + records[1].parts[a & 1];
}

CASE(strings) {
  u64 hash = static_cast<unsigned char>("literal"[a & 3]);
  for (const char *c = words[b & 3]; *c; c++) hash = hash * 31 + *c;
  for (const char *c = a & 1 ? "odd" : "even"; *c; c++) hash = hash * 31 + *c;
  return hash;
}

CASE(string_views) {
  std::string_view word = words[a & 3];
  return word.size() + 10 * (word == "two") + 100 * word.find('e') + 1000 * (word < words[b & 3]);
}

CASE(initialized_arrays) {
  int zeros[40] = {}, some[40] = {1, 2, 3}, all[5] = {5, 4, 3, 2, 1};
  zeros[a & 31] = b;
  some[b & 31] += 7;
  all[a & 3]++;
  return zeros[b & 31] + some[a & 31] + all[b & 3];
}

CASE(memory_functions) {
  char bytes[32];
  std::memset(bytes, a, sizeof bytes);
  std::memset(bytes + 3, 7, b & 15);
  std::memcpy(memory, bytes, sizeof bytes);
  std::memcpy(memory + 4, primes, (a & 7) + 1);
  std::memmove(reinterpret_cast<char *>(memory) + (a & 3), memory, 20 + (b & 3));
  std::memmove(bytes, bytes + 2, 9);
  std::memset(memory + 6, 0xAB, 16);
  return bytes[b & 7] + (std::memcmp(memory, bytes, 8) < 0);
}

CASE(structs) {
  auto *stored = reinterpret_cast<record *>(memory);
  record local[3] = {make_record(a), records[b & 1], {}};
  std::swap(local[a & 1], local[2]);
  stored[0].wide = local[b & 1].wide;
  record copy = a > b ? local[2] : stored[0];
  return copy.wide + copy.parts[2] + copy.tag + exported(a);
}

CASE(small_struct_copies) {
  struct color {
    unsigned char r, g, b;
  };
  auto *colors = reinterpret_cast<color *>(memory);
  color first = {static_cast<unsigned char>(a), 2, static_cast<unsigned char>(b)}, blank = {};
  colors[1] = first;
  colors[2] = a & 1 ? blank : colors[1];
  color last = colors[b & 3];
  colors[4] = last;
  return last.r + last.b;
}

CASE(bit_fields) {
  struct fields {
    unsigned low : 3;
    int middle : 14;
    unsigned high : 7;
    char after;
    u64 wide : 37;
    char last;
  };
  fields local = {};
  local.low = a;
  local.middle = b;
  local.wide = u64(a) * 0x12345679;
  auto *stored = reinterpret_cast<fields *>(memory);
  stored->middle = local.middle / 3;
  stored->high = local.low + 100;
  stored->wide = local.wide;
  return local.low + stored->middle + stored->high + stored->wide;
}

CASE(packed_bit_fields) {
  struct __attribute__((packed)) fields {
    int x : 11, y : 13;
    char gap;
    i64 z : 33, w : 7;
  };
  auto *stored = reinterpret_cast<fields *>(memory);
  stored[1].x = a;
  stored[1].y = b;
  stored[1].z = -i64(a) * 1000;
  stored[1].w = b;
  fields copy = stored[1];
  return copy.x + copy.y * 3 + copy.z + copy.w;
}

CASE(unions) {
  union {
    float real;
    uint32_t bits;
    unsigned char bytes[4];
    uint16_t halves[2];
  } value = {float(a)};
  value.bytes[1] = b;
  value.halves[0] ^= 3;
  union {
    u64 whole;
    unsigned char bytes[8];
  } other = {u64(a) * 0x0101010101};
  other.bytes[3] = b;
  return value.bits + value.bytes[a & 3] + other.whole;
}

CASE(pointers) {
  i64 local[2] = {a, b}, *table[3] = {local, memory, nullptr};
  i64 *chosen = table[unsigned(a) % 3];
  if (!chosen) return 5;
  chosen[1] += 3;
  const void *either = b & 1 ? static_cast<const void *>(primes) : chosen;
  i64 *end = memory + (b & 3);
  for (i64 *p = memory; p < end; p++) *p += end - p;
  auto address = reinterpret_cast<uintptr_t>(memory) + 8;
  return local[1] + *static_cast<const char *>(either) + (chosen == memory) +
         *reinterpret_cast<i64 *>(address);
}

CASE(bit_counts) {
  unsigned x = unsigned(a) | 16;
  u64 y = u64(b) * 0x100000001 | 256;
  return __builtin_popcount(x) + 64 * __builtin_clz(x) + 4096 * __builtin_ctzll(y) +
         __builtin_popcountll(y) + __builtin_parity(x) + __builtin_ffs(b) + __builtin_clzll(y);
}

CASE(bit_orders) {
  unsigned x = a * 0x01020305U;
  u64 y = b * u64(0x0102030405060709);
  return __builtin_bswap32(x) + __builtin_bswap64(y) + __builtin_bswap16(x) +
         __builtin_bitreverse32(x) + __builtin_bitreverse64(y) + __builtin_rotateleft32(x, b) +
         __builtin_rotateright64(y, a) + __builtin_rotateleft8(x, 3);
}

CASE(checked_arithmetic) {
  return overflows<int>(int(a * 100000U), int(b * 70000U)) + overflows<unsigned>(a, b) * 3 +
         overflows<i64>(i64(u64(a) << 33), i64(u64(b) << 28)) * 5 + overflows<u64>(a, b) * 7 +
         overflows<signed char>(static_cast<signed char>(a), static_cast<signed char>(b)) * 11;
}

CASE(mixed_checked_arithmetic) {
  unsigned sum;
  int product;
  return __builtin_add_overflow(a, unsigned(b), &sum) + 2 * u64(sum) +
         __builtin_mul_overflow(a, unsigned(b), &product) + 4 * u64(product);
}

CASE(extremes) {
  return std::min(a, b) + std::max<u64>(a, b) + std::clamp(a, -2, 9) + std::abs(b) +
         std::max({a, b, 4}) + std::minmax(a, b).first + __builtin_elementwise_max(a, b) +
         std::gcd(a, b) + std::abs(i64(a)) + __builtin_elementwise_add_sat(a, 0x7FFFFFF0);
}

CASE(algorithms) {
  std::array<int, 9> values{}, others;
  std::iota(values.begin(), values.end(), a);
  std::reverse(values.begin(), values.begin() + (b & 7));
  std::rotate(values.begin(), values.begin() + 2, values.end());
  others.fill(b);
  std::copy_n(values.begin(), a & 7, others.begin());
  std::copy(others.begin(), others.begin() + 4, memory);
  return std::accumulate(others.begin(), others.end(), i64(0)) + (values == others) +
         *std::max_element(values.begin(), values.end()) +
         (std::lower_bound(primes, primes + 8, b) - primes);
}

CASE(vocabulary_types) {
  std::optional<int> maybe;
  if (a & 1) maybe = b;
  std::variant<int, float> either = a;
  if (b & 1) either = 2.5F;
  auto [x, y, z] = std::make_tuple(a, char(b), std::pair(1.5F, i64(b)));
  std::bitset<70> bits(a);
  bits <<= b & 31;
  const int *number = std::get_if<int>(&either);
  return maybe.value_or(3) + (number ? *number : 1) + x + y + z.second + bits.count();
}

CASE(floats) {
  float x = float(a) / 4, y = b & 1 ? std::numeric_limits<float>::infinity() : float(b);
  return i64(__builtin_floorf(x)) + 2 * __builtin_isnan(y * 0) + 4 * __builtin_isinf(y) +
         8 * __builtin_signbit(x) + 16 * __builtin_isfinite(y) + 32 * __builtin_isnormal(x) +
         i64(__builtin_copysignf(3, x)) + i64(__builtin_fminf(x, y)) + i64(__builtin_fabsf(-x)) +
         __builtin_fpclassify(1, 2, 3, 4, 5, y);
}

CASE(complex_numbers) {
  std::complex<float> z(float(a & 15), float(b & 15));
  std::complex<double> w(a & 7, 2);
  z = z * z + z / std::complex<float>(0, 2);
  w = w * w / std::complex<double>(2, 0);
  return i64(z.real() * 2) + 1000 * i64(z.imag() * 2) + i64(w.real() * 2 + w.imag());
}

CASE(vectors) {
  using ints = int __attribute__((vector_size(16)));
  ints x = {a, b, 3, 4}, y = x + x;
  y[a & 3] = 9;
  ints mask = x < y, mixed = __builtin_shufflevector(x, y, 0, 5, 2, 7) & mask;
  std::memcpy(memory, &mixed, sizeof mixed);
  return mixed[b & 3] + __builtin_reduce_add(y);
}

CASE(hints) {
  __builtin_assume(memory != nullptr);
  __builtin_prefetch(memory);
  volatile int kept = a;
  u64 sum = __builtin_constant_p(a + kept) + __builtin_expect(b, 0);
#pragma unroll 4
  for (int i = 0; i < (a & 15); i++)
    sum += static_cast<i64 *>(__builtin_assume_aligned(memory, 8))[i & 7] + i;
#pragma unroll
  for (int i = 0; i < 3; i++) sum = sum * 3 + kept;
  return sum;
}

CASE(jumps) {
  u64 sum = 0;
  int i = 0;
  if (a & 1) goto inside;
  for (; i < (b & 7); i++) {
    sum += 3;
  inside:
    for (int j = 0; j < 4; j++) {
      if (j == (a & 7)) break;
      if ((i + j) & 1) continue;
      sum = sum * 2 + j;
    }
  }
  return sum;
}

CASE(long_table) {
  struct table {
    unsigned char values[70000];
  };
  static constexpr table sparse = [] {
    table made = {};
    for (int i = 0; i < 70000; i += 99) made.values[i] = i / 99 % 5 + 1;
    return made;
  }();
  return sparse.values[unsigned(a) % 700 * 99] + sparse.values[69993 - (b & 1)];
}

CASE(linked_nodes) {
  struct node {
    node *next;
    short value;
  };
  node local[3], *stored = reinterpret_cast<node *>(memory);
  // Member by member, since `memory` is compared and a whole struct would bring its padding.
  stored->next = nullptr;
  stored->value = short(b);
  for (int i = 0; i < 3; i++) local[i] = {i ? &local[i - 1] : stored, short(a + i)};
  node *head = &local[unsigned(a) % 3], **link = &head;
  while (*link && (*link)->value != short(a)) link = &(*link)->next;
  if (*link) *link = (*link)->next;
  u64 sum = 0;
  for (node *n = head; n; n = n->next) sum = sum * 7 + n->value;
  return sum;
}

CASE(pointers_of_several_types) {
  record local = make_record(a);
  float reals[2][3] = {{1, 2, 3}, {4, 5, float(b)}};
  void *chosen = &local;
  for (int i = 0; i < (b & 3); i++)
    chosen = i == 0   ? static_cast<void *>(reals)
             : i == 1 ? static_cast<void *>(local.parts)
                      : memory;
  auto *bytes = static_cast<unsigned char *>(chosen);
  *bytes += 1;
  float (*row)[3] = a & 1 ? reals : reals + 1;
  return *bytes + local.tag + local.parts[0] + i64((*row)[2]) +
         (chosen < memory + 8 && chosen == memory);
}

CASE(tables_of_records_with_pointers) {
  struct entry {
    const char *name;
    const int *values;
    int count;
  };
  static constexpr entry entries[] = {{"a", primes, 2}, {"bc", primes, 3}, {nullptr, grid[0], 1}};
  entry local[] = {{"x", primes + 1, 1}, {"y", nullptr, 0}};
  entry chosen = b & 2 ? local[a & 1] : entries[unsigned(a) % 3];
  return std::accumulate(chosen.values, chosen.values + chosen.count,
                         chosen.name ? *chosen.name : 0);
}

CASE(members_and_bases) {
  struct first {
    int x = 1, y = 2;
  };
  struct second {
    char z = 3;
    int twice() const { return 2 * z; }
  };
  struct empty {};
  struct both : empty, first, second {
    empty nothing;
  } objects[2];
  int first::*member = a & 1 ? &first::x : &first::y;
  objects[b & 1].*member = a;
  second *base = a & 2 ? &objects[0] : nullptr;
  auto nested = [&, copy = objects[1]](auto scale) {
    return [&] { return copy.*member * scale; }();
  };
  return nested(i64(3)) + (base ? base->twice() + static_cast<both *>(base)->x : 0);
}

CASE(small_vectors) {
  using triple = float __attribute__((ext_vector_type(3)));
  using chars = unsigned char __attribute__((ext_vector_type(4)));
  using wide = short __attribute__((ext_vector_type(16)));
  triple points[2] = {{float(a & 15), 2, 3}, float(b & 15)};
  triple sum = points[a & 1].zxy * 2 + points[b & 1];
  chars color = __builtin_bit_cast(chars, a);
  wide many = short(b);
  many = many > 3 ? many : -many;
  std::memcpy(memory, &many, sizeof many);
  auto whole = __builtin_convertvector(sum, int __attribute__((ext_vector_type(3))));
  return whole.x + whole.z + __builtin_bit_cast(unsigned, chars(color.wzyx + color));
}

CASE(atomics) {
  int *counter = reinterpret_cast<int *>(memory), expected = a;
  __atomic_fetch_add(counter, a, __ATOMIC_RELAXED);
  bool swapped =
      __atomic_compare_exchange_n(counter, &expected, b, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  return swapped + __atomic_load_n(counter, __ATOMIC_ACQUIRE);
}

CASE(sorting_and_heaps) {
  std::pair<short, i64> pairs[6];
  for (int i = 0; i < 6; i++) pairs[i] = {short((a + 3) * (i + 1) % 7), b + i};
  std::make_heap(pairs, pairs + 6);
  std::sort_heap(pairs, pairs + 6);
  std::next_permutation(pairs, pairs + 6);
  return pairs[0].first + 10 * pairs[4].second;
}

CASE(random_numbers) {
  std::minstd_rand small(a);
  std::mt19937 large(b);
  return small() + large();
}

CASE(wide_characters) {
  const char16_t *text = a & 1 ? u"ab" : u"";
  double table[] = {0.5, -0.0, 1e300, 0};
  bool flags[] = {true, false, true};
  char name[12] = "ab";
  name[b & 7] = 'x';
  return u64(*text) + U"wxyz"[b & 3] + i64(table[b & 1] * 4) + flags[unsigned(a) % 3] +
         std::strlen(name);
}

CASE(placement) {
  struct counted {
    i64 *count;
    explicit counted(i64 *at) : count(at) { ++*count; }
    ~counted() { *count *= 3; }
  };
  alignas(32) unsigned char room[2 * sizeof(counted)];
  counted *made = new (room + (a & 1) * sizeof(counted)) counted(memory + (b & 3));
  std::launder(made)->~counted();
  const counted scoped(memory);
  return reinterpret_cast<uintptr_t>(room) % 32;
}

#undef CASE

// clang-format off
#define LANGUAGE_CASES(X) \
  X(sum_of_squares) X(booleans) X(switches) X(unreachable_default) X(constant_tables) X(strings) \
  X(string_views) X(initialized_arrays) X(memory_functions) X(structs) X(small_struct_copies) \
  X(packed_bit_fields) X(unions) X(pointers) X(bit_counts) X(bit_orders) X(checked_arithmetic) \
  X(mixed_checked_arithmetic) X(extremes) X(algorithms) X(vocabulary_types) X(floats) \
  X(complex_numbers) X(vectors) X(hints) X(jumps) X(bit_fields) X(long_table) X(linked_nodes) \
  X(pointers_of_several_types) X(tables_of_records_with_pointers) X(members_and_bases) \
  X(small_vectors) X(atomics) X(sorting_and_heaps) X(random_numbers) X(wide_characters) \
  X(placement)
// clang-format on
