#include "core/tools/layout/layout.h"

#include <random>
#include <thread>

#include <QTemporaryDir>

#include "tests/support/paths.h"
#include "tests/support/testing.h"

namespace flatlens::test {
namespace {

using namespace std::chrono_literals;
using layout::Box;
using layout::Graph;
using layout::Layout;

int addBox(Graph& graph, std::mt19937& random, std::initializer_list<int> sources) {
  graph.nodes.push_back({static_cast<float>(64 + random() % 12 * 8), static_cast<float>(24 + random() % 5 * 16)});
  const int node = static_cast<int>(graph.nodes.size()) - 1;
  for (const int source : sources) graph.edges.push_back({source, node});
  return node;
}

/// Each node reads one or two of the `reach` nodes before it, so nothing repeats and a long reach tangles.
Graph randomGraph(int size, unsigned reach, unsigned seed) {
  std::mt19937 random(seed);
  Graph graph;
  addBox(graph, random, {});
  for (int node = 1; node < size; ++node) {
    const auto earlier = [&](unsigned within) {
      return node - 1 - static_cast<int>(random() % std::min<unsigned>(node, within));
    };
    addBox(graph, random, {earlier(3)});
    if (random() % 2 == 0) graph.edges.push_back({earlier(reach), node, static_cast<int>(random() % 2)});
  }
  return graph;
}

/// Blocks of two branches of different lengths. The longer ones form one path.
Graph residualGraph(int blocks) {
  std::mt19937 random(5);
  Graph graph;
  int trunk = addBox(graph, random, {});
  for (int block = 0; block < blocks; ++block) {
    const int shortcut = block % 2 == 0 ? trunk : addBox(graph, random, {trunk});
    for (unsigned length = 2 + random() % 3; length > 0; --length) trunk = addBox(graph, random, {trunk});
    trunk = addBox(graph, random, {trunk, shortcut});
  }
  return graph;
}

bool entersBox(layout::Point a, layout::Point b, const Box& box) {
  constexpr int samples = 8;
  const double top = std::max(a.y, box.y + 0.5), bottom = std::min(b.y, box.bottom() - 0.5);
  for (int sample = 0; top < bottom && sample <= samples; ++sample) {
    const double x = std::lerp(a.x, b.x, (std::lerp(top, bottom, 1.0 * sample / samples) - a.y) / (b.y - a.y));
    if (x > box.x && x < box.right()) return true;
  }
  return false;
}

/// The first rule of a drawing that it breaks, or nothing.
QString faultOf(const Graph& graph, const Layout& layout) {
  std::vector<Box> boxes = layout.boxes;
  std::ranges::sort(boxes, {}, &Box::y);
  for (size_t i = 0; i < boxes.size(); ++i)
    for (size_t j = i + 1; j < boxes.size() && boxes[j].y < boxes[i].bottom(); ++j)
      if (boxes[i].x < boxes[j].right() && boxes[j].x < boxes[i].right()) return "boxes overlap";
  std::vector<int> tagged(graph.edges.size());
  for (const layout::StubTag& tag : layout.tags)
    for (const int edge : tag.edges) ++tagged[edge];
  for (int edge = 0; edge < std::ssize(graph.edges); ++edge) {
    if (tagged[edge] != (layout.isStub(edge) ? 2 : 0)) return "a stub lacks a tag";
    if (layout.isStub(edge)) continue;
    const Box &from = layout.boxes[graph.edges[edge].from], &to = layout.boxes[graph.edges[edge].to];
    const std::vector<layout::Point> line = layout::flatten(layout.path(edge));
    if (line.front().y != from.bottom() || line.front().x < from.x || line.front().x > from.right())
      return "loose start";
    if (line.back().y != to.y || line.back().x < to.x || line.back().x > to.right()) return "loose end";
    for (size_t i = 1; i < line.size(); ++i) {
      if (line[i].y < line[i - 1].y) return "an edge runs upward";
      for (auto box = std::ranges::lower_bound(boxes, line[i - 1].y - 100, {}, &Box::y);
           box != boxes.end() && box->y < line[i].y; ++box)
        if (entersBox(line[i - 1], line[i], *box)) return "an edge runs through a box";
    }
  }
  return {};
}

int stubCount(const Graph& graph, const Layout& layout) {
  int count = 0;
  for (int edge = 0; edge < std::ssize(graph.edges); ++edge) count += layout.isStub(edge);
  return count;
}

}  // namespace

class LayoutTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;

