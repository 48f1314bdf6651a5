#pragma once

#include "core/tools/edit/surgery.h"

namespace flatlens {

std::vector<EditVerb> interfaceVerbs();
std::vector<EditVerb> optionVerbs();
std::vector<EditVerb> tensorVerbs();
std::vector<EditVerb> constantVerbs();
std::vector<EditVerb> operatorVerbs();
std::vector<EditVerb> subgraphVerbs();
std::vector<EditVerb> extractVerbs();
std::vector<EditVerb> resizeVerbs();
std::vector<EditVerb> boundaryVerbs();
std::vector<EditVerb> cleanUpVerbs();
std::vector<EditVerb> metadataVerbs();

/// Sets a field of the operator's options table, which is made if need be, or an existing custom option.
void setOptionFromText(Editing& editing, OperatorRef ref, const std::string& name, std::string_view text);

/// Removes the subgraphs that are not called from an entry point, and the operators and tensors that no output and
/// no effect depends on.
void pruneModel(Editing& editing);

}  // namespace flatlens
