#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

#include <sys/stat.h>

// What differs between operating systems. Each has its folder beside this file. Paths are UTF-8 on all of them.
namespace flatlens::os {

/// Suits the process to the command line: a heap that keeps its blocks, and streams that pass bytes unchanged.
void prepareProcess();
/// A hint for a large block that is about to be filled. Reading through it then misses the page table less often.
void preferLargePages(void* start, size_t size);
/// A hint for a block of zeros on the heap, which then takes memory only as it is written.
void releaseZeroPages(void* start, size_t size);
/// Returns what the heap holds unused to the system.
void releaseFreeMemory();
bool isTerminal(std::FILE* stream);
/// Whether this is an Arm processor with the dot-product instructions.
bool hasArmDotProduct();
/// Loads the plugin of that name beside this program for good, and finds its entry. Null where there is no such plugin.
void* loadPlugin(const std::string& name, const char* entry);

// These return -1 or false on a failure, and set errno. No other program inherits the descriptors.

int openToRead(const std::string& path);
/// Fails with EEXIST where there is a file.
int createToWrite(const std::string& path, int mode);
int64_t readAt(int descriptor, void* buffer, size_t count, uint64_t offset);
bool flushToDisk(int descriptor);
/// Atomically.
bool moveOver(const std::string& from, const std::string& to);

/// As finely as the system tells it.
std::string modificationTime(const struct stat& status);
/// As far as the user may.
void takeOwnerAndMode(int descriptor, const struct stat& former);
/// A note that goes with a file but is no part of its content, where the file system has such.
std::string readNote(const std::string& path);
void writeNote(int descriptor, const std::string& note);

}  // namespace flatlens::os
