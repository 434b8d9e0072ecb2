// Random SYCL commands give what running them in order gives, on threads that share their queues
// and a buffer. With WHERRY_TEST_NO_KERNELS, for the mock, a kernel is expected to change nothing.
#include <sycl/sycl.hpp>

#include <cstring>
#include <optional>
#include <thread>

#include "mock/dice.h"
#include "model/seeds.h"
#include "sycl/test.hpp"

using namespace sycl;

namespace {

using word = uint32_t;
constexpr size_t half = 128, words = 2 * half; // any device can start a sub-buffer at a half
const bool kernels_run = !getenv("WHERRY_TEST_NO_KERNELS");

struct world {
  context apart{device::get_devices().back()};
  queue queues[3] = {queue{property::queue::in_order()}, queue{},
                     queue{apart, apart.get_devices()[0]}};
  buffer<word> shared{range<1>(4 * words)};
};

/// Some words of a buffer, as its parent or a sub-buffer has them.
struct piece {
  buffer<word> in;
  size_t first;
  word *expected;
};

void mix(word *out, const word *in, size_t count, word salt) {
  for (size_t i = 0; i < count; i++) out[i] = out[i] * 31 + in[i] + salt;
}

class player {
public:
  player(world &shared, size_t index, uint64_t seed)
      : world_(shared), base_(index * words), seed_(seed), dice_(seed * 4 + index),
        lanes_(1 + below(3)), memory_(malloc_device<word>(2 * words, shared.queues[0])) {
    renew_buffer();
    host_accessor slice(world_.shared, range<1>(words), id<1>(base_), write_only, no_init);
    for (size_t i = 0; i < words; i++) slice[i] = expected_[0][i] = salt();
    last_ = world_.queues[0].fill(memory_, word{0}, 2 * words);
  }

  void play(size_t moves) {
    while (moves--) make_move();
    for (size_t which = 0; which < 2; which++) map(choose(which, words), words, 0);
    renew_buffer();
    check_memory();
    free(memory_, world_.queues[0]);
  }

private:
  size_t below(size_t limit) { return dice_below(&dice_, limit); }
  word salt() { return static_cast<word>(dice_roll(&dice_)); }

  void compare(const word *actual, const word *expected, size_t count, const char *what) const {
    if (std::memcmp(actual, expected, count * sizeof(word)) == 0) return;
    (void)fprintf(stderr, "seed %" PRIu64 ": %s is not what it would be in order\n", seed_, what);
    _Exit(EXIT_FAILURE);
  }

  piece choose(size_t which, size_t count) {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it is made before the first move
    buffer<word> &parent = which ? *own_ : world_.shared;
    size_t base = which ? 0 : base_, first = below(words - count + 1);
    word *expected = expected_[which] + first;
    if (below(2)) return {parent, base + first, expected};
    size_t skip = first >= half ? half : 0;
    return {{parent, id<1>(base + skip), range<1>(words - skip)}, first - skip, expected};
  }

  void renew_buffer() {
    if (own_) {
      own_.reset();
      compare(data_, expected_[1], words, "a write-back");
    }
    for (size_t i = 0; i < words; i++) data_[i] = expected_[1][i] = salt();
    own_.emplace(data_, range<1>(words));
  }

  // It writes at its end, so a command that has not waited for it gets the old words.
  void map(piece at, size_t count, size_t submits) {
    host_accessor held(at.in, range<1>(count), id<1>(at.first));
    word before[words], added = salt();
    std::memcpy(before, at.expected, count * sizeof(word));
    compare(&held[0], before, count, "a host accessor");
    for (size_t i = 0; i < count; i++) at.expected[i] += added;
    while (submits--) submit();
    compare(&held[0], before, count, "a host accessor at its end");
    for (size_t i = 0; i < count; i++) held[i] += added;
  }

