// The cost of one warm operation, in plain SYCL that any compiler builds. Prints NAME VALUE UNIT.
#include "measured.h"
#include "operations.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <future>
#include <numeric>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>

/// The operations of one thread, which take turns.
struct ring {
  std::vector<operation> all;
  const operation *next;

  [[gnu::always_inline]] void turn(int count) {
    const operation *at = next, *first = all.data(), *past = first + all.size();
    for (int i = 0; i < count; i++) {
      (*at)(i);
      if (++at == past) at = first;
    }
    next = at;
  }
};

extern "C" [[gnu::noinline]] void bench_measured(ring &operations) { operations.turn(BENCH_BATCH); }

namespace {

enum trait { ordered = 1, adds = 2, uses_buffers = 4 };

const struct mode {
  const char *name;
  operation (*make)(site, int kernel);
  int traits, kernels;
  const char *help;
} modes[] = {
    {"inorder", of_kernel<in_order>, ordered | adds, kernel_count, "queue::parallel_for"},
    {"handler", of_kernel<through_handler>, ordered | adds, kernel_count, "queue::submit"},
    {"ooo", of_kernel<chained>, adds, kernel_count, "out of order, after the one before"},
    {"buffer", of_kernel<buffer_writer>, adds | uses_buffers, kernel_count, "one accessor"},
    {"roundtrip", of_kernel<round_trip>, ordered | adds, kernel_count, "inorder, and event::wait"},
    {"alloc", allocate, ordered, kernel_count, "malloc_device and free of 4 KiB"},
    {"fan", fan_out, 0, 1, "out of order, all after one event"},
    {"reader", buffer_reader, uses_buffers, 1, "one read-only accessor"},
    {"units", of_unit, ordered | adds, unit_kernel_count(), "inorder, from copies of unit.cpp"},
    {"control", control, ordered, 1, "arithmetic alone: how well this machine's threads scale"},
};

struct settings {
  const mode *chosen = nullptr;
  int batches = 200, threads = 1, kernels = 1, contexts = 1, queues = 1, allocations = 1;
  int buffers = 1, unfinished = 0, gate = 0, list = 0;
};

const struct option {
  const char *name;
  int settings::*value;
  int least;
  const char *help;
} options[] = {
    {"batches", &settings::batches, 0, "of 100 operations and a wait; 0 exits at once"},
    {"threads", &settings::threads, 1, "each with its own queues and memory, in shared contexts"},
    {"kernels", &settings::kernels, 1, "that take turns"},
    {"contexts", &settings::contexts, 1, "that take turns"},
    {"queues", &settings::queues, 1, "in each context, that take turns"},
    {"allocations", &settings::allocations, 1,
     "live for each queue, that take turns as the pointer"},
    {"buffers", &settings::buffers, 1, "for each queue, that take turns"},
    {"unfinished", &settings::unfinished, 0, "commands before each batch, with no wait"},
    {"gate", &settings::gate, 0, "1 puts all behind a host task that lasts until the wait"},
    {"list", &settings::list, 0, "1 calls get_kernel_ids first"},
};

[[noreturn]] void usage(std::FILE *out) {
  (void)std::fputs("usage: wherry-bench-submit CASE..., where each is MODE [OPTION=NUMBER]...\n\n",
                   out);
  for (const mode &each : modes) (void)std::fprintf(out, "  %-12s %s\n", each.name, each.help);
  (void)std::fputc('\n', out);
  for (const option &each : options)
    (void)std::fprintf(out, "  %-12s %s (%d)\n", each.name, each.help, settings{}.*each.value);
  std::exit(out == stdout ? 0 : 2);
}

template <class T, std::size_t N> const T *named(const T (&table)[N], std::string_view name) {
  for (const T &each : table)
    if (each.name == name) return &each;
  usage(name == "--help" ? stdout : stderr);
}

/// Takes one case from the words at `next`.
settings parse(char **&next) {
  settings given;
  given.chosen = named(modes, *next++);
  for (; *next && std::strchr(*next, '='); next++) {
    const std::string_view word = *next, name = word.substr(0, word.find('='));
    const option *which = named(options, name);
    const char *digits = *next + name.size() + 1;
    char *end = nullptr;
    const long value = std::strtol(digits, &end, 10);
    if (end == digits || *end || value < which->least || value > 10'000'000)
      throw std::runtime_error(std::string(word) + ": give a number from " +
                               std::to_string(which->least) + " to 10000000");
    given.*which->value = static_cast<int>(value);
  }
  if (given.kernels > given.chosen->kernels)
    throw std::runtime_error("this mode has " + std::to_string(given.chosen->kernels) + " kernels");
  if (given.gate && given.chosen->make == of_kernel<round_trip>)
    throw std::runtime_error("a wait behind the gate would never end");
  return given;
}

class alignas(128) worker {
public:
  double start = 0, end = 0, cpu = 0;
  std::vector<double> submit; ///< nanoseconds an operation, of each batch

