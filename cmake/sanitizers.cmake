# The builds of `./dev asan`, `./dev fuzz` and `./dev tsan`. They need clang.
set(FLATLENS_SANITIZE "" CACHE STRING "address (with undefined behaviour) or thread")

# For code that is not hot enough to repay -O2's compile time.
set(FLATLENS_LIGHT_OPTIMIZATION $<$<CONFIG:Release>:-O1>)

if(FLATLENS_SANITIZE)
  set(FLATLENS_LIGHT_OPTIMIZATION -O0)
  add_compile_definitions(FLATLENS_SANITIZED)
  add_compile_options(-gline-tables-only -fno-omit-frame-pointer "SHELL:-Xclang -fno-pch-timestamp")
endif()

if(FLATLENS_SANITIZE STREQUAL address)
  # Optimizing instrumented code takes three times as long as compiling it.
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -DNDEBUG")
  # Tensors have spare bytes at both ends, where only the library's own index checks see a stray access.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize=vptr,function -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
elseif(FLATLENS_SANITIZE STREQUAL thread)
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -DNDEBUG")
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()
