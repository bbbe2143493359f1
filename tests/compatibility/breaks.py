"""Which differences between two surfaces would break a program written against the first."""

LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems")
UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def breaks(old, new):
    found = []
    for name, promised in old.items():
        if name not in new:
            found.append(f"{name} is gone")
            continue
        for side, compare in (("accepts", _narrowed), ("returns", _unreadable)):
            if side in promised:
                found += compare(promised[side], new[name].get(side, {}), f"{name} {side}")
    return found


def _options(schema):
    return schema.get("anyOf", [schema])


def _covers(wide, narrow):
    types = (wide.get("type"), narrow.get("type"))
    return types[0] in (None, types[1]) or types == ("number", "integer")


def _values(schema):
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _narrowed(old, new, where):
    """All that was accepted must still be."""
    for was in _options(old):
        fits = [list(_stricter(was, now, where)) for now in _options(new) if _covers(now, was)]
        yield from min(fits, key=len, default=[f"{where} no longer takes {was.get('type', 'all')}"])


def _stricter(was, now, where):
    before, after = _values(was), _values(now)
    if after is not None and (before is None or any(value not in after for value in before)):
        yield f"{where} takes only {after}"
    for bound in (*LOWER, *UPPER):
        loosest = min if bound in LOWER else max
        if bound in now and (bound not in was or loosest(was[bound], now[bound]) != now[bound]):
            yield f"{where} has {bound} {now[bound]}"
    if now.get("pattern") not in (None, was.get("pattern")):
        yield f"{where} has to match {now['pattern']}"
    for name in sorted({*now.get("required", ())} - {*was.get("required", ())}):
        yield f"{where}.{name} is now required"
    yield from _inside(was, now, where, _narrowed)
    if "propertyNames" in now:
        yield from _narrowed(was.get("propertyNames", {}), now["propertyNames"], f"{where} keys")


def _unreadable(old, new, where):
    """Every field must still come, in a type that it had. One of a set may gain values."""
    for now in _options(new):
        was = next((option for option in _options(old) if _covers(option, now)), None)
        if was is None:
            yield f"{where} may now be {now.get('type', 'anything')}"
            continue
        if lost := [v for v in _values(was) or () if v not in (_values(now) or [v])]:
            yield f"{where} is never {lost} any more"
        for name in sorted({*was.get("required", ())} - {*now.get("required", ())}):
            if name in now.get("properties", ()):
                yield f"{where}.{name} may now be left out"
        yield from _inside(was, now, where, _unreadable)


def _inside(was, now, where, compare):
    for name, field in was.get("properties", {}).items():
        if name in now.get("properties", ()):
            yield from compare(field, now["properties"][name], f"{where}.{name}")
        else:
            yield f"{where}.{name} is gone"
    for key in ("items", "additionalProperties"):
        if isinstance(was.get(key), dict) and isinstance(now.get(key), dict):
            yield from compare(was[key], now[key], f"{where}[]")
