#pragma once

#include <functional>
#include <string>

#include "core/base/bytes.h"

// A mapped file shows what another program writes into it, and reads as zeros once that cuts it short. So whoever
// reads one checks afterwards, and before the result is shown or kept.
namespace flatlens {

Bytes mapFile(int descriptor, const std::string& path);

/// Visits the bytes a few megabytes at a time. Pages of a mapped file are handed back after their turn, so that going
/// through gigabytes takes no memory.
void forEachChunk(const Bytes& bytes, const std::function<void(std::string_view chunk)>& visit);

/// Costs nothing while no file is mapped.
bool anyMappedFileChanged();
/// Fails when the bytes lie in a mapped file that has changed since it was opened.
void requireUnchanged(std::string_view bytes);
void requireMappedFilesUnchanged(bool closedOnesToo = false);

}  // namespace flatlens
