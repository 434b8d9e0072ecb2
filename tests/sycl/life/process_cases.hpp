// Static objects, exit and fork, and what a process meets when it starts.
#pragma once

#include "support.hpp"

extern "C" void (*late_hook)();

static int written[3];

static void fill_with_7(sycl::queue &queue, sycl::buffer<int> &buffer) {
  queue.submit([&](sycl::handler &cgh) { cgh.fill(sycl::accessor(buffer, cgh), 7); });
}

struct at_end {
  std::function<void()> action;
  ~at_end() { // NOLINT(bugprone-exception-escape): that fails the test
    if (action) action();
  }
};

// These are older than the driver, and so are destroyed after its own static objects.
static at_end last_of_all;
static at_end frees_memory;
static std::optional<sycl::buffer<int>> old_buffer;
static std::optional<sycl::queue> old_queue;

static void static_objects_are_destroyed_in_any_order(void **) {
  IN_CHILD(PATIENT) {
    old_queue.emplace();
    // A GPU's driver may have shut down by then, and the write-back is only reported as lost.
    bool is_lost = !mock && old_queue->get_device().is_gpu();
    last_of_all.action = [=] { insist(written[0] == 7 || is_lost); };
    fill_with_7(*old_queue, old_buffer.emplace(written, 1));
    frees_memory.action = [memory = sycl::malloc_device<int>(1, *old_queue)] {
      sycl::free(memory, sycl::platform().khr_get_default_context());
    };

    static station young;
    static at_end launches_again{[] {
      add(young.queue, young.slots, 20);
      insist(young.holds(0, 21) && written[1] == 7 && written[2] == 7);
      int code = thrown_by([] { add_stamp(young.queue, young.slots, 1); }, "process is exiting");
      insist(code ? code == static_cast<int>(sycl::errc::runtime) : young.holds(0, 22));
    }};
    static sycl::buffer<int> young_buffer(written + 1, 1);
    fill_with_7(young.queue, young_buffer);
    thread_local sycl::buffer<int> of_thread(written + 2, 1);
    fill_with_7(young.queue, of_thread);
    add(young.queue, young.slots, 1);
    if (is_lost) allow_leaks();
  }
}

static void objects_are_released_by_a_librarys_destructor(void **) {
  IN_CHILD(PATIENT) {
    static station *kept = new station;
    late_hook = [] { delete kept; };
    add(kept->queue, kept->slots, 1);
    if (kept->queue.get_backend() == sycl::backend::ext_oneapi_level_zero) allow_leaks();
  }
}

static void threads_take_their_objects_along(void **) {
  int results[4] = {};
  sycl::context context{sycl::device()};
  run_threads(4, [&](int t) {
    thread_local sycl::buffer<int> buffer(results + t, 1);
    thread_local station at(context);
    fill_with_7(at.queue, buffer);
  });
  for (int each : results) assert_int_equal(each, 7);
}

static void exit_lets_a_task_and_the_commands_behind_it_end(void **) {
  IN_CHILD(PATIENT) {
    static std::promise<void> opened;
    sycl::queue queue{sycl::property::queue::in_order()};
    queue.submit([](sycl::handler &cgh) { cgh.host_task([] { opened.get_future().wait(); }); });
    static const int seven = 7;
    queue.copy(&seven, written, 1);
    static at_end check{[] { insist(written[0] == 7); }};
    allow_leaks();
    when_waiting([] { opened.set_value(); });
    std::exit(0);
  }
}

static void use_device(int stamp, std::uint64_t builds) {
  station at;
  add_stamp(at.queue, at.slots, stamp);
  assert_true(at.holds(0, stamp));
  assert_int_equal(at.stats().builds, builds);
}

static void child_works_before_the_first_use_and_is_refused_after_it(void **) {
  IN_CHILD(PATIENT) {
    old_buffer.emplace(written, 1);
    old_buffer->get_host_access()[0] = 1;
    IN_CHILD(PATIENT) {
      station at;
      fill_with_7(at.queue, *old_buffer);
      old_buffer.reset();
      assert_int_equal(written[0], 7);
    }

    auto at = std::make_unique<station>();
    sycl::queue &queue = at->queue;
    std::string name = queue.get_device().get_info<sycl::info::device::name>();
    fill_with_7(queue, *old_buffer);
    sycl::event done = add(queue, at->slots, 1);
    queue.wait();
    IN_CHILD(PATIENT) {
      assert_throws(runtime, "forked", add(queue, at->slots, 1));
      assert_throws(runtime, "forked", fill_with_7(queue, *old_buffer));
      assert_throws(runtime, "forked", queue.wait());
      assert_throws(runtime, "forked", queue.throw_asynchronous());
      assert_throws(runtime, "forked", done.wait());
      assert_throws(runtime, "forked", sycl::host_accessor(*old_buffer));
      assert_throws(runtime, "forked", sycl::queue());
      assert_throws(runtime, "forked", at->stats());
      assert_true(queue.get_device().get_info<sycl::info::device::name>() == name);
      done = {};
      at.reset();
      old_buffer.reset();
      assert_int_equal(written[0], 1);
      allow_leaks();
    }
    assert_true(at->holds(0, 1));
    old_buffer.reset();
    assert_int_equal(written[0], 7);
  }
}

namespace files = std::filesystem;

