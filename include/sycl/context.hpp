// Contexts.
#pragma once

#include <sycl/device.hpp>
#include <sycl/property_list.hpp>

#include <vector>

namespace sycl {
namespace detail {

struct context_state final : self_counted<context_state> {
  whr_context *handle = nullptr;
  async_handler on_error;
  property_list properties;

  context_state() = default;
  context_state(async_handler handler, const property_list &list)
      : on_error(std::move(handler)), properties(list) {}
  ~context_state() { whr_context_release(handle); }
};

/// An exception's context, whose type the exception cannot know.
struct held_context final : counted {
  explicit held_context(ref_ptr<context_state> shared) : state(std::move(shared)) {}
  const ref_ptr<context_state> state;
};

} // namespace detail

class context {
public:
  explicit context(const property_list &properties = {}) : context(device(), properties) {}
  explicit context(async_handler on_error, const property_list &properties = {})
      : context(device(), std::move(on_error), properties) {}
  explicit context(const device &only, const property_list &properties = {})
      : context(only, async_handler(), properties) {}
  explicit context(const device &only, async_handler on_error, const property_list &properties = {})
      : context(std::vector<device>(1, only), std::move(on_error), properties) {}
  explicit context(const platform &whole, const property_list &properties = {})
      : context(whole, async_handler(), properties) {}
  explicit context(const platform &whole, async_handler on_error,
                   const property_list &properties = {})
      : context(whole.get_devices(), std::move(on_error), properties) {}
  explicit context(const std::vector<device> &devices, const property_list &properties = {})
      : context(devices, async_handler(), properties) {}
  explicit context(const std::vector<device> &devices, async_handler on_error,
                   const property_list &properties = {})
      : state_(new detail::context_state(std::move(on_error), properties)) {
    if (devices.empty()) detail::raise(errc::invalid, "a context needs at least one device");
    std::vector<device> distinct;
    for (const device &each : devices) {
      bool seen = false;
      for (const device &earlier : distinct) seen |= earlier == each;
      if (!seen) distinct.push_back(each);
    }
    whr_context_desc desc = {sizeof desc, distinct.size(),
                             detail::as_handles<whr_device>(distinct.data())};
    detail::check(whr_context_create(&desc, &state_->handle));
  }

  WHR_SYCL_HANDLE_MEMBERS(context)

  template <class Property> bool has_property() const noexcept {
    return state_->properties.has_property<Property>();
  }
  template <class Property> Property get_property() const {
    return state_->properties.get_property<Property>();
  }

  backend get_backend() const noexcept {
    whr_device *first = nullptr;
    std::size_t count;
    whr_context_get_devices(handle(), 1, &first, &count);
    return detail::backend_of(first);
  }
  platform get_platform() const { return get_devices()[0].get_platform(); }
  std::vector<device> get_devices() const {
    return detail::list<device, whr_device>(whr_context_get_devices, handle());
  }
  WHR_SYCL_DEPRECATED("there is no host context") bool is_host() const { return false; }

private:
  friend class detail::async_errors;
  friend class exception;
  using state = detail::ref_ptr<detail::context_state>;

  context(detail::handles, state shared) : state_(std::move(shared)) {}
  /// The platform's default context.
  context(detail::handles, const platform &whole) : state_(new detail::context_state) {
    detail::check(whr_context_get_default(detail::handles::of(whole), &state_->handle));
  }
  /// That of a queue which was given none.
  context(detail::handles, const device &target) : state_(new detail::context_state) {
    detail::check(whr_context_get_default_for(detail::handles::of(target), &state_->handle));
  }
  whr_context *handle() const noexcept { return state_ ? state_->handle : nullptr; }

  state state_;
};

inline exception::exception(context ctx, std::error_code ec, const std::string &what_arg)
    : exception(ec, what_arg) {
  context_ = detail::ref_ptr<detail::counted>(new detail::held_context(std::move(ctx.state_)));
}
inline exception::exception(context ctx, std::error_code ec, const char *what_arg)
    : exception(std::move(ctx), ec, std::string(what_arg ? what_arg : "")) {}
inline exception::exception(context ctx, std::error_code ec)
    : exception(std::move(ctx), ec, ec.message()) {}
inline exception::exception(context ctx, int ev, const std::error_category &category,
                            const std::string &what_arg)
    : exception(std::move(ctx), {ev, category}, what_arg) {}
inline exception::exception(context ctx, int ev, const std::error_category &category,
                            const char *what_arg)
    : exception(std::move(ctx), {ev, category}, what_arg) {}
inline exception::exception(context ctx, int ev, const std::error_category &category)
    : exception(std::move(ctx), std::error_code(ev, category)) {}

inline context exception::get_context() const {
  if (!context_) detail::raise(errc::invalid, "get_context: the exception has no context");
  return detail::handles::wrap<context>(static_cast<detail::held_context *>(context_.get())->state);
}

} // namespace sycl

WHR_SYCL_HANDLE_HASH(context);
