#pragma once

#include "core/formats/container.h"
#include "core/model/model.h"

// Zip archives and .litertlm files, and taking files out of them or out of a model.
namespace flatlens {

/// With those of the bundles inside.
std::vector<Member> zipMembers(const Bytes& archive);
/// Sections have no names, so each is called after its `model_type` or its position, and its type.
std::vector<Member> litertlmSections(const Bytes& file);

/// The zip archive as consecutive pieces, with new content for a member at any depth.
std::vector<Bytes> withMemberReplaced(const Bytes& archive, std::string_view name, const std::vector<Bytes>& content);

/// The files that are packed into the model. Nothing is unpacked until a member is read.
Container packedFilesOf(const Model& model);

/// Writes the named members under the folder, or all for no names, and gives their paths. It writes none when a name
/// leads outside the folder or a file with other content is in the way. With `skip`, a damaged member stops no other.
std::vector<std::string> unpackMembers(const Container& container, const std::vector<std::string>& names,
                                       const std::string& folder, const std::function<void(const Error&)>& skip = {});

/// Fails with the choices.
const Member& memberNamed(const Container& container, std::string_view name);

}  // namespace flatlens
