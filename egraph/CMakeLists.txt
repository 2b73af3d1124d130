roe_add_library(egraph TOGETHER image laws values USES roe::support PkgConfig::GMP)

# Lets a prefetch ask for a line to write. Processors that lack the instruction pass over it.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(roe_egraph PRIVATE -mprfchw)
endif()
