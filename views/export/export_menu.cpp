#include "views/export/export_menu.h"

#include <QActionGroup>
#include <QFileInfo>
#include <QMenu>
#include <QMessageBox>

#include "core/formats/model_file.h"
#include "core/model/connections.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/document/saving.h"
#include "views/export/export_painter.h"
#include "views/theme/icons.h"
#include "views/theme/theme.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

enum class ExportScope : uint8_t { Model, Subgraph, Selection };

SceneOptions optionsOnShow(const GraphView& view) {
  SceneOptions options{view.constantsFolded()};
  const Subgraph& shown = view.model()->subgraphs[view.subgraph()];
  const NameGroups groups = NameGroups(shown).withRepeatsGrouped(shown);
  for (int group = 1; group < groups.size(); ++group)
    if (view.isGroupCollapsed(groups[group].path)) options.collapsed->insert(groups[group].path);
  return options;
}

/// Those of the current subgraph. A tensor stands for the operators that write and read it.
std::set<OperatorId> operatorsInSelection(const Document& document) {
  std::set<OperatorId> operators;
  std::optional<Connections> connections;
  for (const EntityRef& entity : document.selection()) {
    if (owningSubgraph(entity) != document.currentSubgraph()) continue;
    if (const auto* op = std::get_if<OperatorRef>(&entity)) operators.insert(op->id);
    if (const auto* tensor = std::get_if<TensorRef>(&entity)) {
      if (!connections) connections.emplace(document.model()->subgraphs[tensor->subgraph]);
      if (const OperatorId producer = connections->producer(tensor->id)) operators.insert(producer);
      for (const OperatorId reader : connections->consumers(tensor->id)) operators.insert(reader);
    }
  }
  return operators;
}

class ExportMenu : public QObject {
 public:
  explicit ExportMenu(Workbench& workbench) : QObject(&workbench), workbench_(workbench) {
    workbench.menu(MenuId::File).addSeparator();
    QMenu* menu = workbench.menu(MenuId::File).addMenu(themedIcon("export"), "E&xport");
    addScope(*menu, "&Model", ExportScope::Model);
    QMenu* subgraph = addScope(*menu, "Sub&graph", ExportScope::Subgraph);
    QMenu* selection = addScope(*menu, "&Selection", ExportScope::Selection);
    menu->addSeparator();
    addOptions(*menu);
    workbench.addDocumentCommand(MenuId::File, {"&Export Graph…", QKeySequence("Ctrl+E")}, [this](Document& document) {
      run(document, ExportScope::Subgraph, {&exportFormat("svg"), &exportFormat("png"), &exportFormat("pdf")});
    });

    const auto update = [&workbench, menu, subgraph, selection] {
      const Document* document = workbench.currentDocument();
      menu->menuAction()->setEnabled(document != nullptr);
      subgraph->menuAction()->setEnabled(document && document->currentSubgraph());
      selection->menuAction()->setEnabled(document && !operatorsInSelection(*document).empty());
    };
    connect(&workbench, &Workbench::currentDocumentChanged, this, update);
    connect(menu, &QMenu::aboutToShow, this, update);
    update();
  }

 private:
  QMenu* addScope(QMenu& parent, const QString& title, ExportScope scope) {
    QMenu* menu = parent.addMenu(title);
    for (const ExportFormat& format : exportFormats()) {
      if (format.name == "dot" || format.name == "tflite") menu->addSeparator();
      QAction* action = menu->addAction(toQt(format.title) + "…", this, [this, scope, &format] {
        if (Document* document = workbench_.currentDocument())
          attempt(&workbench_, "Could not export", [&] { run(*document, scope, {&format}); });
      });
      action->setObjectName(menu->menuAction()->iconText().toLower() + '-' + toQt(format.name));
    }
    return menu;
  }

  void addOptions(QMenu& menu) {
    auto* themes = new QActionGroup(this);
    themes->addAction(checkable(menu.addAction("Draw as the &Window Does"), true));
    light_ = themes->addAction(checkable(menu.addAction("Draw &Light"), false));
    dark_ = themes->addAction(checkable(menu.addAction("Draw &Dark"), false));
    menu.addSeparator();
    realValues_ = checkable(menu.addAction("Weights as &Real Values"), false);
  }

