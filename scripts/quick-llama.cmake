# Makes llama-cpp-python compile sooner. The Makefile has CMake include this file at the start of that build.
# ggml's kernels, where nearly all time is spent, keep their full optimisation.

set(LLAVA_BUILD OFF)
set(LLAMA_BUILD_COMMON OFF)  # only the library is used; a -D flag would be overridden
add_compile_options(-w)  # thousands of warnings would bury an error

# Compiles the files in `ARGN` apart from the rest of libllama, and links them before it.
function(compile_apart name optimisation)
  set_source_files_properties(${ARGN} TARGET_DIRECTORY llama PROPERTIES HEADER_FILE_ONLY ON)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE $<TARGET_PROPERTY:llama,INCLUDE_DIRECTORIES>)
  target_compile_definitions(${name} PRIVATE $<TARGET_PROPERTY:llama,COMPILE_DEFINITIONS>)
  target_compile_options(${name} PRIVATE -std=c++17 -fPIC ${optimisation})
  add_dependencies(llama ${name})
  target_link_options(llama PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

function(optimise_only_hot_code)
  set(folder "${CMAKE_SOURCE_DIR}/vendor/llama.cpp/src")

  # These run for every token. They come first, because the linker keeps the first copy of a template.
  set(hot llama-batch.cpp llama-kv-cache.cpp llama-vocab.cpp unicode.cpp)
  list(TRANSFORM hot PREPEND "${folder}/")
  compile_apart(llama-hot -O2 ${hot})

  # The rest run once or never, and are compiled as one file. llama-graph.cpp's private names would clash.
  file(GLOB cold "${folder}/*.cpp")
  list(REMOVE_ITEM cold ${hot} "${folder}/llama-graph.cpp")
  compile_apart(llama-cold -O0 ${cold})
  set_target_properties(llama-cold PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

  # What is left describes each family of models. A batch shares templates; in larger ones, private names clash.
  target_compile_options(llama PRIVATE -O0)
  set_target_properties(llama PROPERTIES UNITY_BUILD_BATCH_SIZE 48)

  # ggml's loading, training and splitting over devices.
  set(cold_ggml gguf.cpp ggml-opt.cpp ggml-backend-meta.cpp ggml-backend-reg.cpp)
  list(TRANSFORM cold_ggml PREPEND "${folder}/../ggml/src/")
  set_source_files_properties(${cold_ggml} TARGET_DIRECTORY ggml-base PROPERTIES COMPILE_OPTIONS -O0)
endfunction()

cmake_language(DEFER CALL optimise_only_hot_code)
