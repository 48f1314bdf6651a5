#include <QTimer>

#include "core/analysis/tensor_statistics.h"
#include "views/debug/run_views.h"
#include "views/document/entity_text.h"
#include "views/document/plain_text.h"

namespace flatlens {
namespace {

/// Which operators the call on show has passed: the innermost call of the subgraph, or else the last.
std::vector<bool> passedOperators(const RunSnapshot& run, SubgraphId id) {
  const Subgraph& subgraph = run.model->subgraphs[id];
  const auto frame = std::ranges::find(run.state.frames.rbegin(), run.state.frames.rend(), id, &Frame::subgraph);
  const size_t passed = frame != run.state.frames.rend()   ? frame->position
                        : run.state.lastCalls.contains(id) ? subgraph.order.size()
                                                           : 0;
  std::vector<bool> hasRun(subgraph.operators.idLimit());
  for (const OperatorId op : std::span(subgraph.order).first(passed)) hasRun[op.value] = true;
  return hasRun;
}

/// It is the session's child.
class RunOverlay : public QObject {
 public:
  explicit RunOverlay(DebugSession& session) : QObject(&session), session_(session), document_(session.document()) {
    document_.setValueSource(
        [this](TensorRef tensor) { return session_.run() ? session_.run()->value(tensor) : nullptr; });
    connect(&session, &DebugSession::changed, this, &RunOverlay::refreshMarks);
    connect(&session, &DebugSession::moved, this, &RunOverlay::follow);
    connect(&document_, &Document::selectionChanged, this, [this] {
      if (const EntityRef selected = document_.selected(); std::holds_alternative<TensorRef>(selected))
        session_.recompute(std::get<TensorRef>(selected));
    });
  }

 private:
  struct Note {
    std::weak_ptr<const Array> value;
    QString text;
  };

  void refreshMarks() {
    if (session_.isBusy() && session_.run()) return;  // the marks of the last pause stay
    const RunSnapshot* run = session_.run();
    if (!run && !marked_ && session_.breakpoints().empty()) return;
    marked_ = run || !session_.breakpoints().empty();
    const Model& model = *document_.model();
    for (const SubgraphId id : model.subgraphs.ids()) {
      document_.editMarks(id, [&](GraphMarks& marks) {
        marks.breakpoints.clear();
        for (const auto& [number, breakpoint] : session_.breakpoints()) {
          if (!breakpoint.enabled) continue;
          if (breakpoint.kind == Breakpoint::Kind::Operator && breakpoint.op.subgraph == id)
            marks.breakpoints.insert(breakpoint.op.id);
          if (breakpoint.kind != Breakpoint::Kind::OperatorType) continue;
          for (const OperatorId op : model.subgraphs[id].order)
            if (model[OperatorRef{id, op}].type() == breakpoint.name) marks.breakpoints.insert(op);
        }
        marks.current = {};
        marks.hasRun = run ? passedOperators(*run, id) : std::vector<bool>();
        marks.edgeNote = nullptr;
        if (!run) return;
        for (const FramePosition& frame : run->pause.stack)
          if (frame.op.subgraph == id) marks.current = frame.op.id;
        marks.edgeNote = [self = QPointer(this), id](TensorId tensor) {
          return self ? self->edgeNote({id, tensor}) : QString();
        };
      });
    }
    if (!run) notes_.clear();
    emit document_.valuesChanged();
  }

  void follow() {
    const RunSnapshot& run = *session_.run();
    const std::vector<FramePosition>& stack = run.pause.stack;
    if (stack.empty()) return document_.showSubgraph(run.entry);
    if (stack.size() > 1) document_.followCall(stack[stack.size() - 2].op, stack.back().op.subgraph);
    document_.scrollTo(stack.back().op);
    if (!run.pause.tensor.id) return;
    document_.inspect(run.pause.tensor);
    // The inspector may have opened over the operator.
    QTimer::singleShot(0, this, [this, op = stack.back().op] { document_.scrollTo(op); });
  }

  QString edgeNote(TensorRef tensor) {
    const RunSnapshot* run = session_.run();
    const ArrayPtr value = run ? run->value(tensor) : nullptr;
    if (!value || !run->model->find(tensor)) return {};
    Note& note = notes_[tensor];
    if (note.value.lock() != value) {
      QStringList sizes;
      for (const int32_t size : value->shape()) sizes << QString::number(size);
      const QString range =
          value->type() == ElementType::Resource ? QString() : valueRangeText(*run->model, tensor, *value);
      // A lone number would read as a size.
      const QString sign = range.isEmpty() || range.contains(u'…') ? "" : "= ";
      note = {value, (sizes.join(QChar(u'×')) + '\n' + sign + range).trimmed()};
    }
    return note.text;
  }

  DebugSession& session_;
  Document& document_;
  std::map<TensorRef, Note> notes_;
  bool marked_ = false;
};

}  // namespace

QString valueRangeText(const Model& model, TensorRef tensor, const Array& value) {
  constexpr int64_t mostMeasured = 1 << 22;  // this runs while painting
  if (value.size() == 0 || value.size() > mostMeasured) return {};
  if (!hasNumbers(value.type()) || (value.type() == ElementType::Bool && value.size() == 1))
    return firstElementsText(value, 1);
  QString text;
  failureOf([&] {
    const TensorStatistics real = tensorStatistics(RealValues(model, tensor, value));
    const auto brief = [](double number) {
      return number == std::round(number) ? shortNumber(number) : QString::number(number, 'g', 3);
    };
    QStringList parts;
    if (real.finite() > 0)
      parts << (real.min == real.max ? brief(real.min) : brief(real.min) + " … " + brief(real.max));
    if (real.nans > 0) parts << QString("%1 NaN").arg(real.nans);
    if (real.infinities > 0) parts << QString("%1 inf").arg(real.infinities);
    text = parts.join(", ");
  });
  return text;
}

void showRunInDocument(DebugSession& session) { new RunOverlay(session); }

}  // namespace flatlens
