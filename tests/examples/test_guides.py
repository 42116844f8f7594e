"""Follows each guide from top to bottom, with stand-ins for the model and for whatever else the guide reaches."""

import json
import re
from urllib.error import HTTPError

from harness import streamed
from manual import FOLLOWED, README, blocks, commands
from reader import Reader

# For each request, the block that the model writes before it answers. These replies are model-written.
SCRIPT = {
    "Do I need a coat in Oslo?": "temperature('Oslo')",
    "Pack a coat if Oslo is cold.": "if temperature('Oslo') < 10:\n    print(pack('coat'))",
    "Greet Ada.": "hello_greet('Ada')",
    "Where is order A100?": "final_answer({'stage': order_status('A100')})",
    "Refund order A100.": "refund('A100')",
    "How long do I have to return a teapot?": (
        "best = search_documents('return a teapot')['passages'][0]\n"
        "final_answer(f\"{best['text'].split('.')[0]} [{best['id']}].\")"
    ),
    "Which issues are open?": "[issue['title'] for issue in github_listIssues()]",
    "Open an issue about the broken login page.": "github_createIssue(body={'title': 'Login is broken'})['number']",
    "List the products with fewer than 10 in stock.": "[name for name, left in stock_levels().items() if left < 10]",
    # The task that `terret doctor` sets.
    "how many guests are in the hotel": "count_guests()",
}


def scripted_model(request):
    """In the code protocol. Its answer quotes the last output, so that an answer proves a call."""
    last = json.loads(request.body)["messages"][-1]["content"]
    code = next(code for asked, code in SCRIPT.items() if asked in last)
    text = f"The tool said {last.splitlines()[1]}" if last.startswith("Output:") else f"```python\n{code}\n```"
    if request.path == "/api/chat":
        line = {"message": {"role": "assistant", "content": text}, "done": True, "done_reason": "stop"}
        return 200, f"{json.dumps(line)}\n", {"content-type": "application/x-ndjson"}
    return streamed(text)


def github(request):
    """GitHub refuses a request with no User-Agent."""
    if request.headers.get("authorization") != "Bearer ghp-scripted" or "user-agent" not in request.headers:
        return 401, {"message": "Bad credentials"}
    if request.path != "/repos/acme/site/issues":
        return 404, {"message": "Not Found"}
    return (201, {"number": 8}) if request.method == "POST" else [{"number": 7, "title": "Typo in the footer"}]


