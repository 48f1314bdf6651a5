import json
from collections import Counter


def graph_cases(shared, corpus):
    folder = shared / "corpus" / corpus
    manifest = json.loads((folder / "manifest.json").read_text())
    return [(folder / facts["file"], facts) for facts in manifest if facts["format"] == "graphdef"]


def test_nodes_of_the_operator_cases_are_counted(shared, flatlens):
    """This manifest also counts the nodes of functions, unlike that of the real models and the total of `info`."""
    for path, facts in graph_cases(shared, "ops"):
        info = json.loads(flatlens("info", path, "--json").stdout)
        assert info["format"] == "graphdef"
        assert info["op_counts"] == info["subgraphs"][0]["op_counts"]
        assert sum((Counter(graph["op_counts"]) for graph in info["subgraphs"]), Counter()) == facts["op_counts"], path
