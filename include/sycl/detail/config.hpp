// The macros of the SYCL specification, and those that the other headers share.
#pragma once

#if __cplusplus < 201703L
#error "SYCL 2020 needs C++17 or later"
#endif

#ifndef SYCL_LANGUAGE_VERSION
#define SYCL_LANGUAGE_VERSION 202012L
#endif
#define SYCL_IMPLEMENTATION_WHERRY 1
#define SYCL_DEVICE_COPYABLE 1
#define SYCL_FEATURE_SET_FULL 1
#define SYCL_KHR_DEFAULT_CONTEXT 1
#define SYCL_KHR_QUEUE_EMPTY_QUERY 1
#define SYCL_KHR_QUEUE_FLUSH 1
#define SYCL_EXT_ONEAPI_DEFAULT_CONTEXT 1
#define SYCL_EXT_ONEAPI_QUEUE_EMPTY 1

// wherry-c++ finds a source's exports and imports by the annotation.
#ifdef __SYCL_DEVICE_ONLY__
#define SYCL_EXTERNAL [[clang::sycl_external, clang::annotate("sycl_external")]]
#elif defined WHR_SYCL_COMPILER
#define SYCL_EXTERNAL __attribute__((annotate("sycl_external")))
#else
#define SYCL_EXTERNAL
#endif

/// For every template on the way from a user's call to its kernel. Were an instance exported, a
/// library that has another kernel under the same names could be given this one.
#define WHR_SYCL_HIDDEN __attribute__((visibility("hidden")))

/// For what SYCL 2020 deprecates. A third of all programs use it, many under -Werror, so the
/// warnings are there on request only.
#ifdef WHERRY_SYCL_DEPRECATION_WARNINGS
#define WHR_SYCL_DEPRECATED(instead) [[deprecated(instead)]]
#else
#define WHR_SYCL_DEPRECATED(instead)
#endif
