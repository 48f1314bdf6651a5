#pragma once

#include <QObject>

#include "core/tools/diff/report.h"

namespace flatlens {

using NumbersPtr = std::shared_ptr<const NumericComparison>;

/// What the parts of a comparison's page share. It knows no widget.
class ComparisonState : public QObject {
  Q_OBJECT

 public:
  ComparisonState(ComparisonPtr comparison, ChangeKinds ignored)
      : comparison_(std::move(comparison)), ignored_(ignored) {}

  const Comparison& comparison() const { return *comparison_; }
  const ComparisonPtr& sharedComparison() const { return comparison_; }

  /// Null until the models have run.
  const NumbersPtr& numbers() const { return numbers_; }
  void setNumbers(NumbersPtr numbers);
  /// Of a tensor of B; null when it was not compared.
  const TensorError* errorOf(TensorRef tensorOfB) const;

  ChangeKinds ignored() const { return ignored_; }
  void setIgnored(ChangeKinds kinds);

  /// Empty on both sides for the model as a whole.
  const Both<EntityRef>& selection() const { return selection_; }
  void select(const Both<EntityRef>& entities);
  /// Selects it, and brings it into view.
  void reveal(const Both<EntityRef>& entities);
  /// Reveals the operator that computes the tensor, or else the tensor.
  void reveal(const TensorError& tensor);
  bool isSelected(const TensorError& tensor) const;

 signals:
  void numbersChanged();
  void ignoredChanged();
  void selectionChanged();
  void revealRequested();

 private:
  ComparisonPtr comparison_;
  NumbersPtr numbers_;
  ChangeKinds ignored_;
  Both<EntityRef> selection_;
};

}  // namespace flatlens