  void submit() {
    size_t count = below(3) ? 1 + below(half) : words, which = below(2), kind = below(10);
    piece out = choose(which, count), in = choose(1 - which, count);
    word added = salt();
    event done = world_.queues[below(lanes_)].submit([&](handler &cgh) {
      range<1> size(count);
      id<1> to(out.first), from(in.first);
      if (kind < 6) {
        accessor written(out.in, cgh, size, to);
        accessor read(in.in, cgh, size, from, read_only);
        // One size of group, as some drivers compile for each.
        cgh.parallel_for(nd_range<1>(size, 1), [=](nd_item<1> item) {
          size_t i = item.get_global_id(0);
          written[i] = written[i] * 31 + read[i] + added;
        });
        if (kernels_run) mix(out.expected, in.expected, count, added);
      } else if (kind == 6) {
        cgh.copy(accessor(in.in, cgh, size, from, read_only),
                 accessor(out.in, cgh, size, to, write_only, no_init));
        std::memcpy(out.expected, in.expected, count * sizeof(word));
      } else if (kind == 7) {
        cgh.fill(accessor(out.in, cgh, size, to, write_only, no_init), added);
        for (size_t i = 0; i < count; i++) out.expected[i] = added;
      } else if (kind == 8) {
        accessor written(out.in, cgh, size, to, read_write_host_task);
        accessor read(in.in, cgh, size, from, read_only_host_task);
        cgh.host_task([=] { mix(&written[0], &read[0], count, added); });
        mix(out.expected, in.expected, count, added);
      } else {
        cgh.update_host(accessor(in.in, cgh, size, from, read_only));
      }
    });
    if (!below(4)) kept_ = done;
  }

  // On either queue of the default context, after the last such command.
  void use_memory() {
    size_t lane = below(2), which = below(2);
    word *out = memory_ + which * words, *in = memory_ + (1 - which) * words, added = salt();
    queue &q = world_.queues[lane];
    auto kernel = [=](nd_item<1> item) {
      size_t i = item.get_global_id(0);
      out[i] = out[i] * 31 + in[i] + added;
    };
    bool needs_event = lane || last_lane_;
    size_t repeats = needs_event ? 1 : 1 + below(4);
    for (size_t left = repeats; left--;) {
      std::vector<event> after(needs_event, last_);
      event done = q.parallel_for(nd_range<1>(words, 1), after, kernel);
      if (!left) last_ = done;
      if (kernels_run) mix(in_memory_[which], in_memory_[1 - which], words, added);
    }
    last_lane_ = lane;
  }

  void check_memory() {
    word actual[2 * words];
    world_.queues[1].copy(memory_, actual, 2 * words, last_).wait_and_throw();
    for (size_t which = 0; which < 2; which++)
      compare(actual + which * words, in_memory_[which], words, "device memory");
  }

  void make_move() {
    size_t move = below(32), count = 1 + below(words);
    if (move < 18) return submit();
    if (move < 24) return use_memory();
    if (move < 27) return map(choose(move % 2, count), count, below(5));
    if (move == 27) return check_memory();
    if (move == 28) return renew_buffer();
    if (move == 29) return kept_.wait_and_throw();
    if (move == 30) return (void)kept_.get_info<info::event::command_execution_status>();
    queue(world_.queues[below(lanes_)]).wait_and_throw();
  }

  world &world_;
  size_t base_;
  uint64_t seed_, dice_;
  size_t lanes_, last_lane_ = 0;
  word *memory_;
  word data_[words] = {}, expected_[2][words] = {}, in_memory_[2][words] = {};
  std::optional<buffer<word>> own_;
  event kept_, last_;
};

world *the_world;

void play_alone(uint64_t seed) { player(*the_world, 0, seed).play(200); }

void play_together(uint64_t seed) {
  std::thread threads[4];
  for (size_t i = 0; i < 4; i++)
    threads[i] = std::thread([=] { player(*the_world, i, seed).play(80); });
  for (std::thread &each : threads) each.join();
}

} // namespace

// First, so that the threads also race to read the program's kernels and to build them.
static void random_commands_of_four_threads_act_as_if_run_in_order(void **) {
  for_each_seed(kernels_run ? 3 : 12, play_together);
}

static void so_do_those_of_one(void **) { for_each_seed(kernels_run ? 6 : 12, play_alone); }

int main() {
  world shared;
  the_world = &shared;
  const CMUnitTest tests[] = {
      cmocka_unit_test(random_commands_of_four_threads_act_as_if_run_in_order),
      cmocka_unit_test(so_do_those_of_one),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
