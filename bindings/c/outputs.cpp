// What commands give, as C's structures.

#include <deque>

#include "handles.h"
#include "roe/lang/command_runner.h"

namespace {

namespace printed = roe::printed;
using roe::c::guarded;

// Owns all that its `roe_outputs` points to.
class OutputList : public roe_outputs {
 public:
  OutputList() : roe_outputs{} {}

  // Terms are made at once, since a later `pop` may take their declarations away.
  void add(const printed::Output& output, const roe::Rules& rules) {
    rules_ = &rules;
    const std::vector<roe_entry>& entries = entries_.emplace_back();
    const roe_output_kind kind =
        std::visit([this](const auto& one) { return this->add_entries(one); },
                   originals_.emplace_back(output));
    views_.push_back({kind, entries.size(), entries.data()});
  }

  void finish(roe::CommandResults results, std::optional<roe::StopReason> limit) {
    for (const roe::StopReason reason : results.stop_reasons) {
      reasons_.push_back(static_cast<roe_stop_reason>(reason));
    }
    warning_texts_ = std::move(results.warnings);
    for (const std::string& warning : warning_texts_) {
      warnings_.push_back(warning.c_str());
    }
    static_cast<roe_outputs&>(*this) = {
        views_.size(),
        views_.data(),
        reasons_.size(),
        reasons_.data(),
        warnings_.size(),
        warnings_.data(),
        static_cast<roe_stop_reason>(limit.value_or(roe::StopReason::Finished))};
  }

  const printed::Output& original(std::size_t index) const {
    if (index >= count) {
      throw roe::Error("there is no output " + std::to_string(index));
    }
    return originals_[index];
  }

 private:
  void add_entry(const char* name, std::uint64_t number, std::span<const printed::TermText> texts) {
    std::vector<const roe_term*>& handles = handles_.emplace_back();
    for (const printed::TermText& text : texts) {
      handles.push_back(roe::c::handle_of(terms_.emplace_back(rules_->parse(text))));
    }
    entries_.back().push_back({name, number, handles.size(), handles.data()});
  }

  roe_output_kind add_entries(const printed::BestTerm& best) {
    add_entry("", best.cost, {&best.term, 1});
    return ROE_BEST_TERM;
  }

  roe_output_kind add_entries(const printed::Variants& variants) {
    add_entry("", 0, variants.terms);
    return ROE_VARIANTS;
  }

  roe_output_kind add_entries(const printed::VariantLists& variants) {
    if (variants.lets) {
      add_entry("let", 0, *variants.lets);
    }
    for (const std::vector<printed::TermText>& terms : variants.lists) {
      add_entry("", 0, terms);
    }
    return ROE_VARIANTS;
  }

  roe_output_kind add_entries(const printed::Size& size) {
    add_entry(size.function.c_str(), size.rows, {});
    return ROE_SIZES;
  }

  roe_output_kind add_entries(const printed::Sizes& sizes) {
    for (const auto& [name, rows] : sizes.rows) {
      add_entry(name.c_str(), rows, {});
    }
    return ROE_SIZES;
  }

  roe_output_kind add_entries(const printed::Rows& table) {
    for (const printed::Rows::Row& row : table.rows) {
      std::vector<printed::TermText> columns = row.arguments;
      columns.push_back(row.value.value_or(printed::TermText("()")));
      add_entry(table.function.c_str(), 0, columns);
    }
    return ROE_ROWS;
  }

  static roe_output_kind add_entries(const auto& /*other*/) { return ROE_TEXT; }

  const roe::Rules* rules_ = nullptr;
  std::deque<printed::Output> originals_;
  std::deque<roe::Term> terms_;
  std::deque<std::vector<const roe_term*>> handles_;
  std::deque<std::vector<roe_entry>> entries_;
  std::vector<roe_output> views_;
  std::vector<roe_stop_reason> reasons_;
  std::vector<std::string> warning_texts_;
  std::vector<const char*> warnings_;
};

const printed::Output& original_of(const roe_outputs* outputs, size_t index) {
  return static_cast<const OutputList*>(outputs)->original(index);
}

}  // namespace

roe_error* roe_graph_run_commands(roe_graph* graph, const char* commands, const char* name,
                                  const roe_options* options, const roe_stop* stop,
                                  roe_outputs** outputs) {
  return guarded({graph, commands, name, outputs}, [&] {
    roe::Graph& target = roe::c::graph_of(graph);
    auto list = std::make_unique<OutputList>();
    const auto add = [&](const printed::Output& output) { list->add(output, target.rules()); };
    roe::CommandRunner runner(target, roe::c::options_of(options, stop), {.on_output = add});
    runner.restart_limits();
    roe::CommandResults results = runner.run(roe::Commands(commands, name));
    list->finish(std::move(results), runner.cut_short());
    *outputs = list.release();
  });
}

void roe_outputs_free(roe_outputs* outputs) { delete static_cast<OutputList*>(outputs); }

roe_error* roe_outputs_to_text(const roe_outputs* outputs, size_t index, char** text) {
  return guarded({outputs, text},
                 [&] { *text = roe::c::new_text(printed::to_text(original_of(outputs, index))); });
}

roe_error* roe_outputs_to_json(const roe_outputs* outputs, size_t index, char** text) {
  return guarded({outputs, text},
                 [&] { *text = roe::c::new_text(printed::to_json(original_of(outputs, index))); });
}
