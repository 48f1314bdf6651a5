#pragma once

#include "views/properties/property_sheet.h"

// What the properties dock says about each kind of entity, which must exist.
namespace flatlens {

void fillModelSheet(PropertySheet& sheet);
void fillSubgraphSheet(PropertySheet& sheet, SubgraphId id);
void fillOperatorSheet(PropertySheet& sheet, OperatorRef ref);
void fillTensorSheet(PropertySheet& sheet, TensorRef ref);

}  // namespace flatlens
