// Contexts.
#pragma once

#include <sycl/device.hpp>
#include <sycl/property_list.hpp>

#include <memory>
#include <vector>

namespace sycl {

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
      : state_(std::make_shared<state>()) {
    if (devices.empty()) detail::raise(errc::invalid, "a context needs at least one device");
    std::unique_ptr<whr_device *[]> distinct(new whr_device *[devices.size()]);
    auto desc = detail::sized<whr_context_desc>();
    desc.devices = distinct.get();
    for (const device &each : devices) {
      std::size_t at = 0;
      while (at < desc.device_count && distinct[at] != detail::handles::of(each)) at++;
      if (at == desc.device_count) distinct[desc.device_count++] = detail::handles::of(each);
    }
    detail::check(whr_context_create(&desc, &state_->handle));
    state_->on_error = std::move(on_error);
    state_->properties = properties;
  }

  WHR_SYCL_HANDLE_MEMBERS(context)

  template <class Property> bool has_property() const noexcept {
    return state_->properties.has_property<Property>();
  }
  template <class Property> Property get_property() const {
    return state_->properties.get_property<Property>();
  }

  backend get_backend() const noexcept { return get_platform().get_backend(); }
  platform get_platform() const { return get_devices()[0].get_platform(); }
  std::vector<device> get_devices() const {
    return detail::list<device, whr_device>(whr_context_get_devices, handle());
  }
  WHR_SYCL_DEPRECATED("there is no host context") bool is_host() const { return false; }

private:
  friend class detail::async_errors;

  struct state {
    whr_context *handle = nullptr;
    async_handler on_error;
    property_list properties;

    state() = default;
    state(const state &) = delete;
    ~state() { whr_context_release(handle); }
  };

  /// The platform's default context.
  context(detail::handles, const platform &whole) : state_(std::make_shared<state>()) {
    detail::check(whr_context_get_default(detail::handles::of(whole), &state_->handle));
  }
  whr_context *handle() const noexcept { return state_ ? state_->handle : nullptr; }

  std::shared_ptr<state> state_;
};

inline exception::exception(context ctx, std::error_code ec, const std::string &what_arg)
    : exception(ec, what_arg) {
  context_ = std::make_shared<context>(std::move(ctx));
}
inline exception::exception(context ctx, std::error_code ec, const char *what_arg)
    : exception(std::move(ctx), ec, what_arg ? std::string(what_arg) : ec.message()) {}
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
  return *context_;
}

} // namespace sycl

WHR_SYCL_HANDLE_HASH(context);
