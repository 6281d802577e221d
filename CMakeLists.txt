cmake_minimum_required(VERSION 3.18...4.0)
project(fpcore LANGUAGES CXX)

option(FPCORE_WERROR "Treat compiler warnings as errors" OFF)
option(FPCORE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(FPCORE_SANITIZE)
  add_compile_options(-O1 -g -UNDEBUG -fsanitize=address,undefined,float-cast-overflow
                      -fno-sanitize-recover=all)
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
    add_compile_options(-fno-sanitize=vptr,function)  # the runtime that Atheris brings lacks them
  endif()
  add_compile_definitions(FPCORE_NO_DISPATCH _GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

function(fpcore_warnings target)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W4 $<$<BOOL:${FPCORE_WERROR}>:/WX>)
  else()
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow
                                             $<$<BOOL:${FPCORE_WERROR}>:-Werror>)
  endif()
endfunction()

file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS cpp/src/*.cpp)
add_library(fpcore_kernels STATIC ${kernel_sources})
add_library(fpcore::kernels ALIAS fpcore_kernels)
target_include_directories(fpcore_kernels PUBLIC cpp/include)
target_compile_features(fpcore_kernels PUBLIC cxx_std_17)
set_target_properties(fpcore_kernels PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                CXX_VISIBILITY_PRESET hidden)
if(NOT MSVC)
  # Lets loops with comparisons and square roots vectorise; no result changes.
  target_compile_options(fpcore_kernels PRIVATE -fno-trapping-math -fno-math-errno)
  target_compile_options(fpcore_kernels PRIVATE -ffp-contract=off)  # see cpp/src/dispatch.hpp
endif()
fpcore_warnings(fpcore_kernels)

if(SKBUILD)
  set(PYBIND11_FINDPYTHON ON)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/python/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_link_libraries(_core PRIVATE fpcore::kernels)
  fpcore_warnings(_core)
  install(TARGETS _core DESTINATION fpcore)
endif()
