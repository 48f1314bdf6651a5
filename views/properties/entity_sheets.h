#pragma once

#include "views/properties/property_sheet.h"

// What the properties dock says about each kind of entity, which must exist.
namespace flatlens {

/// `addSummary` is called after the model's name and source.
void fillModelSheet(PropertySheet& sheet, const std::function<void()>& addSummary);
void fillSubgraphSheet(PropertySheet& sheet, SubgraphId id);
void fillOperatorSheet(PropertySheet& sheet, OperatorRef ref);
void fillTensorSheet(PropertySheet& sheet, TensorRef ref);

/// One row for each key of a FlexBuffer map; other bytes are shown in hexadecimal. With `edit`, plain values can be
/// changed: the key is its next word.
void addFlexRows(PropertySheet& sheet, const Bytes& bytes, const PropertySheet::EditStart& edit = {});

}  // namespace flatlens
