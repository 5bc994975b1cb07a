cmake_minimum_required(VERSION 3.16)
project(edgedag_examples C CXX)

find_package(edgedag 0.1 REQUIRED)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

add_executable(schedule schedule.c)
target_link_libraries(schedule PRIVATE edgedag::static)

add_executable(place place.cpp)
target_compile_features(place PRIVATE cxx_std_17)
target_link_libraries(place PRIVATE edgedag::edgedag)
