#include <algorithm>

#include "cli/commands.h"
#include "cli/lsp/answers.h"

namespace roe::cli {
namespace lsp {
namespace {

constexpr const char* kRunCommand = "roe.run";

Json capabilities() {
  return {{"textDocumentSync", {{"openClose", true}, {"change", 1}, {"save", true}}},
          {"hoverProvider", true},
          {"definitionProvider", true},
          {"referencesProvider", true},
          {"documentSymbolProvider", true},
          {"completionProvider", {{"triggerCharacters", {"(", "$", ":"}}}},
          {"codeActionProvider", true},
          {"inlayHintProvider", true},
          {"executeCommandProvider", {{"commands", {kRunCommand}}}}};
}

class Server {
 public:
  ExitStatus serve() {
    for (;;) {
      Json id;
      bool wants_answer = true;
      const auto refuse = [&](const Refusal& refusal) {
        if (wants_answer) {
          write_message(
              {{"id", id}, {"error", {{"code", refusal.code}, {"message", refusal.message}}}});
        }
      };
      Json result;
      try {
        const std::optional<Json> message = read_message();
        if (!message || message->value("method", Json()) == "exit") {
          return has_shut_down_ ? ExitStatus::Success : ExitStatus::BadInput;
        }
        if (message->contains("result") || message->contains("error")) {
          continue;  // The editor's answer to a request of ours.
        }
        const auto given = message->find("id");
        wants_answer = given != message->end();
        id = wants_answer && given->is_primitive() ? *given : Json();
        static const Json none = Json::object();
        result = handle(message->at("method"),
                        message->contains("params") ? message->at("params") : none);
      } catch (const Refusal& refusal) {
        refuse(refusal);
        continue;
      } catch (const Json::exception& error) {
        refuse({Refusal::InvalidParams, error.what()});
        continue;
      } catch (const std::exception& error) {
        refuse({Refusal::Failed, error.what()});
        continue;
      }
      if (wants_answer) {
        write_message({{"id", id}, {"result", std::move(result)}});
      }
    }
  }

 private:
  Json handle(const std::string& method, const Json& request) {
    if (method == "initialize") {
      has_started_ = true;
      can_refresh_hints_ = request.value(
          Json::json_pointer("/capabilities/workspace/inlayHint/refreshSupport"), false);
      return {{"capabilities", capabilities()}, {"serverInfo", {{"name", "roe"}}}};
    }
    if (!has_started_ || has_shut_down_) {
      throw has_started_ ? Refusal{Refusal::InvalidRequest, "the server has shut down"}
                         : Refusal{Refusal::NotInitialized, "`initialize` must come first"};
    }
    if (method == "shutdown") {
      has_shut_down_ = true;
      return nullptr;
    }
    if (method == "workspace/executeCommand" && request.at("command") == kRunCommand) {
      return run(request.at("arguments").at(0));
    }
    constexpr std::string_view kAboutFile = "textDocument/";
    return about_file(
        method.starts_with(kAboutFile) ? method.substr(kAboutFile.size()) : "/" + method, request);
  }

  Json about_file(const std::string& method, const Json& request) {
    static const std::map<std::string, Json (*)(Workspace&, const Json&)> questions = {
        {"hover", hover},
        {"definition", definition},
        {"references", references},
        {"completion", completions},
        {"documentSymbol", symbols}};
    const auto uri = [&]() -> std::string { return request.at("textDocument").at("uri"); };
    if (const auto question = questions.find(method); question != questions.end()) {
      return question->second(workspace_, request);
    }
    if (method == "codeAction") {
      return Json::array({{{"title", "Run this program, and show each rule's matches"},
                           {"command", kRunCommand},
                           {"arguments", Json::array({uri()})}}});
    }
    if (method == "inlayHint") {
      return workspace_.file(uri()).hints;
    }
    if (method == "didOpen") {
      publish(workspace_.change(uri(), request.at("textDocument").at("text").get<std::string>()));
    } else if (method == "didChange" && !request.at("contentChanges").empty()) {
      publish(workspace_.change(uri(),
                                request.at("contentChanges").back().at("text").get<std::string>()));
    } else if (method == "didSave") {
      publish(workspace_.check_again());
    } else if (method == "didClose") {
      publish(uri(), Json::array());
      publish(workspace_.change(uri(), std::nullopt));
    } else {
      throw Refusal{Refusal::NoMethod, "roe does not know this method"};
    }
    return nullptr;
  }

  Json run(const std::string& uri) {
    constexpr int kInformation = 3;
    std::string outcome = run_for_hints(workspace_, workspace_.file(uri));
    write_message({{"method", "window/showMessage"},
                   {"params", {{"type", kInformation}, {"message", outcome}}}});
    if (can_refresh_hints_) {
      write_message({{"id", ++requests_}, {"method", "workspace/inlayHint/refresh"}});
    }
    return outcome;
  }

  static void publish(const std::string& uri, Json diagnostics) {
    write_message({{"method", "textDocument/publishDiagnostics"},
                   {"params", {{"uri", uri}, {"diagnostics", std::move(diagnostics)}}}});
  }

  void publish(const std::vector<const Workspace::File*>& files) {
    for (const Workspace::File* const file : files) {
      publish(file->uri, workspace_.diagnostics_of(*file));
    }
  }

  Workspace workspace_;
  bool has_started_ = false;
  bool has_shut_down_ = false;
  bool can_refresh_hints_ = false;
  int requests_ = 0;
};

struct Arguments {
  bool has_idle_flag = false;
};

}  // namespace
}  // namespace lsp

void add_lsp(CommandLine& line) {
  line.add<lsp::Arguments>(
      "lsp", "Serve an editor by the Language Server Protocol, on standard input and output",
      [](Options options, lsp::Arguments& arguments) {
        options.flag("--stdio", arguments.has_idle_flag,
                     "For editors that give it; it changes nothing");
      },
      [](const lsp::Arguments&) { return lsp::Server().serve(); });
}

}  // namespace roe::cli