  worker(const settings &asked, const std::vector<sycl::context> &contexts) : given(asked) {
    for (int i = 0; i < given.queues; i++)
      for (const sycl::context &context : contexts) add_lane(context);
    const int period = std::lcm(given.kernels, std::lcm(given.allocations, given.buffers));
    for (int i = 0; i < period; i++)
      for (lane &on : lanes)
        operations.all.push_back(given.chosen->make(
            {&on, on.blocks[i % given.allocations], &on.buffers[i % given.buffers]},
            i % given.kernels));
    operations.next = operations.all.data();
    for (lane &on : lanes) launches.all.push_back(fan_out({&on, on.blocks[0], nullptr}, 0));
    launches.next = launches.all.data();
    submit.reserve(given.batches);
  }

  void warm_up() {
    for (int i = 0; i < BENCH_WARM_UP || done < 2 * operations.all.size(); i++) batch();
    submit.clear();
  }

  void measure() {
    cpu = -bench_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    start = bench_nanoseconds(CLOCK_MONOTONIC);
    for (int i = 0; i < given.batches; i++) batch();
    end = bench_nanoseconds(CLOCK_MONOTONIC);
    cpu += bench_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
  }

  /// Frees the memory, and tells whether each kernel that should have added 1 did.
  bool finish() {
    std::size_t total = 0;
    for (lane &on : lanes) {
      for (int *block : on.blocks) {
        int sum = 0;
        on.queue.memcpy(&sum, block, sizeof sum).wait();
        total += sum;
        sycl::free(block, on.queue);
      }
      for (sycl::buffer<int> &buffer : on.buffers) total += sycl::host_accessor{buffer}[0];
    }
    const sycl::platform platform = lanes[0].queue.get_device().get_platform();
    const bool runs = platform.get_info<sycl::info::platform::name>() != "Null";
    return total == (runs && has(adds) ? done : 0);
  }

private:
  const settings given;
  std::vector<lane> lanes;
  ring operations{}, launches{};
  std::size_t done = 0;

  bool has(trait which) const { return given.chosen->traits & which; }

  void add_lane(const sycl::context &context) {
    const sycl::device device = context.get_devices()[0];
    lane on{has(ordered) ? sycl::queue{context, device, sycl::property::queue::in_order{}}
                         : sycl::queue{context, device},
            {},
            {},
            {}};
    for (int i = 0; i < given.allocations; i++) {
      on.blocks.push_back(sycl::malloc_device<int>(block_size / sizeof(int), on.queue));
      if (!on.blocks.back()) throw std::runtime_error("out of device memory");
      on.queue.memset(on.blocks.back(), 0, sizeof(int));
    }
    on.queue.wait_and_throw();
    for (int i = 0; i < given.buffers; i++)
      sycl::host_accessor{on.buffers.emplace_back(sycl::range<1>{1})}[0] = 0;
    lanes.push_back(std::move(on));
  }

