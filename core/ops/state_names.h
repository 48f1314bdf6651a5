#pragma once

#include "core/model/connections.h"
#include "core/ops/op_spec.h"

// Variables and hash tables, by a text that is the same wherever in a model one is used.
namespace flatlens {

/// Of what the operator gives the handle of; empty for other operators.
std::string stateName(const Operator& op);
/// Of what the operator reads or writes; empty for other operators, and where the handle is made in another subgraph.
std::string usedStateName(const Subgraph& subgraph, const Connections& connections, const Operator& op);
/// Makes an operator that gives a handle name another variable or table, a different one for each number.
void renumberState(Operator& op, int number);

}  // namespace flatlens
