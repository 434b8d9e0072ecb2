find_path(WHERRY_XXHASH_DIR xxhash.h REQUIRED)

add_library(wherry_cache STATIC disk_claim.c disk_entry.c disk_folder.c disk_key.c disk_trim.c
                                elf_file.c fingerprint.c lru.c sampled.c)
target_include_directories(wherry_cache SYSTEM PRIVATE "${WHERRY_XXHASH_DIR}")
target_link_libraries(wherry_cache PUBLIC wherry_base ${CMAKE_DL_LIBS})
