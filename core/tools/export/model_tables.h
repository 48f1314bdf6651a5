#pragma once

#include "core/tools/export/subject.h"
#include "core/tools/export/table.h"

namespace flatlens {

/// A row for each operator in the order of execution, and for each tensor by id; subgraph after subgraph.
ExportTable operatorTable(const ExportSubject& subject);
ExportTable tensorTable(const ExportSubject& subject);

/// "INT8[-1,96,96,3]", or the type alone where the file does not state the rank.
std::string declaredArrayText(const Model& model, const Tensor& tensor);

}  // namespace flatlens
