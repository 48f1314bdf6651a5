#pragma once

#include <string>

#include "core/schema/record.h"

// Fields as people read and type them: enumerations by name, true and false, lists with commas.
namespace flatlens {

/// The field's value or default. Floats are given with enough digits to be parsed back exactly.
std::string fieldText(const Record& record, const Field& field);

/// Sets a scalar, string or list field. Fails, saying what it accepts, on a value that the field cannot hold.
void setFieldFromText(Record& record, const Field& field, std::string_view text);

}  // namespace flatlens
