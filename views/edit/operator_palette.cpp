#include <QApplication>
#include <QDialog>
#include <QDialogButtonBox>
#include <QKeyEvent>
#include <QLineEdit>
#include <QVBoxLayout>

#include "core/ops/op_spec.h"
#include "views/document/plain_text.h"
#include "views/edit/forms.h"
#include "views/theme/theme.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

enum class Match : uint8_t { Exact, Start, Name, Description, None };

Match matchOf(const OpSpec& spec, const QString& search) {
  const QString type = toQt(spec.type);
  const QString asName = search.toUpper().replace(' ', '_');
  if (type == asName) return Match::Exact;
  if (type.startsWith(asName)) return Match::Start;
  if (QString(type).remove('_').contains(QString(asName).remove('_'), Qt::CaseInsensitive)) return Match::Name;
  const QString described = toQt(categoryName(spec.category)) + ' ' + toQt(spec.help);
  return described.contains(search, Qt::CaseInsensitive) ? Match::Description : Match::None;
}

bool isOffered(const OpSpec& spec, const Format* format) {
  if (spec.type.starts_with("CUSTOM:")) return true;
  const EnumValue* code = enumType("BuiltinOperator").find(spec.type);
  return code && code->value >= format->lowestBuiltin;
}

/// A searchable list of the operator types that a format has. It deletes itself when it closes.
class OperatorPalette : public QDialog {
 public:
  OperatorPalette(QWidget* parent, const Format* format, const OperatorChosen& chosen)
      : QDialog(parent),
        format_(format),
        search_(new QLineEdit),
        list_(flatList({"Operator", "Kind", "What it does"})) {
    setObjectName("operatorPalette");
    setAttribute(Qt::WA_DeleteOnClose);
    resize(fontMetrics().averageCharWidth() * 125, fontMetrics().height() * 28);
    search_->setPlaceholderText("Search by name or purpose, or type CUSTOM:name");
    search_->installEventFilter(this);
    list_->setColumnWidth(0, fontMetrics().averageCharWidth() * 36);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    auto* column = new QVBoxLayout(this);
    column->addWidget(search_);
    column->addWidget(list_);
    column->addWidget(buttons);
    connect(search_, &QLineEdit::textChanged, this, &OperatorPalette::fill);
    connect(list_, &QTreeWidget::itemDoubleClicked, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(this, &QDialog::accepted, this, [this, chosen] {
      if (const QTreeWidgetItem* item = list_->currentItem()) chosen(item->text(0).toStdString());
    });
    fill();
  }

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override {
    const int key = event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event)->key() : 0;
    if (key == Qt::Key_Up || key == Qt::Key_Down || key == Qt::Key_PageUp || key == Qt::Key_PageDown) {
      QApplication::sendEvent(list_, event);
      return true;
    }
    return QDialog::eventFilter(watched, event);
  }

 private:
  void fill() {
    const QString search = search_->text().trimmed();
    std::multimap<Match, const OpSpec*> matches;
    for (const OpSpec& spec : allOpSpecs())
      if (const Match match = matchOf(spec, search); match != Match::None && isOffered(spec, format_))
        matches.emplace(match, &spec);
    list_->clear();
    for (const auto& [match, spec] : matches) {
      auto* item = new QTreeWidgetItem(list_, {toQt(spec->type), toQt(categoryName(spec->category)), toQt(spec->help)});
      item->setForeground(1, toneColor(Tone::Muted, palette()));
      item->setToolTip(2, plainToolTip(item->text(2)));
    }
    if (search.startsWith("CUSTOM:") && !search.endsWith(':') && !findOpSpec(search.toStdString()))
      new QTreeWidgetItem(list_, {search, "Custom", "An operator that the program which runs the model supplies."});
    list_->setCurrentItem(list_->topLevelItem(0));
  }

  const Format* format_;
  QLineEdit* search_;
  QTreeWidget* list_;
};

}  // namespace

void showOperatorPalette(QWidget* parent, const QString& title, const Format* format, const OperatorChosen& chosen) {
  auto* palette = new OperatorPalette(parent, format, chosen);
  palette->setWindowTitle(title);
  palette->open();
}

}  // namespace flatlens
