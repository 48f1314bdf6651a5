#include <algorithm>
#include <map>

#include "app/cli/command.h"
#include "core/base/text.h"

namespace flatlens::cli {
namespace {

constexpr std::string_view manOpening = R"(.TH FLATLENS 1 "" flatlens "User Commands"
.nh
.ad l
.SH NAME
flatlens \- view, run, debug, edit and compare TFLite and Circle models
.SH SYNOPSIS
\fBflatlens\fR [\fIMODEL\fR...]
.br
\fBflatlens\fR \fICOMMAND\fR [\fIOPTION\fR...] \fIARGUMENT\fR...
.br
\fBflatlens\fR [\fICOMMAND\fR] \fB\-\-help\fR
.br
\fBflatlens \-\-version\fR
.SH DESCRIPTION
flatlens opens TFLite (LiteRT) and Circle models and TensorFlow graphs.
Without a command it opens its window.
The commands need no display, except \fBdiff \-\-gui\fR.
Results go to standard output, and messages to standard error.
.PP
\fBop:12\fR and \fBt:5\fR are operator 12 and tensor 5 of subgraph 0; \fBop:2:12\fR and \fBt:2:5\fR are in subgraph 2.
A tensor can also be given by its name.
.SH COMMANDS
)";

constexpr std::string_view manClosing = R"(.SH EXIT STATUS
.TP
.B 0
Fine.
.TP
.B 1
A finding: an error in a model, a difference, or a part of a batch that failed.
.TP
.B 2
Trouble: bad usage, an unreadable file, a refused edit or a failed run.
.SH FILES
.TP
.I \(ti/.config/flatlens/flatlens.conf
The window's settings.
.SH SEE ALSO
The manual in \fIshare/doc/flatlens\fR and the models in \fIshare/flatlens/samples\fR, both under the folder that
flatlens is installed in, such as \fI/usr\fR.
)";

/// Text that roff neither takes for a request nor prettifies, so that it can be pasted into a shell.
std::string roff(std::string_view text) {
  static const std::map<char, std::string_view> escapes{{'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"}, {'`', "\\(ga"},
                                                        {'"', "\\(dq"}, {'~', "\\(ti"}, {'^', "\\(ha"}};
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text)
    escaped += escapes.contains(letter) ? escapes.at(letter) : std::string_view(&letter, 1);
  return escaped;
}

std::string manTerm(const Argument& argument) {
  if (argument.isPositional()) return fmt::format("\\fI{}\\fR{}", roff(argument.names), argument.isList() ? "..." : "");
  std::string names = roff(argument.names);
  if (const size_t comma = names.find(','); comma != std::string::npos) names.replace(comma, 1, "\\fR, \\fB");
  const std::string value = argument.takesValue() ? fmt::format(" \\fI{}\\fR", roff(argument.valueName)) : "";
  return fmt::format("\\fB{}\\fR{}", names, value);
}

void printManSection(Command command) {
  std::ranges::stable_partition(command.arguments, &Argument::isPositional);
  fmt::print(".SS {0}\n\\fBflatlens {0}\\fR", roff(command.name));
  for (const Argument& argument : command.arguments)
    if (argument.required)
      fmt::print(" {}",
                 manTerm({argument.names.substr(0, argument.names.find(',')), argument.target, argument.valueName}));
  const bool hasChoices = !std::ranges::all_of(command.arguments, &Argument::required);
  fmt::print("{}\n.PP\n{}.\n", hasChoices ? " [\\fIOPTION\\fR...]" : "", roff(command.summary));
  for (const Argument& argument : command.arguments)
    fmt::print(".TP\n{}\n{}\n", manTerm(argument), roff(argument.help));
  fmt::print(".PP\nExample: \\fB{}\\fR\n", roff(command.example));
  if (!command.footer.empty()) fmt::print(".PP\n");
  for (const std::string_view line : split(command.footer, '\n')) {
    const size_t indent = std::min(line.find_first_not_of(' '), line.size());
    fmt::print(".RS {}\n{}\n.RE\n", indent, roff(line.substr(indent)));
  }
}

}  // namespace

Command manCommand(const std::vector<Command>& commands) {
  return {"man", "Print the man page, for man -l -", {}, [&commands] {
            fmt::print("{}", manOpening);
            std::ranges::for_each(commands, printManSection);
            fmt::print("{}", manClosing);
            return ExitStatus::Fine;
          }};
}

}  // namespace flatlens::cli
