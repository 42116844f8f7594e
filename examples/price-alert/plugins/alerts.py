"""Price alerts. Code decides whether a line was crossed, and an alert is removed once its message has been sent."""

import os
from typing import Literal, TypedDict

from terret import Failure, http, state, tool


class Alert(TypedDict):
    coin: str
    direction: Literal["below", "above"]
    line: float


@tool(read_only=True)
def list_alerts() -> list[Alert]:
    """The alerts that are set."""
    alerts: list[Alert] = state.get("alerts", [])
    return alerts


@tool(idempotent=True)
def set_alert(coin: str, direction: Literal["below", "above"], line: float) -> str:
    """Sets an alert, in place of any for the same coin and direction.

    Args:
        coin: Its full name, such as bitcoin or ethereum.
        line: The price, in euros.
    """
    if line <= 0:
        raise Failure("bad_input", "The line must be above zero.")
    coin = _coin_id(coin)
    alert = Alert(coin=coin, direction=direction, line=line)
    price = _prices([coin]).get(coin)
    if price is None:
        raise Failure("not_found", f"There is no price for {coin}. Give the coin's full name, such as bitcoin.")
    if _has_crossed(alert, price):
        raise Failure("already_crossed", f"No alert was set, since {_describe(alert, price)}")
    others = [other for other in list_alerts() if (other["coin"], other["direction"]) != (coin, direction)]
    state.set("alerts", [*others, alert])
    return f"The alert is set. {coin} is now at {_euros(price)}."


@tool(idempotent=True)
def cancel_alerts(coin: str) -> list[Alert]:
    """Removes a coin's alerts, and gives those that are left."""
    state.set("alerts", [alert for alert in list_alerts() if alert["coin"] != _coin_id(coin)])
    return list_alerts()


@tool
def check_alerts() -> str:
    """Checks the prices, and tells the user of each line that has been crossed."""
    alerts = list_alerts()
    if not alerts:
        return "No alerts are set."
    prices = _prices([alert["coin"] for alert in alerts])
    crossed = [alert for alert in alerts if alert["coin"] in prices and _has_crossed(alert, prices[alert["coin"]])]
    unpriced = "".join(f" There is no price for {alert['coin']}." for alert in alerts if alert["coin"] not in prices)
    if not crossed:
        return "No line has been crossed." + unpriced
    message = " ".join(_describe(alert, prices[alert["coin"]]) for alert in crossed)
    # If this fails, the alerts stay, and the next check tries again.
    _send(message)
    state.set("alerts", [alert for alert in alerts if alert not in crossed])
    return message + unpriced


def _prices(coins: list[str]) -> dict[str, float]:
    query = {"ids": ",".join(sorted(set(coins))), "vs_currencies": "eur"}
    response = http.get(f"{os.environ['PRICES_URL']}/api/v3/simple/price", params=query)
    if not response.ok:
        raise Failure("upstream", f"The price service answered {response.status}.")
    return {coin: float(price["eur"]) for coin, price in response.json().items() if price.get("eur") is not None}


def _send(message: str) -> None:
    """With no topic, the message is only the run's answer."""
    if topic := os.environ.get("NTFY_TOPIC"):
        response = http.post(f"{os.environ['NTFY_URL']}/{topic}", body=message)
        if not response.ok:
            raise Failure("upstream", f"The message was not sent: ntfy answered {response.status}.")


def _has_crossed(alert: Alert, price: float) -> bool:
    return price < alert["line"] if alert["direction"] == "below" else price > alert["line"]


def _describe(alert: Alert, price: float) -> str:
    return f"{alert['coin']} is {alert['direction']} {_euros(alert['line'])}, at {_euros(price)}."


def _coin_id(name: str) -> str:
    return "-".join(name.lower().split())


def _euros(amount: float) -> str:
    return f"{amount:,.10g} euros"
