"""The layers are in pyproject.toml. Within a layer, too, no modules import each other."""

from graphlib import TopologicalSorter

import grimp


def test_no_import_cycle_even_through_imports_inside_functions():
    graph = grimp.build_graph("tfr_cli", exclude_type_checking_imports=True, cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(graph.modules) > 100
