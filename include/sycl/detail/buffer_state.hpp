// What the copies of a buffer share, whatever their element type: the C buffer, and what must
// happen when the last of them goes.
#pragma once

#include <sycl/buffer_properties.hpp>
#include <sycl/detail/async_errors.hpp>
#include <sycl/detail/ref_ptr.hpp>
#include <wherry/buffer.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>

namespace sycl::detail {

/// A host access that ends with its scope.
class mapping {
public:
  explicit mapping(const whr_access &access) {
    check(whr_buffer_map(&access, &address_, &handle_));
  }
  mapping(const mapping &) = delete;
  mapping &operator=(const mapping &) = delete;
  ~mapping() { whr_buffer_unmap(handle_); }

  void *address() const noexcept { return address_; }

private:
  void *address_ = nullptr;
  whr_mapping *handle_ = nullptr;
};

struct buffer_state;

/// Where set_final_data sends the contents.
struct final_data : counted {
  virtual void write(const buffer_state &source) = 0;
  /// The driver's memory, if that is where they go.
  virtual whr_native_memory *native(backend) const { return nullptr; }
};

/// Whose the memory is that a buffer begins with.
enum class host_memory {
  runtime,   ///< there is none, or the user's was copied
  allocator, ///< storage only
  borrowed,  ///< the user's, to be left as it is
  lent,      ///< the user's, to get the final contents
  shared     ///< as lent, for as long as the user still has a pointer to it
};

/// The settings have no lock, like those of a standard container; the rest is fixed or atomic.
struct buffer_state final : counted {
  buffer_state(size_t size, size_t alignment, host_memory whose, const void *data,
               std::shared_ptr<const void> data_owner, const property_list &list)
      : bytes(size), kind(data ? whose : host_memory::runtime), host(const_cast<void *>(data)),
        owner(std::move(data_owner)), properties(list) {
    whr_buffer_desc desc = {sizeof desc, size, alignment > 128 ? alignment : 0, host, 0};
    if (kind == host_memory::allocator) desc.flags = WHR_BUFFER_NO_CONTENTS;
    check(whr_buffer_create(&desc, &handle));
  }

  buffer_state(ref_ptr<buffer_state> whole, size_t start, size_t size)
      : handle(whole->handle), offset(start), bytes(size), properties(whole->properties),
        mutex(whole->mutex), parent(std::move(whole)) {}

  // NOLINTNEXTLINE(bugprone-exception-escape): without a queue, as the default async_handler does
  ~buffer_state() override {
    if (whr_process_check() == WHR_ERROR_FORKED) return; // it is the parent's to deliver
    try {
      deliver();
    } catch (...) {
      async_errors *sink = __atomic_load_n(&root().errors, __ATOMIC_ACQUIRE);
      // A driver that has shut down first is no reason to abort a program that has ended well.
      if (whr_process_check() == WHR_ERROR_EXITING)
        async_errors::print("a buffer was not written back at exit", std::current_exception());
      else if (sink)
        sink->add(std::current_exception());
      else
        std::terminate();
    }
    if (parent) return;
    whr_buffer_release(handle); // waits for the commands, if they might use host memory
    if (errors) errors->release();
  }

  void deliver() {
    if (!write_back || !(forced || __atomic_load_n(&root().written, __ATOMIC_RELAXED))) return;
    bool at_home = kind == host_memory::lent ||
                   (kind == host_memory::shared && (forced || owner.use_count() != 1));
    if (destination)
      destination->write(*this);
    else if (at_home && !redirected && !mutex)
      read(host);
  }

  bool writes_back() const noexcept {
    bool at_home = (kind == host_memory::lent || kind == host_memory::shared) && !redirected;
    return (write_back && (destination || at_home)) || (parent && parent->writes_back());
  }

  /// The first queue that uses a buffer is told if its write-back fails.
  void meet(whr_queue *queue) {
    async_errors *&slot = root().errors, *none = nullptr;
    if (__atomic_load_n(&slot, __ATOMIC_RELAXED)) return;
    async_errors &sink = async_errors::of(queue);
    if (__atomic_compare_exchange_n(&slot, &none, &sink, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
      sink.retain();
  }

  buffer_state &root() noexcept { return parent ? *parent.get() : *this; }

  void *host_address() const {
    void *start = nullptr;
    check(whr_buffer_get_address(handle, nullptr, &start));
    return from(start);
  }

  /// Where this begins, if the C buffer begins at `start`.
  void *from(void *start) const noexcept {
    return start ? static_cast<char *>(start) + offset : nullptr;
  }

  /// Copies the contents, and leaves the host copy alone unless it is `to`.
  void read(void *to) const {
    if (!mutex) return check(whr_buffer_read(handle, offset, bytes, to));
    mapping contents(host_access(WHR_ACCESS_READ));
    std::lock_guard<std::mutex> lock(*mutex);
    if (bytes) std::memmove(to, contents.address(), bytes);
  }

  /// With a mutex, commands copy in and out for themselves, and the host memory is always current.
  whr_access host_access(whr_access_mode mode) const noexcept {
    return {handle, offset, bytes, mutex ? WHR_ACCESS_OVERWRITE : mode, true};
  }

  whr_buffer *handle = nullptr; ///< the parent's, in a sub-buffer
  size_t offset = 0, bytes;
  host_memory kind = host_memory::runtime;
  void *host = nullptr;
  std::shared_ptr<const void> owner; ///< of `host`
  property_list properties;
  std::mutex *mutex = nullptr; ///< guards `host` against the user
  ref_ptr<buffer_state> parent;
  std::uint64_t accessors = 0;    ///< atomic; how many were made: the identity of the next
  bool written = false;           ///< atomic; in the root only
  async_errors *errors = nullptr; ///< the same, and a reference

  // The settings.
  ref_ptr<final_data> destination;
  bool redirected = false, write_back = true, forced = false;
};

} // namespace sycl::detail
