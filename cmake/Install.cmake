# What `cmake --install` ships, in the components runtime, dev and compiler. No installed file holds
# the prefix, so it can be moved.

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/Wherry")
set(made "${PROJECT_BINARY_DIR}/package")
# GNUInstallDirs names this after the top project, and Debian after a package.
set(doc_dir "${CMAKE_INSTALL_DATAROOTDIR}/doc/wherry")

# The build tree gets the same path. Else CMake pads it there with an empty entry, and the loader
# takes that for the working folder.
function(wherry_set_rpath target path)
  if(NOT CMAKE_SKIP_INSTALL_RPATH)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH "${path}" BUILD_WITH_INSTALL_RPATH ON)
  endif()
endfunction()

file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set(to_library "$ORIGIN/${bin_to_lib}" "$ORIGIN/../lib")
list(REMOVE_DUPLICATES to_library)
wherry_set_rpath(wherry_tool "${to_library}")
install(TARGETS wherry wherry_tool wherry_headers EXPORT Wherry
        RUNTIME COMPONENT runtime LIBRARY COMPONENT runtime NAMELINK_COMPONENT dev
        INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
get_property(plugins GLOBAL PROPERTY WHERRY_PLUGINS)
install(TARGETS ${plugins} DESTINATION "${CMAKE_INSTALL_LIBDIR}/wherry" COMPONENT runtime)
install(FILES LICENSE DESTINATION "${doc_dir}" COMPONENT runtime)

install(DIRECTORY include/ TYPE INCLUDE COMPONENT dev)
# As in the source tree, so that their links hold. Each example builds alone.
install(FILES README.md CONTRIBUTING.md DESTINATION "${doc_dir}" COMPONENT dev)
install(DIRECTORY docs examples DESTINATION "${doc_dir}" COMPONENT dev
        REGEX "/examples/(CMakeLists.txt|[^/]+/build)$" EXCLUDE)
install(EXPORT Wherry NAMESPACE Wherry:: FILE WherryTargets.cmake DESTINATION "${package_dir}"
        COMPONENT dev)
include(CMakePackageConfigHelpers)
write_basic_package_version_file("${made}/WherryConfigVersion.cmake" COMPATIBILITY AnyNewerVersion)
install(FILES "${made}/WherryConfigVersion.cmake" cmake/WherryConfig.cmake cmake/WherryCompile.cmake
              cmake/WherryEmbed.cmake cmake/WherryKernels.cmake cmake/WherryKernels.h.in
              cmake/WherrySycl.cmake cmake/WherryToolchain.cmake
        DESTINATION "${package_dir}" COMPONENT dev)

foreach(folder PREFIX FULL_LIBDIR FULL_INCLUDEDIR)
  set(pc_to_${folder} "${CMAKE_INSTALL_${folder}}")
  cmake_path(RELATIVE_PATH pc_to_${folder} BASE_DIRECTORY "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
endforeach()
configure_file(cmake/wherry.pc.in "${made}/wherry.pc" @ONLY)
install(FILES "${made}/wherry.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig" COMPONENT dev)

if(TARGET wherry-conformance)
  install(TARGETS wherry-conformance COMPONENT dev)
endif()

if(TARGET wherry_cxx)
  cmake_path(GET WHERRY_LLVM_LIBRARY PARENT_PATH llvm_dir)
  wherry_set_rpath(wherry_cxx "${llvm_dir}")
  install(TARGETS wherry_cxx EXPORT WherryCxx COMPONENT compiler)
  install(EXPORT WherryCxx NAMESPACE Wherry:: FILE WherryCxxTargets.cmake
          DESTINATION "${package_dir}" COMPONENT compiler)
endif()
