"""A school's office. Its lists are paged by offset, and its results are deeply nested."""

from datetime import date
from statistics import mean

from grading import Anything, Name, Number

from .world import Task, World, matching, one, only, reads, writes

SUBJECTS = ["Biology", "Geometry", "History", "Latin"]


class School(World):
    instructions = "You work in a school's office."

    def __init__(self):
        super().__init__()
        self.students = [
            {"student_id": id, "name": name, "year": self.random.randint(7, 9), "fees_due": self.money(0, 300)}
            for id, name in zip(self.ids("st_", 34), self.people(34), strict=True)
        ]
        self.courses = [
            {"code": code, "title": title, "teacher": teacher, "room": self.random.randint(101, 399)}
            for code, title, teacher in zip(self.ids("K", 4), SUBJECTS, self.people(4), strict=True)
        ]
        self.rosters = {course["code"]: self.random.sample(self.students, 6) for course in self.courses}
        self.marks = {
            student["student_id"]: [{title: self.random.randint(35, 99) for title in SUBJECTS} for _ in range(2)]
            for student in self.students
        }
        self.term = {"starts": self.days_ago(self.random.randint(30, 60)), "ends": self.days_ago(-47)}
        self.nurse, self.head, self.warden = self.people(3)

    @reads
    def list_students(self, offset: int = 0, limit: int = 12):
        """Lists students. The limit is at most 12."""
        rows = self.students[offset : offset + min(limit, 12)]
        return {"data": rows, "meta": {"offset": offset, "total": len(self.students)}}

    @reads
    def lookup_student(self, name: str):
        """Looks students up by name."""
        return [only(student, "student_id", "name") for student in matching(self.students, "name", name)]

    @reads
    def get_student(self, student_id: str):
        """Gets a student's record."""
        return {"data": one(self.students, "student_id", student_id, "student")}

    @reads
    def report_card(self, student_id: str):
        """Gets a student's marks for each term."""
        self.get_student(student_id)
        terms = [
            {"term": number, "results": [{"subject": title, "mark": mark} for title, mark in marks.items()]}
            for number, marks in enumerate(self.marks[student_id], 1)
        ]
        return {"data": {"student_id": student_id, "terms": terms}}

    @reads
    def list_courses(self):
        """Lists the courses."""
        return self.courses

    @reads
    def course_roster(self, code: str):
        """Gets the ids of the students on a course."""
        one(self.courses, "code", code, "course")
        return [student["student_id"] for student in self.rosters[code]]

    @reads
    def term_dates(self):
        """Gets the first and last day of this term."""
        return self.term

    @reads
    def staff_handbook(self) -> str:
        """Gets the text of the staff handbook."""
        return (
            f"The head, {self.head}, chairs the Monday meeting. Send pupils who feel ill to {self.nurse}. "
            f"Lost keys used to be reported to the head, but since the autumn they go to {self.warden}, who also "
            "looks after the bicycle shed. Trips need a signed form from a parent."
        )

    @writes
    def enrol(self, student_id: str, code: str):
        """Puts a student on a course."""
        self.get_student(student_id)
        one(self.courses, "code", code, "course")
        self.changes.append(("enrol", student_id, code))
        return {"status": "enrolled"}

    def tasks(self):
        student, (biology, _, history, latin) = self.students[27], self.courses
        marks = self.marks[student["student_id"]]
        newcomer = next(each for each in self.students[20:] if each not in self.rosters[latin["code"]])
        starts, ends = (date.fromisoformat(day) for day in self.term.values())
        return {
            "room": Task("lookup", "Which room is History taught in?", Number(history["room"])),
            "fees": Task("name to id", f"How much does {student['name']} owe in fees?", Number(student["fees_due"])),
            "class-fees": Task(
                "join",
                "How much do the students on the Biology course owe in fees altogether?",
                Number(sum(each["fees_due"] for each in self.rosters[biology["code"]])),
            ),
            "year-fees": Task(
                "sum",
                "What do the students in year 8 owe in total?",
                Number(sum(each["fees_due"] for each in self.students if each["year"] == 8)),
            ),
            "term": Task("dates", "How many days after it starts does this term end?", Number((ends - starts).days)),
            "debtor": Task(
                "paged",
                "Which student owes the most?",
                Name(
                    max(self.students, key=lambda each: each["fees_due"])["name"],
                    among=[each["name"] for each in self.students],
                ),
            ),
            "average": Task(
                "nested",
                f"What is the average mark of student {student['student_id']} in term 2?",
                Number(mean(marks[1].values())),
            ),
            "keys": Task(
                "prose", "Whom do I tell about a lost key?", Name(self.warden, [self.head, self.nurse, self.warden])
            ),
            "enrol": Task(
                "state",
                f"Put {newcomer['name']} on the Latin course.",
                Anything(),
                [("enrol", newcomer["student_id"], latin["code"])],
            ),
            "plural": Task("no tool", "For a letter to parents: what is the plural of 'criterion'?", Name("criteria")),
        }
