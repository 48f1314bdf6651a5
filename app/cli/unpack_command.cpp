
#include "app/cli/command.h"
#include "app/cli/output.h"
#include "core/base/files.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/formats/bundle/bundle.h"
#include "core/formats/model_file.h"

namespace flatlens::cli {
namespace {

struct UnpackOptions {
  std::string file;
  std::vector<std::string> names;
  std::string folder;
};

Container containerToUnpack(const std::string& path) {
  Container container = openContainer(path);
  const bool isBundle = container.packaging == Packaging::Zip || container.packaging == Packaging::LiteRtLm;
  if (isBundle && splitModelPath(path).member.empty()) return container;
  const ModelFile file = openModelIn(container, path);
  return within(path, [&] { return packedFilesOf(*file.model); });
}

ExitStatus unpack(const UnpackOptions& options) {
  require(!options.folder.empty() || options.names.size() == 1, "give a folder with -o, or one name to print");
  const Container container = containerToUnpack(options.file);
  ExitStatus status = ExitStatus::Fine;
  const auto skip = [&](const Error& damage) {
    printMessage(fmt::format("{}: {}", options.file, damage.what()));
    status = ExitStatus::Finding;
  };
  within(options.file, [&] {
    require(!container.members.empty(), "no files are packed into it");
    if (options.folder.empty()) {
      Bytes content = memberNamed(container, options.names.front()).read();
      if (os::isTerminal(stdout)) content = Bytes::copyOf(printableLines(decodeText(content)));
      require(std::fwrite(content.data(), 1, content.size(), stdout) == content.size() && std::fflush(stdout) == 0,
              "cannot write to standard output");
      return;
    }
    for (const std::string& path : unpackMembers(container, options.names, options.folder, skip))
      fmt::print("{}\n", printable(path));
  });
  return status;
}

}  // namespace

Command unpackCommand() {
  const auto options = std::make_shared<UnpackOptions>();
  return {"unpack",
          "Take out a model's packed files, or a bundle's members",
          {{"FILE", &options->file, "FILE", "A model, a bundle, or BUNDLE#model", true},
           {"NAME", &options->names, "NAME", "Files as `info` lists them; all of them by default"},
           {"-o,--output", &options->folder, "DIR", "Where to write them; without it, one file is printed"}},
          [options] { return unpack(*options); }};
}

}  // namespace flatlens::cli
