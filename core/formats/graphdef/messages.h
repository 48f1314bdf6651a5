#pragma once

#include <memory>

#include <graph.pb.h>

#include "core/base/bytes.h"

namespace flatlens::tf {

/// A plain GraphDef comes as a SavedModel of one graph. Null for bytes that do not begin like either.
std::shared_ptr<const SavedModel> parseMessages(const Bytes& bytes);

using Attrs = google::protobuf::RepeatedPtrField<Attr>;

/// An empty value when there is none of that name.
const AttrValue& attribute(const Attrs& attributes, std::string_view name);

}  // namespace flatlens::tf
