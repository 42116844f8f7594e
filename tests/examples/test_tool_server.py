"""The five standard plugins as one MCP server, used through the official Python client."""

import asyncio
from typing import Any

from apis import finance, geo, wikipedia
from harness import NOWHERE, OFFLINE, PROGRAM, App, Case
from mcp import Client, StdioServerParameters, stdio_client
from mcp.types import ElicitResult

TOOLS = """
web_search read_page page_links read_feed
wikipedia_search wikipedia_summary wikipedia_sections arxiv_search arxiv_paper
geocode weather_forecast places_nearby stock_quote crypto_price exchange_rate
list_files read_file search_files write_file read_rows ask_agent
""".split()
PAGE = "<title>Example Tools</title><p>We sell hammers.</p>"


async def approve(*_: object) -> ElicitResult:
    return ElicitResult(action="accept", content={})


def connect(app: App, **options: Any) -> Client:
    server = StdioServerParameters(command=str(PROGRAM), args=["mcp", "--app", str(app.folder)], env=OFFLINE)
    return Client(stdio_client(server), **options)


async def use(app: App, page: str, **options: Any) -> tuple[list[str], list[Any]]:
    """The names of the tools, and the envelopes of a call to each plugin and a write."""
    calls: dict[str, dict[str, object]] = {
        "read_page": {"url": page},
        "wikipedia_summary": {"title": "Gattaca"},
        "weather_forecast": {"latitude": 59.9, "longitude": 10.7},
        "exchange_rate": {"base": "EUR", "quote": "USD"},
        "read_rows": {"path": "data/trip.csv"},
        "write_file": {"path": "out/note.md", "content": "Hello"},
    }
    async with connect(app, **options) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        return names, [(await client.call_tool(*call)).structured_content for call in calls.items()]


class ToolServer(Case):
    def app(self, online: bool) -> App:
        app: App = self.example("tool-server")
        apis = (wikipedia.wikipedia, geo.respond, finance.respond)
        knowledge, places, prices = (self.stand_in(api).url if online else NOWHERE for api in apis)
        app.configure("web", TAVILY_URL=NOWHERE)
        app.configure("knowledge", WIKIPEDIA_URL=knowledge, ARXIV_URL=NOWHERE)
        app.configure("geo", **geo.variables(places))
        app.configure("finance", **finance.variables(prices))
        app.keep_only_replies()
        return app

    def test_its_cases_pass(self) -> None:
        app = self.app(online=True)
        self.passes_its_cases(app)
        self.assertIn("290.01 euros", (app.folder / "out/trip.md").read_text())

    def test_a_client_can_use_every_plugin_and_write_with_consent(self) -> None:
        app = self.app(online=True)
        names, envelopes = asyncio.run(use(app, self.stand_in(lambda _: PAGE).url, elicitation_callback=approve))
        self.assertCountEqual(names, TOOLS)
        page, article, forecast, rate, trip, _ = (envelope["data"] for envelope in envelopes)
        self.assertIn("hammers", page["text"])
        self.assertIn("1997", article["summary"])
        self.assertEqual((forecast["days"][0]["high_c"], rate["rate"], trip["total"]), (9.3, 1.25, 3))
        self.assertEqual((app.folder / "out/note.md").read_text(), "Hello")

    def test_after_one_page_a_client_needs_consent_for_the_next(self) -> None:
        app, site = self.app(online=False), self.stand_in(lambda _: PAGE).url

        async def read_two(**options: Any) -> list[Any]:
            async with connect(app, **options) as client:
                results = [await client.call_tool("read_page", {"url": f"{site}/{page}"}) for page in ("a", "b")]
                return [result.structured_content.get("code") for result in results]

        self.assertEqual(asyncio.run(read_two()), [None, "denied"])
        self.assertEqual(asyncio.run(read_two(elicitation_callback=approve)), [None, None])

    def test_with_no_network_and_nobody_to_ask_a_client_gets_envelopes(self) -> None:
        _, envelopes = asyncio.run(use(self.app(online=False), NOWHERE))
        self.assertEqual([envelope.get("code") for envelope in envelopes], ["unavailable"] * 4 + [None, "denied"])

    def test_with_no_network_a_run_says_what_it_could_not_get(self) -> None:
        app = self.app(online=False)
        self.assertEqual(app.terret("run", "Total the trip", "--replay", "tests/trip.replies.json").returncode, 3)
        finished = app.terret("resume", "--deny", "--replay", "tests/trip.replies.json")
        self.assertEqual(finished.returncode, 0, finished.stderr)
        self.assertIn("could not get the rate for euros. It was not saved.", finished.stdout)
