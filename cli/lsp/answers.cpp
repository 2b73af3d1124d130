#include "cli/lsp/answers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "cli/run_settings.h"
#include "lang/lint/tolerant_reading.h"
#include "syntax/form_walk.h"
#include "syntax/text_file.h"

namespace roe::cli::lsp {
namespace {

using File = Workspace::File;

// The protocol's numbers for the kind of a symbol and of a completion, by `Named::Kind`.
constexpr std::array<std::pair<int, int>, 9> kKinds = {
    {{5, 7}, {9, 4}, {12, 3}, {11, 8}, {3, 9}, {14, 21}, {13, 6}, {25, 24}, {24, 23}}};
constexpr int kKeywordKind = 14;

constexpr std::array kOptions = {
    ":when", ":ruleset", ":name",     ":subsume",       ":naive",       ":replace",    ":until",
    ":cost", ":merge",   ":no-merge", ":unextractable", ":commutative", ":associative"};

// Where a request points.
struct Cursor {
  Cursor(Workspace& workspace, const Json& request)
      : file(workspace.file(request.at("textDocument").at("uri"))),
        program(workspace.names_for(file)),
        source(readable(file)),
        offset(offset_of_position(source.text, request.at("position"))) {}

  static Source readable(const File& file) {
    try {
      Source source = decode_source(file.path, file.text);
      set_landmarks(source);
      return source;
    } catch (const Error&) {
      return {};
    }
  }

  bool touches(Span span) const {
    return span.offset <= offset && offset <= span.offset + span.length &&
           Workspace::is_in(span, file);
  }

  // The word that the cursor is in or just after, even in a command that cannot be read.
  Span word() const {
    constexpr std::string_view kGaps = " \t\n()\";";
    const std::size_t begin =
        std::string_view(source.text).substr(0, offset).find_last_of(kGaps) + 1;
    const std::size_t end = std::min(source.text.find_first_of(kGaps, offset), source.text.size());
    return {&source, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end - begin)};
  }

  std::optional<Mention> mention() const {
    const auto found = std::ranges::find_if(program.mentions,
                                            [&](const Mention& one) { return touches(one.place); });
    if (found != program.mentions.end()) {
      return *found;
    }
    const auto named = std::ranges::find_if(program.declared, [&](const Named& one) {
      return one.name == word().text() && one.kind != Named::Kind::Variable &&
             one.kind != Named::Kind::Rule;
    });
    return named != program.declared.end()
               ? std::optional(
                     Mention{word(), static_cast<std::size_t>(named - program.declared.begin())})
               : std::nullopt;
  }

  const File& file;
  const CheckedProgram& program;
  Source source;
  std::size_t offset;
};

std::string hint_for(const RunReport::Rule& rule) {
  const std::uint64_t matches = rule.total.matches;
  return fmt::format("{}{} match{}{}", rule.arrow.empty() ? "" : rule.arrow + ' ', matches,
                     matches == 1 ? "" : "es", rule.why_not ? ": " + rule.why_not->cause : "");
}

// A hint stands at the end of its rule.
void add_hints(File& file, const CheckedProgram& program, const RunReport& report) {
  std::map<std::size_t, Span> forms;
  const Source* source = nullptr;
  for (const auto& document : program.documents) {
    if (Workspace::is_in(document->forms().span(), file)) {
      source = document->forms().span().source;
      for_each_form(document->forms(), [&](Form form) { forms[form.span().offset] = form.span(); });
    }
  }
  file.hints = Json::array();
  for (const RunReport::Rule& rule : report.rules) {
    const Source named{rule.place ? rule.place->file : "", ""};
    const auto form = source != nullptr && rule.place && Workspace::is_in({&named}, file)
                          ? forms.find(offset_of(*source, *rule.place))
                          : forms.end();
    if (form != forms.end()) {
      file.hints.push_back({{"position", range_of(form->second)["end"]},
                            {"label", hint_for(rule)},
                            {"tooltip", rule.why_not ? rule.why_not->text
                                                     : fmt::format("{} searches", rule.searches)},
                            {"paddingLeft", true}});
    }
  }
}

}  // namespace

Json hover(Workspace& workspace, const Json& request) {
  const Cursor cursor(workspace, request);
  std::string text;
  Span place = cursor.word();
  if (const std::optional<Mention> mention = cursor.mention()) {
    const std::string& all = cursor.program.declared[mention->declared].signature;
    text = mention->call.empty() || mention->call == all
               ? all
               : mention->call + "\n\nIts overloads:\n" + all;
    place = mention->place;
  }
  for (const CommandHelp& help : command_help()) {
    text = text.empty() && help.name == place.text()
               ? fmt::format("{}\n{}", help.usage, help.meaning)
               : text;
  }
  return text.empty() ? Json()
                      : Json{{"contents", {{"kind", "plaintext"}, {"value", text}}},
                             {"range", range_of(place)}};
}

