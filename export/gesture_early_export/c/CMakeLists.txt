# In your project: add_subdirectory(THIS_DIRECTORY), then target_link_libraries(YOUR_APP PRIVATE gesture_early).
cmake_minimum_required(VERSION 3.13)
project(gesture_early C)

add_library(gesture_early STATIC gesture_early.c gesture_early_cutter.c gesture_early_model.c)
target_include_directories(gesture_early PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(gesture_early PUBLIC c_std_99)
set_target_properties(gesture_early PROPERTIES POSITION_INDEPENDENT_CODE ON)
if(NOT MSVC)
  # Also in debug builds: without these flags, a step is many times slower.
  target_compile_options(gesture_early PRIVATE -O3 -ffp-contract=fast -fno-math-errno)
  target_link_libraries(gesture_early PUBLIC m)
endif()

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  add_executable(example example.c)
  target_link_libraries(example PRIVATE gesture_early)
endif()
