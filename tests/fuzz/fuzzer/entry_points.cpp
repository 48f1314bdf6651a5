// What libFuzzer calls: fuzzer --target=NAME [--seed=FOLDER] [--findings=FOLDER] [libFuzzer's arguments]

#include <filesystem>
#include <fstream>

#include "tests/fuzz/fuzzer/mutations.h"
#include "tests/fuzz/targets/targets.h"
#include "views/export/export_painter.h"

extern "C" void __ubsan_get_current_report_data(const char** kind, const char** message, const char** file,
                                                unsigned* line, unsigned* column, char** address);

namespace flatlens::fuzz {
namespace {

const Target* chosenTarget = nullptr;
std::string findingsFolder;
std::string_view currentInput;

void put(const std::string& path, std::string_view content) { std::ofstream(path, std::ios::binary) << content; }

/// Keeps the smallest input for each fault that the process survives, so that one run finds many.
void keepFinding(std::string name) {
  if (findingsFolder.empty()) return;
  std::ranges::replace_if(
      name, [](unsigned char letter) { return !std::isalnum(letter) && letter != '.'; }, '_');
  const std::string path = fmt::format("{}/{}-{:.100}", findingsFolder, chosenTarget->name, name);
  std::error_code absent;
  if (currentInput.size() < std::filesystem::file_size(path, absent)) put(path, currentInput);
}

Bytes mutateByStructure(const Bytes& input, Dice& dice) {
  const std::string_view name = chosenTarget->name;
  if (name == "edit") return mutateEditScript(input, dice);
  if (name == "debug") return mutateDebuggerCommands(input, dice);
  if (name == "run" || (name == "model" && dice.oneIn(2))) return mutateModel(input, dice);
  if (name == "graphdef" && !dice.oneIn(10)) return mutateGraphDef(input, dice);
  if ((name == "npy" || name == "c_array" || name == "json") && dice.oneIn(2)) return mutateText(input, dice);
  return {};
}

void initialize(std::span<char*> arguments) {
  const auto option = [&](std::string_view prefix) {
    for (const std::string_view argument : arguments)
      if (argument.starts_with(prefix)) return std::string(argument.substr(prefix.size()));
    return std::string();
  };
  if (option("--target=").empty()) {
    for (const Target& target : targets()) fmt::print("{}\n", target.name);
    std::exit(0);
  }
  chosenTarget = &findTarget(option("--target="));
  findingsFolder = option("--findings=");
  if (const std::string folder = option("--seed="); !folder.empty()) {
    int count = 0;
    for (const Bytes& seed : seedsFor(chosenTarget->name)) put(fmt::format("{}/seed_{}", folder, count++), seed.text());
    std::exit(0);
  }
  static const QGuiApplication* const application = makeOffscreenApplication().release();
  std::ignore = application;
}

void feed(std::string_view input) {
  currentInput = input;
  try {
    // Not a copy, whose spare bytes would hide a read past the end.
    chosenTarget->run({{std::shared_ptr<void>(), reinterpret_cast<const uint8_t*>(input.data())}, input.size()});
  } catch (const std::exception& error) {
    if (findingsFolder.empty()) throw;
    std::string message = error.what();
    std::erase_if(message, [](unsigned char letter) { return std::isdigit(letter); });
    keepFinding(message);
  }
  currentInput = {};
}

}  // namespace
}  // namespace flatlens::fuzz

using namespace flatlens;

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  fuzz::initialize({*arguments, static_cast<size_t>(*count)});
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  fuzz::feed({data, size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t room, unsigned seed) {
  fuzz::Dice dice(seed);
  Bytes result;
  try {
    result = fuzz::mutateByStructure(Bytes::copyOf(data, size), dice);
  } catch (const std::exception&) {
    result = {};
  }
  if (result.empty() || result.size() > room) result = Bytes::copyOf(dice.scrambled({data, size}));
  return result.text().copy(data, room);
}

extern "C" void __ubsan_on_report() {
  const char* kind = nullptr;
  const char* message = nullptr;
  const char* file = nullptr;
  unsigned line = 0;
  unsigned column = 0;
  char* address = nullptr;
  __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
  fuzz::keepFinding(fmt::format("{}_{}_{}", std::filesystem::path(file).filename().string(), line, kind));
}

/// Large blocks are refused as on a machine without the memory, so that filling them takes no time.
extern "C" const char* __asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=32:alloc_dealloc_mismatch=0:handle_abort=1:"
         "detect_stack_use_after_return=0:malloc_context_size=6:quarantine_size_mb=32";
}

// ASan's own would end the process instead of throwing.
void* operator new(size_t size) {
  if (void* block = std::malloc(size)) return block;
  throw std::bad_alloc();
}

void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { std::free(block); }