Json definition(Workspace& workspace, const Json& request) {
  const Cursor cursor(workspace, request);
  const std::optional<Mention> mention = cursor.mention();
  return mention ? workspace.location_of(cursor.program.declared[mention->declared].place) : Json();
}

// Each open program may include the file that has the declaration.
Json references(Workspace& workspace, const Json& request) {
  const Cursor cursor(workspace, request);
  const std::optional<Mention> mention = cursor.mention();
  if (!mention) {
    return Json::array();
  }
  const Named& sought = cursor.program.declared[mention->declared];
  const Json home = workspace.location_of(sought.place);
  std::set<Json> found;
  for (const auto& [path, file] : workspace.files()) {
    const CheckedProgram& program = workspace.names_for(file);
    for (const Mention& other : program.mentions) {
      const Named& named = program.declared[other.declared];
      if (named.name == sought.name && named.place.offset == sought.place.offset &&
          workspace.location_of(named.place) == home) {
        found.insert(workspace.location_of(other.place));
      }
    }
  }
  found.erase(Json());
  if (!request.value(Json::json_pointer("/context/includeDeclaration"), true)) {
    found.erase(home);
  }
  std::vector<Json> ordered(found.begin(), found.end());
  std::ranges::sort(ordered, {}, [](const Json& place) {
    const Json& start = place.at("range").at("start");
    return std::tie(place.at("uri"), start.at("line"), start.at("character"));
  });
  return ordered;
}

Json completions(Workspace& workspace, const Json& request) {
  const Cursor cursor(workspace, request);
  const Span word = cursor.word();
  const Span typed{word.source, word.offset,
                   static_cast<std::uint32_t>(cursor.offset - word.offset)};
  const std::size_t command =
      std::string_view(cursor.source.text).substr(0, cursor.offset).rfind("\n(") + 1;
  const Json range = range_of(typed);
  Json items = Json::array();
  std::set<std::string> seen;
  const auto offer = [&](std::string_view name, int kind, std::string_view detail) {
    if (name.starts_with(typed.text().substr(0, 1)) && seen.emplace(name).second) {
      items.push_back({{"label", name},
                       {"kind", kind},
                       {"detail", detail.substr(0, detail.find('\n'))},
                       {"textEdit", {{"range", range}, {"newText", name}}}});
    }
  };
  for (const Named& named : cursor.program.declared) {
    const bool is_near = named.place.offset >= command && named.place.offset < word.offset &&
                         Workspace::is_in(named.place, cursor.file);
    if (named.kind != Named::Kind::Rule && (named.kind != Named::Kind::Variable || is_near)) {
      offer(named.kind == Named::Kind::Variable ? named.name : spelled(named.name),
            kKinds.at(static_cast<std::size_t>(named.kind)).second, named.signature);
    }
  }
  for (const CommandHelp& help : command_help()) {
    offer(help.name, kKeywordKind, help.usage);
  }
  for (const char* const option : kOptions) {
    offer(option, kKeywordKind, "");
  }
  return items;
}

Json symbols(Workspace& workspace, const Json& request) {
  const File& file = workspace.file(request.at("textDocument").at("uri"));
  Json found = Json::array();
  for (const Named& named : workspace.names_for(file).declared) {
    if (named.kind != Named::Kind::Variable && Workspace::is_in(named.place, file)) {
      found.push_back({{"name", named.name},
                       {"kind", kKinds.at(static_cast<std::size_t>(named.kind)).first},
                       {"location", {{"uri", file.uri}, {"range", range_of(named.place)}}}});
    }
  }
  return found;
}

std::string run_for_hints(Workspace& workspace, const File& file) {
  constexpr Seconds kTimeLimit{10};
  constexpr std::size_t kRowLimit = 10'000'000;
  const File& root = workspace.root_of(file);
  Graph graph(Rules({.allow_files = true, .opaque_leaves = false}));
  CommandRunner runner(
      graph,
      {.row_limit = kRowLimit, .time_limit = kTimeLimit, .memory_limit = usual_memory_limit()},
      {.on_output = [](const printed::Output&) {}, .programs = {root.path}});
  graph.start_report(true);
  std::string outcome;
  try {
    runner.run(Commands(root.text, root.path));
    outcome = runner.cut_short()
                  ? "The run stopped at a limit of 10 s, 10 million rows or the memory."
                  : "The run has ended.";
  } catch (const Error& error) {
    outcome = "The run ended with an error. " + placed_cause(error);
  }
  const RunReport report = graph.take_report();
  for (auto& [path, open] : workspace.files()) {
    if (&workspace.root_of(open) == &root) {
      add_hints(open, root.program, report);
    }
  }
  const auto idle = std::ranges::count(
      report.rules, 0U, [](const RunReport::Rule& rule) { return rule.total.matches; });
  return fmt::format("{} {} of {} rules never fired.", outcome, idle, report.rules.size());
}

}  // namespace roe::cli::lsp
