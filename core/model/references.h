#pragma once

#include <string>

#include "core/model/entity.h"
#include "core/model/model.h"

// How people and scripts name entities: op:12 and t:5 in subgraph 0, op:2:12 and t:2:5 in subgraph 2.
namespace flatlens {

/// A tensor index that names nothing is kept as an id that no tensor can ever get, and shown and written as it was.
TensorId danglingId(int64_t index);
/// The value of any other id.
int32_t shownIndex(TensorId id);

/// Always the long form.
std::string referenceText(TensorRef ref);
std::string referenceText(OperatorRef ref);
/// "op:0:3", "t:0:5", "sg:2" or "model".
std::string locationText(const EntityRef& where);

/// For messages: "t:0:5 'input'", "op:0:12 (CONV_2D)", "subgraph 2 'body'".
std::string describe(const Model& model, TensorRef ref);
std::string describe(const Model& model, OperatorRef ref);
std::string describe(const Model& model, SubgraphId id);

/// Takes a reference or a name. Fails when there is no such tensor, or several of that name.
/// A signature's name for a tensor also does, as [KEY:][in:|out:]NAME. Of several, that in `preferred` is taken.
TensorRef resolveTensor(const Model& model, std::string_view text, SubgraphId preferred = {});
OperatorRef resolveOperator(const Model& model, std::string_view text);
const Signature& resolveSignature(const Model& model, std::string_view key);

}  // namespace flatlens
