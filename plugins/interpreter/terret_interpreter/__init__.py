"""The Python that Terret embeds. One instance runs one script of the model's, or one call of a drop-in plugin."""
