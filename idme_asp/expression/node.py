"""What all nodes of a formula share. Equal nodes are one object, and no node ever changes."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform
from weakref import ref

Kind = TypeVar("Kind", bound="type[Expression]")

_made: dict[tuple[Any, ...], ref[Any]] = {}


class Expression:
    """A node is made from positional arguments, one for each of its fields."""

    _fields: ClassVar[tuple[str, ...]]
    arguments: tuple[Any, ...]
    children: tuple["Expression", ...]
    free: frozenset[str]

    def __new__(cls, *arguments: Any) -> Self:
        key = (cls, *arguments)
        known = _made.get(key)
        if node := known and known():
            return node  # type: ignore[no-any-return]
        children: list[Expression] = []
        for value in arguments:
            if type(value) is tuple:
                if value and isinstance(value[0], Expression):
                    children += value
            elif isinstance(value, Expression):
                children.append(value)
        new = object.__new__(cls)
        attributes = new.__dict__
        attributes.update(zip(cls._fields, arguments, strict=True))
        attributes["arguments"], attributes["children"] = arguments, tuple(children)
        attributes["free"] = new._free()
        # Unlike a WeakValueDictionary's, this callback runs no Python code that could swallow a Ctrl-C.
        _made[key] = ref(new, partial(_made.pop, key))
        return new

    def _free(self) -> frozenset[str]:
        return frozenset().union(*[child.free for child in self.children])

    def with_children(self, change: Callable[["Expression"], "Expression"]) -> Self:
        """The same node over changed children."""

        def changed(value: Any) -> Any:
            if type(value) is tuple and value and isinstance(value[0], Expression):
                return tuple(map(change, value))
            return change(value) if isinstance(value, Expression) else value

        return type(self)(*map(changed, self.arguments))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.arguments


@dataclass_transform(frozen_default=True, eq_default=False)
def node_kind(kind: Kind) -> Kind:
    """Makes the annotations of a subclass of `Expression` its fields."""
    made: Any = dataclass(frozen=True, init=False, eq=False, repr=False)(kind)
    kind._fields = tuple(field.name for field in fields(made))
    return kind