  void close_gate(const std::shared_future<void> &opened) {
    for (lane &on : lanes)
      on.last = on.queue.submit([&](sycl::handler &cgh) {
        if (has(uses_buffers))
          for (sycl::buffer<int> &buffer : on.buffers)
            (void)sycl::accessor{buffer, cgh, sycl::read_write_host_task};
        cgh.host_task([opened] { opened.wait(); });
      });
  }

  void batch() {
    auto submit_all = [&] {
      (given.chosen->make == allocate ? launches : operations).turn(given.unfinished);
      const double before = bench_nanoseconds(CLOCK_MONOTONIC);
      bench_measured(operations);
      submit.push_back((bench_nanoseconds(CLOCK_MONOTONIC) - before) / BENCH_BATCH);
    };
    if (given.gate) {
      std::promise<void> gate; // whose end opens it
      close_gate(gate.get_future().share());
      submit_all();
    } else {
      submit_all();
    }
    for (lane &on : lanes) on.queue.wait();
    done += given.unfinished + BENCH_BATCH;
  }
};

void meet(std::atomic<int> &missing) {
  for (missing--; missing > 0;) std::this_thread::yield();
}

[[noreturn]] void fail(const char *why) {
  (void)std::fprintf(stderr, "wherry-bench-submit: %s\n", why);
  std::_Exit(1);
}

void report(const settings &given, const std::vector<std::unique_ptr<worker>> &workers) {
  std::vector<double> submit;
  double start = workers[0]->start, end = 0, cpu = 0;
  for (const auto &each : workers) {
    submit.insert(submit.end(), each->submit.begin(), each->submit.end());
    start = std::min(start, each->start);
    end = std::max(end, each->end);
    cpu += each->cpu;
  }
  std::sort(submit.begin(), submit.end());
  const double count = 1.0 * given.threads * given.batches * (given.unfinished + BENCH_BATCH);
  std::printf("submit %.1f ns\ncpu %.1f ns\nrate %.0f /s\n", submit[submit.size() / 2], cpu / count,
              count / (end - start) * 1e9);
}

void run(const settings &given) {
  if (!given.batches) return;
  if (given.list) std::printf("listed %zu kernels\n", sycl::get_kernel_ids().size());
  std::vector<sycl::context> contexts;
  contexts.reserve(given.contexts);
  for (int i = 0; i < given.contexts; i++) contexts.emplace_back(sycl::device{});

  std::vector<std::unique_ptr<worker>> workers(given.threads);
  std::atomic<int> warming{given.threads}, measuring{given.threads};
  auto work = [&](int index) {
    try {
      worker &own = *(workers[index] = std::make_unique<worker>(given, contexts));
      own.warm_up();
      meet(warming);
      CALLGRIND_START_INSTRUMENTATION;
      VALGRIND_PRINTF("bench: start\n");
      own.measure();
      VALGRIND_PRINTF("bench: end\n");
      meet(measuring);
      if (index == 0) {
        CALLGRIND_DUMP_STATS;
      }
      CALLGRIND_STOP_INSTRUMENTATION;
      if (!own.finish()) fail("the result is wrong");
    } catch (const std::exception &error) {
      fail(error.what());
    }
  };
  std::vector<std::thread> others;
  for (int i = 1; i < given.threads; i++) others.emplace_back(work, i);
  work(0);
  for (std::thread &each : others) each.join();
  report(given, workers);
#ifdef SYCL_IMPLEMENTATION_WHERRY
  std::printf("built %llu programs\n", static_cast<unsigned long long>(
                                           sycl::ext::wherry::get_cache_stats(contexts[0]).builds));
#endif
}

} // namespace

int main(int argc, char **argv) try {
  if (argc < 2) usage(stderr);
  std::vector<settings> cases;
  for (char **next = argv + 1; *next;) cases.push_back(parse(next));
  for (const settings &each : cases) run(each);
} catch (const std::exception &error) {
  fail(error.what());
}
