"""Options that take one value, and were given several."""

import click

from confest.cli._writing.terminal import note


class NotingGroup(click.Group):
    """Commands that say when an option was repeated."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _note_repeated_options(command, rest)
        return name, command, rest


def _note_repeated_options(command: click.Command, args: list[str]) -> None:
    """Say which values are dropped. The last one counts, so that a script may override an alias."""
    options = [p for p in command.params if isinstance(p, click.Option) and not p.is_flag]
    # Click keeps only the last value, so parse the line again with every option repeatable.
    twins: list[click.Parameter] = [click.Option(option.opts, multiple=True) for option in options]
    typed = click.Command(None, params=twins, add_help_option=False).make_context(
        None, list(args), resilient_parsing=True, ignore_unknown_options=True
    )
    for option, twin in zip(options, twins, strict=True):
        values = list(typed.params.get(str(twin.name)) or ())
        dropped = [value for value in dict.fromkeys(values) if value != values[-1]]
        if dropped and not option.multiple:
            note(
                f"{option.opts[0]} takes one value, so the last is used: {values[-1]!r}, "
                f"not {' or '.join(map(repr, dropped))}"
            )
