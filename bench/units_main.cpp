// The program that bench/registration links unit.cpp into.
#include <sycl/sycl.hpp>

#include <chrono>
#include <cstdio>
#include <spawn.h>
#include <string_view>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

using launcher = void (*)(int which, sycl::queue &queue, int *sum, int amount);
extern const launcher first_unit[] __asm__("__start_bench_units");
extern const launcher past_units[] __asm__("__stop_bench_units");

constexpr int rounds = 20, launches = 100;

extern "C" [[gnu::noinline]] void bench_measured(sycl::queue &queue, int *sum) {
  for (int i = 0; i < launches; i++) past_units[-1](1, queue, sum, i);
}

// With `all_read`, listing the kernels has first made an image of every unit.
static int launch(bool all_read) {
  sycl::queue queue{sycl::property::queue::in_order()};
  std::size_t kernels = all_read ? sycl::get_kernel_ids().size() : 0;
  int *sum = sycl::malloc_shared<int>(1, queue);
  *sum = 0;
  past_units[-1](1, queue, sum, 0);
  queue.wait();
  CALLGRIND_START_INSTRUMENTATION;
  for (int round = 0; round < rounds; round++) {
    bench_measured(queue, sum);
    queue.wait();
  }
  CALLGRIND_STOP_INSTRUMENTATION;
  auto stats = sycl::ext::wherry::get_cache_stats(queue.get_context());
  std::printf("%td images, %zu kernels listed, %llu built\n", past_units - first_unit, kernels,
              static_cast<unsigned long long>(stats.builds));
  return *sum != rounds * launches * (launches - 1) / 2;
}

struct cost {
  double elapsed, cpu; ///< milliseconds
};

static cost cost_of(char *program) {
  char *arguments[] = {program, nullptr};
  auto start = std::chrono::steady_clock::now();
  pid_t child;
  int status;
  rusage used;
  if (posix_spawn(&child, program, nullptr, nullptr, arguments, environ) != 0 ||
      wait4(child, &status, 0, &used) != child || status != 0)
    throw std::runtime_error(std::string(program) + " did not run");
  std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  timeval cpu;
  timeradd(&used.ru_utime, &used.ru_stime, &cpu);
  return {elapsed.count(), static_cast<double>(cpu.tv_sec * 1000000 + cpu.tv_usec) / 1000};
}

// The two take turns, so that a noisy machine is as noisy for each.
static int compare(char *small, char *large) {
  std::vector<double> elapsed[2], cpu[2];
  for (int turn = 0; turn < 2 * 301; turn++) {
    cost taken = cost_of(turn % 2 ? large : small);
    elapsed[turn % 2].push_back(taken.elapsed);
    cpu[turn % 2].push_back(taken.cpu);
  }
  auto median = [](std::vector<double> &all) {
    std::sort(all.begin(), all.end());
    return all[all.size() / 2];
  };
  std::printf("ms from start to exit, median of 301: elapsed %.2f and %.2f, CPU %.2f and %.2f\n",
              median(elapsed[0]), median(elapsed[1]), median(cpu[0]), median(cpu[1]));
  return 0;
}

int main(int argc, char **argv) try {
  if (argc == 1) return 0;
  std::string_view mode = argv[1];
  if (argc == 4 && mode == "compare") return compare(argv[2], argv[3]);
  if (argc == 2 && (mode == "unread" || mode == "read")) return launch(mode == "read");
  throw std::runtime_error("usage: [unread | read | compare PROGRAM PROGRAM]");
} catch (const std::exception &error) {
  (void)std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
