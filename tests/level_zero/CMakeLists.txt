if(NOT TARGET wherry_plugin_level_zero OR NOT TARGET wherry_ze_test_driver)
  message(STATUS "Leaving out the Level Zero tests: the plugin or the test driver is not built")
  return()
endif()

include(Rigs.cmake)
