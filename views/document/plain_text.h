#pragma once

#include <functional>
#include <string_view>

#include <QString>
#include <QStringList>

class QLabel;
class QWidget;

// Qt takes text that looks like HTML for HTML, and "&" for a mnemonic. A model's text reaches the screen through these.
namespace flatlens {

QString toQt(std::string_view text);
/// On one line, with control characters as escapes.
QString displayText(std::string_view text);
/// For a tab, a button, a menu or an action.
QString withoutMnemonics(QString text);
QString plainToolTip(const QString& text);
/// A label that never reads its text as rich text.
QLabel* plainLabel(const QString& text = {}, QWidget* parent = nullptr);
/// The same, for captions and notes.
QLabel* mutedLabel(const QString& text = {});

/// "1,234,567".
QString groupedNumber(int64_t number);
/// "1 operator", "12,345 operators".
QString countText(int64_t count, const QString& noun);

/// These are modal.
void showError(QWidget* parent, const QString& summary, const QString& cause);
/// The index of the choice, the first being the default; -1 for Cancel, which is always offered.
int askUser(QWidget* parent, const QString& question, const QString& detail, const QStringList& choices);

/// Runs `action`. When it throws, shows `summary` with the cause and returns false.
bool attempt(QWidget* parent, const QString& summary, const std::function<void()>& action);
/// The message of what `action` throws, or a null string.
QString failureOf(const std::function<void()>& action);

}  // namespace flatlens
