#pragma once

#include "views/properties/property_sheet.h"

// What the properties dock says about each kind of entity, which must exist.
namespace flatlens {

void fillModelSheet(PropertySheet& sheet);
void fillSubgraphSheet(PropertySheet& sheet, SubgraphId id);
void fillOperatorSheet(PropertySheet& sheet, OperatorRef ref);
void fillTensorSheet(PropertySheet& sheet, TensorRef ref);

/// One row for each key of a FlexBuffer map; other bytes are shown in hexadecimal. With `edit`, plain values can be
/// changed: the key is its next word.
void addFlexRows(PropertySheet& sheet, const Bytes& bytes, const PropertySheet::EditStart& edit = {});

}  // namespace flatlens
