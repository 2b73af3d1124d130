#include "support/number_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace roe {

ShortestDigits shortest_digits(double value) {
  std::array<char, 32> buffer{};
  const std::string text(
      buffer.data(),
      std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::scientific).ptr);
  return {text.substr(0, text.find('e')), std::stoi(text.substr(text.find('e') + 1))};
}

std::string f64_text(double value) {
  if (!std::isfinite(value)) {
    return std::isnan(value) ? "NaN" : fmt::format("{}", value);
  }
  auto [text, exponent] = shortest_digits(std::abs(value));
  std::erase(text, '.');
  text.insert(0, static_cast<std::size_t>(std::max(0, -exponent)), '0');
  const std::size_t point = static_cast<std::size_t>(std::max(0, exponent)) + 1;
  text.resize(std::max(text.size(), point + 1), '0');
  return text.insert(point, ".").insert(0, std::signbit(value) ? "-" : "");
}

}  // namespace roe
