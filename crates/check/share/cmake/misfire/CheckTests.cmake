# Replaces add_test with one that puts `misfire check` before each command that starts ranks.
include_guard(GLOBAL)
if(CMAKE_VERSION VERSION_LESS 3.19)
  message(FATAL_ERROR "MISFIRE_CHECK needs CMake 3.19 or later")
endif()
cmake_policy(VERSION 3.19)

# Findings name their lines only with this, which most build types leave out.
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX,Fortran>:-g>")

function(add_test)
  set(launcher "(^|[/ ])(mpiexec|mpirun|srun|aprun|jsrun)([.][a-z]+)?( |$)")
  set(name "${ARGV0}")
  set(start 1)
  set(launches 0)
  math(EXPR last "${ARGC} - 1")
  foreach(index RANGE 1 ${last})
    set(word "${ARGV${index}}")
    if(ARGV0 STREQUAL "NAME" AND word STREQUAL "COMMAND" AND start EQUAL 1)
      set(name "${ARGV1}")
      math(EXPR start "${index} + 1")
    elseif(word MATCHES "${launcher}" OR (MPIEXEC_EXECUTABLE AND word STREQUAL MPIEXEC_EXECUTABLE))
      set(launches ${index})
    endif()
  endforeach()

  # Bracket arguments pass empty words and semicolons on as they came.
  set(call "")
  foreach(index RANGE ${last})
    set(word "${ARGV${index}}")
    if(index EQUAL start AND launches GREATER_EQUAL start)
      foreach(own IN ITEMS "${misfire_EXECUTABLE}" check ${MISFIRE_CHECK_OPTIONS} --)
        string(APPEND call " [=====[${own}]=====]")
      endforeach()
      # CMake takes only a command's first word for a target.
      if(TARGET "${word}")
        set(word "$<TARGET_FILE:${word}>")
      endif()
      set_property(GLOBAL APPEND PROPERTY MISFIRE_CHECKED_TESTS "${name}")
      cmake_language(EVAL CODE "cmake_language(DEFER CALL _misfire_fail_on_findings [==[${name}]==])")
    endif()
    string(APPEND call " [=====[${word}]=====]")
  endforeach()
  cmake_language(EVAL CODE "_add_test(${call})")
endfunction()

# CTest ignores the exit code of a test that passes by its output.
function(_misfire_fail_on_findings name)
  get_test_property("${name}" PASS_REGULAR_EXPRESSION expected)
  if(expected)
    set_property(TEST "${name}" APPEND PROPERTY FAIL_REGULAR_EXPRESSION
      "misfire check: ([^w]|w[^a])[^\n]* [[][a-z-]+[]]\n"
      "misfire check: nothing was checked" ", under --strict\n")
  endif()
endfunction()

# An option that checks nothing would leave every test green.
function(_misfire_count_tests)
  get_property(tests GLOBAL PROPERTY MISFIRE_CHECKED_TESTS)
  list(LENGTH tests count)
  if(count EQUAL 0)
    message(FATAL_ERROR "MISFIRE_CHECK is on, but no test after find_package(misfire) calls an MPI launcher")
  endif()
  message(STATUS "Tests that run under misfire check: ${count}")
endfunction()
cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _misfire_count_tests)
