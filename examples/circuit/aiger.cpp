#include "aiger.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ostream>
#include <stdexcept>
#include <unordered_map>
#include <utility>

namespace circuit {
namespace {

using std::to_string;

// Half of what a literal can hold, which leaves room for the gates that optimizing tries.
constexpr std::uint32_t kMostVariables = 1U << 30;
constexpr std::string_view kBlanks = " \t\r";

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

// Removes the first word of a trimmed line, and returns it.
std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find_first_of(kBlanks));
  line = trim(line.substr(word.size()));
  return word;
}

// For a message: short, and with nothing that a terminal would act on.
std::string quote(std::string_view text) {
  std::string shown(text.substr(0, 30));
  std::ranges::replace_if(shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return "`" + shown + (shown.size() < text.size() ? "...`" : "`");
}

std::string nth(const std::string& what, std::size_t index, std::size_t count) {
  return what + " " + to_string(index + 1) + " of " + to_string(count);
}

class Reader {
 public:
  Reader(std::string_view name, std::string_view bytes) : name_(name), bytes_(bytes) {}

  Aiger read() {
    read_header();
    if (format_ == Format::Binary) {
      read_binary();
    } else {
      read_ascii();
    }
    std::vector<std::string> symbols = read_symbols();
    return {std::move(circuit_), std::move(symbols)};
  }

 private:
  // A gate or an output as the file has it. An output has only a `left`.
  struct Entry {
    Gate operands;
    std::size_t offset = 0;
  };

  enum class State : std::uint8_t { Waiting, OnPath, Placed };

  // A variable of an ASCII file, whose numbers and order are free.
  struct Definition {
    Entry entry = {};
    State state = State::Waiting;
    Literal literal = kFalse;  // In the circuit, once it is placed.
  };

  std::string line_at(std::size_t offset) const {
    return to_string(std::ranges::count(bytes_.substr(0, offset), '\n') + 1);
  }

  // From a binary file's gates on, lines cannot be counted.
  [[noreturn]] void fail_at(std::size_t offset, const std::string& cause) const {
    const std::string place =
        offset < binary_start_ ? line_at(offset) : " byte " + to_string(offset);
    throw std::runtime_error(std::string(name_) + ":" + place + ": error: " + cause);
  }

  [[noreturn]] void fail(const std::string& cause) const { fail_at(start_, cause); }

  std::string_view read_line(const std::string& what) {
    start_ = next_;
    if (next_ == bytes_.size()) {
      fail("the file ends before " + what);
    }
    const std::size_t end = std::min(bytes_.find('\n', next_), bytes_.size());
    next_ = std::min(end + 1, bytes_.size());
    return trim(bytes_.substr(start_, end - start_));
  }

  std::uint32_t parse_number(std::string_view word, const std::string& what) const {
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error == std::errc::result_out_of_range) {
      fail(quote(word) + " is too large for " + what);
    }
    if (error != std::errc() || end != word.data() + word.size()) {
      fail("expected a number for " + what + ", but found " + quote(word));
    }
    return number;
  }

  std::vector<std::uint32_t> parse_numbers(std::string_view line, const std::string& what) const {
    std::vector<std::uint32_t> numbers;
    while (!line.empty()) {
      numbers.push_back(parse_number(take_word(line), what));
    }
    return numbers;
  }

  std::vector<Literal> read_literals(std::size_t count, const std::string& what) {
    std::vector<Literal> literals = parse_numbers(read_line(what), what);
    if (literals.size() != count) {
      fail(what + " needs " + (count == 1 ? "1 literal" : to_string(count) + " literals") +
           ", but this line has " + to_string(literals.size()));
    }
    for (const Literal literal : literals) {
      if (variable_of(literal) > variables_) {
        fail("literal " + to_string(literal) + " is beyond the header's largest variable, " +
             to_string(variables_));
      }
    }
    return literals;
  }

  void read_header() {
    if (bytes_.starts_with("\xFF\xFE") || bytes_.starts_with("\xFE\xFF")) {
      fail("the file is in UTF-16; save it as ASCII or UTF-8");
    }
    next_ = bytes_.starts_with("\xEF\xBB\xBF") ? 3 : 0;
    std::string_view line = read_line("the header");
    if (line.find('\r') != std::string_view::npos && line.starts_with("aag")) {
      fail("lines end in a carriage return alone; save the file with LF or CRLF");
    }
    const std::string_view magic = take_word(line);
    if (magic != "aig" && magic != "aag") {
      fail("not an AIGER file: it starts with " + quote(magic) + ", and not `aig` or `aag`");
    }
    format_ = magic == "aig" ? Format::Binary : Format::Ascii;
    if (format_ == Format::Binary && bytes_.substr(0, next_).ends_with("\r\n")) {
      fail("a binary file has CRLF line ends, so copying it as text may have changed its gates");
    }

    std::vector<std::uint32_t> counts = parse_numbers(line, "the header");
    if (counts.size() < 5 || counts.size() > 9) {
      fail("the header needs the counts M I L O A, and at most B C J F after them, but it has " +
           to_string(counts.size()));
    }
    counts.resize(9);
    check_combinational(counts);
    variables_ = counts[0];
    circuit_.inputs = counts[1];
    outputs_ = counts[3];
    gates_ = counts[4];
    if (variables_ > kMostVariables) {
      fail("the header has more variables than the limit of " + to_string(kMostVariables));
    }
    const std::uint64_t defined = std::uint64_t{circuit_.inputs} + gates_;
    if (format_ == Format::Binary ? defined != variables_ : defined > variables_) {
      fail("the header's largest variable is " + to_string(variables_) +
           ", but its inputs and gates add up to " + to_string(defined));
    }
  }

  void check_combinational(const std::vector<std::uint32_t>& counts) const {
    constexpr std::array<std::pair<std::size_t, std::string_view>, 5> kSequential = {
        {{2, "latches"},
         {5, "bad-state properties"},
         {6, "invariant constraints"},
         {7, "justice properties"},
         {8, "fairness constraints"}}};
    for (const auto& [field, what] : kSequential) {
      if (counts[field] != 0) {
        fail("the circuit has " + std::string(what) + " (" + to_string(counts[field]) +
             "); only combinational circuits with plain outputs can be optimized");
      }
    }
  }

  std::vector<Entry> read_outputs() {
    std::vector<Entry> outputs;
    while (outputs.size() < outputs_) {
      const Literal output = read_literals(1, nth("output", outputs.size(), outputs_))[0];
      outputs.push_back({{.left = output}, start_});
    }
    return outputs;
  }

  void read_binary() {
    for (const Entry& output : read_outputs()) {
      circuit_.outputs.push_back(output.operands.left);
    }
    binary_start_ = next_;
    while (circuit_.gates.size() < gates_) {
      const Literal gate = circuit_.literal_of(circuit_.gates.size());
      const Literal left = read_operand(gate);
      if (left == gate) {
        fail(this_gate() + " is its own operand, which is a cycle");
      }
      circuit_.gates.push_back({left, read_operand(left)});
    }
  }

  std::string this_gate() const { return nth("gate", circuit_.gates.size(), gates_); }

  // An operand is stored as its distance below `from`, seven bits a byte and the lowest first.
  Literal read_operand(Literal from) {
    start_ = next_;
    std::uint64_t distance = 0;
    for (unsigned shift = 0; shift < 32; shift += 7) {
      if (next_ == bytes_.size()) {
        fail_at(next_, "the file ends in " + this_gate());
      }
      const auto byte = static_cast<unsigned char>(bytes_[next_++]);
      distance |= std::uint64_t{byte & 127U} << shift;
      if (distance > from) {
        fail(this_gate() + " has an operand below literal 0");
      }
      if (byte < 128) {
        return from - static_cast<Literal>(distance);
      }
    }
    fail(this_gate() + " has a number of more than 5 bytes");
  }

  void read_ascii() {
    definitions_[0].state = State::Placed;
    for (std::uint32_t i = 0; i < circuit_.inputs; ++i) {
      Definition& input = define(read_literals(1, nth("input", i, circuit_.inputs))[0]);
      input.state = State::Placed;
      input.literal = 2 * (i + 1);
    }
    const std::vector<Entry> outputs = read_outputs();
    std::vector<Definition*> gates;
    while (gates.size() < gates_) {
      const std::vector<Literal> line = read_literals(3, nth("gate", gates.size(), gates_));
      gates.push_back(&define(line[0]));
      gates.back()->entry.operands = {line[1], line[2]};
    }
    for (Definition* gate : gates) {
      place(*gate);
    }
    for (const auto& [operands, offset] : outputs) {
      circuit_.outputs.push_back(placed(operands.left, offset));
    }
  }

  Definition& define(Literal literal) {
    if (literal <= kTrue || is_negated(literal)) {
      fail("literal " + to_string(literal) + " cannot be defined, because it is " +
           (literal <= kTrue ? "a constant" : "negated"));
    }
    const auto [found, is_new] =
        definitions_.try_emplace(variable_of(literal), Definition{{{}, start_}});
    if (!is_new) {
      fail("literal " + to_string(literal) + " is defined twice, first on line " +
           line_at(found->second.entry.offset));
    }
    return found->second;
  }

  Definition& definition_of(Literal literal, std::size_t used_at) {
    const auto found = definitions_.find(variable_of(literal));
    if (found == definitions_.end()) {
      fail_at(used_at, "literal " + to_string(literal) + " is undefined: no input or gate has it");
    }
    return found->second;
  }

  Literal placed(Literal literal, std::size_t used_at) {
    return definition_of(literal, used_at).literal ^ (literal % 2);
  }

  // Appends a gate to the circuit after the gates that it needs, depth first.
  void place(Definition& root) {
    for (std::vector<Definition*> path = {&root}; root.state != State::Placed;) {
      Definition& gate = *path.back();
      gate.state = State::OnPath;
      const auto [left, right] = gate.entry.operands;
      const std::size_t offset = gate.entry.offset;
      const Literal next = definition_of(left, offset).state == State::Placed ? right : left;
      Definition& operand = definition_of(next, offset);
      if (operand.state == State::OnPath) {
        fail_at(offset, "literal " + to_string(next) + " depends on itself, which is a cycle");
      }
      if (operand.state == State::Waiting) {
        path.push_back(&operand);
        continue;
      }
      gate.literal = circuit_.literal_of(circuit_.gates.size());
      gate.state = State::Placed;
      circuit_.gates.push_back({placed(left, offset), placed(right, offset)});
      path.pop_back();
    }
  }

  std::vector<std::string> read_symbols() {
    std::vector<std::string> symbols;
    while (next_ != bytes_.size()) {
      const std::string_view line = read_line("a symbol");
      std::string_view name = line;
      const std::string_view word = take_word(name);
      if (word == "c") {
        break;
      }
      if (line.empty()) {
        continue;
      }
      if (name.empty() || (word[0] != 'i' && word[0] != 'o')) {
        fail("after the header's count of gates, " + to_string(gates_) +
             ", expected a symbol such as `i0 name` or a comment's `c`, but found " + quote(line));
      }
      const std::uint32_t position = parse_number(word.substr(1), "a symbol's position");
      if (position >= (word[0] == 'i' ? circuit_.inputs : outputs_)) {
        fail("symbol " + quote(word) + " names an " + (word[0] == 'i' ? "input" : "output") +
             " that the circuit does not have");
      }
      symbols.push_back(word[0] + to_string(position) + " " + std::string(name));
    }
    return symbols;
  }

  std::string_view name_;
  std::string_view bytes_;
  std::size_t start_ = 0;  // Of the line or number that was read last.
  std::size_t next_ = 0;
  std::size_t binary_start_ = std::string_view::npos;

  Format format_ = Format::Ascii;
  std::uint32_t variables_ = 0;
  std::uint32_t outputs_ = 0;
  std::uint32_t gates_ = 0;

  std::unordered_map<std::uint32_t, Definition> definitions_;  // By the file's variable.
  Circuit circuit_;
};

