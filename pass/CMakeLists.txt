file(GLOB sources CONFIGURE_DEPENDS *.cpp)
roe_add_library(pass SOURCES ${sources} USES roe::lang roe::gpu roe::lowering)
