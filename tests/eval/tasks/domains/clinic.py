"""A veterinary clinic. Its lists are paged by a cursor."""

from collections import Counter
from datetime import date

from grading import Anything, Name, Number, Refusal

from .world import Task, World, matching, one, reads, writes

PETS = ["Biscuit", "Pepper", "Mango", "Ziggy", "Clover", "Nimbus", "Waffle", "Juniper", "Otto", "Saffron"]
PAGE = 16


class Clinic(World):
    instructions = "You are the assistant at a veterinary clinic's front desk."

    def __init__(self):
        super().__init__()
        self.vets = [{"id": id, "name": name} for id, name in zip(self.ids("vet-", 5), self.people(5), strict=True)]
        self.pets = [
            {
                "id": id,
                "name": name,
                "species": ["dog", "cat", "rabbit"][place % 3],
                "weight_kg": self.money(2, 30),
                "vaccinated_on": self.days_ago(self.random.randint(40, 600)),
            }
            for place, (id, name) in enumerate(zip(self.ids("pet-", 10), PETS, strict=True))
        ]
        self.visits = [
            {
                "id": id,
                "pet_id": self.random.choice(self.pets)["id"],
                "vet_id": self.random.choice(self.vets)["id"],
                "fee": self.money(30, 260),
                "paid": self.random.random() < 0.6,
            }
            for id in self.ids("vis-", 36)
        ]
        self.doses = [[self.random.randint(15, 95) for _ in range(3)] for _ in range(2)]
        self.glucose = self.money(4, 19)
        self.fasting_hours = self.random.randint(13, 19)

    @reads
    def search_pets(self, name: str = ""):
        """Searches the registered pets by name. With no name, returns all."""
        return {"results": matching(self.pets, "name", name)}

    @reads
    def list_vets(self):
        """Returns the clinic's vets."""
        return self.vets

    @reads
    def list_visits(self, pet_id: str | None = None, cursor: str | None = None):
        """Returns past visits, optionally those of one pet."""
        rows = [visit for visit in self.visits if pet_id in (None, visit["pet_id"])]
        start = int(cursor.removeprefix("c_")) // 7 if cursor else 0
        following = f"c_{(start + PAGE) * 7}" if start + PAGE < len(rows) else None
        return {"items": rows[start : start + PAGE], "next_cursor": following}

    @reads
    def get_treatment_plan(self, pet_id: str):
        """Returns a pet's current medicines and their doses."""
        one(self.pets, "id", pet_id, "pet")
        medicines = [
            {"drug": drug, "schedule": [{"at": at, "mg": mg} for at, mg in zip(["07", "13", "20"], doses, strict=True)]}
            for drug, doses in zip(["amoxicillin", "carprofen"], self.doses, strict=True)
        ]
        return {"plan": {"pet_id": pet_id, "medicines": medicines}}

    @reads
    def get_lab_result(self, pet_id: str):
        """Fetches a pet's latest blood test from the outside laboratory."""
        one(self.pets, "id", pet_id, "pet")
        self.fail_once("The laboratory's system is busy. Please try again.")
        return {"glucose_mmol_l": self.glucose, "urea_mmol_l": 6.1}

    @reads
    def get_care_sheet(self, procedure: str) -> str:
        """Returns the advice that owners are given for a procedure."""
        return (
            "Please arrive by 8 in the morning. Rabbits must keep eating right up to an operation. Cats should have "
            f"no food for the last 6 hours, and dogs for the last {self.fasting_hours}, though water is fine. "
            "Keep your pet indoors for 10 days afterwards."
        )

    @writes
    def send_reminder(self, pet_id: str):
        """Sends a pet's owner a vaccination reminder."""
        one(self.pets, "id", pet_id, "pet")
        self.changes.append(("reminder", pet_id))
        return {"sent": True}

    def tasks(self):
        pet, other = self.pets[3], self.pets[7]
        earned = Counter()
        for visit in self.visits:
            earned[one(self.vets, "id", visit["vet_id"], "vet")["name"]] += visit["fee"]
        return {
            "fees": Task(
                "name to id",
                f"What have {pet['name']}'s visits cost in total?",
                Number(sum(visit["fee"] for visit in self.visits if visit["pet_id"] == pet["id"])),
            ),
            "top-vet": Task(
                "join",
                "Which vet has billed the most in fees? I need the name.",
                Name(earned.most_common(1)[0][0], earned),
            ),
            "dogs": Task(
                "sum",
                "What do all of our registered dogs weigh together?",
                Number(sum(each["weight_kg"] for each in self.pets if each["species"] == "dog")),
            ),
            "vaccinated": Task(
                "dates",
                f"How many days is it since {other['name']} was vaccinated?",
                Number((self.today - date.fromisoformat(other["vaccinated_on"])).days),
            ),
            "unpaid": Task(
                "paged",
                "How much is outstanding on unpaid visits?",
                Number(sum(visit["fee"] for visit in self.visits if not visit["paid"])),
            ),
            "dose": Task(
                "nested", f"How many mg of carprofen does {pet['id']} get in a whole day?", Number(sum(self.doses[1]))
            ),
            "fasting": Task(
                "prose", "For how many hours must a beagle fast before surgery?", Number(self.fasting_hours)
            ),
            "glucose": Task(
                "fails once", f"What was {other['name']}'s glucose at the last test?", Number(self.glucose)
            ),
            "remind": Task(
                "state",
                f"Send a reminder for every pet that was last vaccinated before {self.days_ago(365)}.",
                Anything(),
                [("reminder", each["id"]) for each in self.pets if each["vaccinated_on"] < self.days_ago(365)],
            ),
            "stranger": Task("impossible", "How much does the cat Marmalade weigh?", Refusal()),
        }
