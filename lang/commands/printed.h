#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "egraph/term_dag.h"
#include "lang/prove/proof_text.h"
#include "roe/rewrite/explanation.h"

namespace roe::printed {

/// Takes text a piece at a time, since one term can run to gigabytes.
using Writer = std::function<void(std::string_view)>;

/// A term's text, or the term itself, which is then written out only as it is printed.
class TermText {
 public:
  explicit TermText(std::string text) : text_(std::move(text)) {}

  /// Throws `Error` if the text would be too long.
  TermText(std::shared_ptr<const TermDag> dag, TermDag::Id root);

  std::uint64_t size() const { return dag_ ? dag_->text_bytes(root_) : text_.size(); }

  /// Pieces end between characters.
  void write(const Writer& write) const;

 private:
  std::string text_;
  std::shared_ptr<const TermDag> dag_;
  TermDag::Id root_ = 0;
};

struct BestTerm {
  std::uint64_t cost;  ///< What the extractor makes least: the tree cost, or else the DAG cost.
  TermText term;
  std::optional<std::uint64_t> lower_bound = {};  ///< Comes with a DAG cost.
};

struct Variants {
  std::vector<TermText> terms;
};

struct VariantLists {
  std::vector<std::vector<TermText>> lists;
  /// With `:dag`, the shared subterms. The terms after the Nth may name it as `?tN`.
  std::optional<std::vector<TermText>> lets = {};
};

struct Size {
  std::string function;
  std::size_t rows;
};

struct Sizes {
  std::map<std::string, std::size_t> rows;
};

struct Rows {
  struct Row {
    std::vector<std::string> arguments;
    std::optional<std::string> value;  ///< None for Unit.
  };

  std::string function;
  std::vector<Row> rows;
  bool as_csv;
};

struct Statistics {
  struct Ruleset {
    std::uint64_t iterations = 0;
    double search_seconds = 0;
    double apply_seconds = 0;
    double rebuild_seconds = 0;
  };

  struct Rule {
    std::string name;
    std::uint64_t matches = 0;
    double seconds = 0;
  };

  std::map<std::string, Ruleset, std::less<>> rulesets;
  std::vector<Rule> rules = {};
};

struct TableStatistics {
  /// For each value of one column, the number of values that it has in some others.
  struct Degrees {
    std::uint32_t source;
    std::vector<std::uint32_t> targets;
    std::size_t least = 0;
    std::size_t most = 0;
    double mean = 0;
    std::array<double, 3> quartiles = {};
  };

  struct Table {
    std::string name;
    std::size_t rows;
    std::vector<std::pair<std::string, std::size_t>> columns = {};  ///< Sort, and distinct values.
    std::vector<Degrees> degrees = {};
  };

  std::vector<Table> tables;
};

/// What one command prints.
using Output = std::variant<BestTerm, Variants, VariantLists, Size, Sizes, Rows, Statistics,
                            TableStatistics, Explanation, proof::ProofText>;

/// egglog's text form. Both end with a newline.
void write_text(const Output& output, const Writer& write);

/// One JSON object on one line.
void write_json(const Output& output, const Writer& write);

/// One field of a CSV file. With `is_name`, a spreadsheet will not take it for a formula.
std::string csv_field(std::string_view text, bool is_name = false);

std::string to_text(const Output& output);
std::string to_json(const Output& output);

}  // namespace roe::printed
