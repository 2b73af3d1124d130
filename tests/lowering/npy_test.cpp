#include "lowering/program/npy.h"

#include "support/programs.h"
#include "support/tensors.h"

namespace roe::test {
namespace {

using testing::HasSubstr;
using namespace std::string_literals;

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

TEST(Npy, ConvertsAnyIntegersThatFit) {
  const auto read = [](const char* type, const std::string& data, ElementType wanted) {
    return roe::from_npy(
               npy("{'descr': '"s + type + "', 'fortran_order': False, 'shape': (1,)}", data),
               wanted)
        .bytes;
  };
  EXPECT_EQ(read(">i2", "\xFF\xFE", ElementType::I64), "\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF");
  EXPECT_EQ(read("|u1", "\xFE", ElementType::I32), "\xFE\0\0\0"s);
  EXPECT_EQ(read("<i4", "\1\0\0\0"s, ElementType::Bool), "\1");
  EXPECT_THAT(error_from([&] { read("<u4", "\0\0\0\x80"s, ElementType::I32); }),
              HasSubstr("it holds 2147483648, which is no i32"));
  EXPECT_THAT(error_from([&] { read("|i1", "\2", ElementType::Bool); }), HasSubstr("no bool"));
  EXPECT_THAT(error_from([&] { read("<f4", "1234", ElementType::I64); }),
              HasSubstr("save them as int64"));
}

TEST(Npy, FileNamesStayInTheirFolder) { EXPECT_EQ(npy_file_name("../a%b é"), "..%2Fa%25b é.npy"); }

}  // namespace
}  // namespace roe::test
