add_library(wherry_base STATIC error.c file.c json_text.c list.c lock.c log.c names.c settings.c text.c
                               trace.c workers.c)
target_include_directories(wherry_base PUBLIC "${PROJECT_SOURCE_DIR}/include"
                                              "${PROJECT_SOURCE_DIR}/src" "${WHERRY_UTHASH_DIR}")
target_link_libraries(wherry_base PUBLIC Threads::Threads)
