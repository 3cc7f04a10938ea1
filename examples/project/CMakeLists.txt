# cmake -B build -Dopenclc_DIR="$(openclc --cmake-dir)" && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(smoothing C)
find_package(openclc REQUIRED)

openclc_add_executable(app app.cl)

openclc_add_library(kernels SHARED kernels.cl HEADER kernels.h PYTHON_MODULE kernels.py)
add_executable(caller caller.c)
target_link_libraries(caller PRIVATE kernels)
