#pragma once

// Rules and queries from C++ are written out in the rule language, so that one checker and one
// compiler serve both, and an error can show the rule.

#include <memory>
#include <source_location>
#include <span>
#include <string>
#include <vector>

#include "lang/api/session.h"

namespace roe {

/// The facts of one rule or query, and their variables.
class Pattern {
 public:
  /// Errors in the text are placed at `where`, if it is given.
  Pattern(detail::Session& session, std::span<const Term> facts,
          std::optional<std::source_location> where);

  /// The first fact, or the left side of it if it is an equation.
  const std::string& root() const { return root_; }

  /// The facts from `first` on.
  std::string facts(std::size_t first = 0) const;

  /// The text of a term that uses the pattern's variables.
  std::string write(const Term& term);

  Source source(std::string text) const;

  /// A query whose outputs are the root and then the variables. It points into this pattern.
  Rule compile();

  /// For those outputs.
  std::string outputs() const;
  std::shared_ptr<const std::vector<Term>> variables() const {
    return std::make_shared<const std::vector<Term>>(variables_);
  }

 private:
  std::string write(const Term& term, bool binds);

  detail::Session& session_;
  std::optional<std::source_location> where_;
  std::vector<std::string> facts_;
  std::string root_ = "()";
  std::vector<Term> variables_;
  std::size_t wildcards_ = 0;
  std::unique_ptr<Document> document_;
};

/// Reads one term or pattern.
Term parse_term(Context& context, const Handles& handles, std::string_view text);

}  // namespace roe
