#pragma once

#include <functional>

#include <QSet>
#include <QWidget>

#include "views/document/document.h"

class QGridLayout;
class QVBoxLayout;

namespace flatlens {

/// One entity's page of the properties dock, for one snapshot: a header, then sections of labelled rows.
class PropertySheet : public QWidget {
  Q_OBJECT

 public:
  /// `closed` holds the titles of the sections that the user has folded, and outlives the sheet.
  PropertySheet(Document& document, QSet<QString>& closed);

  Document& document() const { return document_; }
  const Model& model() const { return *model_; }

  void addHeader(const EntityRef& entity, const QString& title, const QString& subtitle);
  /// It appears with its first row. Rows before any section have no heading.
  void beginSection(const QString& title);

  /// Without a label, the widget takes the whole width.
  void addRow(const QString& label, QWidget* widget);
  /// An empty text adds nothing.
  void addText(const QString& label, const QString& text);
  /// The words of the edit, to which the new value is appended.
  using EditStart = std::vector<std::string>;
  void addField(const QString& label, const QString& text, const EditStart& edit);
  /// Pairs of what is shown and what the edit gets. A value that is not among them is shown too.
  void addChoice(const QString& label, const QString& value, const QList<std::pair<QString, QString>>& choices,
                 const EditStart& edit);
  void addFlag(const QString& label, bool value, const EditStart& edit);

  void addLink(const QString& label, const EntityRef& entity, const QString& name, const QStringList& details = {},
               std::function<void()> follow = {});
  /// With its type, its quantization and, when it is small, its value.
  void addTensorLink(const QString& label, TensorRef tensor);

  /// Calls `add` for the first few dozen, and offers the others on a click. `add` must own what it needs.
  void addMany(size_t count, const std::function<void(size_t)>& add, size_t first = 0);

 signals:
  void editRequested(const flatlens::Edit& edit);
  /// For a metadata entry or a packed file.
  void contentRequested(const QString& name);

 private:
  void requestEdit(EditStart words, const QString& value);
  void openSection();

  Document& document_;
  ModelPtr model_;
  QSet<QString>& closed_;
  QVBoxLayout* column_;
  QGridLayout* rows_ = nullptr;
  QString sectionTitle_;
  ModelPtr settled_;  ///< made on first use
};

/// Null when the tensor has none, or when decoding it would take long. Fails when its data is damaged.
ArrayPtr quickValue(const Document& document, const Model& model, TensorRef tensor);

}  // namespace flatlens
