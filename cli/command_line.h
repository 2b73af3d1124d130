#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "roe/pass/backend.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace roe::cli {

enum class ExitStatus : std::uint8_t { Success = 0, BadInput = 1, WrongUsage = 2, CutShort = 3 };

template <class Choice>
using Choices = std::vector<std::pair<std::string, Choice>>;

/// Declares one command's options. A `name` without dashes is positional, and `type` is how the
/// help shows the value. It keeps CLI11, which is slow to compile, in one translation unit.
class Options {
 public:
  /// Given the `words` that will be parsed, it leaves out the options that none of them can name.
  explicit Options(CLI::App& app, const std::vector<std::string>* words = nullptr)
      : app_(app), words_(words) {}

  void flag(const std::string& name, bool& value, const std::string& help);
  void text(const std::string& name, std::string& value, const std::string& type,
            const std::string& help);
  /// These two refuse an empty value, which is what a shell makes of an unset variable.
  void file(const std::string& name, std::string& value, const std::string& help);
  void required(const std::string& name, std::string& value, const std::string& type,
                const std::string& help);
  void texts(const std::string& name, std::vector<std::string>& values, const std::string& type,
             const std::string& help);
  void count(const std::string& name, unsigned& value, unsigned least, unsigned most,
             const std::string& help);

  void amount(const std::string& name, std::optional<std::size_t>& value, const std::string& help);
  void seconds(const std::string& name, std::optional<double>& value, const std::string& help);
  void number(const std::string& name, std::optional<double>& value, const std::string& help);
  void bytes(const std::string& name, std::optional<std::size_t>& value, const std::string& help);

  /// Calls `take` each time the option is given.
  template <class Choice, class Take>
  void choice(const std::string& name, const Choices<Choice>& choices, const std::string& help,
              const Take& take) {
    std::vector<std::string> names;
    names.reserve(choices.size());
    for (const auto& named : choices) {
      names.push_back(named.first);
    }
    one_of(name, names, help, [choices, take](std::size_t i) { take(choices[i].second); });
  }

  /// Options that several commands share.
  void backends(const std::string& help, const std::function<void(Backend)>& take);
  void backend(Backend& value);
  void threads(unsigned& value);
  void fact_directory(std::string& value);

 private:
  void one_of(const std::string& name, const std::vector<std::string>& names,
              const std::string& help, const std::function<void(std::size_t)>& take);

  bool may_be_given(std::string_view names) const;

  CLI::App& app_;
  const std::vector<std::string>* words_;
};

/// These are for a command that is running, and report a fault as wrong usage, with status 2. The
/// first reads `text`, the value of the option `name`, as more options.
void parse_options(const std::string& name, const std::string& text,
                   const std::function<void(Options)>& declare);
[[noreturn]] void refuse_usage(const std::string& cause);

/// The commands of the program. The first that is added is the default.
class CommandLine {
 public:
  explicit CommandLine(const std::string& version);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  /// `declare` binds options to an `Arguments`, which `run` is given if the command is chosen.
  template <class Arguments>
  void add(const std::string& name, const std::string& help, void (*declare)(Options, Arguments&),
           ExitStatus (*run)(const Arguments&)) {
    const auto arguments = std::make_shared<Arguments>();
    commands_.push_back({name, help, [=](Options options) { declare(options, *arguments); },
                         [=] { return run(*arguments); }});
  }

  /// Runs the command that the words name. Throws `Error` for bad input.
  ExitStatus dispatch(std::vector<std::string> words);

 private:
  struct Command {
    std::string name;
    std::string help;
    std::function<void(Options)> declare;
    std::function<ExitStatus()> run;
  };

  std::unique_ptr<CLI::App> app_;
  std::vector<Command> commands_;
};

}  // namespace roe::cli
