#include "core/model/name_groups.h"

#include "tests/support/model_builder.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class NameGroupsTest : public QObject {
  Q_OBJECT

  static NameGroups groupsOf(const std::vector<std::string>& names) {
    ModelBuilder builder;
    for (const std::string& name : names) builder.op("ABS", {}, {builder.tensor(name, {})});
    return NameGroups(builder.subgraph());
  }

  /// "name(own operators; children)".
  static QString outline(const NameGroups& groups, int index = NameGroups::root) {
    QStringList parts;
    for (const OperatorId op : groups[index].operators) parts << QString::number(op.value);
    for (const int child : groups[index].children) parts << outline(groups, child);
    return QString::fromStdString(groups[index].name) + "(" + parts.join(' ') + ")";
  }

 private slots:
  void nestsByPrefix() {
    const NameGroups groups = groupsOf({"a/x/1", "b/1", "a/x/2", "a/y", "top", "b/2"});
    QCOMPARE(outline(groups), "(4 a(3 x(0 2)) b(1 5))");
    QCOMPARE(groups.groupOf(OperatorId(2)), groups.find("a/x"));
    QCOMPARE(groups[groups.find("a")].operatorCount, 3);
    QCOMPARE(groups.allOperators(groups.find("a")).size(), 3U);
    QCOMPARE(groups.find("top"), -1);
    QCOMPARE(groups.groupOf(OperatorId(99)), NameGroups::root);
  }

  void leavesOutLevelsThatDivideNothing() {
    const NameGroups groups = groupsOf({"model/net/net/a", "model/net/net/b", "model/alone/c"});
    QCOMPARE(outline(groups), "(2 net/net(0 1))");
    QCOMPARE(groups[1].path, "model/net/net");
  }

  void usesTheFirstOfFusedNames() { QCOMPARE(outline(groupsOf({"a/1;b/1", ";a/2;b/2", "b/3"})), "(2 a(0 1))"); }

  void groupsByPyTorchModule() {
    QCOMPARE(outline(groupsOf({"m.Net/nn.Linear_a;", "m.Net/nn.Linear_a;1", "m.Net/nn.ReLU_b;"})),
             "(2 nn.Linear_a(0 1))");
  }

  void takesOddNames() {
    const std::string deep(5000, '/');
    const NameGroups groups = groupsOf({"", "/", "//", "/a", "/a/", "/a/b", deep, deep + "x", ";"});
    QCOMPARE(groups.allOperators(NameGroups::root).size(), 9U);
    QCOMPARE(groups[groups.find("/a")].operatorCount, 2);
  }
};

FLATLENS_TEST_SUITE(NameGroupsTest)

}  // namespace flatlens::test

#include "name_groups_test.moc"
