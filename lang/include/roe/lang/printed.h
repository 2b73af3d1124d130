#pragma once

// What commands print, as values. The text and the JSON of the roe command are views of these.

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "roe/lang/proof.h"
#include "roe/lang/why_not.h"
#include "roe/rewrite/explanation.h"

namespace roe {
class TermDag;
}  // namespace roe

namespace roe::printed {

/// Takes text a piece at a time, since one term can run to gigabytes.
using Writer = std::function<void(std::string_view)>;

/// A term that a command gives. It is written out only on demand, because a term that shares its
/// subterms can have an exponentially long text. `Rules::parse` makes a `Term` of it.
class TermText {
 public:
  /// Throws `Error` if the text would be too long.
  TermText(std::shared_ptr<const TermDag> dag, std::uint32_t root, bool uses_lets = false);

  /// A term whose text is short enough to be kept as it is.
  explicit TermText(std::string text) : text_(std::move(text)) {}

  std::uint64_t size() const;
  std::string to_string() const;

  /// Pieces end between characters.
  void write(const Writer& write) const;

 private:
  friend struct detail::Access;

  std::string text_;  // If empty, the text is that of the DAG.
  std::shared_ptr<const TermDag> dag_;
  std::uint32_t root_ = 0;
};

/// From `extract`.
struct BestTerm {
  std::uint64_t cost;  ///< What the extractor makes least: the tree cost, or else the DAG cost.
  TermText term;
  std::optional<std::uint64_t> lower_bound = {};  ///< Comes with a DAG cost.
};

/// From `extract` with a number, and from `extract-top`.
struct Variants {
  std::vector<TermText> terms;
};

/// From `multi-extract`: one list for each of its terms.
struct VariantLists {
  std::vector<std::vector<TermText>> lists;
  /// With `:dag`, the shared subterms. The terms after the Nth may name it as `?tN`.
  std::optional<std::vector<TermText>> lets = {};
};

/// These two are from `print-size`.
struct Size {
  std::string function;
  std::size_t rows;
};

struct Sizes {
  std::map<std::string, std::size_t> rows;
};

/// From `print-function`. A value that has no term is written `Unextractable`.
struct Rows {
  struct Row {
    std::vector<TermText> arguments;
    std::optional<TermText> value;  ///< None for Unit.
  };

  std::string function;
  std::vector<Row> rows;
  bool as_csv;
};

/// From `print-stats`.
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
    std::uint64_t searches = 0;
    /// `matches`, and those of its pattern that its conditions refuse in the graph as it is now.
    std::uint64_t matches_before_conditions = 0;
  };

  std::map<std::string, Ruleset, std::less<>> rulesets;
  std::vector<Rule> rules = {};
};

/// From `print-table-stats`.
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
                            TableStatistics, Explanation, proof::ProofText, WhyNot>;

/// egglog's text form. Both end with a newline.
void write_text(const Output& output, const Writer& write);

/// One JSON object on one line.
void write_json(const Output& output, const Writer& write);

std::string to_text(const Output& output);
std::string to_json(const Output& output);

}  // namespace roe::printed
