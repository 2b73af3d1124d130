#include "cli/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "cli/terminal/streams.h"

namespace roe::cli {
namespace {

using Units = std::map<std::string, double>;

// A number that is not negative, and what follows it.
std::pair<double, std::string> split_amount(const std::string& name, const std::string& text) {
  double amount = -1;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), amount).ptr;
  if (!(amount >= 0) || std::isinf(amount)) {
    throw CLI::ValidationError(name, "`" + text + "` is not a number, 0 or more");
  }
  return {amount, CLI::detail::to_lower(CLI::detail::trim_copy(end))};
}

template <class Number>
void add_amount(CLI::App& app, const std::string& name, std::optional<Number>& value,
                const Units& units, const std::string& type, const std::string& help) {
  const auto set = [&value, name, units](const std::string& text) {
    const auto [amount, unit] = split_amount(name, text);
    if (!units.contains(unit)) {
      throw CLI::ValidationError(name, "`" + text + "` has an unknown unit; see --help");
    }
    value = static_cast<Number>(std::min(amount * units.at(unit), 0x1p62));
  };
  app.add_option_function<std::string>(name, set, help)->type_name(type);
}

std::string fault_if_empty(const std::string& name) {
  return name.empty() ? "the name is empty" : "";
}

Units byte_units() {
  Units units = {{"", 1}, {"b", 1}};
  double factor = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    factor *= 1024;
    units[prefix] = units[prefix + "b"] = units[prefix + "ib"] = factor;
  }
  return units;
}

}  // namespace

// `names` is one name, or two with a comma between them. Short options can share one dash.
bool Options::may_be_given(std::string_view names) const {
  const auto is_among = [this](std::string_view name) {
    return std::ranges::any_of(*words_, [name](std::string_view word) {
      return name.starts_with("--") ? word.starts_with(name)
                                    : word.starts_with('-') && !word.starts_with("--") &&
                                          word.find(name[1]) != std::string_view::npos;
    });
  };
  const std::size_t comma = std::min(names.find(','), names.size());
  return words_ == nullptr || !names.starts_with('-') || is_among(names.substr(0, comma)) ||
         (comma != names.size() && is_among(names.substr(comma + 1))) || is_among("-h") ||
         is_among("--help");
}

void Options::flag(const std::string& name, bool& value, const std::string& help) {
  if (may_be_given(name)) {
    app_.add_flag(name, value, help);
  }
}

void Options::text(const std::string& name, std::string& value, const std::string& type,
                   const std::string& help) {
  if (may_be_given(name)) {
    app_.add_option(name, value, help)->type_name(type);
  }
}

void Options::file(const std::string& name, std::string& value, const std::string& help) {
  if (may_be_given(name)) {
    app_.add_option(name, value, help)->check(fault_if_empty)->type_name("FILE");
  }
}

void Options::required(const std::string& name, std::string& value, const std::string& type,
                       const std::string& help) {
  app_.add_option(name, value, help)->required()->check(fault_if_empty)->type_name(type);
}

void Options::texts(const std::string& name, std::vector<std::string>& values,
                    const std::string& type, const std::string& help) {
  if (may_be_given(name)) {
    app_.add_option(name, values, help)->allow_extra_args(!name.starts_with('-'))->type_name(type);
  }
}

void Options::count(const std::string& name, unsigned& value, unsigned least, unsigned most,
                    const std::string& help) {
  if (may_be_given(name)) {
    app_.add_option(name, value, help)
        ->check(CLI::Range(least, most).description(""))
        ->type_name("N");
  }
}

void Options::amount(const std::string& name, std::optional<std::size_t>& value,
                     const std::string& help) {
  if (may_be_given(name)) {
    add_amount(app_, name, value, {{"", 1}}, "N", help);
  }
}

void Options::seconds(const std::string& name, std::optional<double>& value,
                      const std::string& help) {
  if (may_be_given(name)) {
    add_amount(app_, name, value, {{"", 1}, {"s", 1}, {"ms", 1e-3}}, "SECONDS", help);
  }
}

