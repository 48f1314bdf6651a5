#pragma once

#include "core/samples/sample_set.h"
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
std::vector<EditVerb> quantizeVerbs();
std::vector<EditVerb> arenaVerbs();
std::vector<EditVerb> adaptVerbs();
std::vector<EditVerb> portVerbs();
std::vector<EditVerb> languageVerbs();

/// From `--input` and the flags that say how to read it.
SampleRequest requestedSamples(const Editing& editing);
/// Removes the QUANTIZE or DEQUANTIZE of each of those ports that has one, and gives the tensors that take their
/// places.
std::map<TensorId, TensorId> stripConversions(Editing& e, SubgraphId id, PortSide side,
                                              const std::vector<TensorId>& chosen);
ElementType parsePortType(std::string_view name);
/// Fails for a model with errors, which no rewrite could be trusted on.
void requireSound(const Model& model);

/// Sets a field of the operator's options table, which is made if need be, or an existing custom option.
void setOptionFromText(Editing& editing, OperatorRef ref, const std::string& name, std::string_view text);

/// Removes the subgraphs that are not called from an entry point, and the operators and tensors that no output and
/// no effect depends on.
void pruneModel(Editing& editing);

}  // namespace flatlens
