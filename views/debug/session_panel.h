#pragma once

#include "views/debug/debug_session.h"
#include "views/document/document_panel.h"

namespace flatlens {

/// A panel that refreshes on one signal of the current document's session.
class SessionPanel : public DocumentPanel {
 public:
  SessionPanel(Workbench& workbench, void (DebugSession::*signal)()) : DocumentPanel(workbench) {
    connect(&workbench, &Workbench::documentOpened, this, [this, signal](const Document* opened) {
      connect(DebugSession::of(opened), signal, this, &DocumentPanel::invalidate);
    });
  }

 protected:
  /// Null without a document.
  DebugSession* session() const { return DebugSession::of(document()); }
};

}  // namespace flatlens
