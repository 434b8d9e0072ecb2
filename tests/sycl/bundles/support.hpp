#pragma once

#include "../queues/thrown.hpp"
#include "archive.hpp"
#include "foreign.h"
#include "plugin.hpp"

#include <sycl/ext/oneapi/kernel_compiler.hpp>

#include <dlfcn.h>
#include <fstream>
#include <future>
#include <unordered_set>

#include <sycl/test.hpp>

namespace cache = sycl::ext::wherry;
using sycl::bundle_state;

/// A context of its own, so that its cache begins empty.
struct bench {
  struct checked {
    checked() { needs_aspect(usm_shared_allocations); }
  } first;
  sycl::device device;
  sycl::context context{device};
  sycl::queue queue{context, device, sycl::property::queue::in_order()};
  int *out = sycl::malloc_shared<int>(64, queue);

  bench() { std::fill_n(out, 64, 0); }
  bench(const bench &) = delete;
  ~bench() { sycl::free(out, queue); }

  /// The first of `out`, once the group has run.
  template <class Group> int run(Group group) {
    queue.submit(group).wait_and_throw();
    return *out;
  }
  cache::cache_stats stats() const { return cache::get_cache_stats(context); }
};

class library {
public:
  library(const char *stem, int number)
      : path_(FOLDER "/libsycl_" + (stem + std::to_string(number)) + ".so"),
        handle_(dlopen(path_.c_str(), RTLD_NOW | RTLD_GLOBAL)) {
    assert_non_null(handle_);
    assert_true(is_mapped());
  }

  template <class Function> Function *find(const char *name) const {
    return reinterpret_cast<Function *>(dlsym(handle_, name));
  }

  void close() {
    assert_int_equal(dlclose(handle_), 0);
    assert_false(is_mapped());
  }

private:
  bool is_mapped() const {
    std::ifstream maps("/proc/self/maps");
    std::string file = path_.substr(path_.rfind('/'));
    for (std::string line; std::getline(maps, line);)
      if (line.find(file) != std::string::npos) return true;
    return false;
  }

  std::string path_;
  void *handle_;
};
