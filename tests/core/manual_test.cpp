#include <QProcess>
#include <QStandardPaths>
#include <QTemporaryDir>

#include "core/base/files.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

namespace flatlens::test {

/// Runs the examples of the README and docs/. docs/internals/architecture.md says which blocks are examples.
class ManualTest : public QObject {
  Q_OBJECT

  static QString inCheckout(const std::string& path) { return QString::fromStdString(sourcePath(path)); }

  static QString textOf(const QString& path) {
    return QString::fromStdString(decodeText(readFile(path.toStdString())));
  }

  static QStringList exampleCommands(const QString& page) {
    static const QRegularExpression block(R"(^```(\w*)\n((?s:.*?))^```|(?<=\n\n)((?: {4}.*\n)+))",
                                          QRegularExpression::MultilineOption);
    static const QRegularExpression runsFlatlens(R"(^(build/)?flatlens |^git config )");
    QStringList commands;
    for (const auto& match : block.globalMatch(page)) {
      QStringList lines = QString(match.captured(2) + match.captured(3)).remove("\\\n").split('\n', Qt::SkipEmptyParts);
      lines.replaceInStrings(QRegularExpression(R"(^ *(\$ )?)"), "");
      if (match.captured(1) != "text" && !lines.filter(runsFlatlens).isEmpty()) commands += lines;
    }
    return commands;
  }

  /// A repository with the samples and the program where a checkout has them, and only harmless tools in bin.
  static void furnish(const QDir& folder) {
    for (const char* name : {"bin", "build", "resources/samples"}) QVERIFY(folder.mkpath(name));
    QCOMPARE(QProcess::execute("cp", {"-r", inCheckout("resources/samples"), folder.filePath("resources")}), 0);
    for (const char* link : {"bin/flatlens", "build/flatlens"})
      QVERIFY(QFile::link(QString::fromStdString(buildPath("flatlens")), folder.filePath(link)));
    for (const QString tool : {"cat", "cmp", "cp", "git", "grep", "head", "ls", "mkdir"})
      QVERIFY2(QFile::link(QStandardPaths::findExecutable(tool), folder.filePath("bin/" + tool)), qPrintable(tool));
    QCOMPARE(QProcess::execute("git", {"init", "--quiet", folder.path()}), 0);
  }

  static QFileInfoList pages() {
    QFileInfoList found = QDir(inCheckout("")).entryInfoList({"*.md"});
    for (const char* part : {"docs/tutorials", "docs/guide", "docs/reference", "docs/internals"})
      found += QDir(inCheckout(part)).entryInfoList({"*.md"});
    return found;
  }

 private slots:
  void everyLinkLeadsToAFile() {
    static const QRegularExpression link(R"(\]\(([^):#]+)[)#])");
    for (const QFileInfo& page : pages())
      for (const auto& match : link.globalMatch(textOf(page.filePath())))
        QVERIFY2(page.dir().exists(match.captured(1)), qPrintable(page.fileName() + ": " + match.captured(1)));
  }

  void theDrawingShowsWhatCMakeEnforces() {
    static const QRegularExpression module(R"(^(?:core_module\((?:tools/)?|flatlens_module\(core_)([a-z]+)([^)]*)\))",
                                           QRegularExpression::MultilineOption);
    static const QRegularExpression used(R"(core_(?!headers)(\w+))");
    QStringList enforced, drawn;
    for (const auto& match : module.globalMatch(textOf(inCheckout("core/CMakeLists.txt")))) {
      QStringList below;
      for (const auto& name : used.globalMatch(match.captured(2))) below << name.captured(1);
      if (!below.isEmpty()) enforced << "  " + match.captured(1) + " --> " + below.join(" & ");
    }
    drawn = textOf(inCheckout("docs/internals/architecture.md")).split('\n').filter(" --> ");
    enforced.sort();
    drawn.sort();
    QVERIFY(!drawn.isEmpty());
    QCOMPARE(drawn, enforced);
  }

  void examplesAreFoundByTheConvention() {
    QCOMPARE(exampleCommands(
                 "a\n\n    mkdir x\n    flatlens info \\\n    a\n\n    ./dev test\n\n```text\nflatlens [MODEL]\n```\n\n"
                 "```console\n$ flatlens run b\n```\n"),
             (QStringList{"mkdir x", "flatlens info     a", "flatlens run b"}));
  }

  void eachCommandsHelpHasAnExample() {
    static const QRegularExpression subcommand(R"(^  ([a-z][a-z-]+)  )", QRegularExpression::MultilineOption);
    int count = 0;
    for (const auto& match : subcommand.globalMatch(runFlatlens({"--help"}).out)) {
      const QString example = QString(runFlatlens({match.captured(1), "--help"}).out).section("Example:", 1);
      QVERIFY2(example.contains("flatlens " + match.captured(1)), qPrintable(match.captured(1)));
      ++count;
    }
    QVERIFY(count >= 16);
  }

  void examplesRun_data() {
    QTest::addColumn<QStringList>("commands");
    for (const QFileInfo& page : pages()) {
      const QStringList commands = exampleCommands(textOf(page.filePath()));
      if (!commands.isEmpty()) QTest::newRow(qPrintable(page.fileName())) << commands;
    }
  }

  void examplesRun() {
    QFETCH(const QStringList, commands);
    const QTemporaryDir folder;
    furnish(QDir(folder.path()));
    if (QTest::currentTestFailed()) return;
    QProcess shell;
    shell.setWorkingDirectory(folder.path());
    shell.setEnvironment({"PATH=" + folder.filePath("bin"), "HOME=" + folder.path(), "LANG=C.UTF-8"});
    shell.setStandardInputFile(QProcess::nullDevice());
    for (const QString& command : commands) {
      shell.start("/bin/bash", {"--norc", "-c", command});
      QVERIFY2(shell.waitForFinished(120'000) && shell.exitStatus() == QProcess::NormalExit, qPrintable(command));
      const bool isDifference = shell.exitCode() == 1 && command.contains("flatlens diff ");
      const int expected = command.endsWith("# exits with 1") ? 1 : 0;
      QVERIFY2(shell.exitCode() == expected || isDifference, qPrintable(command + '\n' + shell.readAllStandardError()));
    }
  }
};

FLATLENS_TEST_SUITE(ManualTest)

}  // namespace flatlens::test

#include "manual_test.moc"
