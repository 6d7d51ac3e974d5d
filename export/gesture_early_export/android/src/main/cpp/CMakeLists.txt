cmake_minimum_required(VERSION 3.13)
project(gesture_early C)

add_library(gesture_early SHARED
  gesture_early.c gesture_early_cutter.c gesture_early_model.c gesture_early_queue.c gesture_early_jni.c)
set_target_properties(gesture_early PROPERTIES C_STANDARD 99 C_VISIBILITY_PRESET hidden)
# Also in debug builds: without these flags, a step is many times slower.
target_compile_options(gesture_early PRIVATE -O3 -ffp-contract=fast -fno-math-errno)
# Newer devices use 16 KB pages.
target_link_options(gesture_early PRIVATE -Wl,-z,max-page-size=16384)
target_link_libraries(gesture_early PRIVATE m)
