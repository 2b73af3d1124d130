// The only code that sees Protocol Buffers. It is built as a plugin.

#include <onnx/onnx_pb.h>

#include "lowering/onnx/onnx_model.h"

namespace roe::onnx {
namespace {

template <class Numbers>
void take_numbers(const Numbers& numbers, Tensor& tensor) {
  if (!numbers.empty()) {
    tensor.stored_size = sizeof(typename Numbers::value_type);
    tensor.bytes.assign(reinterpret_cast<const char*>(numbers.data()),
                        static_cast<std::size_t>(numbers.size()) * tensor.stored_size);
  }
}

Tensor take_tensor(::onnx::TensorProto& proto) {
  Tensor tensor;
  tensor.name = proto.name();
  tensor.data_type = proto.data_type();
  tensor.dims.assign(proto.dims().begin(), proto.dims().end());
  if (proto.data_location() == ::onnx::TensorProto::EXTERNAL) {
    auto& entries = tensor.external.emplace();
    for (const ::onnx::StringStringEntryProto& entry : proto.external_data()) {
      entries[entry.key()] = entry.value();
    }
  } else if (!proto.raw_data().empty()) {
    tensor.bytes = std::move(*proto.mutable_raw_data());
  } else if (proto.data_type() == ::onnx::TensorProto::FLOAT) {
    take_numbers(proto.float_data(), tensor);
  } else if (proto.data_type() == ::onnx::TensorProto::INT64) {
    take_numbers(proto.int64_data(), tensor);
  } else {
    take_numbers(proto.int32_data(), tensor);
  }
  return tensor;
}

Attribute take_attribute(::onnx::AttributeProto& proto) {
  switch (proto.type()) {
    case ::onnx::AttributeProto::INT:
      return std::int64_t{proto.i()};
    case ::onnx::AttributeProto::FLOAT:
      return proto.f();
    case ::onnx::AttributeProto::STRING:
      return proto.s();
    case ::onnx::AttributeProto::INTS:
      return std::vector<std::int64_t>(proto.ints().begin(), proto.ints().end());
    case ::onnx::AttributeProto::FLOATS:
      return std::vector<float>(proto.floats().begin(), proto.floats().end());
    case ::onnx::AttributeProto::TENSOR:
      return take_tensor(*proto.mutable_t());
    default:
      return {};
  }
}

Node take_node(::onnx::NodeProto& proto) {
  Node node{proto.name(),
            proto.op_type(),
            proto.domain(),
            {proto.input().begin(), proto.input().end()},
            {proto.output().begin(), proto.output().end()},
            {}};
  for (::onnx::AttributeProto& attribute : *proto.mutable_attribute()) {
    node.attributes[attribute.name()] = take_attribute(attribute);
  }
  return node;
}

// A port with no type at all is taken for a tensor of the type 0, which is "undefined".
Port take_port(const ::onnx::ValueInfoProto& proto) {
  Port port{proto.name(), {}, {}};
  const ::onnx::TypeProto& type = proto.type();
  if (type.has_tensor_type() || type.value_case() == ::onnx::TypeProto::VALUE_NOT_SET) {
    port.data_type = type.tensor_type().elem_type();
  }
  if (type.tensor_type().has_shape()) {
    auto& dims = port.dims.emplace();
    for (const auto& dim : type.tensor_type().shape().dim()) {
      dims.push_back({dim.has_dim_value() ? dim.dim_value() : -1, dim.dim_param()});
    }
  }
  return port;
}

template <class Protos, class Items, class Take>
void take_all(Protos& protos, Items& items, const Take& take) {
  for (auto& proto : protos) {
    items.push_back(take(proto));
  }
}

}  // namespace
}  // namespace roe::onnx

bool roe_parse_onnx(const char* bytes, int size, roe::onnx::Model* model) {
  using namespace roe::onnx;
  ::onnx::ModelProto proto;
  if (!proto.ParseFromArray(bytes, size) || !proto.has_graph()) {
    return false;
  }
  for (const ::onnx::OperatorSetIdProto& opset : proto.opset_import()) {
    if (opset.domain().empty() || opset.domain() == "ai.onnx") {
      model->opset = opset.version();
    }
  }
  ::onnx::GraphProto& graph = *proto.mutable_graph();
  take_all(*graph.mutable_node(), model->nodes, take_node);
  take_all(*graph.mutable_initializer(), model->initializers, take_tensor);
  take_all(graph.input(), model->inputs, take_port);
  take_all(graph.output(), model->outputs, take_port);
  return true;
}
