"""The cloud advisor: its tools, its skills, and the policy that holds its answers to the catalogue."""

import yaml
from apis import catalog
from harness import NOWHERE, ROOT, Case

MASK = "[unverified service]"


class CloudAdvisor(Case):
    def setUp(self):
        self.api = self.stand_in(catalog.respond)
        self.app = self.example("cloud-advisor")
        self.app.configure("catalog", CATALOG_URL=self.api.url)
        self.app.keep_only_replies()

    def names(self, **arguments):
        return [service["name"] for service in self.app.call("search_catalog", **arguments)["data"]]

    def shown(self, answer, thread="t"):
        """What the user sees when the model gives this answer."""
        self.app.write_replies("reply.json", [{"text": answer}])
        return self.app.terret("run", "Well?", "--thread", thread, "--replay", "reply.json").stdout.strip()

    def test_its_cases_pass(self):
        self.passes_its_cases(self.app)

    def test_a_search_gives_active_services_in_the_region_with_the_best_first(self):
        self.assertEqual(self.names(query="postgresql"), ["databases-for-postgresql", "data-mover"])
        self.assertEqual(self.names(query="postgresql", region="eu-de"), ["databases-for-postgresql"])
        self.assertEqual(self.names(query="serverless"), ["codeengine"])
        self.assertEqual(self.names(query="load balancer", region="eu-de"), ["is.load-balancer"])

    def test_a_query_cannot_become_a_filter(self):
        self.assertEqual(self.app.call("search_catalog", query="active:false")["code"], "not_found")
        self.assertNotIn("active:false", self.api.requests[0].query["q"])

    def test_plans_are_given_for_a_service_that_was_found(self):
        self.assertEqual(self.app.call("list_plans", service="databases-for-postgresql")["code"], "not_found")
        self.names(query="postgresql")
        plans = self.app.call("list_plans", service="databases-for-postgresql")["data"]
        self.assertEqual([(plan["name"], plan["pricing"]) for plan in plans], [("standard", ["paid"])])

    def test_the_apis_failures_are_declared(self):
        for reply, code in [((429, {}), "rate_limit"), ((503, {}), "upstream"), ("<p>Maintenance", "upstream")]:
            self.api.respond = lambda _, reply=reply: reply
            self.assertEqual(self.app.call("search_catalog", query="key")["code"], code)

    def test_a_service_may_be_named_only_in_a_thread_that_found_it(self):
        self.names(query="code engine")
        answer = "On IBM Cloud, deploy to IBM Cloud Code Engine with the IBM Cloud CLI."
        self.assertEqual(self.shown(answer), answer)
        self.assertIn(f"deploy to {MASK} with the IBM Cloud CLI.", self.shown(answer, thread="another"))

    def test_other_names_are_masked_in_prose_tables_and_terraform(self):
        self.names(query="postgresql")
        answer = """Databases for PostgreSQL, not {}, {} or {}.

| Role | Service |
|---|---|
| Orders | **Databases for PostgreSQL** (standard) |
| Cache | {} |

service = "databases-for-postgresql"
service = "{}"
"""
        invented = ["Databases for Abacus", "API Connect", "IBM Cloud Teleporter", "Turbo Cache", "turbo-cache"]
        self.assertIn(answer.format(*[MASK] * 5), self.shown(answer.format(*invented)))

    def test_with_no_network_the_run_ends_and_vouches_for_no_service(self):
        self.app.configure("catalog", CATALOG_URL=NOWHERE)
        self.assertEqual(self.app.call("search_catalog", query="key")["code"], "unavailable")
        finished = self.app.terret("run", "Design a shop", "--replay", "tests/web-shop.replies.json")
        self.assertEqual(finished.returncode, 0, finished.stderr)
        self.assertIn(MASK, finished.stdout)
        self.assertNotRegex(finished.stdout, "(?i)postgresql|code engine|object storage|key protect")

    def test_its_skills_follow_the_specification(self):
        skills = sorted((ROOT / "examples/cloud-advisor/skills").iterdir())
        self.assertEqual([skill.name for skill in skills], ["compliance", "high-availability", "terraform"])
        for skill in skills:
            front_matter = yaml.safe_load((skill / "SKILL.md").read_text().split("---\n")[1])
            self.assertEqual(set(front_matter), {"name", "description"})
            self.assertEqual(front_matter["name"], skill.name)
            self.assertIn(len(front_matter["description"]), range(1, 1025))