  layout::Settings withWorker(const std::string& script) {
    QFile file(folder_.filePath(QString("worker%1").arg(qHash(QString::fromStdString(script)))));
    require(file.open(QIODevice::WriteOnly), "cannot write the worker");
    file.write(("#!/bin/sh\n" + script + "\n").c_str());
    file.setPermissions(QFile::ReadOwner | QFile::ExeOwner);
    return {.worker = file.fileName().toStdString()};
  }

 private slots:
  void drawsIrregularAndTangledGraphsCleanly() {
    for (const auto& [size, reach] : {std::pair(1, 1U), {2, 1}, {30, 8}, {150, 12}, {1500, 6}, {600, 40}, {800, 800}}) {
      for (unsigned seed = 0; seed < (size < 200 ? 10 : 1); ++seed) {
        const Graph graph = randomGraph(size, reach, seed);
        const Layout layout = layout::layOut(graph, {.pieceDeadline = 60s});
        QCOMPARE(faultOf(graph, layout), "");
        QCOMPARE(layout.failedPieces, 0);
        QVERIFY(stubCount(graph, layout) * 3 <= std::ssize(graph.edges));
      }
    }
  }

  void drawsAnyEdgesAtAll() {
    std::mt19937 random(2);
    for (int round = 0; round < 150; ++round) {
      Graph graph;
      for (unsigned size = 1 + random() % 14; size > 0; --size) addBox(graph, random, {});
      const auto any = [&] { return static_cast<int>(random() % graph.nodes.size()); };
      for (unsigned count = random() % 24; count > 0; --count) graph.edges.push_back({any(), any(), any() % 3});
      const Layout layout = layout::layOut(graph);
      QCOMPARE(faultOf(graph, layout), "");
      QCOMPARE(layout.failedPieces, 0);
    }
    QVERIFY(layout::layOut({}).boxes.empty());
  }

  void breaksACycleAtItsFirstNode() {
    const Graph graph{{{80, 30}, {80, 30}, {80, 30}}, {{0, 1}, {1, 2}, {2, 0}}};
    const Layout layout = layout::layOut(graph);
    QVERIFY(layout.isStub(2) && stubCount(graph, layout) == 1);
  }

  void givesTheSamePictureWhateverIsCached() {
    const Graph graph = randomGraph(900, 7, 1);
    const layout::Settings used;
    layout::layOut(randomGraph(400, 7, 1), used);
    const Layout first = layout::layOut(graph), second = layout::layOut(graph, used);
    QVERIFY(first.boxes == second.boxes && first.points == second.points);
  }

  void keepsTheLongestPathAndLongEdgesStraight() {
    Graph graph = residualGraph(200);
    const int last = static_cast<int>(graph.nodes.size()) - 1;
    graph.edges.push_back({0, last, 1});
    const Layout layout = layout::layOut(graph);
    for (int row = 0; row < layout.rows.size(); ++row)
      QVERIFY(std::ranges::any_of(layout.rows[row], [&](int box) { return layout.boxes[box].centreX() == 0; }));
    // Out of its port, one bend to its lane, one bend back, and in.
    QCOMPARE(layout.path(static_cast<int>(graph.edges.size()) - 1).size(), 6U);
  }

