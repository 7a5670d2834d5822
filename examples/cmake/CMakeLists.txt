cmake_minimum_required(VERSION 3.19)
project(halo C)

find_package(MPI REQUIRED)
# Optional, so that the project builds where misfire is not installed.
find_package(misfire QUIET)

add_executable(halo halo.c)
target_link_libraries(halo MPI::MPI_C)
if(misfire_FOUND)
  target_link_libraries(halo misfire::check)
  target_compile_definitions(halo PRIVATE HAVE_MISFIRE)
endif()

enable_testing()
add_test(NAME halo COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:halo>)
# It passes as it is, and fails under -DMISFIRE_CHECK=ON.
add_test(NAME mixed-types
  COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:halo> mixed-types)
set_tests_properties(mixed-types PROPERTIES PASS_REGULAR_EXPRESSION "got 1")
