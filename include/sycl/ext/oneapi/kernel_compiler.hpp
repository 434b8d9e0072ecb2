// oneAPI's kernel_compiler extension: bundles from OpenCL C, SPIR-V or SYCL source.
#pragma once

#include <sycl/bundle_functions.hpp>
#include <sycl/detail/source_language.hpp>
#include <sycl/ext/oneapi/properties.hpp>

#include <cstddef>
#include <string>
#include <vector>

#define SYCL_EXT_ONEAPI_KERNEL_COMPILER 1
#define SYCL_EXT_ONEAPI_KERNEL_COMPILER_OPENCL 1
#define SYCL_EXT_ONEAPI_KERNEL_COMPILER_SPIRV 1

namespace sycl::detail {

// Templates, so that a program which uses none of them instantiates no container.

template <class Text> struct source_files {
  source_files() = default;
  source_files(const Text &name, const Text &content) { add(name, content); }
  void add(const Text &name, const Text &content) {
    for (const auto &file : record)
      if (file.first == name)
        raise(errc::invalid, "the include file '" + name + "' is given twice");
    record.emplace_back(name, content);
  }
  std::vector<std::pair<Text, Text>> record;
};

template <class Text> struct source_options {
  source_options() = default;
  source_options(const Text &option) : opts{option} {}
  source_options(const std::vector<Text> &options) : opts(options) {}
  /// Else {"a", "b"} would be a string between two pointers.
  source_options(std::initializer_list<const char *> all) : opts(all.begin(), all.end()) {}
  void add(const Text &option) { opts.push_back(option); }
  std::vector<Text> opts;
};

template <class Text> struct source_names {
  source_names() = default;
  source_names(const Text &name) : names{name} {}
  source_names(const std::vector<Text> &all) : names(all) {}
  source_names(std::initializer_list<const char *> all) : names(all.begin(), all.end()) {}
  void add(const Text &name) { names.push_back(name); }
  std::vector<Text> names;
};

} // namespace sycl::detail

namespace sycl::ext::oneapi::experimental {

using include_files = sycl::detail::source_files<std::string>;
using build_options = sycl::detail::source_options<std::string>;
using registered_names = sycl::detail::source_names<std::string>;
using registered_kernel_names = registered_names; ///< its earlier name

struct save_log {
  save_log(std::string *to) : log(to) {}
  std::string *log;
};

#define WHR_SYCL_SOURCE_PROPERTY(name)                                                             \
  using name##_key = name;                                                                         \
  template <> struct is_property_key<name> : std::true_type {};                                    \
  template <>                                                                                      \
  struct is_property_key_of<name, kernel_bundle<bundle_state::ext_oneapi_source>>                  \
      : std::true_type {};
WHR_SYCL_SOURCE_PROPERTY(include_files)
WHR_SYCL_SOURCE_PROPERTY(build_options)
WHR_SYCL_SOURCE_PROPERTY(registered_names)
WHR_SYCL_SOURCE_PROPERTY(save_log)
#undef WHR_SYCL_SOURCE_PROPERTY

} // namespace sycl::ext::oneapi::experimental

