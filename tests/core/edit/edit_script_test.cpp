#include <random>

#include "core/tools/edit/edit.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class EditScriptTest : public QObject {
  Q_OBJECT

  using Words = std::vector<std::string>;

 private slots:
  void splitsWordsAsAShellDoes() {
    const auto edits =
        parseEditScript("# note\n\nrename-tensor t:1 'a b'\"c \\\"d\"\\ e  # why\nset-description a#b ''");
    QCOMPARE(edits.size(), 2U);
    QCOMPARE(edits[0].words, (Words{"rename-tensor", "t:1", "a bc \"d e"}));
    QCOMPARE(edits[1].words, (Words{"set-description", "a#b", ""}));
  }

  void namesTheLineOfAnOpenQuote() { VERIFY_FAILS_WITH(parseEditScript("prune\n\nset-description 'x"), "line 3"); }

  void anyWordsSurviveTheirText() {
    std::mt19937 random(1);
    const std::string letters = "ab '\"\\#\n\t$";
    for (int round = 0; round < 500; ++round) {
      Edit edit{Words(1 + random() % 3)};
      for (std::string& word : edit.words)
        for (unsigned length = random() % 6; length > 0; --length) word += letters[random() % letters.size()];
      const auto parsed = parseEditScript(edit.text());
      QCOMPARE(parsed.size(), 1U);
      QCOMPARE(parsed[0].words, edit.words);
    }
  }
};

FLATLENS_TEST_SUITE(EditScriptTest)

}  // namespace flatlens::test

#include "edit_script_test.moc"
