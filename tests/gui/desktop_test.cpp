#include <thread>

#include <QAbstractButton>
#include <QDockWidget>
#include <QFile>
#include <QLineEdit>
#include <QMenu>
#include <QProcess>
#include <QProgressBar>
#include <QProgressDialog>
#include <QPushButton>
#include <QToolButton>

#include "tests/gui_support/window_fixture.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"
#include "views/document/job_indicator.h"
#include "views/document/saving.h"
#include "views/theme/theme.h"
#include "views/welcome/command_palette.h"
#include "views/welcome/welcome_page.h"

namespace flatlens::test {

class DesktopTest : public QObject {
  Q_OBJECT

  static int runUntilStopped(const Progress& progress) {
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) progress.report(0.5);
  }

  static Model describedAs(const std::string& description) {
    Model model = loopModel();
    model.description = description;
    return model;
  }

 private slots:
  void cleanup() { applyTheme(Theme::Light); }

  void saysSoWhenThereIsNoDisplay() {
    QProcess program;
    QProcessEnvironment bare;
    bare.insert("LANG", "C.UTF-8");
    program.setProcessEnvironment(bare);
    program.start(QString::fromStdString(buildPath("flatlens")), {"model.tflite"});
    QVERIFY(program.waitForFinished());
    QCOMPARE(program.exitCode(), 2);
    QVERIFY(program.readAllStandardError().contains("there is no display"));
    QVERIFY(!runFlatlens({"inof"}).err.contains("display"));
  }

  void welcomesWithSamplesAndRecentFiles() {
    WindowFixture fixture;
    for (const char* sample : {"Digits, float", "Digits, int8", "Running sum"}) {
      fixture.settle();
      QVERIFY(!fixture.find<QDockWidget>("properties").isVisible());
      fixture.find<QAbstractButton>(sample).click();
      fixture.settle();
      QVERIFY(!fixture.window().findChild<WelcomePage*>());
      QVERIFY(fixture.find<QDockWidget>("properties").isVisible());
      QVERIFY(fixture.window().currentDocument()->path().isEmpty());
      fixture.action("Close").trigger();
    }
    const QString path = fixture.open(loopModel(), "mine.tflite").path();
    fixture.restart();
    fixture.settle();
    fixture.find<QAbstractButton>("mine.tflite").click();
    fixture.settle();
    QCOMPARE(fixture.window().currentDocument()->path(), path);
  }

  void remembersTheDocks() {
    WindowFixture fixture;
    const QString path = fixture.open(loopModel()).path();
    fixture.find<QDockWidget>("properties").close();
    const QWidget& tensors = fixture.panel("tensors");
    QVERIFY(tensors.height() >= tensors.sizeHint().height() * 3 / 4);
    fixture.action("Close").trigger();
    fixture.restart();
    fixture.open(path);
    QVERIFY(!fixture.find<QDockWidget>("properties").isVisible());
    QVERIFY(fixture.find<QDockWidget>("tensors").isVisible());
    fixture.action("Reset the Layout").trigger();
    QVERIFY(fixture.find<QDockWidget>("properties").isVisible());
    QVERIFY(!fixture.find<QDockWidget>("tensors").isVisible());
  }

  void runsACommandFromThePalette() {
    WindowFixture fixture;
    fixture.action("Command Palette").trigger();
    auto* query = fixture.find<CommandPalette>().findChild<QLineEdit*>();
    QTest::keyClicks(query, "theme dark");
    QTest::keyClick(query, Qt::Key_Return);
    QTRY_VERIFY(isDarkPalette(fixture.window().palette()));
  }

  void givesNoTwoCommandsOneShortcut() {
    WindowFixture fixture;
    QMap<QKeySequence, const QAction*> owners;
    for (const QMenu* menu : fixture.window().findChildren<QMenu*>()) {
      for (const QAction* action : menu->actions()) {
        for (const QKeySequence& keys : action->shortcuts()) {
          QVERIFY2(owners.value(keys, action) == action, qPrintable(keys.toString() + " for " + action->text()));
          owners[keys] = action;
        }
      }
    }
    QVERIFY(owners.contains(QKeySequence("Ctrl+F")));
  }

  void offersToReloadAChangedFile() {
    WindowFixture fixture;
    Document& document = fixture.open(describedAs("old"));
    document.apply({{"set-description", "saved"}});
    QVERIFY(saveDocument(fixture.window(), document));
    document.showSubgraph(SubgraphId(2));
    auto& reload = fixture.find<QPushButton>("reload");
    QTest::qWait(500);
    QVERIFY(!reload.isVisible());

    QFile::remove(document.path());
    fixture.write(describedAs("exported again"));
    QTRY_VERIFY(reload.isVisible());
    document.apply({{"set-description", "unsaved"}});
    const BoxAnswers answers({"Cancel", "Reload"});
    QVERIFY(!saveDocument(fixture.window(), document));
    QVERIFY(answers.seen().value(0).contains("Another program has changed"));
    reload.click();
    fixture.settle();
    QCOMPARE(fixture.window().documents().size(), 1);
    QCOMPARE(fixture.window().currentDocument()->model()->description, "exported again");
    QCOMPARE(fixture.window().currentDocument()->currentSubgraph(), SubgraphId(2));
  }

  void dropsTheResultsOfStaleJobs() {
    WindowFixture fixture;
    Document& document = fixture.open(describedAs("old"));
    QStringList results;
    const auto describe = [&] {
      return fixture.window().jobs().run(
          {}, document, [](const ModelPtr& model, const Progress&) { return model->description; },
          [&](const std::string& text) { results.append(QString::fromStdString(text)); });
    };
    describe().detach();
    document.apply({{"set-description", "new"}});
    Job job = describe();
    job = describe();
    fixture.settle();
    QCOMPARE(results, {"new"});
    job = describe();
    fixture.window().discardDocument(document);
    fixture.settle();
    QCOMPARE(results, {"new"});
  }

  void showsProgressAndCancels() {
    WindowFixture fixture;
    bool cancelled = false;
    const Job job = fixture.window().jobs().run(
        "Counting", runUntilStopped, [](int) {}, [&](const QString& cause) { cancelled = cause.isEmpty(); });
    auto& indicator = fixture.find<JobIndicator>();
    QTRY_VERIFY(indicator.isVisible());
    QTRY_COMPARE(indicator.findChild<QProgressBar*>()->value(), 500);
    indicator.findChild<QToolButton*>()->click();
    QTRY_VERIFY(cancelled);
    QVERIFY(!indicator.isVisible());

    QTimer presser;
    connect(&presser, &QTimer::timeout, [&] {
      if (const auto* dialog = fixture.window().findChild<QProgressDialog*>())
        dialog->findChild<QPushButton*>()->click();
    });
    presser.start(20);
    QVERIFY(!Jobs::wait(&fixture.window(), "Counting", runUntilStopped));
  }
};

FLATLENS_TEST_SUITE(DesktopTest)

}  // namespace flatlens::test

#include "desktop_test.moc"
