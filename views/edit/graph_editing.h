#pragma once

#include "views/document/workbench.h"

// Edits that start from the selection in a graph. What they add is selected.
namespace flatlens {

/// Those in the subgraph that is in front.
std::set<OperatorId> selectedOperators(const Document& document);
std::vector<TensorId> selectedTensors(const Document& document);

/// Onto the selected tensor, after the selected operator, or else unconnected.
void insertOperator(Workbench& workbench, Document& document);
/// Onto the edge from the tensor to one reader, or to all when that is "none".
void insertOperatorOn(Workbench& workbench, Document& document, TensorRef tensor, OperatorId reader = {});
/// An operator that reads the tensor, and whose output nothing reads yet.
void branchOperatorOff(Workbench& workbench, Document& document, TensorRef tensor);
void replaceOperator(Workbench& workbench, Document& document, OperatorRef ref);

void deleteSelection(Document& document);
void copySelection(Workbench& workbench, const Document& document);
bool canPaste();
/// Selected tensors take the place of the inputs of what was copied.
void pasteOperators(Document& document);

/// Asks which input is meant, unless the request or the operator leaves no choice.
void rewire(Workbench& workbench, Document& document, const RewireRequest& request);

}  // namespace flatlens
