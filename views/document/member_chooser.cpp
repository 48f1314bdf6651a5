#include "views/document/member_chooser.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QHeaderView>
#include <QLabel>
#include <QPushButton>
#include <QTreeWidget>
#include <QVBoxLayout>

#include "core/base/text.h"
#include "core/formats/container.h"
#include "core/formats/model_file.h"
#include "views/document/jobs.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/theme/icons.h"

namespace flatlens {
namespace {

/// Lists a bundle or a C source that holds several models, and lets the user pick some.
class MemberChooser : public QDialog {
 public:
  MemberChooser(QWidget* parent, QString file, const Container& container)
      : QDialog(parent), file_(std::move(file)), list_(new QTreeWidget) {
    setWindowTitle("Choose a Model");
    list_->setHeaderLabels({container.packaging == Packaging::CSource ? "Array" : "Member", "Size"});
    list_->headerItem()->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    list_->setRootIsDecorated(false);
    list_->setUniformRowHeights(true);
    list_->setTextElideMode(Qt::ElideMiddle);
    list_->setSelectionMode(QAbstractItemView::ExtendedSelection);
    list_->header()->setStretchLastSection(false);
    list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    const QIcon modelIcon = themedIcon("model");
    const QIcon otherIcon = themedIcon("table", Tone::Muted);
    for (const bool models : {true, false}) {
      for (const Member& member : container.members) {
        if (member.isModel != models) continue;
        auto* row = new QTreeWidgetItem(list_, {displayText(member.name), toQt(byteSizeText(member.size))});
        row->setData(0, Qt::UserRole, toQt(member.name));
        row->setIcon(0, models ? modelIcon : otherIcon);
        row->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
        row->setDisabled(!models);
      }
    }
    list_->setCurrentItem(list_->topLevelItem(0));

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel, this);
    QPushButton* open = buttons->addButton("Open", QDialogButtonBox::AcceptRole);
    open->setDefault(true);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(list_, &QTreeWidget::itemDoubleClicked, this, &QDialog::accept);
    connect(list_, &QTreeWidget::itemSelectionChanged, open,
            [this, open] { open->setEnabled(!list_->selectedItems().isEmpty()); });
    QLabel* introduction = plainLabel(
        QString("%1 holds %2.").arg(modelTitle(file_), countText(std::ssize(container.modelNames()), "model")));
    introduction->setWordWrap(true);
    auto* column = new QVBoxLayout(this);
    column->setSpacing(12);
    column->addWidget(introduction);
    column->addWidget(list_, 1);
    column->addWidget(buttons);
    resize(520, 340);
  }

  /// Each as FILE#member.
  QStringList chosenPaths() const {
    QStringList paths;
    for (const QTreeWidgetItem* row : list_->selectedItems())
      paths.append(file_ + '#' + row->data(0, Qt::UserRole).toString());
    return paths;
  }

 private:
  QString file_;
  QTreeWidget* list_;
};

}  // namespace

bool needsChoice(const Container& container, const QString& path) {
  return container.modelNames().size() > 1 && fileOfModel(path) == path;
}

QStringList chooseMembers(QWidget* parent, const QString& file, const Container& container) {
  MemberChooser chooser(parent, file, container);
  return chooser.exec() == QDialog::Accepted ? chooser.chosenPaths() : QStringList();
}

QStringList withMembersChosen(QWidget* parent, const QStringList& paths) {
  QStringList chosen;
  for (const QString& path : paths) {
    Container container;
    const auto read = [&](const Progress&) { container = openContainer(path.toStdString()); };
    if (!Jobs::wait(parent, "Reading " + modelTitle(path), read)) return {};
    const QStringList some = needsChoice(container, path) ? chooseMembers(parent, path, container) : QStringList(path);
    if (some.isEmpty()) return {};
    chosen += some;
  }
  return chosen;
}

}  // namespace flatlens
