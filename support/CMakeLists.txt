roe_add_library(support USES fmt::fmt ${CMAKE_DL_LIBS})

if(ROE_SANITIZE MATCHES "thread")
  target_compile_definitions(roe_support PRIVATE ROE_PLAIN_THREADS)
else()
  target_link_libraries(roe_support PRIVATE TBB::tbb)
endif()
if(ROE_SANITIZE)
  target_compile_definitions(roe_support PRIVATE ROE_SANITIZED)
endif()

# Used from its header alone, so consumers need no library for it.
find_path(ROE_XXHASH_DIR xxhash.h REQUIRED)
target_include_directories(roe_support SYSTEM PRIVATE "${ROE_XXHASH_DIR}")
