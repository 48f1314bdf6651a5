#pragma once

#include "views/document/workbench.h"

// The dialogs of the editor. None of them blocks.
namespace flatlens {

// tensor_forms.cpp
void showDeclarationForm(Workbench& workbench, Document& document, TensorRef ref);
void showQuantizationForm(Workbench& workbench, Document& document, TensorRef ref);
void showDataForm(Workbench& workbench, Document& document, TensorRef ref);
void showPortInfoForm(Workbench& workbench, Document& document, TensorRef ref);
void showResizeForm(Workbench& workbench, Document& document, SubgraphId subgraph);

// graph_forms.cpp
void showConnectionsForm(Workbench& workbench, Document& document, OperatorRef ref);
/// For one input of an operator, or for none when `reader` names nothing.
void showNewTensorForm(Workbench& workbench, Document& document, OperatorRef reader, size_t position);
void showCustomOptionForm(Workbench& workbench, Document& document, OperatorRef ref);
/// The part opens as a model of its own.
void showExtractForm(Workbench& workbench, Document& document, SubgraphId subgraph, const std::vector<TensorId>& from,
                     const std::vector<TensorId>& to);
void openExtractedPart(Workbench& workbench, const Document& source, const Model& part);

// model_forms.cpp
void showNamesForm(Workbench& workbench, Document& document, SubgraphId subgraph);
void showModelInfoForm(Workbench& workbench, Document& document);
void showPackedFilesForm(Workbench& workbench, Document& document);
void showMetadataEntriesForm(Workbench& workbench, Document& document);
void showCleanUpForm(Workbench& workbench, Document& document);

// operator_palette.cpp
using OperatorChosen = std::function<void(const std::string& type)>;
void showOperatorPalette(QWidget* parent, const QString& title, const Format* format, const OperatorChosen& chosen);

}  // namespace flatlens
