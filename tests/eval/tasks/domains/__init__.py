"""The evaluation's domains. All of their tools and tasks are model-written, and all of their data is generated."""

from .clinic import Clinic
from .fleet import Fleet
from .hosting import Hosting
from .hotel import Hotel
from .museum import Museum
from .radio import Radio
from .school import School
from .shop import Shop
from .waterworks import Waterworks

# Prompts and rules may be changed after reading the first part's transcripts. The second is only reported.
PARTS = {"tune": [Shop, Fleet, School, Clinic, Hosting, Museum], "report": [Hotel, Waterworks, Radio]}
