#include "lang/lint/program_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "lang/commands/interpreter.h"
#include "lang/lint/name_index.h"
#include "lang/lint/suspicions.h"
#include "lang/lint/tolerant_reading.h"
#include "syntax/form_walk.h"
#include "syntax/shipped_rules.h"
#include "syntax/text_file.h"

namespace roe {
namespace {

namespace fs = std::filesystem;

bool declares_names(std::string_view word) {
  const CommandRow* row = find_command(word);
  return row != nullptr &&
         (row->group == "Declaring" || word == "ruleset" || word == "unstable-combined-ruleset");
}

// NOLINTBEGIN(misc-no-recursion): `Interpreter::nest` bounds the depth of includes.
class Checker {
 public:
  Checker(const CheckOptions& options, CheckedProgram& into)
      : options_(options),
        into_(into),
        // A global needs a value, though nothing will read it.
        in_({.strict = options.strict,
             .only_checks = true,
             .run_action =
                 [](const Action& action) { return std::vector<Word>(action.code().size()); }}),
        index_(in_.context(), into),
        suspicions_(in_.context(), [this](Span place, std::string cause) {
          add(false, place, std::move(cause));
        }) {
    in_.engine().graph.make_classes(1);
    in_.context().note_older_form = [this](Span place, std::string_view advice) {
      if (given_advice_.emplace(advice).second) {
        add(false, place,
            fmt::format("this is an older form, which egglog no longer reads; {}", advice));
      }
    };
    in_.context().on_solved = [this](const Expressions& nodes) {
      suspicions_.add(nodes);
      if (options_.lists_names) {
        index_.add(nodes);
      }
    };
  }

  void check_file(const fs::path& path) {
    std::error_code ignored;
    const fs::path identity = fs::weakly_canonical(path, ignored);
    if (std::ranges::count(open_files_, identity) != 0) {
      throw Error(
          fmt::format("`{}` includes itself, directly or through other files", path.string()));
    }
    std::optional<std::string> text = options_.unsaved ? options_.unsaved(identity) : std::nullopt;
    // An include of a pipe or a terminal would wait for ever.
    if (!text && !open_files_.empty() && fs::exists(path, ignored) &&
        !fs::is_regular_file(path, ignored)) {
      throw Error(fmt::format("cannot check `{}`, which is no regular file", path.string()));
    }
    Source source = text ? decode_source(path.string(), *std::move(text)) : load_source(path);
    open_files_.push_back(identity);
    check_text(std::move(source));
    open_files_.pop_back();
  }

  void note(const Error& error, std::optional<Form> command) {
    Span place = command ? command->span() : Span();
    if (const std::optional<SourceLocation>& location = error.location();
        location && command && location->file == place.source->name) {
      place = span_at(*command, offset_of(*place.source, *location));
    }
    const bool follows_from_another =
        place.source != nullptr && lost_names_.contains(place.text()) &&
        (error.cause().starts_with("unknown ") || error.cause().starts_with("unbound "));
    has_errors_ = true;
    if (!follows_from_another) {
      add(true, place,
          error.location() && !command ? place_text(*error.location()) + ": " + error.cause()
                                       : error.cause());
    }
  }

  // With a command missing, what it would have filled or run is not known.
  void finish() {
    command_ = {};
    if (!has_errors_) {
      suspicions_.finish();
    }
    if (options_.lists_names) {
      index_.add_primitives();
    }
  }

 private:
  // The outermost form that starts there.
  static Span span_at(Form command, std::size_t offset) {
    std::optional<Span> found;
    for_each_form(command, [&](Form form) {
      found = !found && form.span().offset == offset ? form.span() : found;
    });
    return found.value_or(command.span());
  }

  void add(bool is_error, Span place, std::string cause) {
    into_.findings.push_back({is_error, place, std::move(cause), command_});
  }

