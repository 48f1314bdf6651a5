#include "views/properties/metadata_panel.h"

#include <QFileDialog>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QSplitter>
#include <QTreeWidget>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/bundle/bundle.h"
#include "core/formats/flatbuffer/metadata_content.h"
#include "core/formats/model_file.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

constexpr size_t mostMetadataRows = 2000;
constexpr int wholeTextRole = Qt::UserRole;

QTreeWidgetItem* addTreeRow(QTreeWidgetItem& parent, std::string_view label, std::string_view value) {
  constexpr size_t longestInCell = 300;
  auto* row = new QTreeWidgetItem(&parent, {displayText(label), displayText(value.substr(0, longestInCell))});
  row->setToolTip(0, plainToolTip(row->text(0)));
  row->setData(1, wholeTextRole, toQt(value));
  if (parent.treeWidget()->invisibleRootItem() == &parent) {
    QFont bold = parent.treeWidget()->font();
    bold.setBold(true);
    row->setFont(0, bold);
  }
  return row;
}

void addOmissionRow(QTreeWidgetItem& parent, size_t count) {
  if (count > mostMetadataRows)
    addTreeRow(parent, fmt::format("and {} more", count - mostMetadataRows), "flatlens info --json lists them");
}

void addMetadataRows(QTreeWidgetItem& parent, const MetadataNode& node) {
  constexpr size_t mostExpanded = 16;
  QTreeWidgetItem* row = addTreeRow(parent, node.label, node.value);
  for (size_t i = 0; i < std::min(node.children.size(), mostMetadataRows); ++i) addMetadataRows(*row, node.children[i]);
  addOmissionRow(*row, node.children.size());
  row->setExpanded(node.children.size() <= mostExpanded);
}

QString previewText(const Member& member) {
  constexpr size_t mostShown = 256 << 10;
  constexpr size_t mostUnpacked = 64 << 20;
  if (member.isModel) return "A model.";
  if (member.size > mostUnpacked) return "This file is too large to show here.";
  const Bytes content = member.read();
  const std::string text = decodeText(content.slice(0, std::min(content.size(), mostShown)));
  if (text.find('\0') != std::string::npos) return "This file is not text.";
  return toQt(text) + (content.size() > mostShown ? "\n… Extract the file to see the rest." : "");
}

}  // namespace

MetadataPanel::MetadataPanel(Workbench& workbench)
    : DocumentPanel(workbench),
      tree_(new QTreeWidget),
      preview_(new QPlainTextEdit),
      extract_(new QPushButton(themedIcon("export"), "Extract…")),
      open_(new QPushButton(themedIcon("open"), "Open")) {
  tree_->setHeaderLabels({"Name", "Value"});
  tree_->setFrameShape(QFrame::NoFrame);
  tree_->setUniformRowHeights(true);
  tree_->setIndentation(12);
  tree_->header()->setSectionResizeMode(QHeaderView::Stretch);
  preview_->setReadOnly(true);
  preview_->setFrameShape(QFrame::NoFrame);
  preview_->setPlaceholderText("Select a row to see its whole text.");
  auto* halves = new QSplitter(Qt::Vertical);
  halves->addWidget(tree_);
  halves->addWidget(preview_);
  halves->setSizes({3000, 1000});
  auto* buttons = new QHBoxLayout;
  buttons->setContentsMargins(8, 0, 8, 6);
  buttons->addStretch(1);
  buttons->addWidget(open_);
  buttons->addWidget(extract_);
  layColumn(this, {{halves, 1}, buttons});

  connect(tree_, &QTreeWidget::currentItemChanged, this, &MetadataPanel::showCurrent);
  connect(extract_, &QPushButton::clicked, this, [this] {
    const QString folder = QFileDialog::getExistingDirectory(this, "Extract Into", lastModelFolder());
    if (!folder.isEmpty()) attempt(this, "Nothing was extracted.", [&] { extractTo(folder); });
  });
  connect(open_, &QPushButton::clicked, this, [this] {
    this->workbench().openFile(
        toQt(sourceOf(document()->file()).file + '#' + files_.at(tree_->currentItem()).member->name));
  });
  showCurrent();
}

void MetadataPanel::documentReplaced() {
  files_.clear();
  tree_->clear();
  showCurrent();
}

void MetadataPanel::refresh() {
  documentReplaced();
  if (!document()) return;
  const Model& model = *document()->model();
  QTreeWidgetItem& root = *tree_->invisibleRootItem();
  const QString failure = failureOf([&] { addFiles("Packed files", packedFilesOf(model)); });
  if (!failure.isNull()) addTreeRow(root, "Packed files", failure.toStdString());
  if (const Container& bundle = sourceOf(document()->file()).container; bundle.packaging != Packaging::CSource)
    addFiles("Bundle", bundle);
  for (const Metadata& entry : model.metadata) addMetadataRows(root, outlineMetadata(model, entry));
  if (root.childCount() == 0)
    (new QTreeWidgetItem(&root, {"No metadata and no packed files."}))->setFirstColumnSpanned(true);
}

void MetadataPanel::addFiles(const QString& heading, Container container) {
  if (container.members.empty()) return;
  const auto kept = std::make_shared<const Container>(std::move(container));
  const std::span<const Member> members = kept->members;
  QTreeWidgetItem* group =
      addTreeRow(*tree_->invisibleRootItem(), heading.toStdString(), counted(members.size(), "file"));
  files_[group] = {kept};
  for (const Member& member : members.first(std::min(members.size(), mostMetadataRows)))
    files_[addTreeRow(*group, member.name, byteSizeText(member.size))] = {kept, &member};
  addOmissionRow(*group, members.size());
  group->setExpanded(true);
}

void MetadataPanel::showCurrent() {
  const QTreeWidgetItem* row = tree_->currentItem();
  const auto found = files_.find(row);
  const Member* member = found == files_.end() ? nullptr : found->second.member;
  reading_ = {};
  extract_->setEnabled(found != files_.end());
  extract_->setText(found != files_.end() && !member ? "Extract All…" : "Extract…");
  open_->setVisible(member && member->isModel);
  preview_->setPlainText(row && !member ? row->data(1, wholeTextRole).toString() : QString());
  if (!member) return;
  const auto show = [this](const QString& text) { preview_->setPlainText(text); };
  reading_ = workbench().jobs().run(
      {}, [file = *member](const Progress&) { return previewText(file); }, show, show);
}

void MetadataPanel::reveal(const QString& name) {
  workbench().showDock(this);
  refreshNow();
  QTreeWidgetItem* row = tree_->findItems(name, Qt::MatchExactly).value(0);
  if (!row) row = tree_->findItems(name, Qt::MatchExactly | Qt::MatchRecursive).value(0);
  if (!row) return;
  row->setExpanded(true);
  tree_->setCurrentItem(row);
  tree_->scrollToItem(row, QAbstractItemView::PositionAtTop);
}

void MetadataPanel::extractTo(const QString& folder) {
  const Files files = files_.at(tree_->currentItem());
  const std::vector<std::string> names = files.member ? std::vector{files.member->name} : std::vector<std::string>();
  std::vector<std::string> written;
  const auto extract = [&](const Progress&) { written = unpackMembers(*files.container, names, folder.toStdString()); };
  if (Jobs::wait(this, "Extracting", extract))
    workbench().showStatus(QString("Extracted %1 into %2").arg(countText(std::ssize(written), "file"), folder));
}

}  // namespace flatlens
