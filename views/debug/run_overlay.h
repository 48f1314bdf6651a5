#pragma once

#include "views/debug/debug_session.h"

namespace flatlens {

/// "−1.5 … 6" in real values, with a count of NaN and infinities; a single element by itself.
QString valueRangeText(const Model& model, TensorRef tensor, const Array& value);

/// Shows a session in its document: marks and ranges on the graph, values in the inspector, and the graph following
/// each move. It is the session's child.
class RunOverlay : public QObject {
 public:
  explicit RunOverlay(DebugSession& session);

 private:
  struct Note {
    std::weak_ptr<const Array> value;
    QString text;
  };

  void refreshMarks();
  void follow();
  QString edgeNote(TensorRef tensor);

  DebugSession& session_;
  Document& document_;
  std::map<TensorRef, Note> notes_;
  bool marked_ = false;
};

}  // namespace flatlens
