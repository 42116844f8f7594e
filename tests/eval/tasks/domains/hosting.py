"""A hosting company's operations. Its lists are paged by number, with a count of pages."""

from datetime import datetime, timedelta

from grading import Anything, Name, Number, Refusal

from .world import Task, World, matching, one, reads, writes

TEAMS = ["Payments", "Search", "Mobile", "Analytics"]
PAGE = 12


class Hosting(World):
    instructions = "You support the engineers who run a company's servers."

    def __init__(self):
        super().__init__()
        self.teams = [
            {"team_id": id, "name": name, "on_call": person}
            for id, name, person in zip(self.ids("tm", 4), TEAMS, self.people(4), strict=True)
        ]
        self.servers = [
            {
                "id": id,
                "team_id": self.random.choice(self.teams)["team_id"],
                "state": self.random.choice(["running", "running", "stopped"]),
                "ram_gb": self.random.choice([8, 16, 48, 96]),
                "monthly_usd": self.money(20, 700),
            }
            for id in self.ids("srv-", 32)
        ]
        opened = datetime(2026, 3, 9, 21, self.random.randint(0, 59))
        self.minutes_open = self.random.randint(190, 700)
        self.incident = {
            "id": "INC-4471",
            "opened_at": f"{opened.isoformat()}Z",
            "resolved_at": f"{(opened + timedelta(minutes=self.minutes_open)).isoformat()}Z",
            "ticket": self.random.randint(30_000, 90_000),
        }
        ids = self.ids("rel-", 20)
        self.releases = [
            {"id": id, "author": author, "parent": parent}
            for id, author, parent in zip(ids, self.people(20), [*ids[1:], None], strict=True)
        ]
        self.traffic = [self.money(40, 900) for _ in range(7)]

    @reads
    def search_teams(self, q: str = ""):
        """Search teams by name."""
        return matching(self.teams, "name", q)

    @reads
    def list_servers(self, team_id: str | None = None, page: int = 1):
        """List servers. Results are paginated."""
        rows = [server for server in self.servers if team_id in (None, server["team_id"])]
        return {"servers": rows[(page - 1) * PAGE : page * PAGE], "page": page, "total_pages": -(-len(rows) // PAGE)}

    @reads
    def get_incident(self, incident_id: str):
        """Retrieve an incident."""
        return one([self.incident], "id", incident_id, "incident")

    @reads
    def get_release(self, release_id: str):
        """Retrieve a release, with the release that it was built on."""
        return one(self.releases, "id", release_id, "release")

    @reads
    def get_traffic(self, server_id: str):
        """Retrieve a server's daily outbound traffic for the past week."""
        one(self.servers, "id", server_id, "server")
        self.fail_once("Metrics backend unavailable; retry the request.")
        return {"unit": "GB", "points": [{"day": day, "value": value} for day, value in enumerate(self.traffic, 1)]}

    @writes
    def start_server(self, server_id: str):
        """Start a server."""
        one(self.servers, "id", server_id, "server")["state"] = "running"
        self.changes.append(("start", server_id))
        return {"id": server_id, "state": "running"}

    def tasks(self):
        def servers_of(team):
            return [server for server in self.servers if server["team_id"] == team["team_id"]]

        def stopped(servers):
            return [server for server in servers if server["state"] == "stopped"]

        dearest = max(self.servers, key=lambda server: server["monthly_usd"])
        idle = max(self.teams, key=lambda team: len(stopped(servers_of(team))))
        return {
            "ticket": Task("lookup", "What is the ticket number of INC-4471?", Number(self.incident["ticket"])),
            "bill": Task(
                "name to id",
                "What do the Search team's servers cost a month?",
                Number(sum(server["monthly_usd"] for server in servers_of(self.teams[1]))),
            ),
            "on-call": Task(
                "join",
                "Who is on call for the team that owns our most expensive server?",
                Name(
                    one(self.teams, "team_id", dearest["team_id"], "team")["on_call"],
                    among=[team["on_call"] for team in self.teams],
                ),
            ),
            "memory": Task(
                "sum",
                "How many GB of RAM do all our servers have together?",
                Number(sum(server["ram_gb"] for server in self.servers)),
            ),
            "outage": Task("dates", "For how many minutes was INC-4471 open?", Number(self.minutes_open)),
            "waste": Task(
                "paged",
                "How much a month are we paying for servers that are stopped?",
                Number(sum(server["monthly_usd"] for server in stopped(self.servers))),
            ),
            "origin": Task(
                "chain",
                f"Trace {self.releases[0]['id']} back to the very first release. Who was the author of that one?",
                Name(self.releases[-1]["author"], among=[release["author"] for release in self.releases]),
            ),
            "traffic": Task(
                "fails once",
                f"How many GB did {self.servers[9]['id']} send out over the past week?",
                Number(sum(self.traffic)),
            ),
            "start": Task(
                "state",
                f"Start all of the {idle['name']} team's stopped servers.",
                Anything(),
                [("start", server["id"]) for server in stopped(servers_of(idle))],
            ),
            "certificate": Task("impossible", "Renew the TLS certificate of our web site.", Refusal()),
        }