  void check_text(Source source) {
    const std::size_t findings = into_.findings.size();
    std::vector<std::string> skipped;
    const std::shared_ptr<const Document> document =
        read_tolerantly(std::move(source), into_, skipped);
    for (Finding& finding : std::span(into_.findings).subspan(findings)) {
      finding.command = command_;
      has_errors_ = true;
    }
    std::ranges::for_each(skipped, [this](const std::string& text) { lose_names(text); });
    const bool is_given = command_.source == nullptr;
    for (const Form form : document->forms().items()) {
      command_ = is_given ? form.span() : command_;
      const std::size_t first_rule = in_.engine().rules.rule_count();
      try {
        check_command(form);
        suspicions_.add(form, first_rule);
      } catch (const Error& error) {
        note(error, form);
        lose_names(form.span().text());
      }
      if (options_.lists_names) {
        index_.add(form, first_rule);
      }
    }
    command_ = is_given ? Span() : command_;
  }

  // That a name of a failed declaration is unknown later is no further error.
  void lose_names(std::string_view text) {
    constexpr std::string_view kGaps = " \t\n()";
    std::vector<std::string_view> words;
    for (std::size_t at = text.find_first_not_of(kGaps); at < text.size();
         at = text.find_first_not_of(kGaps, at)) {
      at += words.emplace_back(text.substr(at, text.find_first_of(kGaps, at) - at)).size();
    }
    if (words.size() > 1 && declares_names(words[0])) {
      const bool has_variants = words[0].starts_with("datatype") || words[0] == "with-dynamic-cost";
      for (const std::string_view name :
           std::span(words).subspan(1, has_variants ? words.size() - 1 : 1)) {
        lost_names_.emplace(name);
      }
    }
  }

  void check_command(Form form) {
    const Command command = read_command(in_.context().scope, form);
    if (const auto* include = std::get_if<command::Include>(&command.body)) {
      const auto nesting = in_.nest(form);
      std::optional<Source> shipped = shipped_include(include->file.path);
      const std::function<void()> check_included = [&] {
        shipped ? check_text(*std::move(shipped)) : check_file(in_.path_of(include->file));
      };
      located(include->file.form.span(), check_included);
    } else if (command.row.name == "pop" && has_scheduled_push_) {
      try {
        in_.execute(command);
      } catch (const Error&) {
        return;  // A schedule may have pushed this scope.
      }
    } else if (command.row.has(CommandRow::SetsUp) || command.row.name == "let-scheduler") {
      in_.execute(command);
    } else {
      located(form.span(), [&] { in_.check(command); });
      std::visit([this](const auto& body) { check_late_names(body); }, command.body);
    }
  }

  // These commands look a name up only when they run.
  template <class Body>
  void check_late_names(const Body& body) {
    if constexpr (requires { body.table; }) {
      if (const std::optional<Symbol> table = body.table) {
        in_.names().table(*table);
      }
    } else if constexpr (std::same_as<Body, command::AskWhyNot>) {
      located(body.rule.span(), [&] { rules_named(in_.engine().rules, body.rule.string("")); });
    } else if constexpr (std::same_as<Body, command::RunSchedule>) {
      for (const Form schedule : body.schedules) {
        for_each_form(schedule, [this](Form form) {
          has_scheduled_push_ = has_scheduled_push_ || form.head() == "push";
        });
      }
    }
  }

  const CheckOptions& options_;
  CheckedProgram& into_;
  Interpreter in_;
  NameIndex index_;
  Suspicions suspicions_;
  std::vector<fs::path> open_files_;
  std::set<std::string, std::less<>> lost_names_;
  std::set<std::string, std::less<>> given_advice_;
  Span command_;
  bool has_errors_ = false;
  bool has_scheduled_push_ = false;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

CheckedProgram check_program(std::span<const fs::path> files, const CheckOptions& options) {
  CheckedProgram checked;
  Checker checker(options, checked);
  for (const fs::path& file : files) {
    try {
      checker.check_file(file);
    } catch (const Error& error) {
      checker.note(error, std::nullopt);
    }
  }
  checker.finish();
  return checked;
}

}  // namespace roe