void write_distance(std::ostream& stream, std::uint32_t distance) {
  for (; distance >= 128; distance >>= 7) {
    stream.put(static_cast<char>(distance | 128));
  }
  stream.put(static_cast<char>(distance));
}

}  // namespace

Aiger read_aiger(std::string_view name, std::string_view bytes) {
  return Reader(name, bytes).read();
}

void write_aiger(std::ostream& stream, const Aiger& aiger, Format format) {
  const Circuit& circuit = aiger.circuit;
  stream << (format == Format::Binary ? "aig " : "aag ") << circuit.inputs + circuit.gates.size()
         << ' ' << circuit.inputs << " 0 " << circuit.outputs.size() << ' ' << circuit.gates.size()
         << '\n';
  for (std::uint32_t i = 0; format == Format::Ascii && i < circuit.inputs; ++i) {
    stream << 2 * (i + 1) << '\n';
  }
  for (const Literal output : circuit.outputs) {
    stream << output << '\n';
  }
  for (std::size_t i = 0; i < circuit.gates.size(); ++i) {
    const Literal gate = circuit.literal_of(i);
    const auto [low, high] = std::minmax(circuit.gates[i].left, circuit.gates[i].right);
    if (format == Format::Binary) {
      write_distance(stream, gate - high);
      write_distance(stream, high - low);
    } else {
      stream << gate << ' ' << high << ' ' << low << '\n';
    }
  }
  for (const std::string& symbol : aiger.symbols) {
    stream << symbol << '\n';
  }
}

}  // namespace circuit
