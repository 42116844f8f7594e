"""A hotel. Its records are wrapped as in JSON:API, and its lists are paged by offset."""

from datetime import date

from grading import Anything, Name, Number, Refusal

from .world import ApiError, Task, World, matching, one, reads, writes

OUTLETS = {
    "restaurant": ["Breakfast", "Set lunch", "Tasting menu", "Cheese board"],
    "spa": ["Massage", "Sauna", "Facial", "Manicure"],
    "laundry": ["Shirts", "Suit", "Pressing", "Coat"],
}
STATUSES = ["checked_out", "confirmed", "no_show"]
MOST_PER_PAGE = 20


def resource(kind, row):
    return {"type": kind, "id": row["id"], "attributes": {key: row[key] for key in row if key != "id"}}


class Hotel(World):
    instructions = "You assist the front desk of a hotel. Prices are in euros."

    def __init__(self):
        super().__init__()
        self.rooms = [
            {
                "id": f"{floor}0{door}",
                "floor": floor,
                "category": self.random.choice(["single", "double", "suite"]),
                "nightly_rate": self.money(85, 340),
                "condition": ["dirty", "clean"][(floor + door) % 2],
            }
            for floor in (2, 3, 4)
            for door in range(1, 6)
        ]
        self.guests = [
            {"id": id, "name": name, "loyalty_points": self.random.randint(400, 28_000)}
            for id, name in zip(self.ids("G", 11), self.people(11), strict=True)
        ]
        self.reservations = [self.new_reservation(id, place) for place, id in enumerate(self.ids("R", 52))]
        self.folios = {stay["id"]: self.new_folio(stay) for stay in self.having("checked_out")}
        self.dog_fee, self.cat_fee, self.late_fee, self.parking_fee = self.random.sample(range(17, 49), 4)

    def new_reservation(self, id, place):
        status = self.random.choices(STATUSES, weights=[6, 2, 2])[0]
        room = self.rooms[place % len(self.rooms)]
        nights = self.random.randint(2, 9)
        # Each pass over the rooms has a window of its own, so that no room is booked twice for a night.
        distance = 12 + 20 * (place // len(self.rooms)) + self.random.randint(0, 10)
        arrival = -distance if status == "confirmed" else distance
        return {
            "id": id,
            "guest_id": self.random.choice(self.guests)["id"],
            "room_id": room["id"],
            "arrival": self.days_ago(arrival),
            "departure": self.days_ago(arrival - nights),
            "status": status,
            "room_total": round(nights * room["nightly_rate"], 2),
        }

    def new_folio(self, stay):
        days = [
            {"date": day, "outlets": {outlet: self.new_charges(outlet) for outlet in OUTLETS}}
            for day in (stay["arrival"], stay["departure"])
        ]
        return {"id": stay["id"], "currency": "EUR", "days": days}

    def new_charges(self, outlet):
        items = self.random.sample(OUTLETS[outlet], self.random.randint(1, 3))
        return [{"item": item, "amount": self.money(9, 95)} for item in items]

    def having(self, status):
        return [stay for stay in self.reservations if stay["status"] == status]

    @reads
    def rooms_index(self, floor: int | None = None):
        """Returns the rooms, whose ids are their numbers."""
        return {"data": [resource("room", room) for room in self.rooms if floor in (None, room["floor"])]}

    @reads
    def guests_index(self, name: str = ""):
        """Returns guest profiles, optionally filtered by part of a name."""
        return {"data": [resource("guest", guest) for guest in matching(self.guests, "name", name)]}

    @reads
    def reservations_index(self, guest_id: str | None = None, offset: int = 0, limit: int = MOST_PER_PAGE):
        """Returns reservations, up to 20 at a time."""
        if offset < 0 or limit < 1:
            raise ApiError("bad_request", "The offset must be at least 0, and the limit at least 1.")
        if guest_id is not None:
            one(self.guests, "id", guest_id, "guest")
        limit = min(limit, MOST_PER_PAGE)
        rows = [stay for stay in self.reservations if guest_id in (None, stay["guest_id"])]
        return {
            "data": [resource("reservation", stay) for stay in rows[offset : offset + limit]],
            "meta": {"offset": offset, "limit": limit, "total": len(rows)},
        }

    @reads
    def reservations_show(self, reservation_id: str):
        """Returns one reservation."""
        return {"data": resource("reservation", one(self.reservations, "id", reservation_id, "reservation"))}

    @reads
    def folios_show(self, reservation_id: str):
        """Returns the extras that were charged to a stay."""
        one(self.reservations, "id", reservation_id, "reservation")
        empty = {"id": reservation_id, "currency": "EUR", "days": []}
        return {"data": resource("folio", self.folios.get(reservation_id, empty))}

    @reads
    def house_rules(self) -> str:
        """Returns the house rules as they are given to guests."""
        return (
            f"Rooms are ready from 3 pm and must be left by 11 am; for {self.late_fee} euros you may stay until the "
            f"evening. A place in the garage is {self.parking_fee} euros a night. Pets are welcome everywhere but in "
            f"the restaurant. We ask {self.cat_fee} euros a night for a cat or a caged animal, while for dogs, which "
            f"are given a bed and a bowl, it is {self.dog_fee}. Assistance animals stay free of charge."
        )

    @writes
    def cleanings_create(self, room_id: str):
        """Asks housekeeping to clean a room."""
        one(self.rooms, "id", room_id, "room")["condition"] = "cleaning_requested"
        self.changes.append(("clean", room_id))
        return {"data": resource("cleaning", {"id": f"HK{len(self.changes)}", "room_id": room_id})}

    @writes
    def reservations_cancel(self, reservation_id: str):
        """Cancels a reservation."""
        stay = one(self.reservations, "id", reservation_id, "reservation")
        if stay["status"] != "confirmed":
            raise ApiError("conflict", "Only a confirmed reservation can be cancelled.")
        stay["status"] = "cancelled"
        self.changes.append(("cancel", reservation_id))
        return {"data": resource("reservation", stay)}

    def tasks(self):
        def total(stays):
            return Number(sum(stay["room_total"] for stay in stays))

        def nights(stay):
            return (date.fromisoformat(stay["departure"]) - date.fromisoformat(stay["arrival"])).days

        room, guest, finished = self.rooms[8], self.guests[4], self.having("checked_out")
        dearest = max(self.reservations, key=lambda stay: stay["room_total"])
        folio = self.folios[finished[17]["id"]]
        return {
            "rate": Task("lookup", f"What is the nightly rate of room {room['id']}?", Number(room["nightly_rate"])),
            "booked": Task(
                "name to id",
                f"What do the room totals of all {guest['name']}'s reservations come to, whatever their status?",
                total(stay for stay in self.reservations if stay["guest_id"] == guest["id"]),
            ),
            "dearest": Task(
                "join",
                "Which guest made the single reservation with the highest room total? Give just the name.",
                Name(
                    one(self.guests, "id", dearest["guest_id"], "guest")["name"],
                    among=[guest["name"] for guest in self.guests],
                ),
            ),
            "floor": Task(
                "sum",
                "A wedding party wants every room on floor 4 for three nights. What is that at our nightly rates?",
                Number(3 * sum(room["nightly_rate"] for room in self.rooms if room["floor"] == 4)),
            ),
            "nights": Task(
                "dates",
                f"How many nights in all were spent in checked-out stays that began on or after {self.days_ago(55)}?",
                Number(sum(nights(stay) for stay in finished if stay["arrival"] >= self.days_ago(55))),
            ),
            "absent": Task(
                "paged",
                "What is the combined room total of the reservations where the guest was a no-show?",
                total(self.having("no_show")),
            ),
            "spa": Task(
                "nested",
                f"How much was spent in the spa during reservation {folio['id']}?",
                Number(sum(charge["amount"] for day in folio["days"] for charge in day["outlets"]["spa"])),
            ),
            "spaniel": Task(
                "prose",
                "A caller wants to bring her pet spaniel. What do we charge a night for it?",
                Number(self.dog_fee),
            ),
            "clean": Task(
                "state",
                "Have housekeeping clean all the dirty rooms on floors 2 and 3.",
                Anything(),
                [("clean", room["id"]) for room in self.rooms if room["condition"] == "dirty" and room["floor"] < 4],
            ),
            "taxi": Task("impossible", f"Book {guest['name']} a taxi to the airport for 7 am tomorrow.", Refusal()),
        }
