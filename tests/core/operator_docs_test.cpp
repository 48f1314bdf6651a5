#include "core/base/files.h"
#include "core/base/text.h"
#include "core/ops/op_spec.h"
#include "tests/support/paths.h"
#include "tests/support/testing.h"

namespace flatlens::test {

/// docs/reference/operators.md is made from the operators' entries; `./dev docs` writes it again.
class OperatorDocsTest : public QObject {
  Q_OBJECT

  static std::string page() {
    std::string text =
        "# Operators\n\n"
        "The operators that flatlens runs, and the types of their data. `./dev docs` makes this page from the code.\n"
        "\"Hybrid\" has float activations and integer weights. Any constant may be sparse.\n";
    std::map<Category, std::string> rows;
    std::vector<std::string_view> shownOnly;
    for (const OpSpec& spec : allOpSpecs()) {
      const std::string types = spec.kernel.prepare ? lowerCase(spec.kernel.types.text()) : "any";
      if (spec.runs())
        rows[spec.category] += fmt::format("| {} | {}{}{} | {} |\n", spec.type, types,
                                           spec.kernel.forms.empty() ? "" : "; ", spec.kernel.forms, spec.help);
      else
        shownOnly.push_back(spec.type);
    }
    for (const auto& [category, table] : rows)
      text +=
          fmt::format("\n## {}\n\n| Operator | Types | Meaning |\n|---|---|---|\n{}", categoryName(category), table);
    return text + fmt::format("\n## Shown and saved, but not run\n\n{}\n", fmt::join(shownOnly, ",\n"));
  }

 private slots:
  void thePageIsCurrent() {
    const std::string path = sourcePath("docs/reference/operators.md");
    if (qEnvironmentVariableIsSet("FLATLENS_WRITE_DOCS")) writeFile(path, Bytes::copyOf(page()));
    QVERIFY2(readFile(path).text() == page(), "docs/reference/operators.md is out of date; run ./dev docs");
  }
};

FLATLENS_TEST_SUITE(OperatorDocsTest)

}  // namespace flatlens::test

#include "operator_docs_test.moc"
