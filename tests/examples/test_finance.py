"""The standard plugin `finance`."""

from apis import finance
from harness import NOWHERE, Case

CALLS = [
    ("stock_quote", {"symbol": "EXMP"}),
    ("crypto_price", {"coin": "btc"}),
    ("exchange_rate", {"base": "EUR", "quote": "USD"}),
]


class Finance(Case):
    def setUp(self) -> None:
        self.app, self.api = self.standard("finance"), self.stand_in(finance.respond)
        self.app.configure("finance", **finance.variables(self.api.url))
        self.app.variables = {"ALPHA_VANTAGE_API_KEY": finance.KEY}

    def test_a_quote_is_kept_and_the_next_request_waits_a_second(self) -> None:
        quote = self.app.call("stock_quote", symbol="exmp")["data"]
        self.assertEqual(list(quote.values()), ["EXMP", 125.88, -1.54, -1.2086, "2026-11-02", "Alpha Vantage"])
        self.assertEqual(self.app.call("stock_quote", symbol="EXMP")["data"], quote)
        self.assertEqual(self.app.call("stock_quote", symbol="A&B")["code"], "not_found")
        first, second = self.api.requests
        self.assertEqual(second.query["symbol"], "A&B")
        self.assertGreaterEqual(second.at - first.at, 1)

    def test_a_missing_wrong_or_spent_key_is_told_apart_from_a_quote(self) -> None:
        for key, code in [(None, "missing_key"), ("wrong-key", "missing_key"), (finance.SPENT_KEY, "rate_limit")]:
            self.app.variables = {"ALPHA_VANTAGE_API_KEY": key} if key else {}
            self.assertEqual(self.app.call("stock_quote", symbol="EXMP")["code"], code)
        self.assertEqual(len(self.api.requests), 2)

    def test_a_symbol_means_the_largest_coin_that_has_it(self) -> None:
        self.app.variables = {"COINGECKO_API_KEY": "demo-key-0123456789"}
        price = self.app.call("crypto_price", coin="BTC", currency="EUR")["data"]
        self.assertEqual(list(price.values()), ["Bitcoin", "BTC", 60000, "EUR", 3.64, "CoinGecko"])
        self.assertEqual(self.api.requests[1].headers["x-cg-demo-api-key"], "demo-key-0123456789")
        self.assertRegex(self.api.requests[1].headers["user-agent"], "^terret-finance/")

    def grant_pro_key(self) -> None:
        self.app.grant_secret("finance", "COINGECKO_PRO_API_KEY", finance.PRO_KEY)

    def test_a_pro_key_is_sent_in_its_own_header_once_it_is_granted(self) -> None:
        self.app.variables = {"COINGECKO_API_KEY": finance.DEMO_KEY, "COINGECKO_PRO_API_KEY": finance.PRO_KEY}
        self.assertTrue(self.app.call("crypto_price", coin="btc")["ok"])
        self.grant_pro_key()
        self.assertTrue(self.app.call("crypto_price", coin="bitcoin")["ok"])
        keys = [{name: key for name, key in one.headers.items() if "x-cg" in name} for one in self.api.requests]
        self.assertEqual(keys[::2], [{"x-cg-demo-api-key": finance.DEMO_KEY}, {"x-cg-pro-api-key": finance.PRO_KEY}])

    def test_each_refusal_by_coingecko_has_a_remedy(self) -> None:
        self.grant_pro_key()
        for name, key, remedy in [
            ("COINGECKO_API_KEY", finance.PRO_KEY, 'COINGECKO_PRO_API_KEY = ["pro-api.coingecko.com"]'),
            ("COINGECKO_PRO_API_KEY", finance.DEMO_KEY, "Name it COINGECKO_API_KEY"),
            ("COINGECKO_API_KEY", "wrong-key", "needs a valid key"),
        ]:
            self.app.variables = {name: key}
            envelope = self.app.call("crypto_price", coin="btc")
            self.assertEqual(envelope["code"], "missing_key")
            self.assertIn(remedy, envelope["error"])
        self.api.respond = lambda _: (401, {"error": {"status": {"error_code": 10005}}})
        self.assertIn("plan does not cover", self.app.call("crypto_price", coin="btc")["error"])

    def test_a_coin_is_looked_up_once(self) -> None:
        prices = [self.app.call("crypto_price", coin="BTC", currency=to)["data"]["price"] for to in ("EUR", "USD")]
        self.assertEqual(prices, [60000, 75000])
        self.assertEqual([one.path.split("/")[-1] for one in self.api.requests], ["search", "price", "price"])

    def test_a_near_name_or_an_unknown_currency_gets_no_price(self) -> None:
        self.assertIn("The nearest is Bitcoin", self.app.call("crypto_price", coin="bitco")["error"])
        self.assertEqual(self.app.call("crypto_price", coin="Bitcoin", currency="XYZ")["code"], "not_found")

    def test_a_rate_is_what_one_unit_of_the_base_buys(self) -> None:
        for base, quote, rate in [("usd", "eur", 0.8), ("EUR", "NOK", 11.5), ("NOK", "NOK", 1)]:
            self.assertEqual(self.app.call("exchange_rate", base=base, quote=quote)["data"]["rate"], rate)
        for base, quote in [("XYZ", "EUR"), ("EUR", "XYZ")]:
            self.assertIn("no rate for XYZ", self.app.call("exchange_rate", base=base, quote=quote)["error"])
        self.assertEqual(self.app.call("exchange_rate", base="euros", quote="USD")["code"], "bad_input")

    def test_a_service_in_trouble_gives_a_declared_failure(self) -> None:
        self.api.respond = lambda _: (429, "Slow down")
        self.assertEqual([self.app.call(tool, **arguments)["code"] for tool, arguments in CALLS], ["rate_limit"] * 3)
        self.api.respond = lambda _: (500, "Broken")
        self.assertEqual(self.app.call("exchange_rate", base="EUR", quote="USD")["code"], "upstream")
        self.app.configure("finance", **finance.variables(NOWHERE))
        self.assertEqual(self.app.call("exchange_rate", base="EUR", quote="USD")["code"], "unavailable")
