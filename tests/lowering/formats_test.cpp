#include <nlohmann/json.hpp>

#include "lowering/program_json.h"
#include "support/programs.h"
#include "support/tensors.h"

namespace roe::test {
namespace {

using testing::HasSubstr;
using namespace std::string_literals;

TEST(ProgramJson, ReadsBackWhatWasWritten) {
  check_property(50, [](Choices& choices) {
    const ExecutionProgram program = lower(random_tensor_graph(choices));
    ASSERT_TRUE(program_from_json(to_json(program)) == program);
  });
}

TEST(ProgramJson, RefusesWhatWouldBeUnsafeToRun) {
  TensorGraph graph;
  const TensorGraph::Id x = graph.add_source(TensorOp::Input, "x", {2, 2});
  graph.add_output("y", graph.add_op(TensorOp::MatMul, {x, x}));
  const std::string text = to_json(lower(graph));
  for (const auto& [pointer, value, cause] :
       std::vector<std::tuple<std::string, nlohmann::json, std::string>>{
           {"/version", 2, "version 2"},
           {"/format", "other", "not a program"},
           {"/arena_bytes", 256, "nodes[0]: 16 bytes at offset 256"},
           {"/outputs/0/byte_offset", ~0ULL, "outside the arena"},
           {"/inputs/0/byte_offset", -256, "0 or more"},
           {"/inputs/0/byte_offset", 4, "multiple of 256"},
           {"/nodes/0/output/byte_offset", 0, "overlaps"},
           {"/nodes/0/inputs/0/shape/1", 3, "3 columns meet 2 rows"},
           {"/nodes/0/output/shape/0", 1, "must have shape [2, 2]"},
           {"/nodes/0/op", "Neg", "takes 1 inputs"},
           {"/nodes/0/op", "Input", "unknown op"},
           {"/inputs/0/shape/0", 0, "from 1 to"}}) {
    nlohmann::json altered = nlohmann::json::parse(text);
    altered[nlohmann::json::json_pointer(pointer)] = value;
    EXPECT_THAT(error_from([&] { program_from_json(altered.dump()); }), HasSubstr(cause));
  }
  EXPECT_THAT(error_from([&] { program_from_json(text.substr(0, 60)); }),
              HasSubstr("not JSON: parse error at line"));
}

std::string npy(const std::string& header, const std::string& data) {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(Npy, ConvertsFloat64BigEndianAndFortranOrder) {
  std::string data;
  for (const char* lead :
       {"\x3F\xF0", "\x40\x10", "\x40\x00", "\x40\x14", "\x40\x08", "\x40\x18"}) {
    data.append(lead, 2).append(6, '\0');
  }
  const HostTensor tensor =
      from_npy(npy("{'descr': '>f8', 'fortran_order': True, 'shape': (2, 3), }", data));
  EXPECT_EQ(tensor.shape, (Shape{2, 3}));
  EXPECT_THAT(tensor.values, testing::ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Npy, WritesAlignedFilesOfAnyRank) {
  for (const Shape& shape : {Shape{}, Shape{1}, Shape{1, 1}}) {
    const std::string bytes = to_npy({shape, {0.5F}});
    EXPECT_EQ(bytes.size() % 64, sizeof(float));
    EXPECT_EQ(from_npy(bytes).shape, shape);
    EXPECT_EQ(from_npy(bytes).values[0], 0.5F);
  }
  EXPECT_THAT(to_npy({{1}, {0}}), HasSubstr("'shape': (1,)"));
}

TEST(Npy, RefusesOtherFiles) {
  const std::string whole = to_npy({{2}, {1, 2}});
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(from_npy(whole.substr(0, size)), Error);
  }
  EXPECT_THAT(error_from([] { from_npy(npy("{'descr': '<i8', 'shape': (1,)}", "12345678")); }),
              HasSubstr("`<i8`"));
  EXPECT_THAT(error_from([] { from_npy(npy("{'descr': '<f4', 'shape': (1,", "1234")); }),
              HasSubstr("malformed shape"));
}

TEST(Npy, FileNamesStayInTheirFolder) { EXPECT_EQ(npy_file_name("../a%b é"), "..%2Fa%25b é.npy"); }

}  // namespace
}  // namespace roe::test
