// Conway's Life on a torus that is cut into bands of rows, one for each MPI rank. Each step, a rank
// swaps its edge rows with its two neighbours while its device works on the rows between them.
#include <mpi.h>
#include <sycl/sycl.hpp>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <utility>
#include <vector>

namespace {

using cell = std::uint8_t;
constexpr size_t width = 256, height = 250;

// The ranks on one machine take the best platform's devices in turn.
sycl::device device_of_local_rank() {
  MPI_Comm machine = MPI_COMM_NULL;
  int local_rank = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  const sycl::device best;
  auto devices = best.get_platform().get_devices(best.get_info<sycl::info::device::device_type>());
  return devices[local_rank % devices.size()];
}

std::uint64_t scramble(std::uint64_t position) {
  position = (position + 1) * 0x9E3779B97F4A7C15;
  return (position ^ position >> 29) * 0xBF58476D1CE4E5B9 >> 32;
}

// Rows 1 to `rows` are the rank's own. Rows 0 and `rows + 1` are its halo: its neighbours' edges.
class band {
public:
  band(const sycl::device &device, int rank, int ranks)
      : queue(device, sycl::property::queue::in_order()), above((rank + ranks - 1) % ranks),
        below((rank + 1) % ranks), first(height * rank / ranks),
        rows(height * (rank + 1) / ranks - first), now(allocate()), next(allocate()) {
    std::vector<cell> cells(rows * width);
    for (size_t i = 0; i < cells.size(); i++) cells[i] = scramble(first * width + i) % 3 == 0;
    queue.copy(cells.data(), row(1), cells.size()).wait();
  }
  band(const band &) = delete;
  band &operator=(const band &) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): free throws only for memory of another context
  ~band() {
    sycl::free(now, queue);
    sycl::free(next, queue);
  }

  void step() {
    // Through the host, so that MPI need not know device memory.
    std::vector<cell> top(width), bottom(width), over(width), under(width);
    queue.copy(row(1), top.data(), width);
    queue.copy(row(rows), bottom.data(), width).wait();
    if (rows > 2) advance(2, rows - 2);
    pass(top, above, under, below);
    pass(bottom, below, over, above);
    queue.copy(over.data(), row(0), width);
    queue.copy(under.data(), row(rows + 1), width);
    advance(1, 1);
    advance(rows, 1);
    queue.wait_and_throw();
    std::swap(now, next);
  }

  // Adds the living cells to `sums[0]`, and a digest of their places on the torus to `sums[1]`.
  void summarize(std::uint64_t sums[2]) {
    std::vector<cell> cells(rows * width);
    queue.copy(row(1), cells.data(), cells.size()).wait();
    for (size_t i = 0; i < cells.size(); i++) {
      sums[0] += cells[i];
      sums[1] += cells[i] * scramble(first * width + i);
    }
  }

private:
  cell *allocate() {
    cell *cells = sycl::malloc_device<cell>((rows + 2) * width, queue);
    if (!cells) throw std::runtime_error("the device is out of memory");
    return cells;
  }

  cell *row(size_t index) const { return now + index * width; }

  static void pass(const std::vector<cell> &out, int to, std::vector<cell> &in, int from) {
    MPI_Sendrecv(out.data(), width, MPI_UINT8_T, to, 0, in.data(), width, MPI_UINT8_T, from, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }

  void advance(size_t from, size_t count) {
    const cell *in = now;
    cell *out = next;
    queue.parallel_for(sycl::nd_range<2>{{count, width}, {1, 64}}, [=](sycl::nd_item<2> item) {
      const size_t y = from + item.get_global_id(0), x = item.get_global_id(1);
      int living = 0; // of the nine
      for (size_t near = y - 1; near <= y + 1; near++)
        for (size_t shift = width - 1; shift <= width + 1; shift++)
          living += in[near * width + (x + shift) % width];
      out[y * width + x] = living == 3 || (living == 4 && in[y * width + x]);
    });
  }

  sycl::queue queue;
  int above, below;
  size_t first, rows;
  cell *now, *next;
};

void run(int argc, char **argv) {
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  char *end = nullptr;
  const long steps = argc > 1 ? std::strtol(argv[1], &end, 10) : 100;
  if (argc > 2 || steps < 0 || (end && (*end || end == argv[1])))
    throw std::runtime_error("usage: mpiexec -n RANKS wherry-halo [STEPS]");
  if (size_t(ranks) > height) throw std::runtime_error("there are more ranks than rows");

  const sycl::device device = device_of_local_rank();
  (void)std::fprintf(stderr, "rank %d of %d on %s\n", rank, ranks,
                     device.get_info<sycl::info::device::name>().c_str());
  band mine(device, rank, ranks);
  for (long step = 0; step < steps; step++) mine.step();

  std::uint64_t own[2] = {}, all[2] = {};
  mine.summarize(own);
  MPI_Reduce(own, all, 2, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0)
    std::printf("after %ld steps: %llu cells live, digest %llx\n", steps,
                static_cast<unsigned long long>(all[0]), static_cast<unsigned long long>(all[1]));
}

} // namespace

int main(int argc, char **argv) {
  // The runtime and its driver have threads, though only this one calls MPI.
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  try {
    run(argc, argv);
  } catch (const std::exception &error) {
    (void)std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return MPI_Finalize();
}
