#pragma once

#include "views/properties/property_sheet.h"

namespace flatlens {

/// One row for each key of a FlexBuffer map; other bytes are shown in hexadecimal. With `edit`, plain values can be
/// changed: the key is its next word.
void addFlexRows(PropertySheet& sheet, const Bytes& bytes, const PropertySheet::EditStart& edit = {});

}  // namespace flatlens
