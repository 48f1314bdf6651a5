#include "views/samples/confusion_view.h"

#include <QApplication>
#include <QPalette>

#include "core/tools/evaluate/evaluation_report.h"
#include "views/document/plain_text.h"
#include "views/theme/theme.h"

namespace flatlens {

void ConfusionModel::show(std::shared_ptr<const Evaluation> evaluation, size_t model) {
  constexpr size_t mostInOrder = 30;
  beginResetModel();
  evaluation_ = std::move(evaluation);
  confusion_ = evaluation_ ? &evaluation_->models[model].confusion : nullptr;
  rates_ = ratesByClass(confusion_ ? *confusion_ : Confusion());
  classes_.clear();
  // Of many classes, those that are taken for each other come first and side by side.
  std::vector<std::pair<std::pair<int64_t, int64_t>, int64_t>> cells;
  if (rates_.size() > mostInOrder)
    std::ranges::copy_if(*confusion_, std::back_inserter(cells),
                         [](const auto& cell) { return cell.first.first != cell.first.second; });
  std::ranges::stable_sort(cells, std::greater(), [](const auto& cell) { return cell.second; });
  std::set<int64_t> placed;
  const auto place = [&](int64_t index) {
    if (placed.insert(index).second) classes_.push_back(index);
  };
  for (const auto& [cell, count] : cells) {
    place(cell.first);
    place(cell.second);
  }
  for (const auto& [index, rates] : rates_) place(index);
  endResetModel();
}

QVariant ConfusionModel::data(const QModelIndex& index, int role) const {
  const auto [answer, choice] = cellOf(index);
  const auto found = confusion_->find({answer, choice});
  if (found == confusion_->end()) return {};
  const QPalette palette = QApplication::palette();
  switch (role) {
    case Qt::DisplayRole: return qlonglong{found->second};
    case Qt::TextAlignmentRole: return Qt::AlignCenter;
    case Qt::BackgroundRole:
      return blend(palette.base().color(), toneColor(answer == choice ? Tone::Good : Tone::Bad, palette),
                   0.1 + 0.35 * std::sqrt(static_cast<double>(found->second) / rates_.at(answer).recall.count));
    case Qt::ToolTipRole:
      return plainToolTip(displayText(fmt::format("{} of {} taken for {}", found->second,
                                                  evaluation_->className(answer), evaluation_->className(choice))));
    default: return {};
  }
}

QVariant ConfusionModel::headerData(int section, Qt::Orientation orientation, int role) const {
  if (section >= std::ssize(classes_)) return {};
  const int64_t index = classes_[section];
  const QString name = displayText(evaluation_->className(index));
  const ClassRates& rates = rates_.at(index);
  if (role == Qt::ToolTipRole)
    return plainToolTip(name + toQt(fmt::format("\nprecision {}, recall {}", percentText(rates.precision.value()),
                                                percentText(rates.recall.value()))));
  if (role != Qt::DisplayRole) return {};
  const QString number = QString::number(index);
  return orientation == Qt::Horizontal || name == number ? number : number + "  " + name.left(22);
}

}  // namespace flatlens
