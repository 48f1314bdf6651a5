#pragma once

#include "core/base/bytes.h"
#include "views/graph/graph_marks.h"
#include "views/graph/graph_theme.h"
#include "views/graph/scene.h"

class QPainter;

// Scenes as files. These need a QGuiApplication but no display, and may run on any thread.
namespace flatlens {

/// Paints all of the scene with a margin and a background, at the painter's origin: for any kind of page.
void paintWholeScene(QPainter& painter, const Scene& scene, const GraphTheme& theme, double zoom,
                     const GraphMarks& marks = {});
/// What that takes at a zoom of 1.
QSizeF wholeSceneSize(const Scene& scene);

Bytes markedSceneSvg(const Scene& scene, const GraphTheme& theme, const GraphMarks& marks);
inline Bytes sceneSvg(const Scene& scene, const GraphTheme& theme) { return markedSceneSvg(scene, theme, {}); }
/// Two pixels for each unit, or as many as a picture can have.
Bytes scenePng(const Scene& scene, const GraphTheme& theme);
/// One subgraph's entry in the file that docs/graph.md describes.
void appendLayoutJson(std::string& json, const Scene& scene);

}  // namespace flatlens
