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

  static std::string execuTorchPage() {
    std::map<Category, std::vector<std::string>> names;
    for (const OpSpec& spec : foreignOpSpecs())
      if (spec.runs()) names[spec.category].push_back(fmt::format("`{}`", spec.type));
    std::string text =
        "# ExecuTorch's operators\n\n"
        "Those that flatlens runs in a [program](../guide/executorch.md). `./dev docs` makes this page from the "
        "code.\n\n"
        "| Kind | Operators |\n|---|---|\n";
    for (const auto& [category, list] : names)
      text += fmt::format("| {} | {} |\n", categoryName(category), fmt::join(list, ", "));
    return text;
  }

  static void verifyCurrent(const std::string& name, const std::string& text) {
    const std::string path = sourcePath("docs/reference/" + name);
    if (qEnvironmentVariableIsSet("FLATLENS_WRITE_DOCS")) writeFile(path, Bytes::copyOf(text));
    QVERIFY2(readFile(path).text() == text, (name + " is out of date; run ./dev docs").c_str());
  }

 private slots:
  void thePagesAreCurrent() {
    verifyCurrent("operators.md", page());
    verifyCurrent("executorch-operators.md", execuTorchPage());
  }
};

FLATLENS_TEST_SUITE(OperatorDocsTest)

}  // namespace flatlens::test

#include "operator_docs_test.moc"