  void movesOnlyWhatIsNearAnEdit() {
    constexpr double heightOfLargestPiece = 10'000;  // 400 vertices, at four to a row of about 100
    for (const Graph& before : {residualGraph(400), randomGraph(2400, 9, 3)}) {
      Graph after = before;
      std::mt19937 random(1);
      const size_t edge = after.edges.size() / 2;
      const int added = addBox(after, random, {after.edges[edge].from});
      after.edges[edge].from = added;
      const Layout was = layout::layOut(before), is = layout::layOut(after);
      const double editY = is.boxes[added].y, drop = is.bounds.height - was.bounds.height;
      int compared = 0;
      for (size_t node = 0; node < before.nodes.size(); ++node) {
        if (std::abs(was.boxes[node].y - editY) < heightOfLargestPiece) continue;
        QCOMPARE(is.boxes[node].x, was.boxes[node].x);
        QCOMPARE(is.boxes[node].y, was.boxes[node].y + (was.boxes[node].y > editY ? drop : 0));
        ++compared;
      }
      QVERIFY(compared > std::ssize(before.nodes) * 3 / 4);
    }
  }

  void stubsAHubUnlessThatHidesTooMuch() {
    for (const int every : {5, 1}) {
      std::mt19937 random(1);
      Graph graph;
      const int mask = addBox(graph, random, {});
      for (int node = addBox(graph, random, {}); node < 400;) {
        node = addBox(graph, random, {node});
        if (node % every == 0) graph.edges.push_back({mask, node});
      }
      const Layout layout = layout::layOut(graph);
      QCOMPARE(faultOf(graph, layout), "");
      QCOMPARE(stubCount(graph, layout), every == 5 ? 79 : 0);
    }
  }

  void outlastsTheCounterThatWrapsInGraphviz() { QCOMPARE(layout::layOut(residualGraph(700)).failedPieces, 0); }

  void drawsWithoutAWorkingWorker_data() {
    QTest::addColumn<QString>("script");
    QTest::newRow("crashes") << "kill -KILL $$";
    QTest::newRow("hangs") << "exec sleep 600";
    QTest::newRow("stops mid-answer") << "printf abc";
    QTest::newRow("is missing") << "";
  }

  void drawsWithoutAWorkingWorker() {
    QFETCH(const QString, script);
    layout::Settings settings =
        script.isEmpty() ? layout::Settings{.worker = "/no/such/program"} : withWorker(script.toStdString());
    settings.pieceDeadline = 50ms;
    const Graph graph = residualGraph(40);
    const Layout layout = layout::layOut(graph, settings);
    QCOMPARE(layout.failedPieces, 40);
    QCOMPARE(faultOf(graph, layout), "");
  }

  void losesOnePieceToOneCrash() {
    const std::string flag = folder_.filePath("crashed").toStdString();
    const Graph graph = residualGraph(40);
    const auto script =
        fmt::format("[ -e '{0}' ] && exec '{1}'\n: > '{0}'\nkill -KILL $$", flag, buildPath("flatlens-layout"));
    const Layout layout = layout::layOut(graph, withWorker(script));
    QCOMPARE(layout.failedPieces, 1);
    QCOMPARE(faultOf(graph, layout), "");
  }

  void survivesAWorkerThatAnswersNonsense() {
    const Graph graph = randomGraph(60, 8, 1);
    QCOMPARE(faultOf(graph, layout::layOut(graph, withWorker("exec yes 0123456"))), "");
  }

  void stopsWhileAWorkerHangs() {
    layout::Settings settings = withWorker("exec sleep 500");
    settings.pieceDeadline = 1h;
    std::stop_source source;
    const std::jthread canceller([&] {
      std::this_thread::sleep_for(100ms);
      source.request_stop();
    });
    QVERIFY_THROWS_EXCEPTION(Cancelled, layout::layOut(residualGraph(3), settings, {source.get_token()}));
  }

  void reportsProgressAndStopsBetweenPieces() {
    std::stop_source source;
    std::vector<double> reports;
    const auto listen = [&](double fraction) {
      reports.push_back(fraction);
      if (fraction > 0.5) source.request_stop();
    };
    QVERIFY_THROWS_EXCEPTION(Cancelled, layout::layOut(residualGraph(50), {}, {source.get_token(), listen}));
    QVERIFY(std::ranges::is_sorted(reports) && reports.back() < 0.6);
  }
};

FLATLENS_TEST_SUITE(LayoutTest)

}  // namespace flatlens::test

#include "layout_test.moc"
