"""Calls of search templates: ours get their parameters, and a user's own may hold our clause."""

from gistbit.gateway import asks
from gistbit.gateway.planner import MODES, Planner, rendered
from gistbit.gateway.ranking import joined
from gistbit.gateway.replies import Relayed
from gistbit.gateway.rewrite import Shape
from gistbit.gateway.views import Target
from gistbit.store import exact
from gistbit.store.schema import Json, as_list

_AS_GIVEN = "{{#toJson}}body{{/toJson}}"


async def template(planner: Planner, target: Target, call: Json) -> Json | None:
    """The call to send, or None if it has nothing of ours, or has its code already."""
    mode, params = MODES.get(str(call.get("id"))), call.get("params", {})
    if not mode:
        return await _users_own(planner, target, call)
    if not isinstance(params, dict) or "code" in params:
        return None
    await planner.require(view := await planner.view(target))
    requests = await planner.filled(view, asks.of_params(params | {"mode": str(mode)}))
    return _inline(call, joined(rendered(view, requests))) if view.parts[0].guard else call | requests[0][1]


async def rank_eval(planner: Planner, target: Target, body: Json) -> None:
    """It is never rewritten, so none of its templates may hide a `match` of ours."""
    requests = [one for one in as_list(body.get("requests")) if isinstance(one, dict)]
    params = {str(one.get("template_id")): one.get("params", {}) for one in requests}
    for entry in as_list(body.get("templates")):
        match entry:
            case {"id": str(id), "template": dict(script)} if id in params:
                if search := await _output(planner, target, script | {"params": params[id]}):
                    await planner.check_none_left(target, exact.written(search))


async def _users_own(planner: Planner, target: Target, call: Json) -> Json | None:
    if not (body := await _output(planner, target, call)):
        return None
    shape = Shape.of_search(body, planner.caller.params)
    new = await planner.search(target, body, shape, from_dashboards=False)
    await planner.check_none_left(target, exact.written(new or body))
    return _inline(call, new) if new else None


async def _output(planner: Planner, target: Target, call: Json) -> Json | None:
    """The search that a call makes. None on other people's indexes, or if the cluster will not render it."""
    if not any(member.meta for member in await planner.views.members(target) or ()):
        return None
    try:
        output: Json = (await planner.caller.ask("/_render/template", {}, call))["template_output"]
    except Relayed:  # rendering is a right of its own. Any other fault, the call itself will meet.
        return None
    return output


def _inline(call: Json, body: Json) -> Json:
    return {key: call[key] for key in call.keys() - {"id"}} | {"source": _AS_GIVEN, "params": {"body": body}}
