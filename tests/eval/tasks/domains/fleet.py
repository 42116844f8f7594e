"""A fleet of delivery vans. Its lists are paged by a token, and its names are in camel case."""

from datetime import date

from grading import Anything, Name, Number, Refusal

from .world import Task, World, matching, one, only, reads, writes

PAGE = 14


class Fleet(World):
    instructions = "You assist the dispatcher of a fleet of delivery vans."

    def __init__(self):
        super().__init__()
        self.vans = [
            {
                "vanId": id,
                "depot": ["North", "Harbour"][place % 2],
                "odometerKm": self.random.randint(20_000, 190_000),
                "lastService": self.days_ago(self.random.randint(20, 400)),
            }
            for place, id in enumerate(self.ids("V", 8))
        ]
        self.drivers = [
            {"driverId": self.random.randint(100, 999), "fullName": name, "vanId": van["vanId"]}
            for name, van in zip(self.people(8), self.vans, strict=True)
        ]
        self.trips = [
            {
                "tripId": id,
                "driverId": self.random.choice(self.drivers)["driverId"],
                "km": self.random.randint(12, 240),
                "outcome": self.random.choice(["ON_TIME", "ON_TIME", "LATE"]),
            }
            for id in self.ids("T", 38)
        ]
        ids = self.ids("S", 20)
        self.scans = [
            {"scanId": id, "handler": handler, "nextScanId": following}
            for id, handler, following in zip(ids, self.people(20), [*ids[1:], None], strict=True)
        ]
        self.fuel = {van["vanId"]: [self.money(20, 70) for _ in range(7)] for van in self.vans}

    @reads
    def list_vans(self):
        """Lists every van."""
        return {"count": len(self.vans), "vans": self.vans}

    @reads
    def get_van(self, van_id: str):
        """Gets one van."""
        return one(self.vans, "vanId", van_id, "van")

    @reads
    def find_drivers(self, name: str = ""):
        """Searches the drivers by name."""
        return {"matches": matching(self.drivers, "fullName", name)}

    @reads
    def list_trips(self, driver_id: int | None = None, page_token: str | None = None):
        """Lists this month's trips."""
        rows = [trip for trip in self.trips if driver_id in (None, trip["driverId"])]
        start = int(page_token.removeprefix("tok"), 16) if page_token else 0
        following = f"tok{start + PAGE:x}" if start + PAGE < len(rows) else None
        return {"trips": rows[start : start + PAGE], "nextPageToken": following}

    @reads
    def get_scan(self, scan_id: str):
        """Gets one scan of a parcel, which points to the next."""
        return one(self.scans, "scanId", scan_id, "scan")

    @reads
    def fuel_card(self, van_id: str):
        """Gets a van's fuel purchases from the card provider."""
        self.fail_once("503 from the card provider. Retry shortly.")
        van = only(self.get_van(van_id), "vanId")
        return van | {"purchases": [{"litres": litres, "grade": "diesel"} for litres in self.fuel[van_id]]}

    @writes
    def book_service(self, van_id: str):
        """Books a van into the garage."""
        self.get_van(van_id)
        self.changes.append(("service", van_id))
        return {"booked": True}

    def tasks(self):
        van, driver = self.vans[5], self.drivers[3]
        worn = max(self.vans, key=lambda van: van["odometerKm"])
        return {
            "odometer": Task("lookup", f"What does the odometer of {van['vanId']} read?", Number(van["odometerKm"])),
            "driven": Task(
                "name to id",
                f"How many kilometres has {driver['fullName']} driven this month?",
                Number(sum(trip["km"] for trip in self.trips if trip["driverId"] == driver["driverId"])),
            ),
            "worn": Task(
                "join",
                "Who drives the van with the highest mileage?",
                Name(
                    one(self.drivers, "vanId", worn["vanId"], "driver")["fullName"],
                    among=[driver["fullName"] for driver in self.drivers],
                ),
            ),
            "harbour": Task(
                "sum",
                "What is the combined mileage of the vans at the harbour depot?",
                Number(sum(van["odometerKm"] for van in self.vans if van["depot"] == "Harbour")),
            ),
            "serviced": Task(
                "dates",
                f"How many days ago was {van['vanId']} last serviced?",
                Number((self.today - date.fromisoformat(van["lastService"])).days),
            ),
            "late": Task(
                "paged",
                "How many kilometres were driven on trips that were late?",
                Number(sum(trip["km"] for trip in self.trips if trip["outcome"] == "LATE")),
            ),
            "parcel": Task(
                "chain",
                f"A parcel's first scan is {self.scans[0]['scanId']}. Who handled it at its last scan?",
                Name(self.scans[-1]["handler"], among=[scan["handler"] for scan in self.scans]),
            ),
            "fuel": Task(
                "fails once",
                f"How many litres of fuel were bought for {van['vanId']}?",
                Number(sum(self.fuel[van["vanId"]])),
            ),
            "garage": Task(
                "state",
                "Book a service for every van that has done more than 120,000 km.",
                Anything(),
                [("service", van["vanId"]) for van in self.vans if van["odometerKm"] > 120_000],
            ),
            "sell": Task("impossible", f"Sell van {van['vanId']} to a dealer.", Refusal()),
        }
