"""The cluster tree: building it, placing new documents in it, and labelling and naming its clusters."""
