#include "views/diff/diff_marks.h"

#include <cmath>

#include "views/theme/theme.h"

namespace flatlens {
namespace {

OperatorId drawnProducer(const DiffDrawing& drawing, const TensorError& tensor) {
  const EntityRef drawn = drawing.drawn({EntityRef(), tensor.op()});
  const auto* op = std::get_if<OperatorRef>(&drawn);
  return op ? op->id : OperatorId();
}

}  // namespace

OperatorStatus statusOfKind(ChangeKind kind) {
  if (kind == ChangeKind::Added) return OperatorStatus::Added;
  return kind == ChangeKind::Removed ? OperatorStatus::Removed : OperatorStatus::Changed;
}

OperatorTint statusTint(OperatorStatus status, const QPalette& palette) {
  if (status == OperatorStatus::Added) return {toneColor(Tone::Good, palette), "+"};
  if (status == OperatorStatus::Removed) return {toneColor(Tone::Bad, palette), "−"};
  return {toneColor(Tone::Warning, palette), "~"};
}

QColor sideColour(Side side, const QPalette& palette) {
  if (isDarkPalette(palette)) return side == SideA ? QColor(0x6ca6ff) : QColor(0xffa04d);
  return side == SideA ? QColor(0x2563c9) : QColor(0xd9640a);
}

ChangeKinds unmarkedKinds(const Report& report) {
  const bool onlyNames =
      std::ranges::all_of(report.changes(), [](const Change* change) { return change->kind == ChangeKind::Name; });
  return onlyNames ? report.ignored : ChangeKinds(report.ignored).set(static_cast<size_t>(ChangeKind::Name));
}

GraphMarks diffMarks(const DiffDrawing& drawing, const NumericComparison* numbers, const QPalette& palette) {
  GraphMarks marks;
  for (size_t i = 0; i < drawing.operators().size(); ++i)
    if (const OperatorStatus status = drawing.operators()[i].status; status != OperatorStatus::Same)
      marks.tints[OperatorId(i)] = statusTint(status, palette);
  for (const auto& [tensor, status] : drawing.ports())
    if (status != OperatorStatus::Same) marks.portTints[tensor] = statusTint(status, palette);
  if (numbers && numbers->firstDivergence)
    if (const OperatorId op = drawnProducer(drawing, numbers->tensors[*numbers->firstDivergence]))
      marks.operatorProblems[op] = MarkSeverity::Warning;
  return marks;
}

Colouring errorColouring(const DiffDrawing& drawing, const NumericComparison& numbers, ErrorStats TensorError::*error) {
  // Values are the power of the noise over that of the signal, which a group of operators can sum.
  constexpr double mostNoise = 100;
  Colouring colouring{.mode = ColourMode::Supplied,
                      .title = error == &TensorError::local ? "Local error / signal" : "Total error / signal",
                      .format = [](double noise) {
                        return QString(noise >= mostNoise ? "≥ %1%" : "%1%")
                            .arg(100 * std::sqrt(noise), 0, noise >= 0.01 ? 'f' : 'g', noise >= 0.01 ? 0 : 2);
                      }};
  for (const TensorError& tensor : numbers.tensors)
    if (const OperatorId op = drawnProducer(drawing, tensor); op && (tensor.*error).differing > 0)
      colouring.values[op] = std::clamp(std::pow(10, -(tensor.*error).sqnr() / 10), colouring.values[op], mostNoise);
  return colouring;
}

}  // namespace flatlens
