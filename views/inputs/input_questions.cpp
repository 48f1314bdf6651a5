#include "views/inputs/input_questions.h"

#include <QCryptographicHash>
#include <QInputDialog>
#include <QSettings>

#include "views/document/plain_text.h"

namespace flatlens {
namespace {

/// The ends of a huge file tell it from others well enough.
QString settingOf(const Bytes& file) {
  const QByteArrayView all(file.data(), static_cast<qsizetype>(file.size()));
  const qsizetype part = std::min<qsizetype>(all.size(), 4 << 20);
  QCryptographicHash hash(QCryptographicHash::Sha1);
  hash.addData(all.first(part));
  hash.addData(all.last(part));
  return "pixelRanges/" + hash.result().toHex();
}

/// "MEAN / STD", or nothing.
QString askForPixelRange(QWidget* parent) {
  const QStringList ranges{"0 / 255", "127.5 / 127.5", "0 / 1"};
  const int choice = askUser(parent, "What range of pixels does this model take?",
                             "The model does not say, and a wrong range gives wrong results. Its training code or its "
                             "description will tell. Your answer is remembered; the model's Inputs panel changes it.",
                             {"0 to 1", "−1 to 1", "0 to 255", "Other…"});
  if (choice != ranges.size()) return ranges.value(choice);
  return QInputDialog::getText(parent, "Pixel Range",
                               "Pixels from 0 to 255 become (pixel − mean) / std. Mean / std:", QLineEdit::Normal,
                               "123.675,116.28,103.53 / 58.395,57.12,57.375");
}

}  // namespace

bool settleQuestion(QWidget* parent, const Question& question, const Bytes& file, ValueFileOptions& options) {
  if (question.topic == Question::Topic::SampleRate) {
    bool chosen = false;
    options.sampleRate = QInputDialog::getInt(parent, "Sample Rate",
                                              "The model does not say whether it takes a sound's samples or features "
                                              "computed from them.\nIf it takes samples, their rate in Hz is:",
                                              16'000, 1, 1'000'000, 1000, &chosen);
    return chosen;
  }
  QString range = QSettings().value(settingOf(file)).toString();
  if (range.isEmpty()) range = askForPixelRange(parent).trimmed();
  if (range.isEmpty()) return false;
  require(range.count('/') == 1, "expected the mean, a slash and the standard deviation");
  options.picture.normalization =
      parseNormalization(range.section('/', 0, 0).toStdString(), range.section('/', 1).toStdString());
  options.picture.normalizationSource = "your answer";
  return true;
}

void applyRememberedRange(const Bytes& file, ValueFileOptions& options) {
  if (!options.picture.normalization && QSettings().contains(settingOf(file)))
    failureOf([&] { settleQuestion(nullptr, Question(Question::Topic::PixelRange, ""), file, options); });
}

void rememberPixelRange(const Bytes& file, const std::optional<Normalization>& range) {
  if (file.empty() || !range) return QSettings().remove(settingOf(file));
  QSettings().setValue(settingOf(file),
                       toQt(fmt::format("{} / {}", fmt::join(range->mean, ","), fmt::join(range->deviation, ","))));
}

}  // namespace flatlens