void Options::number(const std::string& name, std::optional<double>& value,
                     const std::string& help) {
  if (may_be_given(name)) {
    add_amount(app_, name, value, {{"", 1}}, "X", help);
  }
}

void Options::bytes(const std::string& name, std::optional<std::size_t>& value,
                    const std::string& help) {
  if (may_be_given(name)) {
    add_amount(app_, name, value, byte_units(), "SIZE", help);
  }
}

void Options::one_of(const std::string& name, const std::vector<std::string>& names,
                     const std::string& help, const std::function<void(std::size_t)>& take) {
  if (!may_be_given(name)) {
    return;
  }
  const auto take_all = [names, take](const std::vector<std::string>& given) {
    for (const std::string& word : given) {
      take(static_cast<std::size_t>(std::ranges::find(names, word) - names.begin()));
    }
  };
  app_.add_option_function<std::vector<std::string>>(name, take_all, help)
      ->check(CLI::IsMember(names))
      ->allow_extra_args(false)
      ->type_name("NAME");
}

void Options::backends(const std::string& help, const std::function<void(Backend)>& take) {
  const Choices<Backend> names = {{"auto", Backend::Auto},
                                  {"cpu", Backend::Cpu},
                                  {"cuda", Backend::Cuda},
                                  {"emulated", Backend::Emulated}};
  choice("--backend", names, help, take);
}

void Options::backend(Backend& value) {
  backends("Where rules are matched (default: auto)", [&](Backend given) { value = given; });
}

void Options::threads(unsigned& value) {
  count("-j,--threads", value, 0, 1024, "Threads; 0 for one a core (default: 1)");
}

void Options::fact_directory(std::string& value) {
  text("-F,--fact-directory", value, "DIR", "The folder for `input` and `output`");
}

void parse_options(const std::string& name, const std::string& text,
                   const std::function<void(Options)>& declare) {
  CLI::App app;
  app.set_help_flag();
  declare(Options(app));
  try {
    app.parse(text);
  } catch (const CLI::ParseError& error) {
    throw CLI::ValidationError(name, error.what());
  }
}

void refuse_usage(const std::string& cause) { throw CLI::ValidationError(cause); }

CommandLine::CommandLine(const std::string& version)
    : app_(std::make_unique<CLI::App>("An equality-saturation optimizer", "roe")) {
  app_->set_version_flag("-V,--version", version);
  app_->require_subcommand(1);
}

CommandLine::~CommandLine() = default;

ExitStatus CommandLine::dispatch(std::vector<std::string> words) {
  const std::string first = words.empty() ? "" : words.front();
  auto chosen = std::ranges::find(commands_, first, &Command::name);
  const bool is_question =
      first == "-h" || first == "--help" || first == "--version" || first == "-V";
  if (chosen == commands_.end()) {
    chosen = commands_.begin();
    if (!is_question) {
      words.insert(words.begin(), chosen->name);
    }
  }
  // Declaring all the commands and options would take a third of a short run.
  for (const Command& command : commands_) {
    if (is_question || &command == &*chosen) {
      command.declare(Options(*app_->add_subcommand(command.name, command.help), &words));
    }
  }
  // egglog takes `-j=2`, and CLI11 would read its value as `=2`.
  for (std::string& word : words) {
    if (word.starts_with("-j=") || word.starts_with("-F=")) {
      word.erase(2, 1);
    }
  }
  std::ranges::reverse(words);
  try {
    app_->parse(words);
    return chosen->run();
  } catch (const CLI::Success& request) {
    app_->exit(request);
    return ExitStatus::Success;
  } catch (const CLI::ParseError& error) {
    print_diagnostic(std::string("error: ") + error.what() + "\nRun with --help for the options.");
    return ExitStatus::WrongUsage;
  }
}

}  // namespace roe::cli