#define ON_DISK PATIENT, "WHERRY_DISK_CACHE=1", "WHERRY_DISK_CACHE_DIR=life-cache"

static std::vector<files::path> entries() {
  std::vector<files::path> found;
  for (const auto &file : files::directory_iterator("life-cache"))
    if (file.path().extension() == ".whr") found.push_back(file.path());
  return found;
}

static void use_disk(int stamp, std::uint64_t builds) {
  use_device(stamp, builds);
  whr_disk_cache_flush();
}

static void start_with_empty_cache() {
  files::remove_all("life-cache");
  if (start_child(0, ON_DISK, nullptr)) {
    whr_device *device;
    if (whr_device_select(nullptr, &device) || whr_disk_cache_check(device)) {
      print_message("%s\n", whr_last_error());
      std::ofstream("life-cache") << "";
    }
    std::exit(0);
  }
  if (files::is_regular_file("life-cache")) skip();
}

static void damaged_disk_entry_is_a_miss_and_is_healed(void **) {
  start_with_empty_cache();
  IN_CHILD(ON_DISK) {
    use_disk(1, 1);
    files::path entry = entries().at(0);
    for (int round = 0; round < by_rig(42, 1); round++) {
      auto size = static_cast<long>(files::file_size(entry)), at = size * (round + 1) / 44;
      if (round % 21 == 19 || round % 21 == 20) {
        files::resize_file(entry, round % 21 == 19 ? at : 0);
      } else {
        std::fstream file(entry, std::ios::in | std::ios::out | std::ios::binary);
        int byte = file.seekg(at).get();
        file.seekp(at).put(static_cast<char>(byte ^ 1 << round % 8));
      }
      use_disk(1, 1);
      use_disk(1, 0);
    }
  }
}

// All that a program can see of `add`, and how many builds that took.
static std::pair<std::string, std::uint64_t> observe() {
  station at;
  auto bundle =
      sycl::get_kernel_bundle<adder, sycl::bundle_state::executable>(at.queue.get_context());
  std::string seen;
  for (const sycl::kernel_id &id : bundle.get_kernel_ids()) {
    using sycl::info::kernel_device_specific::work_group_size;
    seen += id.get_name();
    seen += std::to_string(bundle.get_kernel(id).get_info<work_group_size>(at.queue.get_device()));
  }
  add(at.queue, at.slots, 4);
  assert_true(at.holds(0, 4));
  whr_disk_cache_flush();
  return {seen, at.stats().builds};
}

static void cold_and_warm_starts_see_the_same_kernels(void **) {
  start_with_empty_cache();
  IN_CHILD(ON_DISK) {
    auto cold = observe(), warm = observe();
    assert_string_equal(cold.first.c_str(), warm.first.c_str());
    assert_true(cold.second > 0 && warm.second == 0);
  }
}

static void processes_share_the_disk_cache_while_it_is_purged(void **) {
  start_with_empty_cache();
  IN_CHILD(ON_DISK) {
    int running = by_rig(16, 2);
    for (int i = 0; i < running; i++) {
      if (fork() != 0) continue;
      {
        station at;
        add_stamp(at.queue, at.slots, 1);
        assert_true(at.holds(0, 1));
      }
      std::exit(0);
    }
    for (int status; running; running--) {
      // NOLINTNEXTLINE(bugprone-command-processor,cert-env33-c): the command is fixed
      assert_int_equal(std::system("'" TOOL "' cache purge >/dev/null"), 0);
      assert_true(wait(&status) > 0 && status == 0);
    }
    station at;
    add_stamp(at.queue, at.slots, 1);
    whr_disk_cache_flush();
    assert_int_equal(entries().size(), 1);
  }
}

// The rest need the mock.

static void another_compiler_is_a_miss_and_another_folder_a_hit(void **) {
  start_with_empty_cache();
  IN_CHILD(ON_DISK, "WHERRY_MOCK_COMPILER=" COMPILER) use_disk(1, 1);
  IN_CHILD(ON_DISK, "WHERRY_MOCK_COMPILER=" OTHER_COMPILER) use_disk(1, 1);
  IN_CHILD(ON_DISK, "WHERRY_MOCK_COMPILER=" COMPILER) {
    setenv("WHERRY_DISK_CACHE_DIR", files::absolute("life-cache").c_str(), 1);
    files::current_path("/");
    use_disk(1, 0);
  }
}

static void bad_plugin_spares_the_others_and_its_reason_is_told(void **) {
  IN_CHILD("WHERRY_PLUGIN_PATH=" BAD_PLUGIN_DIR ":" PLUGIN_DIR,
           "WHERRY_DEVICE_SELECTOR=junk:*;refuses:*;mock:gpu") {
    use_device(5, 1);
    assert_throws(runtime, "no imaginary driver", sycl::queue(sycl::cpu_selector_v));
  }
}

// Or a driver without SPIR-V.
static void device_without_spirv_is_named_with_both_lists(void **) {
  IN_CHILD("WHERRY_MOCK=gpu-no-spirv") {
    if (mock) setenv("WHERRY_DEVICE_SELECTOR", "mock:0", 1);
    station at;
    std::string name = at.queue.get_device().get_info<sycl::info::device::name>();
    for (const char *part : {name.c_str(), "holds spirv", "takes", "opencl-c"})
      assert_throws(kernel_not_supported, part, add(at.queue, at.slots, 1));
  }
}
