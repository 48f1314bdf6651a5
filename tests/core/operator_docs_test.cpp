#include "core/base/files.h"
#include "core/kernels/kernel.h"
#include "tests/support/paths.h"
#include "tests/support/testing.h"

namespace flatlens::test {

/// docs/operators.md is made from the tables of operators and kernels; `./dev docs` writes it again.
class OperatorDocsTest : public QObject {
  Q_OBJECT

  static std::string page() {
    std::string text =
        "# Operators\n\n"
        "The operators that flatlens runs, and the types it runs them in. `./dev docs` makes this page from the code.\n"
        "\"Hybrid\" has float activations and integer weights. Any constant may be sparse.\n";
    std::map<Category, std::string> rows;
    std::vector<std::string_view> shownOnly;
    for (const OpSpec& spec : allOpSpecs()) {
      const Kernel* kernel = findReferenceKernel(spec.type);
      if (kernel || spec.category == Category::Control)
        rows[spec.category] +=
            fmt::format("| {} | {} | {} |\n", spec.type, kernel ? kernel->elementTypes : "any", spec.help);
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
    const std::string path = sourcePath("docs/operators.md");
    if (qEnvironmentVariableIsSet("FLATLENS_WRITE_DOCS")) writeFile(path, Bytes::copyOf(page()));
    QVERIFY2(readFile(path).text() == page(), "docs/operators.md is out of date; run ./dev docs");
  }

  void eachKernelHasARuleAndEachNameIsInTheSchema() {
    for (const Kernel& kernel : referenceKernels())
      QVERIFY2(opSpec(kernel.type).rule, std::string(kernel.type).c_str());
    for (const OpSpec& spec : allOpSpecs()) {
      QCOMPARE(makeOperatorCode(spec.type)->type, spec.type);
      QVERIFY2(spec.options.empty() || findTableType(spec.options), std::string(spec.options).c_str());
      QVERIFY2(findOpSpec(spec.type) == &spec, std::string(spec.type).c_str());
    }
  }
};

FLATLENS_TEST_SUITE(OperatorDocsTest)

}  // namespace flatlens::test

#include "operator_docs_test.moc"
