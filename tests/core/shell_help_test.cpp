#include <QProcess>
#include <QTemporaryDir>

#include "core/base/files.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

namespace flatlens::test {

/// The man page and the completion scripts, against what the parser's own --help lists.
class ShellHelpTest : public QObject {
  Q_OBJECT

  static QStringList captured(const QString& text, const QString& pattern) {
    QStringList found;
    for (const auto& match : QRegularExpression(pattern, QRegularExpression::MultilineOption).globalMatch(text))
      found << match.captured(1);
    return found;
  }

  /// What bash offers for the last word, in a folder that holds "a model.tflite".
  static QStringList offered(const QStringList& words) {
    const QTemporaryDir folder;
    writeFile(folder.filePath("a model.tflite").toStdString(), Bytes::copyOf("x"));
    static const QString script = runFlatlens({"completion", "bash"}).out +
                                  R"(COMP_WORDS=("$0" "$@") COMP_CWORD=$#; _flatlens; printf '%s\n' "${COMPREPLY[@]}")";
    QProcess bash;
    bash.setWorkingDirectory(folder.path());
    bash.start("bash", QStringList{"-c", script, "flatlens"} + words);
    bash.waitForFinished();
    return QString(bash.readAllStandardOutput() + bash.readAllStandardError()).split('\n', Qt::SkipEmptyParts);
  }

 private slots:
  void everyFlagIsInEach() {
    const QString man = runFlatlens({"man"}).out.replace("\\-", "-");
    const QString zsh = runFlatlens({"completion", "zsh"}).out;
    const QString fish = runFlatlens({"completion", "fish"}).out;
    const QStringList commands = captured(runFlatlens({"--help"}).out, "^  ([a-z][a-z-]*) ");
    QVERIFY(commands.contains("git-diff"));
    int checked = 0;
    for (const QString& command : commands) {
      QVERIFY(offered({""}).contains(command));
      const QString manSection = man.section(".SS " + command + '\n', 1).section("\n.S", 0, 0);
      const QString zshSection = zsh.section("  " + command + ") ", 1).section(";;", 0, 0);
      const QString fishLines = fish.split('\n').filter("from " + command + '\'').join('\n');
      const QStringList bash = offered({command, "-"});
      QVERIFY2(!manSection.isEmpty(), qPrintable(command));
      for (const QString& flag : captured(runFlatlens({command, "--help"}).out, "^  (?:-\\w,)? *--(?!help)([a-z-]+)")) {
        QVERIFY2(manSection.contains("\\fB--" + flag + "\\fR") && bash.contains("--" + flag) &&
                     zshSection.contains("--" + flag + '[') && fishLines.contains("-l " + flag + ' '),
                 qPrintable(command + " --" + flag));
        ++checked;
      }
    }
    QVERIFY(checked > 50);
  }

  void bashOffersWhatFitsThePlace() {
    const QStringList model{"a model.tflite"};
    QCOMPARE(offered({"inf"}), QStringList{"info"});
    QCOMPARE(offered({"a"}), model);
    QCOMPARE(offered({"run", ""}), model);
    QCOMPARE(offered({"run", "--json", ""}), model);
    QCOMPARE(offered({"run", "-i", ""}), model);
    QCOMPARE(offered({"run", "--input", "picture", "=", "a"}), model);
    QCOMPARE(offered({"run", "--kernels", ""}), (QStringList{"fast", "reference"}));
    QCOMPARE(offered({"run", "--kernels", "=", "r"}), QStringList{"reference"});
    QCOMPARE(offered({"run", "--threads", ""}), QStringList());
    QCOMPARE(offered({"completion", "z"}), QStringList{"zsh"});
  }

  void anotherShellIsRefused() {
    const ProgramResult result = runFlatlens({"completion", "csh"});
    QCOMPARE(result.status, 2);
    QVERIFY(result.err.contains("not for 'csh'"));
  }
};

FLATLENS_TEST_SUITE(ShellHelpTest)

}  // namespace flatlens::test

#include "shell_help_test.moc"