  DrawingStyle styleFor(ExportScope scope) const {
    DrawingStyle style{dark_->isChecked() || (!light_->isChecked() && isDarkPalette(workbench_.palette()))};
    if (const GraphView* view = workbench_.currentGraphView(); view && scope != ExportScope::Model) {
      style.scene = scope == ExportScope::Subgraph ? optionsOnShow(*view) : SceneOptions{view->constantsFolded()};
      style.colouring = view->colouring();
    }
    return style;
  }

  /// The name's ending chooses among `formats`; without any of theirs, it gets that of the first.
  void run(const Document& document, ExportScope scope, const std::vector<const ExportFormat*>& formats) {
    std::optional<ExportPart> part;
    QString name = QFileInfo(document.title()).completeBaseName();
    if (scope != ExportScope::Model) {
      require(static_cast<bool>(document.currentSubgraph()), "the model has no subgraph");
      part = {document.currentSubgraph()};
      if (document.model()->subgraphs.size() > 1) name += QString("_subgraph%1").arg(part->subgraph.value);
    }
    if (scope == ExportScope::Selection) {
      part->operators = operatorsInSelection(document);
      require(!part->operators.empty(), "no operator is selected");
      name += "_selection";
    }
    QList<std::pair<QString, QString>> kinds;
    for (const ExportFormat* format : formats) kinds.emplace_back(toQt(format->title), toQt(format->suffix.substr(1)));
    const QString path = askWhereToWrite(&workbench_, "Export", name, kinds);
    if (path.isEmpty()) return;
    const auto named = std::ranges::find_if(
        formats, [&](const ExportFormat* format) { return path.endsWith(toQt(format->suffix), Qt::CaseInsensitive); });
    const ExportFormat& format = named == formats.end() ? *formats.front() : **named;
    const QString stem = named == formats.end() ? path : path.chopped(std::ssize(format.suffix));

    ExportedFiles files;
    QStringList notices;
    const std::unique_ptr<ExportPainter> painter = makeExportPainter(styleFor(scope));
    const auto make = [&, title = document.title().toStdString(), origin = document.file(), model = document.model(),
                       weights = realValues_->isChecked() ? WeightValues::Real
                                                          : WeightValues::Stored](const Progress& progress) {
      ExportSubject subject(title, origin, model, part, progress);
      files = makeExport({subject, stem.toStdString(), weights}, std::array{&format}, painter.get());
      requireUnchanged(origin);
      for (const std::string& notice : subject.notices()) notices.append(displayText(notice));
    };
    if (!Jobs::wait(&workbench_, "Exporting", make)) return;
    if (named != formats.end()) files.front().suffix = path.mid(stem.size()).toStdString();
    const InputFiles inputs = inputFilesOf(document);
    const auto write = [&](const Progress& progress) {
      writeExportedFiles(stem.toStdString(), files, progress, named != formats.end());
    };
    if (!Jobs::wait(&workbench_, "Exporting", write)) return;
    const QString saved = "Saved " + stem + toQt(files.front().suffix) +
                          (files.size() > 1 ? " and " + countText(std::ssize(files) - 1, "more file") : "");
    workbench_.showStatus(saved);
    if (!notices.isEmpty()) showNotices(saved, notices);
  }

  void showNotices(const QString& saved, const QStringList& notices) const {
    QMessageBox box(QMessageBox::Information, "Export",
                    saved + "\n\nNote: " + notices.mid(0, 10).join(".\nNote: ") + '.', QMessageBox::Ok, &workbench_);
    box.setTextFormat(Qt::PlainText);
    box.exec();
  }

  Workbench& workbench_;
  QAction* light_ = nullptr;
  QAction* dark_ = nullptr;
  QAction* realValues_ = nullptr;
};

}  // namespace

void installExportMenu(Workbench& workbench) { new ExportMenu(workbench); }

}  // namespace flatlens
