"""Options that several commands share are declared once, as the parameters of a function."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Any

Command = Callable[..., Any]


def with_options(**groups: Command) -> Callable[[Command], Command]:
    """Give a command each group's options, and pass it what the group's function makes of them."""

    def decorate(command: Command) -> Command:
        members = {name: signature(group).parameters for name, group in groups.items()}
        own = {n: each for n, each in signature(command).parameters.items() if n not in groups}
        shared = {n: each for member in members.values() for n, each in member.items()}

        @wraps(command)
        def grouped(**values: Any) -> Any:
            made = {name: groups[name](**{n: values[n] for n in members[name]}) for name in groups}
            return command(**{name: values[name] for name in own}, **made)

        parameters = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in (own | shared).values()]
        grouped.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
        grouped.__annotations__ = {each.name: each.annotation for each in parameters}
        return grouped

    return decorate
