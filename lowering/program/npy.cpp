#include "lowering/program/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "support/source.h"

namespace roe {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

std::string_view take(std::string_view& bytes, std::size_t count) {
  if (bytes.size() < count) {
    throw Error("it is cut short");
  }
  return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

std::string_view take_header(std::string_view& bytes) {
  if (!bytes.starts_with(kMagic)) {
    throw Error("it is not a .npy file; write it with numpy.save");
  }
  const std::string_view version = take(bytes, kMagic.size() + 2).substr(kMagic.size());
  const std::string_view digits = take(bytes, version[0] == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t i = digits.size(); i-- != 0;) {
    length = length << 8 | static_cast<unsigned char>(digits[i]);
  }
  return take(bytes, length);
}

// The header is a Python dictionary. This is the text after a key's colon.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  const std::size_t start =
      colon == std::string_view::npos ? colon : header.find_first_not_of(' ', colon + 1);
  if (start == std::string_view::npos) {
    throw Error(fmt::format("its header has no `{}`", key));
  }
  return header.substr(start);
}

Shape parse_shape(std::string_view tuple) {
  Shape shape;
  for (std::size_t at = tuple.find_first_not_of("(, L");
       tuple.substr(std::min(at, tuple.size()), 1) != ")";) {
    const char* start = tuple.begin() + std::min(at, tuple.size());
    const auto [end, error] = std::from_chars(start, tuple.end(), shape.emplace_back());
    if (error != std::errc()) {
      throw Error("its header has a malformed shape");
    }
    at = tuple.find_first_not_of(", L", static_cast<std::size_t>(end - tuple.begin()));
  }
  check_shape(shape);
  return shape;
}

template <class Number>
float decode(std::string_view data, std::size_t index, bool big_endian) {
  std::array<char, sizeof(Number)> bytes{};
  data.copy(bytes.data(), bytes.size(), index * bytes.size());
  if (big_endian) {
    std::ranges::reverse(bytes);
  }
  return static_cast<float>(std::bit_cast<Number>(bytes));
}

}  // namespace

HostTensor from_npy(std::string_view bytes) {
  const std::string_view header = take_header(bytes);
  std::string_view type = value_of(header, "descr").substr(1);
  type = type.substr(0, type.find_first_of("'\""));
  if (type != "<f4" && type != ">f4" && type != "<f8" && type != ">f8") {
    throw Error(
        fmt::format("its elements are `{}`; save them as float32 or float64", abbreviate(type)));
  }
  HostTensor tensor{parse_shape(value_of(header, "shape")), {}};
  const std::size_t count = element_count(tensor.shape);
  const std::string_view data = take(bytes, count * (type[2] == '4' ? 4 : 8));

  const bool transposed = value_of(header, "fortran_order").starts_with("True");
  const Shape reversed(tensor.shape.rbegin(), tensor.shape.rend());
  Strides strides = dense_strides(reversed);
  std::ranges::reverse(strides);
  tensor.values.resize(count);
  if (type == "<f4" && !transposed) {
    data.copy(reinterpret_cast<char*>(tensor.values.data()), data.size());
    return tensor;
  }
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t stored = transposed ? strided_index(i, tensor.shape, strides) : i;
    tensor.values[i] = type[2] == '4' ? decode<float>(data, stored, type[0] == '>')
                                      : decode<double>(data, stored, type[0] == '>');
  }
  return tensor;
}

std::string to_npy(const HostTensor& tensor) {
  std::string header =
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}{}), }}",
                  fmt::join(tensor.shape, ", "), tensor.shape.size() == 1 ? "," : "");
  const std::size_t lead = kMagic.size() + 4;
  header.append(63 - (lead + header.size()) % 64, ' ').push_back('\n');
  std::string bytes(kMagic);
  bytes +=
      {'\1', '\0', static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  bytes += header;
  return bytes.append(reinterpret_cast<const char*>(tensor.values.data()),
                      tensor.values.size() * sizeof(float));
}

std::string npy_file_name(std::string_view tensor_name) {
  std::string name;
  for (const char c : tensor_name) {
    const auto byte = static_cast<unsigned char>(c);
    name += byte < ' ' || c == '/' || c == '\\' || c == '%' ? fmt::format("%{:02X}", byte)
                                                            : std::string(1, c);
  }
  return name + ".npy";
}

}  // namespace roe
