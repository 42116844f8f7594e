"""The order service has one key for all users, so the desk must tell it whose call this is."""

from dataclasses import replace

from terret import Allow, Replace, ToolCall, Verdict, context, policy


@policy("tool-call")
def own_orders(call: ToolCall) -> Verdict:
    """Makes `customer` the user who signed in, whatever the model wrote there."""
    caller = context()
    if "staff" in caller.roles:
        return Allow()
    return Replace(replace(call, arguments={**call.arguments, "customer": caller.user}))
