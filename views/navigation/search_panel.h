#pragma once

#include "views/document/document_panel.h"
#include "views/navigation/hit_list.h"
#include "views/navigation/search_index.h"

class QLabel;
class QLineEdit;
class QListView;
class QToolButton;

namespace flatlens {

class SearchPanel : public DocumentPanel {
  Q_OBJECT

 public:
  explicit SearchPanel(Workbench& workbench);

  void focusQuery();
  /// Reveals the next hit, or with -1 the previous one, wrapping round.
  void step(int direction);

 protected:
  void refresh() override;
  void documentReplaced() override;
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void search();
  void showHits(std::vector<EntityRef> hits, const QString& failure = {});
  void showCount();

  QLineEdit* query_;
  QToolButton* pattern_;
  QLabel* count_;
  QListView* list_;
  HitList* hits_;
  std::shared_ptr<const SearchIndex> index_;
  QPointer<Document> highlighted_;
  Job indexing_;
  Job searching_;
  /// Enter was pressed before the hits were in.
  bool stepsWhenDone_ = false;
};

void installSearch(Workbench& workbench);

}  // namespace flatlens
