"""Options that several commands share are declared once, as the parameters of a function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any

type Command = Callable[..., Any]


@dataclass(frozen=True)
class Group:
    """Annotates a parameter whose value `make` builds from options of its own."""

    make: Command


def with_groups(command: Command) -> Command:
    """A command that takes its groups' options in place of the groups."""
    own, groups = dict(signature(command).parameters), {}
    for name, parameter in list(own.items()):
        match getattr(parameter.annotation, "__metadata__", ()):
            case [Group(make)]:
                groups[name] = with_groups(make)
                del own[name]
    members = {name: signature(group).parameters for name, group in groups.items()}
    shared = {n: each for member in members.values() for n, each in member.items()}

    @wraps(command)
    def grouped(**values: Any) -> Any:
        made = {name: groups[name](**{n: values[n] for n in members[name]}) for name in groups}
        return command(**{name: values[name] for name in own}, **made)

    parameters = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in (own | shared).values()]
    grouped.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    grouped.__annotations__ = {each.name: each.annotation for each in parameters}
    return grouped
