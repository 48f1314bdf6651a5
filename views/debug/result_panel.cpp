#include <QComboBox>
#include <QDoubleSpinBox>
#include <QToolButton>

#include "core/base/files.h"
#include "views/debug/run_views.h"
#include "views/debug/session_panel.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"
#include "views/outputs/output_painter.h"
#include "views/outputs/picture_view.h"
#include "views/theme/icons.h"
#include "views/theme/widgets.h"

namespace flatlens {
namespace {

class ResultPanel : public SessionPanel {
 public:
  explicit ResultPanel(Workbench& workbench) : SessionPanel(workbench) {
    kinds_->setObjectName("outputKind");
    kinds_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    kinds_->setPlaceholderText("Choose what the outputs are");
    view_->setObjectName("resultPicture");
    leastScore_->setRange(0, 1);
    leastScore_->setSingleStep(0.05);
    leastScore_->setValue(0.4);
    leastScore_->setPrefix("Score ≥ ");
    QToolButton* save = toolButton(themedIcon("save"), "Save the Picture…");
    layColumn(this, {layRow(nullptr, {{kinds_, 1}, leastScore_, save}), {view_, 1}}, 8, {8, 8, 8, 8});
    connect(kinds_, &QComboBox::activated, this, [this] {
      chosen_ = kinds_->currentText();
      invalidate();
    });
    connect(leastScore_, &QDoubleSpinBox::valueChanged, this, &DocumentPanel::invalidate);
    connect(save, &QToolButton::clicked, this, [this] {
      const QString path = view_->picture().isNull()
                               ? ""
                               : askWhereToWrite(this, "Save the Picture", "result.png", {{"PNG picture", "png"}});
      if (!path.isEmpty())
        attempt(this, "The picture was not saved.", [&] { writeFile(path.toStdString(), drawingAsPng(drawing_)); });
    });
  }

 private:
  void documentReplaced() override { chosen_.clear(); }

  void refresh() override {
    kinds_->clear();
    leastScore_->hide();
    const RunSnapshot* run = currentRun();
    if (!run || !run->state.frames.empty())
      return view_->setPicture(
          {}, "Drop a picture on the model and run it to the end. Its boxes, masks or points are drawn here.");
    if (const QString failure = failureOf([&] { draw(*run); }); !failure.isEmpty()) view_->setPicture({}, failure);
  }

  void draw(const RunSnapshot& run) {
    const RunInputs& inputs = session()->inputs();
    const ModelOutputs outputs{*run.model, inputs.entryPoint(*run.model), run.state.outputs, inputs.labels,
                               leastScore_->value()};
    const std::vector<OutputReading> readings = possibleReadings(outputs);
    for (const OutputReading& each : readings)
      kinds_->addItem(toQt(each.reader->title) + ": " + displayText(outputs.entry.outputs[each.output].name()));
    kinds_->setCurrentIndex(std::max(kinds_->findText(chosen_), !readings.empty() && readings[0].isSure ? 0 : -1));
    if (kinds_->currentIndex() < 0)
      return view_->setPicture({}, readings.empty() ? "No output has the shape of anything to draw."
                                                    : "The model does not say what its outputs are.");
    const OutputReading& reading = readings[kinds_->currentIndex()];
    leastScore_->setVisible(reading.reader->givesBoxes);
    const TensorRef input = outputs.entry.inputs.empty() ? TensorRef() : outputs.entry.inputs[0].tensor;
    const Bytes file = run.invocation == 0 ? inputs.sourceOf(input).content : Bytes();
    drawing_ = {reading.scene(outputs), backgroundFor(outputs, file, input.id ? run.value(input) : nullptr)};
    view_->setPicture(drawOutputs(drawing_));
  }

  QComboBox* kinds_ = new QComboBox;
  QDoubleSpinBox* leastScore_ = new QDoubleSpinBox;
  PictureView* view_ = new PictureView;
  QString chosen_;
  OutputDrawing drawing_;
};

}  // namespace

QWidget* makeResultPanel(Workbench& workbench) { return new ResultPanel(workbench); }

bool drawsResult(const DebugSession& session) {
  const Model& model = *session.document().model();
  const ModelOutputs outputs{model, session.inputs().entryPoint(model)};
  const std::vector<OutputReading> readings = possibleReadings(outputs);
  return outputs.inputLayout() && !readings.empty() && readings[0].isSure && readings[0].reader->name != "classes";
}

}  // namespace flatlens
