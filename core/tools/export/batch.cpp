#include "core/tools/export/batch.h"

#include <atomic>
#include <mutex>

#include "core/base/files.h"
#include "core/base/thread_pool.h"
#include "core/formats/model_file.h"
#include "core/tools/export/model_copies.h"
#include "core/tools/export/summary.h"

namespace flatlens {
namespace {

namespace fs = std::filesystem;

/// One model's export may come before another is read.
std::vector<std::string> modelFilesOf(const BatchPlan& plan) {
  std::vector<std::string> files;
  files.reserve(plan.tasks.size());
  for (const ExportTask& task : plan.tasks) files.push_back(splitModelPath(task.path).file);
  return files;
}

struct TaskOutcome {
  std::vector<std::string> written;
  std::vector<std::string> messages;
  std::vector<std::vector<std::string>> summaryRows;
  BatchCounts counts;
};

class Batch {
 public:
  Batch(const BatchPlan& plan, const BatchOptions& options, const BatchListener& listener)
      : plan_(plan), options_(options), listener_(listener), inputs_(modelFilesOf(plan)) {}

  BatchCounts run() {
    constexpr int64_t mostJobs = 256;
    ThreadPool threads(static_cast<int>(std::min({options_.jobs, std::ssize(plan_.tasks), mostJobs})));
    std::atomic<size_t> next = 0;
    threads.forRanges(threads.threadCount(), [&](int64_t, int64_t) {
      for (size_t task = next++; task < plan_.tasks.size(); task = next++) finish(task, exportFile(plan_.tasks[task]));
    });
    if (counts_.exported > 0 && !summary_.rows.empty()) writeIndex();
    return counts_;
  }

 private:
  bool wantsSummary(size_t modelsInFile) const {
    return options_.withIndex && (plan_.searchedFolder || plan_.tasks.size() > 1 || modelsInFile > 1);
  }

  TaskOutcome exportFile(const ExportTask& task) const {
    TaskOutcome outcome;
    std::vector<std::string> members;
    const auto guarded = [&](const std::string& name, const auto& action) {
      try {
        action();
      } catch (const std::exception& error) {
        const bool isOurs = dynamic_cast<const Error*>(&error) != nullptr;
        const std::string cause = isOurs ? error.what() : fmt::format("{}: {}", task.path, error.what());
        ++outcome.counts.failed;
        outcome.messages.push_back(cause);
        if (wantsSummary(members.size())) outcome.summaryRows.push_back(failureRow(name, withoutPath(cause, task)));
      }
    };
    guarded(task.name, [&] {
      const Container container = openContainer(task.path);
      if (splitModelPath(task.path).member.empty()) members = container.modelNames();
      if (members.size() < 2) members = {""};
      require(std::set(members.begin(), members.end()).size() == members.size(),
              "{}: two of its models have the same name", task.path);
      for (size_t index = 0; index < members.size(); ++index) {
        // The bundle chose its members' names, so their files go by number.
        const std::string member = members.size() > 1 ? '#' + members[index] : "";
        const ExportTask model{task.path + member, task.name + member,
                               index > 0 ? fmt::format("{}.model{}", task.stem, index) : task.stem};
        guarded(model.name, [&] { exportModel(container, model, wantsSummary(members.size()), outcome); });
        if (!member.empty()) outcome.messages.push_back(fmt::format("{} has the stem {}", model.path, model.stem));
      }
    });
    return outcome;
  }

  /// The summary is the same wherever the models lie.
  static std::string withoutPath(std::string text, const ExportTask& task) {
    if (const size_t at = text.find(task.path); at != std::string::npos) text.replace(at, task.path.size(), task.name);
    return text;
  }

  void exportModel(const Container& container, const ExportTask& task, bool summarize, TaskOutcome& outcome) const {
    const std::string stem = (options_.folder / task.stem).generic_string();
    std::vector<const ExportFormat*> formats = options_.formats;
    std::error_code error;
    std::erase_if(formats, [&](const ExportFormat* format) {
      return options_.skipExisting && fs::is_regular_file(stem + std::string(format->suffix), error);
    });
    if (!formats.empty() || summarize) {
      const ModelFile opened = openModelIn(container, task.path);
      std::optional<InputFiles> header;  // the one file of a model that is not read
      if (container.packaging == Packaging::CSource) header.emplace(filesOf(opened));
      within(task.path, [&] {
        const ModelFile file = withScriptApplied(opened, options_.script, options_.force);
        ExportSubject subject(task.name, file, file.model);
        const ExportedFiles files =
            makeExport({subject, stem, options_.weights, options_.test}, formats, options_.painter);
        std::vector<std::string> row = summarize ? summaryRow(subject, task.stem) : std::vector<std::string>();
        requireUnchanged(opened);
        writeExportedFiles(stem, files);
        for (const ExportedFile& each : files) outcome.written.push_back(stem + each.suffix);
        for (const std::string& notice : subject.notices()) outcome.messages.push_back(task.path + ": " + notice);
        if (summarize) outcome.summaryRows.push_back(std::move(row));
      });
    }
    ++outcome.counts.exported;
  }

  void finish(size_t task, TaskOutcome outcome) {
    const std::scoped_lock lock(mutex_);
    waiting_.emplace(task, std::move(outcome));
    for (; !waiting_.empty() && waiting_.begin()->first == told_; ++told_) {
      TaskOutcome first = std::move(waiting_.extract(waiting_.begin()).mapped());
      for (const std::string& path : first.written) listener_.written(path);
      for (const std::string& text : first.messages) listener_.message(text);
      std::ranges::move(first.summaryRows, std::back_inserter(summary_.rows));
      counts_.exported += first.counts.exported;
      counts_.failed += first.counts.failed;
    }
    listener_.advanced(told_ + waiting_.size());
  }

  /// A model keeps its name, so these files give way to one that is called as they are.
  void writeIndexFile(std::string stem, const std::string& format, std::string content) {
    if (std::ranges::count(options_.formats, format, &ExportFormat::name) > 0)
      while (std::ranges::count(plan_.tasks, stem, &ExportTask::stem) > 0) stem.insert(0, "_");
    const std::string path = (options_.folder / stem).generic_string();
    try {
      writeExportedFiles(path, {exportedText('.' + format, std::move(content))});
    } catch (const Error& error) {
      ++counts_.failed;
      return listener_.message(error.what());
    }
    listener_.written(path + '.' + format);
  }

  void writeIndex() {
    if (options_.painter)
      writeIndexFile("index", "html", options_.painter->indexPage(summary_, options_.formats));
    else
      listener_.message("index.html is left out, since this flatlens cannot draw");
    writeIndexFile("summary", "csv", tableCsv(summary_));
  }

  const BatchPlan& plan_;
  const BatchOptions& options_;
  const BatchListener& listener_;
  const InputFiles inputs_;

  std::mutex mutex_;
  std::map<size_t, TaskOutcome> waiting_;  ///< done, but behind a task that is not
  size_t told_ = 0;
  ExportTable summary_ = emptySummary();
  BatchCounts counts_;
};

}  // namespace

BatchCounts runBatch(const BatchPlan& plan, const BatchOptions& options, const BatchListener& listener) {
  requirePainter(options.formats, options.painter);
  return Batch(plan, options, listener).run();
}

}  // namespace flatlens
