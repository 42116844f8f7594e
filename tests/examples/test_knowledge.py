"""The standard plugin `knowledge`."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from apis.arxiv import arxiv
from apis.wikipedia import FAULTS, wikipedia
from harness import NOWHERE, Case

MOON = "Moon (2009 film)"


class Wikipedia(Case):
    def setUp(self) -> None:
        self.app, self.api = self.standard("knowledge"), self.stand_in(wikipedia)
        self.app.configure("knowledge", WIKIPEDIA_URL=self.api.url + "/{language}", CONTACT="ops@films.example")

    def test_a_search_gives_titles_and_plain_snippets(self) -> None:
        hit = {"title": "AT&T", "snippet": 'AT&T is a telephone company, once called "Ma Bell".'}
        self.assertEqual(self.app.call("wikipedia_search", query="AT&T")["data"], [hit])
        self.assertRegex(self.api.requests[0].headers["user-agent"], r"^terret-knowledge/.*ops@films\.example")

    def test_search_syntax_is_taken_as_words(self) -> None:
        self.assertEqual(self.app.call("wikipedia_search", query='intitle:"Spider-Man" OR -C++ why?')["data"], [])
        self.assertEqual(self.api.requests[0].query["srsearch"], "intitle Spider-Man or C++ why")

    def test_a_summary_follows_redirects_in_any_language(self) -> None:
        page = self.app.call("wikipedia_summary", title="Gattaca (film)")["data"]
        self.assertEqual((page["title"], page["url"]), ("Gattaca", "https://en.wikipedia.org/wiki/Gattaca"))
        page = self.app.call("wikipedia_summary", title="Köln", language="DE")["data"]
        self.assertEqual(page["summary"], "Köln ist eine Stadt am Rhein.")
        self.assertNotIn("Plot", self.app.call("wikipedia_summary", title=MOON)["data"]["summary"])

    def test_sections_are_listed_and_read_by_heading_or_number(self) -> None:
        listed = self.app.call("wikipedia_sections", title=MOON)["data"]["sections"]
        outline = [(section["number"], section["heading"], section["level"]) for section in listed]
        self.assertEqual(outline, [(1, "Plot", 1), (2, "Production", 1), (3, "Effects", 2), (4, "Cast", 1)])
        text = self.app.call("wikipedia_sections", title=MOON, section="production")["data"]["text"]
        self.assertEqual(text, "It was shot in a studio.\n\n\n=== Effects ===\nThey used models.")
        self.assertEqual(self.app.call("wikipedia_sections", title=MOON, section=3)["data"]["section"], "Effects")
        missing = self.app.call("wikipedia_sections", title=MOON, section="0")
        self.assertEqual(missing["code"], "not_found")
        self.assertIn("Production", missing["error"])

    def test_a_title_that_is_not_one_article_is_a_declared_failure(self) -> None:
        for title in ("No such film", "Gattaca|AT&T", "C#", "a<b", "fr:Paris"):
            self.assertEqual(self.app.call("wikipedia_summary", title=title)["code"], "not_found")
        self.assertEqual(self.app.call("wikipedia_summary", title="Contact")["code"], "ambiguous")

    def test_bad_input_is_refused_before_any_request(self) -> None:
        for arguments in ({"query": "?"}, {"query": "a", "language": "German"}, {"query": "a", "language": "en/x"}):
            self.assertEqual(self.app.call("wikipedia_search", **arguments)["code"], "bad_input")
        self.assertEqual(self.api.requests, [])

    def test_each_fault_is_a_declared_failure(self) -> None:
        codes = [self.app.call("wikipedia_search", query=query)["code"] for query in FAULTS]
        self.assertEqual(codes, ["rate_limit", "upstream", "rate_limit", "upstream"])
        self.app.configure("knowledge", WIKIPEDIA_URL=NOWHERE, ARXIV_URL=NOWHERE)
        self.assertEqual(self.app.call("wikipedia_summary", title=MOON)["code"], "unavailable")
        self.assertEqual(self.app.call("arxiv_search", query="sandboxes")["code"], "unavailable")


class Arxiv(Case):
    def setUp(self) -> None:
        self.api = self.stand_in(arxiv)

    def call(self, tool: str, **arguments: Any) -> Any:
        """In an app of its own, which has no earlier request to wait for."""
        app = self.standard("knowledge")
        app.configure("knowledge", ARXIV_URL=self.api.url)
        return app.call(tool, **arguments)

    def test_a_search_requires_each_telling_word_and_gives_compact_results(self) -> None:
        [hit] = self.call("arxiv_search", query='the sandboxes" OR (ti:tools', limit=99)["data"]
        asked = self.api.requests[0].query
        self.assertEqual(asked["search_query"], 'all:"sandboxes" AND all:"ti" AND all:"tools"')
        self.assertEqual(asked["max_results"], "20")
        self.assertEqual((hit["id"], hit["title"]), ("2611.00001v2", "Sandboxes for Tools & Agents"))
        self.assertEqual((len(hit["authors"]), hit["author_count"], hit["snippet"][-1]), (3, 4, "…"))
        self.assertEqual(self.call("arxiv_search", query="nothing")["data"], [])

    def test_a_paper_is_found_by_its_id_or_address(self) -> None:
        for name in ("arXiv:2611.00001", "https://arxiv.org/pdf/2611.00001v2.pdf"):
            paper = self.call("arxiv_paper", id=name)["data"]
            self.assertEqual((paper["published"], paper["categories"]), ("2026-11-02", ["cs.CR", "cs.AI"]))
            self.assertEqual((paper["summary"].count("$a < b$"), paper["doi"]), (30, "10.5555/example"))
        self.assertEqual(self.call("arxiv_paper", id="2611.00001,2611.00002")["code"], "bad_input")

    def test_each_fault_is_a_declared_failure(self) -> None:
        with ThreadPoolExecutor() as pool:
            calls = [pool.submit(self.call, "arxiv_search", query=query) for query in ("busy", "portal")]
            calls += [pool.submit(self.call, "arxiv_paper", id=name) for name in ("solv-int/9901001v1", "0000.0000")]
        self.assertEqual([call.result()["code"] for call in calls], ["rate_limit", "upstream", "not_found", "upstream"])
        self.assertIn("incorrect id format", calls[3].result()["error"])

    def test_requests_are_three_seconds_apart_after_a_failure_or_a_success(self) -> None:
        app = self.standard("knowledge")
        app.configure("knowledge", ARXIV_URL=self.api.url)
        calls = [{"name": "arxiv_search", "arguments": {"query": f"sandboxes {n}"}} for n in range(3)]
        app.write_replies("replies.json", [{"calls": calls}, {"text": "."}])
        self.api.respond = lambda request: (429, "Rate exceeded.") if len(self.api.requests) == 1 else arxiv(request)
        self.assertEqual(app.terret("run", "Search.", "--mode", "fast", "--replay", "replies.json").returncode, 0)
        first, second, third = (request.at for request in self.api.requests)
        self.assertGreater(min(second - first, third - second), 2.99)
