#include "views/tables/entity_table_model.h"

#include "views/document/plain_text.h"

namespace flatlens {
namespace {

std::vector<EntityRef> allEntities(const Model& model, const TableQuery& query) {
  std::vector<EntityRef> entities;
  for (const SubgraphId owner : model.subgraphs.ids()) {
    if (query.subgraph && owner != query.subgraph) continue;
    const Subgraph& subgraph = model.subgraphs[owner];
    if (query.kind == TableKind::Operators)
      for (const OperatorId id : subgraph.order) entities.emplace_back(OperatorRef{owner, id});
    else
      for (const TensorId id : subgraph.tensors.ids()) entities.emplace_back(TensorRef{owner, id});
  }
  return entities;
}

template <typename Key>
void sortByKeys(std::vector<EntityRef>& entities, const std::function<Key(const TableSource&, const EntityRef&)>& keyOf,
                const TableSource& source, Qt::SortOrder order, const Progress& progress) {
  std::vector<std::pair<Key, EntityRef>> keyed;
  keyed.reserve(entities.size());
  for (const EntityRef& entity : entities) {
    progress.throwIfCancelled();
    keyed.emplace_back(keyOf(source, entity), entity);
  }
  std::stable_sort(keyed.begin(), keyed.end(), [order](const auto& a, const auto& b) {
    return order == Qt::AscendingOrder ? a.first < b.first : b.first < a.first;
  });
  for (size_t i = 0; i < keyed.size(); ++i) entities[i] = keyed[i].second;
}

/// Ignores case, and puts "layer_2" before "layer_10".
QString naturalKey(const QString& text) {
  QString key;
  for (qsizetype i = 0; i < text.size();) {
    qsizetype end = i;
    while (end < text.size() && text[end].isDigit()) ++end;
    if (end > i) key += QString("0") + QChar(static_cast<char16_t>(end - i));
    end = std::max(end, i + 1);
    for (; i < end; ++i) key += text[i].toLower();
  }
  return key;
}

}  // namespace

TableSource::TableSource(ModelPtr snapshot, RunTimes times) : model(std::move(snapshot)), runTimes(std::move(times)) {
  for (const SubgraphId owner : model->subgraphs.ids()) {
    for (const TensorId id : model->subgraphs[owner].inputs) inputs.insert({owner, id});
    for (const TensorId id : model->subgraphs[owner].outputs) outputs.insert({owner, id});
  }
}

TableRows queryRows(std::shared_ptr<const TableSource> source, const TableQuery& query, const Progress& progress) {
  const std::vector<TableColumn>& columns = tableColumns(query.kind);
  std::vector<EntityRef> entities = allEntities(*source->model, query);
  const int64_t unfiltered = std::ssize(entities);
  // The subgraph's column is on show only when the table holds several.
  const auto searched = std::span(columns).subspan(query.subgraph || source->model->subgraphs.size() < 2 ? 1 : 0);
  for (const QString& word : query.filter.split(' ', Qt::SkipEmptyParts)) {
    std::erase_if(entities, [&](const EntityRef& entity) {
      progress.throwIfCancelled();
      return std::ranges::none_of(searched, [&](const TableColumn& column) {
        return column.text(*source, entity).contains(word, Qt::CaseInsensitive);
      });
    });
  }
  if (query.sortColumn >= 0) {
    const TableColumn& column = columns[query.sortColumn];
    const auto textKey = [&](const TableSource& from, const EntityRef& entity) {
      return naturalKey(column.text(from, entity));
    };
    if (column.number)
      sortByKeys<double>(entities, column.number, *source, query.order, progress);
    else
      sortByKeys<QString>(entities, textKey, *source, query.order, progress);
  }
  return {std::move(source), std::move(entities), unfiltered};
}

void EntityTableModel::setRows(TableRows rows) {
  const bool sameRows = rows.entities == rows_.entities;
  if (!sameRows) beginResetModel();
  rows_ = std::move(rows);
  if (!sameRows)
    endResetModel();
  else if (rowCount() > 0)
    emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1));
}

int EntityTableModel::rowCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(rows_.entities.size());
}

int EntityTableModel::columnCount(const QModelIndex& parent) const {
  return parent.isValid() ? 0 : static_cast<int>(columns_.size());
}

QVariant EntityTableModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid()) return {};
  if (role == Qt::TextAlignmentRole) return headerData(index.column(), Qt::Horizontal, role);
  if (role != Qt::DisplayRole && role != Qt::ToolTipRole) return {};
  const QString text = columns_[index.column()].text(*rows_.source, rows_.entities[index.row()]);
  return role == Qt::DisplayRole ? text : plainToolTip(text);
}

QVariant EntityTableModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
  if (role == Qt::DisplayRole) return columns_[section].title;
  if (role != Qt::TextAlignmentRole) return {};
  return static_cast<int>((columns_[section].number ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter);
}

}  // namespace flatlens
