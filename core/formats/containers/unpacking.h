#pragma once

#include "core/formats/containers/container.h"
#include "core/model/model.h"

// Taking files out of a model or a bundle.
namespace flatlens {

/// The files that are packed into the model. Nothing is unpacked until a member is read.
Container packedFilesOf(const Model& model);

/// Writes the named members under the folder, or all for no names, and gives their paths. It writes none when a name
/// leads outside the folder or a file with other content is in the way. With `skip`, a damaged member stops no other.
std::vector<std::string> unpackMembers(const Container& container, const std::vector<std::string>& names,
                                       const std::string& folder, const std::function<void(const Error&)>& skip = {});

/// Fails with the choices.
const Member& memberNamed(const Container& container, std::string_view name);

}  // namespace flatlens
