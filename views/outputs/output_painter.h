#pragma once

#include <QImage>
#include <QPainter>
#include <QPalette>

#include "core/tools/evaluate/output_kinds.h"
#include "core/tools/evaluate/sequence.h"

namespace flatlens {

/// UINT8[height,width,4].
QImage imageOfPixels(const Array& pixels);
/// FLOAT32[time,band], with time running to the right.
QImage imageOfHeat(const Array& heat);
/// Apart from its neighbours', and readable under dark text.
QColor classColour(int64_t index);

/// At least 640 pixels wide or high, so that the labels can be read.
QImage drawOutputs(const OutputDrawing& drawing);

/// Scores over the waveform of their sound.
void paintScores(QPainter& painter, const QRectF& area, const ScorePlot& plot, const QPalette& palette);
/// The sample that is drawn at that x.
size_t sampleAtPlace(const QRectF& area, const ScorePlot& plot, double x);

Bytes drawingAsPng(const std::variant<OutputDrawing, ScorePlot>& subject);

}  // namespace flatlens