namespace sycl::detail {

namespace syclex = ext::oneapi::experimental;

template <class List, class... Keys> inline constexpr bool has_only = false;
template <class... Values, class... Keys>
inline constexpr bool has_only<syclex::properties<Values...>, Keys...> =
    (syclex::properties<Values...>::template has_property<Keys>() + ... + 0) == sizeof...(Values);

template <class List>
using if_source_properties = std::enable_if_t<has_only<List, syclex::include_files>, int>;
template <class List>
using if_build_properties = std::enable_if_t<
    has_only<List, syclex::build_options, syclex::registered_names, syclex::save_log>, int>;

/// `T`, which is then looked into only when a template is used.
template <class T, class Argument> using deferred = std::enable_if_t<sizeof(Argument) != 0, T>;

/// To this extension, whatever is not supported is invalid.
inline void check_source(whr_status status) {
  check(status == WHR_ERROR_UNSUPPORTED || status == WHR_ERROR_NO_VARIANT ? WHR_ERROR_INVALID_VALUE
                                                                          : status);
}

template <class Text> const char *whole_text(const Text &text) {
  if (text.find('\0') != Text::npos) raise(errc::invalid, "'" + Text(text.c_str()) + "' has a NUL");
  return text.c_str();
}

template <class Text> std::vector<const char *> whole_texts(const std::vector<Text> &texts) {
  std::vector<const char *> pointers;
  pointers.reserve(texts.size());
  for (const Text &text : texts) pointers.push_back(detail::whole_text(text));
  return pointers;
}

template <bundle_state State, class List>
kernel_bundle<State> bundle_of_source(const context &owner, syclex::source_language language,
                                      bool is_binary, const void *data, std::size_t size,
                                      const List &props) {
  if (is_binary != (language == syclex::source_language::spirv))
    raise(errc::invalid, "SPIR-V is given as bytes, and other languages as a string");
  auto desc = sized<whr_source_desc>();
  desc.language = static_cast<whr_language>(language);
  desc.data = data;
  desc.size = size;
  whr_status support = WHR_ERROR_UNSUPPORTED;
  for (const device &each : owner.get_devices())
    if (support != WHR_OK) support = whr_device_can_build(handles::of(each), desc.language);
  check_source(support);

  std::vector<deferred<whr_include, List>> includes;
  if constexpr (List::template has_property<syclex::include_files>())
    for (const auto &[name, text] : props.template get_property<syclex::include_files>().record)
      includes.push_back({detail::whole_text(name), text.c_str(), text.size()});
  desc.include_count = includes.size();
  desc.includes = includes.data();
  whr_bundle *made;
  check_source(whr_bundle_create_from_source(handles::of(owner), &desc, &made));
  return bundles::adopt<State>(owner, made);
}

template <bundle_state State, class Source, class List>
kernel_bundle<State> translate(const Source &source, const std::vector<device> &devices,
                               const List &props) {
  device_set<deferred<whr_device, List>> targets(devices, source.get_context());
  std::vector<deferred<const char *, List>> options, names;
  if constexpr (List::template has_property<syclex::build_options>())
    options = detail::whole_texts(props.template get_property<syclex::build_options>().opts);
  if constexpr (List::template has_property<syclex::registered_names>())
    names = detail::whole_texts(props.template get_property<syclex::registered_names>().names);
  whr_build_desc desc = targets.build_desc();
  desc.option_count = options.size();
  desc.options = options.data();
  desc.registered_name_count = names.size();
  desc.registered_names = names.data();

  whr_bundle *made;
  auto step = State == bundle_state::object ? whr_bundle_compile : whr_bundle_build;
  check_source(step(handles::of(source), &desc, &made));
  kernel_bundle<State> result = bundles::adopt<State>(source.get_context(), made);
  if constexpr (List::template has_property<syclex::save_log>())
    if (std::string *log = props.template get_property<syclex::save_log>().log)
      *log = describe(whr_bundle_get_info, made).log;
  return result;
}

} // namespace sycl::detail

namespace sycl::ext::oneapi::experimental {

template <class PropertyListT = empty_properties_t,
          sycl::detail::if_source_properties<PropertyListT> = 0>
auto create_kernel_bundle_from_source(const context &ctxt, source_language lang,
                                      const std::string &source, const PropertyListT &props = {}) {
  return sycl::detail::bundle_of_source<bundle_state::ext_oneapi_source>(
      ctxt, lang, false, source.c_str(), source.size(), props);
}

template <class PropertyListT = empty_properties_t, class Byte = std::byte,
          sycl::detail::if_source_properties<PropertyListT> = 0,
          std::enable_if_t<std::is_same_v<Byte, std::byte>, int> = 0>
auto create_kernel_bundle_from_source(const context &ctxt, source_language lang,
                                      const std::vector<Byte> &bytes,
                                      const PropertyListT &props = {}) {
  return sycl::detail::bundle_of_source<bundle_state::ext_oneapi_source>(
      ctxt, lang, true, bytes.data(), bytes.size(), props);
}

#define WHR_SYCL_SOURCE_STEP(name, state)                                                          \
  template <class PropertyListT = empty_properties_t, bundle_state Source,                         \
            sycl::detail::if_build_properties<PropertyListT> = 0,                                  \
            std::enable_if_t<Source == bundle_state::ext_oneapi_source, int> = 0>                  \
  auto name(const kernel_bundle<Source> &sourceBundle, const std::vector<device> &devs,            \
            const PropertyListT &props = {}) {                                                     \
    return sycl::detail::translate<bundle_state::state>(sourceBundle, devs, props);                \
  }                                                                                                \
  template <class PropertyListT = empty_properties_t, bundle_state Source,                         \
            sycl::detail::if_build_properties<PropertyListT> = 0,                                  \
            std::enable_if_t<Source == bundle_state::ext_oneapi_source, int> = 0>                  \
  auto name(const kernel_bundle<Source> &sourceBundle, const PropertyListT &props = {}) {          \
    return experimental::name(sourceBundle, sycl::detail::bundles::devices(sourceBundle), props);  \
  }
WHR_SYCL_SOURCE_STEP(compile, object)
WHR_SYCL_SOURCE_STEP(build, executable)
#undef WHR_SYCL_SOURCE_STEP

} // namespace sycl::ext::oneapi::experimental
