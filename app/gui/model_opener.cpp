#include <deque>

#include <QFileInfo>
#include <QResource>
#include <QTimer>

#include "app/gui/main_window.h"
#include "core/formats/model_file.h"
#include "views/document/member_chooser.h"
#include "views/document/model_paths.h"
#include "views/document/plain_text.h"

namespace flatlens::gui {
namespace {

struct Request {
  struct Content {
    Container container;
    ModelFile file;  ///< empty when the user has to choose among several
  };

  QString path;
  bool hasEnded = false;
  std::optional<Content> content;
  QString failure;

  QString title() const { return "Opening " + modelTitle(path); }
};

class ModelOpener {
 public:
  explicit ModelOpener(Workbench& workbench) : workbench_(workbench) {}

  void open(const QString& path) {
    if (showIfOpen(path)) return;
    if (!batch_) {
      batch_ = std::make_shared<Batch>();
      QTimer::singleShot(0, &workbench_, [this] { batch_ = nullptr; });
    }
    const auto request = batch_->emplace_back(std::make_shared<Request>(Request{path}));
    const auto read = [path](const Progress&) {
      if (QResource sample(path); path.startsWith(':') && sample.isValid()) {
        const Bytes bytes = Bytes::copyOf(sample.uncompressedData().toStdString());
        return Request::Content{readContainer(bytes), parseModelFile(bytes)};
      }
      Request::Content content{openContainer(path.toStdString())};
      if (!needsChoice(content.container, path)) content.file = openModelIn(content.container, path.toStdString());
      return content;
    };
    const auto end = [this, request, batch = batch_](const QString& failure) {
      request->hasEnded = true;
      request->failure = failure;
      workbench_.whenFree([this, batch] { showThoseReady(*batch); });
    };
    const auto keep = [request, end](Request::Content content) {
      request->content = std::move(content);
      end({});
    };
    workbench_.jobs().run(request->title(), read, keep, end).detach();
  }

 private:
  using Batch = std::deque<std::shared_ptr<Request>>;

  void showThoseReady(Batch& batch) {
    while (!batch.empty() && batch.front()->hasEnded) {
      const std::shared_ptr<Request> request = std::move(batch.front());
      batch.pop_front();
      if (request->content) request->failure = failureOf([&] { show(*request); });
      if (!request->failure.isEmpty()) showError(&workbench_, request->title() + " failed.", request->failure);
    }
  }

  void show(const Request& request) {
    const auto& [container, file] = *request.content;
    if (!file.model) {
      for (const QString& chosen : chooseMembers(&workbench_, request.path, container)) open(chosen);
      return;
    }
    const QString path = container.modelNames().size() > 1 ? request.path : fileOfModel(request.path);
    if (showIfOpen(path)) return;
    // A built-in sample has no file to save to.
    const QString home = QFileInfo(path).isNativePath() ? absoluteModelPath(path) : QString();
    if (!home.isEmpty()) addRecentModel(home);
    workbench_.addDocument(std::make_unique<Document>(file, home, modelTitle(path)));
  }

  bool showIfOpen(const QString& path) {
    for (Document* document : workbench_.documents()) {
      if (document->path().isEmpty() || !isSameModel(document->path(), path)) continue;
      workbench_.showDocument(*document);
      return true;
    }
    return false;
  }

  Workbench& workbench_;
  std::shared_ptr<Batch> batch_;
};

}  // namespace

std::function<void(const QString&)> makeModelOpener(Workbench& workbench) {
  return std::bind_front(&ModelOpener::open, std::make_shared<ModelOpener>(workbench));
}

}  // namespace flatlens::gui
