#pragma once

#include "core/model/model.h"
#include "tests/fuzz/fuzzer/dice.h"

// Changes that keep an input well-formed, so that it gets past the parser. They fail when the input is not.
namespace flatlens::fuzz {

/// One field at any depth, as the schema declares it.
void mutateRecord(Record& record, Dice& dice);
/// One field of a flatbuffer.
Bytes mutateFlatbuffer(const Bytes& bytes, const TableType& root, const char* identifier, Dice& dice);
Bytes mutateModel(const Bytes& bytes, Dice& dice);
Bytes mutateGraphDef(const Bytes& bytes, Dice& dice);
Bytes mutateEditScript(const Bytes& bytes, Dice& dice);
Bytes mutateDebuggerCommands(const Bytes& bytes, Dice& dice);
/// One word, number or mark of a text, or of the text that a file begins with.
Bytes mutateText(const Bytes& bytes, Dice& dice);

/// For each node that no other reads, a graph of what it needs. Small graphs are far quicker to try.
std::vector<Bytes> partsOfGraphDef(const Bytes& bytes);

/// A target's first inputs, made from the samples and the cases in tests/data.
std::vector<Bytes> seedsFor(std::string_view target);

}  // namespace flatlens::fuzz
