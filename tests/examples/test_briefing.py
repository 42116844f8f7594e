"""The city briefing."""

import json
from typing import Any

from apis import geo
from harness import NOWHERE, App, Case


class Briefing(Case):
    def app(self, url: str) -> App:
        app: App = self.example("briefing")
        App(app.folder / "shared").configure("geo", **geo.variables(url))
        app.keep_only_replies()
        return app

    def results(self, app: App, recording: str = "tests/oslo.replies.json") -> list[Any]:
        finished = app.terret("run", "Brief me on Oslo", "--json", "--replay", recording)
        self.assertEqual(finished.returncode, 0, finished.stderr)
        events = map(json.loads, finished.stdout.splitlines())
        return [event["result"] for event in events if event["type"] == "tool_result" and event["tool"] != "run_python"]

    def test_its_cases_pass_and_the_recording_agrees_with_the_tools(self) -> None:
        app = self.app(self.stand_in(geo.respond).url)
        self.passes_its_cases(app)
        place, forecast, clothes = (result["data"] for result in self.results(app))
        self.assertEqual((place["latitude"], forecast["days"][0]["high_c"]), (59.91333, 9.3))
        self.assertEqual(clothes, ["a warm jacket", "an umbrella"])

    def test_rain_calls_for_an_umbrella_and_snow_for_boots(self) -> None:
        app = self.app(NOWHERE)
        for day, things in [
            ((4, 9, 80), ["a warm jacket", "an umbrella"]),
            ((-6, 0, 80), ["a winter coat", "a hat and gloves", "waterproof boots"]),
            ((14, 28, None), ["light clothes", "a sweater for the evening", "sunscreen and water"]),
        ]:
            arguments = dict(zip(["low_c", "high_c", "rain_percent"], day, strict=True))
            self.assertEqual(app.call("what_to_wear", **arguments)["data"], things)
        self.assertEqual(app.call("what_to_wear", low_c=9, high_c=4)["code"], "bad_input")

    def test_its_guide_applies_only_to_a_question_about_tomorrow(self) -> None:
        app = self.app(NOWHERE)
        today, tomorrow = (app.terret("policy", "explain", f"Oslo {day}").stdout for day in ("today", "tomorrow"))
        self.assertEqual(["Tomorrow" in today, "Tomorrow" in tomorrow], [False, True])

    def test_with_no_network_the_servers_failures_arrive_as_envelopes(self) -> None:
        app = self.app(NOWHERE)
        calls = json.loads((app.folder / "tests/oslo.replies.json").read_text())["replies"][:2]
        replies = [*calls, {"text": "I could not get the weather."}]
        app.write_replies("offline.json", replies)
        place, forecast = self.results(app, "offline.json")
        self.assertEqual((place["code"], forecast["code"]), ("unavailable", "unavailable"))
        self.assertIn("Nominatim", place["error"])
