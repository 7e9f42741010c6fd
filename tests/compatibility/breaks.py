"""Which differences between two records of tools/interface.py would break a user's program."""

POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
NAMED = ("POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY")


def breaks(old, new):
    found = []
    for name, was in old.items():
        if name not in new:
            found.append(f"{name} is gone")
        elif new[name]["kind"] != was["kind"]:
            found.append(f"{name} changed from {was['kind']} to {new[name]['kind']}")
        elif "parameters" in was:
            faults = _broken_calls(was["parameters"], new[name]["parameters"])
            found += [f"{name}: {fault}" for fault in faults]
    return found


def _broken_calls(old, new):
    matched = set()
    for place, (name, kind, default) in enumerate(old):
        now = _counterpart(place, name, kind, new)
        if now is None:
            yield f"{name} is gone, or can't be passed as before"
            continue
        matched.add(now)
        if default is not None and new[now][2] != default:
            yield f"the default of {name} is no longer {default or 'to leave it out'}"
    for place, (name, kind, default) in enumerate(new):
        if place not in matched and default is None and not kind.startswith("VAR_"):
            yield f"{name} is now required"


def _counterpart(place, name, kind, new):
    """The place of the parameter that takes an argument in every way that the old one did."""
    for new_place, (new_name, new_kind, _) in enumerate(new):
        by_place = kind not in POSITIONAL or (new_kind in POSITIONAL and new_place == place)
        by_name = kind not in NAMED or (new_kind in NAMED and new_name == name)
        if by_place and by_name and (new_kind == kind or not kind.startswith("VAR_")):
            return new_place
    return None
