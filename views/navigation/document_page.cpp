#include "views/navigation/document_page.h"

#include <QLabel>
#include <QStackedWidget>
#include <QTabBar>
#include <QTimer>
#include <QVBoxLayout>

#include "core/model/connections.h"
#include "views/document/plain_text.h"
#include "views/navigation/breadcrumbs.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {

DocumentPage::DocumentPage(std::unique_ptr<Document> document)
    : document_(std::move(document)), tabs_(new QTabBar), stack_(new QStackedWidget) {
  tabs_->setObjectName("subgraphTabs");
  tabs_->setExpanding(false);
  tabs_->setFocusPolicy(Qt::NoFocus);
  tabs_->setIconSize({14, 14});
  QLabel* nothing = plainLabel("This model has no subgraph.");
  nothing->setAlignment(Qt::AlignCenter);
  stack_->addWidget(nothing);
  layColumn(this, {tabs_, new Breadcrumbs(*document_), {stack_, 1}}, 0);

  const Document* source = document_.get();
  connect(tabs_, &QTabBar::currentChanged, this, [this](int index) { document_->showSubgraph(tabbed_[index]); });
  connect(source, &Document::modelChanged, this, &DocumentPage::followModel);
  // Not at each step, which would lay the graph out again and again.
  auto* settling = new QTimer(this);
  settling->setSingleShot(true);
  settling->setInterval(400);
  connect(source, &Document::valuesChanged, settling, qOverload<>(&QTimer::start));
  connect(settling, &QTimer::timeout, this, [this] {
    if (showsSettledShapes_ || document_->settledModel() != document_->model()) followModel();
  });
  connect(source, &Document::currentSubgraphChanged, this, &DocumentPage::showCurrentSubgraph);
  connect(source, &Document::scrollRequested, this, [this](const EntityRef& entity) {
    if (currentView() && !std::holds_alternative<SubgraphId>(entity)) currentView()->reveal(entity);
  });
  connect(source, &Document::viewportRequested, this, [this](const GraphViewport& viewport) {
    if (currentView()) currentView()->setViewport(viewport);
  });
}

// The views and the breadcrumbs refer to the document, so they go first.
DocumentPage::~DocumentPage() { qDeleteAll(findChildren<QWidget*>(Qt::FindDirectChildrenOnly)); }

void DocumentPage::addBanner(QWidget* banner) { static_cast<QVBoxLayout*>(layout())->insertWidget(0, banner); }

GraphView* DocumentPage::currentView() const { return qobject_cast<GraphView*>(stack_->currentWidget()); }

void DocumentPage::showCurrentSubgraph() {
  const SubgraphId subgraph = document_->currentSubgraph();
  const GraphView* before = currentView();
  const bool hadFocus = before && before->hasFocus();
  const bool isNew = subgraph && !views_.contains(subgraph);
  if (isNew) views_[subgraph] = makeView(subgraph);
  updateTabs();
  stack_->setCurrentWidget(subgraph ? views_[subgraph] : stack_->widget(0));
  setFocusProxy(currentView());
  if (hadFocus) setFocus();
  if (isNew) emit viewCreated(currentView());
  if (currentView() == before) return;
  if (subgraph && !isNew) document_->noteViewport(currentView()->viewport());
  emit currentViewChanged();
}

void DocumentPage::followModel() {
  const ModelPtr model = document_->settledModel();
  showsSettledShapes_ = model != document_->model();
  std::erase_if(views_, [&](const auto& entry) {
    const bool gone = !model->subgraphs.find(entry.first);
    if (gone) entry.second->deleteLater();
    return gone;
  });
  for (const auto& [subgraph, view] : views_) view->setModel(model, subgraph);
  showCurrentSubgraph();
}

void DocumentPage::updateTabs() {
  const Model& model = *document_->model();
  tabbed_.clear();
  for (const SubgraphId id : model.subgraphs.ids())
    if (tabbed_.size() < tabsAtFirst || views_.contains(id)) tabbed_.push_back(id);
  const QSignalBlocker quiet(tabs_);
  while (tabs_->count() > std::ssize(tabbed_)) tabs_->removeTab(tabs_->count() - 1);
  for (int i = 0; i < std::ssize(tabbed_); ++i) {
    const SubgraphId id = tabbed_[i];
    const QString title = subgraphTitle(model, id);
    const QString text = withoutMnemonics(fontMetrics().elidedText(title, Qt::ElideMiddle, 200));
    if (i == tabs_->count()) tabs_->addTab(themedIcon("subgraph", Tone::Muted), text);
    if (tabs_->tabText(i) != text) tabs_->setTabText(i, text);
    const QString size = countText(std::ssize(model.subgraphs[id].order), "operator");
    tabs_->setTabToolTip(i, plainToolTip(QString("%1\nSubgraph %2, %3").arg(title, QString::number(id.value), size)));
    if (id == document_->currentSubgraph()) tabs_->setCurrentIndex(i);
  }
  tabs_->updateGeometry();  // a hidden bar does not tell its layout that it now has a height
}

GraphView* DocumentPage::makeView(SubgraphId subgraph) {
  auto* view = new GraphView(stack_);
  stack_->addWidget(view);
  Document* source = document_.get();
  view->setModel(source->settledModel(), subgraph);
  view->setSelection(source->selection());
  view->setSearchHits(source->searchHits());
  view->setMarks(source->marks(subgraph));

  connect(source, &Document::selectionChanged, view, [source, view] {
    if (view->selection() != source->selection()) view->setSelection(source->selection());
  });
  connect(source, &Document::searchHitsChanged, view, [source, view] { view->setSearchHits(source->searchHits()); });
  connect(source, &Document::marksChanged, view, [source, view, subgraph](SubgraphId changed) {
    if (changed == subgraph) view->setMarks(source->marks(subgraph));
  });
  connect(view, &GraphView::selectionChanged, source, &Document::select);
  connect(view, &GraphView::subgraphLinkClicked, source, &Document::followCall);
  connect(view, &GraphView::jumped, source, &Document::noteJump);
  connect(view, &GraphView::activated, this, &DocumentPage::activate);
  connect(view, &GraphView::viewportChanged, this, [this, view] {
    if (view == currentView()) document_->noteViewport(view->viewport());
  });
  return view;
}

void DocumentPage::activate(const EntityRef& entity) {
  if (const auto* tensor = std::get_if<TensorRef>(&entity)) return document_->inspect(*tensor);
  const auto* ref = std::get_if<OperatorRef>(&entity);
  const Operator* op = ref ? document_->model()->find(*ref) : nullptr;
  if (!op) return;
  if (const std::vector<SubgraphCall> calls = calledSubgraphs(*op); !calls.empty()) {
    const auto body = std::ranges::find(calls, "body", &SubgraphCall::role);
    document_->followCall(*ref, (body == calls.end() ? calls.front() : *body).subgraph);
  } else if (!op->outputs.empty()) {
    emit document_->inspectRequested({ref->subgraph, op->outputs.front()}, {});
  }
}

}  // namespace flatlens
