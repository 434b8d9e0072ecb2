# What a plugin builds against, in this tree or outside it: the headers without the library.
add_library(wherry_headers INTERFACE)
add_library(Wherry::headers ALIAS wherry_headers)
set_target_properties(wherry_headers PROPERTIES EXPORT_NAME headers)
target_include_directories(wherry_headers INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
