#include "core/tools/edit/custom_options.h"

#include <flatbuffers/flexbuffers.h>

#include "tests/support/testing.h"

namespace flatlens::test {

class CustomOptionsTest : public QObject {
  Q_OBJECT

  /// Lists that each name the next one twice, so that they stand for 2^levels numbers.
  static void addDoublingLists(flexbuffers::Builder& builder, int levels) {
    if (levels == 0) return builder.Int(7);
    builder.Vector([&] {
      addDoublingLists(builder, levels - 1);
      builder.ReuseValue(builder.LastValue());
    });
  }

  static Bytes doublingOptions(int levels) {
    flexbuffers::Builder builder;
    builder.Map([&] {
      builder.Key("lists");
      addDoublingLists(builder, levels);
    });
    builder.Finish();
    return Bytes::copyOf(builder.GetBuffer());
  }

 private slots:
  void copiesSharedPartsOnlyUpToTheLimit() {
    const std::vector<CustomOption> options = editableCustomOptions(withCustomOption(doublingOptions(3), "size", "5"));
    QCOMPARE(options.size(), 1U);
    QCOMPARE(options[0].name + "=" + options[0].text, "size=5");
    VERIFY_FAILS_WITH(withCustomOption(doublingOptions(24), "size", "5"), "FlexBuffer map");
  }
};

FLATLENS_TEST_SUITE(CustomOptionsTest)

}  // namespace flatlens::test

#include "custom_options_test.moc"
