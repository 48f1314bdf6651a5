#include "core/schema/flexbuffer.h"

#include "tests/support/testing.h"

namespace flatlens::test {

class FlexBufferTest : public QObject {
  Q_OBJECT

  static bool passes(const std::vector<uint8_t>& bytes) { return verifiedFlexRoot(Bytes::copyOf(bytes)).has_value(); }

  static constexpr uint8_t key = flexbuffers::FBT_KEY << 2;
  static constexpr uint8_t list = flexbuffers::FBT_VECTOR << 2;

  static std::vector<uint8_t> everyKindOfValue() {
    flexbuffers::Builder builder(256, flexbuffers::BUILDER_FLAG_SHARE_ALL);
    const int32_t numbers[] = {1, -70'000, 3};
    builder.Map([&] {
      builder.Bool("bool", true);
      builder.Double("double", 0.1);
      builder.IndirectInt("indirect", -5);
      builder.Vector("typed", numbers, 3);
      builder.FixedTypedVector("fixed", numbers, 3);
      builder.Map("empty", [] {});
      builder.Vector("mixed", [&] {
        builder.Null();
        builder.Blob(numbers, sizeof numbers);
        for (int i = 0; i < 100; ++i) builder.String("shared");
      });
    });
    builder.Finish();
    return builder.GetBuffer();
  }

 private slots:
  void passesWhatTheLibraryWrites() { QVERIFY(passes(everyKindOfValue())); }

  void refusesAKeyThatNeverEnds() {
    QVERIFY(passes({'a', 0, 2, key, 1}));
    QVERIFY(!passes({'a', 'b', 2, key, 1}));
  }

  void refusesAListThatHoldsItself() { QVERIFY(!passes({1, 0, list, 2, list, 1})); }

  void refusesListsThatDoubleAtEachLevel() {
    const auto doubling = [](int levels) {
      std::vector<uint8_t> bytes{2, 0, 0, 0, 0};  // two nulls
      for (int level = 0; level < levels; ++level) bytes.insert(bytes.end(), {2, 5, 6, list, list});
      bytes.insert(bytes.end(), {4, list, 1});
      return bytes;
    };
    QVERIFY(passes(doubling(3)));
    QVERIFY(!passes(doubling(50)));
  }

  /// The library's reader is the judge here, under `./dev asan`.
  void whatPassesAfterAnyDamageCanBeRead() {
    const std::vector<uint8_t> sound = everyKindOfValue();
    int refused = 0;
    for (size_t at = 0; at < sound.size(); ++at)
      for (const int flipped : {1, 4, 32, 255}) {
        std::vector<uint8_t> damaged = sound;
        damaged[at] ^= flipped;
        if (passes(damaged))
          flexbuffers::GetRoot(damaged).ToString();
        else
          ++refused;
      }
    QVERIFY(refused > 100);
  }
};

FLATLENS_TEST_SUITE(FlexBufferTest)

}  // namespace flatlens::test

#include "flexbuffer_test.moc"
