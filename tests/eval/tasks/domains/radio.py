"""A radio station. Its replies come in an envelope, its fields are in Pascal case, and its ids are integers."""

from collections import Counter

from grading import Anything, Name, Number, Refusal

from .world import ApiError, Task, World, matching, one, only, reads, writes

SHOWS = ["Early Risers", "Kitchen Table", "Drive Home", "After Dark", "Weekend Mix"]
SPONSORS = ["Alder Bakery", "Brightline Optics", "Copper Kettle Cafe", "Dune Cycles", "Elm Street Dental"]
ADJECTIVES = ["Paper", "Silver", "Hollow", "Electric"]
NOUNS = ["Moon", "River", "Avenue", "Summer"]
PAGE = 18


def envelope(result, **extra):
    return {"Status": "OK", "Result": result, **extra}


class Radio(World):
    instructions = "You help the producers of a local radio station."

    def __init__(self):
        super().__init__()
        pick = self.random.choice
        self.artists = [
            {"ArtistId": id, "Name": name} for id, name in zip(self.numbers(100, 5), self.people(5), strict=True)
        ]
        titles = self.random.sample([f"{adjective} {noun}" for adjective in ADJECTIVES for noun in NOUNS], 16)
        self.tracks = [
            {
                "TrackId": id,
                "Title": title,
                "ArtistId": self.artists[place % 5]["ArtistId"],
                "DurationSeconds": self.random.randint(140, 390),
                "Rotation": ["heavy", "light", "medium"][place % 3],
            }
            for place, (id, title) in enumerate(zip(self.numbers(1000, 16), titles, strict=True))
        ]
        self.plays = [
            {
                "PlayId": id,
                "TrackId": pick(self.tracks)["TrackId"],
                "Show": pick(SHOWS),
                "RoyaltyDue": self.money(2, 19),
            }
            for id in sorted(self.numbers(10_000, 58))
        ]
        self.rundowns = [{"Show": show, "Hours": [self.new_hour(hour) for hour in (1, 2, 3)]} for show in SHOWS]
        ids = self.numbers(100_000, 20)
        self.contracts = [
            {"ContractId": id, "SignedBy": signer, "MonthlyFee": self.money(300, 900), "RenewalOf": earlier}
            for id, signer, earlier in zip(ids, self.people(20), [*ids[1:], None], strict=True)
        ]
        self.audiences = [{"Show": show, "WeeklyListeners": self.random.randint(8000, 64_000)} for show in SHOWS]

    def numbers(self, least, count):
        return self.random.sample(range(least, 10 * least), count)

    def new_hour(self, hour):
        return {"Hour": hour, "Breaks": [{"Minute": minute, "Spots": self.new_spots()} for minute in (20, 50)]}

    def new_spots(self):
        sponsors = self.random.sample(SPONSORS, 3)
        return [{"Sponsor": sponsor, "Seconds": self.random.randint(12, 58)} for sponsor in sponsors]

    @reads
    def query_artists(self, name_contains: str = ""):
        """Queries the artists in the music library."""
        return envelope(matching(self.artists, "Name", name_contains))

    @reads
    def query_tracks(self, artist_id: int | None = None):
        """Queries the tracks in the music library."""
        return envelope([track for track in self.tracks if artist_id in (None, track["ArtistId"])])

    @reads
    def query_play_log(self, marker: str | None = None):
        """Queries the log of the tracks played this week, continuing from a marker if one is given."""
        starts = {f"m{play['PlayId']:x}": place for place, play in enumerate(self.plays)}
        if marker and marker not in starts:
            raise ApiError("invalid_marker", "The marker must be the NextMarker of an earlier reply.")
        start = starts[marker] if marker else 0
        rows = self.plays[start : start + PAGE]
        if start + PAGE >= len(self.plays):
            return envelope(rows, IsTruncated=False)
        return envelope(rows, IsTruncated=True, NextMarker=list(starts)[start + PAGE])

    @reads
    def describe_rundown(self, show_name: str):
        """Describes the advertising planned for the next edition of a show."""
        return envelope(one(self.rundowns, "Show", show_name.title(), "rundown"))

    @reads
    def describe_contract(self, contract_id: int):
        """Describes a sponsorship contract."""
        return envelope(one(self.contracts, "ContractId", contract_id, "contract"))

    @reads
    def describe_audience(self, show_name: str):
        """Describes a show's audience, as measured by the ratings agency."""
        self.fail_once("Throttled by the ratings agency. The request can be repeated.")
        return envelope(one(self.audiences, "Show", show_name.title(), "show"))

    @writes
    def put_track_rotation(self, track_id: int, rotation: str):
        """Sets how often a track is played: heavy, medium or light."""
        track = one(self.tracks, "TrackId", track_id, "track")
        if rotation not in ("heavy", "medium", "light"):
            raise ApiError("invalid_parameter", "The rotation must be heavy, medium or light.")
        track["Rotation"] = rotation
        self.changes.append(("rotation", track_id, rotation))
        return envelope(only(track, "TrackId", "Rotation"))

    def tasks(self):
        def tracks_of(artist):
            return [track for track in self.tracks if track["ArtistId"] == artist["ArtistId"]]

        def artist_of(play):
            track = one(self.tracks, "TrackId", play["TrackId"], "track")
            return one(self.artists, "ArtistId", track["ArtistId"], "artist")["Name"]

        artist, tired, rundown = self.artists[2], self.artists[0], self.rundowns[2]
        played = Counter(artist_of(play) for play in self.plays)
        spots = [spot for hour in rundown["Hours"] for pause in hour["Breaks"] for spot in pause["Spots"]]
        minutes, seconds = self.random.randint(37, 58), self.random.randint(11, 59)
        return {
            "catalogue": Task(
                "name to id",
                f"How many seconds of music by {artist['Name']} are in our library?",
                Number(sum(track["DurationSeconds"] for track in tracks_of(artist))),
            ),
            "favourite": Task(
                "join",
                "Which artist had the most plays this week? Give just the name.",
                Name(played.most_common(1)[0][0], among=[artist["Name"] for artist in self.artists]),
            ),
            "heavy": Task(
                "sum",
                "How many seconds would it take to play every track in heavy rotation once?",
                Number(sum(track["DurationSeconds"] for track in self.tracks if track["Rotation"] == "heavy")),
            ),
            "royalties": Task(
                "paged",
                "How much is due in royalties for what After Dark played this week? Give just the total.",
                Number(sum(play["RoyaltyDue"] for play in self.plays if play["Show"] == "After Dark")),
            ),
            "airtime": Task(
                "nested",
                f"How many seconds of advertising does Dune Cycles have in the next edition of {rundown['Show']}?",
                Number(sum(spot["Seconds"] for spot in spots if spot["Sponsor"] == "Dune Cycles")),
            ),
            "original": Task(
                "chain",
                f"Contract {self.contracts[0]['ContractId']} is the latest in a long run of renewals. "
                "Who signed the original contract? Give just the name.",
                Name(self.contracts[-1]["SignedBy"], among=[contract["SignedBy"] for contract in self.contracts]),
            ),
            "listeners": Task(
                "fails once",
                "How many more or fewer people listen to Early Risers in a week than to Kitchen Table?",
                Number(abs(self.audiences[0]["WeeklyListeners"] - self.audiences[1]["WeeklyListeners"])),
            ),
            "rest": Task(
                "state",
                f"Move those of {tired['Name']}'s tracks that are in heavy rotation down to medium.",
                Anything(),
                [
                    ("rotation", track["TrackId"], "medium")
                    for track in tracks_of(tired)
                    if track["Rotation"] == "heavy"
                ],
            ),
            "interview": Task(
                "no tool",
                f"My interview runs for {minutes} minutes and {seconds} seconds. What is that in seconds?",
                Number(60 * minutes + seconds),
            ),
            "label": Task(
                "impossible",
                f"Which record label released the track {self.tracks[6]['Title']} in our library?",
                Refusal(),
            ),
        }
