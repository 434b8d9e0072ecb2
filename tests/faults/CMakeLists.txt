add_library(wherry_faults STATIC heap.c sweep.c)
target_include_directories(wherry_faults SYSTEM PRIVATE "${WHERRY_UTHASH_DIR}")
target_link_libraries(wherry_faults PUBLIC runtime_test_support)
target_link_options(wherry_faults INTERFACE LINKER:--export-dynamic-symbol=whr_test_fault)

wherry_add_test_program(faults_sweep_test SOURCES scenes.c sweep_test.c LIBRARIES wherry_faults)
target_include_directories(faults_sweep_test PRIVATE "${PROJECT_SOURCE_DIR}/src")
wherry_add_test_program(faults_loss_test SOURCES loss_test.c LIBRARIES runtime_test_support)
wherry_add_rig_test(loss COMMAND faults_loss_test RIGS "^mock")

set(cheap pointers buffers graphs driver_graphs)
# These make contexts or programs in each run, which takes a real driver long.
set(dear lifetime eviction bundles)
wherry_add_rig_test(faults COMMAND faults_sweep_test ${cheap} ${dear} RIGS "^mock$")
wherry_add_rig_test(faults COMMAND faults_sweep_test ${cheap} RIGS "^(mock-marks|pocl|discrete|ze-1.3-old-loader|ze-current-new-loader)$")
wherry_add_rig_test(disk_faults COMMAND faults_sweep_test disk RIGS "^mock$"
                    ENV WHERRY_DISK_CACHE=1 WHERRY_DISK_CACHE_DIR=faults-cache)
add_fake_cuda_test(faults "faults_sweep_test;${cheap};eviction")
