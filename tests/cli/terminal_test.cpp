// What roe does only on a terminal.

#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "support/shell.h"

namespace roe::test {
namespace {

// roe on a pseudo-terminal, with its history in `folder`.
class Terminal {
 public:
  Terminal(const std::filesystem::path& folder, const std::string& arguments) {
    const std::string line = "cd '" + folder.string() + "'; TERM=vt100 XDG_STATE_HOME=$PWD exec '" +
                             (program_folder() / "roe").string() + "' " + arguments;
    winsize size{24, 200, 0, 0};
    child_ = forkpty(&keys_, nullptr, nullptr, &size);
    if (child_ < 0) {
      throw std::system_error(errno, std::generic_category(), "no pseudo-terminal");
    }
    if (child_ == 0) {
      execl("/bin/sh", "sh", "-c", line.c_str(), nullptr);
      _exit(127);
    }
  }
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() {
    if (child_ > 0) {
      kill(child_, SIGKILL);
      waitpid(child_, nullptr, 0);
    }
    close(keys_);
  }

  /// Reads on until `text` has appeared, after whatever was awaited last.
  testing::AssertionResult shows(const std::string& text) {
    while (screen_.find(text) == std::string::npos) {
      if (!read_more()) {
        return testing::AssertionFailure() << "no `" << text << "` in: " << screen_;
      }
    }
    screen_.erase(0, screen_.find(text) + text.size());
    return testing::AssertionSuccess();
  }

  /// Waits for the prompt and for the editor to take the keyboard.
  testing::AssertionResult type_at(const std::string& prompt, const std::string& keys) {
    const testing::AssertionResult shown = shows(prompt);
    for (termios mode{}; shown && tcgetattr(keys_, &mode) == 0 && (mode.c_lflag & ICANON) != 0;) {
      usleep(1000);
    }
    usleep(50'000);
    return shown ? type(keys) : shown;
  }

  testing::AssertionResult type(const std::string& keys) const {
    return testing::AssertionResult(write(keys_, keys.data(), keys.size()) > 0);
  }

  int exit_status() {
    while (read_more()) {
    }
    int status = 0;
    waitpid(std::exchange(child_, 0), &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

 private:
  bool read_more() {
    pollfd waiting{keys_, POLLIN, 0};
    std::array<char, 4096> bytes{};
    const ssize_t count = reads_left_ > 0 && poll(&waiting, 1, 60'000) == 1
                              ? read(keys_, bytes.data(), bytes.size())
                              : 0;
    --reads_left_;
    screen_.append(bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
    return count > 0;
  }

  pid_t child_;
  int keys_ = -1;
  int reads_left_ = 2000;  // Progress alone would keep a test that is failing waiting for ever.
  std::string screen_;
};

using OnATerminal = ShellTest;

constexpr const char* kEndless =
    R"((function n () i64 :merge new) (set (n) 0) )"
    R"((rule ((= x (n))) ((set (n) (+ x 1))) :name "next") (run-schedule (saturate (run))))";

TEST_F(OnATerminal, HelpListsTheCommandsAndExplainsOne) {
  Terminal terminal(scratch.path(), "");
  ASSERT_TRUE(terminal.type_at("roe> ", "help\n"));
  ASSERT_TRUE(terminal.shows("rewrite birewrite rule"));
  ASSERT_TRUE(terminal.type_at("roe> ", "(help check)\n"));
  ASSERT_TRUE(terminal.shows("(check facts...)"));
  ASSERT_TRUE(terminal.type_at("roe> ", "help extrat\n"));
  ASSERT_TRUE(terminal.shows("did you mean `extract`"));
}

TEST_F(OnATerminal, TheReplSurvivesErrorsAndKeepsAHistory) {
  {
    Terminal terminal(scratch.path(), "");
    ASSERT_TRUE(terminal.type_at("roe> ", "(let $x (+ 40\n"));
    ASSERT_TRUE(terminal.type_at("...> ", "2)) (oops)\n"));
    ASSERT_TRUE(terminal.shows("<stdin>:2:6: error"));
    ASSERT_TRUE(terminal.type_at("roe> ", "(extract (* 1000 $x))\n"));
    ASSERT_TRUE(terminal.shows("42000"));
    ASSERT_TRUE(terminal.type_at("roe> ", "(extract (* 111 3))\n"));
    ASSERT_TRUE(terminal.type_at("roe> ", "\x04"));
    EXPECT_EQ(terminal.exit_status(), 0);
  }
  Terminal terminal(scratch.path(), "");
  ASSERT_TRUE(terminal.type_at("roe> ", "\x1b[A\n"));
  EXPECT_TRUE(terminal.shows("333"));
}

TEST_F(OnATerminal, CtrlCStopsOneCommandOrDropsOneLine) {
  Terminal terminal(scratch.path(), "");
  ASSERT_TRUE(terminal.type_at("roe> ", std::string(kEndless) + '\n'));
  ASSERT_TRUE(terminal.shows("busiest rule: next"));
  ASSERT_TRUE(terminal.type("\x03"));
  ASSERT_TRUE(terminal.shows("the run was cancelled"));
  ASSERT_TRUE(terminal.type_at("roe> ", "(never closed\n"));
  ASSERT_TRUE(terminal.type_at("...> ", "\x03"));
  ASSERT_TRUE(terminal.type_at("roe> ",
                               "(ruleset s) (rule () ((set (n) -1)) :ruleset s) (run s 1) (check "
                               "(= (n) -1)) (extract (* 7 111))\n"));
  EXPECT_TRUE(terminal.shows("777"));
}

TEST_F(OnATerminal, ProgressIsShownOnlyThere) {
  scratch.write("endless.egg", kEndless);
  Terminal terminal(scratch.path(), "endless.egg");
  EXPECT_TRUE(terminal.shows("iteration "));
  EXPECT_TRUE(terminal.shows(": 1 rows, 0 classes, "));
  EXPECT_TRUE(terminal.shows(" MiB; busiest rule: next"));

  EXPECT_EQ(shell("roe endless.egg --time-limit 0.8"), 3);
  EXPECT_THAT(err, testing::Not(testing::HasSubstr("iteration")));
}

}  // namespace
}  // namespace roe::test
