#include "proof/program.h"

#include <algorithm>

#include "proof/terms.h"

namespace roe::proof {
namespace {

std::vector<std::string_view> sorts_of(Form list, std::size_t first) {
  std::vector<std::string_view> sorts;
  for (std::size_t i = first; i < list.size() && !list[i].is_keyword(); ++i) {
    sorts.push_back(list[i].name("a sort"));
  }
  return sorts;
}

Form item_of(Form form, std::size_t position) {
  form.require_size(position + 1, kAnySize, "a command that roe can run");
  return form[position];
}

}  // namespace

std::optional<Form> option_of(Form form, std::string_view keyword) {
  for (std::size_t i = 1; i + 1 < form.size(); ++i) {
    if (form[i].is(keyword)) {
      return form[i + 1];
    }
  }
  return std::nullopt;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

const Program::Name* Program::find(std::string_view name, std::uint32_t command) const {
  const auto found = names_.find(name);
  return found != names_.end() && found->second.command < command ? &found->second : nullptr;
}

bool Program::ignores_repeats(const Name& function) const {
  if (!function.body) {
    return true;
  }
  const Form merge = *function.body;
  const auto is_operand = [](Form form) { return form.is("old") || form.is("new"); };
  return is_operand(merge) ||
         (merge.size() == 3 && find(merge.callee(), function.command) == nullptr &&
          is_one_of(merge.head(),
                    {"min", "max", "and", "or", "&", "|", "set-union", "set-intersect"}) &&
          is_operand(merge[1]) && is_operand(merge[2]));
}

std::vector<const Program::Name*> Program::overloads(std::string_view name,
                                                     std::uint32_t command) const {
  std::vector<const Name*> found;
  for (auto [entry, end] = primitives_.equal_range(name); entry != end; ++entry) {
    if (entry->second.command < command) {
      found.push_back(&entry->second);
    }
  }
  return found;
}

void Program::add(Form command) {
  ++commands_;
  next_part_ = 0;
  note_effects(command);
  // Not every version of egglog has these commands, so a table with such a name hides the command.
  const Name* name = find(command.head(), commands_);
  const bool yields = name != nullptr && name->is_table() &&
                      is_one_of(command.head(), {"for", "with-ruleset", "primitive", "declare",
                                                 "prove", "prove-exists"});
  const std::string_view head = yields ? "" : command.head();
  if (is_one_of(head, {"run", "run-schedule"}) ||
      (head == "fail" && !is_one_of(item_of(command, 1).head(), {"check", "prove"}))) {
    runs_.emplace(commands_, command);
  }
  if (is_one_of(head, {"push", "pop"})) {
    const std::uint64_t count = command.size() > 1 ? command[1].count("a number of scopes") : 1;
    head == "push" ? void(pushes_.emplace_back(commands_, count)) : pop(count);
  } else if (is_one_of(head, {"rule", "rewrite", "birewrite", "for"})) {
    add_rule(command);
  } else if (head == "with-ruleset") {
    for (std::size_t i = 2; i < command.size(); ++i) {
      add_rule(command[i]);
    }
  } else if (head == "with-dynamic-cost") {
    for (std::size_t i = 1; i < command.size(); ++i) {
      add_declaration(command[i]);
    }
  } else if (head == "remove-rule" && name == nullptr) {
    return;  // A rule that has gone has still fired soundly.
  } else if (head == "run-schedule") {
    add_schedule(command, false);
  } else if (head == "fail") {
    add_failure(command);
  } else if (is_one_of(head, {"check", "prove", "prove-exists"})) {
    add_part(Part::Is::Goal, command);
  } else if (is_one_of(head, {"let", "declare"})) {
    declare(item_of(command, 1), Name::Is::Global);
    add_part(Part::Is::Command, command);
  } else if (!is_one_of(head, {"run", "ruleset", "unstable-combined-ruleset", "print-size",
                               "print-function", "print-stats", "include"}) &&
             (yields || !add_declaration(command))) {
    add_part(Part::Is::Command, command);
  }
}

void Program::declare(Form name, Name::Is is, std::vector<std::string_view> columns,
                      std::optional<Form> body, std::string_view sort) {
  if (is_fresh_name(name.text())) {
    obstacle_ = obstacle_.value_or(name);
  }
  names_.try_emplace(name.name("a name"), Name{is, commands_, std::move(columns), body, sort});
}

void Program::note_constructor(Form name, Form declaration) {
  if (Name& declared = names_.at(name.text());
      declared.command == commands_ && !declared.declaration) {
    declared.declaration = declaration;
  }
}

bool Program::add_declaration(Form form) {
  const std::string_view head = form.head();
  if (head == "sort") {
    if (form.size() < 3 || !form[2].is_list()) {
      declare(item_of(form, 1), Name::Is::ClassSort);
    }
  } else if (head == "datatype" || head == "datatype*") {
    add_datatypes(form);
  } else if (head == "constructor" || head == "relation") {
    declare(item_of(form, 1), Name::Is::Constructor, sorts_of(item_of(form, 2), 0), {},
            head == "relation" ? "" : item_of(form, 3).name("a sort"));
    note_constructor(form[1], form);
  } else if (head == "function") {
    add_function(form);
  } else if (head == "primitive") {
    declare(item_of(form, 1), Name::Is::Primitive);
    primitives_.emplace(form[1].text(), Name{Name::Is::Primitive, commands_,
                                             sorts_of(item_of(form, 2), 0), item_of(form, 4)});
  } else {
    return false;
  }
  return true;
}

void Program::add_datatypes(Form form) {
  const auto add_one = [this](Form list, std::size_t name) {
    declare(item_of(list, name), Name::Is::ClassSort);
    for (std::size_t i = name + 1; i < list.size(); ++i) {
      declare(item_of(list[i], 0), Name::Is::Constructor, sorts_of(list[i], 1), {},
              list[name].name("a sort"));
      note_constructor(list[i][0], list[i]);
    }
  };
  if (form.head() == "datatype") {
    add_one(form, 1);
    return;
  }
  for (std::size_t i = 1; i < form.size(); ++i) {
    if (form[i].head() != "sort") {
      add_one(form[i], 0);
    } else if (form[i].size() < 3 || !form[i][2].is_list()) {
      declare(item_of(form[i], 1), Name::Is::ClassSort);
    }
  }
}

// In older files, a function with no merge option that gives a class is a constructor.
void Program::add_function(Form form) {
  const std::string_view result = item_of(form, 3).name("a sort");
  const Name* sort = find(result, commands_ + 1);
  bool is_function = sort == nullptr || sort->is != Name::Is::ClassSort;
  for (std::size_t i = 4; i < form.size(); ++i) {
    is_function = is_function || form[i].is(":merge") || form[i].is(":no-merge");
  }
  std::vector<std::string_view> columns = sorts_of(form[2], 0);
  if (is_function) {
    columns.push_back(result);
  }
  declare(form[1], is_function ? Name::Is::Function : Name::Is::Constructor, std::move(columns),
          option_of(form, ":merge"), result);
}

void Program::add_rule(Form form) {
  item_of(form, 2);
  add_part(Part::Is::Rule, form);
  if (form.head() == "birewrite") {
    add_part(Part::Is::Backwards, form);
  }
}

void Program::add_schedule(Form form, bool may_fail) {
  for (std::vector<Form> open = {form}; !open.empty();) {
    const Form next = open.back();
    open.pop_back();
    if (is_one_of(next.head(), {"run-schedule", "seq", "repeat", "saturate"})) {
      for (std::size_t i = next.size() - 1; i != 0; --i) {
        open.push_back(next[i]);
      }
    } else if (is_one_of(next.head(), {"push", "pop"})) {
      obstacle_ = obstacle_.value_or(next);
    } else if (!may_fail && is_one_of(next.head(), {"eval", "union", "set", "delete", "subsume",
                                                    "extract", "extract-top", "multi-extract"})) {
      add_part(Part::Is::Scheduled, next);
    }
  }
}

// A proof cannot cite a command inside `fail`. That command can still change what is in scope: it
// may run partly, or be a second `fail`, whose own command succeeds.
void Program::add_failure(Form form) {
  const Form inner = item_of(form, 1);
  if (inner.head() == "run-schedule") {
    add_schedule(inner, true);
  } else if (inner.head() == "include" ||
             (inner.head() == "fail" && item_of(inner, 1).head() != "check")) {
    obstacle_ = obstacle_.value_or(form);
  }
}

void Program::add_part(Part::Is is, Form form) {
  parts_.emplace(Address{commands_, next_part_++}, Part{is, form});
}

void Program::note_effects(Form command) {
  for (std::vector<Form> open = {command}; !open.empty();) {
    const Form next = open.back();
    open.pop_back();
    if (next.head() == "delete" && next.size() == 2) {
      deleted_.insert(next[1].callee());
    }
    // A function value may name the primitive in a string.
    const auto names = [&](std::string_view primitive) {
      return !next.is_list() && next.span().text().find(primitive) != std::string_view::npos;
    };
    deletes_any_ = deletes_any_ || next.is("keep-best") || names("multiset-clear-index");
    has_hidden_effects_ = has_hidden_effects_ || deletes_any_ || next.is(":commutative") ||
                          names("vec-union") || names("multiset-union-values") ||
                          names("multiset-fill-index");
    for (std::size_t i = 0; i < next.size(); ++i) {
      open.push_back(next[i]);
    }
  }
}

void Program::pop(std::uint64_t count) {
  while (count != 0 && !pushes_.empty()) {
    const std::uint32_t push = pushes_.back().first;
    const std::uint64_t taken = std::min(count, pushes_.back().second);
    count -= taken;
    pushes_.back().second -= taken;
    if (pushes_.back().second == 0) {
      pushes_.pop_back();
    }
    const auto is_popped = [push](const auto& entry) { return entry.second.command > push; };
    std::erase_if(names_, is_popped);
    std::erase_if(primitives_, is_popped);
    parts_.erase(parts_.lower_bound({push, 0}), parts_.end());
    runs_.erase(runs_.lower_bound(push), runs_.end());
  }
}

}  // namespace roe::proof
