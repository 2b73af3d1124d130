#include "lowering/program_json.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "egraph/source.h"

namespace roe {
namespace {

using Json = nlohmann::ordered_json;
using Tensor = ExecutionProgram::Tensor;

constexpr std::string_view kFormat = "roe-program";
constexpr std::uint64_t kVersion = 1;

Json json_of(const Tensor& tensor) {
  return {{"byte_offset", tensor.byte_offset}, {"shape", tensor.shape}};
}

Json json_of(const std::vector<ExecutionProgram::NamedTensor>& tensors) {
  Json list = Json::array();
  for (const auto& [name, tensor] : tensors) {
    list.push_back({{"name", name}});
    list.back().update(json_of(tensor));
  }
  return list;
}

// Copying a JSON value recurses on its depth, so the reader takes references only.
using Parsed = nlohmann::json;

const Parsed& field(const Parsed& object, const char* key, Parsed::value_t type, const char* what) {
  if (!object.is_object() || !object.contains(key) || object[key].type() != type) {
    throw Error(fmt::format("`{}` must be {}", key, what));
  }
  return object[key];
}

std::uint64_t whole(const Parsed& object, const char* key) {
  return field(object, key, Parsed::value_t::number_unsigned, "a whole number, 0 or more");
}

std::string text_in(const Parsed& object, const char* key) {
  return field(object, key, Parsed::value_t::string, "a string");
}

template <class Read>
auto read_list(const Parsed& object, const char* key, const Read& read) {
  std::vector<decltype(read(object))> items;
  for (const Parsed& item : field(object, key, Parsed::value_t::array, "a list")) {
    try {
      items.push_back(read(item));
    } catch (const Error& error) {
      throw Error(fmt::format("{}[{}]: {}", key, items.size(), error.cause()));
    }
  }
  return items;
}

class ProgramReader {
 public:
  explicit ProgramReader(const Parsed& root)
      : root_(root), arena_bytes_(whole(root, "arena_bytes")) {}

  ExecutionProgram read() const {
    const auto named = [this](const Parsed& item) {
      return ExecutionProgram::NamedTensor{text_in(item, "name"), tensor(item)};
    };
    return {arena_bytes_,
            read_list(root_, "inputs", named),
            read_list(root_, "weights", named),
            read_list(root_, "constants", [this](const Parsed& item) { return constant(item); }),
            read_list(root_, "nodes", [this](const Parsed& item) { return node(item); }),
            read_list(root_, "outputs", named)};
  }

 private:
  std::size_t offset(const Parsed& item, std::size_t bytes) const {
    const std::size_t at = whole(item, "byte_offset");
    if (at > arena_bytes_ || bytes > arena_bytes_ - at) {
      throw Error(fmt::format("{} bytes at offset {} lie outside the arena of {}", bytes, at,
                              arena_bytes_));
    }
    if (at % ExecutionProgram::kAlignment != 0) {
      throw Error(
          fmt::format("offset {} is not a multiple of {}", at, ExecutionProgram::kAlignment));
    }
    return at;
  }

  Tensor tensor(const Parsed& item) const {
    const Shape shape = read_list(item, "shape", [](const Parsed& extent) {
      return extent.is_number_integer() ? extent.get<std::int64_t>()
                                        : throw Error("expected a whole number");
    });
    check_shape(shape);
    return {offset(item, byte_count(shape)), shape};
  }

  ExecutionProgram::Constant constant(const Parsed& item) const {
    const std::uint64_t bits = whole(item, "f32_bits");
    if (bits >> 32 != 0) {
      throw Error("`f32_bits` must fit 32 bits");
    }
    return {offset(item, sizeof(float)), static_cast<std::uint32_t>(bits)};
  }

  ExecutionProgram::Node node(const Parsed& item) const {
    const std::optional<TensorOp> op = tensor_op_named(text_in(item, "op"));
    if (!op || operand_count(*op) == 0) {
      throw Error(fmt::format("unknown op `{}`", abbreviate(text_in(item, "op"))));
    }
    ExecutionProgram::Node read{
        *op, tensor(field(item, "output", Parsed::value_t::object, "a tensor")),
        read_list(item, "inputs", [this](const Parsed& input) { return tensor(input); })};
    if (read.inputs.size() != operand_count(*op)) {
      throw Error(fmt::format("{} takes {} inputs, not {}", name_of(*op), operand_count(*op),
                              read.inputs.size()));
    }
    std::vector<Shape> shapes;
    for (const Tensor& input : read.inputs) {
      shapes.push_back(input.shape);
      if (input.byte_offset < read.output.byte_offset + byte_count(read.output.shape) &&
          read.output.byte_offset < input.byte_offset + byte_count(input.shape)) {
        throw Error("its output overlaps one of its inputs");
      }
    }
    if (const Shape shape = result_shape(*op, shapes); shape != read.output.shape) {
      throw Error(fmt::format("its output must have shape {}, not {}", to_string(shape),
                              to_string(read.output.shape)));
    }
    return read;
  }

  const Parsed& root_;
  std::size_t arena_bytes_;
};

}  // namespace

std::string to_json(const ExecutionProgram& program) {
  Json constants = Json::array();
  for (const auto& [byte_offset, bits] : program.constants) {
    constants.push_back({{"byte_offset", byte_offset}, {"f32_bits", bits}});
  }
  Json nodes = Json::array();
  for (const ExecutionProgram::Node& node : program.nodes) {
    Json inputs = Json::array();
    for (const Tensor& input : node.inputs) {
      inputs.push_back(json_of(input));
    }
    nodes.push_back(
        {{"op", name_of(node.op)}, {"output", json_of(node.output)}, {"inputs", inputs}});
  }
  const Json root = {{"format", kFormat},
                     {"version", kVersion},
                     {"arena_bytes", program.arena_bytes},
                     {"inputs", json_of(program.inputs)},
                     {"weights", json_of(program.weights)},
                     {"constants", constants},
                     {"nodes", nodes},
                     {"outputs", json_of(program.outputs)}};
  return root.dump(1) + '\n';
}

ExecutionProgram program_from_json(std::string_view text) {
  Parsed root;
  try {
    root = Parsed::parse(text);
  } catch (const Parsed::exception& error) {
    const std::string_view message = error.what();
    throw Error(fmt::format("not JSON: {}", message.substr(message.find(']') + 2)));
  }
  if (!root.is_object() || !root.contains("format") || root["format"] != kFormat) {
    throw Error("not a program that `roe compile` wrote");
  }
  if (const std::uint64_t version = whole(root, "version"); version != kVersion) {
    throw Error(
        fmt::format("its format has version {}, and this roe reads version {}", version, kVersion));
  }
  return ProgramReader(root).read();
}

}  // namespace roe
