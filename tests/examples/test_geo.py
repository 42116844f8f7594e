"""The standard plugin `geo`."""

import os
import time
from typing import Any

from apis import geo
from harness import Case

OSLO = {"latitude": 59.91333, "longitude": 10.73897}
CALLS: dict[str, Any] = {
    "geocode": {"place": "Oslo"},
    "weather_forecast": OSLO,
    "places_nearby": OSLO | {"kind": "cafe"},
}


class Geo(Case):
    def setUp(self) -> None:
        self.app, self.api = self.standard("geo"), self.stand_in(geo.respond)
        self.app.configure("geo", CONTACT="desk@company.example", **geo.variables(self.api.url))

    def test_a_place_is_found_once_and_then_remembered(self) -> None:
        place = self.app.call("geocode", place="Oslo")["data"]
        self.assertEqual([place[key] for key in ("name", *OSLO)], ["Oslo, Norway", *OSLO.values()])
        self.assertIn("Minnesota", place["other_matches"][0])
        self.assertEqual(self.app.call("geocode", place=" OSLO ")["data"], place)
        [request] = self.api.requests
        self.assertRegex(request.headers["user-agent"], r"^terret-geo/.*desk@company\.example")

    def grant_cache(self) -> None:
        file = self.app.folder / "agent.toml"
        file.write_text(file.read_text().replace("[plugins.geo]\n", '[plugins.geo]\nwrite = ["geo-cache"]\n'))

    def age_cache(self, seconds: int) -> None:
        for file in (self.app.folder / "geo-cache").iterdir():
            os.utime(file, (time.time() - seconds,) * 2)

    def test_a_miss_is_remembered_for_a_day(self) -> None:
        self.grant_cache()
        miss = self.app.call("geocode", place="Atlantis")
        self.assertEqual((miss["code"], self.app.call("geocode", place="Atlantis")), ("not_found", miss))
        self.assertEqual(len(self.api.requests), 1)
        self.age_cache(25 * 60 * 60)
        self.assertEqual((self.app.call("geocode", place="Atlantis"), len(self.api.requests)), (miss, 2))

    def test_a_blocked_client_is_told_what_to_set_and_that_is_no_miss(self) -> None:
        self.grant_cache()
        self.api.respond = lambda _: (403, "Access blocked")
        self.assertRegex(self.app.call("geocode", place="Oslo")["error"], "blocked.*CONTACT.*NOMINATIM_URL.*policies")
        self.api.respond = geo.respond
        self.assertTrue(self.app.call("geocode", place="Oslo")["ok"])

    def test_overpass_gets_no_request_for_thirty_seconds_after_a_429(self) -> None:
        self.grant_cache()
        self.api.respond = lambda _: (429, "Slow down")
        self.assertEqual(self.app.call("places_nearby", **OSLO, kind="cafe")["code"], "rate_limit")
        self.api.respond = geo.respond
        self.age_cache(5)
        held = self.app.call("places_nearby", **OSLO, kind="bakery")
        self.assertEqual((held["code"], len(self.api.requests)), ("rate_limit", 1))
        self.assertRegex(held["error"], r"for (1?\d|2[0-5]) seconds")
        self.age_cache(31)
        self.assertTrue(self.app.call("places_nearby", **OSLO, kind="bakery")["ok"])

    def test_a_busy_overpass_tells_the_model_how_long_to_wait(self) -> None:
        for reply, seconds in [((429, ""), 30), ((504, ""), 30), ((429, "", {"retry-after": "90"}), 90)]:
            self.api.respond = lambda _, reply=reply: reply
            envelope = self.app.call("places_nearby", **OSLO, kind="cafe")
            self.assertEqual(envelope["code"], "rate_limit")
            self.assertIn(f"again for {seconds} seconds", envelope["error"])

    def test_parallel_lookups_are_a_second_apart_even_after_a_failure(self) -> None:
        places = ["Atlantis & co #1", "São Paulo", "Lisbon"]
        replies = [{"calls": [{"name": "geocode", "arguments": {"place": place}} for place in places]}, {"text": "OK"}]
        self.app.write_replies("replies.json", replies)
        output = self.app.terret("run", "Find these", "--mode", "fast", "--json", "--replay", "replies.json").stdout
        self.assertIn('"not_found"', output)
        self.assertCountEqual([request.query["q"] for request in self.api.requests], places)
        first, second, third = (request.at for request in self.api.requests)
        self.assertGreaterEqual(min(second - first, third - second), 1)

    def test_a_forecast_has_a_row_for_each_local_day(self) -> None:
        forecast = self.app.call("weather_forecast", **OSLO)["data"]
        today, _, last = forecast["days"]
        self.assertEqual(forecast["timezone"], "Europe/Oslo")
        self.assertEqual(list(today.values()), ["2026-11-02", "light rain", 4.1, 9.3, 80, 3.2, 18.4])
        self.assertIsNone(last["rain_percent"])

    def test_places_come_nearest_first_with_what_is_known_of_them(self) -> None:
        near, far = self.app.call("places_nearby", **OSLO, kind="Coffee shops")["data"]["places"]
        self.assertEqual(
            [near[key] for key in ("name", "address", "website", "phone", "distance_m")],
            ["Example Roasters", "1 Example Street, Oslo", "https://roasters.example", "+1 202 555 0100", 100],
        )
        self.assertEqual([far["name"], far["website"], far["distance_m"]], ["Sample Beans", None, 1001])
        limited = self.app.call("places_nearby", **OSLO, kind="café", limit=1)["data"]
        self.assertEqual((limited["places"], limited["total"]), ([near], 2))

    def test_a_kind_may_be_a_plural_or_a_tag(self) -> None:
        for kind in ("bakeries", "shop=bakery"):
            [place] = self.app.call("places_nearby", **OSLO, kind=kind)["data"]["places"]
            self.assertEqual(place["name"], "Example Bakery")
        self.assertEqual(self.app.call("places_nearby", **OSLO, kind="zoo")["code"], "not_found")

    def test_bad_arguments_reach_no_service(self) -> None:
        envelopes = [
            self.app.call("geocode", place=" "),
            self.app.call("weather_forecast", latitude=100, longitude=0),
            self.app.call("weather_forecast", **OSLO, days=17),
            self.app.call("places_nearby", **OSLO, kind='cafe"];out;'),
            self.app.call("places_nearby", **OSLO, kind="cafe", radius=2),
        ]
        self.assertEqual(({envelope["code"] for envelope in envelopes}, self.api.requests), ({"bad_input"}, []))

    def test_a_query_that_overpass_gave_up_on_is_no_result(self) -> None:
        self.api.respond = lambda _: {"elements": geo.ELEMENTS, "remark": "runtime error: Query timed out"}
        self.assertEqual(self.app.call("places_nearby", **OSLO, kind="cafe")["code"], "upstream")

    def test_a_service_in_trouble_gives_a_declared_failure(self) -> None:
        self.api.respond = lambda _: (429, "Slow down")
        self.assertEqual([self.app.call(tool, **CALLS[tool])["code"] for tool in CALLS], ["rate_limit"] * 3)
        for reply in [(500, "Broken"), (404, "No such path"), "<html>"]:
            self.api.respond = lambda _, reply=reply: reply
            self.assertEqual(self.app.call("places_nearby", **OSLO, kind="cafe")["code"], "upstream")
