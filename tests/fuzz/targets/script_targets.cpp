// Edit scripts and debugger commands. Both name files, so they run in a folder that they cannot leave.

#include <QDir>
#include <QTemporaryDir>

#include "app/cli/debug_console.h"
#include "core/base/files.h"
#include "core/samples/npy.h"
#include "core/tools/check/validator.h"
#include "core/tools/edit/edit.h"
#include "tests/fuzz/targets/targets.h"

namespace flatlens::fuzz {
namespace {

constexpr size_t mostLines = 12;

/// A new, temporary working folder with a few files to name.
class ScratchFolder {
 public:
  explicit ScratchFolder(const Bytes& model) {
    expect(folder_.isValid() && QDir::setCurrent(folder_.path()), "there is a temporary folder");
    static const Array floats = Array::of<float>({1, 4}, {0.5F, -1, 3e38F, NAN});
    static const std::vector<std::pair<const char*, Bytes>> files{
        {"floats.npy", writeNpy(floats)},
        {"integer.npy", writeNpy(Array::of<int32_t>({}, {3}))},
        {"arrays.npz", writeNpz({{"input_0", floats}, {"t:1", floats}})},
        {"text.txt", Bytes::copyOf("1\n2\n3\n4\n")}};
    for (const auto& [name, content] : files) put(name, content);
    put("model.tflite", model);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() { QDir::setCurrent(former_); }

 private:
  /// `writeFile` would wait for the disk.
  static void put(const char* name, const Bytes& content) {
    QFile file(name);
    if (file.open(QIODevice::WriteOnly)) file.write(content.text().data(), content.size());
  }

  QString former_ = QDir::currentPath();
  QTemporaryDir folder_;
};

/// The script's lines, with no word that could lead out of the working folder. A colon in front would mean one of
/// Qt's resources, which is harmless.
std::vector<Edit> confinedLines(const std::string& script) {
  std::vector<Edit> lines = parseEditScript(decodeText(Bytes::copyOf(script)));
  if (lines.size() > mostLines) lines.resize(mostLines);
  for (Edit& line : lines) {
    const std::vector<Edit> again = parseEditScript(line.text());
    expect(again.size() == 1 && again[0].words == line.words, "a line that is written out is read back");
    for (std::string& word : line.words) {
      std::ranges::replace(word, '/', '_');
      std::ranges::replace(word, '\0', '_');
      for (size_t dots = 0; (dots = word.find("..")) != std::string::npos;) word[dots] = '_';
    }
  }
  return lines;
}

}  // namespace

void feedEditScript(const Bytes& input) {
  const auto [script, bytes] = ScriptInput::parse(input);
  const std::vector<Edit> edits = confinedLines(script);
  ModelPtr model = parseModelFile(bytes).model;
  const ModelPtr original = model;
  const ScratchFolder folder(bytes);
  for (const Edit& edit : edits)
    if (isSmall(*model)) attempt([&] { model = applyEdit(*model, edit); });
  if (model == original || !isSmall(*model)) return;
  checkModel(*model);
  saveAndReopen(*model);
}

void feedDebuggerCommands(const Bytes& input) {
  const auto [script, bytes] = ScriptInput::parse(input);
  const std::vector<Edit> commands = confinedLines(script);
  const ModelPtr model = parseModelFile(bytes).model;
  if (!isSmall(*model)) return;
  const ScratchFolder folder(bytes);
  const EntryPoint entry = findEntryPoint(*model);
  const DebugOptions options{.run = {.loopRoundLimit = 8}, .historyBytes = script.size() % 3 * 4096};
  Debugger debugger(model, options, {entry.subgraph, gatherInputs(*model, entry, {.randomSeed = 0}).values});
  const cli::RunArguments arguments;
  cli::DebugConsole console(debugger, arguments, script.size() % 2 == 0);
  for (const Edit& command : commands) attempt([&] { console.execute(command.words, {}); });
}

}  // namespace flatlens::fuzz
