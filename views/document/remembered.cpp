#include "views/document/remembered.h"

#include <QCryptographicHash>
#include <QFileInfo>
#include <QSettings>

namespace flatlens {
namespace {

const char* nameOf(Choice choice) { return choice == Choice::Samples ? "samples" : "target"; }

QString keyOf(const QString& modelPath, Choice choice) {
  const QByteArray hash =
      QCryptographicHash::hash(QFileInfo(modelPath).absoluteFilePath().toUtf8(), QCryptographicHash::Sha1);
  return QString("models/%1/%2").arg(hash.toHex(), nameOf(choice));
}

}  // namespace

QString rememberedChoice(const QString& modelPath, Choice choice) {
  return modelPath.isEmpty() ? QString() : QSettings().value(keyOf(modelPath, choice)).toString();
}

QString rememberedChoice(const Document& document, Choice choice) {
  const QVariant own = document.property(nameOf(choice));
  return own.isValid() ? own.toString() : rememberedChoice(document.path(), choice);
}

void rememberChoice(Document& document, Choice choice, const QString& value) {
  const auto store = [&document, choice] {
    if (!document.path().isEmpty())
      QSettings().setValue(keyOf(document.path(), choice), document.property(nameOf(choice)));
  };
  // A copy that is saved under another name inherits it.
  if (!document.property(nameOf(choice)).isValid()) QObject::connect(&document, &Document::saved, store);
  document.setProperty(nameOf(choice), value);
  store();
  emit document.choicesChanged();
}

}  // namespace flatlens
