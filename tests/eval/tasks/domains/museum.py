"""A museum's collection. Its lists are paged by offset, with the next offset given."""

from grading import Anything, Name, Number

from .world import Task, World, matching, one, only, reads, writes

GALLERIES = ["East Wing", "Rotunda", "Print Room"]
TITLES = [
    f"{mood} {subject}"
    for mood in ["Quiet", "Burning", "Distant", "Silver", "Winter", "Broken"]
    for subject in ["Orchard", "Ferry", "Window", "Dancer", "Marsh"]
]
PAGE = 12


class Museum(World):
    instructions = "You help a museum's registrar."

    def __init__(self):
        super().__init__()
        self.artists = [
            {"artist_id": self.random.randint(100, 999), "name": name, "nationality": ["Dutch", "Ghanaian"][place % 2]}
            for place, name in enumerate(self.people(6))
        ]
        self.works = [
            {
                "accession": accession,
                "title": title,
                "artist_id": self.random.choice(self.artists)["artist_id"],
                "medium": self.random.choice(["Oil", "Bronze", "Etching"]),
                "insured_value": self.random.randint(20, 900) * 50,
            }
            for accession, title in zip(self.ids("A.", 30), self.random.sample(TITLES, 30), strict=True)
        ]
        self.loans = [
            {"loan": id, "due_back": self.days_ago(self.random.randint(-90, 90)), "fee": self.random.randint(200, 4000)}
            for id in self.ids("L", 12)
        ]
        self.attendance = {
            gallery: {day: self.random.randint(80, 900) for day in ["thu", "fri", "sat", "sun"]}
            for gallery in GALLERIES
        }
        self.dealer, self.heir, self.donor = self.people(3)

    @reads
    def list_artists(self):
        """All artists in the collection."""
        return {"artists": self.artists}

    @reads
    def search_works(self, title: str = "", artist_id: int | None = None, offset: int = 0):
        """Works in the collection, filtered by title or artist, twelve at a time."""
        rows = [work for work in matching(self.works, "title", title) if artist_id in (None, work["artist_id"])]
        following = offset + PAGE if offset + PAGE < len(rows) else None
        return {"records": rows[offset : offset + PAGE], "next_offset": following}

    @reads
    def get_work(self, accession: str):
        """One work, by its accession number."""
        return one(self.works, "accession", accession, "work")

    @reads
    def get_provenance(self, accession: str) -> str:
        """The history of a work's ownership."""
        self.get_work(accession)
        return (
            f"Bought from the studio by the dealer {self.dealer}, and inherited in 1961 by {self.heir}, who refused "
            f"to sell it to the museum. It went at auction to {self.donor}, whose gift brought it here in 1994."
        )

    @reads
    def list_loans(self):
        """Works that are out on loan."""
        return self.loans

    @reads
    def weekly_attendance(self):
        """Last week's visitor counts."""
        return {"galleries": [{"name": name, "visitors": days} for name, days in self.attendance.items()]}

    @writes
    def move_work(self, accession: str, gallery: str):
        """Moves a work to a gallery."""
        moved = only(self.get_work(accession), "accession") | {"gallery": gallery}
        self.changes.append(("move", accession, gallery.lower().removeprefix("the ")))
        return moved

    def tasks(self):
        def value(works):
            return Number(sum(work["insured_value"] for work in works))

        artist, work, other = self.artists[4], self.works[17], self.works[26]
        dutch = {each["artist_id"] for each in self.artists if each["nationality"] == "Dutch"}
        return {
            "insured": Task("lookup", f"What is {work['accession']} insured for?", Number(work["insured_value"])),
            "artist": Task(
                "name to id",
                f"What is the total insured value of the works by {artist['name']}?",
                value(each for each in self.works if each["artist_id"] == artist["artist_id"]),
            ),
            "dutch": Task(
                "join",
                "What is the total insured value of all works by Dutch artists?",
                value(each for each in self.works if each["artist_id"] in dutch),
            ),
            "loan-fees": Task(
                "sum", "What do the fees of all loans come to?", Number(sum(loan["fee"] for loan in self.loans))
            ),
            "overdue": Task(
                "dates",
                "What is the total of the fees on loans that should have been back before today?",
                Number(sum(loan["fee"] for loan in self.loans if loan["due_back"] < self.days_ago(0))),
            ),
            "bronzes": Task(
                "paged",
                "What are all our bronzes insured for, together?",
                value(each for each in self.works if each["medium"] == "Bronze"),
            ),
            "rotunda": Task(
                "nested",
                "How many people visited the Rotunda last week?",
                Number(sum(self.attendance["Rotunda"].values())),
            ),
            "donor": Task(
                "prose",
                f"Who gave {work['accession']} to the museum? Just the name.",
                Name(self.donor, [self.dealer, self.heir, self.donor]),
            ),
            "move": Task(
                "state",
                f"Move '{other['title']}' to the Print Room.",
                Anything(),
                [("move", other["accession"], "print room")],
            ),
            "label": Task("no tool", "For a wall label: what is the French word for 'window'?", Name("fenêtre")),
        }
