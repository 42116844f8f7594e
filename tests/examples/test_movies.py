"""The example `movies`."""

import json
from typing import Any

from apis.wikipedia import wikipedia
from harness import NOWHERE, Case

MOON = {"title": "Moon", "year": 2009, "director": "Duncan Jones", "why": "It is quiet."}


class Movies(Case):
    def setUp(self) -> None:
        self.app = self.example("movies")
        self.app.configure("knowledge", WIKIPEDIA_URL=self.stand_in(wikipedia).url)
        self.app.keep_only_replies()

    def replay(self, recording: str) -> list[Any]:
        finished = self.app.terret("run", "What should I watch?", "--json", "--replay", recording)
        self.assertEqual(finished.returncode, 0, finished.stdout + finished.stderr)
        return [json.loads(line) for line in finished.stdout.splitlines()]

    def tastes(self) -> list[Any]:
        return [json.loads(line) for line in self.app.terret("memory", "--json").stdout.splitlines()]

    def test_its_cases_pass(self) -> None:
        self.passes_its_cases(self.app)

    def test_picks_have_the_sources_that_wikipedia_gave_and_outlast_the_thread(self) -> None:
        events = self.replay("tests/first-picks.replies.json")
        results = [event for event in events if event["type"] == "tool_result"]
        self.assertEqual([event for event in results if not event["result"]["ok"]], [])
        policies = {event["policy"] for event in events if event["type"] == "policy"}
        self.assertEqual(policies, {"Check films on Wikipedia", "Shortlist"})
        read = {event["result"]["data"]["url"] for event in results if event["tool"] == "wikipedia_summary"}
        (cards,) = (event["result"]["data"] for event in results if event["tool"] == "show_picks")
        self.assertEqual({card["source"] for card in cards}, read)
        kept = self.app.call("films_to_skip")["data"]
        self.assertEqual([film["title"] for film in kept["picks"]], ["Contact", "Moon", "Gattaca"])
        self.assertEqual(kept["seen"], [{"title": "Arrival", "year": 2016}])
        self.assertIn("Dislikes gore", [taste["fact"] for taste in self.tastes()])

    def test_a_taste_is_kept_once_and_can_change_sides_and_be_forgotten(self) -> None:
        facts = ["Likes noir", "likes Noir", "Dislikes sci-fi", "Likes sci-fi"]
        noir, _, outdated, _ = (self.app.call("remember", fact=fact)["data"]["id"] for fact in facts)
        self.app.call("forget", id=outdated)
        self.assertEqual([taste["fact"] for taste in self.tastes()], ["Likes noir", "Likes sci-fi"])
        self.assertTrue(self.app.call("forget", id=noir)["ok"])
        self.assertEqual(self.app.call("forget", id=noir)["code"], "not_found")

    def test_a_seen_film_is_refused_but_its_namesake_is_not(self) -> None:
        self.app.call("mark_seen", title="moon", year=2009)
        self.assertEqual(self.app.call("mark_seen", title="Moon")["data"], [{"title": "Moon", "year": 2009}])
        self.assertEqual(self.app.call("show_picks", picks=[MOON])["code"], "already_seen")
        self.assertEqual(len(self.app.call("show_picks", picks=[{**MOON, "year": 2020}])["data"]), 1)

    def test_a_film_can_be_taken_off_the_seen_ones(self) -> None:
        self.app.call("mark_seen", title="WALL·E")
        self.assertEqual(self.app.call("mark_seen", title="Wall-E", seen=False)["data"], [])
        self.assertEqual(self.app.call("mark_seen", title="Wall-E", seen=False)["code"], "not_found")

    def test_a_card_links_only_to_wikipedia(self) -> None:
        (card,) = self.app.call("show_picks", picks=[{**MOON, "article": "https://example.com/?a=b"}])["data"]
        self.assertEqual(card["source"], "https://en.wikipedia.org/wiki/https://example.com/%3Fa%3Db")

    def test_with_no_network_it_still_recommends_and_marks_its_picks(self) -> None:
        self.app.configure("knowledge", WIKIPEDIA_URL=NOWHERE)
        replies = [
            {"calls": [{"name": "wikipedia_summary", "arguments": {"title": "Moon (2009 film)"}}]},
            {"purpose": "reflect", "text": "Wikipedia cannot be reached. Recommend without it."},
            {"calls": [{"name": "show_picks", "arguments": {"picks": [MOON]}}]},
            {"text": "Try Moon. I could not check it."},
        ]
        self.app.write_replies("offline.json", replies)
        events = self.replay("offline.json")
        results = [event["result"] for event in events if event["type"] == "tool_result"]
        codes = [result.get("code") for result in results]
        self.assertEqual((codes, events[-1]["status"]), (["unavailable", None], "answered"))
        self.assertEqual(results[-1]["data"], [{**MOON, "source": "Not checked"}])