class Guides(Reader):
    def setUp(self):
        super().setUp()
        self.model = self.stand_in(scripted_model)
        variables = {"OPENAI_API_KEY": "sk-scripted", "OPENAI_BASE_URL": f"{self.model.url}/v1"}
        self.blanks["OPENAI_API_KEY"] = lambda: variables

    def fill_in(self, name, value):
        self.blanks[name] = lambda: {name: value}

    def output_of(self, words):
        """Of the one command that has these words."""
        (printed,) = [printed for command, printed in self.printed.items() if words in command]
        return printed

    def assert_refused(self, status, line):
        with self.assertRaises(HTTPError) as refusal:
            self.enter(line)
        with refusal.exception as response:
            self.assertEqual(response.code, status)

    def test_the_readme_has_the_start_of_the_first_apps_source_and_no_other_command(self):
        first_app = FOLLOWED["first-app"]
        (short,), (long,) = blocks("python", [README]), blocks("python", [first_app])
        self.assertEqual((short.file, short.text), (long.file, long.text[: len(short.text)]))
        followed = [words for block in blocks("sh", [first_app]) for words in commands(block)]
        for words in (words for block in blocks("sh", [README]) for words in commands(block)):
            if words[0] == "terret":
                self.assertIn(words, followed)

    def test_the_first_app_is_served_and_passes_its_case_with_no_key(self):
        self.follow(FOLLOWED["first-app"])
        finished = json.loads(self.output_of("curl"))
        self.assertEqual(finished["status"], "answered")
        self.assertIn("4.5", finished["answer"])
        self.assertIn("1 passed", self.printed["terret test"])
        self.assertEqual(self.app.variables, {})

    def test_a_local_model_calls_a_tool_on_ollama_and_on_llama_cpp(self):
        ollama, llama = self.model, self.stand_in(scripted_model)
        self.addresses = {"http://127.0.0.1:11434": ollama.url, "http://127.0.0.1:8080": llama.url}
        self.follow(FOLLOWED["local-model"])
        self.assertIn("Hello, Ada!", self.output_of("terret run"))
        for server, path in ((ollama, "/api/chat"), (llama, "/v1/chat/completions")):
            self.assertEqual({request.path for request in server.requests}, {path})
            self.assertIn("Hello, Ada!", server.requests[-1].body)
        self.assertEqual(json.loads(ollama.requests[-1].body)["options"]["num_ctx"], 8192)

    def test_a_back_end_acts_for_a_customer_and_a_manager_approves_the_refund(self):
        self.blanks["RUN"] = lambda: {"RUN": json.loads(self.output_of("/v1/approvals"))["approvals"][0]["run"]}
        self.follow(FOLLOWED["behind-your-product"])
        self.assertIn("Refunded A100.", self.output_of("/events"))
        self.assertNotIn("c-17", "".join(request.body for request in self.model.requests))
        self.assert_refused(404, "curl localhost:7860/v1/runs/$RUN -H 'Authorization: Bearer shop-secret'")
        as_another = """terret call order_status '{"order": "A100"}' --meta customer=c-18    # exits with status 1"""
        self.assertIn("not_found", self.enter(as_another))

    def test_an_answer_from_documents_cites_its_file(self):
        self.follow(FOLLOWED["documents"])
        finished = self.app.terret("run", "How long do I have to return a teapot?")
        cited = re.search(r"\[p\w+\]", finished.stdout)[0]
        self.assertIn(f"{cited} returns.md, Returns\n", finished.stderr)

    def test_an_api_is_read_with_its_key_and_changed_only_after_approval(self):
        api = self.stand_in(github)
        self.addresses = {"https://api.github.com": api.url}
        self.fill_in("GITHUB_TOKEN", "ghp-scripted")
        self.fill_in("REPO", "acme/site")
        self.follow(FOLLOWED["wrap-an-api"])
        tools = re.findall(r"^github_\w+", self.printed["terret tools"], re.MULTILINE)
        self.assertCountEqual(tools, ["github_listIssues", "github_createIssue"])
        self.assertIn("Typo in the footer", self.output_of("Which issues"))
        self.assertIn("said 8", self.output_of("resume"))
        posted = [json.loads(request.body) for request in api.requests if request.method == "POST"]
        self.assertEqual(posted, [{"title": "Login is broken"}])
        self.assertNotIn("ghp-scripted", "".join(request.body for request in self.model.requests))

    def test_a_schedule_posts_its_answer(self):
        chat = self.stand_in(lambda _: "ok")
        self.fill_in("TEAM_HOOK", chat.url)
        self.follow(FOLLOWED["schedule"])
        posted = json.loads(chat.requests[0].body)
        self.assertEqual(posted["status"], "answered")
        self.assertIn("['kettle']", posted["answer"])
        self.assertIn("kettle", posted["text"])

    def test_a_server_in_production_answers_only_its_users_and_only_to_its_name(self):
        self.fill_in("MIA_TOKEN", "0123456789abcdef" * 4)
        self.follow(FOLLOWED["production"])
        self.assertIn("1 passed", self.printed["terret test"])
        self.assertIn("Hello, Ada!", self.output_of("/v1/runs"))
        self.assertTrue((self.app.folder / ".terret/state/store.db").exists())
        self.assert_refused(401, "curl localhost:7860/v1/runs")
        self.assert_refused(401, "curl localhost:7860/metrics")
        self.enter("curl localhost:7860/healthz -H 'Host: agent.example.com'")
        self.assert_refused(403, "curl localhost:7860/v1/app -H 'Host: other.example.com'")
