#include "extract/formats/egglog_ops.h"

#include <fmt/core.h>

#include <cmath>

#include "egraph/values/big_numbers.h"
#include "egraph/values/value_text.h"
#include "support/number_text.h"

namespace roe {
namespace {

std::string float_op(double value) {
  const double size = std::abs(value);
  if (!std::isfinite(value) || size == 0 || (size >= 1e-4 && size < 1e16)) {
    return f64_text(value);
  }
  const auto [digits, exponent] = shortest_digits(value);
  return fmt::format("{}e{}", digits, exponent);
}

// Rust also escapes unprintable characters outside ASCII. Here they stay as they are.
std::string string_op(std::string_view text) {
  using namespace std::string_view_literals;
  constexpr auto kEscaped = "\"\\\n\r\t\0"sv;
  constexpr auto kLetters = "\"\\nrt0"sv;
  std::string op = "\"";
  for (const char c : text) {
    if (const std::size_t at = kEscaped.find(c); at != std::string_view::npos) {
      op += {'\\', kLetters[at]};
    } else if (const unsigned byte = static_cast<unsigned char>(c); byte < ' ' || byte == 0x7F) {
      op += fmt::format("\\u{{{:x}}}", byte);
    } else {
      op += c;
    }
  }
  return op + '"';
}

}  // namespace

std::string egglog_op(const Values& values, SortId sort, Word word) {
  switch (const SortInfo& info = values.sort(sort); info.kind) {
    case SortKind::F64:
      return float_op(values.to_f64(word));
    case SortKind::String:
      return sort == kStringSort ? string_op(values.to_string(word))
                                 : base_value_text(values, sort, word);
    case SortKind::BigInt:
      return mpz_class(BigIntView(values, word).get()).get_str();
    case SortKind::BigRat:
    case SortKind::Rational: {
      const mpq_class fraction(BigRatView(values, word).get());
      return fmt::format("Ratio {{ numer: {}, denom: {} }}", fraction.get_num().get_str(),
                         fraction.get_den().get_str());
    }
    case SortKind::Vec:
      return "vec-of";
    case SortKind::Pair:
      return info.name;
    case SortKind::Function:
      return values.callee(values.words(word)[0]).name;
    default:
      return info.is_container() ? container_head(values, sort, word)
                                 : base_value_text(values, sort, word);
  }
}

}  // namespace roe
