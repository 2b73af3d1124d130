#include "workloads.h"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <random>

namespace roe::bench {

std::vector<Word> random_words(std::size_t count, Word bound, unsigned seed, int skew) {
  std::mt19937 random(seed);
  std::vector<Word> words(count);
  for (Word& word : words) {
    word = static_cast<Word>(std::pow(static_cast<double>(random()) / 0x1p32, 1 + skew) * bound);
  }
  return words;
}

RandomGraph::RandomGraph(std::size_t rows, int skew, Workers& workers)
    : class_count(to_u32(rows / 4)) {
  const std::vector<Word> left = random_words(rows - class_count, class_count, 1);
  const std::vector<Word> right = random_words(left.size(), class_count, 2);
  const std::vector<Word> owners = random_words(left.size(), class_count, 3, skew);
  graph.transact(workers, [&] {
    for (Word id = 0; id < class_count; ++id) {
      graph.add(leaf, {&id, 1});
    }
    for (std::size_t i = 0; i < left.size(); ++i) {
      const std::array key = {left[i], right[i]};
      if (graph.table(node).find(key) == kNoRow) {  // A repeat would unite two classes.
        graph.add_many_to(node, {std::array{Column{&left[i]}, Column{&right[i]}}, 1}, {&owners[i]},
                          workers);
      }
    }
  });
}

Query RandomGraph::spine_pattern(std::size_t depth) const {
  QueryBuilder builder;
  Var spine = builder.fresh();
  std::vector<Var> outputs = {spine};
  for (std::size_t level = 0; level < depth; ++level) {
    spine = builder.atom(node, {outputs.emplace_back(builder.fresh()), spine});
  }
  outputs.push_back(spine);
  return std::move(builder).finish(outputs);
}

std::string sum_program(int variables) {
  std::string program = R"((datatype E (V i64) (Add E E)) (let $0 (V 0))
                           (rewrite (Add a b) (Add b a)) (rewrite (Add a (Add b c)) (Add (Add a b) c)))";
  for (int i = 1; i < variables; ++i) {
    program += fmt::format("(let ${0} (Add (V {0}) ${1}))", i, i - 1);
  }
  return program + "(run 100)";
}

std::string growth_program(int iterations) {
  return fmt::format(R"(
    (datatype E (V i64) (Add E E) (Mul E E))
    (rewrite (Add a b) (Add b a)) (rewrite (Mul a b) (Mul b a))
    (birewrite (Add a (Add b c)) (Add (Add a b) c)) (birewrite (Mul a (Mul b c)) (Mul (Mul a b) c))
    (birewrite (Mul a (Add b c)) (Add (Mul a b) (Mul a c)))
    (Mul (Mul (Add (V 0) (V 1)) (Add (V 2) (V 3))) (Mul (Add (V 4) (V 5)) (Add (V 6) (V 7))))
    (run {}))",
                     iterations);
}

}  // namespace roe::bench
