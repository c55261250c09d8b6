"""A module's choices, in its parameter node, which is saved with the scene."""

from typing import Any

from BratsSegmenterLib.scene import nodes
from BratsSegmenterLib.scene.geometry import Node


class Parameters:
    def __init__(self, module_name: str, defaults: dict[str, Any]) -> None:
        self._module_name, self._defaults = module_name, defaults

    @property
    def node(self) -> Node:
        return nodes.singleton("vtkMRMLScriptedModuleNode", self._module_name)

    def __getitem__(self, key: str) -> Any:
        return nodes.recall(self.node, key, self._defaults[key])

    def __setitem__(self, key: str, value: Any) -> None:
        if value != self[key]:
            nodes.remember(self.node, key, value)

    def reference(self, role: str) -> Node | None:
        return self.node.GetNodeReference(str(role))

    def set_reference(self, role: str, node: Node | None) -> None:
        self.node.SetNodeReferenceID(str(role), node and node.GetID())
