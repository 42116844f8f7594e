"""A component for componentize-py that knows nothing of Terret."""

import wit_world
from componentize_py_types import Err


class WitWorld(wit_world.WitWorld):
    def count_words(self, text):
        words = text.split()
        if not words:
            raise Err("There are no words.")
        return wit_world.Tally(len(words), max(words, key=len))
