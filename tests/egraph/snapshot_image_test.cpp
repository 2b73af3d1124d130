#include "egraph/image/image_contents.h"
#include "lang/check/function_values.h"
#include "support/programs.h"

namespace roe::test {
namespace {

using testing::HasSubstr;

constexpr const char* kEverySort = R"(
    (datatype* (T (A) (N i64) (R f64) (S String) (Big BigInt BigRat) (F T) (L Ts) (M Counts Table) (Call Fn))
               (sort Ts (Vec T)) (sort Counts (MultiSet T)) (sort Table (Map String Ts)) (sort Fn (UnstableFn (T) T)))
    (function best (T) T :merge (ordering-min old new)) (relation flag (bool))
    (rule ((= t (F x)) (flag false)) ((Call (unstable-fn "F"))))
    (let $a (F (A))))";

constexpr const char* kEveryRow = R"(
    (N 9000000000) (N -1) (R 0.5) (S "é\"") (Big (bigint -7) (bigrat (bigint 2) (bigint 6))) (Call (unstable-fn "F"))
    (M (multiset-of (A) (A) $a) (map-insert (map-empty) "k" (vec-of $a (N 2)))) (flag true)
    (union $a (L (vec-of $a))) (subsume (F (N 3))) (set (best $a) (A)))";

SnapshotImage image_of(const std::string& program) {
  Interpreter interpreter({});
  interpreter.run({"test.egg", program});
  return capture_image(interpreter.engine().graph);
}

std::string printed_after_loading(const std::string& rules, const SnapshotImage& image,
                                  const std::string& printing) {
  std::string text;
  Interpreter interpreter(
      {.on_output = [&](const printed::Output& output) { text += printed::to_text(output); }});
  interpreter.run({"rules.egg", rules});
  for (const std::string& name :
       load_image(image, interpreter.engine().graph, interpreter.runner().workers(),
                  std::bind_front(find_callee, std::ref(interpreter.context())))) {
    text += "without " + name + '\n';
  }
  interpreter.run({"printing.egg", printing});
  return text;
}

std::string refusal_of(std::string_view bytes) {
  return error_from([&] { SnapshotImage::from_bytes(bytes); });
}

TEST(SnapshotImage, KeepsEverySortOfValue) {
  const std::string program = std::string(kEverySort) + kEveryRow;
  std::string printing =
      "(print-size) (extract $a 5) (extract (best $a)) (check (= $a (L (vec-of $a))))";
  for (const char* table : {"N", "R", "S", "Big", "F", "Call", "flag"}) {
    printing += std::string("(print-function ") + table + ')';
  }
  printing +=
      R"((check (M (multiset-of $a (A) (A)) (map-insert (map-empty) "k" (vec-of $a (N 2))))))";
  const Scratch scratch;
  image_of(program).write(scratch.path() / "image");
  const SnapshotImage image = SnapshotImage::read(scratch.path() / "image");
  EXPECT_EQ(image.to_bytes(), scratch.read("image"));
  EXPECT_EQ(image.op_name(1), "N");
  EXPECT_EQ(printed_after_loading(kEverySort, image, printing), run(program + printing));
}

TEST(SnapshotImage, RandomGraphsComeBackWhole) {
  check_property(40, [](Choices& choices) {
    const std::string program = RandomPrograms::declarations() + RandomPrograms(choices).commands();
    const SnapshotImage image = SnapshotImage::from_bytes(image_of(program).to_bytes());
    ASSERT_EQ(printed_after_loading(RandomPrograms::declarations(), image, RandomPrograms::dump()),
              run(program + RandomPrograms::dump()));
  });
}

TEST(SnapshotImage, NamesTheTablesThatTheRulesLackOrDeclareDifferently) {
  const SnapshotImage image =
      image_of("(relation r (i64)) (relation s (i64)) (relation empty ()) (r 1) (s 2)");
  EXPECT_EQ(printed_after_loading("(relation s (i64))", image, "(print-size s)"), "without r\n1\n");
  EXPECT_THAT(error_from([&] { printed_after_loading("(relation s (f64))", image, ""); }),
              HasSubstr("`s` is declared differently"));
}

TEST(SnapshotImage, RefusesEveryTruncationAndEveryAlteredByte) {
  const std::string bytes = image_of(std::string(kEverySort) + kEveryRow).to_bytes();
  for (std::size_t at = 1; at < bytes.size(); ++at) {
    ASSERT_THAT(refusal_of(bytes.substr(0, at)), HasSubstr("it is truncated")) << at;
    std::string altered = bytes;
    altered[at] = static_cast<char>(altered[at] ^ 0x10);
    const char* reason = at < 8                ? "not a snapshot image"
                         : at < 16             ? "format version"
                         : at >= 24 && at < 32 ? "its header says"
                                               : "checksum";
    ASSERT_THAT(refusal_of(altered), HasSubstr(reason)) << at;
  }
  EXPECT_THAT(refusal_of(""), HasSubstr("not a snapshot image"));
  EXPECT_THAT(refusal_of(bytes + '\n'), HasSubstr("it is altered"));
}

// Under the sanitizers, this shows that no image with a right checksum can do harm.
TEST(SnapshotImage, AForgedImageIsRefusedOrLoads) {
  const SnapshotImage sound = image_of(std::string(kEverySort) + kEveryRow);
  std::size_t refused = 0;
  check_property(600, [&](Choices& choices) {
    ImageContents forged = ImageContents::of(sound);
    std::vector<Word*> words;
    for (Word& word : forged.words) {
      if (word != 0 || choices.one_in(16)) {
        words.push_back(&word);
      }
    }
    for (auto& [word, value] : forged.values) {
      std::ranges::transform(value.words, std::back_inserter(words),
                             [](Word& element) { return &element; });
    }
    Word& target = *choices.pick(words);
    target =
        choices.pick<Word>({target + 1, target - 1, 0, kPooled, kNoValue, *choices.pick(words)});
    if (choices.one_in(4)) {
      std::next(forged.values.begin(), choices.below(forged.values.size()))->second.sort =
          SortId{choices.below(20)};
    }
    const std::string bytes = std::move(forged).into_image().to_bytes();
    refused += refusal_of(bytes).find("it is malformed") != std::string::npos ? 1U : 0U;
    error_from([&] {
      printed_after_loading(kEverySort, SnapshotImage::from_bytes(bytes),
                            "(print-function M) (run 1)");
    });
  });
  EXPECT_GT(refused, 300);
}

}  // namespace
}  // namespace roe::test
