"""Options that take one value, and were given several."""

import click


class StrictGroup(click.Group):
    """Commands that refuse two values for an option that takes one."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeated_options(command, rest)
        return name, command, rest


def _refuse_repeated_options(command: click.Command, args: list[str]) -> None:
    options = [p for p in command.params if isinstance(p, click.Option) and not p.is_flag]
    # Click keeps only the last value, so parse the line again with every option repeatable.
    twins: list[click.Parameter] = [
        click.Option(option.opts, multiple=True, nargs=option.nargs) for option in options
    ]
    typed = click.Command(None, params=twins, add_help_option=False).make_context(
        None, list(args), resilient_parsing=True, ignore_unknown_options=True
    )
    for option, twin in zip(options, twins, strict=True):
        values = dict.fromkeys(typed.params.get(str(twin.name)) or ())
        if len(values) > 1 and not option.multiple:
            given = " and ".join(map(repr, values))
            raise click.UsageError(f"{option.opts[0]} was given as {given}; give it once")
