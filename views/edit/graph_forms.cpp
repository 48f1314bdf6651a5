#include <QComboBox>
#include <QFileInfo>
#include <QLineEdit>

#include "core/formats/model_file.h"
#include "core/model/references.h"
#include "core/ops/op_spec.h"
#include "views/document/plain_text.h"
#include "views/edit/edit_form.h"
#include "views/edit/forms.h"

namespace flatlens {

void showConnectionsForm(Workbench& workbench, Document& document, OperatorRef ref) {
  constexpr size_t mostRows = 24;
  const Operator& op = (*document.model())[ref];
  const OpSpec& spec = opSpec(op.type());
  auto* form = new EditForm(workbench, document, "Connections of " + toQt(describe(*document.model(), ref)));
  struct Row {
    Edit start;
    QComboBox* box;
    std::string former;
  };
  std::vector<Row> rows;
  for (const bool isInput : {true, false}) {
    const std::vector<TensorId>& operands = isInput ? op.inputs : op.outputs;
    const Roles& roles = isInput ? spec.inputs : spec.outputs;
    const size_t count = std::max(operands.size() + roles.isOpen(), roles.size());
    for (size_t i = 0; i < std::min(count, mostRows); ++i) {
      const std::string role = isInput ? spec.inputRole(static_cast<int>(i)) : spec.outputRole(static_cast<int>(i));
      QComboBox* box = form->addTensor((isInput ? "Reads " : "Writes ") + toQt(role),
                                       {ref.subgraph, i < operands.size() ? operands[i] : TensorId()});
      if (!isInput) box->lineEdit()->setPlaceholderText("None; type to search, or \"new\"");
      rows.push_back(
          {{{isInput ? "connect" : "connect-output", referenceText(ref), std::to_string(i)}}, box, chosenTensor(*box)});
    }
  }
  form->start([rows] {
    std::vector<Edit> edits;
    for (const auto& row : rows)
      if (chosenTensor(*row.box) != row.former) edits.emplace_back(row.start).words.push_back(chosenTensor(*row.box));
    // Last to first, since emptying a place in a list moves those after it.
    std::ranges::reverse(edits);
    return edits;
  });
}

void showNewTensorForm(Workbench& workbench, Document& document, OperatorRef reader, size_t position) {
  const Operator* op = document.model()->find(reader);
  const Tensor* data =
      op && !op->inputs.empty() ? document.model()->find(TensorRef{reader.subgraph, op->inputs[0]}) : nullptr;
  auto* form = new EditForm(workbench, document, op ? "New Constant" : "New Input", "Add");
  QLineEdit* name =
      form->addLine("Name", op ? toQt(opSpec(op->type()).inputRole(static_cast<int>(position))) : "input");
  QComboBox* type =
      form->addChoice("Type", {"FLOAT32", "FLOAT16", "INT8", "UINT8", "INT16", "INT32", "INT64", "BOOL", "STRING"},
                      data ? toQt(typeName(data->type)) : "FLOAT32");
  QLineEdit* shape = form->addLine("Shape", "1", "A scalar");
  QLineEdit* values = op ? form->addLine("Values", "0", "All of them with commas, or one for every element") : nullptr;
  form->start([=] {
    const std::string added = fmt::format("t:{}:last", reader.subgraph.value);
    Edit add{{"add-tensor", typedText(*name), type->currentText().toStdString(), typedText(*shape), "--in",
              locationText(reader.subgraph)}};
    if (!values) return std::vector{add, Edit{{"add-input", added}}};
    add.words.push_back(typedText(*values));
    return std::vector{add, Edit{{"connect", referenceText(reader), std::to_string(position), added}}};
  });
}

void showCustomOptionForm(Workbench& workbench, Document& document, OperatorRef ref) {
  auto* form = new EditForm(workbench, document, "New Option of " + toQt(describe(*document.model(), ref)), "Add");
  QLineEdit* name = form->addLine("Name", {});
  QLineEdit* value = form->addLine("Value", {}, "10, 0.5, true or any text");
  form->start([=]() -> std::vector<Edit> {
    if (name->text().isEmpty()) return {};
    return {Edit{{"add-option", referenceText(ref), typedText(*name), typedText(*value)}}};
  });
}

void showExtractForm(Workbench& workbench, Document& document, SubgraphId subgraph, const std::vector<TensorId>& from,
                     const std::vector<TensorId>& to) {
  auto* form = new EditForm(workbench, document, "Extract a Part", "Extract");
  form->addHint("The part opens as a new model. Where a list is empty, it keeps the subgraph's own inputs or outputs.");
  const auto inputs = form->addTensors("From", subgraph, from);
  const auto outputs = form->addTensors("To", subgraph, to);
  form->start(
      [=] {
        Edit edit{{"extract", "--in", locationText(subgraph)}};
        for (const std::string& tensor : inputs()) edit.words.insert(edit.words.end(), {"--from", tensor});
        for (const std::string& tensor : outputs()) edit.words.insert(edit.words.end(), {"--to", tensor});
        return std::vector{edit};
      },
      [&workbench, &document](const ModelPtr& part) {
        attempt(&workbench, "The part could not be extracted.", [&] { openExtractedPart(workbench, document, *part); });
      });
}

void openExtractedPart(Workbench& workbench, const Document& source, const Model& part) {
  // Reading it back numbers it from 0, as its file will.
  const Bytes file = selfContainedBytes(part);
  const QString stem = QFileInfo(source.title()).completeBaseName() + "_part";
  const QString suffix = '.' + toQt(part.format->name);
  QString title = stem + suffix;
  for (int number = 2; std::ranges::count(workbench.documents(), title, &Document::title) > 0; ++number)
    title = stem + QString::number(number) + suffix;
  workbench.addDocument(std::make_unique<Document>(parseModelFile(file), QString(), title)).markUnsaved();
}

}  // namespace flatlens
