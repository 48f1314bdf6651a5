// Edits of models with several signatures and a cache.

#include <numeric>

#include "core/analysis/data_flow.h"
#include "core/base/text.h"
#include "core/kernels/moving.h"
#include "core/model/constants.h"
#include "core/model/references.h"
#include "core/ops/declared_op.h"
#include "core/rewrite/array_parts.h"
#include "core/rewrite/trials.h"
#include "core/samples/decoder.h"
#include "core/tools/edit/resize/resize_stage.h"
#include "core/tools/edit/surgery.h"
#include "core/tools/edit/verbs/families.h"

namespace flatlens {
namespace {

void dropSignature(Editing& e) {
  const SubgraphId subgraph = resolveSignature(e.model, e.text(0)).subgraph;
  std::erase_if(e.model.signatures, [&](const Signature& signature) { return signature.key == e.text(0); });
  std::set<SubgraphId> entries;
  for (const Signature& signature : e.model.signatures) entries.insert(signature.subgraph);
  require(!entries.empty(), "it is the only signature; remove-signature takes away just the name");
  if (!e.model.signatures.empty() && subgraph != e.model.mainSubgraph()) entries.insert(e.model.mainSubgraph());
  const std::set<SubgraphId> needed = reachableSubgraphs(e.model, entries);
  for (const SubgraphId id : reachableSubgraphs(e.before, {subgraph}))
    if (!needed.contains(id)) e.model.subgraphs.remove(id);
  require(entries.contains(e.model.mainSubgraph()), "a runtime would then start in {}, which is no signature's",
          describe(e.model, e.model.mainSubgraph()));
  e.note({}, "removed " + counted(e.before.subgraphs.size() - e.model.subgraphs.size(), "subgraph"));
}

void setCacheLength(Editing& e) {
  const int32_t length = toDimension(parseInteger(e.text(0)));
  require(isDecoder(e.before), "it is no language model: it has no signature 'decode' that takes and gives a cache");
  const int32_t former = cacheLength(e.before);
  for (const Signature& signature : e.before.signatures) {
    const EntryPoint entry = findEntryPoint(e.before, signature.key);
    const std::vector<TextRole> roles = textRoles(e.before, entry);
    require(tokenRoom(e.before, entry, roles) <= length,
            "the signature '{}' takes more tokens than that; drop it first", printable(signature.key));
    InputShapes shapes;
    for (size_t i = 0; i < roles.size(); ++i) {
      Shape shape = e.before[entry.inputs[i].tensor].shape;
      if ((roles[i] != TextRole::Cache && roles[i] != TextRole::Mask) || std::ranges::count(shape, former) == 0)
        continue;
      require(roles[i] == TextRole::Mask || std::ranges::count(shape, former) == 1,
              "{} has several axes of that length", describe(e.before, entry.inputs[i].tensor));
      *std::ranges::find(shape.rbegin(), shape.rend(), former) = length;
      shapes[entry.inputs[i].tensor] = shape;
    }
    OperatorRef noGuess;
    resizeStage(e, shapes, std::nullopt, noGuess);
  }
  e.note({}, fmt::format("the cache held {} tokens", former));
}

/// Exporters work out positions and masks beforehand, so those constants have an axis as long as the text.
void cropPositions(Editing& e, SubgraphId id, int32_t former, int32_t length) {
  std::vector<int32_t> kept(length);
  std::iota(kept.begin(), kept.end(), 0);
  ConstantInputs constants(e);
  for (const OperatorId opId : e.before.subgraphs[id].order) {
    const DeclaredOp op(e.before, {id, opId});
    const Category category = opSpec(op.op).category;
    for (size_t i = 0; i < op.op.inputs.size(); ++i) {
      const Shape& shape = op.input(i).shape;
      if (!op.isConstant(i) || shape.size() < 2 || std::ranges::count(shape, former) == 0 ||
          op.input(i).quantization.isPerChannel() ||
          (category != Category::Math && (category != Category::Lookup || shape.size() == 2)))
        continue;
      Array value = decodeConstant(e.before, op.input(i));
      for (size_t axis = 0; axis < shape.size(); ++axis)
        if (shape[axis] == former) value = takenAlong(value, axis, kept);
      constants.replace({id, opId}, i, value);
    }
  }
}

std::vector<Array> outputsForText(const Model& model, const Tokens& tokens) {
  const EntryPoint entry = findEntryPoint(model);
  const Trials trials{{{entry.subgraph, textInputs(model, entry, textRoles(model, entry), tokens)}}};
  return outputsOfTrials(std::make_shared<const Model>(model), referenceTarget, trials).at(0);
}

void requireSameOutputs(const Editing& e, int32_t length) {
  Tokens tokens(length);
  for (int32_t i = 0; i < length; ++i) tokens[i] = 1 + i % 7;
  const std::vector<Array> former = outputsForText(e.before, tokens), now = outputsForText(e.model, tokens);
  OutputDistance distance;
  for (size_t i = 0; i < now.size(); ++i) {
    StridedView part(former[i].shape());
    for (int axis = 0; axis < now[i].rank(); ++axis)
      part.narrow(axis, 0, std::min(now[i].shape()[axis], part.shape[axis]));
    distance.add(i, takeView(former[i], part, now[i].shape()), now[i]);
  }
  require(distance.sqnr() > 30, "the shorter model would answer otherwise: {}", distance.text());
}

void setTextLength(Editing& e) {
  require(!isDecoder(e.before), "it is a decoder; use set-cache-length");
  const int32_t length = toDimension(parseInteger(e.text(0)));
  const EntryPoint entry = findEntryPoint(e.before);
  const std::optional<int32_t> former = tokenRoom(e.before, entry, textRoles(e.before, entry));
  require(former.has_value(), "it takes a text of any length already");
  require(length > 0 && length <= *former, "the file holds positions for 1 to {} tokens", *former);
  cropPositions(e, entry.subgraph, *former, length);
  InputShapes shapes;
  for (const auto& input : entry.inputs)
    std::ranges::replace(shapes[input.tensor] = e.before[input.tensor].shape, *former, length);
  OperatorRef noGuess;
  resizeStage(e, shapes, std::nullopt, noGuess, true);
  requireSameOutputs(e, length);
}

}  // namespace

std::vector<EditVerb> languageVerbs() {
  return {{"drop-signature", "KEY", "Removes a signature with the subgraphs and weights that only it needs.",
           dropSignature},
          {"set-cache-length", "TOKENS", "Resizes a language model's caches and masks, in all its signatures.",
           setCacheLength},
          {"set-text-length", "TOKENS",
           "Shortens the text that an encoder takes, with the positions that are baked into it.", setTextLength}};
}

}  // namespace flatlens
