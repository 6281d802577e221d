cmake_minimum_required(VERSION 3.18...4.0)
project(example LANGUAGES CXX)

add_subdirectory(../.. fpcore)  # the root of an fpcore checkout
add_executable(example main.cpp)
target_link_libraries(example PRIVATE fpcore::kernels)
