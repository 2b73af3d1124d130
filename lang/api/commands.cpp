#include "roe/lang/commands.h"

#include <fmt/core.h>

#include "lang/api/term_text.h"
#include "lang/commands/command.h"
#include "syntax/form_walk.h"
#include "syntax/text_file.h"

namespace roe {

Syntax& Syntax::token(std::string_view text) {
  text_ += text.empty() || text_.empty() || text_.back() == '(' ? "" : " ";
  text_ += text;
  return *this;
}

Syntax& Syntax::open() { return token("("); }

Syntax& Syntax::close() {
  text_ += ')';
  return *this;
}

Syntax& Syntax::word(std::string_view text) {
  const std::string_view rest = text.substr(text.starts_with(':') ? 1 : 0);
  if (text != "_" && spelled(rest) != rest) {
    throw Error(fmt::format("{} is not a word of the language", quote(abbreviate(text))));
  }
  return token(text);
}

// At the start of a list, a name in quotes is not taken for the command or action of that name.
Syntax& Syntax::name(std::string_view text) {
  const bool looks_like_word =
      text_.ends_with('(') && (text == "=" || find_command(text) != nullptr);
  return token(looks_like_word ? '@' + quote(text) : spelled(text));
}

Syntax& Syntax::literal(const Term& value) {
  if (value.kind() >= Term::Kind::Call) {
    throw Error(fmt::format("{} is not a literal", brief(value)));
  }
  return token(leaf_text(value));
}

Commands::Commands(std::string text, std::string name, std::size_t first_line) {
  Source source = decode_source(std::move(name), std::move(text));
  source.first_line = first_line;
  document_ = std::make_shared<const Document>(std::move(source));
  end_ = document_->forms().size();
}

Commands::Commands(const Syntax& syntax, std::string name)
    : document_(std::make_shared<const Document>(Source{std::move(name), syntax.text()})),
      end_(document_->forms().size()) {}

Commands Commands::operator[](std::size_t position) const {
  if (position >= size()) {
    throw Error(fmt::format("there is no command at index {}", position));
  }
  Commands one = *this;
  one.begin_ += position;
  one.end_ = one.begin_ + 1;
  return one;
}

std::vector<std::string_view> Commands::words() const {
  std::vector<std::string_view> found;
  for (const Form command : document_->forms().items(begin_, end_)) {
    for_each_form(command, [&](Form form) {
      if (form.is_name()) {
        found.push_back(form.text());
      }
    });
  }
  return found;
}

std::vector<CommandHelp> command_help() {
  std::vector<CommandHelp> help;
  for (const CommandRow& row : command_table()) {
    if (!row.group.empty()) {
      help.push_back({row.name, row.group, row.usage, row.meaning});
    }
  }
  return help;
}

}  // namespace roe
