"""Turns a day's forecast into things to take along."""

from terret import Failure, tool


@tool(read_only=True)
def what_to_wear(low_c: float, high_c: float, rain_percent: float | None = None) -> list[str]:
    """What to wear and take along, for one day of a forecast."""
    if low_c > high_c:
        raise Failure("bad_input", "low_c is above high_c. Copy both from the forecast.")
    coats = [(5, "a winter coat"), (13, "a warm jacket"), (21, "a light jacket")]
    things = [next((coat for below, coat in coats if high_c < below), "light clothes")]
    if low_c <= 0:
        things.append("a hat and gloves")
    if high_c - low_c >= 10 and low_c < 15:
        things.append("a sweater for the evening")
    if high_c >= 27:
        things.append("sunscreen and water")
    if (rain_percent or 0) >= 40:
        things.append("waterproof boots" if high_c <= 2 else "an umbrella")
    return things
