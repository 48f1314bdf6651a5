#include "core/tools/evaluate/evaluation_report.h"

#include <nlohmann/json.hpp>

#include "core/base/csv.h"
#include "core/base/text.h"

namespace flatlens {
namespace {

using ScoreJson = nlohmann::ordered_json;
constexpr size_t mostMatrixClasses = 16;

std::string rateText(const Rate& rate) { return rate.count > 0 ? percentText(rate.value()) : "-"; }

std::string withInterval(const Rate& rate) {
  const auto [low, high] = rate.interval();
  return rate.count > 0 ? fmt::format("{} ({:.1f} to {:.1f})", percentText(rate.value()), 100 * low, 100 * high) : "";
}

ReportTable classTable(const Evaluation& evaluation, const ModelScore& model) {
  const std::map<int64_t, ClassRates> byClass = ratesByClass(model.confusion);
  std::vector<std::pair<int64_t, ClassRates>> rates(byClass.begin(), byClass.end());
  const bool isLong = rates.size() > mostMatrixClasses;
  if (isLong)
    std::ranges::stable_sort(
        rates, {}, [](const auto& entry) { return entry.second.recall.count > 0 ? entry.second.recall.value() : 2; });
  ReportTable table{isLong ? "classes, the least recalled first" : "classes",
                    {{"class", "samples", "precision", "recall"}}};
  for (const auto& [index, each] : rates)
    table.rows.push_back({printable(evaluation.className(index)), std::to_string(each.recall.count),
                          rateText(each.precision), rateText(each.recall)});
  return table;
}

ReportTable confusionTable(const Evaluation& evaluation, const ModelScore& model) {
  const std::map<int64_t, ClassRates> classes = ratesByClass(model.confusion);
  if (classes.size() > mostMatrixClasses) {
    std::vector<std::pair<std::pair<int64_t, int64_t>, int64_t>> cells(model.confusion.begin(), model.confusion.end());
    std::ranges::stable_sort(cells, std::greater(), [](const auto& cell) { return cell.second; });
    ReportTable table{"confusions", {{"samples", "of", "taken for"}}};
    for (const auto& [cell, count] : cells)
      if (cell.first != cell.second)
        table.rows.push_back({std::to_string(count), printable(evaluation.className(cell.first)),
                              printable(evaluation.className(cell.second))});
    return table;
  }
  ReportTable table{"confusion matrix", {{"true \\ chosen"}}};
  for (const auto& [answer, rates] : classes) {
    table.rows.front().push_back(printable(evaluation.className(answer)));
    table.rows.push_back({table.rows.front().back()});
    for (const auto& [choice, unused] : classes) {
      const auto found = model.confusion.find({answer, choice});
      table.rows.back().push_back(found == model.confusion.end() ? "." : std::to_string(found->second));
    }
  }
  return table;
}

/// For some rates of false positives, the lowest threshold that keeps to each.
ReportTable thresholdTable(const ThresholdCurve& curve) {
  ReportTable table{"thresholds", {{"from the score", "true positives", "false positives"}}};
  const std::vector<ThresholdCurve::Point> points = curve.points();
  for (const double allowed : {0.0, 0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5}) {
    const auto past =
        std::ranges::upper_bound(points, allowed, {}, [](const auto& point) { return point.falsePositives.value(); });
    if (past == points.begin()) continue;
    const std::vector row{fmt::format("{:.4g}", past[-1].threshold), rateText(past[-1].truePositives),
                          rateText(past[-1].falsePositives)};
    if (row != table.rows.back()) table.rows.push_back(row);
  }
  return table;
}

ScoreJson rateJson(const Rate& rate) { return rate.count > 0 ? ScoreJson(rate.value()) : nullptr; }

ScoreJson scoreJson(const Evaluation& evaluation, const ModelScore& model) {
  ScoreJson json{{"name", model.name},
                 {"top1", rateJson(model.top1)},
                 {"top5", rateJson(model.top5)},
                 {"agreement", rateJson(model.agreement)},
                 {"sqnr_db", model.fromFirst.sqnr()},
                 {"max_abs_error", model.fromFirst.largest}};
  if (model.top5.count > 0) json["top5_interval"] = model.top5.interval();
  if (const RegressionError& error = model.regression; error.stats.count > 0)
    json["regression"] = {{"mae", error.meanAbsolute()},
                          {"rmse", error.rootMeanSquare()},
                          {"max_abs_error", error.stats.largest},
                          {"r2", error.explained()}};
  if (model.top1.count == 0) return json;
  json["correct"] = model.top1.hits;
  json["top1_interval"] = model.top1.interval();
  for (const auto& [index, rates] : ratesByClass(model.confusion))
    json["classes"].push_back({{"class", index},
                               {"label", evaluation.className(index)},
                               {"samples", rates.recall.count},
                               {"precision", rateJson(rates.precision)},
                               {"recall", rateJson(rates.recall)}});
  for (const auto& [cell, count] : model.confusion)
    json["confusion"].push_back({{"truth", cell.first}, {"predicted", cell.second}, {"count", count}});
  if (const std::optional<double> area = model.curve.area()) json["auc"] = *area;
  for (const ThresholdCurve::Point& point : model.curve.points())
    json["curve"].push_back({{"threshold", point.threshold},
                             {"true_positive_rate", rateJson(point.truePositives)},
                             {"false_positive_rate", rateJson(point.falsePositives)}});
  return json;
}

}  // namespace

std::string percentText(double share) { return fmt::format("{:.2f}%", 100 * share); }

std::string evaluationHeadline(const Evaluation& evaluation) {
  return fmt::format(
      "{} on {}, {}{}.", counted(evaluation.scored, "sample"), evaluation.target->name,
      evaluation.answersFrom.empty() ? "without answers" : "with the answers of " + printable(evaluation.answersFrom),
      evaluation.failures.count > 0 ? fmt::format("; {} more failed", evaluation.failures.count) : "");
}

ReportTable modelTable(const Evaluation& evaluation) {
  ReportTable table{"models", {{"model"}}};
  for (const ModelScore& model : evaluation.models) table.rows.push_back({printable(model.name)});
  const auto addColumn = [&](const char* title, bool applies,
                             const std::function<std::string(const ModelScore&)>& text) {
    if (!applies) return;
    table.rows[0].emplace_back(title);
    for (size_t i = 0; i < evaluation.models.size(); ++i) table.rows[i + 1].push_back(text(evaluation.models[i]));
  };
  const ModelScore& first = evaluation.models.front();
  const bool compares = evaluation.models.size() > 1, regresses = first.regression.stats.count > 0;
  const auto figure = [](double number) { return fmt::format("{:.4g}", number); };
  addColumn("top-1 (95% interval)", first.top1.count > 0, [](auto& model) { return withInterval(model.top1); });
  addColumn("top-5", first.top5.count > 0 && ratesByClass(first.confusion).size() > 5,
            [](auto& model) { return withInterval(model.top5); });
  addColumn("area under ROC", first.curve.area().has_value(),
            [&](auto& model) { return figure(model.curve.area().value_or(NAN)); });
  addColumn("mean error", regresses, [&](auto& model) { return figure(model.regression.meanAbsolute()); });
  addColumn("RMS error", regresses, [&](auto& model) { return figure(model.regression.rootMeanSquare()); });
  addColumn("largest error", regresses, [&](auto& model) { return figure(model.regression.stats.largest); });
  addColumn("R²", regresses, [&](auto& model) { return figure(model.regression.explained()); });
  addColumn("same class as the first", compares && first.agreement.count > 0,
            [](auto& model) { return rateText(model.agreement); });
  addColumn("SQNR", compares, [](auto& model) { return sqnrText(model.fromFirst.sqnr()); });
  return table;
}

std::vector<ReportTable> evaluationTables(const Evaluation& evaluation, size_t mostRows) {
  std::vector tables{modelTable(evaluation)};
  for (const ModelScore& model : evaluation.models)
    for (ReportTable table :
         {classTable(evaluation, model), confusionTable(evaluation, model), thresholdTable(model.curve)}) {
      if (table.rows.size() < 2) continue;
      if (evaluation.models.size() > 1) table.title = printable(model.name) + ": " + table.title;
      const size_t kept =
          table.rows.size() - 1 > mostMatrixClasses ? std::min(table.rows.size() - 1, mostRows) : table.rows.size() - 1;
      table.rowsLeftOut = static_cast<int64_t>(table.rows.size() - 1 - kept);
      table.rows.resize(kept + 1);
      tables.push_back(std::move(table));
    }
  return tables;
}

std::string evaluationJson(const Evaluation& evaluation) {
  ScoreJson json{{"samples", evaluation.scored},
                 {"target", evaluation.target->name},
                 {"failed", evaluation.failures.count},
                 {"failures", ScoreJson::array()},
                 {"passed_over", evaluation.samples->folder() ? evaluation.samples->folder()->strays.size() : 0}};
  for (const auto& [sample, message] : evaluation.failures.first)
    json["failures"].push_back({{"sample", evaluation.samples->name(sample)}, {"message", message}});
  for (const ModelScore& model : evaluation.models) json["models"].push_back(scoreJson(evaluation, model));
  return printableJson(json.dump(-1, ' ', false, ScoreJson::error_handler_t::replace)) + '\n';
}

std::string outcomeCsvHeading(const EvaluationRequest& request) {
  std::string line = "sample,truth";
  for (const EvaluatedModel& model : request.models)
    for (const char* column : {" class", " score", " error"}) line += ',' + csvText(model.name + column);
  return line + '\n';
}

std::string outcomeCsvRow(const SampleOutcome& outcome) {
  std::string line = fmt::format("{},{}", csvText(outcome.name), outcome.answer ? fmt::to_string(*outcome.answer) : "");
  for (size_t i = 0; const Prediction& each : outcome.predictions) {
    const double error = each.choice < 0 ? each.error : outcome.isWrong(i);
    line += fmt::format(",{},{:.7g},{}", each.choice < 0 ? "" : std::to_string(each.choice), each.score,
                        outcome.answer ? fmt::format("{:.7g}", error) : "");
    ++i;
  }
  return line + '\n';
}

}  // namespace flatlens
