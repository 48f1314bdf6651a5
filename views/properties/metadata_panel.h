#pragma once

#include "core/formats/container.h"
#include "views/document/document_panel.h"

class QPlainTextEdit;
class QPushButton;
class QTreeWidget;
class QTreeWidgetItem;

namespace flatlens {

/// A model's metadata as a tree, with its packed files and the rest of its bundle to view and extract.
class MetadataPanel : public DocumentPanel {
  Q_OBJECT

 public:
  explicit MetadataPanel(Workbench& workbench);

  /// Raises the dock at the metadata entry or the packed file of that name.
  void reveal(const QString& name);
  /// The current file, or all under the current heading.
  void extractTo(const QString& folder);

 protected:
  void refresh() override;
  void documentReplaced() override;

 private:
  struct Files {
    std::shared_ptr<const Container> container;
    const Member* member = nullptr;  ///< null for the heading
  };

  void addFiles(const QString& heading, Container container);
  void showCurrent();

  QTreeWidget* tree_;
  QPlainTextEdit* preview_;
  QPushButton* extract_;
  QPushButton* open_;
  std::map<const QTreeWidgetItem*, Files> files_;
  Job reading_;
};

}  // namespace flatlens
