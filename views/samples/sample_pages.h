#pragma once

#include "core/samples/question.h"
#include "views/document/workbench.h"

namespace flatlens {

/// Accuracy, the confusion matrix and a gallery, for one or two open models.
QWidget* makeEvaluationPage(Workbench& workbench, Document& document, const QString& samples);

/// The scores of a stream over its sound.
QWidget* makeStreamPage(Workbench& workbench, Document& document, const QString& recording);

/// The result of `work`, or the question that it ended in.
template <typename Work>
auto orQuestion(Work work) {
  return [work](const Progress& progress) -> std::variant<std::invoke_result_t<Work, const Progress&>, Question> {
    try {
      return work(progress);
    } catch (const Question& question) {
      return question;
    }
  };
}

}  // namespace flatlens
