#pragma once

#include "views/debug/debug_session.h"
#include "views/document/document_panel.h"

namespace flatlens {

/// A panel that refreshes when the current document's session changes.
class SessionPanel : public DocumentPanel {
 public:
  explicit SessionPanel(Workbench& workbench) : DocumentPanel(workbench) {
    connect(&workbench, &Workbench::documentOpened, this, [this](const Document* opened) {
      connect(DebugSession::of(opened), &DebugSession::changed, this, &DocumentPanel::invalidate);
    });
  }

 protected:
  /// Null without a document.
  DebugSession* session() const { return DebugSession::of(document()); }
  /// Null without a run.
  const RunSnapshot* currentRun() const { return session() ? session()->run() : nullptr; }
};

}  // namespace flatlens
