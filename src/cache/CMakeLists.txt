add_library(wherry_cache STATIC lru.c)
target_link_libraries(wherry_cache PUBLIC wherry_base)
