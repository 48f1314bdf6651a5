#pragma once

#include <vector>

#include <QString>

#include "core/base/progress.h"
#include "core/model/entity.h"
#include "core/model/model.h"

namespace flatlens {

/// Texts joined into one string, so that a pattern passes over all of them in one call.
class TextColumn {
 public:
  enum Match : uint8_t { None, Part, Whole };

  void append(std::string_view text);
  int size() const { return static_cast<int>(starts_.size()) - 1; }
  /// For each text, ignoring case. Fails on a pattern that is no regular expression.
  std::vector<Match> find(const QString& word, bool isPattern, const Progress& progress) const;

 private:
  QStringView operator[](int line) const;

  QString joined_;
  std::vector<qsizetype> starts_{0};
};

/// What the search looks through, for one snapshot.
class SearchIndex {
 public:
  explicit SearchIndex(ModelPtr model);

  const ModelPtr& model() const { return model_; }

  /// What matches every word of the query, best first: references and indices, operator types, subgraphs, tensors.
  /// An operator must match one word by its type or index, and may match the others by its first output.
  std::vector<EntityRef> find(const QString& query, bool isPattern, const Progress& progress = {}) const;

 private:
  struct Word;
  struct IndexedOperator {
    OperatorRef ref;
    int type;
    int output;  ///< in `tensors_`, or -1
  };
  struct IndexedTensor {
    TensorRef ref;
    int type;
  };

  Word lookUp(const QString& text, bool isPattern, const Progress& progress) const;

  ModelPtr model_;
  std::vector<SubgraphId> subgraphs_;
  std::vector<IndexedOperator> operators_;
  std::vector<IndexedTensor> tensors_;
  TextColumn subgraphNames_;
  TextColumn tensorNames_;
  /// Each distinct one once.
  TextColumn operatorTypes_;
  TextColumn tensorTypes_;
};

}  // namespace flatlens
