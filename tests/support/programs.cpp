#include "support/programs.h"

#include <fmt/core.h>

#include <cstdlib>

#include "support/files.h"

namespace roe::test {

std::string run(const std::string& program, InterpreterOptions options) {
  std::string printed;
  options.on_output = [&](const printed::Output& output) { printed += printed::to_text(output); };
  Interpreter(std::move(options)).run({"test.egg", program});
  return printed;
}

std::string error_from(const std::function<void()>& body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::string error_of(const std::string& program, const InterpreterOptions& options) {
  return error_from([&] { run(program, options); });
}

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "roe-test-XXXXXX";
  path_ = mkdtemp(pattern.data());
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Scratch::write(const std::string& name, std::string_view bytes) const {
  make_folder((path_ / name).parent_path());
  write_file(path_ / name, bytes);
  return path_ / name;
}

std::string Scratch::read(const std::string& name) const {
  return read_file(path_ / name, std::size_t{1} << 30);
}

std::string RandomPrograms::declarations() {
  return R"((datatype* (T (A) (B) (N i64) (F T :cost 2) (G T T) (H T T :cost 3) (L Ts)) (sort Ts (Vec T)))
            (function size (T) i64 :merge (min old new))
            (relation linked (T T))
            (rule ((= t (N n))) ((set (size t) n)))
            (rule ((= t (F a)) (= n (size a)) (< n 5)) ((set (size t) (+ n 1))))
           )";
}

std::string RandomPrograms::dump() {
  return "(print-size) (print-function G) (print-function L) (print-function size) (print-function "
         "linked)\n";
}

std::string RandomPrograms::term(unsigned depth, const std::vector<std::string>& variables,
                                 const std::vector<std::string>& shapes) {
  // Holes are filled level by level.
  std::string text = "#";
  for (unsigned level = 0; level <= depth; ++level) {
    std::string filled;
    for (const char c : text) {
      if (c != '#') {
        filled += c;
      } else if (level < depth && (level == 0 || !choices_.one_in(2))) {
        filled += choices_.pick(shapes);
      } else if (!variables.empty() && !choices_.one_in(6)) {
        filled += choices_.pick(variables);
      } else {
        filled += choices_.pick<std::string>({"(A)", "(B)", "(N 0)", "(N 1)"});
      }
    }
    text = filled;
  }
  return text;
}

std::string RandomPrograms::rule() {
  const auto [left, variables] = choices_.pick<std::pair<std::string, std::vector<std::string>>>({
      {"(= t (F x))", {"x"}},
      {"(= t (G x y))", {"x", "y"}},
      {"(= t (G x x))", {"x"}},
      {"(= t (G x (G y z)))", {"x", "y", "z"}},
      {"(= t (H (F x) y)) (!= x y)", {"x", "y"}},
      {"(= t (L v)) (= x (vec-get v 0)) (= x (vec-get v 1))", {"x"}},
      {"(= t (G x y)) (linked y z)", {"x", "y", "z"}},
      {"(= t (H x y)) (< (size x) 2)", {"x", "y"}},
  });
  const std::string right = term(choices_.below(3), variables);
  return fmt::format("(rule ({}) (({} t {})))\n", left, choices_.one_in(4) ? "linked" : "union",
                     right);
}

std::string RandomPrograms::commands() {
  std::string text;
  for (std::uint32_t count = 3 + choices_.below(6); count != 0; --count) {
    const std::string first = term(1 + choices_.below(3));
    text += choices_.one_in(3) ? fmt::format("(union {} {})\n", first, term(1)) : first + '\n';
    text += choices_.one_in(2) ? rule() : "";
  }
  return text + fmt::format("(run {})\n", 1 + choices_.below(3));
}

std::string sum_program(int variables) {
  std::string sum = "(V 0)";
  for (int i = 1; i < variables; ++i) {
    sum = fmt::format("(Add (V {}) {})", i, sum);
  }
  return fmt::format(R"((datatype E (V i64) (Add E E))
                        (rewrite (Add a b) (Add b a))
                        (rewrite (Add a (Add b c)) (Add (Add a b) c))
                        (let $sum {})
                        (run 100)
                       )",
                     sum);
}

}  // namespace roe::test
