#include <QCheckBox>
#include <QComboBox>
#include <QFileInfo>
#include <QLineEdit>
#include <QRegularExpression>

#include "core/model/references.h"
#include "core/samples/model_metadata.h"
#include "core/tools/edit/model_info.h"
#include "views/document/plain_text.h"
#include "views/edit/edit_form.h"
#include "views/edit/forms.h"

namespace flatlens {
namespace {

template <typename Number>
QString commaList(const std::vector<Number>& numbers) {
  return toQt(fmt::format("{}", fmt::join(numbers, ",")));
}

QString titled(const QString& what, const Document& document, TensorRef ref) {
  return what + " of " + toQt(describe(*document.model(), ref));
}

/// From "4,28,28", "(4, 28, 28)" or "4x28x28". A "?", as the graph shows a dynamic axis, keeps the former size.
QStringList typedSizes(const QString& text, const Shape& former) {
  static const QRegularExpression separators(R"([][()\s,xX×]+)");
  QStringList sizes = text.split(separators, Qt::SkipEmptyParts);
  for (qsizetype axis = 0; axis < std::min<qsizetype>(sizes.size(), std::ssize(former)); ++axis)
    if (sizes[axis] == "?") sizes[axis] = QString::number(former[axis]);
  return sizes.isEmpty() ? QStringList("") : sizes;
}

}  // namespace

void showDeclarationForm(Workbench& workbench, Document& document, TensorRef ref) {
  const Tensor& tensor = (*document.model())[ref];
  auto* form = new EditForm(workbench, document, titled("Type and Shape", document, ref));
  QStringList types;
  for (const EnumValue& value : enumType("TensorType").values)
    if (value.value >= 0) types.append(toQt(value.name));
  const QString formerType = toQt(typeName(tensor.type));
  const QString formerShape = commaList(tensor.shapeSignature.empty() ? tensor.shape : tensor.shapeSignature);
  QComboBox* type = form->addChoice("Type", types, formerType);
  QLineEdit* shape = form->addLine("Shape", formerShape, "A scalar");
  QCheckBox* variable = form->addCheck("Keeps its value between invocations", tensor.isVariable);
  form->start([=, name = referenceText(ref), wasVariable = tensor.isVariable] {
    std::vector<Edit> edits;
    if (type->currentText() != formerType) edits.push_back({{"set-type", name, type->currentText().toStdString()}});
    if (shape->text() != formerShape) edits.push_back({{"set-shape", name, typedText(*shape)}});
    if (variable->isChecked() != wasVariable) edits.push_back({{"set-variable", name, wasVariable ? "false" : "true"}});
    return edits;
  });
}

void showQuantizationForm(Workbench& workbench, Document& document, TensorRef ref) {
  const Quantization& former = (*document.model())[ref].quantization;
  auto* form = new EditForm(workbench, document, titled("Quantization", document, ref));
  const QStringList shown{commaList(former.scales), commaList(former.zeroPoints), QString::number(former.axis)};
  form->addHint("real = scale × (stored − zero point). Stored values stay as they are.");
  QLineEdit* scales = form->addLine("Scales", shown[0], "Not quantized");
  QLineEdit* zeroPoints = form->addLine("Zero points", shown[1], "0");
  QLineEdit* axis = form->addLine("Axis", shown[2]);
  form->start([=, name = referenceText(ref)]() -> std::vector<Edit> {
    if (QStringList{scales->text(), zeroPoints->text(), axis->text()} == shown) return {};
    if (scales->text().isEmpty()) return {Edit{{"clear-quantization", name}}};
    return {Edit{{"set-quantization", name, typedText(*scales),
                  zeroPoints->text().isEmpty() ? "0" : typedText(*zeroPoints), typedText(*axis)}}};
  });
}

void showDataForm(Workbench& workbench, Document& document, TensorRef ref) {
  auto* form = new EditForm(workbench, document, titled("Data", document, ref));
  form->addHint(QString("It is %1. Floats for a quantized tensor are quantized.")
                    .arg(toQt((*document.model())[ref].arrayType().text())));
  QLineEdit* file = form->addFile("NumPy file", "NumPy arrays (*.npy);;All files (*)");
  QCheckBox* reshape = form->addCheck("Take the array's shape", false);
  QLineEdit* values = document.model()->isConstant((*document.model())[ref])
                          ? form->addLine("Or values", {}, "All of them with commas, or one for every element")
                          : nullptr;
  form->start([=, name = referenceText(ref)]() -> std::vector<Edit> {
    if (file->text().isEmpty()) {
      if (!values || values->text().isEmpty()) return {};
      return {Edit{{"set-values", name, typedText(*values)}}};
    }
    Edit edit{{"set-data", name, typedText(*file)}};
    if (reshape->isChecked()) edit.words.emplace_back("--reshape");
    return {edit};
  });
}

void showPortInfoForm(Workbench& workbench, Document& document, TensorRef ref) {
  const Model& model = *document.model();
  const Record info = readPortInfo(model, ref);
  const bool isInput = contains(model.subgraphs[ref.subgraph].inputs, ref.id);
  const Normalization former = normalizationOf(model, ref).value_or(Normalization());
  auto* form = new EditForm(workbench, document, titled("Metadata", document, ref));
  const QStringList shown{commaList(former.mean), commaList(former.deviation)};
  form->addLineForEdit("Name", info.text("name"), {{"set-tensor-info", referenceText(ref), "name"}});
  form->addLineForEdit("Description", info.text("description"),
                       {{"set-tensor-info", referenceText(ref), "description"}});
  QLineEdit* means = isInput ? form->addLine("Mean", shown[0], "One, or one for each channel") : nullptr;
  QLineEdit* deviations =
      isInput ? form->addLine("Deviation", shown[1], "The model gets (value − mean) / deviation") : nullptr;
  QLineEdit* labels = isInput ? nullptr : form->addFile("Labels", "Text files (*.txt);;All files (*)");
  form->start([=, tensor = referenceText(ref)] {
    std::vector<Edit> edits;
    if (means && (means->text() != shown[0] || deviations->text() != shown[1]))
      edits.push_back({{"set-normalization", tensor, typedText(*means), typedText(*deviations)}});
    if (labels && !labels->text().isEmpty())
      edits.push_back({{"pack-file", QFileInfo(labels->text()).fileName().toStdString(), typedText(*labels),
                        "--labels-of", tensor}});
    return edits;
  });
}

void showResizeForm(Workbench& workbench, Document& document, SubgraphId subgraph) {
  constexpr size_t mostLines = 12;
  const Model& model = *document.model();
  const std::vector<TensorId>& inputs = model.subgraphs[subgraph].inputs;
  require(!inputs.empty(), "{} has no inputs", describe(model, subgraph));
  auto* form = new EditForm(workbench, document, "Resize Inputs", "Resize");
  const Shape& first = model[TensorRef{subgraph, inputs[0]}].shape;
  QLineEdit* batch = inputs.size() > 1 && first.size() > 1
                         ? form->addLine("Batch of all inputs", {}, QString::number(first[0]))
                         : nullptr;
  std::vector<QLineEdit*> lines;
  for (const TensorId id : std::span(inputs).first(std::min(inputs.size(), mostLines))) {
    const TensorRef ref{subgraph, id};
    const QString label =
        form->fontMetrics().elidedText(displayText(model[ref].name), Qt::ElideMiddle, form->minimumWidth() / 2);
    lines.push_back(form->addLine(label.isEmpty() ? toQt(referenceText(ref)) : label, commaList(model[ref].shape)));
  }
  form->start([=, snapshot = document.model()] {
    Edit edit{{"resize-input"}};
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Shape& former = (*snapshot)[TensorRef{subgraph, inputs[i]}].shape;
      QStringList sizes = typedSizes(i < lines.size() ? lines[i]->text() : commaList(former), former);
      if (batch && !batch->text().isEmpty() && former.size() > 1 && former[0] == first[0]) sizes[0] = batch->text();
      if (sizes.join(',') != commaList(former))
        edit.words.insert(edit.words.end(),
                          {referenceText(TensorRef{subgraph, inputs[i]}), sizes.join(',').toStdString()});
    }
    return edit.words.size() > 1 ? std::vector{edit} : std::vector<Edit>();
  });
}

}  // namespace flatlens
