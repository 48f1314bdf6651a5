#pragma once

#include "core/tools/diff/report.h"
#include "core/tools/evaluate/evaluation.h"

namespace flatlens {

/// "81.25%".
std::string percentText(double share);
/// "400 samples on litert-host, with the answers of test.csv."
std::string evaluationHeadline(const Evaluation& evaluation);
/// A row for each model.
ReportTable modelTable(const Evaluation& evaluation);
/// That, and for each model its classes, its confusions and its thresholds, each with at most `mostRows`.
std::vector<ReportTable> evaluationTables(const Evaluation& evaluation, size_t mostRows);

/// One line.
std::string evaluationJson(const Evaluation& evaluation);

std::string outcomeCsvHeading(const EvaluationRequest& request);
std::string outcomeCsvRow(const SampleOutcome& outcome);

/// Whether a page that has `count` outcomes so far should show this one too.
bool isForPage(const SampleOutcome& outcome, size_t count);
/// A page that needs no other file, with the pictures of those outcomes.
std::string evaluationPage(const Evaluation& evaluation, std::span<const SampleOutcome> shown);

}  // namespace flatlens
