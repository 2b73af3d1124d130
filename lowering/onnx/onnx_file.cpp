#include "lowering/onnx/onnx_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>

#include "support/files.h"
#include "support/shared_library.h"
#include "support/source.h"

namespace roe::onnx {
namespace {

namespace fs = std::filesystem;

// ONNX's numbers for the types that roe reads.
constexpr std::int64_t kFloat = 1;
constexpr std::int64_t kInt32 = 6;
constexpr std::int64_t kInt64 = 7;
constexpr std::int64_t kBool = 9;
constexpr std::int64_t kFloat16 = 10;
constexpr std::int64_t kBFloat16 = 16;

float widened_float16(std::uint32_t bits) {
  const std::uint32_t exponent = bits >> 10 & 31;
  const std::uint32_t fraction = bits & 1023;
  const float size =
      exponent == 0
          ? static_cast<float>(fraction) * 0x1p-24F
          : std::bit_cast<float>((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
  return (bits & 0x8000) != 0 ? -size : size;
}

// For half precision and bools, whose elements may lie `stored_size` bytes apart.
std::string converted(std::string_view bytes, std::size_t stored_size, std::int64_t data_type) {
  const std::size_t size = data_type == kBool ? 1 : sizeof(float);
  std::string result(bytes.size() / stored_size * size, '\0');
  for (std::size_t i = 0; i < result.size() / size; ++i) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &bytes[i * stored_size], stored_size);
    bits = data_type == kBool       ? static_cast<std::uint32_t>(bits != 0)
           : data_type == kBFloat16 ? bits << 16
                                    : std::bit_cast<std::uint32_t>(widened_float16(bits));
    std::memcpy(&result[i * size], &bits, size);
  }
  return result;
}

bool lies_within(const fs::path& file, const fs::path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

// A download cache may keep both the model and its data as links into one other folder, so the
// folder that the model's own link leads to counts as well.
fs::path external_file(const std::string& location, const fs::path& model) {
  const fs::path relative = fs::path(location).lexically_normal();
  const fs::path folder = fs::absolute(model).parent_path();
  const auto refuse = [&](std::string_view why) {
    throw Error(fmt::format("its data is in {}, which {}", abbreviate(quote(location)), why));
  };
  if (relative.empty() || location.find('\0') != std::string::npos) {
    refuse("is no file name");
  }
  if (relative.is_absolute() || *relative.begin() == "..") {
    refuse("is outside the model's folder");
  }
  std::error_code error;
  fs::path file = fs::canonical(folder / relative, error);
  if (error) {
    refuse("cannot be read: " + error.message());
  }
  if (!lies_within(file, fs::canonical(folder)) &&
      !lies_within(file, fs::weakly_canonical(model).parent_path())) {
    refuse("is a link to a file outside the model's folder");
  }
  if (!fs::is_regular_file(file, error)) {
    refuse("is not a plain file");
  }
  return file;
}

void require_size(std::size_t found, std::size_t wanted, const Tensor& tensor) {
  if (found != wanted) {
    throw Error(fmt::format("it has {} bytes, and {} of shape {} takes {}", found,
                            data_type_name(tensor.data_type), to_string(tensor.dims), wanted));
  }
}

std::string external_bytes(const Tensor& tensor, std::map<std::string, std::string> entries,
                           std::size_t wanted, const fs::path& model) {
  const auto number = [&](const char* key, std::size_t otherwise) {
    const std::string& text = entries[key];
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), otherwise);
    if (!text.empty() && (error != std::errc() || end != text.data() + text.size())) {
      throw Error(fmt::format("the {} of its data is {}, which is no count of bytes", key,
                              abbreviate(quote(text))));
    }
    return otherwise;
  };
  const fs::path path = external_file(entries["location"], model);
  const std::size_t offset = number("offset", 0);
  require_size(number("length", wanted), wanted, tensor);
  std::error_code error;
  if (const std::size_t size = fs::file_size(path, error);
      offset > size || wanted > size - offset) {
    throw Error(fmt::format("its data is {} bytes from offset {} of `{}`, which is cut short at {}",
                            wanted, offset, path.string(), size));
  }
  std::string bytes(wanted, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(to_signed(offset)).read(bytes.data(), std::ssize(bytes))) {
    throw Error(fmt::format("its data in `{}` cannot be read", path.string()));
  }
  return bytes;
}

}  // namespace

Model read_model(const fs::path& path) {
  const std::string bytes = read_file(path, std::numeric_limits<int>::max());
  const SharedLibrary plugin =
      SharedLibrary::plugin(ROE_PLUGIN_FOLDER, ROE_ONNX_PLUGIN,
                            "install ONNX's library (libonnx-dev on Debian), and build roe again "
                            "if it was not there before");
  Model model;
  if (!ROE_FUNCTION_FROM(plugin, roe_parse_onnx)(bytes.data(), static_cast<int>(bytes.size()),
                                                 &model)) {
    throw Error(fmt::format("cannot read `{}`: {}", path.string(),
                            bytes.starts_with("version https://git-lfs")
                                ? "it is a Git LFS pointer; fetch the model with `git lfs pull`"
                                : "it is cut short or damaged, or is not an ONNX model"));
  }
  return model;
}

std::optional<ElementType> element_type_of(std::int64_t data_type) {
  switch (data_type) {
    case kFloat:
    case kFloat16:
    case kBFloat16:
      return ElementType::F32;
    case kInt64:
      return ElementType::I64;
    case kInt32:
      return ElementType::I32;
    case kBool:
      return ElementType::Bool;
    default:
      return std::nullopt;
  }
}

bool is_half_precision(std::int64_t data_type) {
  return data_type == kFloat16 || data_type == kBFloat16;
}

std::string data_type_name(std::int64_t data_type) {
  constexpr std::array kNames = {
      "undefined",      "float",      "uint8",          "int8",       "uint16",   "int16",
      "int32",          "int64",      "string",         "bool",       "float16",  "double",
      "uint32",         "uint64",     "complex64",      "complex128", "bfloat16", "float8e4m3fn",
      "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4",      "int4"};
  return data_type >= 0 && data_type < std::ssize(kNames) ? kNames.at(to_size(data_type))
                                                          : fmt::format("number {}", data_type);
}

void check_maybe_empty(Shape shape) {
  std::ranges::replace(shape, 0, 1);
  check_shape(shape);
}

TypedTensor take_values(Tensor& tensor, const fs::path& path) {
  const std::optional<ElementType> type = element_type_of(tensor.data_type);
  if (!type) {
    throw Error(fmt::format("its type, {}, is not supported", data_type_name(tensor.data_type)));
  }
  check_maybe_empty(tensor.dims);
  const bool is_half = is_half_precision(tensor.data_type);
  const std::size_t size = tensor.stored_size != 0 ? tensor.stored_size
                           : is_half               ? 2
                                                   : host_size(*type);
  const std::size_t wanted = element_count(tensor.dims) * size;
  std::string bytes = tensor.external ? external_bytes(tensor, *tensor.external, wanted, path)
                                      : std::move(tensor.bytes);
  require_size(bytes.size(), wanted, tensor);
  return {tensor.dims, *type,
          is_half || type == ElementType::Bool ? converted(bytes, size, tensor.data_type)
                                               : std::move(bytes)};
}

}  // namespace roe::onnx
