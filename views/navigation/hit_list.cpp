#include "views/navigation/hit_list.h"

#include <QPainter>

#include "core/model/name_groups.h"
#include "views/document/document.h"
#include "views/document/entity_text.h"
#include "views/document/plain_text.h"
#include "views/theme/theme.h"

namespace flatlens {
namespace {

constexpr int hitsPerPage = 500;

QString hitTitle(const Model& model, const EntityRef& hit) {
  if (const auto* op = std::get_if<OperatorRef>(&hit)) return operatorTitle(model, *op);
  if (const auto* tensor = std::get_if<TensorRef>(&hit)) return tensorTitle(model, *tensor);
  return subgraphTitle(model, owningSubgraph(hit));
}

QString hitDetail(const Model& model, const EntityRef& hit) {
  const Subgraph& subgraph = model.subgraphs[owningSubgraph(hit)];
  const QString place = model.subgraphs.idLimit() > 1 ? subgraphTitle(model, owningSubgraph(hit)) + " › " : "";
  if (const auto* op = std::get_if<OperatorRef>(&hit)) return place + displayText(operatorName(subgraph, model[*op]));
  if (const auto* tensor = std::get_if<TensorRef>(&hit))
    return place + declaredTypeText(model[*tensor]) + " #" + QString::number(tensor->id.value);
  return countText(std::ssize(subgraph.order), "operator");
}

}  // namespace

void HitList::setHits(ModelPtr model, std::vector<EntityRef> hits) {
  beginResetModel();
  model_ = std::move(model);
  hits_ = std::move(hits);
  fetched_ = std::min<int>(hitsPerPage, std::ssize(hits_));
  endResetModel();
}

QModelIndex HitList::reach(int row) {
  if (row >= fetched_ && canFetchMore({})) {
    const int wanted = std::min<int>(row + hitsPerPage, std::ssize(hits_));
    beginInsertRows({}, fetched_, wanted - 1);
    fetched_ = wanted;
    endInsertRows();
  }
  return index(row);
}

bool HitList::canFetchMore(const QModelIndex& parent) const {
  return !parent.isValid() && fetched_ < std::ssize(hits_);
}

void HitList::fetchMore(const QModelIndex& parent) {
  if (!parent.isValid()) reach(fetched_);
}

QVariant HitList::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const EntityRef& hit = hits_[index.row()];
  switch (role) {
    case Qt::DisplayRole: return hitTitle(*model_, hit);
    case Qt::DecorationRole: return entityIcon(hit);
    case Qt::ToolTipRole: return plainToolTip(hitTitle(*model_, hit) + '\n' + hitDetail(*model_, hit));
    case detailRole: return hitDetail(*model_, hit);
    default: return {};
  }
}

void HitDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
  const bool selected = option.state.testFlag(QStyle::State_Selected);
  const QFontMetrics& metrics = option.fontMetrics;
  painter->save();
  if (selected) painter->fillRect(option.rect, option.palette.highlight());
  index.data(Qt::DecorationRole)
      .value<QIcon>()
      .paint(painter, option.rect.left() + 7, option.rect.center().y() - 8, 16, 16, Qt::AlignCenter,
             selected ? QIcon::Selected : QIcon::Normal);
  QRect line(option.rect.left() + 30, option.rect.top() + 4, option.rect.width() - 36, metrics.height());
  const auto write = [&](int role, const QColor& color) {
    painter->setPen(selected ? option.palette.highlightedText().color() : color);
    painter->drawText(line, 0, metrics.elidedText(index.data(role).toString(), Qt::ElideMiddle, line.width()));
    line.translate(0, metrics.height());
  };
  write(Qt::DisplayRole, option.palette.text().color());
  write(HitList::detailRole, toneColor(Tone::Muted, option.palette));
  painter->restore();
}

QSize HitDelegate::sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const {
  return {40, 2 * option.fontMetrics.height() + 8};
}

}  // namespace flatlens
