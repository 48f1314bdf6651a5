#include <QLabel>
#include <QPushButton>

#include "views/diff/comparison_page.h"
#include "views/document/plain_text.h"
#include "views/document/slow_edits.h"
#include "views/edit/editor_parts.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {

void offerToFixAll(Workbench& workbench, Document& document) {
  const std::optional<EditResult> result = performPatiently(workbench, document, {{"adapt", "--partial"}});
  if (!result) return;
  const Both<ComparedModel> sides{{{document.model(), document.title().toStdString()},
                                   {result->model, fmt::format("for {}", workbench.target().name)}}};
  ComparisonPtr comparison;
  if (!Jobs::wait(&workbench, "Comparing",
                  [&](const Progress& progress) { comparison = std::make_shared<const Comparison>(sides, progress); }))
    return;

  auto* page = new QWidget;
  auto* changes = new ComparisonPage(workbench, comparison);
  page->setWindowTitle(changes->windowTitle());
  QStringList lines;
  for (const EditNote& note : result->notes) lines << displayText(note.text);
  QLabel* notes = plainLabel(lines.join('\n'));
  notes->setObjectName("fixAllNotes");
  notes->setWordWrap(true);
  auto* apply = new QPushButton(themedIcon("check"), "&Apply");
  auto* discard = new QPushButton("Discard");
  apply->setObjectName("applyFixAll");
  apply->setEnabled(!comparison->changes.empty());
  layColumn(page, {layRow(nullptr, {{notes, 1}, apply, discard}, 8, {12, 8, 12, 8}), {changes, 1}}, 0);
  QObject::connect(apply, &QPushButton::clicked, &document, [&workbench, &document, result] {
    workbench.showDocument(document);
    document.append({*result});
  });
  QObject::connect(discard, &QPushButton::clicked, page, &QObject::deleteLater);
  QObject::connect(&document, &Document::modelChanged, page, &QObject::deleteLater);
  QObject::connect(&document, &QObject::destroyed, page, &QObject::deleteLater);
  workbench.addPage(page);
}

}  // namespace flatlens
