#include "lowering/nvrtc_compiler.h"

#include <cuda_runtime_api.h>
#include <fmt/core.h>
#include <nvrtc.h>

#include <array>
#include <memory>

#include "roe/egraph/error.h"

namespace roe {

SharedLibrary load_toolkit_library(std::string_view name) {
  constexpr int kMajor = CUDART_VERSION / 1000;
  const std::string file = fmt::format("lib{}.so.{}", name, kMajor);
  return SharedLibrary(
      {file, "/usr/local/cuda/lib64/" + file},
      fmt::format("install the CUDA {} libraries, or add their folder to LD_LIBRARY_PATH", kMajor));
}

std::string compile_with_nvrtc(const std::string& source, int architecture) {
  const SharedLibrary nvrtc = load_toolkit_library("nvrtc");
  const auto check = [&](nvrtcResult status, const std::string& log = "") {
    if (status != NVRTC_SUCCESS) {
      throw Error(fmt::format("NVRTC failed: {}\n{}",
                              ROE_FUNCTION_FROM(nvrtc, nvrtcGetErrorString)(status), log));
    }
  };
  nvrtcProgram program = nullptr;
  check(ROE_FUNCTION_FROM(nvrtc, nvrtcCreateProgram)(&program, source.c_str(), "kernels.cu", 0,
                                                     nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(
      &program, ROE_FUNCTION_FROM(nvrtc, nvrtcDestroyProgram));
  const auto fetch = [&](auto* get_size, auto* get) {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    check(get(program, bytes.data()));
    return bytes;
  };

  const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
  const std::array<const char*, 1> options = {target.c_str()};
  const nvrtcResult status =
      ROE_FUNCTION_FROM(nvrtc, nvrtcCompileProgram)(program, 1, options.data());
  check(status, fetch(ROE_FUNCTION_FROM(nvrtc, nvrtcGetProgramLogSize),
                      ROE_FUNCTION_FROM(nvrtc, nvrtcGetProgramLog)));
  return fetch(ROE_FUNCTION_FROM(nvrtc, nvrtcGetCUBINSize),
               ROE_FUNCTION_FROM(nvrtc, nvrtcGetCUBIN));
}

}  // namespace roe
