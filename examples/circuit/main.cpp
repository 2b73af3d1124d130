// Optimizes a combinational circuit: AIGER in, and AIGER with no more AND gates out.

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "aiger.h"
#include "optimize.h"

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kUsage = R"(usage: example_circuit IN OUT [OPTION VALUE]...

IN is a combinational circuit in binary or ASCII AIGER. OUT is ASCII if its name ends in .aag.

  --backend auto|cpu|cuda|emulated
  --rounds N      How many e-graphs to grow, each from the best circuit so far
  --iterations N  Of the rules, in each round
  --rows N        A round starts no more iterations once its e-graph has this many rows
  --window N      The gates that are optimized together; each round doubles it
  --threads N     0 is one a core
)";

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Arguments {
  fs::path in;
  fs::path out;
  circuit::Settings settings;
};

roe::Backend parse_backend(const std::string& name) {
  constexpr std::array<std::pair<std::string_view, roe::Backend>, 4> kBackends = {
      {{"auto", roe::Backend::Auto},
       {"cpu", roe::Backend::Cpu},
       {"cuda", roe::Backend::Cuda},
       {"emulated", roe::Backend::Emulated}}};
  for (const auto& [known, backend] : kBackends) {
    if (name == known) {
      return backend;
    }
  }
  throw UsageError("unknown back end `" + name + "`");
}

unsigned parse_count(const std::string& option, const std::string& text, unsigned least = 0) {
  unsigned count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < least) {
    throw UsageError(option + " needs a whole number from " + std::to_string(least) +
                     " to 4294967295, and not `" + text + "`");
  }
  return count;
}

Arguments parse_arguments(const std::vector<std::string>& words) {
  circuit::Settings settings;
  std::vector<std::string> files;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto value = [&] {
      if (++i == words.size()) {
        throw UsageError(word + " needs a value");
      }
      return words[i];
    };
    if (word == "--backend") {
      settings.backend = parse_backend(value());
    } else if (word == "--rounds") {
      settings.rounds = parse_count(word, value());
    } else if (word == "--iterations") {
      settings.iterations = parse_count(word, value());
    } else if (word == "--rows") {
      settings.rows = parse_count(word, value());
    } else if (word == "--window") {
      settings.window = parse_count(word, value(), 1);
    } else if (word == "--threads") {
      settings.threads = parse_count(word, value());
    } else if (word.starts_with('-')) {
      throw UsageError("unknown option `" + word + "`");
    } else {
      files.push_back(word);
    }
  }
  if (files.size() != 2) {
    throw UsageError("expected two files, IN and OUT");
  }
  return {files[0], files[1], settings};
}

[[noreturn]] void fail(const fs::path& path, const std::string& cause) {
  throw std::runtime_error(path.string() + ": error: " + cause);
}

std::string read_file(const fs::path& path) {
  if (fs::is_directory(path)) {
    fail(path, "cannot read it: it is a folder");
  }
  std::ifstream stream(path, std::ios::binary);
  if (!stream) {
    fail(path, "cannot read it: " + std::generic_category().message(errno));
  }
  return {std::istreambuf_iterator<char>(stream), {}};
}

// Leaves `path` as it was unless all has been written.
void write_file(const fs::path& path, const circuit::Aiger& aiger) {
  const fs::path temporary =
      path.parent_path() / (".circuit-" + std::to_string(std::random_device()()) + ".tmp");
  std::ofstream stream(temporary, std::ios::binary);
  if (stream) {
    const bool is_ascii = path.extension() == ".aag";
    write_aiger(stream, aiger, is_ascii ? circuit::Format::Ascii : circuit::Format::Binary);
    stream.close();
  }
  std::error_code error;
  if (stream) {
    fs::rename(temporary, path, error);
  } else {
    error.assign(errno, std::generic_category());
  }
  if (error || !stream) {
    const std::string cause = error.message();
    fs::remove(temporary, error);
    fail(path, "cannot write it: " + cause);
  }
}

void run(const Arguments& arguments) {
  const auto& [in, out, settings] = arguments;
  const circuit::Aiger input = circuit::read_aiger(in.string(), read_file(in));
  if (fs::exists(out) && !fs::is_regular_file(out)) {
    fail(out, "cannot replace it: it is not a regular file");
  }
  if (fs::exists(out) && fs::equivalent(in, out)) {
    fail(out, "this is the input; give the output another name");
  }
  const circuit::Outcome outcome = optimize(input.circuit, settings);
  write_file(out, {outcome.circuit, input.symbols});
  std::cout << in.filename().string() << ": " << input.circuit.gates.size() << " -> "
            << outcome.circuit.gates.size() << " AND gates, " << outcome.iterations
            << " iterations, " << outcome.rows << " rows\n";
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (std::ranges::count(words, "--help") != 0) {
      std::cout << kUsage;
    } else {
      run(parse_arguments(words));
    }
    return 0;
  } catch (const UsageError& error) {
    std::cerr << "error: " << error.what() << "\n\n" << kUsage;
    return 2;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
