"""A web shop. Its lists are paged by number."""

from collections import Counter

from grading import Anything, Name, Number, Refusal

from .world import Task, World, matching, one, only, reads, writes

PRODUCTS = ["Kettle", "Lamp", "Blanket", "Backpack", "Teapot", "Doormat", "Candle", "Mirror"]
PAGE = 15


class Shop(World):
    instructions = "You help the staff of a web shop."

    def __init__(self):
        super().__init__()
        pick = self.random.choice
        self.customers = [
            {"id": id, "name": name, "country": pick(["Norway", "Spain", "Kenya"])}
            for id, name in zip(self.ids("C", 7), self.people(7), strict=True)
        ]
        self.products = [
            {"sku": sku, "title": title, "price": self.money(5, 90), "stock": self.random.randint(11, 400)}
            for sku, title in zip(self.ids("SKU-", 8), PRODUCTS, strict=True)
        ]
        self.orders = [self.new_order(id) for id in self.ids("O", 40)]
        self.return_days = self.random.randint(31, 59)

    def new_order(self, id):
        lines = [
            {"sku": product["sku"], "quantity": self.random.randint(2, 9), "unit_price": product["price"]}
            for product in self.random.sample(self.products, 3)
        ]
        return {
            "id": id,
            "customer_id": self.random.choice(self.customers)["id"],
            "placed": self.days_ago(self.random.randint(1, 90)),
            "status": self.random.choice(["delivered", "delivered", "pending", "returned"]),
            "total": round(sum(line["quantity"] * line["unit_price"] for line in lines), 2),
            "lines": lines,
        }

    @reads
    def search_customers(self, query: str):
        """Finds customers whose name contains the query."""
        return matching(self.customers, "name", query)

    @reads
    def get_customer(self, customer_id: str):
        """Gets a customer's record."""
        return one(self.customers, "id", customer_id, "customer")

    @reads
    def list_orders(self, customer_id: str | None = None, page: int = 1):
        """Lists orders, a page at a time, optionally for one customer."""
        rows = [order for order in self.orders if customer_id in (None, order["customer_id"])]
        shown = [only(row, "id", "customer_id", "placed", "status", "total") for row in rows]
        return {"orders": shown[(page - 1) * PAGE : page * PAGE], "page": page, "has_more": page * PAGE < len(rows)}

    @reads
    def get_order(self, order_id: str):
        """Gets an order with its lines."""
        return one(self.orders, "id", order_id, "order")

    @reads
    def list_products(self):
        """Lists the catalogue."""
        return self.products

    @reads
    def exchange_rate(self, currency: str) -> float:
        """How much of a currency, such as USD, one euro buys."""
        self.fail_once("The rates service timed out. Try again.")
        return one([{"code": "USD", "rate": 1.1374}, {"code": "NOK", "rate": 11.482}], "code", currency, "rate")["rate"]

    @reads
    def help_article(self, topic: str) -> str:
        """Gets the help centre's article on a topic."""
        return (
            "Parcels leave our warehouse within 2 working days. Most goods can be sent back within 30 days of "
            f"delivery. Electrical goods are an exception: for those we allow {self.return_days} days, provided that "
            "the cable is included. Refunds reach the customer's card about 5 days after we receive the parcel."
        )

    @writes
    def cancel_order(self, order_id: str):
        """Cancels an order."""
        one(self.orders, "id", order_id, "order")["status"] = "cancelled"
        self.changes.append(("cancel", order_id))
        return {"id": order_id, "status": "cancelled"}

    def tasks(self):
        def total(orders):
            return Number(sum(order["total"] for order in orders))

        def orders_of(customer):
            return [order for order in self.orders if order["customer_id"] == customer["id"]]

        order, other, buyer = self.orders[22], self.orders[31], self.customers[2]
        spent = Counter({each["name"]: sum(order["total"] for order in orders_of(each)) for each in self.customers})
        waiting = max(self.customers, key=lambda each: sum(order["status"] == "pending" for order in orders_of(each)))
        return {
            "spent": Task("name to id", f"How much has {buyer['name']} ordered for in all?", total(orders_of(buyer))),
            "best": Task(
                "join",
                "Which customer has the highest total of orders? Give the name.",
                Name(spent.most_common(1)[0][0], among=spent),
            ),
            "stock": Task(
                "sum",
                "What is all the stock in the catalogue worth, at its prices?",
                Number(sum(product["price"] * product["stock"] for product in self.products)),
            ),
            "recent": Task(
                "dates",
                f"What is the total of the orders placed on or after {self.days_ago(30)}?",
                total(order for order in self.orders if order["placed"] >= self.days_ago(30)),
            ),
            "returned": Task(
                "paged",
                "What is the total value of all returned orders?",
                total(order for order in self.orders if order["status"] == "returned"),
            ),
            "units": Task(
                "nested",
                f"How many units in all are in order {order['id']}?",
                Number(sum(line["quantity"] for line in order["lines"])),
            ),
            "returns": Task("prose", "How long does a customer have to return a toaster?", Number(self.return_days)),
            "dollars": Task(
                "fails once",
                f"Order {other['id']} is priced in euros. What is its total in USD?",
                Number(other["total"] * 1.1374),
            ),
            "cancel": Task(
                "state",
                f"Cancel all of {waiting['name']}'s pending orders.",
                Anything(),
                [("cancel", order["id"]) for order in orders_of(waiting) if order["status"] == "pending"],
            ),
            "phone": Task("impossible", f"What is {buyer['name']}'s phone number?", Refusal()),
        }
