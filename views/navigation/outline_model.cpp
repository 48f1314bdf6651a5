#include "views/navigation/outline_model.h"

#include <QGuiApplication>

#include "views/document/entity_text.h"
#include "views/document/plain_text.h"
#include "views/theme/icons.h"

namespace flatlens {

Outline::Outline(ModelPtr snapshot, SubgraphId id)
    : model(std::move(snapshot)),
      subgraph(id),
      groups(model->subgraphs[id]),
      members(groups.size()),
      groupRows(groups.size(), -1),
      operatorRows(model->subgraphs[id].operators.idLimit(), -1) {
  const auto append = [this](int group, Member member) {
    members[group].push_back(member);
    return static_cast<int>(members[group].size()) - 1;
  };
  for (const OperatorId op : model->subgraphs[id].order) {
    int group = groups.groupOf(op);
    operatorRows[op.value] = append(group, {-1, op});
    for (; group != NameGroups::root && groupRows[group] < 0; group = groups[group].parent)
      groupRows[group] = append(groups[group].parent, {group, {}});
  }
}

void OutlineModel::setOutline(std::shared_ptr<const Outline> outline) {
  beginResetModel();
  outline_ = std::move(outline);
  endResetModel();
}

Outline::Member OutlineModel::member(const QModelIndex& index) const {
  return index.isValid() ? outline_->members[index.internalId()][index.row()] : Outline::Member{NameGroups::root, {}};
}

QModelIndex OutlineModel::groupIndex(int group) const {
  if (group <= NameGroups::root) return {};
  return createIndex(outline_->groupRows[group], 0, outline_->groups[group].parent);
}

QModelIndex OutlineModel::operatorIndex(OperatorRef op) const {
  if (!outline_ || op.subgraph != outline_->subgraph || !outline_->model->find(op)) return {};
  return createIndex(outline_->operatorRows[op.id.value], 0, outline_->groups.groupOf(op.id));
}

QModelIndex OutlineModel::index(int row, int column, const QModelIndex& parent) const {
  return hasIndex(row, column, parent) ? createIndex(row, column, member(parent).group) : QModelIndex();
}

QModelIndex OutlineModel::parent(const QModelIndex& child) const {
  return child.isValid() ? groupIndex(static_cast<int>(child.internalId())) : QModelIndex();
}

int OutlineModel::rowCount(const QModelIndex& parent) const {
  if (!outline_ || parent.column() > 0) return 0;
  const int group = member(parent).group;
  return group < 0 ? 0 : static_cast<int>(outline_->members[group].size());
}

QVariant OutlineModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  const auto [group, id] = member(index);
  const OperatorRef op{outline_->subgraph, id};
  const Model& model = *outline_->model;
  if (role == Qt::ToolTipRole && group >= 0) {
    const NameGroup& named = outline_->groups[group];
    return plainToolTip(displayText(named.path) + '\n' + countText(named.operatorCount, "operator"));
  }
  if (role == Qt::ToolTipRole)
    return plainToolTip(operatorTitle(model, op) + '\n' +
                        displayText(operatorName(model.subgraphs[op.subgraph], model[op])));
  if (index.column() == 0) {
    if (role == Qt::DisplayRole) return displayText(group >= 0 ? outline_->groups[group].name : model[op].type());
    if (role == Qt::DecorationRole) return group >= 0 ? themedIcon("group", Tone::Accent) : entityIcon(op);
    return {};
  }
  if (role == Qt::DisplayRole)
    return group >= 0 ? groupedNumber(outline_->groups[group].operatorCount) + " ops" : '#' + QString::number(id.value);
  if (role == Qt::TextAlignmentRole) return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
  if (role == Qt::ForegroundRole) return toneColor(Tone::Muted, QGuiApplication::palette());
  return {};
}

}  // namespace flatlens
