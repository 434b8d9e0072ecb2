cmake_minimum_required(VERSION 3.22)
if(TARGET Wherry::wherry)
  enable_language(CXX)
else()
  project(Outside CXX)
  find_package(Wherry 0.1 REQUIRED COMPONENTS compiler)
endif()

# Static or shared, as BUILD_SHARED_LIBS says.
add_library(answer answer.cpp)
add_sycl_to_target(TARGET answer SOURCES answer.cpp)

add_executable(sycl-app main.cpp)
target_link_libraries(sycl-app PRIVATE answer)
