#include "lowering/program/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <utility>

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

// An element type as NumPy writes it: `<f4`.
struct NpyType {
  bool big_endian;
  char kind;
  std::size_t size;

  // The bits of an element, with a signed integer's sign carried up.
  std::uint64_t bits_at(std::string_view data, std::size_t index) const {
    const auto byte = [&](std::size_t rank) {
      return static_cast<unsigned char>(data[index * size + (big_endian ? rank : size - 1 - rank)]);
    };
    std::uint64_t bits = kind == 'i' && byte(0) >= 0x80 ? ~std::uint64_t{0} : 0;
    for (std::size_t rank = 0; rank < size; ++rank) {
      bits = bits << 8 | byte(rank);
    }
    return bits;
  }
};

std::string_view npy_type_text(ElementType type) {
  return std::array{"<f4", "<i8", "<i4", "|b1"}.at(static_cast<std::size_t>(type));
}

NpyType parse_type(std::string_view text, ElementType wanted) {
  const bool is_float = wanted == ElementType::F32;
  const auto among = [&](std::size_t at, std::string_view letters) {
    return letters.find(text[at]) != std::string_view::npos;
  };
  if (text.size() != 3 || !among(0, "<>|") || !among(1, is_float ? "f" : "iub") ||
      !among(2, is_float ? "48" : "1248")) {
    throw Error(fmt::format("its elements are `{}`; save them as {}", abbreviate(text),
                            std::array{"float32 or float64", "int64", "int32", "bool"}.at(
                                static_cast<std::size_t>(wanted))));
  }
  return {text[0] == '>', text[1], to_size(text[2] - '0')};
}

// The bits of the same number as an element of type `wanted`.
std::uint64_t converted_bits(std::uint64_t bits, const NpyType& given, ElementType wanted) {
  if (wanted == ElementType::F32) {
    return given.size == 4
               ? bits
               : std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
  }
  const auto value = static_cast<std::int64_t>(bits);
  if ((given.kind == 'u' && value < 0) || (wanted == ElementType::Bool && bits > 1) ||
      (wanted == ElementType::I32 && !std::in_range<std::int32_t>(value))) {
    throw Error(fmt::format("it holds {}, which is no {}",
                            given.kind == 'u' ? std::to_string(bits) : std::to_string(value),
                            name_of(wanted)));
  }
  return bits;
}

}  // namespace

TypedTensor from_npy(std::string_view bytes, ElementType type) {
  static_assert(std::endian::native == std::endian::little);
  const std::string_view header = take_header(bytes);
  std::string_view text = value_of(header, "descr").substr(1);
  text = text.substr(0, text.find_first_of("'\""));
  const NpyType given = parse_type(text, type);
  TypedTensor tensor{parse_shape(value_of(header, "shape")), type};
  const std::size_t count = element_count(tensor.shape);
  const std::string_view data = take(bytes, count * given.size);

  const bool transposed = value_of(header, "fortran_order").starts_with("True");
  if (text == npy_type_text(type) && !transposed) {
    tensor.bytes = data;
    return tensor;
  }
  const Shape reversed(tensor.shape.rbegin(), tensor.shape.rend());
  Strides strides = dense_strides(reversed);
  std::ranges::reverse(strides);
  tensor.bytes.resize(count * host_size(type));
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t stored = transposed ? strided_index(i, tensor.shape, strides) : i;
    const std::uint64_t bits = converted_bits(given.bits_at(data, stored), given, type);
    std::memcpy(&tensor.bytes[i * host_size(type)], &bits, host_size(type));
  }
  return tensor;
}

std::string npy_header(const Shape& shape, ElementType type) {
  std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  npy_type_text(type), fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  const std::size_t lead = kMagic.size() + 4;
  header.append(63 - (lead + header.size()) % 64, ' ').push_back('\n');
  std::string bytes(kMagic);
  bytes +=
      {'\1', '\0', static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return bytes + header;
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
