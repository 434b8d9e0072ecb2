# The manual pages, which are made from the tools' own help.
add_custom_target(wherry_man ALL)

function(_wherry_add_page name section summary component tool)
  set(page "${CMAKE_CURRENT_BINARY_DIR}/${name}.${section}")
  set(script "${CMAKE_CURRENT_SOURCE_DIR}/make-page")
  add_custom_command(OUTPUT "${page}" DEPENDS "${script}" ${tool} VERBATIM
                     COMMAND sh "${script}" ${name} ${section} ${PROJECT_VERSION} "${summary}"
                             "${page}" $<TARGET_FILE:${tool}> ${ARGN})
  target_sources(wherry_man PRIVATE "${page}")
  if(WHERRY_INSTALL)
    install(FILES "${page}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man${section}" COMPONENT ${component})
  endif()
endfunction()

_wherry_add_page(wherry 1 "list and check devices, and work on fat binaries and caches" runtime
                 wherry_tool --help)
_wherry_add_page(wherry-settings 7 "the environment variables of Wherry" runtime
                 wherry_tool help settings)
if(TARGET wherry_cxx)
  _wherry_add_page(wherry-c++ 1 "compile C++ with SYCL kernels" compiler wherry_cxx --help)
endif()
