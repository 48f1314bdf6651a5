#include "core/ops/catalog.h"

namespace flatlens {
namespace {

const Family otherModels([](Catalog& ops) {
  ops.add("RUN_MODEL", Category::Control, {many("input")}, "RunModelOptions", "Runs a model in another file.")
      .outputs({many("output")})
      .hasEffects()
      .calls(Call::OtherFile);
});

}  // namespace

}  // namespace flatlens
