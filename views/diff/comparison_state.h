#pragma once

#include <functional>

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

  /// Both models stand after the same layer of the first sample. These move on by so many layers, or to the first
  /// where the two part. Before a run they give false, and `resumeStepping` then makes the first step.
  bool step(int layers);
  bool stepToDivergence();
  bool resumeStepping();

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
  std::function<void()> awaitedStep_;
};

}  // namespace flatlens
