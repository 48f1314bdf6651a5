// Edits of models with several signatures and a cache.

#include "core/analysis/data_flow.h"
#include "core/base/text.h"
#include "core/model/references.h"
#include "core/samples/decoder.h"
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
    Edit resize{{"resize-input"}};
    for (size_t i = 0; i < roles.size(); ++i) {
      Shape shape = e.before[entry.inputs[i].tensor].shape;
      if ((roles[i] != TextRole::Cache && roles[i] != TextRole::Mask) || std::ranges::count(shape, former) == 0)
        continue;
      require(roles[i] == TextRole::Mask || std::ranges::count(shape, former) == 1,
              "{} has several axes of that length", describe(e.before, entry.inputs[i].tensor));
      *std::ranges::find(shape.rbegin(), shape.rend(), former) = length;
      resize.words.insert(resize.words.end(),
                          {referenceText(entry.inputs[i].tensor), fmt::to_string(fmt::join(shape, ","))});
    }
    e.model = *applyEdit(e.model, resize);
  }
  e.note({}, fmt::format("the cache held {} tokens", former));
}

}  // namespace

std::vector<EditVerb> languageVerbs() {
  return {{"drop-signature", "KEY", "Removes a signature with the subgraphs and weights that only it needs.",
           dropSignature},
          {"set-cache-length", "TOKENS", "Resizes a language model's caches and masks, in all its signatures.",
           setCacheLength}};
}

}  // namespace flatlens
